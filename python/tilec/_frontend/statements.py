"""Executing statements."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from .._language.cooperation import Lock
from .._language.debugging import assert_
from .._language.tile import Tile
from . import control_flow
from .calls import call
from .control_flow import LEAVES, RESULT, RETURNS, RUNNING, SKIPS, Range
from .expressions import Evaluator
from .scope import assigned_names


def _walk_own(nodes: Sequence[ast.AST]) -> Iterator[ast.AST]:
    """The statements in `nodes`, but not in the functions that they define."""
    for node in nodes:
        yield node
        if not isinstance(node, ast.FunctionDef | ast.expr):
            yield from _walk_own(list(ast.iter_child_nodes(node)))


def _flags_to_carry(loop: ast.For | ast.While) -> list[str]:
    kinds = set(map(type, _walk_own(loop.body)))
    flags = [RETURNS, RESULT] if ast.Return in kinds else []
    # A while loop's condition has to see that the iteration before has left.
    if isinstance(loop, ast.While) and kinds & {ast.Return, ast.Break}:
        flags.append(LEAVES)
    return flags


class Interpreter(Evaluator):
    loop_depth = 0

    def execute_all(self, statements: Sequence[ast.stmt]) -> None:
        for place, statement in enumerate(statements):
            if self.scope.values[SKIPS] is not False:
                rest = partial(self.execute_all, statements[place:])
                control_flow.unless_skipping(self.scope, rest, in_loop=self.loop_depth > 0)
                return
            self.locate(statement)
            self.compilation.count_step()
            getattr(self, f"execute_{type(statement).__name__}", self.refuse)(statement)

    def execute_Pass(self, node: ast.Pass) -> None:
        pass

    def execute_Expr(self, node: ast.Expr) -> None:
        self.evaluate(node.value)

    def execute_Assign(self, node: ast.Assign) -> None:
        value = self.evaluate(node.value)
        for target in node.targets:
            # Python would run it later, and see what its variables hold by then.
            if isinstance(node.value, ast.GeneratorExp) and isinstance(target, ast.Name):
                self.refuse(node.value, "a generator that is kept in a variable")
            self.assign(target, value)

    def execute_AnnAssign(self, node: ast.AnnAssign) -> None:
        if node.value:
            self.execute_Assign(ast.Assign([node.target], node.value))

    def execute_AugAssign(self, node: ast.AugAssign) -> None:
        def combine(old: Any) -> Any:
            return self.operate(node, node.op, old, self.evaluate(node.value), in_place=True)

        target = node.target
        if isinstance(target, ast.Subscript) and isinstance(target.value, ast.Name):
            key = self.evaluate(target.slice)
            self.update(target.value, key, combine(self.evaluate(target.value)[key]))
        else:
            self.assign(target, combine(self.evaluate(target)))

    def execute_FunctionDef(self, node: ast.FunctionDef) -> None:
        function: Any = self.evaluate_Lambda(node)
        for decorator in reversed(node.decorator_list):
            function = call(self.compilation, self.evaluate(decorator), [function], {})
        self.scope.values[node.name] = function

    def execute_Assert(self, node: ast.Assert) -> None:
        value = self.evaluate(node.test)
        is_tile = isinstance(value, Tile) and value.ndim > 0
        holds = value if is_tile else self.truth(value)
        if holds is True:
            return
        message = self.evaluate(node.msg) if node.msg else ast.unparse(node.test)
        self.apply(node, assert_, holds, message)

    def execute_Return(self, node: ast.Return) -> None:
        result = self.evaluate(node.value) if node.value else None
        self.scope.values.update(dict.fromkeys(RUNNING, True), **{RESULT: result})

    def execute_Break(self, node: ast.Break) -> None:
        self.scope.values.update({SKIPS: True, LEAVES: True})

    def execute_Continue(self, node: ast.Continue) -> None:
        self.scope.values[SKIPS] = True

    def _execute_body(self, owner: ast.stmt, statements: Sequence[ast.stmt]) -> None:
        self.execute_all(statements)
        self.locate(owner)

    def execute_If(self, node: ast.If) -> None:
        arms = (partial(self._execute_body, node, arm) for arm in (node.body, node.orelse))
        control_flow.branch(self.scope, self.condition(node.test), *arms)

    def execute_With(self, node: ast.With) -> None:
        item, *others = node.items
        lock = self.evaluate(item.context_expr)
        if not isinstance(lock, Lock) or others or item.optional_vars:
            self.refuse(node, "a 'with' that is not of one critical(), with no 'as',")
        self.locate(node)
        control_flow.hold(self.scope, lock, partial(self._execute_body, node, node.body))

    def _iterate(self, loop: ast.For | ast.While, item: Any = None) -> None:
        if isinstance(loop, ast.For):
            self.assign(loop.target, item)
        self.loop_depth += 1
        try:
            self._execute_body(loop, loop.body)
        finally:
            self.loop_depth -= 1

    def execute_For(self, node: ast.For) -> None:
        if node.orelse:
            self.refuse(node.orelse[0], "the 'else' of a loop")
        iterable = self.evaluate(node.iter)
        self.locate(node)
        if isinstance(iterable, range | Range):
            carried = [*assigned_names([node.target, *node.body]), *_flags_to_carry(node)]
            control_flow.count(self.scope, iterable, carried, partial(self._iterate, node))
            return
        for item in self.unroll(iterable):
            self.scope.values[SKIPS] = self.scope.values[LEAVES]
            control_flow.unless_skipping(
                self.scope, partial(self._iterate, node, item), in_loop=True
            )
        control_flow.end_loop(self.scope)

    def execute_While(self, node: ast.While) -> None:
        if node.orelse:
            self.refuse(node.orelse[0], "the 'else' of a loop")
        if any(assigned_names([node.test])):
            self.refuse(node.test, "an assignment in a loop's condition")
        is_endless = isinstance(node.test, ast.Constant) and bool(node.test.value)
        control_flow.repeat(
            self.scope,
            partial(self.condition, node.test),
            [*assigned_names(node.body), *_flags_to_carry(node)],
            partial(self._iterate, node),
            always_runs=is_endless,
        )
        kinds = set(map(type, _walk_own(node.body)))
        if is_endless and ast.Return in kinds and ast.Break not in kinds:
            self.scope.values.update(dict.fromkeys(RUNNING, True))
