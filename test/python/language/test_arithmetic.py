"""Elementwise operations and conversions against NumPy, for each dtype that they take."""

import math
from fractions import Fraction

import numpy as np
import pytest

import tilec as ct

from .dtypes import ALL, ARITHMETIC, BOOL, BYTE_FLOATS, FLOATS, INTEGERS, SIGNED, each, sample


@each(INTEGERS)
def test_integers(run, dtype):
    x, y = sample(dtype, 70), sample(dtype, 70)
    y[:35] = sample(dtype, 35, 9)
    y[(y == 0) | (y == dtype.type(0) - dtype.type(1))] = 3
    count = (np.arange(70) % (8 * dtype.itemsize)).astype(dtype)
    exponent = count if dtype in SIGNED else y

    def compute(x, y, count, exponent):
        return (
            x + y, x - y, x * y, x // y, x % y, ct.cdiv(x, y), *ct.divmod(x, y), x**exponent, -x,
            abs(x), x & y, x | y, x ^ y, ~x, x << count, x >> count, ct.floor(x), ct.ceil(x),
            ct.round(x), x / y,
        )  # fmt: skip

    ceiling = x // y + (x % y != 0).astype(dtype)
    expected = (
        x + y, x - y, x * y, x // y, x % y, ceiling, *divmod(x, y), x**exponent, -x, abs(x),
        x & y, x | y, x ^ y, ~x, x << count, x >> count, x, x, x, x.astype("f4") / y.astype("f4"),
    )  # fmt: skip
    run.check(compute, [x, y, count, exponent], expected)


def with_specials(dtype):
    specials = np.array([0.0, -0.0, 1.0, -2.5, np.inf, -np.inf, np.nan, 0.1]).astype(dtype)
    x, y = (grid.ravel() for grid in np.meshgrid(specials, specials))
    return np.concatenate([x, sample(dtype, 40)]), np.concatenate([y, sample(dtype, 40)])


@each(FLOATS)
def test_floats(run, dtype):
    x, y = with_specials(dtype)

    def compute(x, y):
        return (
            x + y, x - y, x * y, x / y, x // y, x % y, -x, abs(x), ct.floor(x), ct.ceil(x),
            ct.round(x), ct.minimum(x, y, propagate_nan=True), ct.maximum(x, y, propagate_nan=True),
            x**2, ct.isnan(x), ct.isinf(x),
        )  # fmt: skip

    a, b = x.astype("f8"), y.astype("f8")
    numbers = (
        a + b, a - b, a * b, a / b, a // b, a % b, -a, abs(a), np.floor(a), np.ceil(a), np.round(a),
        np.minimum(a, b), np.maximum(a, b), a * a,
    )  # fmt: skip
    run.check(compute, [x, y], [*(n.astype(dtype) for n in numbers), np.isnan(a), np.isinf(a)])


@each([BOOL, *ARITHMETIC])
def test_comparison_and_selection(run, dtype):
    x, y = with_specials(dtype) if dtype in FLOATS else (sample(dtype, 50), sample(dtype, 50))
    y[-5:] = x[-5:]

    def compute(x, y):
        named = ct.equal, ct.not_equal, ct.less, ct.less_equal, ct.greater, ct.greater_equal
        return (
            x == y, x != y, x < y, x <= y, x > y, x >= y, *(compare(x, y) for compare in named),
            ct.minimum(x, y), max(x, y), ct.where(x < y, x, y),
        )  # fmt: skip

    a, b = (v.astype("f8") if dtype in FLOATS else v for v in (x, y))
    truths = [a == b, a != b, a < b, a <= b, a > b, a >= b]
    chosen = [np.fmin(a, b), np.fmax(a, b), np.where(a < b, a, b)]
    run.check(compute, [x, y], [*truths, *truths, *(v.astype(dtype) for v in chosen)])


def test_bools(run):
    x, y = sample(bool, 40), sample(bool, 40)
    run.check(
        lambda x, y: (x & y, x | y, x ^ y, ~x, x + 1, -x),
        [x, y],
        [x & y, x | y, x ^ y, ~x, x + np.int32(1), -x.astype("i4")],
    )


def test_named_operators(interpret):
    x, y = sample("i4", 9, 20), np.arange(1, 10, dtype="i4")

    def compute(x, y):
        binary = ct.add, ct.sub, ct.mul, ct.floordiv, ct.mod, ct.pow
        bitwise = (
            ct.bitwise_and,
            ct.bitwise_or,
            ct.bitwise_xor,
            ct.bitwise_lshift,
            ct.bitwise_rshift,
        )
        return (
            *(f(x, y) for f in binary + bitwise),
            ct.bitwise_not(x),
            ct.negative(x),
            ct.abs(x),
            7 - x,
            7 % y,
        )

    expected = x + y, x - y, x * y, x // y, x % y, x**y, x & y, x | y, x ^ y, x << y, x >> y
    interpret.check(compute, [x, y], [*expected, ~x, -x, abs(x), 7 - x, 7 % y])


FUNCTIONS = [
    "exp",
    "exp2",
    "expm1",
    "log",
    "log2",
    "log1p",
    "sqrt",
    "sin",
    "cos",
    "tan",
    "sinh",
    "cosh",
    "tanh",
]


@each([*FLOATS, np.dtype("i4")])
def test_math(run, dtype):
    x, y = abs(sample(dtype, 33, 5 if dtype in INTEGERS else None)), sample("f4", 33).astype(dtype)
    functions = tuple(getattr(ct, name) for name in FUNCTIONS)

    def compute(x, y):
        return *(f(x) for f in functions), ct.rsqrt(x), ct.erf(y), ct.atan2(y, x), (x + 0.0) ** y

    a, b = x.astype("f8"), y.astype("f8")
    expected = [getattr(np, name)(a) for name in FUNCTIONS]
    expected += [1 / np.sqrt(a), np.array([math.erf(n) for n in b]), np.arctan2(b, a), a**b]
    run.check(
        compute, [x, y], [n.astype(dtype if dtype in FLOATS else "f4") for n in expected], ulps=4
    )


def test_approximate_math(run):
    x = abs(sample("f4", 64)) + 1
    fast = ct.RoundingMode.APPROX

    def compute(x):
        return (
            ct.exp(x, rounding_mode=fast), ct.exp2(x, flush_to_zero=True),
            ct.sqrt(x, rounding_mode=fast),
            ct.truediv(3, x, rounding_mode=fast, flush_to_zero=True),
            ct.rsqrt(x, flush_to_zero=True),
        )  # fmt: skip

    run.check(compute, [x], [np.exp(x), np.exp2(x), np.sqrt(x), 3 / x, 1 / np.sqrt(x)], ulps=16)


@each(ALL)
def test_conversions(run, dtype):
    x = sample(dtype, 40) if dtype not in INTEGERS else sample(dtype, 40, 100)
    # A float that an integer cannot hold converts to no particular value.
    size = abs(x) if dtype != BOOL else x
    targets = tuple(ALL)

    def compute(x, size):
        return tuple((size if name.startswith("uint") else x).astype(to) for name, to in names)

    names = tuple((to.name, to) for to in targets)
    expected = [(size if to.kind == "u" else x).astype("f8").astype(to) for to in targets]
    run.check(compute, [x, size], expected)


def test_integers_wrap_and_round_once(run):
    x = np.array([257, 263, 515, -263, 2**31 - 1, 0, 768], "i4")
    bf16 = FLOATS[1]
    run.check(
        lambda x: (
            ct.bfloat16(x),
            ct.int8(x),
            ct.uint16(x),
            ct.uint64(x),
            ct.int64(ct.uint32(x)),
            ct.bool_(x),
        ),
        [x],
        [
            x.astype("f8").astype(bf16),
            x.astype("i1"),
            x.astype("u2"),
            x.astype("u8"),
            x.astype("u4").astype("i8"),
            x != 0,
        ],
    )


@each(BYTE_FLOATS)
def test_every_byte_float(run, dtype):
    every = np.arange(256, dtype="u1").view(dtype)
    wide = every.astype("f4")
    between = np.concatenate([(wide[:-1] + wide[1:]) / 2, np.float32([1e6])])
    run.check(
        lambda x, y: (x.astype(ct.float32), y.astype(x.dtype), ct.bitcast(x, ct.uint8)),
        [every, between],
        [wide, between.astype(dtype), every.view("u1")],
    )


def test_constructors(interpret):
    interpret.check(
        lambda: (ct.float32("-inf"), np.int8(), ct.float16(1) * float(ct.int32(3))),
        [],
        [np.float32("-inf"), np.int8(), np.float16(3)],
    )


def test_tfloat32(run):
    x = np.float32([1 + 2**-11, 1 + 3 * 2**-11, 1 + 2**-11 + 2**-20, -(1 + 2**-12), np.inf, np.nan])
    away = ct.RoundingMode.RA
    run.check(
        lambda x: (
            ct.float32(ct.tfloat32(x)),
            ct.float32(x.astype(ct.tfloat32, rounding_mode=away)),
        ),
        [x],
        [
            np.float32([first, 1 + 2**-9, 1 + 2**-10, -1, np.inf, np.nan])
            for first in (1, 1 + 2**-10)
        ],
    )


def round_towards(exact, mode, dtype):
    nearest = np.float64(exact).astype(dtype)
    error = exact - Fraction(float(nearest))
    direction = {"RP": 1, "RM": -1, "RZ": -1 if exact > 0 else 1}[mode]
    return (
        np.nextafter(nearest, dtype.type(direction * np.inf)) if error * direction > 0 else nearest
    )


@pytest.mark.parametrize("direction", ["RZ", "RM", "RP"])
def test_directed_rounding(run, direction):
    x, y = sample("f4", 40), sample("f4", 40)
    y[:8] *= np.float32(1e-30)
    rounding = ct.RoundingMode[direction]

    def compute(x, y):
        operations = ct.add, ct.sub, ct.mul, ct.truediv
        return *(f(x, y, rounding_mode=rounding) for f in operations), x.astype(
            ct.float16, rounding_mode=rounding
        )

    a, b = (np.array([Fraction(float(n)) for n in v]) for v in (x, y))
    cases = [(a + b, "f4"), (a - b, "f4"), (a * b, "f4"), (a / b, "f4"), (a, "f2")]
    expected = [
        np.array([round_towards(n, direction, np.dtype(to)) for n in exact]) for exact, to in cases
    ]
    run.check(compute, [x, y], expected)


@each([*ARITHMETIC, *BYTE_FLOATS])
def test_bits_and_bytes(run, dtype):
    x = sample(dtype, (3, 4))
    word = np.dtype(f"u{dtype.itemsize}")

    def compute(x):
        packed = ct.pack_to_bytes(x)
        return ct.bitcast(x, word), packed, ct.unpack_from_bytes(packed, x.dtype)

    run.check(compute, [x], [x.view(word), x.view("u1").ravel(), x.ravel()])


@pytest.mark.parametrize(
    ("first", "second", "common"),
    [
        (ct.int8, ct.int64, ct.int64), (ct.uint8, ct.uint32, ct.uint32),
        (ct.bool_, ct.uint8, ct.uint8), (ct.int64, ct.float16, ct.float16),
        (ct.bfloat16, ct.float32, ct.float32), (ct.int8, 3, ct.int8), (ct.float16, 1.5, ct.float16),
        (ct.int64, 1.5, ct.float32), (ct.bool_, 2**40, ct.int64), (ct.int32, 0x9E3779B9, ct.int32),
        (ct.int8, ct.uint8, None), (ct.float16, ct.bfloat16, None), (ct.tfloat32, ct.float32, None),
        (ct.float8_e5m2, ct.float8_e5m2, None), (ct.bool_, ct.bool_, None),
    ],
    ids=str,
)  # fmt: skip
def test_promotion(interpret, first, second, common):
    @ct.kernel
    def kernel():
        total = first(1) + (second(1) if isinstance(second, ct.DType) else second)
        ct.static_assert(total.dtype == common, total.dtype)

    if common is None:
        with pytest.raises(ct.TileTypeError, match="astype"):
            interpret(kernel)
    else:
        interpret(kernel)
