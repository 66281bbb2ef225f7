"""How a product is cut into blocks."""

import functools
from typing import NamedTuple

import tilec as ct

from . import _host
from ._host import Array

# The extents along M, N and K.
TileShape = tuple[int, int, int]


class Product(NamedTuple):
    """What the choice of a tile depends on."""

    gpu: str | None
    dtype: ct.DType
    m: int
    n: int
    fast: bool
    # Whether each column of the right operand is contiguous, as a row of weights is.
    is_by_columns: bool

    @staticmethod
    def of(a: Array, m: int, n: int, fast: bool = False, is_by_columns: bool = False) -> "Product":
        """An `m` x `n` result, of operands like `a`."""
        return Product(_host.get_gpu(a), _host.get_dtype(a), m, n, fast, is_by_columns)

    def list_tiles(self) -> list[TileShape]:
        bits, rows = self.dtype.bitwidth, _host.round_up(self.m, 16)
        depth = 1024 // bits
        if not self.gpu:
            widths = (512, 256) if rows <= 32 else (256,) * (bits < 32)
            tallest, depth = min(rows, 128), max(depth, 32)
            shapes = [(tallest, width) for width in (*widths, 128)]
            shapes += [(min(tallest, 64), 128), (min(tallest, 64), 64), (min(tallest, 32), 64)]
        elif rows <= 32:
            shapes, depth = [(rows, 64)], 2 * depth
        elif bits > 16 and not (self.fast and self.dtype == ct.float32):
            shapes = [(128, 128), (64, 64)] if bits == 32 else [(64, 64)]
        elif self.gpu != "sm_90a":
            shapes = [(128, 128), (64, 64)]
        else:
            # Rows are copied fastest 128 bytes at a time. Small tiles need more of K in flight.
            wide = [256, 192, 128, *((224, 208, 160, 144) if self.is_by_columns else ())]
            small = [(64, 128, 2 * depth), (128, 64, depth), (64, 64, 2 * depth)]
            return [*((128, width, depth) for width in wide), *small]
        return [(*shape, depth) for shape in shapes]

    def count_blocks(self, tile: TileShape) -> int:
        return ct.cdiv(self.m, tile[0]) * ct.cdiv(self.n, tile[1])


def choose_thin_tile(a: Array, b: Array) -> TileShape | None:
    """Long rows of weights, where `a` has so few that a CPU sums along them with no packing."""
    (m, k), dtype = a.shape, _host.get_dtype(a)
    if not 0 < m <= 4 or k < 256 or "float" not in dtype.name or dtype.bitwidth < 16:
        return None
    if _host.get_gpu(a) or not (
        _host.is_contiguous_along(a, 1) and _host.is_contiguous_along(b, 0)
    ):
        return None
    return m, 16, _host.round_coarsely(k) if k <= 16384 else 4096


def _estimate_work(tile: TileShape) -> int:
    """A block pays for its multiplications, and for reading their operands."""
    return tile[0] * tile[1] + 48 * (tile[0] + tile[1])


@functools.lru_cache(4096)
def choose_tile(product: Product, batch: int = 1) -> TileShape:
    def estimate_time(tile: TileShape) -> int:
        waves = ct.cdiv(product.count_blocks(tile) * batch, _host.count_processors(product.gpu))
        return waves * _estimate_work(tile)

    return min(product.list_tiles(), key=estimate_time)


@functools.lru_cache(4096)
def choose_split(product: Product, k: int) -> tuple[TileShape, int]:
    """The tile, and into how many parts to cut K where a GPU would be short of blocks."""
    whole = choose_tile(product), 1
    if not product.gpu or not 0 < product.count_blocks(whole[0]) <= _host.MULTIPROCESSORS:
        return whole

    def estimate_time(plan: tuple[TileShape, int]) -> float:
        """In cycles. Parts cost a second launch, and a trip through memory."""
        tile, parts = plan
        summing = 5000 + parts * product.m * product.n / 256 if parts > 1 else 0
        return _estimate_work(tile) * k * product.dtype.bitwidth / 32768 / parts + summing

    splits = [
        (tile, parts)
        for tile in product.list_tiles()
        for parts in (2, 4, 8, 16, 32)
        if product.count_blocks(tile) * parts <= _host.MULTIPROCESSORS
    ]
    return min([whole, *splits], key=estimate_time)
