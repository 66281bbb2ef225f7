"""The outline of a random kernel, and how to make it smaller."""

from dataclasses import dataclass, replace
from random import Random

from harness import LAYOUTS

ODD_EXTENTS = (1, 2, 3, 5, 7, 9, 12, 13, 17, 24, 31, 33, 40, 65, 96, 100)
# What vectors and tensor cores take.
ROUND_EXTENTS = (8, 16, 16, 32, 32, 48, 64, 64, 64, 128)
ALIGNED_LAYOUTS = ("padded", "padded", "padded", "dense", "transposed")
GRIDS = ((1, 1), (2, 1), (3, 1), (2, 2), (1, 3), (5, 1), (4, 2), (6, 3))


@dataclass(frozen=True)
class Step:
    """A statement, whose every choice follows from its seed. A branch or loop has a body."""

    seed: int
    body: "tuple[Step, ...] | None" = None
    is_stream: bool = False


@dataclass(frozen=True)
class Plan:
    steps: tuple[Step, ...]
    # What tiles take their extents from.
    extents: tuple[int, ...]
    grid: tuple[int, int]
    warps: int | None
    # How arrays may lie in memory.
    layouts: tuple[str, ...]
    stages: int | None = None
    # Whether outputs are far larger than what is written, so that a CPU streams to them.
    is_roomy: bool = False
    cluster: int | None = None
    is_standalone: bool = False


def _make_steps(dice, count, depth):
    def make():
        nests = depth < 2 and dice.random() < 0.22
        body = _make_steps(dice, dice.randint(0, 4), depth + 1) if nests else None
        return Step(dice.getrandbits(48), body)

    return tuple(make() for _ in range(count))


def make_plan(seed):
    dice = Random(seed)
    steps = _make_steps(dice, dice.choice((1, 2, 2, 3, 3, 4, 4, 5, 6, 10)), 0)
    choices = dice.choice((ODD_EXTENTS, ROUND_EXTENTS, ROUND_EXTENTS + ODD_EXTENTS))
    layouts = (*LAYOUTS, *ALIGNED_LAYOUTS)
    # The fastest paths ask for so much that chance alone would seldom find them.
    if dice.random() < 0.2:
        loop = Step(dice.getrandbits(48), _make_steps(dice, dice.choice((0, 0, 1, 2)), 1))
        steps, choices, layouts = (loop, *steps[:2]), (32, 64, 64, 64, 64, 128), ALIGNED_LAYOUTS
    elif dice.random() < 0.25:
        steps = (Step(dice.getrandbits(48), is_stream=True), *steps[: dice.choice((0, 0, 1))])
        if dice.random() < 0.8:
            choices, layouts = (32, 64, 64, 64, 128, 128), ALIGNED_LAYOUTS
    return Plan(
        steps=steps,
        extents=tuple(dice.choices(choices, k=3)),
        grid=dice.choice(GRIDS),
        warps=dice.choice((None, None, None, None, 1, 2, 4, 8)),
        layouts=layouts,
        stages=dice.choice((None, None, None, None, None, 1, 2, 3)),
        is_roomy=dice.random() < 0.08,
        cluster=dice.choice((None, 2)),
        is_standalone=dice.random() < 0.2,
    )


def _shorten(steps):
    for place, step in enumerate(steps):
        before, after = steps[:place], steps[place + 1 :]
        yield before + after
        if step.body:
            yield before + step.body + after
            yield from ((*before, replace(step, body=body), *after) for body in _shorten(step.body))


def _simplify(plan):
    yield from (replace(plan, steps=steps) for steps in _shorten(plan.steps))
    yield from (replace(plan, grid=(1, 1)), replace(plan, warps=None), replace(plan, stages=None))
    yield from (replace(plan, layouts=("dense",)), replace(plan, is_roomy=False))
    yield from (replace(plan, cluster=None), replace(plan, is_standalone=False))
    for place, extent in enumerate(plan.extents):
        for smaller in sorted({n for n in (1, 2, 8, extent // 2) if 0 < n < extent}):
            extents = (*plan.extents[:place], smaller, *plan.extents[place + 1 :])
            yield replace(plan, extents=extents)


def shrink(plan, fails):
    """A plan that still `fails`, and that no single simplification of it does."""
    while smaller := next((p for p in _simplify(plan) if p != plan and fails(p)), None):
        plan = smaller
    return plan
