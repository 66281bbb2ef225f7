"""What is known of a random kernel's values."""

from dataclasses import dataclass

import ml_dtypes
import numpy as np

SIGNED = ("int8", "int16", "int32", "int64")
INTEGERS = (*SIGNED, "uint8", "uint16", "uint32", "uint64")
FLOATS = ("float16", "bfloat16", "float32", "float64")
STORAGE_FLOATS = ("float8_e4m3fn", "float8_e5m2", "tfloat32")
# Common ones come up more often, so that operands meet without conversions.
ARITHMETIC = (*INTEGERS, *FLOATS, "int32", "int32", "float32", "float32", "float32", "float16")
IN_MEMORY = (*ARITHMETIC, "bool_", "float8_e4m3fn")

# Every whole number up to this is exact, and fits an int32.
EXACT = {
    "float16": 2**11,
    "bfloat16": 2**8,
    "float32": 2**24,
    "float64": 2**30,
    "tfloat32": 2**11,
    "float8_e4m3fn": 2**4,
    "float8_e5m2": 2**3,
}
# The bound of the data that sums and products start from.
SMALL = 3


def numpy_dtype(dtype):
    return np.dtype(getattr(ml_dtypes, dtype, dtype.removesuffix("_")))


def width_of(dtype):
    return 8 * numpy_dtype(dtype).itemsize


def element_of(dtype):
    """Its name in the IR."""
    special = {"bool_": "i1", "bfloat16": "bf16", "float8_e4m3fn": "f8E4M3FN"}
    return special.get(dtype) or f"{'f' if dtype in FLOATS else 'i'}{width_of(dtype)}"


@dataclass(frozen=True)
class Value:
    code: str
    dtype: str
    shape: tuple[int, ...]
    # Set for floats that are whole numbers of at most this size. The order of their sums, and
    # whether their products fuse, then change nothing. Other floats may be anything.
    bound: int | None = None

    def __str__(self):
        return self.code

    @property
    def is_float(self):
        return self.dtype in EXACT


@dataclass(frozen=True)
class Position:
    """An `int32` scalar from 0 to `most`."""

    code: str
    most: int

    def __str__(self):
        return self.code
