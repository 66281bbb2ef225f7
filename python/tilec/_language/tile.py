"""Tiles, and the conversion of Python's values for the builder."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from types import EllipsisType
from typing import Any, NoReturn, TypeAlias

from .. import _native
from .._dtypes import DType, as_dtype, from_native, int64
from .._errors import TileTypeError, TileValueError
from . import modes
from .context import builder

Number: TypeAlias = bool | int | float
NativeOperand: TypeAlias = _native.Tile | Number
Shape: TypeAlias = int | Sequence[int]

NEAREST = _native.Numerics(_native.Rounding.Nearest, False, False)


def _operators(
    kind: _native.Binary,
) -> tuple[Callable[[Tile, Operand], Tile], Callable[[Tile, Operand], Tile]]:
    def forward(self: Tile, other: Operand) -> Tile:
        return Tile(builder().binary(kind, self.native, operand(other), NEAREST))

    def reflected(self: Tile, other: Operand) -> Tile:
        return Tile(builder().binary(kind, operand(other), self.native, NEAREST))

    return forward, reflected


def _comparison(kind: _native.Comparison) -> Callable[[Tile, Any], Any]:
    return lambda self, other: Tile(builder().compare(kind, self.native, operand(other)))


def _unary(kind: _native.Unary) -> Callable[[Tile], Tile]:
    return lambda self: Tile(builder().unary(kind, self.native, NEAREST))


class Tile:
    """A value in a kernel, with a fixed dtype and shape. One of shape `()` is a scalar."""

    __slots__ = ("native",)
    # Makes a NumPy scalar on the left of an operator leave the work to us.
    __array_ufunc__ = None

    def __init__(self, native: _native.Tile) -> None:
        self.native = native

    @property
    def dtype(self) -> DType:
        return from_native(self.native.dtype)

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self.native.shape)

    @property
    def ndim(self) -> int:
        return len(self.native.shape)

    @property
    def T(self) -> Tile:
        """The tile with its axes reversed."""
        return self.permute(range(self.ndim)[::-1])

    def item(self) -> Tile:
        """The scalar in a tile of one element."""
        return self.reshape(())

    def reshape(self, shape: Shape) -> Tile:
        return Tile(builder().reshape(self.native, integers(shape, "a shape")))

    def permute(self, axes: Sequence[int]) -> Tile:
        return Tile(builder().permute(self.native, integers(axes, "the axes")))

    def transpose(self, axis0: int | None = None, axis1: int | None = None) -> Tile:
        if axis0 is None and axis1 is None and self.ndim == 2:
            return self.T
        if axis0 is None or axis1 is None:
            raise TileTypeError(f"expected two axes to swap in a tile of rank {self.ndim}")
        return Tile(builder().swap_axes(self.native, *integers((axis0, axis1), "the axes")))

    def astype(self, dtype: object, *, rounding_mode: modes.RoundingMode | None = None) -> Tile:
        return convert(self, dtype, rounding_mode)

    def extract(self, index: Operands, shape: Shape) -> Tile:
        return Tile(builder().extract(self.native, operands(index), integers(shape, "a shape")))

    def insert(self, index: Operands, value: Operand) -> Tile:
        return Tile(builder().insert(self.native, operands(index), operand(value)))

    def __getitem__(self, key: Subscript | tuple[Subscript, ...]) -> Tile:
        return Tile(builder().subscript(self.native, subscripts(key)))

    def __setitem__(self, key: Subscript | tuple[Subscript, ...], value: Operand) -> None:
        """In a kernel, `name[key] = value` binds the name to a changed copy."""
        raise TileTypeError("a tile can be updated only by a statement 'name[...] = value'")

    def __len__(self) -> int:
        if not self.ndim:
            raise TileTypeError("a scalar has no length")
        return self.shape[0]

    def __iter__(self) -> Iterator[Tile]:
        return (self[position] for position in range(len(self)))

    def __bool__(self) -> bool:
        return bool(self._need_constant())

    def __index__(self) -> int:
        return operator.index(self._need_constant())

    def _need_constant(self) -> Any:
        if (value := known(self)) is self:
            raise TileTypeError(f"expected a constant, got {describe(self)}")
        return value

    __add__, __radd__ = _operators(_native.Binary.Add)
    __sub__, __rsub__ = _operators(_native.Binary.Sub)
    __mul__, __rmul__ = _operators(_native.Binary.Mul)
    __truediv__, __rtruediv__ = _operators(_native.Binary.TrueDiv)
    __floordiv__, __rfloordiv__ = _operators(_native.Binary.FloorDiv)
    __mod__, __rmod__ = _operators(_native.Binary.Mod)
    __pow__, __rpow__ = _operators(_native.Binary.Pow)
    __and__, __rand__ = _operators(_native.Binary.And)
    __or__, __ror__ = _operators(_native.Binary.Or)
    __xor__, __rxor__ = _operators(_native.Binary.Xor)
    __lshift__, __rlshift__ = _operators(_native.Binary.ShiftLeft)
    __rshift__, __rrshift__ = _operators(_native.Binary.ShiftRight)
    __eq__ = _comparison(_native.Comparison.Equal)
    __ne__ = _comparison(_native.Comparison.NotEqual)
    __lt__ = _comparison(_native.Comparison.Less)
    __le__ = _comparison(_native.Comparison.LessEqual)
    __gt__ = _comparison(_native.Comparison.Greater)
    __ge__ = _comparison(_native.Comparison.GreaterEqual)
    __neg__ = _unary(_native.Unary.Negative)
    __abs__ = _unary(_native.Unary.Abs)
    __invert__ = _unary(_native.Unary.Invert)

    def __pos__(self) -> Tile:
        return self

    def __matmul__(self, other: Tile) -> Tile:
        return Tile(builder().matmul(self.native, as_tile(other).native))

    def __divmod__(self, other: Operand) -> tuple[Tile, Tile]:
        return self // other, self % other

    def __rdivmod__(self, other: Operand) -> tuple[Tile, Tile]:
        return other // self, other % self

    def __float__(self) -> float:
        return float(self._need_constant())

    def __hash__(self) -> NoReturn:
        raise TileTypeError(f"expected a constant key, got {describe(self)}")

    def __repr__(self) -> str:
        return f"Tile({self.dtype}, {self.shape})"


Operand: TypeAlias = Tile | Number
Operands: TypeAlias = Operand | Sequence[Operand]


@dataclass(frozen=True, eq=False)
class Slice:
    """`length` positions from `start`, which need not be constant."""

    start: Operand
    length: int


Subscript: TypeAlias = Operands | slice | Slice | EllipsisType | None


def describe(value: object) -> str:
    if not isinstance(value, Tile):
        return repr(value)
    if value.ndim:
        return f"a tile of {value.dtype} with shape {value.shape}"
    return f"a run-time {value.dtype}"


def is_numpy_scalar(value: object) -> bool:
    return any(base.__name__ == "generic" for base in type(value).__mro__)


def known(value: Any) -> Any:
    """The Python number that a scalar is known to be; anything else as it is."""
    if isinstance(value, Tile):
        constant = builder().get_constant(value.native)
        return value if constant is None else constant
    return value.item() if is_numpy_scalar(value) else value


def operand(value: object) -> NativeOperand:
    if isinstance(value, Tile):
        return value.native
    if is_numpy_scalar(value):
        return convert(known(value), type(value)).native
    if isinstance(value, bool | float):
        return value
    if not isinstance(value, int):
        raise TileTypeError(f"expected a tile or a number, got {value!r}")
    if not -(2**63) <= value < 2**64:
        raise TileValueError(f"{value} does not fit in 64 bits")
    return int(value)


def operands(values: object) -> list[NativeOperand]:
    return [operand(value) for value in as_sequence(values)]


def as_sequence(values: object) -> Sequence[Any]:
    return values if isinstance(values, tuple | list | range) else (values,)


def as_tile(value: object) -> Tile:
    return value if isinstance(value, Tile) else Tile(builder().to_tile(operand(value)))


def convert(value: object, dtype: object, mode: modes.RoundingMode | None = None) -> Tile:
    target = as_dtype(dtype)
    # Conversions to integers always round this way.
    if "int" in target.name and mode in (modes.RoundingMode.RZ, modes.RoundingMode.RZI):
        mode = None
    return Tile(builder().astype(operand(value), target.native, modes.rounding(mode)))


def integer(value: object, what: str) -> int:
    number = known(value)
    if isinstance(number, Tile):
        raise TileTypeError(
            f"expected {what} to be constant, got {describe(number)}; "
            "annotate the parameter that it comes from as Constant"
        )
    if not isinstance(number, int) or isinstance(number, bool):
        raise TileTypeError(f"expected an integer for {what}, got {number!r}")
    if not -(2**63) < number < 2**63:
        raise TileValueError(f"{number} is out of range for {what}")
    return int(number)


def integers(values: object, what: str) -> list[int]:
    return [integer(value, what) for value in as_sequence(values)]


def flag(value: object, what: str) -> bool:
    if not isinstance(truth := known(value), int):
        raise TileTypeError(f"expected {what} to be True or False, got {describe(truth)}")
    return bool(truth)


def numerics(
    rounding_mode: modes.RoundingMode | None = None,
    flush_to_zero: bool = False,
    propagate_nan: bool = False,
) -> _native.Numerics:
    return _native.Numerics(
        modes.rounding(rounding_mode),
        flag(flush_to_zero, "flush_to_zero"),
        flag(propagate_nan, "propagate_nan"),
    )


def _subscript(key: object) -> Any:
    if key is None:
        return _native.NewAxis()
    if key is ...:
        return _native.OtherAxes()
    if isinstance(key, Slice):
        return _native.Span(operand(key.start), integer(key.length, "a slice's length"))
    if isinstance(key, list | tuple | range):
        from .shapes import astile

        positions = list(key)
        if any(isinstance(known(position), bool | float) for position in positions):
            raise TileTypeError(f"expected integers in a subscript, got {key}")
        return astile(positions, dtype=int64).native
    if not isinstance(key, slice):
        return operand(key)
    start, stop = (None if bound is None else operand(bound) for bound in (key.start, key.stop))
    return _native.Range(start, stop, 1 if key.step is None else integer(key.step, "a step"))


def subscripts(key: object) -> list[Any]:
    return [_subscript(part) for part in (key if isinstance(key, tuple) else (key,))]
