"""tf32 and the floats of 8 bits, against rounding that is done in long doubles."""

import ml_dtypes
import numpy as np
import pytest

from harness import check_equal, output, place, rng

BYTES = {"f8E4M3FN": ml_dtypes.float8_e4m3fn, "f8E5M2": ml_dtypes.float8_e5m2}
# Significant bits, the exponent of the least normal number, the largest, and what lies beyond.
FORMATS = {
    "f8E4M3FN": (4, -6, 448, np.nan),
    "f8E5M2": (3, -14, 57344, np.inf),
    "tf32": (11, -126, (2 - 2**-10) * 2.0**127, np.inf),
}


def decode(element):
    """Every number of 8 bits, in the order of their codes."""
    return np.arange(256, dtype=np.uint8).view(BYTES[element]).astype(np.float32)


def round_to(element, values):
    precision, least, largest, beyond = FORMATS[element]
    values = values.astype(np.longdouble)
    ulp = np.ldexp(np.longdouble(1), np.maximum(np.frexp(values)[1] - 1, least) - precision + 1)
    rounded = np.rint(values / ulp) * ulp
    return np.where(abs(rounded) > largest, np.copysign(beyond, values), rounded)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_narrowing_rounds_once(target):
    def near_ties(element, source):
        precision, least, largest, _ = FORMATS[element]
        exponents = rng.choice([least - 2, least - 1, least, 0, np.frexp(largest)[1] - 1], 500)
        steps = rng.integers(-(2 ** (precision + 1)), 2 ** (precision + 1) + 1, 500)
        nudge = rng.integers(-1, 2, 500) * (2.0**-40 if source == "f64" else 2.0**-22)
        values = np.ldexp(steps * (1 + nudge), exponents - precision)
        edge = largest + 2.0 ** (np.frexp(largest)[1] - 1 - precision)
        values[:9] = np.nan, np.inf, -np.inf, -0.0, 1e300, 1e-300, largest, edge, edge * 1.001
        return place(source, values)

    cases = [(element, source) for element in FORMATS for source in ("f32", "f64")]
    cases += [("f8E4M3FN", "f16"), ("f8E5M2", "bf16")]
    inputs = [near_ties(*case) for case in cases]
    outputs = [output("f32", (500,)) for _ in cases]

    def kernel(k, *views):
        for i, (element, _) in enumerate(cases):
            narrow = views[i].load((500,)).cast("truncf", element)
            views[len(cases) + i].store(narrow.cast("extf", "f32"))

    target.run(kernel, *inputs, *outputs)
    for case, x, out in zip(cases, inputs, outputs, strict=True):
        check_equal(out, round_to(case[0], x.values), label=str(case), signed_zeros=True)


def test_widening_every_byte(target):
    cases = [(element, wide) for element in BYTES for wide in ("f16", "bf16", "f32", "f64")]
    outputs = [output(wide, (256,)) for _, wide in cases]

    def kernel(k, codes, *outputs):
        for (element, wide), out in zip(cases, outputs, strict=True):
            out.store(codes.load((256,)).cast("bitcast", element).cast("extf", wide))

    target.run(kernel, place("i8", np.arange(256)), *outputs)
    for case, out in zip(cases, outputs, strict=True):
        check_equal(out, decode(case[0]), label=str(case), signed_zeros=True)


def test_products(target):
    a, b = place("f32", rng.integers(-7, 8, (64, 32))), place("f32", rng.integers(-7, 8, (32, 16)))
    outputs = [output("f32", (64, 16)) for _ in FORMATS]

    def kernel(k, a, b, *outputs):
        for element, out in zip(FORMATS, outputs, strict=True):
            lhs = (a.load((64, 32)) * (1 + 2**-13)).cast("truncf", element)
            out.store(k.dot(lhs, b.load((32, 16)).cast("truncf", element), "f32"))

    target.run(kernel, a, b, *outputs)
    for element, out in zip(FORMATS, outputs, strict=True):
        check_equal(out, a.f64 @ b.f64, label=element)


ARGUMENTS = """
tile.kernel @copy(%x: !tile.view<?x{0}>, %padding: {0}, %out: !tile.view<?x{0}>) {{
  %c0 = arith.constant 0 : index
  %loaded = tile.load %x[%c0] padding %padding : !tile.view<?x{0}> -> tensor<3x{0}>
  %constant = arith.constant dense<[0.25, -6.0]> : tensor<2x{0}>
  %all = tile.concat %loaded, %constant axis 0 : tensor<3x{0}>, tensor<2x{0}> -> tensor<5x{0}>
  tile.store %all, %out[%c0] : tensor<5x{0}>, !tile.view<?x{0}>
  tile.return
}}
"""


@pytest.mark.parametrize("element", FORMATS)
def test_arguments_and_constants(target, element):
    folder = target.tools.folder
    (folder / "copy.mlir").write_text(ARGUMENTS.format(element))
    # The low bits of a tf32 are ignored.
    np.save(folder / "x.npy", np.array([1 + 2**-20, -3]).astype(BYTES.get(element, np.float32)))
    words = ["copy.mlir", f"--target={target.name}", "--grid=1", "x.npy", "1.5", "zeros:5"]
    assert "[1, -3, 1.5, 0.25, -6]" in target.tools.succeed("tile-run", *words, "--print=2")
