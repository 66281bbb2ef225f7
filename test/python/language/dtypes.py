"""The dtypes in NumPy's terms, and data of them."""

import ml_dtypes
import numpy as np
import pytest

from harness import rng

SIGNED = [np.dtype(f"int{bits}") for bits in (8, 16, 32, 64)]
UNSIGNED = [np.dtype(f"uint{bits}") for bits in (8, 16, 32, 64)]
INTEGERS = SIGNED + UNSIGNED
FLOATS = [np.dtype(kind) for kind in (np.float16, ml_dtypes.bfloat16, np.float32, np.float64)]
BYTE_FLOATS = [np.dtype(ml_dtypes.float8_e4m3fn), np.dtype(ml_dtypes.float8_e5m2)]
BOOL = np.dtype(bool)
ARITHMETIC = INTEGERS + FLOATS
ALL = [BOOL, *ARITHMETIC, *BYTE_FLOATS]


def each(dtypes):
    return pytest.mark.parametrize("dtype", dtypes, ids=str)


def sample(dtype, shape, limit=None):
    """Whole numbers within the limit if there is one; otherwise any integers, or normal floats."""
    dtype = np.dtype(dtype)
    if dtype == BOOL:
        return rng.integers(0, 2, shape).astype(bool)
    if limit is not None:
        return rng.integers(0 if dtype in UNSIGNED else -limit, limit + 1, shape).astype(dtype)
    if dtype in INTEGERS:
        return rng.integers(-(2**63), 2**63, shape).astype(dtype)
    return (3 * rng.standard_normal(shape)).astype(dtype)
