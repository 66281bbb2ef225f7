"""Steps that compute a value."""

import math

from .accesses import iota, load, mask, operand, store
from .kernels import MAX_ELEMENTS, is_summable
from .values import ARITHMETIC, EXACT, FLOATS, SIGNED, SMALL, STORAGE_FLOATS, width_of

# The type of a product's operands, and of its sum.
PRODUCTS = [
    *[("float16", "float32"), ("bfloat16", "float32")] * 7,
    *[("float32", "float32"), ("int8", "int32")] * 2,
    *[(dtype, "float32") for dtype in STORAGE_FLOATS],
    ("float16", "float16"),
    ("float64", "float64"),
    ("float32", "float64"),
    ("uint8", "int32"),
    ("int16", "int32"),
    ("int32", "int32"),
    ("int8", "int64"),
]


def _shaped(k):
    x = operand(k)
    x = x if x.shape else k.fit(x, k.shape())
    return x, k.between(0, len(x.shape) - 1)


def _with_extent(shape, axis, *extent):
    return (*shape[:axis], *extent, *shape[axis + 1 :])


def _partner(k, x):
    """A second operand, which may need broadcasting."""
    squeezed = tuple(n if k.chance(0.5) else 1 for n in x.shape)
    return k.convert(operand(k, k.one(x.shape, x.shape, squeezed, ())), x.dtype)


def _larger_bound(*values):
    bounds = [value.bound for value in values]
    return None if None in bounds else max(bounds)


def make(k):
    dtype, shape = k.one(*ARITHMETIC), k.shape()
    if k.chance(0.3):
        return k.let(f"ct.full({shape}, {k.position()}, ct.{dtype})", dtype, shape, 8)
    terms = (f"{iota(k, shape, axis)} * {k.between(-2, 5)}" for axis in range(len(shape)))
    return k.convert(k.let(f"{' + '.join(terms)} + {k.position()}", "int32", shape), dtype)


def convert(k):
    return k.convert(operand(k), k.one(*ARITHMETIC, *STORAGE_FLOATS, "bool_"))


def unary(k):
    x = k.arithmetic(operand(k))
    if not x.is_float:
        return k.like(x, k.one(f"-{x}", f"~{x}", f"abs({x})", f"{x} ** 3"))
    if k.chance(0.2):
        return k.like(x, f"ct.sqrt(abs({x}))", bound=None)
    return k.like(
        x, k.one(f"-{x}", f"abs({x})", *(f"ct.{f}({x})" for f in ("floor", "ceil", "round")))
    )


def binary(k):
    x = k.arithmetic(operand(k))
    y = _partner(k, x)
    if k.chance(0.2):
        nan = f", propagate_nan={k.chance(0.5)}" if x.is_float else ""
        code = f"ct.{k.one('minimum', 'maximum')}({x}, {y}{nan})"
        return k.like(x, code, bound=_larger_bound(x, y))
    if not x.is_float:
        divisor = f"(({y} & 15) + 2)"
        if x.dtype in SIGNED and k.chance(0.4):
            divisor = f"-{divisor}"
        forms = [f"{x} {sign} {y}" for sign in "+-*&|^+*"]
        forms += [f"{x} {sign} {k.one(divisor, divisor, 3, 8)}" for sign in ("//", "%")]
        forms += [f"{x} {sign} ({y} & {width_of(x.dtype) - 1})" for sign in ("<<", ">>")]
        return k.like(x, k.one(*forms, f"ct.cdiv({x}, {divisor})"))
    sign = k.one("+", "-", "*", "*", "/")
    if sign == "/":
        # The sign of a zero may be unspecified.
        return k.like(x, f"{x} / ({y} + 0.0)", bound=None)
    if sign == "*":
        y = y if y.bound is not None and y.bound <= 16 else k.small(y, y.dtype)
        x = x if is_summable(x, y.bound) else k.small(x, x.dtype)
        return k.like(x, f"{x} * {y}", bound=x.bound * y.bound)
    exact = is_summable(x, 2) and is_summable(y, 2)
    return k.like(x, f"{x} {sign} {y}", bound=x.bound + y.bound if exact else None)


def compare(k):
    x = k.arithmetic(operand(k))
    code = f"{x} {k.one('<', '<=', '>', '>=', '==', '!=')} {_partner(k, x)}"
    if k.chance(0.4):
        code = f"({code}) {k.one('&', '|', '^')} {mask(k, x.shape)}"
    return k.like(x, code, dtype="bool_")


def select(k):
    x = operand(k)
    y = _partner(k, x)
    return k.like(x, f"ct.where({mask(k, x.shape)}, {x}, {y})", bound=_larger_bound(x, y))


def inexact(k):
    """What may round otherwise when more is done with it goes straight to memory."""
    dtype, kind = k.one(*FLOATS), k.one("product", "function", "function", "conversion")
    if kind == "conversion":
        x = k.convert(operand(k), k.one("int32", "int64", "uint32", "uint64"))
        return store(k, k.like(x, f"ct.{dtype}({x})", dtype=dtype))
    x = k.convert(operand(k), dtype)
    if kind == "product":
        return store(k, k.like(x, f"{x} * {_partner(k, x)}"))
    function = k.one("exp", "exp2", "log", "log1p", "sin", "cos", "tanh", "erf")
    return store(k, k.like(x, f"ct.{function}({x})"), ulps=5)


def reshape(k):
    x = operand(k)
    size = math.prod(x.shape)
    first = k.one(*(n for n in range(1, size + 1) if size % n == 0))
    shape = k.one((size,), (first, size // first), (1, size // first, first))
    return k.like(x, f"{x}.reshape({shape})", shape=shape)


def permute(k):
    x, _ = _shaped(k)
    axes = k.dice.sample(range(len(x.shape)), len(x.shape)) if len(x.shape) != 2 else [1, 0]
    return k.like(x, f"{x}.permute({axes})", shape=[x.shape[axis] for axis in axes])


def broadcast(k):
    return k.fit(operand(k), k.shape())


def _cut(k, x, axis):
    """A subscript for part of an axis, and the part's shape."""
    extent = x.shape[axis]
    start = k.between(0, extent - 1)
    step = k.one(1, 1, 1, 2, 3, -1, -2)
    length = k.between(1, len(range(start, extent if step > 0 else -1, step)))
    stop = start + length * step
    part = f"{start}:{stop if stop >= 0 else ''}:{step}"
    if k.chance(0.3):
        part = f"ct.Slice({k.position()} * {k.one(1, length)} + ct.bid(2), {length})"
    return ":, " * axis + part, _with_extent(x.shape, axis, length)


def slice_(k):
    x, axis = _shaped(k)
    key, shape = _cut(k, x, axis)
    return k.like(x, f"{x}[{key}]", shape=shape)


def update(k):
    x, axis = _shaped(k)
    key, shape = _cut(k, x, axis)
    part = k.convert(operand(k, shape), x.dtype)
    result = k.like(x, str(x), bound=_larger_bound(x, part))
    k.emit(f"{result}[{key}] = {part}")
    return result


def concatenate(k):
    x, axis = _shaped(k)
    if 2 * math.prod(x.shape) > MAX_ELEMENTS:
        return None
    length = k.one(x.shape[axis], k.between(1, x.shape[axis]))
    y = k.convert(operand(k, _with_extent(x.shape, axis, length)), x.dtype)
    shape = _with_extent(x.shape, axis, x.shape[axis] + length)
    code = f"ct.cat({k.one(f'({x}, {y})', f'({y}, {x})')}, {axis})"
    return k.like(x, code, shape=shape, bound=_larger_bound(x, y))


def windows(k):
    """Several slices of one shape, near one another or side by side, chosen among or joined."""
    x, axis = _shaped(k)
    shape = [max(n - k.one(0, 1, 2, 5), 1) for n in x.shape]
    if k.chance(0.4):
        shape = _with_extent(x.shape, axis, max(x.shape[axis] // k.between(2, 4), 1))

    def cut():
        starts = [k.one(0, n - m, k.between(0, n - m)) for n, m in zip(x.shape, shape, strict=True)]
        return f"{x}[{', '.join(f'{s}:{s + m}' for s, m in zip(starts, shape, strict=True))}]"

    count = k.between(2, 4)
    if count * math.prod(shape) > MAX_ELEMENTS or k.chance(0.5):
        mask = k.convert(operand(k, tuple(shape)), "bool_")
        return k.like(x, f"ct.where({mask}, {cut()}, {cut()})", shape=shape)
    axis = k.between(0, len(shape))
    parts = ", ".join(f"ct.expand_dims({cut()}, {axis})" for _ in range(count))
    shape = _with_extent(shape, max(axis - 1, 0), count * shape[max(axis - 1, 0)])
    return k.like(x, f"ct.cat(({parts}), {axis}).reshape({shape})", shape=shape)


def roll(k):
    x, axis = _shaped(k)
    distance = k.one(1, -1, 5, f"{k.position()} - 1")
    fill = ", fill_value=False" if k.chance(0.5) else ""
    return k.like(x, f"ct.{'shift' if fill else 'roll'}({x}, {distance}, {axis}{fill})")


def take(k):
    x, axis = _shaped(k)
    length = min(k.one(*k.plan.extents), 2 * x.shape[axis])
    rows = k.convert(operand(k, (length,)), "int32")
    code = f"{x}[{':, ' * axis}{rows} % {x.shape[axis]}]"
    return k.like(x, code, shape=_with_extent(x.shape, axis, length))


def _for_sums(k, x, count):
    x = k.arithmetic(x)
    if is_summable(x, count):
        return x
    return k.small(x, x.dtype if SMALL * count <= EXACT[x.dtype] else "float32")


def reduce(k):
    x, axis = _shaped(k)
    count, keep = x.shape[axis], k.chance(0.5)
    shape = _with_extent(x.shape, axis, *[1] * keep)
    if k.chance(0.15):
        axis, count, shape = None, math.prod(x.shape), (1,) * (keep * len(x.shape))
    kind = k.one("sum", "sum", "sum", "max", "min", "argmax", "argmin", "prod")
    if kind == "sum":
        x = _for_sums(k, x, count)
        bound = x.bound and x.bound * count
        return k.like(x, f"ct.sum({x}, {axis}, keepdims={keep})", shape=shape, bound=bound)
    if kind == "prod":
        x = k.convert(x, k.one(*SIGNED))
        return k.like(x, f"ct.prod({x} | 1, {axis}, keepdims={keep})", shape=shape)
    x = k.arithmetic(x)
    code = f"ct.{kind}({x}, {axis}, keepdims={keep}, propagate_nan={k.chance(0.3)})"
    return k.like(x, code, shape=shape, dtype="int32" if "arg" in kind else x.dtype)


def scan(k):
    x, axis = _shaped(k)
    reverse = f"reverse={k.chance(0.3)}"
    if k.chance(0.6):
        x = _for_sums(k, x, x.shape[axis])
        code = f"ct.cumsum({x}, {axis}, {reverse})"
        return k.like(x, code, bound=x.bound and x.bound * x.shape[axis])
    x = k.convert(x, k.one(*SIGNED))
    y = k.convert(operand(k, x.shape), x.dtype)
    compose = "lambda a, x, c, y: (a * c, x * c + y)"
    return k.like(x, f"ct.scan(({x} | 1, {y}), {axis}, {compose}, (1, 0), {reverse})[1]")


def multiply(k, element, total, room):
    """Code that adds a product to `total`, and by how much it may grow, at most `room`."""
    *batch, m, n = total.shape
    depth = k.one(*k.plan.extents)
    if total.is_float:
        depth = min(depth, room // SMALL**2)
    depth = max(min(depth, MAX_ELEMENTS // (math.prod(batch) * max(m, n))), 1)

    def factor(shape, along, from_pool):
        if k.chance(from_pool):
            return k.small(operand(k, shape), element)
        return load(k, element, shape, small=element in EXACT or k.chance(0.3), along=along)

    x, y = factor((*batch, m, depth), -1, 0.35), factor((depth, n), 0, 0.15)
    return f"ct.mma({x}, {y}, {total})", SMALL**2 * depth


def product_shape(k):
    rows, columns = k.shape(2)
    return (2, rows, columns) if k.chance(0.05) and rows * columns <= 1024 else (rows, columns)


def dot(k):
    element, dtype = k.one(*PRODUCTS)
    shape = product_shape(k)
    if k.chance(0.6):
        total = k.let(f"ct.zeros({shape}, ct.{dtype})", dtype, shape, 0)
    else:
        total = k.small(operand(k, shape), dtype, 100)
    code, growth = multiply(k, element, total, EXACT.get(dtype, 0) - 100)
    return k.like(total, code, bound=(total.bound or 0) + growth)
