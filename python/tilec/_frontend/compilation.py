"""The state of one kernel's compilation."""

from __future__ import annotations

from types import TracebackType

from .. import _native
from .._errors import Position, TileError, TileRecursionError, TileTypeError, TileValueError
from .._language import context
from .calls import call
from .guards import Guards


class Compilation:
    """While it is entered, the language's functions build its kernel and errors get its place."""

    def __init__(self, name: str, position: Position) -> None:
        self._builder = _native.Builder(name, _native.SourcePosition(*position))
        self.guards = Guards()
        # The place that each call in progress has reached, from the kernel's.
        self.stack = [position]
        self._told = [position]

    @property
    def builder(self) -> _native.Builder:
        if self._told != self.stack:
            self._told = self.stack.copy()
            self._builder.set_position(
                [_native.SourcePosition(*place) for place in reversed(self.stack)]
            )
        return self._builder

    def call(self, function: object, *arguments: object) -> object:
        return call(self, function, arguments, {})

    def __enter__(self) -> Compilation:
        self._token = context.active.set(self)
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        context.active.reset(self._token)
        positions = self.stack[::-1]
        if isinstance(error, TileError):
            error.positions = error.positions or tuple(positions)
            # The compiler's own frames would only bury the kernel's.
            raise error.with_traceback(None)
        if isinstance(error, RecursionError):
            raise TileRecursionError("calls or expressions nest too deeply", positions) from None
        if isinstance(error, TypeError | AttributeError):
            raise TileTypeError(str(error), positions) from None
        if isinstance(error, ValueError | LookupError | ArithmeticError):
            raise TileValueError(f"{type(error).__name__}: {error}", positions) from None
