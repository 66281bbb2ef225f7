"""Arrays in memory, as a kernel sees them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NoReturn

from .. import _native
from .._dtypes import DType, from_native, int64
from .._errors import TileTypeError, TileValueError
from .context import builder
from .modes import MemoryOrder, MemoryScope, PaddingMode, ordering, padding
from .tile import (
    NativeOperand,
    Operand,
    Operands,
    Shape,
    Tile,
    describe,
    flag,
    integer,
    integers,
    operand,
    operands,
)

WEAK = ordering(MemoryOrder.WEAK, MemoryScope.NONE)


def _wrap(number: NativeOperand) -> Tile | int:
    return Tile(number) if isinstance(number, _native.Tile) else int(number)


class Array:
    """An argument of a kernel that lies in memory, with any strides."""

    __slots__ = ("native",)

    def __init__(self, native: _native.Array) -> None:
        self.native = native

    @property
    def dtype(self) -> DType:
        return from_native(self.native.dtype)

    @property
    def ndim(self) -> int:
        return len(self.native.shape)

    @property
    def shape(self) -> tuple[Tile | int, ...]:
        return tuple(_wrap(builder().get_extent(self.native, axis)) for axis in range(self.ndim))

    @property
    def strides(self) -> tuple[Tile | int, ...]:
        """In elements."""
        return tuple(_wrap(builder().get_stride(self.native, axis)) for axis in range(self.ndim))

    def slice(self, axis: int, start: Operand, stop: Operand) -> Array:
        """The part from `start` up to `stop` along `axis`, in the same memory."""
        along = integer(axis, "the axis")
        return Array(builder().slice_array(self.native, along, operand(start), operand(stop)))

    def tiled_view(
        self,
        tile_shape: Shape,
        *,
        padding_mode: PaddingMode = PaddingMode.UNDETERMINED,
        traversal_steps: Shape | None = None,
    ) -> TiledView:
        """The array cut into tiles, whose starts are `traversal_steps` apart."""
        shape = tuple(integers(tile_shape, "a tile's shape"))
        steps = shape or (1,) * self.ndim
        if traversal_steps is not None:
            steps = tuple(integers(traversal_steps, "the steps"))
        return TiledView(self, shape, padding_mode, steps)

    def get_raw_memory(self) -> RawArrayMemory:
        """The memory from the array's first element on, with no bounds."""
        return RawArrayMemory(self)

    def __getitem__(self, key: object) -> NoReturn:
        raise TileTypeError("an array cannot be subscripted; use load, gather or its slice method")

    def __repr__(self) -> str:
        shape = tuple("?" if extent < 0 else str(extent) for extent in self.native.shape)
        text = f"an array of {self.dtype} with shape ({', '.join(shape)})"
        if any(stride is not None for stride in self.native.strides):
            text += f" and the strides {self.native.strides}"
        return text + (", indexed by int64" if self.native.index_type == int64.native else "")


def as_array(value: object) -> Array:
    if not isinstance(value, Array):
        raise TileTypeError(f"expected an array that the kernel was given, got {describe(value)}")
    return value


def check_latency(latency: int | None) -> None:
    if latency is not None and not 1 <= integer(latency, "the latency") <= 10:
        raise TileValueError(f"expected a latency from 1 to 10, got {latency}")


def axis_order(array: Array, order: str | Sequence[int]) -> list[int]:
    if not isinstance(order, str):
        return integers(order, "the order")
    if order not in ("C", "F"):
        raise TileValueError(f"expected the order 'C', 'F' or a tuple of axes, got {order!r}")
    return list(range(array.ndim))[:: 1 if order == "C" else -1]


def tile_access(
    array: object,
    index: Operands,
    *,
    order: str | Sequence[int] = "C",
    steps: Sequence[int] = (),
    check_bounds: bool = True,
    allow_tma: bool | None = None,
    how: _native.Ordering = WEAK,
) -> _native.TileAccess:
    source = as_array(array)
    return _native.TileAccess(
        source.native,
        operands(index),
        axis_order(source, order),
        steps,
        flag(check_bounds, "check_bounds"),
        allow_tma is None or flag(allow_tma, "allow_tma"),
        how,
    )


def element_access(
    array: object,
    indices: Operands,
    mask: Operand | None,
    check_bounds: bool,
    how: _native.Ordering = WEAK,
    *,
    is_raw: bool = False,
) -> _native.ElementAccess:
    return _native.ElementAccess(
        as_array(array).native,
        operands(indices),
        None if mask is None else operand(mask),
        flag(check_bounds, "check_bounds"),
        is_raw,
        how,
    )


def _atomic_store(kind: _native.Atomic) -> Callable[[TiledView, Operands, Operand], None]:
    def apply(self: TiledView, index: Operands, update: Operand, /) -> None:
        """Combines `update` into a tile of the array, each element atomically."""
        how = ordering(MemoryOrder.RELAXED, MemoryScope.DEVICE)
        access = tile_access(self.array, index, steps=self.traversal_steps, how=how)
        builder().atomic(kind, builder().get_elements(access, self.tile_shape), operand(update))

    return apply


@dataclass(frozen=True, eq=False)
class TiledView:
    """An array, cut into tiles."""

    array: Array
    tile_shape: tuple[int, ...]
    padding_mode: PaddingMode
    traversal_steps: tuple[int, ...]

    @property
    def dtype(self) -> DType:
        return self.array.dtype

    def num_tiles(self, axis: int) -> Tile:
        """How many tiles start inside the array along `axis`."""
        along = integer(axis, "the axis")
        return Tile(builder().count_tiles(self.array.native, along, self.traversal_steps, ()))

    def load(
        self,
        index: Operands,
        *,
        check_bounds: bool = True,
        latency: int | None = None,
        allow_tma: bool | None = None,
    ) -> Tile:
        access = self._access(index, check_bounds, latency, allow_tma)
        return Tile(builder().load(access, self.tile_shape, padding(self.padding_mode)))

    def store(
        self,
        index: Operands,
        tile: Operand,
        *,
        check_bounds: bool = True,
        latency: int | None = None,
        allow_tma: bool | None = None,
    ) -> None:
        value = builder().cast_implicitly(operand(tile), self.dtype.native)
        access = self._access(index, check_bounds, latency, allow_tma)
        builder().store(access, builder().broadcast_to(value, self.tile_shape))

    atomic_store_add = _atomic_store(_native.Atomic.Add)
    atomic_store_max = _atomic_store(_native.Atomic.Max)
    atomic_store_min = _atomic_store(_native.Atomic.Min)
    atomic_store_and = _atomic_store(_native.Atomic.And)
    atomic_store_or = _atomic_store(_native.Atomic.Or)
    atomic_store_xor = _atomic_store(_native.Atomic.Xor)

    def _access(
        self, index: Operands, check_bounds: bool, latency: int | None, allow_tma: bool | None
    ) -> _native.TileAccess:
        check_latency(latency)
        return tile_access(
            self.array,
            index,
            steps=self.traversal_steps,
            check_bounds=check_bounds,
            allow_tma=allow_tma,
        )


def _atomic_at_offset(kind: _native.Atomic) -> Callable[..., Tile]:
    def apply(
        self: RawArrayMemory,
        offset: Operand,
        update: Operand,
        /,
        *,
        mask: Operand | None = None,
        memory_order: MemoryOrder = MemoryOrder.ACQ_REL,
        memory_scope: MemoryScope = MemoryScope.DEVICE,
    ) -> Tile:
        access = self._access(offset, mask, ordering(memory_order, memory_scope))
        return Tile(builder().atomic(kind, access, operand(update)))

    return apply


@dataclass(frozen=True, eq=False)
class RawArrayMemory:
    """An array's elements by their distance from its first, which nothing checks."""

    array: Array

    @property
    def dtype(self) -> DType:
        return self.array.dtype

    def load_offset(
        self,
        offset: Operand,
        /,
        *,
        mask: Operand | None = None,
        padding_value: Operand = 0,
        latency: int | None = None,
    ) -> Tile:
        check_latency(latency)
        return Tile(builder().gather(self._access(offset, mask), operand(padding_value)))

    def store_offset(
        self,
        offset: Operand,
        value: Operand,
        /,
        *,
        mask: Operand | None = None,
        latency: int | None = None,
    ) -> None:
        check_latency(latency)
        builder().scatter(self._access(offset, mask), operand(value))

    def atomic_cas_offset(
        self,
        offset: Operand,
        expected: Operand,
        desired: Operand,
        /,
        *,
        mask: Operand | None = None,
        memory_order: MemoryOrder = MemoryOrder.ACQ_REL,
        memory_scope: MemoryScope = MemoryScope.DEVICE,
    ) -> Tile:
        access = self._access(offset, mask, ordering(memory_order, memory_scope))
        return Tile(builder().compare_and_swap(access, operand(expected), operand(desired)))

    atomic_xchg_offset = _atomic_at_offset(_native.Atomic.Exchange)
    atomic_add_offset = _atomic_at_offset(_native.Atomic.Add)
    atomic_max_offset = _atomic_at_offset(_native.Atomic.Max)
    atomic_min_offset = _atomic_at_offset(_native.Atomic.Min)
    atomic_and_offset = _atomic_at_offset(_native.Atomic.And)
    atomic_or_offset = _atomic_at_offset(_native.Atomic.Or)
    atomic_xor_offset = _atomic_at_offset(_native.Atomic.Xor)

    def _access(
        self, offset: Operand, mask: Operand | None, how: _native.Ordering = WEAK
    ) -> _native.ElementAccess:
        return element_access(self.array, (offset,), mask, False, how, is_raw=True)
