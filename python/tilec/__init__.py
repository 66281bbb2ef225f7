"""Write kernels over tiles in Python, and run them on CPUs and GPUs."""

from ._dtypes import DType, bfloat16, bool_, float8_e4m3fn, float8_e5m2, float16, float32, float64, int8, int16, int32, int64, tfloat32, uint8, uint16, uint32, uint64
from ._errors import TileCompilerExecutionError, TileCompilerTimeoutError, TileError, TileInternalError, TileRecursionError, TileRuntimeError, TileStaticAssertionError, TileStaticEvalError, TileSyntaxError, TileTypeError, TileUnsupportedFeatureError, TileValueError
from ._language.annotations import ArrayAnnotation, Constant, ConstantAnnotation, IndexedWithInt64, ScalarAnnotation, ScalarInt64
from ._language.arrays import Array, RawArrayMemory, TiledView
from ._language.atomics import atomic_add, atomic_and, atomic_cas, atomic_max, atomic_min, atomic_or, atomic_xchg, atomic_xor
from ._language.debugging import assert_, print, printf
from ._language.elementwise import abs, add, atan2, bitwise_and, bitwise_lshift, bitwise_not, bitwise_or, bitwise_rshift, bitwise_xor, cdiv, ceil, cos, cosh, divmod, equal, erf, exp, exp2, expm1, floor, floordiv, greater, greater_equal, isinf, isnan, less, less_equal, log, log1p, log2, maximum, minimum, mod, mul, negative, not_equal, pow, round, rsqrt, sin, sinh, sqrt, sub, tan, tanh, truediv, where
from ._language.memory import assume_divisible_by, bid, gather, load, load_advanced_indexing, num_blocks, num_tiles, scatter, store, store_advanced_indexing
from ._language.modes import MemoryOrder, MemoryScope, PaddingMode, RoundingMode
from ._language.reductions import argmax, argmin, cumprod, cumsum, matmul, max, min, mma, prod, reduce, scan, sum
from ._language.shapes import arange, astile, astype, bitcast, broadcast_to, cat, expand_dims, extract, full, insert, ones, pack_to_bytes, permute, reshape, roll, shift, transpose, unpack_from_bytes, zeros
from ._language.static import ensure_constant, function, static_assert, static_eval, static_iter
from ._language.tile import Slice, Tile
from ._launch import kernel, launch

Scalar = Tile | bool | int | float

__all__ = ["Array", "ArrayAnnotation", "Constant", "ConstantAnnotation", "DType", "IndexedWithInt64", "MemoryOrder", "MemoryScope", "PaddingMode", "RawArrayMemory", "RoundingMode", "Scalar", "ScalarAnnotation", "ScalarInt64", "Slice", "Tile", "TileCompilerExecutionError", "TileCompilerTimeoutError", "TileError", "TileInternalError", "TileRecursionError", "TileRuntimeError", "TileStaticAssertionError", "TileStaticEvalError", "TileSyntaxError", "TileTypeError", "TileUnsupportedFeatureError", "TileValueError", "TiledView", "abs", "add", "arange", "argmax", "argmin", "assert_", "assume_divisible_by", "astile", "astype", "atan2", "atomic_add", "atomic_and", "atomic_cas", "atomic_max", "atomic_min", "atomic_or", "atomic_xchg", "atomic_xor", "bfloat16", "bid", "bitcast", "bitwise_and", "bitwise_lshift", "bitwise_not", "bitwise_or", "bitwise_rshift", "bitwise_xor", "bool_", "broadcast_to", "cat", "cdiv", "ceil", "cos", "cosh", "cumprod", "cumsum", "divmod", "ensure_constant", "equal", "erf", "exp", "exp2", "expand_dims", "expm1", "extract", "float16", "float32", "float64", "float8_e4m3fn", "float8_e5m2", "floor", "floordiv", "full", "function", "gather", "greater", "greater_equal", "insert", "int16", "int32", "int64", "int8", "isinf", "isnan", "kernel", "launch", "less", "less_equal", "load", "load_advanced_indexing", "log", "log1p", "log2", "matmul", "max", "maximum", "min", "minimum", "mma", "mod", "mul", "negative", "not_equal", "num_blocks", "num_tiles", "ones", "pack_to_bytes", "permute", "pow", "print", "printf", "prod", "reduce", "reshape", "roll", "round", "rsqrt", "scan", "scatter", "shift", "sin", "sinh", "sqrt", "static_assert", "static_eval", "static_iter", "store", "store_advanced_indexing", "sub", "sum", "tan", "tanh", "tfloat32", "transpose", "truediv", "uint16", "uint32", "uint64", "uint8", "unpack_from_bytes", "where", "zeros"]
