"""Statements. Each says whether control may go on after it."""

import ast
import builtins
import types
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import cast

from .._errors import TileSyntaxError, TileTypeError
from .emitter import Path, Value, pack
from .expressions import Expressions, get_length, get_literal
from .types import BOOL, INT, Array, Data, Tuple, Type, get_fields, join

_COUNTER = "the counter of loop {}"


def list_bound_names(nodes: Sequence[ast.AST]) -> set[str]:
    """What the nodes assign, leaving out what functions inside them do."""
    names, pending = set(), list(nodes)
    while pending:
        node = pending.pop()
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            names.add(node.id)
        elif isinstance(node, ast.FunctionDef | ast.MatchAs) and node.name:
            names.add(node.name)
        if not isinstance(node, ast.FunctionDef | ast.Lambda):
            pending += ast.iter_child_nodes(node)
    return names


@dataclass
class _Loop:
    breaks: list[Path] = field(default_factory=list)
    continues: list[Path] = field(default_factory=list)


class Statements(Expressions):
    result: Type
    declared: dict[str, Type]
    loops: tuple[_Loop, ...] = ()

    def run(self, statements: Sequence[ast.stmt]) -> bool:
        for node in statements:
            with self.at(node):
                method = getattr(self, f"_run_{type(node).__name__}", None)
                if isinstance(node, ast.Global | ast.Nonlocal | ast.Delete):
                    raise TileSyntaxError("a parallel function cannot change what is outside it")
                if not method:
                    raise TileSyntaxError(f"a parallel function cannot use {type(node).__name__}")
                if not method(node):
                    return False
        return True

    def give(self, node: ast.expr) -> None:
        """Each arm of a conditional returns by itself, so that its call is a tail call."""
        if isinstance(node, ast.BoolOp):
            for operand in node.values[:-1]:
                going, stopped = self.branch(operand, keeps=True)[
                    :: 1 if isinstance(node.op, ast.And) else -1
                ]
                if stopped:
                    self.ir.emit(
                        f"return {self.ir.convert(self._choose(stopped), self.result).annotate()}"
                    )
                if not self.ir.merge(going):
                    return
            self.give(node.values[-1])
            return
        if not isinstance(node, ast.IfExp):
            self.ir.emit(f"return {self.evaluate_as(node, self.result).annotate()}")
            return
        for paths, arm in zip(self.branch(node.test), (node.body, node.orelse), strict=True):
            if self.ir.merge(paths):
                self.give(arm)

    def _bind_name(self, name: str, value: Value) -> None:
        if name in self.ir.path.captured:
            raise TileSyntaxError(f"'{name}' cannot change once a closure has captured it")
        if kind := self.declared.get(name):
            converted = self.ir.convert(value, kind)
            value = value if isinstance(kind, Data) else converted
        self.ir.path.variables[name] = value

    def _assign(self, target: ast.expr, value: Value) -> None:
        if isinstance(target, ast.Name):
            self._bind_name(target.id, value)
        elif not isinstance(target, ast.Tuple):
            raise TileSyntaxError(
                "a parallel function can assign only to variables; data never changes"
            )
        elif not isinstance(value.type, Tuple) or len(value.type.items) != len(target.elts):
            raise TileTypeError(f"expected a tuple of {len(target.elts)} items, got {value.type}")
        else:
            for inner, item in zip(target.elts, value.split(), strict=True):
                self._assign(inner, item)

    def _run_Assign(self, node: ast.Assign) -> bool:
        value = self.evaluate(node.value, self.declared.get(getattr(node.targets[0], "id", "")))
        for target in node.targets:
            self._assign(target, value)
        return True

    def _run_AnnAssign(self, node: ast.AnnAssign) -> bool:
        if isinstance(node.target, ast.Name):
            self.declared[node.target.id] = self.scope.read_annotation(node.annotation)
        return not node.value or self._run_Assign(ast.Assign([node.target], node.value))

    def _run_AugAssign(self, node: ast.AugAssign) -> bool:
        result = ast.copy_location(ast.BinOp(node.target, node.op, node.value), node)
        return self._run_Assign(ast.Assign([node.target], result))

    def _run_FunctionDef(self, node: ast.FunctionDef) -> bool:
        self._bind_name(node.name, self.scope.make_closure(self.ir, node, None))
        # It may call itself by that name.
        self.ir.path.captured |= {node.name} & {getattr(each, "id", "") for each in ast.walk(node)}
        return True

    def _run_Expr(self, node: ast.Expr) -> bool:
        if not isinstance(node.value, ast.Constant):
            self.evaluate(node.value)
        return True

    def _run_Pass(self, _: ast.Pass) -> bool:
        return True

    def _run_Return(self, node: ast.Return) -> bool:
        self.give(node.value or ast.copy_location(ast.Constant(None), node))
        return False

    def _run_Raise(self, node: ast.Raise) -> bool:
        made = (
            node.exc
            if isinstance(node.exc, ast.Call)
            else ast.Call(node.exc or ast.Constant(None), [], [])
        )
        if node.cause or made.keywords:
            raise TileSyntaxError("a parallel function raises with no cause and no keywords")
        error = self.scope.resolve(made.func)
        if (
            not (
                isinstance(error, type)
                and issubclass(error, Exception)
                and getattr(builtins, error.__name__, None) is error
            )
            or len(made.args) > 1
        ):
            raise TileTypeError("expected one of Python's own exceptions, with at most a message")
        self.ir.fail(cast(type[Exception], error), _get_message(next(iter(made.args), None)))
        return False

    def _run_Assert(self, node: ast.Assert) -> bool:
        yes, no = self.branch(node.test)
        if self.ir.merge(no):
            self.ir.fail(AssertionError, _get_message(node.msg))
        return self.ir.merge(yes)

    def _run_arm(self, paths: Sequence[Path], body: Sequence[ast.stmt]) -> list[Path]:
        return [self.ir.path] if self.ir.merge(paths) and self.run(body) else []

    def _run_If(self, node: ast.If) -> bool:
        yes, no = self.branch(node.test)
        return self.ir.merge(self._run_arm(yes, node.body) + self._run_arm(no, node.orelse))

    def _run_Break(self, _: ast.Break) -> bool:
        self.loops[-1].breaks.append(self.ir.path)
        return False

    def _run_Continue(self, _: ast.Continue) -> bool:
        self.loops[-1].continues.append(self.ir.path)
        return False

    def _loop(
        self, node: ast.For | ast.While, begin_trip: Callable[[], tuple[list[Path], list[Path]]]
    ) -> bool:
        variables = self.ir.path.variables
        assigned = list_bound_names(
            [*node.body, *([node.target] if isinstance(node, ast.For) else [])]
        )
        names = sorted(variables.keys() & {*assigned, _COUNTER.format(len(self.loops))})
        carried = {
            name: self.ir.declare(self.declared.get(name, variables[name].type)) for name in names
        }
        label, head = self.ir.add_block(pack(carried.values()))

        def go_to_head() -> None:
            for name in assigned & self.ir.path.captured:
                raise TileSyntaxError(f"'{name}' cannot change once a closure has captured it")
            for name, wanted in carried.items():
                held = self.ir.path.variables.get(name)
                if not held or join(held.type, wanted.type) != wanted.type:
                    raise TileTypeError(
                        f"'{name}' enters the loop as {wanted.type}, and changes; annotate it"
                    )
            self.ir.jump(
                label,
                pack(
                    self.ir.convert(self.ir.path.variables[n], v.type) for n, v in carried.items()
                ),
            )

        go_to_head()
        self.ir.path = head
        head.variables.update(carried)
        going, done = begin_trip()
        self.loops += (loop := _Loop(),)
        ends = self._run_arm(going, node.body)
        self.loops = self.loops[:-1]
        for self.ir.path in ends + loop.continues:
            # What a trip captures is captured after the loop too.
            for path in done + loop.breaks:
                path.captured |= self.ir.path.captured
            go_to_head()
        return self.ir.merge(self._run_arm(done, node.orelse) + loop.breaks)

    def _run_While(self, node: ast.While) -> bool:
        return self._loop(node, lambda: self.branch(node.test))

    def _run_For(self, node: ast.For) -> bool:
        if isinstance(node.iter, ast.Call) and self.find_static(node.iter.func) is range:
            return self._count(node, *self._read_range(node.iter), lambda index: index)
        array = self.evaluate(node.iter)
        if not isinstance(array.type, Array):
            raise TileTypeError(
                f"a parallel function can loop only over a range or an array, got {array.type}"
            )
        return self._count(
            node, self.ir.constant(0), get_length(array), 1, lambda index: self.take(array, index)
        )

    def _read_range(self, source: ast.Call) -> tuple[Value, Value, int]:
        """Returns its start, stop and step."""
        if source.keywords or not 1 <= len(source.args) <= 3:
            raise TileTypeError("expected 1 to 3 arguments for range, and no keywords")
        step = get_literal(source.args[2]) if len(source.args) == 3 else 1
        if type(step) is not int or step == 0:
            raise TileTypeError("expected the step to be a literal int other than 0")
        first, stop = [
            self.ir.constant(0),
            *(self.evaluate_as(each, INT) for each in source.args[:2]),
        ][-2:]
        return first, stop, step

    def _count(
        self, node: ast.For, first: Value, stop: Value, step: int, pick: Callable[[Value], Value]
    ) -> bool:
        """Runs the loop over a range. `pick` gives the target's value for each index."""
        counter, n = _COUNTER.format(len(self.loops)), self.numbers
        self.ir.path.variables[counter] = first

        def begin_trip() -> tuple[list[Path], list[Path]]:
            index = self.ir.path.variables[counter]
            self.ir.path, done = self.ir.fork(
                n.compare(ast.Lt if step > 0 else ast.Gt, index, stop)
            )
            # A counter that would wrap is past the end.
            stepped = n.apply("addi", index, step)
            self.ir.path.variables[counter] = n.select(
                n.compare(ast.Lt if step > 0 else ast.Gt, stepped, index), stop, stepped
            )
            self._assign(node.target, pick(index))
            return [self.ir.path], [done]

        return self._loop(node, begin_trip)

    def _run_Match(self, node: ast.Match) -> bool:
        subject, ends = self.evaluate(node.subject), []
        unmatched = [self.ir.path]
        for case in node.cases:
            if not self.ir.merge(unmatched):
                break
            bindings: dict[str, Value] = {}
            unmatched = []
            # Earlier cases have narrowed a variable.
            held = self.ir.path.variables.get(getattr(node.subject, "id", ""), subject)
            is_intact = held.words == subject.words
            if not self._match(
                case.pattern,
                held if is_intact else subject,
                node.subject if is_intact else None,
                bindings,
                unmatched,
            ):
                continue
            for name, value in bindings.items():
                self._bind_name(name, value)
            yes, no = self.branch(case.guard) if case.guard else ([self.ir.path], [])
            unmatched += no
            ends += self._run_arm(yes, case.body)
        return self.ir.merge(ends + unmatched)

    def _match(
        self,
        pattern: ast.pattern,
        value: Value,
        subject: ast.expr | None,
        bindings: dict[str, Value],
        unmatched: list[Path],
    ) -> bool:
        """Goes on where the pattern matches, if it can. Adds the other paths to `unmatched`."""

        def keep(sides: tuple[list[Path], list[Path]]) -> bool:
            unmatched.extend(sides[1])
            return self.ir.merge(sides[0])

        def match_all(pairs: Sequence[tuple[ast.pattern, Value]]) -> bool:
            return all(self._match(inner, item, None, bindings, unmatched) for inner, item in pairs)

        with self.at(pattern):
            match pattern:
                case ast.MatchAs(pattern=inner, name=name):
                    if inner and not self._match(inner, value, subject, bindings, unmatched):
                        return False
                    if isinstance(inner, ast.MatchClass):
                        value = Value(Data(frozenset([self.scope.resolve(inner.cls)])), value.words)
                    bindings.update({name: value} if name else {})
                    return True
                case ast.MatchSingleton(value=None):
                    return keep(self.test_class(value, types.NoneType, subject))
                case ast.MatchSingleton(value=truth) if value.type == BOOL:
                    yes, no = self.ir.fork(value)
                    return keep(([yes], [no]) if truth else ([no], [yes]))
                case ast.MatchValue():
                    yes, no = self.ir.fork(
                        self.numbers.compare(ast.Eq, value, self.evaluate(pattern.value))
                    )
                    return keep(([yes], [no]))
                case ast.MatchSequence(patterns=items) if isinstance(value.type, Tuple) and len(
                    items
                ) == len(value.type.items):
                    return match_all(list(zip(items, value.split(), strict=True)))
                case ast.MatchOr() if not list_bound_names([pattern]):
                    matched, rest = [], [self.ir.path]
                    for option in pattern.patterns:
                        if self.ir.merge(rest) and self._match(option, value, None, {}, rest := []):
                            matched.append(self.ir.path)
                    return keep((matched, rest))
                case ast.MatchClass():
                    kind = self.scope.resolve(pattern.cls)
                    names = [
                        *getattr(kind, "__match_args__", ())[: len(pattern.patterns)],
                        *pattern.kwd_attrs,
                    ]
                    patterns = [*pattern.patterns, *pattern.kwd_patterns]
                    classes = value.type.classes if isinstance(value.type, Data) else frozenset()
                    if not isinstance(kind, type) or [
                        each for each in classes if issubclass(each, kind)
                    ] not in ([], [kind]):
                        raise TileTypeError("expected a pattern to name one class of the union")
                    if not keep(self.test_class(value, kind, subject)):
                        return False
                    if len(set(names)) != len(patterns) or not set(names) <= set(get_fields(kind)):
                        raise TileTypeError(f"expected patterns for the fields of {kind.__name__}")
                    opened = self.module.get_constructor(kind).open(self.ir, value) if names else []
                    fields = dict(zip(get_fields(kind), opened, strict=False))
                    return match_all(
                        [(inner, fields[name]) for inner, name in zip(patterns, names, strict=True)]
                    )
            raise TileSyntaxError(
                f"a parallel function cannot match {value.type} with this pattern"
            )


def _get_message(node: ast.expr | None) -> str:
    message = get_literal(node) if node else ""
    if not isinstance(message, str):
        raise TileTypeError("expected the message to be a literal string")
    return message.replace("\0", "\\0")
