"""Programs of supersteps, which nest over ranks, GPUs, domains and cores. See docs/machines.md."""

import functools
import math
import os
from collections.abc import Callable, Sequence
from typing import Any

from . import _frontend, _launch, _native
from ._compiler import Program, get_architecture, postponing_forks
from ._cost import Cost, predict_program
from ._errors import TileRuntimeError, TileTypeError, TileValueError
from ._language.supersteps import (
    Parts,
    aggregate,
    children,
    copy,
    empty,
    exchange,
    gather,
    launch,
    levels,
    on_gpu,
    pardo,
    peers,
    position,
    scatter,
    workers,
    zeros,
)
from .machine import Machine, _check, default

__all__ = [
    "Parts",
    "aggregate",
    "children",
    "copy",
    "empty",
    "exchange",
    "gather",
    "launch",
    "levels",
    "on_gpu",
    "pardo",
    "peers",
    "position",
    "program",
    "rank",
    "ranks",
    "run",
    "scatter",
    "workers",
    "zeros",
]


def rank() -> int:
    """The number of this process among those that `mpirun` started; 0 without it."""
    return _native.get_rank()


def ranks() -> int:
    """How many processes `mpirun` started; 1 without it."""
    return _native.count_ranks()


@functools.lru_cache(16)
def _open_session(machine: Machine, target: str) -> _native.Session:
    return _native.Session(machine._text, target)


def _compile(text: str, architecture: str) -> bytes:
    with postponing_forks():
        return Program(text, (), architecture).build()


class _Placed(_launch.kernel):
    """A program on one machine, which finds its variants as a kernel does."""

    def __init__(self, source: "program", session: _native.Session) -> None:
        super().__init__(source._function)
        self.session = session
        self.nesting = _frontend.Nesting(source._has_peers, session.count_levels(source._has_peers))

    def trace(
        self, args: Sequence[object], outline: _frontend.Outline, target: str
    ) -> _frontend.Trace:
        """The kernels' hints are those for the machine's first GPU."""
        assert self._function
        gpu = self.session.get_gpu_target() or target
        try:
            kind, _, number = gpu.partition(":")
            is_numbered = kind == "cuda" and number.isdigit()
            architecture = get_architecture(*((kind, int(number)) if is_numbered else (gpu, 0)))
        except TileRuntimeError:
            # The GPU is only on paper.
            architecture = "sm_90a"
        return _frontend.trace(
            self._function, args, outline, self._hints, architecture, nesting=self.nesting
        )

    def _specialize(
        self, args: Sequence[object], outline: _frontend.Outline, target: str, device: int
    ) -> tuple[_native.Executable, tuple[object, ...], object]:
        trace = self.trace(args, outline, target)
        key = trace.text, "", 0
        with self._loading:
            if key not in self._executables:
                self._executables[key] = _native.load_program(trace.text, self.session, _compile)
        return self._executables[key], tuple(map(tuple, trace.guards)), _frontend.MISSING


class program:
    """Marks a function as a program, which `run` starts at the top of a machine.

    It is written as a kernel is, but launches kernels for its work. Under MPI, the arguments that
    count are rank 0's, and the ranks are the children. With `@program(peers=True)`, each rank has
    its own arguments, and the others are its peers.
    """

    def __init__(
        self, function: Callable[..., None] | None = None, /, *, peers: bool = False
    ) -> None:
        self._function, self._has_peers = function, bool(peers)
        if function is not None:
            _frontend.get_parameters(function)
            functools.update_wrapper(self, function, updated=())
        self._place = functools.lru_cache(16)(functools.partial(_Placed, self))

    def __call__(self, /, *args: Any, **kwargs: Any) -> "program":
        """Lets `program(peers=True)` be a decorator. A program itself cannot be called."""
        if self._function or kwargs or len(args) != 1:
            raise TileTypeError("a program cannot be called: use nested.run(program, args)")
        return program(args[0], peers=self._has_peers)

    def _place_on(self, machine: Machine | None) -> _Placed:
        chosen = default() if machine is None else _check(machine)
        return self._place(_open_session(chosen, os.environ.get("TILEC_TARGET") or "cpu"))

    def to_mlir(self, args: Sequence[object], machine: Machine | None = None) -> str:
        """The program's IR for these arguments, and for a machine of this many levels."""
        placed = self._place_on(machine)
        outline, target, _, _ = _native.describe(None, placed, args, None)
        return placed.trace(placed._add_defaults(args), outline, target).text

    def explain(self, args: Sequence[object], machine: Machine | None = None) -> Cost:
        """Predicts the time of a run, and of each step. `machine` need not be this one."""
        placed = self._place_on(machine)
        _, _, device, slots = _native.describe(None, placed, args, None)
        if device >= 0:
            raise TileValueError("expected a program's arrays to be on the host, got one on a GPU")
        return predict_program(self.to_mlir(args, machine), slots, placed.session)


def run(
    what: program,
    args: Sequence[object] = (),
    machine: Machine | None = None,
    *,
    timeout: float = 1800,
) -> None:
    """Runs a program on `machine`, or on `tilec.machine.default()`. Every rank must call it.

    The arrays are on the host. A rank fails if it waits `timeout` seconds for another.
    """
    is_valid = isinstance(timeout, int | float) and timeout > 0
    _native.prepare_run(timeout if is_valid else math.inf)
    # Finding the machine takes all the ranks, which then fail together.
    if machine is None and not os.environ.get("TILEC_MACHINE"):
        machine = default()
    try:
        if not isinstance(what, program) or not what._function:
            raise TileTypeError(
                f"expected a function marked as a program, got {type(what).__name__}"
            )
        if not is_valid:
            raise TileValueError(f"expected a positive number of seconds, got {timeout!r}")
        _native.launch(None, (1,), what._place_on(machine), args)
    except Exception as error:
        _native.abandon_run(str(error).encode(errors="replace").decode())
        raise
