"""Arguments for kernels: windows onto buffers whose other elements are watched."""

import math
from dataclasses import dataclass

import numpy as np

from . import elements
from .elements import FLOATS

LAYOUTS = ("exact", "dense", "padded", "odd", "transposed", "reversed", "stepped")

rng = np.random.default_rng(0)


def reseed():
    rng.bit_generator.state = np.random.default_rng(0).bit_generator.state


def poison_of(element):
    """Bits that a test is unlikely to compute; a NaN, for floats."""
    dtype = elements.bits_dtype_of(element)
    pattern = 0xFFF55B5B5B5B5B5B if element in FLOATS else 0x5B5B5B5B5B5B5B5B
    return dtype.type(0xFFA5 if element in ("f16", "bf16") else pattern >> 64 - 8 * dtype.itemsize)


class Array:
    """A window that is sliced and transposed like a NumPy array. Only `writable` may change."""

    def __init__(self, element, buffer, bits=None, suffix="", writable=False):
        self.element, self.buffer, self.suffix, self.writable = element, buffer, suffix, writable
        self.bits = buffer if bits is None else bits

    def _window(self, bits, suffix):
        return Array(self.element, self.buffer, bits, self.suffix + suffix, self.writable)

    def __getitem__(self, key):
        def spell(part):
            if not isinstance(part, slice):
                return str(part)
            return ":".join("" if n is None else str(n) for n in (part.start, part.stop, part.step))

        key = key if isinstance(key, tuple) else (key,)
        return self._window(self.bits[(*key, ...)], f"[{','.join(map(spell, key))}]")

    @property
    def T(self):
        return self._window(self.bits.T, ".T")

    @property
    def shape(self):
        return self.bits.shape

    @property
    def values(self):
        """A copy of the elements as they are now."""
        return elements.decode(self.element, self.bits)

    @property
    def f64(self):
        return self.values.astype(np.float64)

    @property
    def unwritten(self):
        return self.bits == poison_of(self.element)

    @property
    def type(self):
        return f"!tile.view<{'?x' * len(self.shape)}{self.element}>"


@dataclass
class Pointer:
    """The address of a window's first element."""

    array: Array

    @property
    def type(self):
        return f"!tile.ptr<{self.array.element}>"


@dataclass
class Scalar:
    type: str
    value: object


def output(element, shape, layout="dense"):
    """A writable window full of poison. Every layout but "exact" has guards around it."""
    shape = tuple(shape)
    poison = poison_of(element)

    def cut(extents, *key):
        whole = Array(element, np.full(extents, poison), writable=True)
        return whole[key] if key else whole

    if layout == "exact":
        return cut(shape)
    if not shape:
        return cut((3,), 1)
    if layout == "dense":
        # As many guard rows as keep the window aligned.
        guard = 64 // math.gcd(64, math.prod(shape[1:]) * poison.itemsize)
        return cut((shape[0] + 2 * guard, *shape[1:]), slice(guard, guard + shape[0]))
    if layout == "padded":
        *outer, last = shape
        rows = (slice(1, n + 1) for n in outer)
        return cut((*(n + 2 for n in outer), last // 16 * 16 + 48), *rows, slice(16, 16 + last))
    if layout == "odd":
        starts = [2] * (len(shape) - 1) + [1]
        key = (slice(start, start + n) for start, n in zip(starts, shape, strict=True))
        return cut([(n + 3) | 1 for n in shape], *key)
    if layout == "transposed":
        return output(element, shape[::-1], "padded").T
    if layout == "reversed":
        return output(element, shape, "dense")[(slice(None, None, -1),) * len(shape)]
    assert layout == "stepped", layout
    return cut([2 * n + 1 for n in shape], *(slice(1, None, 2) for _ in shape))


def place(element, values, layout="exact", writable=False):
    """A window that holds `values`, rounded to `element`."""
    array = output(element, np.shape(values), layout)
    array.bits[...] = elements.encode(element, values)
    array.writable = writable
    return array


def random(element, shape, layout="exact", limit=None, writable=False):
    """Whole numbers within ±limit if one is given; otherwise normal floats, or any integers."""
    if element == "i1":
        values = rng.integers(0, 2, shape)
    elif limit is not None:
        values = rng.integers(-limit, limit + 1, shape)
    elif element in FLOATS:
        values = rng.standard_normal(shape)
    else:
        values = rng.integers(-(2**63), 2**63, shape)
    return place(element, values, layout, writable)
