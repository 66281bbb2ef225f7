"""What a kernel's parameters can be annotated with."""

from dataclasses import dataclass
from typing import Annotated, TypeAlias, TypeVar

from .._dtypes import DType, int32, int64
from .arrays import Array

T = TypeVar("T")


@dataclass(frozen=True)
class ConstantAnnotation:
    """The kernel is compiled for each value of the parameter."""


@dataclass(frozen=True, kw_only=True)
class ArrayAnnotation:
    """The type of an array's extents and strides, and the axes for which they are constants."""

    index_dtype: DType = int32
    static_shape_dims: tuple[int, ...] = ()
    static_stride_dims: tuple[int, ...] = ()


@dataclass(frozen=True, kw_only=True)
class ScalarAnnotation:
    """The type that a Python number is passed as."""

    dtype: DType


@dataclass(frozen=True)
class ListAnnotation:
    """What holds for each item of a list: an annotation, or a type such as `IndexedWithInt64`."""

    element: object


Constant: TypeAlias = Annotated[T, ConstantAnnotation()]
IndexedWithInt64: TypeAlias = Annotated[Array, ArrayAnnotation(index_dtype=int64)]
ScalarInt64: TypeAlias = Annotated[int, ScalarAnnotation(dtype=int64)]
