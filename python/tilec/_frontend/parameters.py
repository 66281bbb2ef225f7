"""What a kernel's signature says."""

import inspect
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from .._dtypes import DType
from .._errors import TileSyntaxError, TileTypeError
from .._language.annotations import ArrayAnnotation, ConstantAnnotation, ScalarAnnotation
from . import source


@dataclass
class Parameter:
    name: str
    default: Any
    is_constant: bool = False
    index_dtype: DType | None = None
    scalar_dtype: DType | None = None
    static_shape_dims: tuple[int, ...] = ()


def _resolve(annotation: object, function: Any) -> object:
    """Evaluates an annotation that Python has left as text."""
    if not isinstance(annotation, str):
        return annotation
    try:
        return eval(annotation, function.__globals__)
    except (NameError, AttributeError):
        # Names that are local, or imported only for type checkers, are gone by now.
        return ConstantAnnotation() if re.match(r"(\w+\.)?Constant\b", annotation) else None


def _read(given: inspect.Parameter, function: Any) -> Parameter:
    parameter = Parameter(given.name, given.default)
    annotation = _resolve(given.annotation, function)
    for note in getattr(annotation, "__metadata__", (annotation,)):
        if isinstance(note, ConstantAnnotation):
            parameter.is_constant = True
        elif isinstance(note, ArrayAnnotation):
            parameter.index_dtype = note.index_dtype
            parameter.static_shape_dims = tuple(note.static_shape_dims)
        elif isinstance(note, ScalarAnnotation):
            parameter.scalar_dtype = note.dtype
    return parameter


def get_parameters(function: Callable[..., Any]) -> list[Parameter]:
    if not inspect.isfunction(function):
        raise TileTypeError(f"expected a Python function for a kernel, got {function!r}")
    source.remember(function)
    parameters = inspect.signature(function, follow_wrapped=False).parameters.values()
    for parameter in parameters:
        if parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
            raise TileSyntaxError(
                f"a kernel cannot take '{parameter}'", [source.start_of(function)]
            )
    return [_read(parameter, function) for parameter in parameters]
