"""Compiles a Python function to tile IR, by interpreting its syntax tree.

Constants are computed as Python would. An operation on a run-time value goes to the builder, and so
does a branch or loop that depends on one.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from .._dtypes import DType
from .._errors import TileTypeError
from .._language.arrays import Array
from .._language.tile import Tile
from .compilation import Compilation
from .functions import load_function
from .guards import MISSING, Guard
from .parameters import Parameter, get_parameters

__all__ = [
    "MISSING",
    "ArrayType",
    "ConstantValue",
    "Guard",
    "Parameter",
    "ScalarType",
    "Trace",
    "get_parameters",
    "trace",
]


@dataclass(frozen=True)
class ArrayType:
    dtype: DType
    # None where an extent is known only at run time.
    shape: tuple[int | None, ...]
    index_dtype: DType


@dataclass(frozen=True)
class ScalarType:
    dtype: DType


@dataclass(frozen=True, eq=False)
class ConstantValue:
    value: Any


@dataclass(frozen=True)
class Trace:
    """A module with one kernel, and the captured state that it is valid for."""

    text: str
    guards: list[Guard]


def _declare(
    compilation: Compilation, name: str, argument: ArrayType | ScalarType | ConstantValue
) -> object:
    if isinstance(argument, ConstantValue):
        return argument.value
    if isinstance(argument, ScalarType):
        return Tile(compilation.builder.add_scalar(name, argument.dtype.native))
    shape = [-1 if extent is None else extent for extent in argument.shape]
    return Array(
        compilation.builder.add_array(
            name, argument.dtype.native, shape, argument.index_dtype.native
        )
    )


def trace(
    function: Callable[..., Any],
    arguments: Sequence[ArrayType | ScalarType | ConstantValue],
    warps: int | None = None,
) -> Trace:
    """The kernel's parameters are the arguments that are not constant."""
    kernel = load_function(function)
    names = [parameter.name for parameter in get_parameters(function)]
    with Compilation(function.__name__, kernel.position) as compilation:
        if warps is not None:
            compilation.builder.set_warps(warps)
        values = {
            name: _declare(compilation, name, argument)
            for name, argument in zip(names, arguments, strict=True)
        }
        if kernel.run(compilation, values) is not None:
            raise TileTypeError("a kernel cannot return a value; store it to an array")
        return Trace(compilation.builder.finish(), compilation.guards.to_list())
