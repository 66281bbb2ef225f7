"""Evaluates the tree of an expression, and of its derivative."""

from __future__ import annotations

import math
from dataclasses import dataclass

import tilec


@dataclass(frozen=True)
class Number:
    value: float


@dataclass(frozen=True)
class Variable:
    pass


@dataclass(frozen=True)
class Sum:
    left: Expression
    right: Expression


@dataclass(frozen=True)
class Product:
    left: Expression
    right: Expression


@dataclass(frozen=True)
class Quotient:
    left: Expression
    right: Expression


@dataclass(frozen=True)
class Root:
    square: Expression


Expression = Number | Variable | Sum | Product | Quotient | Root


def evaluate(expression: Expression, x: float) -> float:
    match expression:
        case Number(value):
            return value
        case Sum(left, right):
            return evaluate(left, x) + evaluate(right, x)
        case Product(left, right):
            return evaluate(left, x) * evaluate(right, x)
        case Quotient(left, right):
            return evaluate(left, x) / evaluate(right, x)
        case Root(square):
            return math.sqrt(evaluate(square, x))
    return x


def differentiate(expression: Expression) -> Expression:
    match expression:
        case Sum(left, right):
            return Sum(differentiate(left), differentiate(right))
        case Product(left, right):
            return Sum(Product(differentiate(left), right), Product(left, differentiate(right)))
        case Quotient(left, right):
            loss = Product(Product(Number(-1.0), expression), differentiate(right))
            return Quotient(Sum(differentiate(left), loss), right)
        case Root(square):
            return Quotient(differentiate(square), Product(Number(2.0), expression))
    return Number(float(isinstance(expression, Variable)))


def grow(depth: int) -> Expression:
    """Its right sides are shallower than its left."""
    if depth <= 0:
        return Variable() if depth == 0 else Number(0.5)
    left, right = grow(depth - 1), grow(depth - 2)
    if depth % 3 == 0:
        return Root(Sum(left, right))
    return Product(left, right) if depth % 3 == 1 else Quotient(right, left)


@tilec.parallel
def main(depth: int = 28, x: float = 0.7) -> tuple[float, float]:
    expression = grow(depth)
    return evaluate(expression, x), evaluate(differentiate(expression), x)


if __name__ == "__main__":
    print(main())
