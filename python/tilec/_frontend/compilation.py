"""The state of one kernel's compilation."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from types import TracebackType

from .. import _native
from .._errors import Position, TileError, TileRecursionError, TileTypeError, TileValueError
from .._language import context
from .._language.debugging import escape
from .._language.tile import describe
from .._records import get_attributes, get_frozen_attributes
from . import spawning
from .calls import call
from .guards import Guards
from .merging import natives
from .reach import Reach

MAX_STEPS = 250_000


def _to_native(position: Position) -> _native.SourcePosition:
    return _native.SourcePosition(escape(position.file), position.line, position.column)


class Compilation:
    """While it is entered, the language's functions build its kernel and errors get its place."""

    def __init__(self, name: str, position: Position, architecture: str) -> None:
        self._builder = _native.Builder(escape(name), _to_native(position))
        self._architecture = architecture
        self._spawned: list[spawning.Spawned] = []
        self._taken: set[str] = set()
        self.guards = Guards()
        self.reach = Reach(self.guards)
        self._steps = 0
        # None in a kernel.
        self.levels: int | None = None
        # The place that each call in progress has reached, from the kernel's.
        self.stack = [position]
        self._told = [position]

    @property
    def builder(self) -> _native.Builder:
        if self._told != self.stack:
            self._told = self.stack.copy()
            self._builder.set_position([_to_native(place) for place in reversed(self.stack)])
        return self._builder

    def count_step(self) -> None:
        self._steps += 1
        if self._steps > MAX_STEPS:
            raise TileValueError(
                f"expected a kernel of at most {MAX_STEPS} statements and expressions, "
                "once its loops are unrolled and its calls inlined"
            )

    @contextmanager
    def unwinding(self) -> Iterator[None]:
        """After an error in this context, the kernel can be built on from where it began."""
        calls, bodies = self.stack.copy(), self._builder.count_open_bodies()
        try:
            yield
        except Exception as error:
            failure = self._locate(error)
            self.stack[:] = calls
            while self._builder.count_open_bodies() > bodies:
                self._builder.abandon()
            if failure is error:
                raise
            raise failure from None

    def get_levels(self) -> int:
        if self.levels is None:
            raise TileTypeError("levels can be used only in a program, not in a kernel")
        return self.levels

    @contextmanager
    def descending(self) -> Iterator[None]:
        above = self.get_levels()
        self.levels = above - 1
        try:
            yield
        finally:
            self.levels = above

    def _locate(self, error: Exception) -> Exception:
        positions = self.stack[::-1]
        if isinstance(error, TileError):
            error.positions = error.positions or tuple(positions)
        elif isinstance(error, RecursionError):
            return TileRecursionError("calls or expressions nest too deeply", positions)
        elif isinstance(error, TypeError | AttributeError):
            return TileTypeError(str(error), positions)
        elif isinstance(error, ValueError | LookupError | ArithmeticError | MemoryError):
            return TileValueError(f"{type(error).__name__}: {error}", positions)
        return error

    def watch_parts(self, value: object) -> None:
        attributes = get_attributes(value) or {}
        self.guards.watch((value, *attributes.values()))
        if get_frozen_attributes(value) is None:
            for name in attributes:
                self.guards.read_attribute(value, name)

    def call(self, function: object, *arguments: object) -> object:
        return call(self, function, arguments, {})

    def request_kernel(
        self, kernel: object, arguments: Sequence[object]
    ) -> tuple[str, list[_native.Tile | _native.Array]]:
        from .._launch import kernel as Kernel

        if not isinstance(kernel, Kernel) or not kernel._function:
            raise TileTypeError(f"expected a function marked as a kernel, got {describe(kernel)}")
        function, hints = kernel._function, kernel._hints.resolve(self._architecture)
        self.guards.read_attribute(function, "__code__")
        bound = spawning.bind(kernel._parameters, kernel._add_defaults(arguments))
        name = escape(f"{function.__name__}.{len(self._spawned)}")
        wanted = spawning.Spawned(name, function, hints, bound)
        return spawning.find_or_add(self._spawned, wanted).name, natives(bound)

    def take_spawned(self) -> spawning.Spawned | None:
        """One that is yet to be compiled. A loop's body that was dropped asks for none."""
        for kernel in self._spawned:
            if kernel.name not in self._taken and self._builder.is_spawned(kernel.name):
                self._taken.add(kernel.name)
                return kernel
        return None

    def begin_spawned(self, kernel: spawning.Spawned, position: Position) -> None:
        self._builder.begin_spawned_kernel(kernel.name, _to_native(position))
        self.levels = None
        self.stack[:] = [position]
        self._told = [position]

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
        if isinstance(error, Exception) and isinstance(failure := self._locate(error), TileError):
            # The compiler's own frames would only bury the kernel's.
            raise failure.with_traceback(None) from failure.__cause__
