"""Steps that read and write memory. No block touches what another writes, but by atomics."""

import math
from dataclasses import replace

import numpy as np

from .kernels import MAX_TRIPS
from .values import EXACT, FLOATS, IN_MEMORY, INTEGERS, SMALL, STORAGE_FLOATS, Position, numpy_dtype

STREAMED_BYTES = 32 << 20


def _tuple(items):
    return f"({''.join(f'{item}, ' for item in items)})"


def _padding(k, dtype):
    return k.one(False, True) if dtype == "bool_" else k.one(0, 0, 0, 0, 1)


def _ragged(k, extent, step):
    """An extent that tiles may overhang."""
    return max(extent - k.one(0, 0, 0, 0, 1, 8, k.between(0, step + 1)), 0)


def load(k, dtype=None, shape=None, *, small=None, along=None, positions=None, plain=False):
    """`along` is an axis that the innermost loop walks. TMA can make a `plain` load."""
    dtype, shape = dtype or k.one(*IN_MEMORY), k.shape() if shape is None else shape
    small = k.chance(0.6) if small is None else small
    if dtype in ("float8_e5m2", "tfloat32"):
        wide = load(k, "float32", shape, small=small, along=along, positions=positions, plain=plain)
        return k.convert(wide, dtype)
    positions = positions or [k.position() for _ in shape]
    if along is not None and k.counters and k.chance(0.9):
        positions[along] = k.counters[-1]
    extents = [(p.most + 1) * n for p, n in zip(positions, shape, strict=True)]
    extents = [
        max(n - k.one(0, 16), 16) if plain else _ragged(k, n, step)
        for n, step in zip(extents, shape, strict=True)
    ]
    order = list(range(len(shape)))
    if k.chance(0.25):
        k.dice.shuffle(order)
    same = [
        key
        for key, other in k.inputs.items()
        if (other.dtype, other.numpy.ndim) == (dtype, len(shape)) and (other.bound or not small)
    ]
    if (key := k.choose(same)) and k.chance(0.3):
        memory = k.inputs[key]
    else:
        stored = [extents[order.index(axis)] for axis in range(len(shape))]
        memory = k.inputs[k.make_key()] = k.add_input(dtype, stored, small=small)
    place = f"index={_tuple(positions)}"
    if k.chance(0.2) and not plain:
        halo = k.one(-1, 1, -8, 16, 3)
        place = (
            f"offset={_tuple(f'{p} * {n} + {halo}' for p, n in zip(positions, shape, strict=True))}"
        )
    options = f"order={tuple(order)}, padding_value={0 if plain else _padding(k, dtype)}"
    code = f"ct.load({memory}, {place}, shape={shape}, {options})"
    return k.let(code, dtype, shape, memory.bound)


def operand(k, shape=None):
    """A value that earlier steps made, or else a new one."""
    fitting = [key for key, value in k.pool.items() if value.shape == shape]
    fresh = [key for key in k.pool if key not in k.used]
    among = k.one(fitting, fitting, fresh, fresh, k.pool) or k.pool
    key = k.choose(among)
    if key is None or k.chance(0.15):
        return load(k, shape=shape)
    return k.use(key) if shape is None else k.fit(k.use(key), shape)


def mask(k, shape):
    if shape and k.chance(0.4):
        return f"({iota(k, shape, k.between(0, len(shape) - 1))} < {k.position()} * 5 + 3)"
    value = k.arithmetic(operand(k, shape))
    return f"({value} {k.one('<', '<=', '>', '>=', '==', '!=')} {k.one(0, 1, 2)})"


def iota(k, shape, axis):
    line = tuple(n if each == axis else 1 for each, n in enumerate(shape))
    return f"ct.arange({shape[axis]}, dtype=ct.int32).reshape({line})"


def _indices(k, shape, axis, extent):
    """Positions along an axis of an array, some of which lie outside it."""
    if k.chance(0.5):
        step = k.one(1, 1, 1, 2, -1)
        return f"({iota(k, shape, axis)} * {step} + {k.position()} * {k.one(1, shape[axis])})"
    source = k.convert(operand(k, k.one(shape, shape[-1:])), "int32")
    return f"ct.{k.one('int32', 'int64', 'int16')}({source} % {extent + 2} - 1)"


def gather(k):
    dtype, shape = k.one(*IN_MEMORY), k.shape()
    memory = k.add_input(dtype, [_ragged(k, 2 * n, n) for n in shape], small=k.chance(0.5))
    indices = [_indices(k, shape, axis, 2 * n) for axis, n in enumerate(shape)]
    indices[0] = f"ct.broadcast_to({indices[0]}, {shape})"
    options = f"mask={mask(k, shape) if k.chance(0.5) else None}"
    code = f"ct.gather({memory}, {_tuple(indices)}, {options}, padding_value={_padding(k, dtype)})"
    return k.let(code, dtype, shape, memory.bound)


def _storable(k, value):
    if value.dtype in STORAGE_FLOATS and value.dtype not in IN_MEMORY:
        value = k.convert(value, "float32")
    return value if value.shape else k.fit(value, (1,))


def store(k, value, ulps=0):
    """Gives the value an array of its own, with a part for each block."""
    value = _storable(k, value)
    index = [Position("b", k.blocks - 1), *[Position("0", 0)] * (len(value.shape) - 1)]
    if len(index) > 1 and k.chance(0.5):
        index[:2] = (Position(f"ct.bid({axis})", k.plan.grid[axis] - 1) for axis in (0, 1))
    elif len(index) > 1 and k.counters and k.chance(0.7):
        index[-1] = k.one(*k.counters)
    extents = [(p.most + 1) * n for p, n in zip(index, value.shape, strict=True)]
    extents = [max(_ragged(k, n, 2), (n + 1) // 2) for n in extents]
    layout = None
    if k.plan.is_roomy and len(k.memories) < 8:
        axis, layout = k.between(0, len(extents) - 1), "exact"
        extents[axis] = 1
        step = math.prod(extents) * np.dtype(numpy_dtype(value.dtype)).itemsize
        extents[axis] = STREAMED_BYTES // step + k.between(1, 20)
    memory = k.add_output(value.dtype, extents, ulps, layout)
    if not ulps and k.chance(0.1):
        for branch, stored in [
            ("if b % 2:", value),
            ("else:", k.convert(k.convert(value, "bool_"), value.dtype)),
        ]:
            k.emit(f"{branch} ct.store({memory}, {_tuple(index)}, {stored})")
        return None
    if k.chance(0.8):
        return k.emit(f"ct.store({memory}, {_tuple(index)}, {value})")
    indices = [
        f"{p} * {n} + {k.one('', f'{n - 1} - ')}{iota(k, value.shape, axis)}"
        for axis, (p, n) in enumerate(zip(index, value.shape, strict=True))
    ]
    chosen = mask(k, value.shape) if k.chance(0.6) else None
    return k.emit(f"ct.scatter({memory}, {_tuple(indices)}, {value}, mask={chosen})")


def _scratch(k):
    """One of two arguments that overlap, and of which each block has a matrix."""
    key = k.choose(k.scratch)
    if key is None or k.chance(0.1):
        dtype = k.one("int32", "int32", "float32", "float16", "bfloat16", "int8", "int64")
        side = max(k.plan.extents) + k.one(0, 3, 16)
        first = k.add_input(dtype, (k.blocks, side, side), small=True)
        first.array.writable = True
        every, back = slice(None), slice(None, None, -1)
        window = k.one(
            (every,), (every, slice(1, None)), (every, back), (every, every, slice(0, None, 2))
        )
        k.memories.append(replace(first, name=k.name("alias"), array=first.array[window]))
        key = k.make_key()
        k.scratch[key] = k.memories[-2:]
    return k.one(*k.scratch[key])


def _scratch_place(k):
    offsets = (k.one(0, 0, 1, -2, f"{k.position()} * {k.one(1, 8)}") for _ in range(2))
    return f"offset={_tuple(['b', *offsets])}, order={k.one((0, 1, 2), (0, 1, 2), (0, 2, 1))}"


def load_scratch(k):
    memory, shape = _scratch(k), k.shape(2)
    code = f"ct.load({memory}, {_scratch_place(k)}, shape={(1, *shape)}, padding_value=0)[0]"
    return k.let(code, memory.dtype, shape, SMALL)


def store_scratch(k):
    memory = _scratch(k)
    value = k.small(operand(k, k.shape(2)), memory.dtype)
    k.emit(f"ct.store({memory}, {_scratch_place(k)}, tile={value}[None])")
    return load_scratch(k) if k.chance(0.7) else None


def update_scratch(k):
    """An atomic operation on distinct elements, whose result is then specified."""
    memory, shape = _scratch(k), k.shape(2)
    if memory.dtype not in ("int32", "int64", "float32"):
        return load_scratch(k)
    value = k.small(operand(k, shape), memory.dtype)
    kind = k.one("xchg", "max", "min", "add" if memory.dtype in INTEGERS else "xchg")
    indices = _tuple(["b", iota(k, shape, 0), f"{iota(k, shape, 1)} + {k.position()}"])
    order = f"memory_order=ct.MemoryOrder.{k.one('RELAXED', 'ACQ_REL')}"
    code = f"ct.atomic_{kind}({memory}, {indices}, {value}, mask={mask(k, shape)}, {order})"
    return k.like(value, code, bound=SMALL)


def accumulate(k):
    """All blocks update the same few elements."""
    dtype = k.one("int32", "int64", "uint32", "uint64", "float32", "float64")
    value = k.small(operand(k), dtype)
    kinds = ["max", "min", *(("and", "or", "xor") if dtype in INTEGERS else ())]
    updates = k.blocks * math.prod(value.shape) * MAX_TRIPS ** len(k.counters)
    if dtype not in FLOATS or SMALL * (updates + 1) <= EXACT[dtype]:
        kinds += ["add", "add"]
    memory = k.add_input(dtype, (k.one(1, 7, 40),), small=True)
    memory.array.writable = True
    bins = k.convert(operand(k, value.shape), "int32")
    order = "memory_order=ct.MemoryOrder.RELAXED"
    k.emit(f"ct.atomic_{k.one(*kinds)}({memory}, {bins} % 41, {value}, {order})")
