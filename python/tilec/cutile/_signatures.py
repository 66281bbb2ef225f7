"""From cuTile's annotations to ours, and from a launch's arguments to its signature.

The signature promises only what the annotations ask for. Alignment, unit strides and separation
are facts that each launch finds, as for any kernel.
"""

import dataclasses
import enum
from collections.abc import Callable, Sequence
from typing import Any

import cuda.tile
from cuda.tile import compilation

from tilec import _dtypes, _frontend, _native
from tilec._errors import TileTypeError, TileValueError

Constraint = Any


def _find_convention() -> compilation.CallingConvention:
    conventions = compilation.CallingConvention
    return getattr(conventions, "cutile_python_v3", conventions.cutile_python_v2)()


CONVENTION = _find_convention()


def _get_dtype(name: str) -> cuda.tile.DType:
    return getattr(cuda.tile, "bool_" if name == "bool" else name)


def _as_constant(value: object) -> object:
    """Another library's dtype is passed as cuTile's."""
    if not isinstance(value, cuda.tile.DType) and _dtypes.is_dtype(value):
        return _get_dtype(_dtypes.as_dtype(value).name)
    return value


def is_constant(value: object) -> bool:
    """Whether a value that is no number or array is compiled in, with no annotation."""
    return isinstance(value, cuda.tile.DType | enum.Enum | str | None) or _dtypes.is_dtype(value)


def _describe_array(formal: _native.Formal, annotation: Any) -> None:
    formal.is_wide = annotation.index_dtype == cuda.tile.int64
    formal.static_extents = list(annotation.static_shape_dims)
    formal.static_strides = list(annotation.static_stride_dims)


def make_formal(name: str, annotation: Any) -> _native.Formal:
    formal = _native.Formal()
    formal.name = name
    if annotation.KIND == "homogeneous_tuple":
        formal.items, formal.repeats = [make_formal(name, annotation.each)], True
    elif annotation.KIND == "heterogeneous_tuple":
        formal.items = [make_formal(name, each) for each in annotation.items]
    elif annotation.constant:
        formal.is_constant = True
    elif annotation.scalar:
        formal.set_scalar_dtype(annotation.scalar.dtype.name)
    elif annotation.array:
        _describe_array(formal, annotation.array)
    elif annotation.list:
        item = _native.Formal()
        _describe_array(item, annotation.list.element)
        formal.items, formal.repeats = [item], True
    return formal


def _constrain_array(array: _native.Description, is_wide: bool) -> compilation.ArrayConstraint:
    return compilation.ArrayConstraint(
        _get_dtype(array.dtype),
        len(array.shape or ()),
        index_dtype=cuda.tile.int64 if is_wide else cuda.tile.int32,
        stride_lower_bound_incl=0,
        alias_groups=(),
        may_alias_internally=False,
        stride_constant=array.strides,
        shape_constant=array.shape,
    )


class Signature:
    """cuTile's constraints on some arguments, and what the importer is to make of its pointers."""

    def __init__(
        self, names: Sequence[str], args: Sequence[object], outline: _frontend.Outline
    ) -> None:
        self._outline = iter(outline)
        self.pointers: list[_native.PointerParameter] = []
        self.constraints = [self._read(*pair) for pair in zip(names, args, strict=True)]

    def _read(self, name: str, value: Any) -> Constraint:
        entry = next(self._outline)
        if entry is None:
            return self._read_constant(value)
        if isinstance(entry, int):
            if isinstance(value, list):
                return self._read_list(name, [next(self._outline) for _ in value])
            return self._read_items(value, lambda item: self._read(name, item))
        if entry.shape is None:
            return compilation.ScalarConstraint(_get_dtype(entry.dtype))
        self.pointers.append(_native.PointerParameter(len(entry.shape)))
        return _constrain_array(entry, entry.is_wide)

    def _read_constant(self, value: Any) -> Constraint:
        is_record = dataclasses.is_dataclass(value) and not isinstance(value, type)
        if isinstance(value, tuple) or is_record:
            return self._read_items(value, self._read_constant)
        return compilation.ConstantConstraint(_as_constant(value))

    @staticmethod
    def _read_items(value: Any, read: Callable[[Any], Constraint]) -> Constraint:
        if isinstance(value, tuple):
            return compilation.TupleConstraint([read(item) for item in value])
        fields = [read(getattr(value, each.name)) for each in dataclasses.fields(value)]
        return compilation.DataclassConstraint(type(value), fields)

    def _read_list(self, name: str, entries: Sequence[object]) -> Constraint:
        arrays = [e for e in entries if isinstance(e, _native.Description) and e.shape is not None]
        if not entries or len(arrays) < len(entries):
            raise TileTypeError(f"argument '{name}': expected a list of one or more arrays")
        is_wide = any(array.is_wide for array in arrays)
        first, *others = (_constrain_array(array, is_wide) for array in arrays)
        if any((each.dtype, each.ndim) != (first.dtype, first.ndim) for each in others):
            raise TileTypeError(f"argument '{name}': expected arrays of one dtype and rank")
        if any(each != first for each in others):
            raise TileValueError(f"argument '{name}': expected the static axes to be the same")
        # The importer holds integers as signed, and a kind of float that we lack as its bits.
        held = arrays[0].dtype.removeprefix("u").replace("float8_e8m0fnu", "int8")
        element = _dtypes.by_name(held).native
        self.pointers.append(_native.PointerParameter(first.ndim, len(arrays), element))
        return compilation.ListConstraint(first, alias_groups=(), elements_may_alias=True)
