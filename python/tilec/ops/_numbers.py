"""The arithmetic that the kernels share."""

import math

import tilec as ct

# A scalar of a kernel, or a number. `range` counts with the first, though its type says otherwise.
Index = ct.Tile | int

LOG2_E = math.log2(math.e)


def get_sum_dtype(dtype: ct.DType) -> ct.DType:
    if "int" in dtype.name:
        return ct.int32 if dtype.bitwidth <= 32 else dtype
    return ct.float64 if dtype == ct.float64 else ct.float32


def power(x: ct.Tile) -> ct.Tile:
    """`2 ** x`. Weights too small to be normal numbers count for nothing."""
    return ct.exp2(x, flush_to_zero=x.dtype == ct.float32)
