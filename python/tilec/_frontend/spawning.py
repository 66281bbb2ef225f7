"""The kernels that a kernel spawns. Each is compiled once for each signature."""

import copy
import functools
import operator
from collections.abc import Sequence
from dataclasses import dataclass
from types import FunctionType
from typing import Any

from .. import _native
from .._dtypes import by_name, int64, is_dtype
from .._errors import TileRecursionError, TileTypeError
from .._language.arrays import Array
from .._language.context import builder
from .._language.tile import Tile, as_tile, describe, known, operand
from .._records import get_attributes, get_parts, with_parts
from .functions import Function
from .merging import are_equal, is_number, is_run_time, leaves, map_leaves, natives, watch_parts
from .parameters import Parameter
from .scope import Scope

MAX_KERNELS = 256


@dataclass(frozen=True)
class Spawned:
    """The run-time values in `arguments` stand only for their types."""

    name: str
    function: FunctionType
    hints: dict[str, int]
    arguments: tuple[Any, ...]


def _freeze(value: Any, frozen: dict[Function, Function]) -> Any:
    """A function takes along what it captures now, as it is compiled only after its definer."""

    def freeze(leaf: Any) -> Any:
        if isinstance(leaf, functools.partial):
            given = leaf.func, *leaf.args, *leaf.keywords.values()
            parts = _freeze(given, frozen)
            if all(map(operator.is_, given, parts)):
                return leaf
            keywords = zip(leaf.keywords, parts[1 + len(leaf.args) :], strict=True)
            return functools.partial(*parts[: 1 + len(leaf.args)], **dict(keywords))
        if not isinstance(leaf, Function) or not isinstance(leaf.outer, Scope):
            return leaf
        if leaf not in frozen and not leaf.outer.is_snapshot:
            frozen[leaf] = copy.copy(leaf)
            frozen[leaf].outer = scope = leaf.outer.take_snapshot(leaf.definition)
            scope.values = {name: _freeze(each, frozen) for name, each in scope.values.items()}
        return frozen.get(leaf, leaf)

    has_functions = any(isinstance(x, Function | functools.partial) for x in leaves(value))
    return map_leaves(freeze, value) if has_functions else value


def _check_static(array: _native.Array, formal: _native.Formal, name: str) -> None:
    rank = len(array.shape)
    for what, axes, are_known in [
        ("extent", formal.static_extents, [extent >= 0 for extent in array.shape]),
        ("stride", formal.static_strides, [stride is not None for stride in array.strides]),
    ]:
        for axis in axes:
            if not (-rank <= axis < rank and are_known[axis]):
                raise TileTypeError(
                    f"'{name}' needs a static {what} along axis {axis}, "
                    "so the array that is passed must have one too"
                )


def _list_items(formal: _native.Formal, count: int) -> list[_native.Formal]:
    items = formal.items or [_native.Formal()]
    return items * count if formal.repeats or not formal.items else items


def _convert(value: Any, formal: _native.Formal, name: str) -> Any:
    """Makes of `value` what a launch would."""
    if formal.is_constant:
        value = known(value)
        if natives(value):
            raise TileTypeError(f"expected a constant for '{name}', got {describe(value)}")
        return _freeze(value, {})
    if dtype := formal.get_scalar_dtype():
        return Tile(builder().cast_implicitly(operand(value), by_name(dtype).native))
    if is_number(value):
        return as_tile(value)
    if isinstance(value, Array):
        _check_static(value.native, formal, name)
    if is_run_time(value) or value is None or is_dtype(value):
        return value
    parts = get_parts(value)
    if parts is None:
        raise TileTypeError(
            f"expected an array or a number for '{name}', or a tuple, list or dataclass of them, "
            f"as it is not a Constant, got {describe(value)}"
        )
    items = _list_items(formal, len(parts))
    if len(items) != len(parts):
        raise TileTypeError(f"expected {len(items)} items in '{name}', got {len(parts)}")
    return with_parts(value, [_convert(*pair, name) for pair in zip(parts, items, strict=True)])


def bind(parameters: list[Parameter], arguments: Sequence[Any]) -> tuple[Any, ...]:
    watch_parts(tuple(arguments))
    pairs = zip(arguments, parameters, strict=True)
    return tuple(_convert(value, each.formal, each.formal.name) for value, each in pairs)


def _have_one_signature(first: Any, second: Any) -> bool:
    if is_run_time(first) and is_run_time(second):
        return _native.have_same_type(first.native, second.native)
    firsts, seconds = get_parts(first), get_parts(second)
    if firsts is None or seconds is None:
        return are_equal(first, second)
    return (
        type(first) is type(second)
        and len(firsts) == len(seconds)
        and all(map(_have_one_signature, firsts, seconds))
    )


def find_or_add(kernels: list[Spawned], wanted: Spawned) -> Spawned:
    for each in kernels:
        is_same = each.function is wanted.function and each.hints == wanted.hints
        if is_same and _have_one_signature(each.arguments, wanted.arguments):
            return each
    if len(kernels) == MAX_KERNELS:
        raise TileRecursionError(
            f"spawns lead to more than {MAX_KERNELS} different kernels; "
            "an argument that changes as they recurse should not be a Constant"
        )
    kernels.append(wanted)
    return wanted


def declare(name: str, model: Any, formal: _native.Formal) -> Any:
    """Adds a parameter for each run-time value in `model`."""
    if isinstance(model, Tile):
        return Tile(builder().add_scalar(name, model.native.dtype))
    if isinstance(model, Array):
        array = model.native
        index_type = int64.native if formal.is_wide else array.index_type
        return Array(builder().add_array(name, array.dtype, array.shape, index_type, array.strides))
    if not any(map(is_run_time, leaves(model))):
        return model
    parts = get_parts(model) or ()
    suffixes = [f".{field}" for field in get_attributes(model) or ()]
    suffixes = suffixes or [f"[{number}]" for number in range(len(parts))]
    items = zip(suffixes, parts, _list_items(formal, len(parts)), strict=True)
    return with_parts(model, [declare(name + end, part, item) for end, part, item in items])
