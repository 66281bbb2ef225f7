"""The exceptions that tilec raises."""

import linecache
from collections.abc import Sequence
from typing import NamedTuple


class Position(NamedTuple):
    """A place in a source file. Lines and columns count from 1."""

    file: str
    line: int
    column: int


def _quote(position: Position) -> str:
    heading = f'  File "{position.file}", line {position.line}'
    text = linecache.getline(position.file, position.line).rstrip()
    code = text.lstrip()
    if not code:
        return heading
    indent = max(position.column - 1 - (len(text) - len(code)), 0)
    return f"{heading}\n    {code}\n    {' ' * indent}^"


class TileError(Exception):
    """The base of tilec's exceptions.

    `positions` has the place of the mistake, then the calls that led to it.
    """

    def __init__(self, message: str, positions: Sequence[Position] = ()) -> None:
        super().__init__(message)
        self.message = message
        self.positions = tuple(positions)

    def __str__(self) -> str:
        # A recursion repeats its places.
        places = dict.fromkeys(reversed(self.positions))
        return "\n".join([self.message, *map(_quote, places)])


class TileSyntaxError(TileError):
    """A kernel uses Python that cannot be compiled."""


class TileTypeError(TileError, TypeError):
    """A value has the wrong kind, dtype, rank or shape."""


class TileValueError(TileError, ValueError):
    """A value is out of range."""


class TileRecursionError(TileError):
    """Calls in a kernel nest without end."""


class TileStaticEvalError(TileError):
    """The expression in a `static_eval` failed."""


class TileStaticAssertionError(TileError):
    """The condition of a `static_assert` is false."""


class TileUnsupportedFeatureError(TileError):
    """The compiler or the target lacks something that the kernel asks for."""


class TileRuntimeError(TileError, RuntimeError):
    """A launch failed."""


class TileInternalError(TileError):
    """A fault in tilec itself."""


class TileCompilerExecutionError(TileInternalError):
    """The kernel could not be compiled for its target."""


class TileCompilerTimeoutError(TileInternalError):
    """Compiling took longer than `compiler_timeout` allows."""
