"""Printing and asserting while a kernel runs."""

import re
from dataclasses import dataclass

from .._errors import TileTypeError, TileValueError
from .context import builder
from .tile import Operand, Tile, operand, operands


@dataclass(frozen=True, eq=False)
class Text:
    """A string with run-time values in it, as a C format and its arguments."""

    format: str = ""
    values: tuple[Tile, ...] = ()

    def __add__(self, other: "Text") -> "Text":
        return Text(self.format + other.format, self.values + other.values)


def _has_tiles(value: object) -> bool:
    return isinstance(value, Tile | Text) or (
        isinstance(value, tuple) and any(map(_has_tiles, value))
    )


def _join(values: tuple[object, ...], separator: str) -> Text:
    text = Text()
    for number, value in enumerate(values):
        text += to_text(separator if number else "") + to_text(value)
    return text


def to_text(value: object, spec: str = "") -> Text:
    """What `format(value, spec)` would give."""
    if isinstance(value, Text):
        return value
    if isinstance(value, tuple) and _has_tiles(value):
        return Text("(") + _join(value, ", ") + Text(",)" if len(value) == 1 else ")")
    if not isinstance(value, Tile):
        return Text(format(value, spec).replace("%", "%%"))
    match = re.fullmatch(r"([<>]?)([+ ]?#?0?\d*)(\.\d+)?([deEfFgGoxX]?)", spec)
    if not match:
        raise TileValueError(f"the format '{spec}' cannot be applied at run time")
    side, width, precision, letter = match.groups("")
    letter = letter or ("g" if precision else "v")
    return Text(f"%{'-' * (side == '<')}{width}{precision}{letter}", (value,))


def _string(value: object, what: str) -> str:
    if not isinstance(value, str):
        raise TileTypeError(f"expected {what} to be a constant string")
    return value


def print(*args: object, sep: str = " ", end: str = "\n") -> None:
    """Prints as Python does, f-strings included, once for each block."""
    text = _join(args, _string(sep, "sep")) + to_text(_string(end, "end"))
    builder().print(text.format, operands(text.values))


def printf(format: str, *args: Operand) -> None:
    """Prints as C does. A conversion applies to each element of a tile."""
    builder().print(_string(format, "the format"), operands(args))


def assert_(cond: Operand, /, message: str | None = None) -> None:
    """Makes the launch fail unless every element of `cond` is true."""
    builder().assert_true(operand(cond), "" if message is None else _string(message, "the message"))
