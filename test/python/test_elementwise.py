"""Every operation of arith and math, on every element type that it takes.

One kernel applies a whole table of operations to the same operands, into one row each.
"""

import itertools
import math
import operator

import numpy as np
import pytest

from harness import (
    ELEMENTS,
    FLOATS,
    INTEGERS,
    Scalar,
    cdiv,
    check_equal,
    check_ulps,
    output,
    place,
    random,
    rng,
    round_to,
    width_of,
)
from harness.elements import FORMATS, decode

# A tile with an odd extent, and a scalar for each block. Back ends lower the two apart.
FORMS = pytest.mark.parametrize("form", ["tile", "scalar"])


def apply_all(target, form, operands, functions, elements):
    """Returns, for each of `functions`, an array of its results on `operands`."""
    count, size = operands[0].shape[0], 1 if form == "scalar" else 97
    outputs = {e: output(e, (elements.count(e), count)) for e in dict.fromkeys(elements)}
    rows = [(e, elements[:i].count(e)) for i, e in enumerate(elements)]

    def kernel(k, *views):
        start = k.block_id(0) * size
        values = [view.load((size,), [start]) for view in views[: len(operands)]]
        if form == "scalar":
            values = [value.reshape(()) for value in values]
        results = dict(zip(outputs, views[len(operands) :], strict=True))
        for function, (element, row) in zip(functions, rows, strict=True):
            results[element].store(function(k, *values).reshape(1, size), [row, start])

    target.run(kernel, *operands, *outputs.values(), grid=(cdiv(count, size),))
    return [outputs[element][row] for element, row in rows]


def call(name, arity=None, results=None, pick=None):
    def function(k, *operands):
        values = k.op(name, *operands[:arity], results=results)
        return values if pick is None else values[pick]

    return function


def check_table(target, form, operands, table, result, check=check_equal, **settings):
    """`table` maps a label to a function and its expected values; masked ones are unspecified."""
    functions = [function for function, _ in table.values()]
    elements = [result(label) if callable(result) else result for label in table]
    arrays = apply_all(target, form, operands, functions, elements)
    for (label, (_, expected)), array in zip(table.items(), arrays, strict=True):
        specified = ~np.ma.getmaskarray(expected)
        assert specified.any(), label
        check(array, np.ma.getdata(expected), where=specified, label=label, **settings)


def crossed(element, edges, others):
    """Two arrays that pair every edge with every other, and then hold `others()`."""
    pairs = np.array(list(itertools.product(edges, repeat=2)))
    return [place(element, np.concatenate([side, others()])) for side in pairs.T]


# Integers. The references use Python's own, and None for an unspecified result.


def integer_operands(element):
    top = 2 ** (width_of(element) - 1)
    edges = [0, 1, -1, 2, -2, 7, -7, width_of(element) - 1, top - 1, -top]

    def others():
        return rng.integers(-top, top, 60) >> rng.integers(0, width_of(element), 60)

    return crossed(element, edges, others)


def signed_values(array):
    return [-int(v) if array.element == "i1" else int(v) for v in array.values]


def tabulate(element, reference, *columns):
    results = [reference(*row) for row in zip(*columns, strict=True)]
    wrapped = [(result or 0) % 2 ** width_of(element) for result in results]
    return np.ma.array(np.array(wrapped, np.uint64), mask=[r is None for r in results])


def integer_references(width):
    def u(a):
        return a % 2**width

    def signed_division(function):
        return lambda a, b: (
            None if b == 0 or (a, b) == (-(2 ** (width - 1)), -1) else function(a, b)
        )

    def truncated(a, b):
        return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)

    def power(a, b):
        if b < 0:
            return None if a == 0 else a ** (b % 2) if abs(a) == 1 else 0
        return pow(a, b, 2**width)

    return {
        "arith.addi": operator.add,
        "arith.subi": operator.sub,
        "arith.muli": operator.mul,
        "arith.andi": operator.and_,
        "arith.ori": operator.or_,
        "arith.xori": operator.xor,
        "arith.maxsi": max,
        "arith.minsi": min,
        "arith.maxui": lambda a, b: max(u(a), u(b)),
        "arith.minui": lambda a, b: min(u(a), u(b)),
        "arith.divsi": signed_division(truncated),
        "arith.remsi": signed_division(lambda a, b: a - b * truncated(a, b)),
        "arith.floordivsi": signed_division(operator.floordiv),
        "arith.ceildivsi": signed_division(cdiv),
        "arith.divui": lambda a, b: u(a) // u(b) if b else None,
        "arith.remui": lambda a, b: u(a) % u(b) if b else None,
        "arith.ceildivui": lambda a, b: cdiv(u(a), u(b)) if b else None,
        "arith.shli": lambda a, b: a << u(b) if u(b) < width else None,
        "arith.shrsi": lambda a, b: a >> u(b) if u(b) < width else None,
        "arith.shrui": lambda a, b: u(a) >> u(b) if u(b) < width else None,
        "math.ipowi": power,
    }, {
        "math.absi": abs,
        "math.ctlz": lambda a: width - u(a).bit_length(),
        "math.cttz": lambda a: (a & -a).bit_length() - 1 if a else width,
        "math.ctpop": lambda a: u(a).bit_count(),
    }


@FORMS
@pytest.mark.parametrize("element", ["i1", *INTEGERS])
def test_integer_arithmetic(target, form, element):
    width, operands = width_of(element), integer_operands(element)
    a, b = map(signed_values, operands)
    binary, unary = integer_references(width)
    table = {name: (call(name), tabulate(element, f, a, b)) for name, f in binary.items()}
    table |= {name: (call(name, 1), tabulate(element, f, a)) for name, f in unary.items()}
    wide = {
        "arith.mulsi_extended": operator.mul,
        "arith.mului_extended": lambda a, b: (a % 2**width) * (b % 2**width),
        "arith.addui_extended": lambda a, b: (a % 2**width) + (b % 2**width),
    }
    for (name, f), half in itertools.product(wide.items(), (0, 1)):
        results = [element, "i1" if "add" in name else element]
        expected = tabulate(element, lambda a, b, f=f, half=half: f(a, b) >> half * width, a, b)
        table[f"{name}#{half}"] = (call(name, results=results, pick=half), expected)
    check_table(
        target,
        form,
        operands,
        table,
        lambda n: "i1" if "ui_extended#1" in n and "add" in n else element,
    )


@pytest.mark.parametrize("element", ["i8", "i32", "i64"])
def test_division_by_constants(target, element):
    x = integer_operands(element)[0]
    references, table = integer_references(width_of(element))[0], {}
    names = ("divsi", "remsi", "floordivsi", "ceildivsi", "divui", "remui", "ceildivui")
    for name, divisor in itertools.product(names, (2, -2, 7, 64)):
        expected = tabulate(element, references[f"arith.{name}"], signed_values(x), [divisor] * 160)
        table[f"{name} by {divisor}"] = (
            lambda k, x, name=name, divisor=divisor: k.op(f"arith.{name}", x, divisor),
            expected,
        )
    check_table(target, "tile", [x], table, element)


def compare(predicate):
    return lambda k, a, b: k.compare(predicate, a, b)


ORDERS = {"lt": operator.lt, "le": operator.le, "gt": operator.gt, "ge": operator.ge}
EQUALITIES = {"eq": operator.eq, "ne": operator.ne}


@FORMS
@pytest.mark.parametrize("element", ["i1", *INTEGERS])
def test_integer_comparisons(target, form, element):
    operands = integer_operands(element)
    signed = [np.array(signed_values(operand)) for operand in operands]
    unsigned = [operand.bits for operand in operands]
    expected = {name: f(*signed) for name, f in EQUALITIES.items()}
    expected |= {f"s{name}": f(*signed) for name, f in ORDERS.items()}
    expected |= {f"u{name}": f(*unsigned) for name, f in ORDERS.items()}
    check_table(target, form, operands, {p: (compare(p), e) for p, e in expected.items()}, "i1")


# Floats.


def float_edges(element):
    precision, least = FORMATS[element]
    largest = math.ldexp(2 - 2.0 ** (1 - precision), 1 - least)
    subnormal = math.ldexp(3, least - precision + 1)
    return [0.0, -0.0, 1, -1.5, 2.5, 0.5 - 2.0 ** -(precision + 1), 2.0 ** (precision - 1) + 1,
            largest, 2.0**least, -subnormal, np.inf, -np.inf, np.nan]  # fmt: skip


def float_operands(element):
    return crossed(element, float_edges(element), lambda: 8 * rng.standard_normal(60))


def with_signed_zeros(function, a, b, tie):
    return np.where(
        (a == 0) & (b == 0), np.where(tie(np.signbit(a), np.signbit(b)), -0.0, 0), function(a, b)
    )


@FORMS
@pytest.mark.parametrize("element", FLOATS)
@np.errstate(all="ignore")
def test_correctly_rounded(target, form, element):
    operands = float_operands(element)
    a, b = (operand.f64 for operand in operands)
    zeros = (a == 0) & (b == 0)
    binary = {
        "arith.addf": a + b,
        "arith.subf": a - b,
        "arith.mulf": a * b,
        "arith.divf": a / b,
        "arith.remf": np.fmod(a, b),
        "arith.maximumf": with_signed_zeros(np.maximum, a, b, np.logical_and),
        "arith.minimumf": with_signed_zeros(np.minimum, a, b, np.logical_or),
        "arith.maxnumf": np.ma.array(np.fmax(a, b), mask=zeros),
        "arith.minnumf": np.ma.array(np.fmin(a, b), mask=zeros),
        "math.copysign": np.copysign(a, b),
    }
    unary = {
        "arith.negf": -a,
        "math.absf": np.abs(a),
        "math.sqrt": np.sqrt(a),
        "math.ceil": np.ceil(a),
        "math.floor": np.floor(a),
        "math.trunc": np.trunc(a),
        "math.roundeven": np.rint(a),
        "math.round": np.trunc(a) + np.copysign(np.abs(a - np.trunc(a)) >= 0.5, a),
    }
    table = {name: (call(name), expected) for name, expected in binary.items()}
    table |= {name: (call(name, 1), expected) for name, expected in unary.items()}
    table["math.clampf"] = (
        lambda k, a, b: k.op("math.clampf", a, -1.25, 2),
        np.ma.array(np.clip(a, -1.25, 2), mask=np.isnan(a)),
    )
    check_table(target, form, operands, table, element, signed_zeros=True)


@FORMS
@pytest.mark.parametrize("element", FLOATS)
def test_fma_rounds_once(target, form, element):
    """(1 + me)(1 - me) - 1 is lost if the product is rounded first."""
    step = np.arange(1, 12) * 2.0 ** (1 - FORMATS[element][0])
    operands = [place(element, 32 * (1 + step)), place(element, 32 * (1 - step))]
    table = {"math.fma": (lambda k, a, b: k.op("math.fma", a, b, -1024), -1024 * step * step)}
    check_table(target, form, operands, table, element)


@FORMS
@pytest.mark.parametrize("element", FLOATS)
def test_float_predicates(target, form, element):
    operands = float_operands(element)
    a, b = (operand.f64 for operand in operands)
    nan = np.isnan(a) | np.isnan(b)
    expected = {"ord": ~nan, "uno": nan, "true": nan | True, "false": nan & False}
    for name, f in (ORDERS | EQUALITIES).items():
        expected |= {f"o{name}": f(a, b) & ~nan, f"u{name}": f(a, b) | nan}
    table = {predicate: (compare(predicate), values) for predicate, values in expected.items()}
    classes = {
        "math.isnan": np.isnan(a),
        "math.isinf": np.isinf(a),
        "math.isfinite": np.isfinite(a),
        "math.isnormal": np.isfinite(a) & (np.abs(a) >= 2.0 ** FORMATS[element][1]),
    }
    table |= {name: (call(name, 1, ["i1"]), values) for name, values in classes.items()}
    check_table(target, form, operands, table, "i1")


def by_element(function):
    return lambda x: np.array([function(value) for value in x.astype(np.float64)])


FUNCTIONS = {
    "exponential": {
        "exp": np.exp, "exp2": np.exp2, "expm1": np.expm1, "log": np.log, "log2": np.log2,
        "log10": np.log10, "log1p": np.log1p, "cbrt": np.cbrt, "rsqrt": lambda x: 1 / np.sqrt(x),
        "erf": by_element(math.erf), "erfc": by_element(math.erfc),
    },
    "trigonometric": {
        "sin": np.sin, "cos": np.cos, "tan": np.tan,
        "asin": np.arcsin, "acos": np.arccos, "atan": np.arctan,
    },
    "hyperbolic": {
        "sinh": np.sinh, "cosh": np.cosh, "tanh": np.tanh,
        "asinh": np.arcsinh, "acosh": np.arccosh, "atanh": np.arctanh,
    },
}  # fmt: skip


def ulps_for(element):
    """The largest bound in docs/math.md. Each function's own is tested with the expansions."""
    return 1 if width_of(element) == 16 else 5


@pytest.mark.parametrize("family", FUNCTIONS)
@pytest.mark.parametrize("element", FLOATS)
@np.errstate(all="ignore")
def test_functions(target, element, family):
    scales = np.repeat([1e-3, 0.5, 3, 30], 40)
    x = place(element, np.concatenate([float_edges(element), scales * rng.standard_normal(160)]))
    wide = x.values.astype(np.longdouble)
    table = {name: (call(f"math.{name}"), f(wide)) for name, f in FUNCTIONS[family].items()}
    if family == "trigonometric":
        for half, f in enumerate((np.sin, np.cos)):
            table[f"sincos#{half}"] = (
                call("math.sincos", results=[element] * 2, pick=half),
                f(wide),
            )
    check_table(target, "tile", [x], table, element, check_ulps, ulps=ulps_for(element))


@FORMS
@pytest.mark.parametrize("element", FLOATS)
@np.errstate(all="ignore")
def test_functions_of_two_operands(target, form, element):
    operands = float_operands(element)
    operands.append(random("i32", operands[0].shape, limit=4))
    a, b, n = (operand.values.astype(np.longdouble) for operand in operands)
    table = {
        "powf": (call("math.powf", 2), np.power(a, b)),
        "atan2": (call("math.atan2", 2), np.arctan2(a, b)),
        "fpowi": (lambda k, a, b, n: k.op("math.fpowi", a, n), np.power(a, n)),
    }
    check_table(target, form, operands, table, element, check_ulps, ulps=ulps_for(element))


# Conversions.


def conversion(name, element):
    return lambda k, x: x.cast(name, element)


def element_in(label):
    return label.split()[-1]


@FORMS
@pytest.mark.parametrize("source", ["i1", *INTEGERS])
def test_conversions_from_integers(target, form, source):
    # Halfway cases for each float, and neighbours that rounding twice would get wrong.
    ties = [s * (2**top + 2 ** (top - bits) + d)
            for top in (11, 14, 30, 62) for bits in (8, 11, 24, 53)
            for d in (-1, 0, 1) for s in (1, -1) if top >= bits]  # fmt: skip
    values = np.concatenate([integer_operands(source)[1].values[-70:], [257, 263, 515, -263], ties])
    x = place(source, values)
    signed, unsigned, width = np.array(signed_values(x)), x.bits, width_of(source)
    casts = {}
    for element in ELEMENTS:
        if element in FLOATS and source != "index":
            casts |= {("sitofp", element): signed, ("uitofp", element): unsigned}
            if width_of(element) == width:
                casts["bitcast", element] = decode(element, x.bits)
        elif element in FLOATS or element == source:
            continue
        elif "index" in (source, element):
            mask = 1 if element == "i1" else -1
            casts["index_cast", element] = signed & mask
            casts["index_castui", element] = unsigned.astype(np.int64) & mask
        elif width_of(element) > width:
            casts |= {("extsi", element): signed, ("extui", element): unsigned}
        else:
            casts["trunci", element] = signed & 1 if element == "i1" else signed
    table = {f"{name} to {to}": (conversion(name, to), e) for (name, to), e in casts.items()}
    check_table(target, form, [x], table, element_in)


def test_every_byte_converts_to_halves(target):
    x = place("i8", np.arange(-128, 128))
    table = {
        f"{name} to {to}": (conversion(name, to), expected)
        for name, expected in [("sitofp", np.array(signed_values(x))), ("uitofp", x.bits)]
        for to in ("f16", "bf16")
    }
    check_table(target, "tile", [x], table, element_in)


@FORMS
@pytest.mark.parametrize("source", FLOATS)
@np.errstate(all="ignore")
def test_conversions_from_floats(target, form, source):
    ties = [m + 2.0**-bits + d for bits in (8, 11, 24) for m in (1, 1 + 2.0 ** (1 - bits))
            for d in (-(2.0**-40), 0, 2.0**-40)]  # fmt: skip
    limits = [
        127.5,
        -128.5,
        255.5,
        65519,
        65520,
        2.0**31,
        -(2.0**31),
        3e9,
        2.0**63,
        1e19,
        1e-7,
        1e-40,
    ]
    spread = rng.standard_normal(60) * 2.0 ** rng.integers(-4, 40, 60)
    x = place(source, np.concatenate([float_edges(source), ties, limits, spread]))
    whole, casts = np.trunc(x.f64), {}
    for element in FLOATS:
        if width_of(element) != width_of(source):
            casts["extf" if width_of(element) > width_of(source) else "truncf", element] = x.f64
    for element in ("i1", "i8", "i16", "i32", "i64"):
        size = 2.0 ** width_of(element)
        for name, low, dtype in (("fptosi", -size / 2, np.int64), ("fptoui", 0, np.uint64)):
            fits = (whole >= low) & (whole < low + size)
            casts[name, element] = np.ma.array(np.where(fits, whole, 0).astype(dtype), mask=~fits)
    casts["bitcast", f"i{width_of(source)}"] = x.bits
    table = {f"{name} to {to}": (conversion(name, to), e) for (name, to), e in casts.items()}
    check_table(target, form, [x], table, element_in, signed_zeros=True)


@pytest.mark.parametrize("element", ["f16", "bf16"])
def test_narrow_results_are_rounded_between_operations(target, element):
    a, b = random(element, (200,)), random(element, (200,))
    expected = round_to(element, a.f64 + b.f64) - a.f64
    table = {
        "add, subtract": (lambda k, a, b: (a + b) - a, expected),
        "narrow, widen": (
            lambda k, a, b: ((a.astype("f32") + b.astype("f32")).astype(element)) - a,
            expected,
        ),
    }
    check_table(target, "tile", [a, b], table, element)


# Selection, constants and scalar arguments.


@pytest.mark.parametrize("element", ELEMENTS)
def test_select_and_constants(target, element):
    shape = (5, 13)
    a, dense, mask = random(element, shape), random(element, shape), random("i1", shape)
    out = output(element, (4, *shape))

    def kernel(k, a, mask, yes, out):
        a, constant = a.load(shape), k.constant(dense.values, element)
        results = [
            k.where(mask.load(shape), a, constant),
            k.where(yes, constant, a),
            k.where(yes ^ True, constant, a),
            k.constant(dense.values[0, 0], element, shape),
        ]
        for row, result in enumerate(results):
            out.store(result.reshape(1, *shape), [row, 0, 0])

    target.run(kernel, a, mask, Scalar("i1", "true"), out)
    check_equal(out[0], np.where(mask.values, a.values, dense.values))
    check_equal(out[1], dense.values)
    check_equal(out[2], a.values)
    check_equal(out[3], dense.values[0, 0])


def test_scalar_arguments(target, mode):
    """Narrow and wide ones alternate, to test the calling convention's padding."""
    given = {"i1": 1, "i64": -(2**40) - 3, "i8": -100, "f64": 0.1, "bf16": -2.75, "i32": -70000,
             "f16": 0.333, "index": 2**33 + 1, "i16": -300, "f32": 1e-30}  # fmt: skip
    outputs = [output(element, (3,)) for element in given]

    def kernel(k, *arguments):
        for value, out in zip(arguments, arguments[len(given) :], strict=False):
            out.store(value.broadcast_to((3,)))

    target.run(kernel, *itertools.starmap(Scalar, given.items()), *outputs)
    for out, (element, value) in zip(outputs, given.items(), strict=True):
        check_equal(out, value, label=element)
