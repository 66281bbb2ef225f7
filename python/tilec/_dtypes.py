"""The types of elements."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from . import _native
from ._errors import TileTypeError

if TYPE_CHECKING:
    from ._language.tile import Operand, Tile


class DType:
    """The type of a tile's or an array's elements. Calling it converts to it."""

    __slots__ = ("bitwidth", "name", "native")

    def __init__(self, native: _native.DType) -> None:
        self.native = native
        self.name = native.name.removesuffix("_")
        self.bitwidth = _native.get_bit_width(native)

    def __call__(self, value: Operand | str = 0, /) -> Tile:
        from ._language.shapes import astype

        return astype(float(value) if isinstance(value, str) else value, self)

    def __eq__(self, other: object) -> bool:
        return _find(other) is self

    def __hash__(self) -> int:
        return hash(self.name)

    def __repr__(self) -> str:
        return self.name

    def __reduce__(self) -> tuple[Any, ...]:
        return by_name, (self.name,)


_BY_NATIVE = {native: DType(native) for native in _native.DType}
_BY_NAME = {dtype.name: dtype for dtype in _BY_NATIVE.values()}
_LIBRARIES = ("numpy", "torch", "ml_dtypes", "jax", "cupy")


def from_native(native: _native.DType) -> DType:
    return _BY_NATIVE[native]


def by_name(name: str) -> DType:
    if name not in _BY_NAME:
        raise TileTypeError(f"the dtype {name} is not supported")
    return _BY_NAME[name]


def _find(value: object) -> DType | None:
    """The dtype that one of ours, Python's or an array library's stands for."""
    if isinstance(value, DType):
        return value
    kind = value if isinstance(value, type) else type(value)
    if kind is value and kind in (bool, int, float):
        return _BY_NAME[{"int": "int32", "float": "float32"}.get(kind.__name__, "bool")]
    if kind.__module__.partition(".")[0] not in _LIBRARIES:
        return None
    name = kind.__name__ if kind is value else str(value)
    return _BY_NAME.get(name.removeprefix("torch.").removesuffix("_"))


def is_dtype(value: object) -> bool:
    return _find(value) is not None


def as_dtype(value: object) -> DType:
    if dtype := _find(value):
        return dtype
    raise TileTypeError(f"expected a dtype, got {value!r}")


bool_ = by_name("bool")
uint8 = by_name("uint8")
uint16 = by_name("uint16")
uint32 = by_name("uint32")
uint64 = by_name("uint64")
int8 = by_name("int8")
int16 = by_name("int16")
int32 = by_name("int32")
int64 = by_name("int64")
float16 = by_name("float16")
bfloat16 = by_name("bfloat16")
float32 = by_name("float32")
float64 = by_name("float64")
tfloat32 = by_name("tfloat32")
float8_e4m3fn = by_name("float8_e4m3fn")
float8_e5m2 = by_name("float8_e5m2")
