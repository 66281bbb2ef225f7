"""Work that is done while compiling.

The compiler treats the first three as keywords: Python itself evaluates their arguments, so any
syntax may be used there.
"""

from collections.abc import Callable, Iterable
from typing import Any, TypeVar, overload

from .._errors import TileStaticAssertionError, TileTypeError
from .._records import get_parts
from .arrays import Array
from .tile import Tile, describe, flag, known

T = TypeVar("T")
Function = TypeVar("Function", bound=Callable[..., Any])

MAX_UNROLLED = 1000


def static_eval(expr: T, /) -> T:
    """The value of a Python expression."""
    return expr


def static_assert(condition: object, message: object = None, /) -> None:
    """Fails the compilation unless `condition` is true."""
    if not flag(condition, "the condition"):
        raise TileStaticAssertionError(
            "static assertion failed" + ("" if message is None else f": {message}")
        )


def static_iter(iterable: Iterable[T]) -> tuple[T, ...]:
    """Makes a `for` repeat its body for each item, which is then a constant."""
    items = []
    for item in iterable:
        items.append(item)
        if len(items) > MAX_UNROLLED:
            raise TileTypeError(f"expected at most {MAX_UNROLLED} items to unroll")
    return tuple(items)


def ensure_constant(value: T, /) -> T:
    """Returns `value`, and fails the compilation unless it is constant."""
    for item in get_parts(value) or ():
        ensure_constant(item)
    if isinstance(known(value), Tile | Array):
        raise TileStaticAssertionError(f"expected a constant, got {describe(value)}")
    return value


@overload
def function(func: Function, /, *, host: bool = ..., tile: bool = ...) -> Function: ...
@overload
def function(*, host: bool = ..., tile: bool = ...) -> Callable[[Function], Function]: ...
def function(func: Any = None, /, *, host: bool = False, tile: bool = True) -> Any:
    """Marks a helper. Kernels may call any function, unless it is marked `tile=False`."""

    def mark(marked: Any) -> Any:
        marked.tilec_host_only = not tile
        return marked

    return mark if func is None else mark(func)
