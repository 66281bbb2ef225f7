"""Evaluating expressions."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, NoReturn

from .._dtypes import bool_
from .._errors import TileError, TileStaticEvalError, TileSyntaxError, TileTypeError
from .._language import static
from .._language.context import builder
from .._language.debugging import Text, has_tiles, to_text
from .._language.tile import Tile, as_tile, describe, known, operand, subscripts
from .calls import call
from .control_flow import choose, negate, pick, truth
from .functions import Function
from .merging import is_number, natives
from .operators import find_overload, operate
from .reach import is_users
from .scope import Scope, assigned_names

if TYPE_CHECKING:
    from .compilation import Compilation

_CONVERSIONS: dict[int, Callable[[object], str]] = {ord("r"): repr, ord("s"): str, ord("a"): ascii}
_KEYWORDS = (static.static_eval, static.static_assert, static.static_iter)


def _refuse_captured_array(value: object) -> None:
    if hasattr(value, "__dlpack__"):
        raise TileTypeError(
            "a kernel cannot read an array that it captures; pass it as an argument"
        )


def _widen_bool(value: Any, model: Tile) -> Any:
    is_bool = isinstance(value, Tile) and value.dtype is bool_
    return value.astype(model.dtype) if is_bool else value


class Evaluator:
    def __init__(self, compilation: Compilation, scope: Scope) -> None:
        self.compilation, self.scope = compilation, scope

    def locate(self, node: ast.AST) -> None:
        """Makes `node` the place of the operations and errors that follow."""
        self.compilation.stack[-1] = self.scope.source.position(node)

    def refuse(self, node: ast.AST, what: str | None = None) -> NoReturn:
        self.locate(node)
        keyword = ast.unparse(node).split()[0].strip("(:")
        what = what or repr(keyword if keyword.isalpha() else type(node).__name__)
        raise TileSyntaxError(f"{what} cannot be used in a kernel")

    def evaluate(self, node: ast.expr) -> Any:
        self.compilation.count_step()
        return getattr(self, f"evaluate_{type(node).__name__}", self.refuse)(node)

    def apply(self, node: ast.AST, function: Callable[..., Any], *operands: Any) -> Any:
        self.locate(node)
        return function(*operands)

    def operate(self, node: ast.AST, kind: ast.AST, *operands: Any, in_place: bool = False) -> Any:
        self.locate(node)
        return operate(self.compilation, kind, operands, in_place=in_place)

    def truth(self, value: Any) -> Tile | bool:
        if hasattr(type(value), "__bool__") or hasattr(type(value), "__len__"):
            self.compilation.reach.watch_surface(value)
        return truth(value)

    def unroll(self, iterable: Any) -> tuple[Any, ...]:
        _refuse_captured_array(iterable)
        if isinstance(iterable, tuple) and not find_overload(iterable, "__iter__"):
            self.compilation.guards.watch(iterable)
        else:
            self.compilation.reach.watch_surface(iterable)
        return static.static_iter(iterable)

    def assign(self, target: ast.expr, value: Any) -> None:
        self.locate(target)
        if isinstance(target, ast.Name):
            self.scope.values[target.id] = value
        elif isinstance(target, ast.Tuple | ast.List):
            self._unpack(target.elts, self.unroll(value))
        elif isinstance(target, ast.Subscript) and isinstance(target.value, ast.Name):
            self.update(target.value, self.evaluate(target.slice), value)
        else:
            self.refuse(target, "this kind of assignment")

    def update(self, name: ast.Name, key: Any, value: Any) -> None:
        tile = self.evaluate(name)
        if not isinstance(tile, Tile):
            raise TileTypeError(
                f"only a tile can be assigned to by subscript, not {describe(tile)}"
            )
        self.scope.values[name.id] = Tile(
            builder().update(tile.native, subscripts(key), operand(value))
        )

    def _unpack(self, targets: Sequence[ast.expr], items: tuple[Any, ...]) -> None:
        for place, target in enumerate(targets):
            if isinstance(target, ast.Starred) and len(items) >= len(targets) - 1:
                end = len(items) - (len(targets) - place - 1)
                items = (*items[:place], list(items[place:end]), *items[end:])
        if len(items) != len(targets):
            raise TileTypeError(f"expected {len(targets)} values to unpack, got {len(items)}")
        for target, item in zip(targets, items, strict=True):
            self.assign(target.value if isinstance(target, ast.Starred) else target, item)

    def _evaluate_all(self, nodes: Sequence[ast.expr]) -> tuple[Any, ...]:
        items: list[Any] = []
        for node in nodes:
            if isinstance(node, ast.Starred):
                items += self.apply(node, self.unroll, self.evaluate(node.value))
            else:
                items.append(self.evaluate(node))
        return tuple(items)

    def evaluate_Constant(self, node: ast.Constant) -> Any:
        return node.value

    def evaluate_Name(self, node: ast.Name) -> Any:
        return self.apply(node, self.scope.get, node.id, self.compilation.guards)

    def evaluate_NamedExpr(self, node: ast.NamedExpr) -> Any:
        value = self.evaluate(node.value)
        self.assign(node.target, value)
        return value

    def evaluate_Attribute(self, node: ast.Attribute) -> Any:
        holder = self.evaluate(node.value)
        self.locate(node)
        if is_number(holder) and not hasattr(holder, node.attr):
            holder = as_tile(holder)
        member = getattr(type(holder), node.attr, None)
        if isinstance(member, property | cached_property) and natives(holder):
            getter = member.fget if isinstance(member, property) else member.func
            if is_users(getter) and node.attr not in getattr(holder, "__dict__", ()):
                self.compilation.guards.read_attribute(type(holder), node.attr)
                return call(self.compilation, getter, [holder], {})
        return self.compilation.guards.read_attribute(holder, node.attr)

    def evaluate_Tuple(self, node: ast.Tuple) -> tuple[Any, ...]:
        return self._evaluate_all(node.elts)

    def evaluate_List(self, node: ast.List) -> list[Any]:
        return list(self._evaluate_all(node.elts))

    def evaluate_Slice(self, node: ast.Slice) -> slice:
        return slice(
            *(part and self.evaluate(part) for part in (node.lower, node.upper, node.step))
        )

    def evaluate_Subscript(self, node: ast.Subscript) -> Any:
        holder, key = self.evaluate(node.value), self.evaluate(node.slice)
        self.locate(node)
        _refuse_captured_array(holder)
        if method := find_overload(holder, "__getitem__"):
            self.compilation.guards.read_attribute(holder, "__getitem__")
            return call(self.compilation, method, (holder, key), {})
        if isinstance(holder, tuple | list):
            self.compilation.guards.watch(holder)
            if isinstance(known(key), Tile):
                return pick(self.scope, holder, key)
        else:
            self.compilation.reach.watch_surface(holder)
        self.compilation.reach.watch(key)
        return (as_tile(holder) if is_number(holder) else holder)[key]

    def evaluate_UnaryOp(self, node: ast.UnaryOp) -> Any:
        if isinstance(node.op, ast.Not):
            return negate(self.condition(node.operand))
        return self.operate(node, node.op, self.evaluate(node.operand))

    def evaluate_BinOp(self, node: ast.BinOp) -> Any:
        return self.operate(node, node.op, self.evaluate(node.left), self.evaluate(node.right))

    def _short_circuit(
        self, node: ast.expr, first: Any, rest: Callable[[], Any], *, if_true: bool
    ) -> Any:
        """`first and rest()` if `if_true`, or else `first or rest()`."""
        condition = self.apply(node, self.truth, first)
        if not isinstance(condition, Tile):
            return rest() if condition == if_true else first
        goes_on = condition if if_true else ~condition
        # As in Python, a bool can stand beside a number.
        if first.dtype is bool_:
            return choose(self.scope, goes_on, rest, lambda: not if_true)
        return choose(self.scope, goes_on, lambda: _widen_bool(rest(), first), lambda: first)

    def evaluate_BoolOp(self, node: ast.BoolOp, start: int = 0) -> Any:
        first = self.evaluate(node.values[start])
        if start + 1 == len(node.values):
            return first
        return self._short_circuit(
            node.values[start],
            first,
            lambda: self.evaluate_BoolOp(node, start + 1),
            if_true=isinstance(node.op, ast.And),
        )

    def evaluate_Compare(self, node: ast.Compare) -> Any:
        def compare(left: Any, link: int) -> Any:
            right = self.evaluate(node.comparators[link])
            holds = self.operate(node, node.ops[link], left, right)
            if link + 1 == len(node.ops):
                return holds
            if isinstance(holds, Tile) and holds.ndim:
                return holds & compare(right, link + 1)
            return self._short_circuit(node, holds, lambda: compare(right, link + 1), if_true=True)

        return compare(self.evaluate(node.left), 0)

    def condition(self, node: ast.expr) -> Tile | bool:
        """The truth of `node`, whose `and` and `or` may then mix types."""
        if isinstance(node, ast.BoolOp):
            first, *others = node.values
            rest = (
                others[0]
                if len(others) == 1
                else ast.copy_location(ast.BoolOp(node.op, others), node)
            )
            holds = self._short_circuit(
                first,
                self.condition(first),
                lambda: self.condition(rest),
                if_true=isinstance(node.op, ast.And),
            )
            return truth(holds)
        value = self.evaluate(node)
        self.locate(node)
        return self.truth(value)

    def evaluate_IfExp(self, node: ast.IfExp) -> Any:
        return choose(
            self.scope,
            self.condition(node.test),
            lambda: self.evaluate(node.body),
            lambda: self.evaluate(node.orelse),
        )

    def evaluate_JoinedStr(self, node: ast.JoinedStr) -> Text | str:
        text = Text()
        for part in node.values:
            if not isinstance(part, ast.FormattedValue):
                text += to_text(self.evaluate(part))
                continue
            value = self.evaluate(part.value)
            spec = self.evaluate(part.format_spec) if part.format_spec else ""
            self.compilation.reach.watch(value)
            if part.conversion in _CONVERSIONS and not has_tiles(value):
                value = _CONVERSIONS[part.conversion](value)
            text += self.apply(node, to_text, value, spec)
        return text if text.values else text.format % ()

    def evaluate_Lambda(self, node: ast.Lambda | ast.FunctionDef) -> Function:
        declared = node.args
        keyword_defaults = {
            argument.arg: self.evaluate(default)
            for argument, default in zip(declared.kwonlyargs, declared.kw_defaults, strict=True)
            if default
        }
        return Function(
            node,
            self.scope.source,
            self.scope,
            self._evaluate_all(declared.defaults),
            keyword_defaults,
        )

    def evaluate_GeneratorExp(self, node: ast.GeneratorExp | ast.ListComp) -> tuple[Any, ...]:
        inner = Evaluator(self.compilation, Scope(self.scope.source, self.scope))
        # What `:=` binds belongs to the function.
        shared = set(assigned_names([node]))
        inner.scope.values = {k: v for k, v in self.scope.values.items() if k in shared}

        def generate(clauses: Sequence[ast.comprehension]) -> Iterator[Any]:
            if not clauses:
                yield inner.evaluate(node.elt)
                return
            clause = clauses[0]
            for item in inner.apply(clause.iter, self.unroll, inner.evaluate(clause.iter)):
                inner.assign(clause.target, item)
                if all(inner.condition(test) for test in clause.ifs):
                    yield from generate(clauses[1:])

        items = tuple(generate(node.generators))
        self.scope.values.update({k: v for k, v in inner.scope.values.items() if k in shared})
        return items

    def evaluate_ListComp(self, node: ast.ListComp) -> list[Any]:
        return list(self.evaluate_GeneratorExp(node))

    def evaluate_Call(self, node: ast.Call) -> Any:
        function = self.evaluate(node.func)
        if any(function is keyword for keyword in _KEYWORDS):
            return self._call_keyword(node, function)
        arguments = self._evaluate_all(node.args)
        if function is super:
            return super(*(arguments or self.scope.get_method_context(self.compilation.guards)))
        keywords: dict[str, Any] = {}
        for keyword in node.keywords:
            value = self.evaluate(keyword.value)
            if not keyword.arg:
                self.compilation.reach.watch_surface(value)
            keywords.update({keyword.arg: value} if keyword.arg else value)
        return self.apply(node, call, self.compilation, function, arguments, keywords)

    def _call_keyword(self, node: ast.Call, function: Callable[..., Any]) -> Any:
        if node.keywords or not node.args:
            self.locate(node)
            raise TileSyntaxError(f"expected the arguments of {function.__name__} by position")
        first = self.evaluate_in_python(node.args[0])
        # An assertion's message is evaluated only if it is needed.
        if function is static.static_assert and known(first) is True:
            return None
        return self.apply(node, function, first, *map(self.evaluate_in_python, node.args[1:]))

    def evaluate_in_python(self, node: ast.expr) -> Any:
        visible = {}
        for part in ast.walk(node):
            if isinstance(part, ast.NamedExpr):
                self.refuse(part, "an assignment while compiling")
            if isinstance(part, ast.Name) and self.scope.has(part.id, self.compilation.guards):
                visible[part.id] = self.evaluate(part)
        self.locate(node)
        code = compile(ast.Expression(node), self.scope.source.file, "eval")
        self.compilation.reach.watch_names(code)
        self.compilation.reach.watch(*visible.values())
        try:
            return eval(code, visible)
        except TileError:
            raise
        except Exception as error:
            raise TileStaticEvalError(f"{type(error).__name__}: {error}") from error
