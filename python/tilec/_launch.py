"""Kernels, and the slow path of a launch. The fast path is in native/Launch.cpp."""

import dataclasses
import functools
import inspect
import sys
import threading
from collections.abc import Callable, Sequence
from types import FunctionType
from typing import TYPE_CHECKING, Any

from tilec import _dtypes, _frontend, _native, _records
from tilec._compiler import Program, compiler_timeout, get_architecture, postponing_forks
from tilec._errors import TileTypeError
from tilec._hints import ByTarget, Hint, Hints
from tilec._native import launch

if TYPE_CHECKING:
    from tilec._cost import Cost
    from tilec._explain import Explanation
    from tilec.machine import Machine

__all__ = ["ByTarget", "compiler_timeout", "kernel", "launch"]


class kernel:
    """Marks a function as a kernel, which `launch` runs once for each point of a grid.

    Write `@kernel`, or `@kernel(num_worker_warps=8)` to give hints. Each hint may be a `ByTarget`.
    On a GPU, `num_worker_warps` warps hold the tiles, shared memory holds the loads of `num_stages`
    trips of a loop, and `num_ctas` whether pairs of blocks share their loads. The other hints are
    checked, and do not change the code.

    Where the host launches a kernel that spawns, `max_depth` and `max_tasks` limit how deep tasks
    nest and how many there are at once. With `native_spawn`, CUDA launches them on a GPU.

    `desynchronize` drops the grid barriers that nothing needs, and lets `admit` blocks at a time
    into the phases that move memory: by default as many as saturate it, and with 0 all of them.
    """

    def __init__(
        self,
        function: Callable[..., None] | None = None,
        /,
        *,
        num_ctas: Hint = None,
        occupancy: Hint = None,
        opt_level: Hint = 3,
        num_worker_warps: Hint = None,
        num_stages: Hint = None,
        max_depth: int | None = None,
        max_tasks: int | None = None,
        native_spawn: bool = False,
        desynchronize: bool = False,
        admit: Hint = None,
    ) -> None:
        for_gpus = num_ctas, occupancy, opt_level, num_worker_warps, num_stages
        self._hints = Hints(*for_gpus, max_depth, max_tasks, native_spawn, desynchronize, admit)
        self._function: FunctionType | None = None
        if function is not None:
            self._wrap(function)

    def __call__(self, /, *args: Any, **kwargs: Any) -> "kernel":
        """Lets `kernel(hints)` be a decorator. A kernel itself cannot be called."""
        if self._function or kwargs or len(args) != 1:
            raise TileTypeError("a kernel cannot be called: use launch(stream, grid, kernel, args)")
        return kernel(args[0], **vars(self._hints))

    def __reduce__(self) -> str | tuple[Any, ...]:
        """Pickles a kernel by its name, as a function is."""
        name = getattr(self._function, "__qualname__", "")
        holder: object = sys.modules.get(self.__module__)
        for part in name.split("."):
            holder = getattr(holder, part, None)
        if holder is self:
            return name
        if isinstance(holder, kernel) and holder._function is self._function:
            return functools.partial(kernel.replace_hints, **vars(self._hints)), (holder,)
        return functools.partial(kernel, **vars(self._hints)), (self._function,)

    def replace_hints(self, **hints: Hint) -> "kernel":
        """Returns a kernel of the same function, with these hints in place of the earlier ones."""
        return kernel(self._function, **vars(self._hints.replace(**hints)))

    def explain(
        self,
        args: Sequence[object],
        target: str | None = None,
        *,
        grid: Sequence[int] | None = None,
        machine: "Machine | None" = None,
    ) -> "Explanation":
        """Shows how the kernel is compiled for `args`, without running it.

        `target` is "cpu" or an architecture such as "sm_90a", for which no GPU is needed. By
        default it is what a launch would compile for. Given a `grid`, it has the `cost` too.
        """
        from tilec._explain import explain

        cost = None if grid is None else self.predict(grid, args, target, machine=machine)
        return dataclasses.replace(explain(self._describe(args, target)[0]), cost=cost)

    def predict(
        self,
        grid: Sequence[int],
        args: Sequence[object],
        target: str | None = None,
        *,
        machine: "Machine | None" = None,
    ) -> "Cost":
        """How long a launch would take on `machine`, or on this one. Nothing is compiled or run."""
        from tilec._cost import predict_kernel

        program, slots = self._describe(args, target)
        return predict_kernel(program, grid, slots, machine)

    def _describe(self, args: Sequence[object], target: str | None) -> tuple[Program, list[int]]:
        """The program for a real processor, and the slots of its arguments."""
        outline, chosen, device, slots = _native.describe(None, self, args, target)
        architecture = target or get_architecture(chosen, device)
        if architecture == "interp":
            return self._describe(args, "cpu")
        return self._trace(self._add_defaults(args), outline, architecture)[0], slots

    def _wrap(self, function: Callable[..., None]) -> None:
        if not isinstance(function, FunctionType):
            raise TileTypeError(f"expected a Python function, got {type(function).__name__}")
        functools.update_wrapper(self, function, updated=())
        self._function = function
        self._parameters = _frontend.get_parameters(function)
        formals = [each.formal for each in self._parameters]
        self._set_signature(
            _native.Signature(
                formals, _dtypes.DType, _dtypes.is_dtype, _records.get_frozen_attributes
            )
        )

    def _set_signature(self, signature: _native.Signature) -> None:
        self._signature = signature
        # The fast path keeps these, by its own keys.
        self._variants: dict[bytes, tuple[object, ...]] = {}
        # Calls that differ may yet come to the same program.
        self._executables: dict[tuple[str, str, int], _native.Executable] = {}
        self._loading = threading.Lock()

    def _add_defaults(self, args: Sequence[object]) -> tuple[object, ...]:
        defaults = [each.default for each in self._parameters[len(args) :]]
        if len(args) > len(self._parameters) or any(d is inspect.Parameter.empty for d in defaults):
            names = ", ".join(each.formal.name for each in self._parameters)
            raise TileTypeError(f"expected the arguments ({names}), got {len(args)} arguments")
        return (*args, *defaults)

    def _trace(
        self, args: Sequence[object], outline: _frontend.Outline, architecture: str
    ) -> tuple[Program, tuple[object, ...]]:
        """Returns the program for these arguments, and the guards under which it stays valid."""
        assert self._function
        trace = _frontend.trace(self._function, args, outline, self._hints, architecture)
        facts = tuple(each.facts for each in outline if isinstance(each, _native.Description))
        return Program(trace.text, facts, architecture), tuple(map(tuple, trace.guards))

    def _specialize(
        self, args: Sequence[object], outline: _frontend.Outline, target: str, device: int
    ) -> tuple[_native.Executable, tuple[object, ...], object]:
        program, guards = self._trace(args, outline, get_architecture(target, device))
        key = program.key, target, device
        with postponing_forks(), self._loading:
            if key not in self._executables:
                self._executables[key] = _native.Executable.load(program.build(), target, device)
        return self._executables[key], guards, _frontend.MISSING
