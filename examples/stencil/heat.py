"""Solves the heat equation on a square or a cube with cold walls, and draws the field."""

import argparse
import math
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

import tilec as ct

Array = Any
Shape = tuple[int, ...]

# Time advances by this much of the squared spacing in a step. It is stable up to 1/6 in a cube.
RATE = 0.125


def diffuse(u: ct.Tile) -> ct.Tile:
    """A step in time. The result lacks the outermost points, which have too few neighbours."""
    inner = (slice(1, -1),) * u.ndim
    around = [
        u[(*inner[:axis], side, *inner[axis + 1 :])]
        for axis in range(u.ndim)
        for side in (slice(None, -2), slice(2, None))
    ]
    return (1 - 2 * u.ndim * RATE) * u[inner] + RATE * sum(around[1:], around[0])


def find_corner(tile: Shape) -> list[ct.Tile]:
    """Blocks that follow one another on the grid are neighbours in memory."""
    return [ct.bid(len(tile) - 1 - axis) * extent for axis, extent in enumerate(tile)]


def list_positions(corner: list[ct.Tile], shape: Shape) -> list[ct.Tile]:
    """Where a tile's points lie along each axis, in shapes that broadcast to its own."""
    return [
        corner[axis] + ct.arange(n, dtype=ct.int32).reshape((n,) + (1,) * (len(shape) - 1 - axis))
        for axis, n in enumerate(shape)
    ]


@ct.kernel
def advance_kernel(
    u: ct.Array, out: ct.Array, tile: ct.Constant[Shape], steps: ct.Constant[int]
) -> None:
    """Loads a halo of one point for each step, so that no block waits for another."""
    corner = find_corner(tile)
    start, shape = tuple(at - steps for at in corner), tuple(n + 2 * steps for n in tile)
    field = ct.load(u, offset=start, shape=shape, padding_value=0)
    for halo in ct.static_iter(range(steps - 1, 0, -1)):
        field = diffuse(field)
        for axis, at in enumerate(list_positions([at - halo for at in corner], field.shape)):
            field = ct.where((at >= 0) & (at < u.shape[axis]), field, 0)
    ct.store(out, offset=tuple(corner), tile=diffuse(field))


# The fewer warps share a tile, the more of a point's neighbours its own thread holds.
step_kernel = advance_kernel.replace_hints(num_worker_warps=4)


@ct.kernel
def wave_kernel(u: ct.Array, tile: ct.Constant[Shape], crests: int, height: ct.Tile) -> None:
    """Adds a standing wave, which heat flattens without changing its shape."""
    corner = find_corner(tile)
    wave = ct.full(tile, height, ct.float64)
    for axis, at in enumerate(list_positions(corner, tile)):
        wave *= ct.sin(ct.float64(at + 1) * crests / (u.shape[axis] + 1) * math.pi)
    before = ct.load(u, offset=tuple(corner), shape=tile)
    ct.store(u, offset=tuple(corner), tile=before + wave.astype(u.dtype))


def choose_tile(u: Array, steps: int) -> Shape:
    if not getattr(u, "is_cuda", False):
        return (16, 32, 512) if u.ndim == 3 else (64, 2048 // u.itemsize)
    width = 512 // u.itemsize
    if u.ndim == 3:
        return (4, 8, width) if steps == 1 else (8, 8, width // 2)
    # With its halo, a tile of several steps fills whole warps.
    return (32, width) if steps == 1 else (64 - 2 * steps, width - 2 * steps)


def launch(kernel: ct.kernel, tile: Shape, u: Array, *args: Any) -> None:
    grid = tuple(ct.cdiv(n, extent) for n, extent in zip(u.shape, tile, strict=True))
    ct.launch(None, grid[::-1], kernel, (u, *args))


def advance(u: Array, out: Array, steps: int = 1, tile: Shape | None = None) -> None:
    tile = tile or choose_tile(u, steps)
    launch(step_kernel if steps == 1 and u.ndim == 3 else advance_kernel, tile, u, out, tile, steps)


def add_waves(u: Array, waves: dict[int, float], steps: int = 0) -> None:
    """`waves` gives a height for each number of crests. They are as `steps` would leave them."""
    tile = (4, 8, 64)[-u.ndim :]
    for crests, height in waves.items():
        fading = RATE * sum((crests * math.pi / (n + 1)) ** 2 for n in u.shape)
        launch(wave_kernel, tile, u, tile, crests, np.float64(height * math.exp(-fading * steps)))


def solve(
    u: Array, spare: Array, steps: int, fused: int, report: Callable[[int], None] = lambda _: None
) -> Array:
    """Returns whichever of the two arrays holds the result."""
    for done in range(0, steps, fused):
        advance(u, spare, min(fused, steps - done))
        u, spare = spare, u
        report(min(done + fused, steps))
    return u


def make_zeros(options: argparse.Namespace) -> Array:
    if options.device == "cpu":
        return np.zeros(options.size, options.dtype)
    import torch

    if not torch.cuda.is_available():
        sys.exit("error: PyTorch finds no NVIDIA GPU")
    return torch.zeros(options.size, dtype=getattr(torch, options.dtype), device="cuda")


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("size", type=int, nargs="*", default=[512, 512], help="the points along 2 or 3 axes")
    add("--steps", type=int, default=1000, help="default: 1000")
    add("--fuse", type=int, help="how many steps a launch takes (default: 8, or 1 in a cube)")
    add("--dtype", choices=["float32", "float64"], default="float32")
    add("--device", choices=["cpu", "cuda"], default="cpu")
    add("--output", default="heat.png", help="a cube is cut through its middle (default: heat.png)")
    options = parser.parse_args()
    if len(options.size) not in (2, 3) or min(options.size) < 1:
        parser.error("expected 2 or 3 positive sizes")
    usual, most = (8, 16) if len(options.size) == 2 else (1, 4)
    options.fuse = usual if options.fuse is None else options.fuse
    if options.steps < 0 or not 1 <= options.fuse <= most:
        parser.error(f"expected --steps to be 0 or more, and --fuse from 1 to {most}")
    return options


def main() -> None:
    options = parse_options()
    from matplotlib.backend_bases import FigureCanvasBase
    from matplotlib.image import imsave

    output = Path(options.output)
    if output.suffix[1:].lower() not in FigureCanvasBase.filetypes or not output.parent.is_dir():
        raise ValueError(f"expected a picture, such as a .png, in a folder that exists: {output}")

    def report(done: int) -> None:
        if done * 100 // options.steps > (done - options.fuse) * 100 // options.steps:
            print(f"\rstep {done} of {options.steps}", end="", file=sys.stderr)

    waves = {1: 1.0, 5: 0.6, 13: 0.4}
    u, spare, exact = (make_zeros(options) for _ in range(3))
    add_waves(u, waves)
    add_waves(exact, waves, options.steps)
    start = time.perf_counter()
    u = solve(u, spare, options.steps, options.fuse, report)
    if options.device == "cuda":
        u, exact = u.cpu().numpy(), exact.cpu().numpy()
    print(f"\n{time.perf_counter() - start:.2f} s, with compiling", file=sys.stderr)
    print(f"the field is within {abs(u - exact).max():.2g} of the exact solution")
    imsave(options.output, u[len(u) // 2] if u.ndim == 3 else u, cmap="inferno")
    print(f"wrote {options.output}")


if __name__ == "__main__":
    try:
        main()
    except (ImportError, MemoryError, OSError, ValueError) as error:
        sys.exit(f"error: {error}")
