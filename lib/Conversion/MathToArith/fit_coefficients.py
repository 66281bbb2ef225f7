"""Fits the polynomials of tile-expand-math and writes Coefficients.h beside this file.

Each polynomial minimises the largest weighted error over an interval, where the weight turns an
error in the polynomial into a relative error in the function that it helps to compute.
Needs mpmath.
"""

import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from mpmath import mp, mpf

mp.prec = 320
Function = Callable[[mpf], mpf]
PRECISIONS = (24, 53)  # Every table has a column for f32 and one for f64.
NODES = 160


@dataclass
class Fit:
    target: Function
    weight: Function
    low: float
    high: float
    degree: int


def rounded(value: mpf, bits: int) -> mpf:
    with mp.workprec(bits):
        return +value


def least_squares(xs: list[mpf], ys: list[mpf], ws: list[mpf], powers: range) -> list[mpf]:
    """The coefficients of `powers` that minimise the sum of w * error^2."""
    moments, projections, terms = [], [], ws
    for _ in range(2 * powers.stop):
        moments.append(mp.fsum(terms))
        projections.append(mp.fdot(terms, ys))
        terms = [term * x for term, x in zip(terms, xs, strict=True)]
    gram = mp.matrix([[moments[i + j] for j in powers] for i in powers])
    return list(mp.lu_solve(gram, [projections[i] for i in powers]))


def minimax(fit: Fit, bits: int) -> tuple[list[mpf], mpf]:
    """Coefficients of `bits` bits, lowest first, and their largest weighted error."""
    middle, radius = mpf(fit.low + fit.high) / 2, mpf(fit.high - fit.low) / 2
    xs = [middle + radius * mp.cospi(mpf(2 * i + 1) / (2 * NODES)) for i in range(NODES)]
    ys = [fit.target(x) for x in xs]
    weights = [abs(fit.weight(x)) for x in xs]

    def errors(coefficients: list[mpf]) -> list[mpf]:
        points = zip(xs, ys, weights, strict=True)
        return [w * abs(mp.polyval(coefficients[::-1], x) - y) for x, y, w in points]

    # Lawson's iteration: least squares, with ever more emphasis where the error is greatest.
    emphasis = [w * w for w in weights]
    for _ in range(25):
        trial = errors(least_squares(xs, ys, emphasis, range(fit.degree + 1)))
        worst = max(trial)
        emphasis = [old * error / worst for old, error in zip(emphasis, trial, strict=True)]

    # Round one coefficient at a time, so that the later ones make up for it.
    fixed: list[mpf] = []
    rest = ys
    for power in range(fit.degree + 1):
        lowest = least_squares(xs, rest, emphasis, range(power, fit.degree + 1))[0]
        fixed.append(rounded(lowest, bits))
        rest = [y - fixed[-1] * x**power for x, y in zip(xs, rest, strict=True)]
    return fixed, max(errors(fixed))


def both(target: Function, weight: Function, low: float, high: float, *degrees: int) -> list[Fit]:
    return [Fit(target, weight, low, high, degree) for degree in degrees]


def odd(function: Function, limit: float, *degrees: int) -> list[Fit]:
    """Fits P in function(x) = x + x^3 P(x^2) for |x| <= limit."""
    return both(
        lambda t: (function(mp.sqrt(t)) / mp.sqrt(t) - 1) / t,
        lambda t: t * mp.sqrt(t) / function(mp.sqrt(t)),
        0,
        limit**2,
        *degrees,
    )


def exp_tail(r: mpf) -> mpf:
    return (mp.expm1(r) - r) / r**2


def erf_near_zero(limit: float, degree: int) -> Fit:
    def ratio(t: mpf) -> mpf:
        return mp.erf(mp.sqrt(t)) / mp.sqrt(t)

    return Fit(lambda t: ratio(t) - 1, lambda t: 1 / ratio(t), 0, limit**2, degree)


def erfc_scaled(limit: float, degree: int) -> Fit:
    def scaled(q: mpf) -> mpf:
        x = 3 * (1 + q) / (1 - q)
        return (1 + 2 * x) * mp.erfc(x) * mp.exp(x * x)

    return Fit(scaled, lambda q: 1 / scaled(q), -0.725, (limit - 3) / (limit + 3), degree)


POLYNOMIALS: dict[str, tuple[str, list[Fit]]] = {
    "Exp": (
        "exp(r) = 1 + r + r^2 P(r) for |r| <= ln(2) / 2.",
        both(exp_tail, lambda r: r**2 / mp.exp(r), -0.347, 0.347, 4, 9),
    ),
    "Expm1": (
        "expm1(r) = r + r^2 P(r) for |r| <= ln(2) / 2.",
        both(exp_tail, lambda r: r**2 / mp.expm1(r), -0.347, 0.347, 4, 10),
    ),
    "Exp2": (
        "exp2(r) = 1 + r P(r) for |r| <= 1/2.",
        both(lambda r: (2**r - 1) / r, lambda r: r / 2**r, -0.5, 0.5, 5, 10),
    ),
    "Sinh": ("sinh(x) = x + x^3 P(x^2) for |x| <= 1.", odd(mp.sinh, 1, 3, 6)),
    "Tanh": ("tanh(x) = x + x^3 P(x^2) for |x| <= 0.625.", odd(mp.tanh, 0.625, 4)),
    "Log": (
        "log(1 + f) = f + f^2 P(f) for -1/4 <= f <= 1/2.",
        both(lambda f: (mp.log1p(f) - f) / f**2, lambda f: f**2 / mp.log1p(f), -0.25, 0.5, 8, 20),
    ),
    "Atanh": (
        "atanh(s) = s + s^3 / 3 + s^5 P(s^2) for |s| <= 1/5, to ten extra bits.",
        both(
            lambda t: (mp.atanh(mp.sqrt(t)) / mp.sqrt(t) - 1 - t / 3) / t**2,
            lambda t: t**2,
            0,
            0.0401,
            2,
            7,
        ),
    ),
    "Cbrt": (
        "cbrt(x) is roughly P(x) for 1 <= x <= 8.",
        both(mp.cbrt, lambda x: 1 / mp.cbrt(x), 1, 8, 4, 4),
    ),
    "Sin": ("sin(r) = r + r^3 P(r^2) for |r| <= 0.8.", odd(mp.sin, 0.8, 2, 5)),
    "Cos": (
        "cos(r) = 1 + r^2 P(r^2) for |r| <= 0.8.",
        both(lambda t: (mp.cos(mp.sqrt(t)) - 1) / t, lambda t: t, 0, 0.64, 3, 6),
    ),
    "Asin": ("asin(x) = x + x^3 P(x^2) for |x| <= 1/2.", odd(mp.asin, 0.5, 4, 11)),
    "Atan": ("atan(x) = x + x^3 P(x^2) for |x| <= 1.", odd(mp.atan, 1, 7, 19)),
    "Erf": (
        "erf(x) = x + x P(x^2) for |x| <= 0.48 (f32) or 1 (f64).",
        [erf_near_zero(0.48, 3), erf_near_zero(1, 11)],
    ),
    "ErfTail": (
        "erf(x) = 1 - exp2(P(x)) for 0.48 <= x <= 4.",
        both(
            lambda x: mp.log(mp.erfc(x), 2),
            lambda x: mp.ln2 * mp.erfc(x) / mp.erf(x),
            0.48,
            4,
            6,
        ),
    ),
    "ErfRough": (
        "erf(x) = 1 - exp2(x P(x)) for x >= 0, where the error is relative to 1. P falls for ever.",
        both(lambda x: mp.log(mp.erfc(x), 2) / x, lambda x: mp.ln2 * x * mp.erfc(x), 0, 4, 4),
    ),
    "Erfc": (
        "erfc(x) = exp(-x^2) P((x - 3) / (x + 3)) / (1 + 2x) for x >= 0.48, until it underflows.",
        [erfc_scaled(10.5, 9), erfc_scaled(27.5, 22)],
    ),
}

# Each constant is a sum of terms. An exponent times a shortened first term is exact.
CONSTANTS: dict[str, tuple[str, mpf, int, bool]] = {
    "Ln2": ("ln(2)", +mp.ln2, 2, True),
    "Log10Of2": ("log10(2)", mp.log10(2), 2, True),
    "Log2E": ("log2(e)", 1 / mp.ln2, 2, False),
    "Log10E": ("log10(e)", 1 / mp.ln10, 2, False),
    "Third": ("1/3", mpf(1) / 3, 2, False),
    "HalfPi": ("pi / 2", mp.pi / 2, 3, False),
}


def split(value: mpf, count: int, shortened: bool, bits: int) -> list[mpf]:
    terms = []
    if shortened:  # Rounded down, so that both terms scale an infinity to the same sign.
        unit = mpf(2) ** (mp.mag(value) - (15 if bits == 24 else 41))
        terms.append(mp.floor(value / unit) * unit)
    while len(terms) < count:
        terms.append(rounded(value - mp.fsum(terms), bits))
    return terms


def table(name: str, comment: str, columns: list[list[mpf]]) -> str:
    def literal(value: mpf) -> str:
        digits, exponent = float(value).hex().split("p")
        return f"{digits.rstrip('0').rstrip('.')}p{exponent}"

    lists = ["{" + ", ".join(map(literal, column)) + "}" for column in [*columns, []][:2]]
    return f"/// {comment}\ninline const Table k{name} = {{{', '.join(lists)}}};\n"


def main() -> None:
    parts = []
    for name, (comment, fits) in POLYNOMIALS.items():
        results = [minimax(fit, bits) for fit, bits in zip(fits, PRECISIONS, strict=False)]
        errors = ", ".join(f"2^{float(mp.log(error, 2)):.1f}" for _, error in results)
        comment += f"\n/// Relative error: {errors}."
        parts.append(table(name, comment, [coefficients for coefficients, _ in results]))
    for name, (comment, value, count, shortened) in CONSTANTS.items():
        columns = [split(value, count, shortened, bits) for bits in PRECISIONS]
        parts.append(table(name, f"Terms that add up to {comment}.", columns))
    with mp.workprec(1400):
        words = [int(mp.ldexp(2 / mp.pi, 64 * i)) % 2**64 for i in range(1, 20)]
    parts.append(
        "/// The bits of 2 / pi after the binary point.\n"
        f"inline constexpr uint64_t kTwoOverPi[] = {{{', '.join(f'{w:#018x}' for w in words)}}};\n"
    )

    path = Path(__file__).with_name("Coefficients.h")
    guard = "TILE_CONVERSION_MATHTOARITH_COEFFICIENTS_H"
    path.write_text(
        "//===- Coefficients.h - Written by fit_coefficients.py; do not edit -------===//\n\n"
        f'#ifndef {guard}\n#define {guard}\n\n#include "Expr.h"\n\n'
        "namespace mlir::tile::formula {\n\n"
        + "\n".join(parts)
        + f"\n}} // namespace mlir::tile::formula\n\n#endif // {guard}\n"
    )
    subprocess.run(["clang-format-22", "-i", path], check=True)


if __name__ == "__main__":
    main()
