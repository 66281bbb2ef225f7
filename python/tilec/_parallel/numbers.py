"""Python's arithmetic, in 64 bits. What does not fit raises OverflowError."""

import ast
import math

from .._errors import TileTypeError
from .emitter import Emitter, Value
from .types import BOOL, FLOAT, INT, Scalar, Tuple, Type, join

Operand = Value | bool | int | float

_PREDICATES = {
    ast.Eq: ("eq", "oeq"),
    ast.NotEq: ("ne", "une"),
    ast.Lt: ("slt", "olt"),
    ast.LtE: ("sle", "ole"),
    ast.Gt: ("sgt", "ogt"),
    ast.GtE: ("sge", "oge"),
}
_BITWISE = {ast.BitAnd: "andi", ast.BitOr: "ori", ast.BitXor: "xori"}
_OF_FLOATS = {ast.Add: "addf", ast.Sub: "subf", ast.Mult: "mulf"}


class Arithmetic:
    def __init__(self, emitter: Emitter) -> None:
        self.ir = emitter

    def unify(self, *operands: Operand, least: Type = INT) -> list[Value]:
        values = [x if isinstance(x, Value) else self.ir.constant(x) for x in operands]
        kind = least
        for value in values:
            if not isinstance(value.type, Scalar):
                raise TileTypeError(f"expected a number, got {value.type}")
            kind = join(kind, value.type) or kind
        return [self.ir.convert(value, kind) for value in values]

    def apply(self, name: str, *operands: Operand) -> Value:
        values = self.unify(*operands, least=BOOL)
        kind = values[0].type
        assert isinstance(kind, Scalar)
        return self.ir.emit(
            f"{name if '.' in name else 'arith.' + name} {', '.join(map(str, values))} : {kind.ir}",
            kind,
        )

    def compare(self, how: type[ast.cmpop], left: Operand, right: Operand) -> Value:
        if how not in _PREDICATES:
            raise TileTypeError("expected a comparison of numbers, or 'is None'")
        left, right = self.unify(left, right)
        is_float = left.type == FLOAT
        return self.ir.emit(
            f"arith.cmp{'if'[is_float]} {_PREDICATES[how][is_float]}, {left}, {right.annotate()}",
            BOOL,
        )

    def select(self, condition: Value, yes: Operand, no: Operand) -> Value:
        yes, no = self.unify(yes, no, least=BOOL)
        return self.ir.emit(f"arith.select {condition}, {yes}, {no.annotate()}", yes.type)

    def is_true(self, value: Value) -> Value:
        return value if value.type == BOOL else self.compare(ast.NotEq, value, 0)

    def _overflow_if(self, condition: Value) -> None:
        # The compiler knows this failure by its message, as the one that Python never has.
        self.ir.fail_if(condition, OverflowError, "the result does not fit 64 bits")

    def combine(self, how: type[ast.operator], left: Operand, right: Operand) -> Value:
        left, right = self.unify(
            left, right, least=BOOL if how in _BITWISE else FLOAT if how is ast.Div else INT
        )
        if how in (ast.Div, ast.FloorDiv, ast.Mod):
            self.ir.fail_if(self.compare(ast.Eq, right, 0), ZeroDivisionError, "division by zero")
        result = (self._combine_floats if left.type == FLOAT else self._combine_integers)(
            how, left, right
        )
        if not result:
            raise TileTypeError(f"cannot apply {how.__name__} to two values of {left.type}")
        return result

    def _combine_integers(self, how: type[ast.operator], a: Value, b: Value) -> Value | None:
        apply, compare = self.apply, self.compare
        if how in _BITWISE:
            return apply(_BITWISE[how], a, b)
        if how in (ast.Add, ast.Sub):
            result = apply("addi" if how is ast.Add else "subi", a, b)
            other = apply("xori", b, result if how is ast.Add else a)
            self._overflow_if(compare(ast.Lt, apply("andi", apply("xori", a, result), other), 0))
            return result
        if how is ast.Mult:
            low, high = self.ir.emit(
                f"arith.mulsi_extended {a}, {b} : i64", Tuple((INT, INT))
            ).split()
            self._overflow_if(compare(ast.NotEq, high, apply("shrsi", low, 63)))
            return low
        if how in (ast.FloorDiv, ast.Mod):
            wraps = apply("andi", compare(ast.Eq, a, -(2**63)), compare(ast.Eq, b, -1))
            if how is ast.FloorDiv:
                self._overflow_if(wraps)
            b = self.select(wraps, 1, b)
            rest = apply("remsi", a, b)
            is_past = apply("andi", self.is_true(rest), compare(ast.Lt, apply("xori", rest, b), 0))
            if how is ast.Mod:
                return apply("addi", rest, self.select(is_past, b, 0))
            return apply("subi", apply("divsi", a, b), self.ir.convert(is_past, INT))
        if how in (ast.LShift, ast.RShift):
            self.ir.fail_if(compare(ast.Lt, b, 0), ValueError, "negative shift count")
            count = apply("minsi", b, 63)
            if how is ast.RShift:
                return apply("shrsi", a, count)
            result = self.select(compare(ast.Gt, b, 63), 0, apply("shli", a, count))
            self._overflow_if(compare(ast.NotEq, apply("shrsi", result, count), a))
            return result
        return None

    def _combine_floats(self, how: type[ast.operator], a: Value, b: Value) -> Value | None:
        apply, compare, select = self.apply, self.compare, self.select
        if how in _OF_FLOATS or how is ast.Div:
            return apply(_OF_FLOATS.get(how, "divf"), a, b)
        if how is ast.Pow:
            is_finite = compare(ast.Gt, b, -math.inf)
            has_pole = apply(
                "andi", apply("andi", compare(ast.Eq, a, 0), compare(ast.Lt, b, 0)), is_finite
            )
            self.ir.fail_if(has_pole, ZeroDivisionError, "zero to a negative power")
            return self.call_math("powf", a, b)
        if how not in (ast.FloorDiv, ast.Mod):
            return None
        rest = apply("remf", a, b)
        is_past = apply(
            "andi",
            self.is_true(rest),
            apply("xori", compare(ast.Lt, b, 0), compare(ast.Lt, rest, 0)),
        )
        if how is ast.Mod:
            return select(
                self.is_true(rest),
                select(is_past, apply("addf", rest, b), rest),
                apply("math.copysign", 0.0, b),
            )
        # The quotient is whole but for rounding.
        quotient = apply("subf", apply("divf", apply("subf", a, rest), b), is_past)
        below = apply("math.floor", quotient)
        nearest = apply("addf", below, compare(ast.Gt, apply("subf", quotient, below), 0.5))
        return select(
            self.is_true(quotient), nearest, apply("math.copysign", 0.0, apply("divf", a, b))
        )

    def raise_to(self, base: Value, exponent: int) -> Value:
        """Of an int, to a constant power of 0 or more."""
        if exponent < 2:
            return self.unify(base if exponent else 1)[0]
        half = self.raise_to(base, exponent // 2)
        square = self.combine(ast.Mult, half, half)
        return self.combine(ast.Mult, square, base) if exponent % 2 else square

    def negate(self, value: Value) -> Value:
        return self.apply("negf", value) if value.type == FLOAT else self.combine(ast.Sub, 0, value)

    def get_size(self, value: Value) -> Value:
        if value.type == FLOAT:
            return self.apply("math.absf", value)
        return self.select(self.compare(ast.Lt, value, 0), self.negate(value), value)

    def to_int(self, value: Value, rounding: str | None = None) -> Value:
        if value.type != FLOAT:
            return self.unify(value)[0]
        value = self.apply(f"math.{rounding}", value) if rounding else value
        self.ir.fail_if(
            self.compare(ast.NotEq, value, value), ValueError, "cannot convert NaN to an int"
        )
        self._overflow_if(
            self.apply(
                "ori",
                self.compare(ast.Lt, value, -(2.0**63)),
                self.compare(ast.GtE, value, 2.0**63),
            )
        )
        return self.ir.emit(f"arith.fptosi {value} : f64 to i64", INT)

    def call_math(self, name: str, *operands: Value) -> Value:
        """A NaN or an infinity that no operand accounts for is an error."""
        values = self.unify(*operands, least=FLOAT)
        result = self.apply(f"math.{name}", *values)
        is_invalid = self.compare(ast.NotEq, result, result)
        is_infinite = self.compare(ast.Eq, self.get_size(result), math.inf)
        for value in values:
            is_invalid = self.apply("andi", is_invalid, self.compare(ast.Eq, value, value))
            is_infinite = self.apply(
                "andi", is_infinite, self.compare(ast.Lt, self.get_size(value), math.inf)
            )
        self.ir.fail_if(is_invalid, ValueError, "math domain error")
        self.ir.fail_if(
            is_infinite, ValueError if "log" in name else OverflowError, "math range error"
        )
        return result
