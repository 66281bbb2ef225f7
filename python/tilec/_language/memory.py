"""The grid, and moving tiles to and from arrays."""

from collections.abc import Sequence

from .._dtypes import int64
from .._errors import TileTypeError
from .arrays import Array, as_array, axis_order, check_latency, element_access, tile_access
from .context import builder
from .modes import MemoryOrder, MemoryScope, PaddingMode, ordering, padding
from .shapes import arange
from .tile import (
    Operand,
    Operands,
    Shape,
    Slice,
    Tile,
    as_sequence,
    convert,
    integer,
    integers,
    operand,
)


def bid(axis: int) -> Tile:
    """This block's position along axis 0, 1 or 2 of the grid."""
    return Tile(builder().block_id(integer(axis, "the axis")))


def num_blocks(axis: int) -> Tile:
    """The size of the grid along axis 0, 1 or 2."""
    return Tile(builder().num_blocks(integer(axis, "the axis")))


def num_tiles(array: Array, /, axis: int, shape: Shape, order: str | Sequence[int] = "C") -> Tile:
    """How many tiles of `shape` cover the array along the tiles' `axis`."""
    source = as_array(array)
    along, lengths = integer(axis, "the axis"), integers(shape, "a tile's shape")
    return Tile(builder().count_tiles(source.native, along, lengths, axis_order(source, order)))


def assume_divisible_by(x: Operand, divisor: int) -> Tile:
    """Returns the integer scalar `x`, which the kernel promises to be a multiple of `divisor`."""
    return Tile(builder().assume_divisible(operand(x), integer(divisor, "the divisor")))


def _locate(
    array: Array, index: Operands | None, offset: Operands | None
) -> tuple[Operands, list[int]]:
    if index is not None and offset is None:
        return index, []
    if offset is not None and index is None:
        return offset, [1] * as_array(array).ndim
    raise TileTypeError(
        "expected either an index, which counts tiles, or an offset, which counts elements"
    )


def load(
    array: Array,
    /,
    index: Operands | None = None,
    shape: Shape | None = None,
    *,
    offset: Operands | None = None,
    order: str | Sequence[int] = "C",
    padding_mode: PaddingMode = PaddingMode.UNDETERMINED,
    padding_value: Operand | None = None,
    check_bounds: bool = True,
    latency: int | None = None,
    allow_tma: bool | None = None,
    memory_order: MemoryOrder = MemoryOrder.WEAK,
    memory_scope: MemoryScope = MemoryScope.NONE,
) -> Tile:
    """Reads tile number `index` of those of `shape`, or the tile that starts at element `offset`.

    Axis `i` of the tile, and of its position, is axis `order[i]` of the array. Elements outside the
    array are `padding_value`, or as `padding_mode` says. The shape `()` reads one element.
    """
    check_latency(latency)
    position, steps = _locate(array, index, offset)
    access = tile_access(
        array,
        position,
        order=order,
        steps=steps,
        check_bounds=check_bounds,
        allow_tma=allow_tma,
        how=ordering(memory_order, memory_scope),
    )
    filler = padding(padding_mode) if padding_value is None else operand(padding_value)
    return Tile(builder().load(access, integers(shape, "a tile's shape"), filler))


def store(
    array: Array,
    /,
    index: Operands | None = None,
    tile: Operand | None = None,
    *,
    offset: Operands | None = None,
    order: str | Sequence[int] = "C",
    check_bounds: bool = True,
    latency: int | None = None,
    allow_tma: bool | None = None,
    memory_order: MemoryOrder = MemoryOrder.WEAK,
    memory_scope: MemoryScope = MemoryScope.NONE,
) -> None:
    """Writes `tile` where `load` would read it. Elements outside the array are dropped."""
    check_latency(latency)
    position, steps = _locate(array, index, offset)
    access = tile_access(
        array,
        position,
        order=order,
        steps=steps,
        check_bounds=check_bounds,
        allow_tma=allow_tma,
        how=ordering(memory_order, memory_scope),
    )
    builder().store(access, operand(tile))


def gather(
    array: Array,
    indices: Operands,
    /,
    *,
    mask: Operand | None = None,
    padding_value: Operand = 0,
    check_bounds: bool = True,
    latency: int | None = None,
) -> Tile:
    """Reads the elements at `indices`, which has an integer tile for each axis; they broadcast.

    Gives `padding_value` where `mask` is false or an index is negative or too large.
    """
    check_latency(latency)
    access = element_access(array, indices, mask, check_bounds)
    return Tile(builder().gather(access, operand(padding_value)))


def scatter(
    array: Array,
    indices: Operands,
    value: Operand,
    /,
    *,
    mask: Operand | None = None,
    check_bounds: bool = True,
    latency: int | None = None,
) -> None:
    """Writes `value` to the elements that `gather` would read."""
    check_latency(latency)
    builder().scatter(element_access(array, indices, mask, check_bounds), operand(value))


def _cross(indices: Sequence[Tile | Slice]) -> list[Tile]:
    """Gives each row of positions an axis of its own."""
    parts = as_sequence(indices)
    crossed = []
    for axis, part in enumerate(parts):
        row = part
        if isinstance(part, Slice):
            row = arange(part.length, dtype=int64, start=convert(part.start, int64))
        if not isinstance(row, Tile) or row.ndim != 1:
            raise TileTypeError(
                f"expected a Slice or a tile of rank 1 for axis {axis}, got {part!r}"
            )
        crossed.append(row.reshape([-1 if other == axis else 1 for other in range(len(parts))]))
    return crossed


def load_advanced_indexing(
    array: Array,
    indices: Sequence[Tile | Slice],
    /,
    *,
    padding_mode: PaddingMode = PaddingMode.UNDETERMINED,
    latency: int | None = None,
    allow_tma: bool | None = None,
) -> Tile:
    """Reads every combination of positions, given a `Slice` or a row of them for each axis."""
    filler = padding(padding_mode)
    return gather(
        array, _cross(indices), padding_value=0 if filler is None else filler, latency=latency
    )


def store_advanced_indexing(
    array: Array,
    indices: Sequence[Tile | Slice],
    tile: Tile,
    /,
    *,
    latency: int | None = None,
    allow_tma: bool | None = None,
) -> None:
    """Writes `tile` where `load_advanced_indexing` would read it."""
    scatter(array, _cross(indices), tile, latency=latency)
