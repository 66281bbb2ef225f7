"""The best of the quarter of the tiles that the cost model keeps, against the best of them all."""

import functools
import itertools
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import torch

from rows import DTYPES, Work, load, make_row, spell

Shape = tuple[int, ...]
TILES = {
    "cpu": list(itertools.product((16, 32, 64, 128), (32, 64, 128, 256), (16, 64))),
    "cuda": list(itertools.product((32, 64, 128, 256), (32, 64, 128, 256), (32, 64))),
}
SHAPES = {
    "cpu": [(1024, 1024, 1024), (96, 2048, 2048), (2000, 200, 1000)],
    "cuda": [(4096, 4096, 4096), (512, 2048, 4096), (8192, 384, 2048)],
}


@functools.cache
def _calibrate() -> Any:
    return load("tilec.machine").calibrate()


def _search(
    tiles: Sequence[Shape],
    grid: Callable[[Shape], Shape],
    kernel: Any,
    arguments: Callable[[Shape], Any],
) -> list[Callable[[], None]]:
    tilec = load("tilec")
    searches = partial(tilec.tune.pruned_search, machine=_calibrate()), tilec.tune.exhaustive_search
    found = [
        search(tiles, None, grid, kernel, arguments, quiet=True).best.config for search in searches
    ]
    return [partial(tilec.launch, None, grid(tile), kernel, arguments(tile)) for tile in found]


def _make_product(device: str, m: int, n: int, k: int) -> Work:
    dtype = DTYPES["f32" if device == "cpu" else "bf16"]
    a, b, c = (torch.randn(shape, dtype=dtype) for shape in [(m, k), (k, n), (m, n)])
    ours, peer = _search(
        TILES[device],
        lambda tile: (-(-m // tile[0]), -(-n // tile[1])),
        load("tilec.ops._matmul").matmul_kernel,
        lambda tile: (a, b, c, None, None, tile, False),
    )
    return Work([a, b], [c], ours, [peer], torch.matmul, 2 * m * n * k, checks_peers=True)


ROWS = {
    device: [
        make_row(
            "pruning",
            f"product {spell(shape)}",
            "exhaustive",
            partial(_make_product, device, *shape),
            0.95,
        )
        for shape in shapes
    ]
    for device, shapes in SHAPES.items()
}
