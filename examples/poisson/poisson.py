"""Finds the potential of some charges on a periodic square by Fourier transforms, and draws it.

It solves -laplacian(u) = f, where u is a sum of bumps, so the answer can be checked.
"""

import argparse
import math
import sys
from pathlib import Path
from typing import Any

import numpy as np

import tilec as ct
from tilec import ops

Array = Any

TILE = 8, 128
# The place, height and sharpness of each bump. The square's side is 2 pi.
BUMPS = (1.8, 2.0, 1.0, 4.0), (4.2, 2.4, -0.8, 8.0), (3.0, 4.6, -0.6, 2.0), (5.0, 5.0, 0.7, 24.0)


def list_positions(axis: int) -> ct.Tile:
    positions = ct.bid(axis) * TILE[axis] + ct.arange(TILE[axis], dtype=ct.int32)
    return ct.expand_dims(positions, 1 - axis)


@ct.kernel
def charges_kernel(f: ct.Array, exact: ct.Array) -> None:
    x, y = (list_positions(axis).astype(f.dtype) * math.tau / f.shape[axis] for axis in (0, 1))
    potential = charge = ct.zeros(TILE, f.dtype)
    for x0, y0, height, sharpness in BUMPS:
        cosines, squares = (
            ct.cos(x - x0) + ct.cos(y - y0),
            ct.sin(x - x0) ** 2 + ct.sin(y - y0) ** 2,
        )
        bump = height * ct.exp(sharpness * (cosines - 2))
        potential += bump
        charge += bump * sharpness * (cosines - sharpness * squares)
    ct.store(f, (ct.bid(0), ct.bid(1)), charge)
    ct.store(exact, (ct.bid(0), ct.bid(1)), potential)


@ct.kernel
def divide_kernel(spectrum: ct.Array) -> None:
    """Undoes the Laplacian, which scales each wave by its squared frequency, and zeroes the mean.

    A complex number is two floats in a row.
    """
    rows, columns = list_positions(0), list_positions(1) // 2
    k = ct.minimum(rows, spectrum.shape[0] - rows).astype(spectrum.dtype)
    m = ct.minimum(columns, spectrum.shape[1] // 2 - columns).astype(spectrum.dtype)
    at, squares = (ct.bid(0), ct.bid(1)), k * k + m * m
    ct.store(spectrum, at, ct.where(squares > 0, ct.load(spectrum, at, TILE) / squares, 0))


def launch(kernel: ct.kernel, *arrays: Array) -> None:
    rows, columns = arrays[0].shape
    ct.launch(None, (ct.cdiv(rows, TILE[0]), ct.cdiv(columns, TILE[1])), kernel, arrays)


def solve(f: Array) -> Array:
    spectrum = ops.fft2(f)
    launch(divide_kernel, spectrum.view(f.dtype))
    return ops.ifft2(spectrum).real


def make_empty(options: argparse.Namespace) -> Array:
    if options.device == "cpu":
        return np.empty(options.size, options.dtype)
    import torch

    if not torch.cuda.is_available():
        sys.exit("error: PyTorch finds no NVIDIA GPU")
    return torch.empty(options.size, dtype=getattr(torch, options.dtype), device="cuda")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("size", type=int, nargs="*", default=[960, 1024], help="the points along the 2 axes")
    add("--dtype", choices=["float32", "float64"], default="float32")
    add("--device", choices=["cpu", "cuda"], default="cpu")
    add("--output", default="poisson.png", help="default: poisson.png")
    options = parser.parse_args()
    if len(options.size) != 2 or min(options.size) < 1:
        parser.error("expected 2 positive sizes")
    from matplotlib.backend_bases import FigureCanvasBase
    from matplotlib.image import imsave

    output = Path(options.output)
    if output.suffix[1:].lower() not in FigureCanvasBase.filetypes or not output.parent.is_dir():
        raise ValueError(f"expected a picture, such as a .png, in a folder that exists: {output}")

    print("placing the charges", file=sys.stderr)
    f, exact = make_empty(options), make_empty(options)
    launch(charges_kernel, f, exact)
    print("solving", file=sys.stderr)
    u = solve(f)
    if options.device == "cuda":
        u, exact = u.cpu().numpy(), exact.cpu().numpy()
    print(
        f"the potential is within {abs(u - exact + exact.mean()).max():.2g} of the exact solution"
    )
    imsave(options.output, u, cmap="RdBu_r", vmin=-abs(u).max(), vmax=abs(u).max())
    print(f"wrote {options.output}")


if __name__ == "__main__":
    try:
        main()
    except (ImportError, MemoryError, OSError, ValueError, ct.TileError) as error:
        sys.exit(f"error: {error}")
