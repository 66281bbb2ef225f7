"""Loops that stream tiles through several products, as layers and attention do."""

from .accesses import iota, load
from .kernels import MAX_TRIPS
from .values import EXACT, SMALL, STORAGE_FLOATS, Position

ELEMENTS = (*["float16", "bfloat16"] * 4, "int8", "float32", *STORAGE_FLOATS)


def _count_trips(k):
    """They may differ between blocks."""
    most = k.plan.grid[0] - 1
    return k.one(
        *[k.number(MAX_TRIPS)] * 2,
        Position(f"min(ct.bid(0) + {k.between(0, 1)}, {MAX_TRIPS})", min(most + 1, MAX_TRIPS)),
        Position(f"(ct.bid(1) + {k.between(1, 3)}) % {MAX_TRIPS}", MAX_TRIPS - 1),
    )


def _cut(k, scores, row, step):
    """Masks scores by their positions, so that some tiles stay whole."""
    m, n = scores.shape
    rows, columns = (
        f"({at} * {extent} + {iota(k, (m, n), axis)})"
        for axis, (at, extent) in enumerate([(row, m), (step, n)])
    )
    limit = k.one(f"{rows} + {k.one(0, 1, -1, n)}", f"{k.number(3 * n)}", f"{rows} * 2 - {n}")
    # The last wraps in some tiles.
    kept = k.one(f"{columns} < {limit}", f"{limit} >= {columns}", f"ct.int8({columns}) < 100")
    if k.chance(0.3):
        kept = f"({kept}) {k.one('&', '|')} ({columns} > {rows} - {k.between(0, 2 * n)})"
    return k.like(
        scores, k.one(f"ct.where({kept}, {scores}, 1)", f"ct.where(~({kept}), 2, {scores})")
    )


def stream(k):
    element = k.one(*ELEMENTS)
    dtype = "float32" if element in EXACT else "int32"
    m, n, d = (min(k.one(*k.plan.extents), 128) for _ in range(3))
    grid = [Position(f"ct.bid({axis})", k.plan.grid[axis] - 1) for axis in (0, 1)]
    row, column = k.one(
        grid, grid, grid[::-1], (Position("(ct.bid(0) // 2)", grid[0].most), grid[1])
    )
    trips, zero = _count_trips(k), Position("0", 0)
    step = Position(k.name("i"), max(trips.most - 1, 0))
    fast, plain = f"use_fast_acc={k.chance(0.5)}", k.chance(0.7)

    def factor(shape, *positions):
        tile = load(k, element, shape, small=True, positions=positions, plain=plain)
        return k.small(k.convert(tile, "int32"), element) if k.chance(0.12) else tile

    def make_sum(shape):
        bound = 2 * SMALL**2 * max(n, d) * MAX_TRIPS
        return k.let(f"ct.zeros({shape}, ct.{dtype})", dtype, shape, bound)

    is_chained = k.chance(0.6)
    held = factor((m, d), row, zero) if is_chained else None
    sums = [make_sum((m, d if is_chained else n)) for _ in range(k.one(1, 1, 1, 2))]
    tops = make_sum((m, 1))
    k.emit(f"for {step} in range({k.one(0, 0, 0, 1)}, {trips}):")
    k.indent += 1
    if is_chained:
        scores = make_sum((m, n))
        scores = k.like(scores, f"ct.mma({held}, {factor((n, d), step, zero)}.T, {scores}, {fast})")
        scores = _cut(k, scores, row, step) if k.chance(0.6) else scores
        k.emit(f"{tops} = ct.maximum({tops}, ct.max({scores}, 1, keepdims=True))")
        code = f"{'ct.floor' * (element in EXACT)}({scores} - {tops})"
        left = k.small(k.like(scores, code, bound=2 * (scores.bound or 0)), element)
    else:
        left = factor((m, d), row, step)
    for total in sums:
        right = factor((n, d), step, zero) if is_chained else factor((d, n), step, column)
        if is_chained and k.chance(0.6):
            k.emit(f"{total} *= ct.{dtype}(ct.int32({tops}) % 2 * 2 - 1)")
        into = sums[0] if k.chance(0.2) else total
        k.emit(f"{into} = ct.mma({left}, {right}, {into}, {fast})")
    k.indent -= 1
    for value in (*sums, *[tops] * is_chained):
        k.offer(value)
