"""Kernels that launch kernels, and blocks that wait for one another."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NoReturn

from .. import _native
from .._errors import TileTypeError
from .arrays import Array, element_access
from .context import builder, compilation
from .modes import MemoryOrder, MemoryScope, ordering
from .tile import Operands, describe, integer, operands

if TYPE_CHECKING:
    from .._launch import kernel as Kernel


def _spawn(kernel: "Kernel", grid: Operands, args: Sequence[object], after: bool) -> None:
    if not isinstance(args, tuple | list):
        raise TileTypeError(f"expected a tuple of arguments, got {describe(args)}")
    name, values = compilation().request_kernel(kernel, args)
    builder().spawn(name, operands(grid), values, after)


def spawn(kernel: "Kernel", grid: Operands, args: Sequence[object] = ()) -> None:
    """Launches `kernel` on `grid`, once for this block, and goes on without waiting.

    The new task sees what this block has written so far. `args` are as for `launch`.
    """
    _spawn(kernel, grid, args, after=False)


def spawn_after(kernel: "Kernel", grid: Operands, args: Sequence[object] = ()) -> None:
    """As `spawn`, but the task starts after this whole grid and all that it has spawned.

    It sees all their writes. Several run one at a time; one block's, in the order given.
    """
    _spawn(kernel, grid, args, after=True)


def grid_barrier() -> None:
    """Waits until every block of the grid is at a barrier or has ended, and sees their writes."""
    builder().grid_barrier()


def cluster_barrier(size: int) -> None:
    """As `grid_barrier`, among the `size` blocks that share `bid(0) // size` and the other ids."""
    builder().cluster_barrier(integer(size, "the size of a cluster"))


@dataclass(frozen=True)
class Lock:
    """What `critical` returns."""

    element: _native.ElementAccess

    def __enter__(self) -> None:
        self.__exit__()

    def __exit__(self, *_: object) -> NoReturn:
        raise TileTypeError("a lock can only be taken by a kernel's own 'with'")


def critical(
    locks: Array, index: Operands = 0, /, *, memory_scope: MemoryScope = MemoryScope.DEVICE
) -> Lock:
    """`with critical(locks, index):` runs its body in one block at a time.

    The lock is an int32 that starts as 0. Each holder sees what the earlier ones wrote.
    """
    how = ordering(MemoryOrder.ACQ_REL, memory_scope)
    return Lock(element_access(locks, index, None, True, how))
