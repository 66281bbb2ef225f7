"""Printing and asserting while a kernel runs."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NoReturn

from .._errors import TileTypeError, TileValueError
from .._records import get_attributes, get_parts
from .context import builder
from .tile import Operand, Tile, operand, operands


@dataclass(frozen=True, eq=False)
class Text:
    """A string with run-time values in it, as a C format and its arguments."""

    format: str = ""
    values: tuple[Tile, ...] = ()

    def __add__(self, other: "Text | str") -> "Text":
        if not isinstance(other, Text | str):
            return NotImplemented
        text = to_text(other)
        return Text(self.format + text.format, self.values + text.values)

    def __radd__(self, other: str) -> "Text":
        return to_text(other) + self if isinstance(other, str) else NotImplemented

    def __eq__(self, other: object) -> NoReturn:
        raise TileTypeError("a string with run-time values in it can only be printed")

    def __repr__(self) -> str:
        return "a string with run-time values in it"


def has_tiles(value: object) -> bool:
    return isinstance(value, Tile | Text) or any(map(has_tiles, get_parts(value) or ()))


def _join(values: Sequence[object], separator: str) -> Text:
    text = Text()
    for number, value in enumerate(values):
        text += to_text(separator if number else "") + to_text(value)
    return text


def _convert(value: Tile, spec: str) -> Text:
    match = re.fullmatch(r"([<>]?)([+ ]?)(#?)(0?)(\d*)(\.\d+)?([deEfFgGoxX]?)", spec)
    if match:
        side, sign, alternate, zeros, width, precision, letter = match.groups("")
        # C would lay these out in another way.
        differs = (side and zeros) or (alternate and letter == "o")
        if not differs and not (precision and letter and letter in "doxX"):
            flags = "-" * (side == "<") + sign + alternate + zeros
            letter = letter or ("g" if precision else "v")
            return Text(f"%{flags}{width}{precision}{letter}", (value,))
    raise TileValueError(f"the format '{spec}' cannot be applied at run time")


def to_text(value: object, spec: str = "") -> Text:
    """What `format(value, spec)` would give."""
    _string(spec, "a format")
    if isinstance(value, Tile):
        return _convert(value, spec)
    if not has_tiles(value):
        return Text(format(value, spec).replace("%", "%%"))
    if spec:
        raise TileValueError(f"the format '{spec}' cannot be applied to {value!r}")
    if isinstance(value, Text):
        return value
    if isinstance(value, list):
        return "[" + _join(value, ", ") + "]"
    if isinstance(value, tuple):
        return "(" + _join(value, ", ") + (",)" if len(value) == 1 else ")")
    fields = [f"{name}=" + to_text(part) for name, part in (get_attributes(value) or {}).items()]
    return f"{type(value).__name__}(" + _join(fields, ", ") + ")"


def _string(value: object, what: str) -> str:
    if not isinstance(value, str):
        raise TileTypeError(f"expected {what} to be a constant string")
    return value


def escape(text: str) -> str:
    """UTF-8 has no way to write a lone surrogate."""
    return text.encode(errors="backslashreplace").decode()


def print(*args: object, sep: str = " ", end: str = "\n") -> None:
    """Prints as Python does, f-strings included, once for each block."""
    text = _join(args, _string(sep, "sep")) + to_text(_string(end, "end"))
    builder().print(escape(text.format), operands(text.values))


def printf(format: str, *args: Operand) -> None:
    """Prints as C does. A conversion applies to each element of a tile."""
    builder().print(escape(_string(format, "the format")), operands(args))


def assert_(cond: Operand, /, message: str | None = None) -> None:
    """Makes the launch fail unless every element of `cond` is true."""
    text = "" if message is None else _string(message, "the message")
    builder().assert_true(operand(cond), escape(text))
