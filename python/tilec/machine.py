"""Machines as trees: finding one, measuring it, and simulating work on it."""

import functools
import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, NamedTuple, get_args

from . import _native
from ._errors import TileTypeError, TileValueError

__all__ = ["Machine", "Simulated", "calibrate", "default", "discover", "load", "simulate"]

Schedule = Literal["lock-step", "free", "gated"]


class Machine:
    """A tree of ranks, memories, caches and workers, in the form that docs/machines.md gives."""

    def __init__(self, description: Mapping[str, Any] | str, name: str = "the machine") -> None:
        """`description` is JSON, or what `json.loads` makes of it. `name` is for errors."""
        try:
            self._text = description if isinstance(description, str) else json.dumps(description)
        except TypeError as error:
            raise TileTypeError(f"expected what JSON can hold in {name}: {error}") from None
        _native.check_machine(self._text, name)

    def to_dict(self) -> dict[str, Any]:
        return dict(json.loads(self._text))

    def count_saturating(self, on_gpu: bool = False) -> int:
        """How many cores, or multiprocessors, it takes to saturate the first main memory."""
        return _native.count_saturating(self._text, on_gpu)

    def save(self, path: str | os.PathLike[str]) -> None:
        Path(path).write_text(self._text, encoding="utf-8")

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Machine) and self._text == other._text

    def __hash__(self) -> int:
        return hash(self._text)

    def __repr__(self) -> str:
        return f"Machine({self.to_dict()})"


def load(path: str | os.PathLike[str]) -> Machine:
    return Machine(Path(path).read_text(encoding="utf-8", errors="replace"), os.fspath(path))


def discover() -> Machine:
    """What this process may use, with no measurements. Under MPI, every rank must call it."""
    return Machine(_native.discover_machine())


def calibrate(machine: Machine | None = None) -> Machine:
    """Measures `machine`, or what `discover` finds. Under MPI, every rank must call it."""
    return Machine(_native.calibrate(_check(machine or discover())._text))


@functools.cache
def _find(path: str | None, is_local: bool) -> Machine:
    if path:
        return load(path)
    return Machine(_native.get_local_machine()) if is_local else discover()


def default() -> Machine:
    """The file that TILEC_MACHINE names, or else what `discover` finds. Each is read once."""
    return _find(os.environ.get("TILEC_MACHINE"), False)


def _check(machine: object) -> Machine:
    if not isinstance(machine, Machine):
        raise TileTypeError(f"expected a tilec.machine.Machine, got {type(machine).__name__}")
    return machine


def _get_local(machine: Machine | None = None) -> Machine:
    """For what concerns one rank, and so must not wait for the others."""
    return _find(os.environ.get("TILEC_MACHINE"), True) if machine is None else _check(machine)


class Simulated(NamedTuple):
    seconds: float
    workers: int


def simulate(
    machine: Machine,
    schedule: Schedule,
    *,
    compute_seconds: float,
    memory_bytes: float,
    steps: int = 100,
    noise: float = 0.0,
    admit: int | None = None,
    on_gpu: bool = False,
    seed: int = 0,
    trace: str | os.PathLike[str] | None = None,
) -> Simulated:
    """Has each core, or each multiprocessor, compute and then move bytes in every step.

    `noise` is the mean delay of a compute phase, as a fraction of it. A gate admits `admit` workers
    of a domain, or as many as saturate it. `trace` is a file to write for Perfetto.
    """
    schedules = get_args(Schedule)
    if schedule not in schedules:
        raise TileValueError(f"expected a schedule among {schedules}, got {schedule!r}")
    workload = compute_seconds, memory_bytes, steps, noise, schedules.index(schedule), admit or 0
    seconds, workers, events = _native.simulate(
        _check(machine)._text, *workload, on_gpu, seed, bool(trace)
    )
    if trace:
        Path(trace).write_text(events, encoding="utf-8")
    return Simulated(seconds, workers)
