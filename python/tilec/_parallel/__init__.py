"""Compiles pure, recursive Python to the fork dialect, and runs it. See docs/recursion.md."""

import builtins
import ctypes
import functools
import inspect
import mmap
import os
from collections.abc import Callable
from types import FunctionType
from typing import Any

from .. import _native
from .._compiler import postponing_forks
from .._errors import TileError, TileRecursionError, TileTypeError, TileValueError
from .._frontend import source
from .emitter import Emitter, pack
from .expressions import Expressions
from .folding import fold, unfold
from .functions import Scope
from .module import Module, call
from .types import list_words
from .values import Reader, Writer, list_numbers

__all__ = ["fold", "parallel", "unfold"]

# Pages cost nothing until they are touched.
_NO_RESERVE = 0x4000


class _Program:
    """A function, compiled for the functions that are among its arguments."""

    def __init__(self, function: FunctionType, given: tuple[FunctionType | None, ...]) -> None:
        self.module = Module(source.start_of(function))
        scope = Scope(self.module, function)
        try:
            symbol, self.type = scope.request(function, None)
            self.passed = [
                kind for kind, each in zip(self.type.parameters, given, strict=True) if not each
            ]
            ir = Emitter("@main", self.passed, self.type.result, source.start_of(function))
            constants, passed = Expressions(self.module, scope, ir), iter(ir.arguments)
            arguments = [
                ir.convert(constants.make_constant(each, kind), kind) if each else next(passed)
                for kind, each in zip(self.type.parameters, given, strict=True)
            ]
            ir.emit(f"return {call(ir, symbol, arguments, self.type.result).annotate()}")
            self.module.functions.append(ir.finish(is_public=True))
            self.module.add_constructors(pack(ir.arguments).type)
            self.text = self.module.finish()
        except TileError as error:
            error.positions = error.positions or (source.start_of(function),)
            raise error.with_traceback(None) from None
        except RecursionError:
            raise TileRecursionError(
                "the code or a constant nests too deeply", [source.start_of(function)]
            ) from None


def _get_target() -> str:
    return os.environ.get("TILEC_TARGET") or "cpu"


@functools.lru_cache(64)
def _load(text: str, target: str) -> _native.Recursion:
    if target not in ("cpu", "interp"):
        raise TileValueError(
            f"expected TILEC_TARGET to be cpu or interp for a parallel function, got {target!r}"
        )
    with postponing_forks():
        return _native.Recursion(text, target == "interp")


class parallel:
    """Marks a pure function with annotations, which is then compiled when it is called.

    The function itself is `__wrapped__`. `heap_bytes` and `stack_bytes` limit a call.
    """

    def __init__(
        self,
        function: Callable[..., Any] | None = None,
        /,
        *,
        heap_bytes: int = 4 << 30,
        stack_bytes: int = 256 << 20,
    ) -> None:
        for name, size in ("heap_bytes", heap_bytes), ("stack_bytes", stack_bytes):
            if type(size) is not int or not 4096 <= size <= 2**46:
                raise TileValueError(f"expected {name} to be from 4096 to 2^46, got {size!r}")
        self._heap_bytes, self._stack_bytes = heap_bytes, stack_bytes
        self._parallel_function = Scope.unwrap(function)
        self._programs: dict[tuple[FunctionType | None, ...], _Program] = {}
        # Of the last call, beyond its arguments.
        self.heap_bytes_used = 0
        if function is not None:
            if not self._parallel_function:
                raise TileTypeError(f"expected a Python function, got {type(function).__name__}")
            source.remember(self._parallel_function)
            functools.update_wrapper(self, self._parallel_function, updated=())

    def _prepare(self, args: Any, kwargs: Any) -> tuple[_Program, dict[str, Any]]:
        """Returns the program, and the arguments that it takes at run time."""
        assert self._parallel_function
        bound = inspect.signature(self._parallel_function, follow_wrapped=False).bind(
            *args, **kwargs
        )
        bound.apply_defaults()
        given = tuple(map(Scope.unwrap, bound.arguments.values()))
        program = self._programs.get(given)
        if not program or not all(holds() for holds in program.module.guards):
            # A lambda may be a new object on each call.
            if len(self._programs) >= 64:
                self._programs.clear()
            program = self._programs[given] = _Program(self._parallel_function, given)
        return program, {
            name: value for name, value in bound.arguments.items() if not Scope.unwrap(value)
        }

    def to_mlir(self, /, *args: Any, **kwargs: Any) -> str:
        """The IR that a call with these arguments would run."""
        return self._prepare(args, kwargs)[0].text

    def compile(self, /, *args: Any, **kwargs: Any) -> None:
        """Does now the compiling that a call with these arguments would."""
        _load(self.to_mlir(*args, **kwargs), _get_target())

    def fill(self, out: Any, /, *args: Any, **kwargs: Any) -> None:
        """Calls the function, and puts the numbers in its result into a NumPy array."""
        if type(out).__name__ != "ndarray":
            raise TileTypeError(f"expected a NumPy array to fill, got {type(out).__name__}")
        numbers = list_numbers(self(*args, **kwargs))
        if len(numbers) != out.size:
            raise TileValueError(f"expected a result of {out.size} numbers, got {len(numbers)}")
        out.flat[:] = numbers

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        if not self._parallel_function:
            (function,) = args
            return parallel(function, heap_bytes=self._heap_bytes, stack_bytes=self._stack_bytes)
        program, arguments = self._prepare(args, kwargs)
        code = _load(program.text, _get_target())
        classes = list(program.module.constructors)
        try:
            heap = mmap.mmap(
                -1, self._heap_bytes, mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS | _NO_RESERVE
            )
        except OSError as error:
            raise MemoryError(f"cannot set aside heap_bytes: {error.strerror}") from None
        address = ctypes.addressof(ctypes.c_char.from_buffer(heap))
        writer = Writer({kind: tag for tag, kind in enumerate(classes)}, memoryview(heap), address)
        words = []
        for (name, value), kind in zip(arguments.items(), program.passed, strict=True):
            try:
                words += writer.write(value, kind)
            except TileTypeError as error:
                raise TileTypeError(f"argument '{name}': {error.message}") from None
        words += [0] * len(list_words(program.type.result))
        room = address + writer.used, len(heap) - writer.used, self._stack_bytes
        words, failure, self.heap_bytes_used = code.call(words, *room)
        if failure:
            exception, *message, file, line = failure.split("\x1f")
            raise getattr(builtins, exception)(f"{''.join(message)} ({file}:{line})".lstrip())
        return Reader(classes).read(words, program.type.result)
