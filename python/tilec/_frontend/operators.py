"""What Python's operators do in a kernel."""

from __future__ import annotations

import ast
import operator
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from .._errors import TileTypeError
from .._language.debugging import has_tiles
from .._language.tile import Tile, describe
from .calls import call
from .merging import is_number, is_run_time
from .reach import is_users

if TYPE_CHECKING:
    from .compilation import Compilation

_OPERATORS: dict[type[ast.AST], Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.MatMult: operator.matmul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: operator.pow,
    ast.LShift: operator.lshift,
    ast.RShift: operator.rshift,
    ast.BitAnd: operator.and_,
    ast.BitOr: operator.or_,
    ast.BitXor: operator.xor,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
    # So that a mask means the same whether or not it is constant.
    ast.Invert: lambda x: not x if isinstance(x, bool) else ~x,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.Is: operator.is_,
    ast.IsNot: operator.is_not,
    ast.In: lambda x, items: x in items,
    ast.NotIn: lambda x, items: x not in items,
}


def find_overload(value: object, name: str) -> Any:
    """A special method that the user wrote. It is compiled like any function, not run."""
    method = getattr(type(value), name, None)
    return method if is_users(method) else None


def _check_identity(first: object, second: object) -> None:
    """Which object holds a run-time value says nothing of the value."""
    for value, other in ((first, second), (second, first)):
        is_alike = is_run_time(other) or (isinstance(value, Tile) and is_number(other))
        if is_run_time(value) and is_alike and value is not other:
            raise TileTypeError(f"'is' cannot compare {describe(first)} with {describe(second)}")


def operate(
    compilation: Compilation, kind: ast.AST, operands: Sequence[Any], *, in_place: bool = False
) -> Any:
    function = _OPERATORS[type(kind)]
    if isinstance(kind, ast.Is | ast.IsNot):
        _check_identity(*operands)
        return function(*operands)
    name = function.__name__.rstrip("_")
    for prefix, ordered in (("i", operands), ("", operands), ("r", operands[::-1]))[not in_place :]:
        if method := find_overload(ordered[0], f"__{prefix}{name}__"):
            compilation.guards.read_attribute(ordered[0], f"__{prefix}{name}__")
            result = call(compilation, method, ordered, {})
            if result is not NotImplemented:
                return result
    if in_place and isinstance(operands[0], list):
        raise TileTypeError("a list cannot change in place; write it as 'a = a + b'")
    if isinstance(kind, ast.Mod) and isinstance(operands[0], str) and has_tiles(operands[1]):
        raise TileTypeError("only an f-string or printf can format a run-time value")
    for each in operands:
        if isinstance(kind, ast.cmpop | ast.Mod):
            compilation.reach.watch(each)
        else:
            compilation.reach.watch_surface(each)
    return function(*operands)
