"""How long a launch or a program will take."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from . import _native
from ._compiler import Program
from ._errors import Position
from .machine import Machine, _get_local


def _spell(seconds: float) -> str:
    scale, unit = (1, "s") if seconds >= 1 else (1e3, "ms") if seconds >= 1e-3 else (1e6, "us")
    return f"{seconds * scale:.3g} {unit}"


@dataclass(frozen=True)
class Cost:
    seconds: float
    # The resource that takes the longest.
    bound: str
    # What each would take alone: launch, compute, cache, memory, barrier and link.
    resources: Mapping[str, float]
    # Whether control or sizes depend on data, and so were guessed at.
    is_guess: bool
    # Those of a program.
    steps: tuple["Step", ...] = ()

    def __str__(self) -> str:
        summary = f"{_spell(self.seconds)}, bound by {self.bound}"
        summary += " (a guess: it depends on data)" * self.is_guess
        return "\n".join([summary, *map(str, self.steps)])


@dataclass(frozen=True)
class Step:
    """All the runs of one operation of a program; inside a pardo, those of the slowest child."""

    name: str
    # How many pardos are around it.
    depth: int
    # Innermost first.
    positions: tuple[Position, ...]
    cost: Cost

    def __str__(self) -> str:
        place = "".join(f" ({Path(each.file).name}:{each.line})" for each in self.positions[:1])
        return f"{'  ' * (self.depth + 1)}{self.name}{place}: {self.cost}"


def _convert(cost: _native.Cost, steps: tuple[Step, ...] = ()) -> Cost:
    return Cost(cost.seconds, cost.get_bound(), cost.resources, cost.is_guess, steps)


def predict_kernel(
    program: Program, grid: Any, slots: Sequence[int], machine: Machine | None
) -> Cost:
    on_gpu = program.architecture.startswith("sm_")
    return _convert(
        _native.predict_kernel(program.text, grid, slots, _get_local(machine)._text, on_gpu)
    )


def predict_program(text: str, slots: Sequence[int], session: _native.Session) -> Cost:
    total, found = _native.predict_program(text, slots, session)
    steps = (
        Step(name, depth, tuple(Position(*place) for place in places), _convert(cost))
        for name, depth, places, cost in found
    )
    return _convert(total, tuple(steps))
