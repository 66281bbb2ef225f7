"""Matrix products."""

from collections.abc import Callable

import tilec as ct

from . import _host
from ._host import Array
from ._numbers import Index, get_sum_dtype
from ._tiling import Product, TileShape, choose_split, choose_thin_tile, choose_tile

Activation = Callable[[ct.Tile], ct.Tile]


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


def multiply(
    a: ct.Array, b: ct.Array, tile: TileShape, fast: bool, steps: tuple[Index, Index]
) -> ct.Tile:
    """This block's tile of `a @ b`, summed over these tiles along K."""
    m, n, k = tile
    dtype = ct.tfloat32 if fast and a.dtype == ct.float32 else a.dtype
    total = ct.zeros((m, n), get_sum_dtype(dtype))
    for step in range(*steps):
        left = load_matrix(a, (ct.bid(0), step), (m, k)).astype(dtype)
        right = load_matrix(b, (step, ct.bid(1)), (k, n)).astype(dtype)
        total = ct.mma(left, right, total, use_fast_acc=fast)
    return total


def finish(
    c: ct.Array, total: ct.Tile, bias: ct.Array | None, activation: Activation | None
) -> None:
    if bias is not None:
        total += ct.load(bias, ct.bid(1), total.shape[1]).astype(total.dtype)
    store_matrix(c, activation(total) if activation else total)


@ct.kernel
def matmul_kernel(
    a: ct.Array,
    b: ct.Array,
    c: ct.Array,
    bias: ct.Array | None,
    activation: ct.Constant[Activation | None],
    tile: ct.Constant[TileShape],
    fast: ct.Constant[bool],
) -> None:
    finish(c, multiply(a, b, tile, fast, (0, ct.cdiv(a.shape[-1], tile[2]))), bias, activation)


@ct.kernel
def part_kernel(
    a: ct.Array, b: ct.Array, parts: ct.Array, tile: ct.Constant[TileShape], fast: ct.Constant[bool]
) -> None:
    """Axis 2 of the grid shares out K."""
    share = ct.cdiv(a.shape[1], tile[2] * parts.shape[0])
    store_matrix(parts, multiply(a, b, tile, fast, (ct.bid(2) * share, (ct.bid(2) + 1) * share)))


@ct.kernel
def sum_parts_kernel(
    parts: ct.Array,
    c: ct.Array,
    bias: ct.Array | None,
    activation: ct.Constant[Activation | None],
    shape: ct.Constant[TileShape],
) -> None:
    finish(c, ct.sum(ct.load(parts, (0, ct.bid(0), ct.bid(1)), shape), 0), bias, activation)


def sum_parts(
    parts: Array, out: Array, bias: Array | None = None, activation: Activation | None = None
) -> None:
    count, m, n = parts.shape
    shape = count, 32 // count, 128
    grid = ct.cdiv(m, shape[1]), ct.cdiv(n, shape[2])
    _host.run(sum_parts_kernel, grid, parts, out, bias, activation, shape)


def run_product(
    a: Array,
    b: Array,
    out: Array,
    tile: TileShape | None,
    fast: bool = False,
    bias: Array | None = None,
    activation: Activation | None = None,
) -> None:
    _host.check_tile(tile, 3)
    *batch, m, n = out.shape
    count = 1
    if not (tile or batch or fast):
        tile = choose_thin_tile(a, b)
    if not tile:
        product = Product.of(a, m, n, fast, _host.is_contiguous_along(b, -2))
        tile, count = (
            (choose_tile(product, *batch), 1) if batch else choose_split(product, a.shape[1])
        )
    grid = ct.cdiv(m, tile[0]), ct.cdiv(n, tile[1])
    if count == 1:
        _host.run(matmul_kernel, (*grid, *batch), a, b, out, bias, activation, tile, fast)
        return
    parts = _host.make(a, (count, m, n), get_sum_dtype(_host.get_dtype(a)))
    _host.run(part_kernel, (*grid, count), a, b, parts, tile, fast)
    sum_parts(parts, out, bias, activation)


def check_same_dtype(**arrays: Array) -> None:
    dtypes = {name: _host.get_dtype(array) for name, array in arrays.items()}
    if len(set(dtypes.values())) > 1:
        got = " and ".join(map(str, dtypes.values()))
        raise ct.TileTypeError(f"expected {' and '.join(dtypes)} to have one dtype, got {got}")


def get_product_output(out: Array | None, a: Array, shape: tuple[int, ...]) -> Array:
    """8 bits would not hold a sum."""
    dtype = _host.get_dtype(a)
    return _host.get_output(out, a, shape, get_sum_dtype(dtype) if dtype.bitwidth == 8 else None)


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
    out = get_product_output(out, a, (*(left or right), m, n))
    run_product(a, b, out, tile, fast)
    return out
