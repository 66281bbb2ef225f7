"""Runs kernels that are written in NVIDIA's cuTile Python, on any of our targets.

cuTile turns a kernel into Tile IR bytecode, as it would for its own compiler. We compile that.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

try:
    import cuda.tile
except ImportError as error:
    raise ImportError(f"{error}: tilec.cutile needs it; pip install 'tilec[cutile]'") from None

from tilec import _native

from ._kernels import adopt

if TYPE_CHECKING:
    from tilec._explain import Explanation

__all__ = ["explain", "install", "launch"]


def _get_grid(grid: Sequence[int]) -> Sequence[int]:
    """cuTile takes a grid of no axes for one block."""
    return (1,) if isinstance(grid, tuple) and not grid else grid


def launch(
    stream: object,
    grid: Sequence[int],
    kernel: cuda.tile.kernel,
    kernel_args: Sequence[Any],
    /,
    *,
    programmatic_dependent_launch: bool = False,
) -> None:
    """As `tilec.launch`, for a function that is marked with `@cuda.tile.kernel`.

    `programmatic_dependent_launch` is accepted, and changes nothing.
    """
    _native.launch(stream, _get_grid(grid), adopt(kernel), kernel_args)


def explain(
    kernel: cuda.tile.kernel, kernel_args: Sequence[Any], target: str | None = None
) -> "Explanation":
    """As `tilec.kernel.explain`."""
    return adopt(kernel).explain(kernel_args, target)


def _time_launch(
    stream: object, grid: Sequence[int], kernel: cuda.tile.kernel, args: Sequence[Any], *_: object
) -> float:
    """In microseconds."""
    (seconds,) = _native.time_launches(stream, _get_grid(grid), adopt(kernel), args, 1, 0)
    return seconds * 1e6


def install() -> None:
    """Makes `cuda.tile.launch`, and cuTile's tuner, use tilec for the rest of the process."""
    from cuda.tile.tune import _tune

    cuda.tile.launch = launch
    _tune._benchmark = _time_launch
    _tune.benchmark_with_timeout = lambda *arguments: (_time_launch(*arguments), None)
