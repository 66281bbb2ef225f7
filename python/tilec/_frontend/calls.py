"""What a call in a kernel does."""

from __future__ import annotations

import builtins
import dataclasses
import functools
import math
from collections.abc import Callable, Hashable, Iterator, Sequence
from enum import Enum
from types import FunctionType, MappingProxyType, MethodType
from typing import TYPE_CHECKING, Any

from .._dtypes import DType, as_dtype, bool_, float32, float64, int32, int64
from .._errors import TileSyntaxError, TileTypeError
from .._language import debugging, elementwise
from .._language.static import static_iter
from .._language.tile import Tile, as_sequence, describe, known
from .control_flow import Range, truth
from .functions import Function, load_function
from .guards import MISSING
from .reach import is_users, library_of

if TYPE_CHECKING:
    from .compilation import Compilation

# A call whose result could differ from one launch to the next would be frozen into the kernel.
_PURE_MODULES = ("tilec", "math", "operator", "_operator", "itertools", "functools", "_functools")
_PURE_BUILTINS = frozenset(
    [
        "abs",
        "all",
        "any",
        "bool",
        "callable",
        "divmod",
        "enumerate",
        "filter",
        "float",
        "format",
        "int",
        "isinstance",
        "issubclass",
        "len",
        "list",
        "map",
        "max",
        "min",
        "pow",
        "range",
        "repr",
        "reversed",
        "round",
        "slice",
        "sorted",
        "str",
        "sum",
        "tuple",
        "type",
        "zip",
    ]
)
_READING_METHODS = ("count", "get", "index", "items", "keys", "values")
# These read nothing that their arguments hold, and these only the arguments' own items.
_BLIND = (callable, isinstance, issubclass, type, functools.partial)
_SHALLOW = (bool, enumerate, len, list, reversed, tuple, zip)


def _fold(combine: Callable[[Any, Any], Any]) -> Callable[..., Any]:
    def apply(*values: Any, **keywords: Any) -> Any:
        if "key" in keywords:
            raise TileTypeError("a 'key' cannot be applied to run-time values; use where")
        return functools.reduce(combine, as_sequence(values[0]) if len(values) == 1 else values)

    return apply


def _range(first: Any, stop: Any = None, step: Any = 1) -> Range:
    return Range(0, first, step) if stop is None else Range(first, stop, step)


def _to_int(x: Tile) -> Tile:
    return x if "int" in x.dtype.name else x.astype(int64 if x.dtype is float64 else int32)


def _to_float(x: Any) -> Any:
    if not isinstance(x, Tile):
        return float(x)
    return x if x.dtype is float64 else x.astype(float32)


# What stands in for a function of Python's when it is given a run-time value.
_AT_RUN_TIME: dict[Any, Callable[..., Any]] = {
    range: _range,
    min: _fold(elementwise.minimum),
    max: _fold(elementwise.maximum),
    all: lambda values: _fold(elementwise.bitwise_and)(tuple(map(truth, values))),
    any: lambda values: _fold(elementwise.bitwise_or)(tuple(map(truth, values))),
    bool: lambda x: x.astype(bool_),
    int: _to_int,
    float: _to_float,
    round: elementwise.round,
    str: debugging.to_text,
    repr: debugging.to_text,
    format: debugging.to_text,
    math.fabs: lambda x: abs(_to_float(x)),
    math.pow: lambda x, y: _to_float(x) ** _to_float(y),
    math.trunc: _to_int,
    math.isfinite: lambda x: abs(_to_float(x)) < math.inf,
    **{
        getattr(math, name): getattr(elementwise, name)
        for name in [
            "atan2",
            "ceil",
            "cos",
            "cosh",
            "erf",
            "exp",
            "expm1",
            "floor",
            "isinf",
            "isnan",
            "log",
            "log1p",
            "log2",
            "sin",
            "sinh",
            "sqrt",
            "tan",
            "tanh",
        ]
    },
}


def _is_pure(function: Any) -> bool:
    name, owner = getattr(function, "__name__", ""), getattr(function, "__self__", None)
    if isinstance(owner, list | dict | set | MappingProxyType):
        return name in _READING_METHODS
    if isinstance(owner, tuple | str | int | float | range) and not is_users(function):
        return True
    if getattr(builtins, name, None) is function:
        return name in _PURE_BUILTINS
    if isinstance(function, type) and (
        issubclass(function, tuple | Enum) or dataclasses.is_dataclass(function)
    ):
        return True
    if library_of(function) in ("numpy", "torch", "ml_dtypes"):
        return name in ("dtype", "finfo", "iinfo") or type(function).__name__ == "ufunc"
    if function is dataclasses.replace:
        return True
    return isinstance(function, DType) or library_of(function) in _PURE_MODULES


def _as_callback(compilation: Compilation, value: Any) -> Any:
    """Makes sure that a function which Python will call back is compiled, not run."""
    if isinstance(value, FunctionType | MethodType) and not _is_pure(value):
        return lambda *arguments, **keywords: call(compilation, value, arguments, keywords)
    return value


def _call_in_python(
    compilation: Compilation, function: Any, arguments: Sequence[Any], keywords: dict[str, Any]
) -> Any:
    if library_of(function) == "tilec":
        if function is debugging.print:
            compilation.reach.watch(*arguments)
        return function(*arguments, **keywords)
    if function is reversed and len(arguments) == 1 and isinstance(arguments[0], Range):
        return arguments[0].__reversed__()
    if any(function is kind for kind in (bool, int, float)):
        arguments = [known(argument) for argument in arguments]
    owner = getattr(function, "__self__", None)
    if debugging.has_tiles((*arguments, *keywords.values())):
        if isinstance(owner, str):
            raise TileTypeError("only an f-string or printf can format a run-time value")
        if isinstance(function, Hashable) and function in _AT_RUN_TIME:
            function = _AT_RUN_TIME[function]

    arguments = [_as_callback(compilation, argument) for argument in arguments]
    keywords = {name: _as_callback(compilation, value) for name, value in keywords.items()}
    reach = compilation.reach
    if not any(function is each for each in _BLIND):
        is_shallow = any(function is each for each in _SHALLOW)
        for value in (*arguments, *keywords.values()):
            (reach.watch_surface if is_shallow else reach.watch)(value)
        if isinstance(owner, dict):
            reach.watch_surface(owner)
        else:
            reach.watch(function)
    result = function(*arguments, **keywords)
    # Both arms of a branch, and each try at a loop, must see all of an iterator's items.
    return static_iter(result) if isinstance(result, Iterator) else result


def call(
    compilation: Compilation, function: Any, arguments: Sequence[Any], keywords: dict[str, Any]
) -> Any:
    guards = compilation.guards
    if not callable(function):
        raise TileTypeError(f"{describe(function)} cannot be called")
    if isinstance(function, Function):
        return function.call(compilation, arguments, keywords)
    if isinstance(function, functools.partial):
        guards.watch((function.args, function.keywords))
        return call(
            compilation, function.func, (*function.args, *arguments), function.keywords | keywords
        )
    if function is print:
        return call(compilation, debugging.print, arguments, keywords)
    if function is getattr:
        return guards.read_attribute(*arguments)
    if function is hasattr:
        holder, name = arguments
        return guards.read_attribute(holder, name, MISSING) is not MISSING
    if (
        isinstance(function, type)
        and library_of(function) != "builtins"
        and any(base.__name__ == "generic" for base in function.__mro__)
    ):
        return as_dtype(function)(*arguments)
    if _is_pure(function):
        return _call_in_python(compilation, function, arguments, keywords)
    if isinstance(function, MethodType):
        return call(compilation, function.__func__, (function.__self__, *arguments), keywords)
    if isinstance(method := type(function).__call__, FunctionType):
        guards.read_attribute(function, "__call__")
        return call(compilation, method, (function, *arguments), keywords)
    name = getattr(function, "__name__", type(function).__name__)
    if getattr(function, "tilec_host_only", False) or not isinstance(function, FunctionType):
        raise TileSyntaxError(
            f"'{name}' cannot be called in a kernel; static_eval can call it while compiling"
        )
    for attribute in ("__code__", "__defaults__", "__kwdefaults__"):
        if getattr(function, attribute):
            guards.read_attribute(function, attribute)
    return load_function(function).call(compilation, arguments, keywords)
