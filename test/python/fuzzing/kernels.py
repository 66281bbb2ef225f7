"""A random kernel's source and arguments, as they are written."""

import contextlib
import hashlib
import math
from dataclasses import dataclass, replace
from random import Random

import numpy as np

from harness import Array, output

from .values import (
    EXACT,
    FLOATS,
    SMALL,
    STORAGE_FLOATS,
    Position,
    Value,
    element_of,
    numpy_dtype,
)

MAX_ELEMENTS = 8192
MAX_TRIPS = 6


@dataclass
class Memory:
    """An argument that is an array."""

    name: str
    dtype: str
    array: Array
    bound: int | None = None
    # How far its elements may be from the interpreter's, in units of the last place.
    ulps: int = 0

    def __str__(self):
        return self.name

    @property
    def numpy(self):
        return self.array.bits.view(numpy_dtype(self.dtype))


class Kernel:
    def __init__(self, plan):
        self.plan, self.blocks = plan, math.prod(plan.grid)
        self.lines, self.indent = [], 1
        self.memories, self.numbers = [], {}
        # The values in scope, by a key that does not depend on other steps.
        self.pool, self.used, self.counters = {}, set(), []
        self.inputs, self.scratch = {}, {}
        self.dice, self.seed, self.count = Random(0), 0, 0
        self.names = 0
        self.emit("b = ct.bid(0) + ct.num_blocks(0) * ct.bid(1)")

    @property
    def source(self):
        parameters = ", ".join([*map(str, self.memories), *self.numbers])
        hints = f"num_worker_warps={self.plan.warps}, num_stages={self.plan.stages}"
        header = f"@ct.kernel({hints}, num_ctas={self.plan.cluster})\ndef kernel({parameters}):"
        header += "  # Standalone on a GPU." * self.plan.is_standalone
        return "\n".join([header, *self.lines, ""])

    @property
    def arguments(self):
        return [*(memory.numpy for memory in self.memories), *self.numbers.values()]

    # Choices

    @contextlib.contextmanager
    def step(self, seed):
        before = self.dice, self.seed, self.count
        self.dice, self.seed, self.count = Random(seed), seed, 0
        yield
        self.dice, self.seed, self.count = before

    def chance(self, probability):
        return self.dice.random() < probability

    def one(self, *choices):
        # One draw whatever the number of choices, so that later choices stay as a plan shrinks.
        return choices[int(self.dice.random() * len(choices))]

    def between(self, least, most):
        return least + int(self.dice.random() * (most - least + 1))

    def make_key(self):
        self.count += 1
        return self.seed, self.count

    def choose(self, candidates):
        """The key of one of them. Dropping any of the others does not change which."""
        salt = self.make_key()
        return max(
            candidates,
            key=lambda key: hashlib.md5(repr((salt, key)).encode()).digest(),
            default=None,
        )

    def shape(self, rank=None):
        rank = self.one(1, 2, 2, 2, 2, 3) if rank is None else rank
        shape = [self.one(*self.plan.extents) for _ in range(rank)]
        while math.prod(shape) > MAX_ELEMENTS:
            shape[0] = max(shape[0] // 4, 1)
            shape[1] = shape[1] if shape[0] > 1 else max(shape[1] // 2, 1)
        return tuple(shape)

    def number(self, most):
        name = f"n{len(self.numbers)}"
        self.numbers[name] = self.between(0, most)
        return Position(name, self.numbers[name])

    def position(self):
        grid = [Position(f"ct.bid({axis})", self.plan.grid[axis] - 1) for axis in (0, 1)]
        kind = self.one("zero", "grid", "grid", "number", "counter", "counter", "data")
        if kind == "counter" and self.counters:
            return self.one(*self.counters)
        if kind == "data" and (key := self.choose(self.pool)):
            value = self.convert(self.use(key), "int32")
            return Position(f"({value}[{', '.join('0' * len(value.shape)) or '()'}] & 3)", 3)
        if kind == "number":
            return self.number(2)
        return Position("0", 0) if kind == "zero" else self.one(*grid)

    # Statements

    def emit(self, line):
        self.lines.append("    " * self.indent + line)

    def name(self, prefix="v"):
        self.names += 1
        return f"{prefix}{self.names}"

    def let(self, code, dtype, shape, bound=None):
        value = Value(self.name(), dtype, tuple(shape), bound if dtype in EXACT else None)
        self.emit(f"{value} = {code}")
        return value

    def like(self, model, code, **changes):
        changed = replace(model, **changes)
        return self.let(code, changed.dtype, changed.shape, changed.bound)

    def offer(self, value):
        """Lets later steps use it."""
        self.pool[self.make_key()] = value

    def use(self, key):
        self.used.add(key)
        return self.pool[key]

    # Arrays

    def add_output(self, dtype, shape, ulps=0, layout=None):
        array = output(element_of(dtype), shape, layout or self.one(*self.plan.layouts))
        self.memories.append(Memory(self.name("out"), dtype, array, ulps=ulps))
        return self.memories[-1]

    def add_input(self, dtype, shape, *, small):
        memory = self.add_output(dtype, shape)
        memory.name, memory.array.writable = memory.name.replace("out", "a"), False
        numbers = np.random.default_rng(self.dice.getrandbits(32))
        if dtype == "bool_":
            values = numbers.integers(0, 2, shape)
        elif small:
            values, memory.bound = numbers.integers(-SMALL, SMALL + 1, shape), SMALL
        elif dtype in EXACT:
            special = numbers.choice([np.nan, np.inf, -np.inf, -0.0, 1e-7, 1e-40, 3e38], shape)
            rarity = self.one(0, 0, 0.01)
            values = np.where(numbers.random(shape) < rarity, special, numbers.normal(0, 4, shape))
        else:
            values = numbers.integers(-(2**63), 2**63, shape) >> numbers.integers(0, 64, shape)
        with np.errstate(all="ignore"):
            memory.numpy[...] = np.asarray(values).astype(memory.numpy.dtype)
        return memory

    # Conversions

    def arithmetic(self, value):
        if value.dtype in STORAGE_FLOATS:
            return self.convert(value, "float32")
        return self.convert(value, "int32") if value.dtype == "bool_" else value

    def convert(self, value, dtype):
        if value.dtype == dtype:
            return value
        if value.is_float and dtype in EXACT:
            fits = value.bound is not None and value.bound <= EXACT[dtype]
            bound = value.bound if fits else None
            return self.like(value, f"ct.{dtype}({value})", dtype=dtype, bound=bound)
        if value.dtype in ("int8", "uint8") and EXACT.get(dtype, 0) >= 256:
            return self.like(value, f"ct.{dtype}({value})", dtype=dtype, bound=255)
        if dtype in EXACT:
            # A conversion that rounds may fuse with a later one.
            return self.small(value, dtype, self.one(SMALL, min(EXACT[dtype], 200)))
        if value.is_float and dtype != "bool_":
            if value.bound is None:
                value = self.arithmetic(value)
                value = self.like(value, f"ct.where(abs({value}) < 200, {value}, 1)")
            value = self.like(value, f"ct.int32({value})", dtype="int32")
        return self.like(value, f"ct.{dtype}({value})", dtype=dtype)

    def small(self, value, dtype, bound=SMALL):
        """Something of `dtype` that follows from `value`; a float is whole and within `bound`."""
        if dtype not in EXACT or (value.bound is not None and value.bound <= bound):
            return self.convert(value, dtype)
        whole = self.convert(value, "int32")
        mask = (1 << bound.bit_length()) - 1
        code = f"ct.{dtype}(({whole} & {mask}) - {mask // 2})"
        return self.like(value, code, dtype=dtype, bound=mask - mask // 2)

    def fit(self, value, shape):
        """Something of `shape` that is made of the elements of `value`."""
        shape = tuple(shape)
        if value.shape == shape:
            return value
        if len(value.shape) == 2 and value.shape[::-1] == shape:
            return self.like(value, f"{value}.T", shape=shape)
        if math.prod(value.shape) == math.prod(shape):
            return self.like(value, f"{value}.reshape({shape})", shape=shape)
        extra = len(value.shape) - len(shape)
        kept = (1,) * -extra + value.shape[max(extra, 0) :]
        parts = ["-1"] * extra + ["None"] * -extra
        for have, wanted in list(zip(kept, shape, strict=True))[max(-extra, 0) :]:
            length = wanted if have >= wanted else 1
            start = self.between(0, have - length)
            parts.append(":" if have == length else f"{start}:{start + length}")
        code = f"ct.broadcast_to({value}[{', '.join(parts)}], {shape})"
        return self.like(value, code, shape=shape)


def is_summable(value, factor):
    """Whether `factor` times the value is still exact."""
    return value.dtype not in FLOATS or (
        value.bound is not None and value.bound * factor <= EXACT[value.dtype]
    )
