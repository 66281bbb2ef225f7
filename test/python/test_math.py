"""Whole kernels keep to the error bounds that docs/math.md gives each function."""

import math
import re

import numpy as np
import pytest

from harness import PROJECT, check_ulps, output, place, rng, width_of
from harness.elements import FORMATS

TILE, BLOCKS = 256, 8
COUNT = TILE * BLOCKS


def in_float64(function):
    return lambda x: np.vectorize(function)(x.astype(np.float64))


REFERENCES = {
    "exp": np.exp, "exp2": np.exp2, "expm1": np.expm1,
    "log": np.log, "log1p": np.log1p, "log2": np.log2, "log10": np.log10,
    "rsqrt": lambda x: 1 / np.sqrt(x), "cbrt": np.cbrt,
    "sin": np.sin, "cos": np.cos, "tan": np.tan,
    "asin": np.arcsin, "acos": np.arccos, "atan": np.arctan,
    "sinh": np.sinh, "cosh": np.cosh, "tanh": np.tanh,
    "asinh": np.arcsinh, "acosh": np.arccosh, "atanh": np.arctanh,
    "erf": in_float64(math.erf), "erfc": in_float64(math.erfc),
    "powf": np.power, "atan2": np.arctan2, "fpowi": np.power,
    "sincos": lambda x: (np.sin(x), np.cos(x)),
}  # fmt: skip


def read_bounds():
    """Each function's bounds for f32 on a CPU, f32 on a GPU, and f64."""
    manual = (PROJECT / "docs" / "math.md").read_text(encoding="utf-8")
    rows = re.findall(r"^\| (`.*?) \| ([\d.]+) \| ([\d.]+) \| ([\d.]+) \|", manual, re.MULTILINE)
    return {
        name: tuple(map(float, bounds))
        for names, *bounds in rows
        for name in re.findall(r"`(\w+)`", names)
    }


BOUNDS = read_bounds()


def bound_of(name, element, target):
    if width_of(element) == 16:
        return 0.51
    on_cpu, on_gpu, for_f64 = BOUNDS[name]
    if element == "f64":
        return for_f64
    return on_cpu if target.name in ("interp", "cpu") else on_gpu


def sample(element):
    """Special values, every exponent, ordinary sizes, and the neighbours of ±1."""
    precision, least = FORMATS[element]
    part = COUNT // 4
    signs = rng.choice([-1, 1], part)
    values = np.concatenate(
        [
            np.ldexp(rng.uniform(-1, 1, part), rng.integers(least - precision, 3 - least, part)),
            np.ldexp(rng.standard_normal(part), rng.integers(-4, 8, part)),
            rng.uniform(-4, 4, part),
            signs + np.ldexp(rng.uniform(-1, 1, part), rng.integers(-precision, 0, part)),
        ]
    )
    values[:7] = [0.0, -0.0, 1, -1, np.inf, -np.inf, np.nan]
    return place(element, rng.permutation(values))


def test_every_documented_function_is_tried():
    assert set(BOUNDS) == set(REFERENCES)


def check_functions(target, element, names):
    x, y, n = sample(element), sample(element), place("i32", rng.integers(-40, 41, COUNT))
    operands_of = {"powf": (0, 1), "atan2": (0, 1), "fpowi": (0, 2)}
    exact = [operand.values.astype(np.longdouble) for operand in (x, y, n)]
    rows = []
    for name in names:
        references = REFERENCES[name](*(exact[i] for i in operands_of.get(name, (0,))))
        rows += [(name, reference) for reference in np.atleast_2d(references)]
    out = output(element, (len(rows), COUNT))

    def kernel(k, x, y, n, out):
        start = k.block_id(0) * TILE
        tiles = [view.load((TILE,), [start]) for view in (x, y, n)]
        results = []
        for name in names:
            operands = [tiles[i] for i in operands_of.get(name, (0,))]
            if name == "sincos":
                results += k.op("math.sincos", *operands, results=[element] * 2)
            else:
                results.append(k.op(f"math.{name}", *operands))
        for row, result in enumerate(results):
            out.store(result.reshape(1, TILE), [row, start])

    target.run(kernel, x, y, n, out, grid=(BLOCKS,))
    for row, (name, reference) in enumerate(rows):
        check_ulps(out[row], reference, bound_of(name, element, target), label=name)


@pytest.mark.parametrize("element", FORMATS)
@np.errstate(all="ignore")
def test_error_bounds(target, element):
    # Python has no erf or erfc wider than f64; the unit tests cover those two.
    too_coarse = ("erf", "erfc") if element == "f64" else ()
    check_functions(target, element, [name for name in REFERENCES if name not in too_coarse])
