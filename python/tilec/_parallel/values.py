"""Python's values as words and nodes, and back. Depth takes no stack, and sharing is kept."""

from __future__ import annotations

import math
import operator
import sys
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._errors import TileError, TileTypeError, TileValueError
from .._native import NodeConstructor, NodeForm, NodeKind, NodeLayouts, NodeWriter
from .types import BOOL, FLOAT, INT, Array, Data, Function, Tuple, Type, get_fields, list_words

_MASK = 2**64 - 1
_SCALAR_FORMS: dict[Type, NodeForm] = {
    BOOL: NodeForm.BOOL,
    INT: NodeForm.INT,
    FLOAT: NodeForm.FLOAT,
}
_OTHER_FORMS = {
    Tuple: NodeForm.TUPLE,
    Data: NodeForm.DATA,
    Function: NodeForm.FUNCTION,
    Array: NodeForm.ARRAY,
}


class Codec:
    """Converts the values of one program."""

    def __init__(self, classes: Sequence[Hashable]) -> None:
        """`classes` has the key of each constructor, by its tag. A closure's is no class."""
        self._tags = {key: tag for tag, key in enumerate(classes)}
        self._kinds: dict[Type, NodeKind] = {}
        self._layouts = NodeLayouts(list(map(self._describe_constructor, classes)))

    def _describe_constructor(self, key: Hashable) -> NodeConstructor:
        fields = get_fields(key) if isinstance(key, type) else {}
        return NodeConstructor(
            key, [(sys.intern(name), self._describe(kind)) for name, kind in fields.items()]
        )

    def _describe(self, kind: Type) -> NodeKind:
        if kind not in self._kinds:
            items = kind.items if isinstance(kind, Tuple) else ()
            classes = kind.list_classes() if isinstance(kind, Data) else ()
            self._kinds[kind] = NodeKind(
                _SCALAR_FORMS[kind] if kind in _SCALAR_FORMS else _OTHER_FORMS[type(kind)],
                kind,
                len(list_words(kind)),
                list(map(self._describe, items)),
                # A class of a result has no tag if the program never makes one.
                [self._tags[each] for each in classes if each in self._tags],
            )
        return self._kinds[kind]

    def write(
        self, arguments: dict[str, Any], kinds: Sequence[Type], address: int, on_device: bool
    ) -> tuple[list[int], bytes]:
        """Returns their words, and an image of their nodes that is to be copied to `address`.

        Arrays that are read in place must outlive the run.
        """
        writer, words = NodeWriter(self._layouts, address), []
        arrays = _ArrayWriter(writer, on_device)
        for (name, value), kind in zip(arguments.items(), kinds, strict=True):
            try:
                words += writer.write(value, self._describe(kind), arrays.write)
            except (TileError, OverflowError) as error:
                raise type(error)(f"argument '{name}': {error}") from None
        return words, writer.get_image()

    def read(self, words: Sequence[int], kind: Type, shift: int) -> Any:
        """The value that `words` start with. `shift` is added to the address of each node."""
        return self._layouts.read(words, self._describe(kind), shift & _MASK)

    def fill(self, out: Any, words: Sequence[int], kind: Type, shift: int) -> None:
        """Puts the numbers in what `read` would give into `out`, or raises and leaves it alone."""
        if type(out) is not np.ndarray:
            raise TileTypeError(f"expected a NumPy array to fill, got {type(out).__name__}")
        if out.dtype.kind not in "biuf":
            raise TileTypeError(f"expected an array of bool, int or float to fill, got {out.dtype}")
        if not out.flags.writeable:
            raise TileValueError("expected an array to fill, got one that is read-only")
        bits, are_floats = np.empty(out.size, np.int64), np.empty(out.size, np.bool_)
        self._layouts.list_numbers(words, self._describe(kind), shift & _MASK, bits, are_floats)
        if not are_floats.any():
            numbers = _cast(bits, out.dtype)
        elif are_floats.all():
            numbers = _cast(bits.view(np.float64), out.dtype)
        else:
            numbers = np.empty(out.size, out.dtype)
            numbers[~are_floats] = _cast(bits[~are_floats], out.dtype)
            numbers[are_floats] = _cast(bits[are_floats].view(np.float64), out.dtype)
        out[...] = numbers.reshape(out.shape)


def _cast(numbers: NDArray[Any], dtype: np.dtype[Any]) -> NDArray[Any]:
    """As assigning each to an element does, but a number that is out of range always raises."""
    if dtype.kind in "iu" and numbers.size:
        limits = np.iinfo(dtype)
        for extreme in numbers.min().item(), numbers.max().item():
            if math.isnan(extreme):
                raise TileValueError(f"nan does not fit {dtype.name}")
            if not limits.min - 1 < extreme < limits.max + 1:
                raise OverflowError(f"{extreme} does not fit {dtype.name}")
    with np.errstate(all="ignore"):
        cast = numbers.astype(dtype, copy=False)
    if dtype.kind == "f" and (are_infinite := np.isinf(cast)).any():
        for number in numbers[are_infinite & np.isfinite(numbers)]:
            raise OverflowError(f"{number} does not fit {dtype.name}")
    return cast


class _ArrayWriter:
    """Gives the words of each array among the arguments of one call."""

    def __init__(self, writer: NodeWriter, on_device: bool) -> None:
        self._writer, self._on_device = writer, on_device
        # Holding an array keeps its id from being used again.
        self._written: dict[tuple[int, Array], tuple[Any, list[int]]] = {}

    def write(self, value: Any, kind: Array) -> list[int]:
        if (id(value), kind) not in self._written:
            locate = self._locate_numpy if type(value) is np.ndarray else self._locate_cuda
            address, shape, strides = locate(value, kind)
            axes = [word & _MASK for axis in zip(shape, strides, strict=True) for word in axis]
            self._written[id(value), kind] = value, [address, *axes]
        return self._written[id(value), kind][1]

    def _locate_numpy(
        self, array: NDArray[Any], kind: Array
    ) -> tuple[int, Sequence[int], Sequence[int]]:
        _require_type(kind, array.dtype, array.ndim)
        if not self._on_device:
            return array.ctypes.data, array.shape, array.strides
        # What is broadcast along an axis is copied once.
        distinct = array[tuple(slice(None if stride else 1) for stride in array.strides)]
        packed = _pack_strides(distinct.shape, array.itemsize)
        strides = [new if old else 0 for old, new in zip(array.strides, packed, strict=True)]
        return self._writer.add_bytes(distinct.tobytes()), array.shape, strides

    def _locate_cuda(self, value: Any, kind: Array) -> tuple[int, Sequence[int], Sequence[int]]:
        name = type(value).__name__
        try:
            interface = getattr(value, "__cuda_array_interface__", None)
            view = None if interface is None else _read_cuda_interface(interface)
        except (LookupError, RuntimeError, TypeError, ValueError) as error:
            raise TileTypeError(f"cannot use the memory of {name}: {error}") from None
        if not view:
            raise TileTypeError(f"expected {kind}, got {name}")
        if not self._on_device:
            raise TileTypeError(
                f"expected {kind} in the host's memory, got {name} in a GPU's; "
                "copy it to NumPy, or run on the GPU"
            )
        dtype, address, shape, strides = view
        _require_type(kind, dtype, len(shape))
        return address, shape, strides


def _require_type(kind: Array, dtype: np.dtype[Any], rank: int) -> None:
    if rank != kind.rank or dtype != kind.dtype:
        axis = " with one axis" * (kind.rank == 1)
        raise TileTypeError(f"expected {kind}{axis}, got {dtype} with {rank}")


def _pack_strides(shape: Sequence[int], element_bytes: int) -> list[int]:
    return [element_bytes * math.prod(shape[axis + 1 :]) for axis in range(len(shape))]


def _read_cuda_interface(interface: Any) -> tuple[np.dtype[Any], int, list[int], list[int]]:
    """Returns the dtype, the address, the shape and the strides."""
    if missing := {"data", "shape", "typestr"} - set(interface):
        raise ValueError(f"its __cuda_array_interface__ has no '{min(missing)}'")
    if interface.get("mask") is not None:
        raise ValueError("it has a mask")
    dtype, address = np.dtype(str(interface["typestr"])), operator.index(interface["data"][0])
    shape = list(map(operator.index, interface["shape"]))
    given = interface.get("strides")
    strides = list(
        map(operator.index, _pack_strides(shape, dtype.itemsize) if given is None else given)
    )
    if len(strides) != len(shape) or not all(
        0 <= size < 2**63 for size in (*shape, *map(abs, strides))
    ):
        raise ValueError(f"it has the shape {shape} and the strides {strides}")
    if not 0 <= address <= _MASK or (all(shape) and not address):
        raise ValueError(f"it has the address {address}")
    return dtype, address, shape, strides
