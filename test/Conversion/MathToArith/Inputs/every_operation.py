"""Prints a function for each arith and math operation, on each type and with each lane count."""

import sys

FLOATS = {"f16": 16, "bf16": 16, "f32": 32, "f64": 64}
INTEGERS = ["i1", "i8", "i16", "i32", "i64"]
# The narrow floats reach these only as f32, so one of them is enough to try those types with.
TRANSCENDENTAL = """acos acosh asin asinh atan atanh cbrt cos cosh erf erfc exp2 expm1 log log10
    log1p log2 sin sinh tan tanh"""
FLOAT_OPERATIONS = {
    1: """arith.negf math.absf math.ceil math.exp math.floor math.round math.roundeven math.rsqrt
        math.sqrt math.trunc""",
    2: """arith.addf arith.divf arith.maximumf arith.maxnumf arith.minimumf arith.minnumf
        arith.mulf arith.remf arith.subf math.atan2 math.copysign math.powf""",
    3: "math.fma",
}
INTEGER_OPERATIONS = {
    1: "math.absi math.ctlz math.ctpop math.cttz",
    2: """arith.ceildivsi arith.ceildivui arith.divsi arith.divui arith.floordivsi arith.maxsi
        arith.minui arith.muli arith.remsi arith.remui arith.shli arith.shrsi arith.shrui
        math.ipowi""",
}


def cases():
    """Yields operand types, the result type, and text in which {0}, {1}, ... are those types."""
    for types, operations in (FLOATS, FLOAT_OPERATIONS), ([*INTEGERS, "index"], INTEGER_OPERATIONS):
        for arity, names in operations.items():
            operands = ", ".join(f"%x{i}" for i in range(arity))
            for name in names.split():
                for t in types:
                    yield [t] * arity, t, f"%r = {name} {operands} : {{0}}"
    for name in TRANSCENDENTAL.split():
        for t in "f32", "f64":
            yield [t], t, f"%r = math.{name} %x0 : {{0}}"
    for t in [*INTEGERS, "index"]:
        yield [t, t], t, "%low, %r = arith.mulsi_extended %x0, %x1 : {0}"
        yield [t, t], t, "%low, %r = arith.mului_extended %x0, %x1 : {0}"
        yield [t, t], "i1", "%sum, %r = arith.addui_extended %x0, %x1 : {0}, {2}"
    for t, width in FLOATS.items():
        yield [t], t, "%sin, %r = math.sincos %x0 : {0}"
        yield [t] * 3, t, "%r = math.clampf %x0 to [%x1, %x2] : {0}"
        yield ["i1", t, t], t, "%r = arith.select %x0, %x1, %x2 : {0}, {1}"
        yield [t, t], "i1", "%r = arith.cmpf olt, %x0, %x1 : {0}"
        for name in "isfinite", "isinf", "isnan", "isnormal":
            yield [t], "i1", f"%r = math.{name} %x0 : {{0}}"
        for i in "i8", "index":
            yield [t, i], t, "%r = math.fpowi %x0, %x1 : {0}, {1}"
        for i in INTEGERS:
            for sign in "su":
                yield [i], t, f"%r = arith.{sign}itofp %x0 : {{0}} to {{1}}"
                yield [t], i, f"%r = arith.fpto{sign}i %x0 : {{0}} to {{1}}"
        for wide in (other for other in FLOATS if FLOATS[other] > width):
            yield [t], wide, "%r = arith.extf %x0 : {0} to {1}"
            yield [wide], t, "%r = arith.truncf %x0 : {0} to {1}"


for lanes in map(int, sys.argv[1:]):
    for number, (operands, result, body) in enumerate(cases()):
        types = [t if lanes == 1 else f"vector<{lanes}x{t}>" for t in [*operands, result]]
        arguments = ", ".join(f"%x{i}: {t}" for i, t in enumerate(types[:-1]))
        print(f"func.func @f{lanes}_{number}({arguments}) -> {types[-1]} {{")
        print(f"  {body.format(*types)}\n  return %r : {types[-1]}\n}}")
