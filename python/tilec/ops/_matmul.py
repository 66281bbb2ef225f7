"""Matrix products, and the choice of their tiles."""

import functools

import tilec as ct

from . import _host
from ._host import Array
from ._numbers import Index, get_sum_dtype

# The extents along M, N and K.
TileShape = tuple[int, int, int]


def load_matrix(array: ct.Array, index: tuple[Index, Index], shape: tuple[int, int]) -> ct.Tile:
    """A tile of the matrix or, given a batch of them, of this block's."""
    batch = (ct.bid(2),) * (array.ndim - 2)
    whole = (1,) * len(batch) + shape
    return ct.load(array, batch + index, whole, padding_mode=ct.PaddingMode.ZERO).reshape(shape)


def store_matrix(array: ct.Array, tile: ct.Tile) -> None:
    """Writes this block's tile."""
    batch = (ct.bid(2),) * (array.ndim - 2)
    whole = tile.astype(array.dtype).reshape((1,) * len(batch) + tile.shape)
    ct.store(array, (*batch, ct.bid(0), ct.bid(1)), whole)


def multiply(a: ct.Array, b: ct.Array, tile: TileShape, fast: bool = False) -> ct.Tile:
    """This block's tile of `a @ b`."""
    m, n, k = tile
    dtype = ct.tfloat32 if fast and a.dtype == ct.float32 else a.dtype
    total = ct.zeros((m, n), get_sum_dtype(dtype))
    for step in range(ct.cdiv(a.shape[-1], k)):
        left = load_matrix(a, (ct.bid(0), step), (m, k)).astype(dtype)
        right = load_matrix(b, (step, ct.bid(1)), (k, n)).astype(dtype)
        total = ct.mma(left, right, total, use_fast_acc=fast)
    return total


@ct.kernel
def matmul_kernel(
    a: ct.Array, b: ct.Array, c: ct.Array, tile: ct.Constant[TileShape], fast: ct.Constant[bool]
) -> None:
    store_matrix(c, multiply(a, b, tile, fast))


def choose_tile(a: Array, m: int, n: int, batch: int = 1, fast: bool = False) -> TileShape:
    """The tile for `batch` products with `m` x `n` results, of operands like `a`."""
    return _choose_tile(_host.get_gpu(a), _host.get_dtype(a), m, n, batch, fast)


@functools.lru_cache(4096)
def _choose_tile(
    gpu: str | None, dtype: ct.DType, m: int, n: int, batch: int, fast: bool
) -> TileShape:
    depth = 1024 // dtype.bitwidth
    if not gpu:
        widths = (512, 256) if m <= 32 else (256,) * (dtype.bitwidth < 32)
        tallest, depth = min(_host.round_up(m, 16), 128), max(depth, 32)
        shapes = [(tallest, width) for width in (*widths, 128)]
        shapes += [(min(tallest, 64), 128), (min(tallest, 64), 64), (min(tallest, 32), 64)]
    elif dtype.bitwidth > 16 and not (fast and dtype == ct.float32):
        shapes = [(128, 128), (64, 64)] if dtype.bitwidth == 32 else [(64, 64)]
    elif gpu == "sm_90a":
        shapes = [(128, 256), (128, 192), (128, 128), (128, 64), (64, 64)]
    else:
        shapes = [(128, 128), (64, 64)]
    if gpu and m <= 32:
        return _host.round_up(m, 16), 64, 2 * depth

    def estimate_time(shape: tuple[int, int]) -> int:
        """Each wave of blocks pays for its multiplications, and for reading their operands."""
        blocks = ct.cdiv(m, shape[0]) * ct.cdiv(n, shape[1]) * batch
        waves = ct.cdiv(blocks, _host.count_processors(gpu))
        return waves * (shape[0] * shape[1] + 48 * sum(shape))

    return (*min(shapes, key=estimate_time), depth)


def check_same_dtype(**arrays: Array) -> None:
    dtypes = {name: _host.get_dtype(array) for name, array in arrays.items()}
    if len(set(dtypes.values())) > 1:
        got = " and ".join(map(str, dtypes.values()))
        raise ct.TileTypeError(f"expected {' and '.join(dtypes)} to have one dtype, got {got}")


def matmul(
    a: Array,
    b: Array,
    *,
    fast: bool = False,
    out: Array | None = None,
    tile: TileShape | None = None,
) -> Array:
    """`a @ b`, where each is a matrix or a batch of them, with any strides.

    8-bit operands give float32 or int32. `fast` rounds float32 operands to tfloat32, and lets 8-bit
    floats be summed at the tensor cores' own precision.
    """
    *left, m, k = _host.check_rank("a", a, 2, 3)
    *right, _, n = _host.check_rank("b", b, 2, 3)
    _host.check_shape("b", b, *(right and (left or right)), k, n)
    check_same_dtype(a=a, b=b)
    batch, dtype = left or right, _host.get_dtype(a)
    out = _host.get_output(
        out, a, (*batch, m, n), get_sum_dtype(dtype) if dtype.bitwidth == 8 else None
    )
    tile = tile or choose_tile(a, m, n, batch[0] if batch else 1, fast)
    grid = ct.cdiv(m, tile[0]), ct.cdiv(n, tile[1]), *batch
    _host.run(matmul_kernel, grid, a, b, out, tile, fast)
    return out
