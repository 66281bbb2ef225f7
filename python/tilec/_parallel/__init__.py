"""Compiles pure, recursive Python to the fork dialect, and runs it. See docs/recursion.md."""

import dataclasses
import functools
import inspect
import os
from collections.abc import Callable
from pathlib import Path
from types import FunctionType
from typing import Any

from .. import _native
from .._compiler import postponing_forks
from .._errors import TileTypeError, TileValueError
from .._export import replace_file
from .._frontend import source
from .folding import fold, unfold
from .functions import Scope
from .program import Program
from .running import Limits, choose_target, load, run

__all__ = ["fold", "parallel", "unfold"]

# For each parameter, the function that it is given, if it is given one.
_Functions = tuple[FunctionType | None, ...]


@dataclasses.dataclass(frozen=True)
class Measures:
    # In calls and iterations: all of them, and the longest chain that must run in turn.
    work: int
    critical_path: int
    # Of an ordinary run.
    tasks: int
    most_at_once: int


class parallel:
    """Marks a pure function with annotations, which is then compiled when it is called.

    The function itself is `__wrapped__`. `heap_bytes`, `stack_bytes` and `threads` limit a call.
    """

    def __init__(
        self,
        function: Callable[..., Any] | None = None,
        /,
        *,
        heap_bytes: int | None = None,
        stack_bytes: int | None = None,
        threads: int | None = None,
    ) -> None:
        self._limits = Limits(heap_bytes, stack_bytes, threads)
        self._parallel_function = Scope.unwrap(function)
        self._programs: dict[_Functions, Program] = {}
        # Of the last call that returned, beyond its arguments.
        self.heap_bytes_used = 0
        if function is not None:
            if not self._parallel_function:
                raise TileTypeError(f"expected a Python function, got {type(function).__name__}")
            source.remember(self._parallel_function)
            functools.update_wrapper(self, self._parallel_function, updated=())

    def _bind(self, args: Any, kwargs: Any) -> tuple[FunctionType, _Functions, dict[str, Any]]:
        """Returns the function, those among its arguments, and the other arguments."""
        function = self._parallel_function
        if not function:
            raise TileTypeError("expected this decorator to be applied to a function first")
        bound = inspect.signature(function, follow_wrapped=False).bind(*args, **kwargs)
        bound.apply_defaults()
        given = tuple(map(Scope.unwrap, bound.arguments.values()))
        others = {name: value for name, value in bound.arguments.items() if not Scope.unwrap(value)}
        return function, given, others

    def _prepare(self, args: Any, kwargs: Any) -> tuple[Program, dict[str, Any]]:
        """Returns the program, and the arguments that it takes at run time."""
        function, given, others = self._bind(args, kwargs)
        program = self._programs.get(given)
        if not program or not all(holds() for holds in program.module.guards):
            # A lambda may be a new object on each call.
            if len(self._programs) >= 64:
                self._programs.clear()
            program = self._programs[given] = Program(function, given)
        return program, others

    def to_mlir(self, /, *args: Any, **kwargs: Any) -> str:
        """The IR that a call with these arguments would run."""
        return self._prepare(args, kwargs)[0].text

    def compile(self, /, *args: Any, **kwargs: Any) -> None:
        """Does now the compiling that a call with these arguments would."""
        program, arguments = self._prepare(args, kwargs)
        load(program.text, choose_target(arguments.values()))

    def export(
        self, path: str | os.PathLike[str], target: str, /, *args: Any, **kwargs: Any
    ) -> None:
        """Writes an object for "cpu", or PTX for an architecture, and a C header beside it.

        Both are named for the file. Of the sample arguments, only the functions are built in.
        """
        file = Path(path)
        suffix, kind = (".o", "obj") if target == "cpu" else (".ptx", "ptx")
        if file.suffix != suffix:
            raise TileValueError(f"expected a path that ends in {suffix}, got {str(file)!r}")
        text = Program(*self._bind(args, kwargs)[:2], file.stem).text
        outputs = {file.with_suffix(".h"): "header", file: kind}
        with postponing_forks():
            contents = [
                _native.compile_ahead([text], each, target, "", "") for each in outputs.values()
            ]
        for output, content in zip(outputs, contents, strict=True):
            replace_file(output, content)

    def measure(self, /, *args: Any, **kwargs: Any) -> Measures:
        """Calls the function twice, to see how parallel it is. The second call is far slower."""
        program, arguments = self._prepare(args, kwargs)
        if choose_target(arguments.values()) == "interp":
            raise TileValueError("the interpreter has no tasks to measure; choose another target")
        usual, split = (
            run(program, arguments, self._limits, lambda *_: None, what)[1]
            for what in (_native.Measure.TASKS, _native.Measure.PATH)
        )
        return Measures(split.work, split.critical_path, usual.tasks, usual.most_at_once)

    def fill(self, out: Any, /, *args: Any, **kwargs: Any) -> None:
        """Calls the function, and puts the numbers in its result into a NumPy array."""
        program, arguments = self._prepare(args, kwargs)
        _, outcome = run(
            program, arguments, self._limits, functools.partial(program.codec.fill, out)
        )
        self.heap_bytes_used = outcome.heap_bytes_used

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        if not self._parallel_function:
            (function,) = args
            return parallel(function, **dataclasses.asdict(self._limits))
        program, arguments = self._prepare(args, kwargs)
        result, outcome = run(program, arguments, self._limits, program.codec.read)
        self.heap_bytes_used = outcome.heap_bytes_used
        return result
