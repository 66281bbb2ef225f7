"""Inputs, and the comparison of results with those in float64."""

import ml_dtypes
import numpy as np

BF16, FP8 = ml_dtypes.bfloat16, ml_dtypes.float8_e4m3fn


def normal(shape, dtype, seed=0):
    return np.random.default_rng([seed, *shape]).standard_normal(shape).astype(dtype)


def integers(shape, dtype, seed=0):
    """Small enough that their products sum exactly."""
    return np.random.default_rng([seed, *shape]).integers(-3, 4, shape).astype(dtype)


def wide(x):
    return x.astype(np.float64)


def check_close(got, expected, ulps):
    """An error counts against the element's own size plus the typical size."""
    assert got.shape == expected.shape
    bound = ulps * float(ml_dtypes.finfo(got.dtype).eps)
    np.testing.assert_allclose(wide(got), expected, bound, bound * np.sqrt(np.mean(expected**2)))
