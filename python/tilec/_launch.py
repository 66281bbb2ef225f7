"""Kernels, and the slow path of a launch. The fast path is in native/Launch.cpp."""

import functools
import inspect
import threading
from collections.abc import Callable, Sequence
from types import FunctionType
from typing import TYPE_CHECKING, Any

from tilec import _dtypes, _frontend, _native
from tilec._compiler import Program, compiler_timeout, get_architecture
from tilec._errors import TileTypeError
from tilec._hints import ByTarget, Hint, Hints
from tilec._native import launch

if TYPE_CHECKING:
    from tilec._explain import Explanation

__all__ = ["ByTarget", "compiler_timeout", "kernel", "launch"]

Descriptions = Sequence[_native.Description | None]


class kernel:
    """Marks a function as a kernel, which `launch` runs once for each point of a grid.

    Write `@kernel`, or `@kernel(num_worker_warps=8)` to give hints. Each hint may be a `ByTarget`.
    `num_worker_warps` is the number of a GPU's warps that hold the tiles. The other hints are
    checked, and do not change the code.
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
    ) -> None:
        self._hints = Hints(num_ctas, occupancy, opt_level, num_worker_warps)
        self._function: FunctionType | None = None
        if function is not None:
            self._wrap(function)

    def __call__(self, /, *args: Any, **kwargs: Any) -> "kernel":
        """Lets `kernel(hints)` be a decorator. A kernel itself cannot be called."""
        if self._function or kwargs or len(args) != 1:
            raise TileTypeError("a kernel cannot be called: use launch(stream, grid, kernel, args)")
        return kernel(args[0], **vars(self._hints))

    def replace_hints(self, **hints: Hint) -> "kernel":
        """Returns a kernel of the same function, with these hints in place of the earlier ones."""
        return kernel(self._function, **vars(self._hints.replace(**hints)))

    def explain(self, args: Sequence[object], target: str | None = None) -> "Explanation":
        """Shows how the kernel is compiled for `args`, without running it.

        `target` is "cpu" or an architecture such as "sm_90a", for which no GPU is needed. By
        default it is what a launch would compile for.
        """
        from tilec._explain import explain

        descriptions, chosen, device, _ = _native.describe(None, self, args, target)
        architecture = target or get_architecture(chosen, device)
        if architecture == "interp":
            return self.explain(args, "cpu")
        return explain(self._trace(self._add_defaults(args), descriptions, architecture)[0])

    def _wrap(self, function: Callable[..., None]) -> None:
        if not isinstance(function, FunctionType):
            raise TileTypeError(f"expected a Python function, got {type(function).__name__}")
        functools.update_wrapper(self, function, updated=())
        self._function = function
        self._parameters = _frontend.get_parameters(function)
        self._signature = _native.Signature(_dtypes.DType)
        for each in self._parameters:
            scalar = each.scalar_dtype.name if each.scalar_dtype else None
            self._signature.add(each.name, each.is_constant, scalar, list(each.static_shape_dims))
        # The fast path keeps these, by its own keys.
        self._variants: dict[bytes, tuple[object, ...]] = {}
        # Calls that differ may yet come to the same program.
        self._executables: dict[tuple[str, str, int], _native.Executable] = {}
        self._loading = threading.Lock()

    def _add_defaults(self, args: Sequence[object]) -> tuple[object, ...]:
        defaults = [each.default for each in self._parameters[len(args) :]]
        if len(args) > len(self._parameters) or any(d is inspect.Parameter.empty for d in defaults):
            names = ", ".join(each.name for each in self._parameters)
            raise TileTypeError(f"expected the arguments ({names}), got {len(args)} arguments")
        return (*args, *defaults)

    def _trace(
        self, args: Sequence[object], descriptions: Descriptions, architecture: str
    ) -> tuple[Program, tuple[object, ...]]:
        """Returns the program for these arguments, and the guards under which it stays valid."""
        assert self._function
        types = list(map(_get_type, self._parameters, args, descriptions))
        trace = _frontend.trace(self._function, types, warps=self._hints.get_warps(architecture))
        facts = tuple(each.facts for each in descriptions if each)
        return Program(trace.text, facts, architecture), tuple(map(tuple, trace.guards))

    def _specialize(
        self, args: Sequence[object], descriptions: Descriptions, target: str, device: int
    ) -> tuple[_native.Executable, tuple[object, ...], object]:
        program, guards = self._trace(args, descriptions, get_architecture(target, device))
        key = program.key, target, device
        with self._loading:
            if key not in self._executables:
                self._executables[key] = _native.Executable.load(program.build(), target, device)
        return self._executables[key], guards, _frontend.MISSING


def _get_type(
    parameter: _frontend.Parameter, value: object, description: _native.Description | None
) -> _frontend.ArrayType | _frontend.ScalarType | _frontend.ConstantValue:
    if description is None:
        return _frontend.ConstantValue(value)
    dtype, extents = _dtypes.by_name(description.dtype), description.shape
    if extents is None:
        return _frontend.ScalarType(dtype)
    static = {axis % len(extents) for axis in parameter.static_shape_dims}
    shape = tuple(extent if axis in static else None for axis, extent in enumerate(extents))
    index_dtype = parameter.index_dtype or _dtypes.by_name("int32")
    if description.is_wide:
        index_dtype = _dtypes.by_name("int64")
    return _frontend.ArrayType(dtype, shape, index_dtype)
