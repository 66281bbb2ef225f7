"""The options of arithmetic and of memory accesses."""

import math
from enum import Enum
from typing import TypeVar

from .. import _native
from .._errors import TileTypeError


class RoundingMode(Enum):
    """How a result is rounded."""

    RN = "nearest_even"
    RZ = "zero"
    RM = "negative_inf"
    RP = "positive_inf"
    RA = "nearest_away"
    FULL = "full"
    APPROX = "approx"
    RZI = "nearest_int_to_zero"


class PaddingMode(Enum):
    """What a load gives past an array's edge."""

    UNDETERMINED = "undetermined"
    ZERO = "zero"
    NEG_ZERO = "neg_zero"
    NAN = "nan"
    POS_INF = "pos_inf"
    NEG_INF = "neg_inf"


class MemoryOrder(Enum):
    """How an access is ordered against the block's others, as other blocks see them."""

    WEAK = "weak"
    RELAXED = "relaxed"
    ACQUIRE = "acquire"
    RELEASE = "release"
    ACQ_REL = "acq_rel"


class MemoryScope(Enum):
    """Who sees an access as atomic and ordered."""

    NONE = "none"
    BLOCK = "block"
    DEVICE = "device"
    SYS = "sys"


_ROUNDINGS = {
    RoundingMode.RN: _native.Rounding.Nearest,
    RoundingMode.FULL: _native.Rounding.Nearest,
    RoundingMode.RZ: _native.Rounding.Zero,
    RoundingMode.RZI: _native.Rounding.Zero,
    RoundingMode.RM: _native.Rounding.Down,
    RoundingMode.RP: _native.Rounding.Up,
    RoundingMode.RA: _native.Rounding.Away,
    RoundingMode.APPROX: _native.Rounding.Approximate,
}
_PADDINGS = dict(zip(PaddingMode, [None, 0, -0.0, math.nan, math.inf, -math.inf], strict=True))
_ORDERS = dict(zip(MemoryOrder, _native.Order, strict=True))
_SCOPES = dict(zip(MemoryScope, _native.Scope, strict=True))

Mode = TypeVar("Mode", bound=Enum)
Meaning = TypeVar("Meaning")


def _look_up(table: dict[Mode, Meaning], mode: Mode) -> Meaning:
    kind = type(next(iter(table)))
    if not isinstance(mode, kind):
        raise TileTypeError(f"expected a {kind.__name__}, got {mode!r}")
    return table[mode]


def rounding(mode: RoundingMode | None) -> _native.Rounding:
    return _look_up(_ROUNDINGS, RoundingMode.RN if mode is None else mode)


def padding(mode: PaddingMode) -> float | None:
    return _look_up(_PADDINGS, mode)


def ordering(order: MemoryOrder, scope: MemoryScope) -> _native.Ordering:
    return _native.Ordering(_look_up(_ORDERS, order), _look_up(_SCOPES, scope))
