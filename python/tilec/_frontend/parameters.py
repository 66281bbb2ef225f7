"""What a kernel's signature says."""

import inspect
import re
import typing
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from .. import _native
from .._dtypes import as_dtype, int32, int64
from .._errors import TileSyntaxError, TileTypeError
from .._language.annotations import (
    ArrayAnnotation,
    ConstantAnnotation,
    ListAnnotation,
    ScalarAnnotation,
)
from . import source


@dataclass
class Parameter:
    default: Any
    formal: _native.Formal


def _resolve(annotation: object, function: Any) -> object:
    """Evaluates an annotation that Python has left as text."""
    if not isinstance(annotation, str):
        return annotation
    try:
        return eval(annotation, function.__globals__)
    except (NameError, AttributeError):
        # Names that are local, or imported only for type checkers, are gone by now.
        return ConstantAnnotation() if re.match(r"(\w+\.)?Constant\b", annotation) else None


def _read(name: str, annotation: object) -> _native.Formal:
    formal = _native.Formal()
    formal.name = name
    notes = typing.get_args(annotation) if hasattr(annotation, "__metadata__") else (annotation,)
    for note in notes:
        if isinstance(note, ConstantAnnotation):
            formal.is_constant = True
        elif isinstance(note, ArrayAnnotation):
            if note.index_dtype not in (int32, int64):
                raise TileTypeError(
                    f"expected '{name}' to be indexed by int32 or int64, got {note.index_dtype}"
                )
            formal.is_wide = note.index_dtype == int64
            formal.static_extents = list(note.static_shape_dims)
            formal.static_strides = list(note.static_stride_dims)
        elif isinstance(note, ScalarAnnotation):
            formal.set_scalar_dtype(as_dtype(note.dtype).name)
        elif isinstance(note, ListAnnotation):
            formal.items, formal.repeats = [_read(name, note.element)], True
        elif (kind := typing.get_origin(note)) in (tuple, list):
            items = typing.get_args(note)
            formal.items = [_read(name, item) for item in items if item is not ...]
            formal.repeats = kind is list or ... in items
    return formal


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
    return [
        Parameter(each.default, _read(each.name, _resolve(each.annotation, function)))
        for each in parameters
    ]
