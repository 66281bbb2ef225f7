"""Atomic updates of an array's elements, which are named as for `gather`."""

from typing import Protocol

from .. import _native
from .arrays import Array, element_access
from .context import builder
from .modes import MemoryOrder, MemoryScope, ordering
from .tile import Operand, Operands, Tile, operand


class _Update(Protocol):
    def __call__(
        self,
        array: Array,
        indices: Operands,
        update: Operand,
        /,
        *,
        mask: Operand | None = None,
        check_bounds: bool = True,
        memory_order: MemoryOrder = MemoryOrder.ACQ_REL,
        memory_scope: MemoryScope = MemoryScope.DEVICE,
    ) -> Tile: ...


def _define(kind: _native.Atomic, name: str, summary: str) -> _Update:
    def apply(
        array: Array,
        indices: Operands,
        update: Operand,
        /,
        *,
        mask: Operand | None = None,
        check_bounds: bool = True,
        memory_order: MemoryOrder = MemoryOrder.ACQ_REL,
        memory_scope: MemoryScope = MemoryScope.DEVICE,
    ) -> Tile:
        access = element_access(
            array, indices, mask, check_bounds, ordering(memory_order, memory_scope)
        )
        return Tile(builder().atomic(kind, access, operand(update)))

    apply.__name__ = apply.__qualname__ = name
    apply.__doc__ = (
        f"{summary}, each atomically. Returns their old values, and 0 for those skipped."
    )
    return apply


atomic_xchg = _define(_native.Atomic.Exchange, "atomic_xchg", "Replaces elements")
atomic_add = _define(_native.Atomic.Add, "atomic_add", "Adds to elements")
atomic_max = _define(_native.Atomic.Max, "atomic_max", "Raises elements to at least `update`")
atomic_min = _define(_native.Atomic.Min, "atomic_min", "Lowers elements to at most `update`")
atomic_and = _define(_native.Atomic.And, "atomic_and", "Ands elements with `update`")
atomic_or = _define(_native.Atomic.Or, "atomic_or", "Ors elements with `update`")
atomic_xor = _define(_native.Atomic.Xor, "atomic_xor", "Xors elements with `update`")


def atomic_cas(
    array: Array,
    indices: Operands,
    expected: Operand,
    desired: Operand,
    /,
    *,
    mask: Operand | None = None,
    check_bounds: bool = True,
    memory_order: MemoryOrder = MemoryOrder.ACQ_REL,
    memory_scope: MemoryScope = MemoryScope.DEVICE,
) -> Tile:
    """Replaces by `desired` the elements that have the bits of `expected`, each atomically.

    Returns their old values, and `expected` for those skipped.
    """
    access = element_access(
        array, indices, mask, check_bounds, ordering(memory_order, memory_scope)
    )
    return Tile(builder().compare_and_swap(access, operand(expected), operand(desired)))
