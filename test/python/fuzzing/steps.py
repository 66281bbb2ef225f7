"""From a plan to a kernel: the kinds of steps, and those that hold others."""

import contextlib

from . import accesses, operations
from .accesses import mask, operand, store
from .kernels import MAX_TRIPS, Kernel
from .streams import stream
from .values import EXACT, SMALL, Position

SIMPLE_STEPS = {
    accesses.load: 3,
    accesses.gather: 3,
    accesses.load_scratch: 2,
    accesses.store_scratch: 4,
    accesses.update_scratch: 1,
    accesses.accumulate: 1,
    operations.make: 1,
    operations.convert: 3,
    operations.unary: 2,
    operations.binary: 8,
    operations.compare: 2,
    operations.select: 3,
    operations.inexact: 1,
    operations.reshape: 2,
    operations.permute: 3,
    operations.broadcast: 2,
    operations.slice_: 2,
    operations.update: 1,
    operations.concatenate: 2,
    operations.windows: 3,
    operations.roll: 1,
    operations.take: 1,
    operations.reduce: 5,
    operations.scan: 2,
    operations.dot: 6,
}


def _run(k, steps):
    for step in steps:
        with k.step(step.seed):
            if step.is_stream:
                stream(k)
            elif step.body is not None:
                k.one(_loop, _loop, _loop, _branch)(k, step.body)
            elif value := k.dice.choices([*SIMPLE_STEPS], [*SIMPLE_STEPS.values()])[0](k):
                k.offer(value)


def _store_unused(k, outside):
    """Makes every value count towards some result."""
    for key, value in list(k.pool.items()):
        with k.step(hash(key)):
            if key not in outside and (key not in k.used or k.chance(0.1)):
                store(k, value)


@contextlib.contextmanager
def _block(k, heading):
    outside = k.pool.copy()
    k.emit(heading)
    k.indent += 1
    k.emit("pass")
    yield
    _store_unused(k, outside)
    k.indent -= 1
    k.pool = outside


def _condition(k):
    if k.chance(0.3):
        return mask(k, ())
    return f"({k.position()} + {k.number(3)}) % {k.one(2, 3)} != 0"


def _branch(k, body):
    result = operand(k)
    result = k.like(result, str(result), bound=None)
    split = k.between(0, len(body))
    for heading, steps in ((f"if {_condition(k)}:", body[split:]), ("else:", body[:split])):
        with _block(k, heading):
            _run(k, steps)
            if k.chance(0.7):
                k.emit(f"{result} = {k.convert(operand(k, result.shape), result.dtype)}")
    k.offer(result)
    if k.chance(0.1):
        k.emit(f"if {_condition(k)} and b > 0: return")


def _carry(k):
    """A variable for a loop, and a function that gives code for its next value."""
    if k.chance(0.55):
        element, dtype = k.one(*operations.PRODUCTS)
        shape = operations.product_shape(k)
        room = min(EXACT.get(dtype, 0) - SMALL, 2**14) // MAX_TRIPS
        start = k.small(operand(k, shape), dtype) if k.chance(0.3) else None
        code = str(start or f"ct.zeros({shape}, ct.{dtype})")
        total = k.let(code, dtype, shape, SMALL + room * MAX_TRIPS)

        def add_product():
            scaled = total
            if k.chance(0.2):
                signs = f"ct.where({mask(k, (shape[-2], 1))}, 1, -1).astype(ct.{dtype})"
                scaled = k.like(total, f"{total} * {signs}")
            return operations.multiply(k, element, scaled, room)[0]

        return total, add_product
    return _carry_from(k, k.arithmetic(operand(k)))


def _carry_from(k, start):
    value = k.like(start, str(start), bound=None)

    def combine():
        other = k.convert(operand(k, value.shape), value.dtype)
        return k.one(
            f"{value} + {other}", f"{other} - {value}", f"ct.maximum({value}, {other})", other
        )

    return value, combine


def _loop(k, body):
    carried = []
    for number in range(k.one(0, 1, 1, 1, 1, 2, 2, 3)):
        with k.step(k.seed + 1 + number):
            carried.append(_carry(k))
    has_twins = bool(carried) and k.chance(0.2)
    if has_twins:
        carried.append(_carry_from(k, carried[-1][0]))
    most = MAX_TRIPS if not k.counters else 3
    fixed = k.between(1, most)
    trips = k.number(most) if k.chance(0.7) else Position(str(fixed), fixed)
    if k.chance(0.15):
        trips = Position(f"(b + {trips}) % {most}", most - 1)
    counter = Position(k.name("i"), max(trips.most - 1, 0))
    start = k.number(2) if k.chance(0.2) else k.one(0, 0, 0, 1)
    heading = k.one(
        *[f"for {counter} in range({start}, {trips}):"] * 6,
        f"for {counter} in range({start}, {trips}, 2):",
        f"for {counter} in range({trips} - 1, -1, -1):",
        f"while {counter} + 1 < {trips}:",
    )
    if heading.startswith("while"):
        k.emit(f"{counter} = -1")
    k.counters.append(counter)
    with _block(k, heading):
        if heading.startswith("while"):
            k.emit(f"{counter} += 1")
        for value, _ in carried:
            key = k.make_key()
            if k.chance(0.4):
                k.pool[key] = value
                k.used.add(key)
        _run(k, body)
        if k.chance(0.12):
            k.emit(f"if {_condition(k)}: {k.one('break', 'continue')}")
        following = []
        for number, (value, compute) in enumerate(carried):
            with k.step(k.seed - 1 - number):
                following.append(k.like(value, compute()))
        for (value, _), after in zip(carried, following, strict=True):
            k.emit(f"{value} = {after}")
    k.counters.pop()
    for value, _ in carried:
        k.offer(value)
    if has_twins:
        _choose_between(k, carried[-1][0], carried[-2][0])


def _choose_between(k, first, second):
    """Values that live together then meet in one variable, and may be given one buffer."""
    result = k.like(first, str(first))
    with _block(k, f"if {_condition(k)}:"):
        k.emit(f"{result} = {second}")
        k.emit(f"for _ in range({k.number(2)}): {result} = {result} + {result}")
    k.offer(result)


def write(plan):
    k = Kernel(plan)
    _run(k, plan.steps)
    _store_unused(k, {})
    return k
