"""Making, converting and rearranging tiles."""

from collections.abc import Sequence
from typing import Any

from .._dtypes import as_dtype
from .._errors import TileValueError
from .context import builder
from .modes import RoundingMode
from .tile import (
    Operand,
    Operands,
    Shape,
    Tile,
    as_sequence,
    as_tile,
    convert,
    integer,
    integers,
    operand,
    operands,
)


def arange(size: int, /, *, dtype: object, start: Operand = 0, step: Operand = 1) -> Tile:
    """`size` numbers, `step` apart, from `start`."""
    length = integer(size, "the size")
    return Tile(builder().arange(length, as_dtype(dtype).native, operand(start), operand(step)))


def full(shape: Shape, fill_value: Operand, dtype: object) -> Tile:
    """A tile of one scalar."""
    lengths = integers(shape, "a shape")
    return Tile(builder().full(lengths, operand(fill_value), as_dtype(dtype).native))


def zeros(shape: Shape, dtype: object) -> Tile:
    """A tile of zeros."""
    return full(shape, 0, dtype)


def ones(shape: Shape, dtype: object) -> Tile:
    """A tile of ones."""
    return full(shape, 1, dtype)


def astile(value: Operand | Sequence[Any], /, *, dtype: object) -> Tile:
    """A tile from nested tuples of scalars."""
    shape, level = [], [value]
    while any(isinstance(item, tuple | list) for item in level):
        lengths = {len(item) if isinstance(item, tuple | list) else -1 for item in level}
        if len(lengths) > 1:
            raise TileValueError("expected the tuples at each depth to have one length")
        shape.append(lengths.pop())
        level = [inner for item in level for inner in as_sequence(item)]
    return Tile(builder().from_elements(shape, operands(level), as_dtype(dtype).native))


def astype(x: Operand, dtype: object, /, *, rounding_mode: RoundingMode | None = None) -> Tile:
    """Converts to `dtype`: to a float by rounding to nearest even, to an integer towards zero."""
    return convert(x, dtype, rounding_mode)


def bitcast(x: Operand, /, dtype: object) -> Tile:
    """The same bits as another dtype of the same width."""
    return Tile(builder().bitcast(operand(x), as_dtype(dtype).native))


def pack_to_bytes(x: Operand, /) -> Tile:
    """The bytes of a tile, as a row of uint8, with each element's low byte first."""
    return Tile(builder().pack_to_bytes(operand(x)))


def unpack_from_bytes(x: Tile, /, dtype: object) -> Tile:
    """The reverse of `pack_to_bytes`, giving a row."""
    return Tile(builder().unpack_from_bytes(as_tile(x).native, as_dtype(dtype).native))


def reshape(x: Operand, /, shape: Shape) -> Tile:
    """The same elements in row-major order. One extent may be -1."""
    return as_tile(x).reshape(shape)


def expand_dims(x: Operand, /, axis: int) -> Tile:
    """Adds an axis of extent 1."""
    return Tile(builder().expand_dims(operand(x), integer(axis, "the axis")))


def broadcast_to(x: Operand, /, shape: Shape) -> Tile:
    """Repeats a tile along new axes in front, and along those of extent 1."""
    return Tile(builder().broadcast_to(operand(x), integers(shape, "a shape")))


def permute(x: Tile, /, axes: Sequence[int]) -> Tile:
    """Axis `i` of the result is axis `axes[i]` of `x`."""
    return as_tile(x).permute(axes)


def transpose(x: Tile, /, axis0: int | None = None, axis1: int | None = None) -> Tile:
    """Swaps two axes, which need not be named for a matrix."""
    return as_tile(x).transpose(axis0, axis1)


def cat(tiles: Sequence[Tile], /, axis: int) -> Tile:
    """Joins any number of tiles, of any lengths along `axis`."""
    parts = [as_tile(tile).native for tile in as_sequence(tiles)]
    return Tile(builder().concatenate(parts, integer(axis, "the axis")))


def extract(x: Tile, /, index: Operands, shape: Shape) -> Tile:
    """Part number `index` of `x`, cut into parts of `shape`."""
    return as_tile(x).extract(index, shape)


def insert(x: Tile, /, index: Operands, value: Operand) -> Tile:
    """A copy of `x` with `value` in the place of the part that `extract` would give."""
    return as_tile(x).insert(index, value)


def roll(x: Tile, /, shift: Operand, axis: int = -1) -> Tile:
    """Moves elements `shift` places towards the end, from where they come round to the start."""
    return Tile(builder().roll(as_tile(x).native, operand(shift), integer(axis, "the axis"), None))


def shift(x: Tile, /, shift: Operand, axis: int = -1, *, fill_value: Operand = 0) -> Tile:
    """Moves elements `shift` places towards the end, and puts `fill_value` in the gap."""
    along = integer(axis, "the axis")
    return Tile(builder().roll(as_tile(x).native, operand(shift), along, operand(fill_value)))
