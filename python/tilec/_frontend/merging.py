"""Giving one type to what a variable holds on two paths."""

import dataclasses
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Final

from .. import _native
from .._errors import TileTypeError, TileValueError
from .._language.arrays import Array, TiledView
from .._language.context import builder, compilation
from .._language.shapes import zeros
from .._language.tile import Tile, describe, is_numpy_scalar, operand
from .._records import get_parts, with_parts

# What a variable holds on a path that can never read it.
UNREAD: Final = object()


class Conflict(Exception):
    """Two values have no common type."""

    def __init__(self, first: object, second: object) -> None:
        super().__init__()
        self.first, self.second = describe(first), describe(second)


class CarriedNumber(Tile):
    """A Python number that a loop carries. Like the number, it may yet take a wider type."""

    __slots__ = ()


def is_number(value: object) -> bool:
    return type(value) in (bool, int, float) or is_numpy_scalar(value)


def _parts(value: Any) -> Sequence[Any] | None:
    return (value.array,) if isinstance(value, TiledView) else get_parts(value)


def _rebuild(model: Any, parts: list[Any]) -> Any:
    if isinstance(model, TiledView):
        return model if parts[0] is model.array else dataclasses.replace(model, array=parts[0])
    return with_parts(model, parts)


def leaves(value: Any) -> Iterator[Any]:
    parts = _parts(value)
    if parts is None:
        yield value
    for part in parts or ():
        yield from leaves(part)


def map_leaves(function: Callable[[Any], Any], value: Any) -> Any:
    parts = _parts(value)
    if parts is None:
        return function(value)
    return _rebuild(value, [map_leaves(function, part) for part in parts])


def watch_parts(value: Any) -> None:
    """For a value that is about to be taken apart, and may be or hold a captured one."""
    if isinstance(value, TiledView):
        return
    if not natives(value):
        compilation().watch_parts(value)
    for part in get_parts(value) or ():
        watch_parts(part)


def is_run_time(leaf: object) -> bool:
    return isinstance(leaf, Tile | Array)


def wrap(native: _native.Tile | _native.Array) -> Tile | Array:
    return Tile(native) if isinstance(native, _native.Tile) else Array(native)


def stand_in(value: Any) -> Any:
    """Something of the type of `value` that can be used at this point."""

    def replace(leaf: Any) -> Any:
        if not is_run_time(leaf) or builder().is_visible(leaf.native):
            return leaf
        if isinstance(leaf, Array):
            return Array(builder().make_stand_in(leaf.native))
        return zeros(leaf.shape, leaf.dtype)

    return map_leaves(replace, value)


def are_equal(first: Any, second: Any) -> bool:
    if type(first) is not type(second) or not isinstance(first, int | float | str | range):
        return first is second
    if isinstance(first, float):
        return first == second and math.copysign(1, first) == math.copysign(1, second)
    return bool(first == second)


def _like(number: object, model: Tile) -> Tile:
    scalar = builder().cast_implicitly(operand(number), model.native.dtype)
    return Tile(builder().broadcast_to(scalar, model.shape))


def _adapts(value: object, model: object) -> bool:
    if not isinstance(model, Tile):
        return False
    if isinstance(value, CarriedNumber):
        return not _native.have_same_type(value.native, model.native)
    return is_number(value)


def _unify_leaves(first: Any, second: Any) -> tuple[Any, Any]:
    if are_equal(first, second):
        return first, first
    pair = first, second
    try:
        if is_number(first) and is_number(second):
            model = Tile(builder().where(True, operand(first), operand(second)))
            pair = _like(first, model), _like(second, model)
        elif _adapts(first, second):
            pair = _like(first, second), second
        elif _adapts(second, first):
            pair = first, _like(second, first)
    except (TileTypeError, TileValueError):
        raise Conflict(first, second) from None
    if not all(map(is_run_time, pair)) or not _native.have_same_type(
        pair[0].native, pair[1].native
    ):
        raise Conflict(first, second)
    return pair


def _tiling(value: object) -> object:
    return (
        (value.tile_shape, value.padding_mode, value.traversal_steps)
        if isinstance(value, TiledView)
        else None
    )


def unify(first: Any, second: Any) -> tuple[Any, Any]:
    """The two values, with each pair of leaves one object, or run-time values of one type."""
    if first is second:
        return first, first
    if first is UNREAD:
        return stand_in(second), second
    if second is UNREAD:
        return first, stand_in(first)
    firsts, seconds = _parts(first), _parts(second)
    if firsts is None or seconds is None:
        return _unify_leaves(first, second)
    if (
        type(first) is not type(second)
        or len(firsts) != len(seconds)
        or _tiling(first) != _tiling(second)
    ):
        raise Conflict(first, second)
    watch_parts((first, second))
    pairs = [unify(a, b) for a, b in zip(firsts, seconds, strict=True)]
    return _rebuild(first, [a for a, _ in pairs]), _rebuild(second, [b for _, b in pairs])


def natives(values: Any) -> list[Any]:
    return [leaf.native for leaf in leaves(values) if is_run_time(leaf)]


def with_natives(values: Any, replacements: list[Any]) -> Any:
    """The reverse of `natives`."""
    remaining = iter(replacements)
    return map_leaves(
        lambda leaf: type(leaf)(next(remaining)) if is_run_time(leaf) else leaf, values
    )
