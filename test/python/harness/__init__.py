"""Runs kernels through the command-line tools and compares their results with NumPy."""

from .arrays import LAYOUTS, Array, Pointer, Scalar, output, place, random, rng
from .checks import check_close, check_equal, check_ulps
from .elements import ELEMENTS, FLOATS, INTEGERS, dtype_of, round_to, unsigned, width_of
from .processors import PROCESSORS, get_emulated, get_processor, host_features
from .targets import EXAMPLES, PROJECT, Target, Tools, cdiv, cuda_architecture, make_standalone

__all__ = [
    "ELEMENTS",
    "EXAMPLES",
    "FLOATS",
    "INTEGERS",
    "LAYOUTS",
    "PROCESSORS",
    "PROJECT",
    "Array",
    "Pointer",
    "Scalar",
    "Target",
    "Tools",
    "cdiv",
    "check_close",
    "check_equal",
    "check_ulps",
    "cuda_architecture",
    "dtype_of",
    "get_emulated",
    "get_processor",
    "host_features",
    "make_standalone",
    "output",
    "place",
    "random",
    "rng",
    "round_to",
    "unsigned",
    "width_of",
]
