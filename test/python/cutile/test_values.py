"""A kernel for each of Tile IR's operations on tiles, against NumPy."""

import runpy

import cuda.tile as ct
import ml_dtypes
import numpy as np
import pytest

rng = np.random.default_rng(0)
X, Y = rng.normal(0, 2, (2, 16, 32)).astype("f4")
POSITIVE = abs(X) + np.float32(0.25)
M, N = rng.integers(-1000, 1000, (2, 16, 32), "i4")
N[N == 0] = 7
SHIFTS = rng.integers(0, 32, (16, 32), "i4")
A, B = rng.integers(-4, 5, (2, 32, 32)).astype("f4")
WITH_NAN = np.where(M % 5 == 0, np.nan, X)
NAN_ROWS = np.where(M[:, :1] > 0, np.nan, WITH_NAN)
U, V = M.view("u4"), N.view("u4")


def later_unless_zero(earlier, later):
    return ct.where(later == 0, earlier, later)


def fill_zeros(x):
    return np.take_along_axis(x, np.maximum.accumulate((x != 0) * np.arange(32), 1), 1)


def scaled_product(a, a_scale, b, b_scale):
    b_scale = ct.astype(b_scale, ct.float8_e8m0fnu, rounding_mode=ct.RoundingMode.RZ)
    return ct.mma_scaled(a, a_scale, b, b_scale, ct.zeros((32, 32), ct.float32))


def through_nibbles(x):
    packed = ct.pack_to_bytes(x.astype(ct.float4_e2m1fn))
    return ct.unpack_from_bytes(packed, ct.float4_e2m1fn).astype(ct.float32).reshape(x.shape)


SCALES = 2 ** rng.integers(0, 4, (32, 1)).astype("f4")
BF16, E4M3 = ml_dtypes.bfloat16, ml_dtypes.float8_e4m3fn

# The operation's name, perhaps with a remark: an expression, its x, y, z and w, and its value.
EXACT = {
    "AbsF": ("ct.abs(x)", [X], abs(X)),
    "AbsI": ("ct.abs(x)", [M], abs(M)),
    "AddF": ("ct.add(x, y)", [X, Y], X + Y),
    "AddI": ("ct.add(x, y)", [M, N], M + N),
    "AndI": ("ct.bitwise_and(x, y)", [M, N], M & N),
    "Bitcast": ("ct.bitcast(x, ct.int32)", [X], X.view("i4")),
    "Broadcast": ("ct.broadcast_to(x, (16, 32))", [X[:, :1]], X[:, [0] * 32]),
    "Cat": ("ct.cat((x, y), 1)", [X, Y], np.hstack([X, Y])),
    "Ceil": ("ct.ceil(x)", [X], np.ceil(X)),
    "CmpF": ("ct.less_equal(x, y)", [WITH_NAN, Y], WITH_NAN <= Y),
    "CmpF-unordered": ("ct.not_equal(x, y)", [WITH_NAN, X], WITH_NAN != X),
    "CmpI": ("ct.less(x, y)", [M, N], M < N),
    "CmpI-unsigned": ("ct.less(x, y)", [U, V], U < V),
    "Constant": ("ct.astile((1.5, -2.0), dtype=ct.float16)", [], np.float16([1.5, -2])),
    "DivF": ("ct.truediv(x, y)", [X, Y], X / Y),
    "DivI": ("ct.floordiv(x, y)", [M, N], M // N),
    "DivI-up": ("ct.cdiv(x, y)", [M, N], -(-M // N)),
    "DivI-unsigned": ("ct.floordiv(x, y)", [U, V], U // V),
    "ExtI": ("x.astype(ct.int64)", [M], M.astype("i8")),
    "ExtI-unsigned": ("x.astype(ct.int64)", [U], U.astype("i8")),
    "Extract": ("ct.extract(x, (1, 3), (8, 4))", [X], X[8:, 12:16]),
    "Floor": ("ct.floor(x)", [X], np.floor(X)),
    "Fma": ("x * y + x", [A, B], A * B + A),
    "FToF": ("x.astype(ct.bfloat16)", [X], X.astype(BF16)),
    "FToF-fp8": ("x.astype(ct.float8_e4m3fn)", [X], X.astype(E4M3)),
    "FToI": ("x.astype(ct.int32)", [X], X.astype("i4")),
    "FToI-truth": ("x.astype(ct.bool_)", [A / 4], A != 0),
    "Insert": ("ct.insert(x, (1, 0), y)", [X, Y[:8]], np.vstack([X[:8], Y[:8]])),
    "Iota": ("ct.arange(8, dtype=ct.int16)", [], np.arange(8, dtype="i2")),
    "IToF": ("x.astype(ct.float32)", [M], M.astype("f4")),
    "IToF-unsigned": ("x.astype(ct.float32)", [U], U.astype("f4")),
    "MaxF": ("ct.maximum(x, y)", [WITH_NAN, Y], np.fmax(WITH_NAN, Y)),
    "MaxI": ("ct.maximum(x, y)", [M, N], np.maximum(M, N)),
    "MaxI-unsigned": ("ct.maximum(x, y)", [U, V], np.maximum(U, V)),
    "MinF": ("ct.minimum(x, y)", [WITH_NAN, Y], np.fmin(WITH_NAN, Y)),
    "MinI": ("ct.minimum(x, y)", [M, N], np.minimum(M, N)),
    "MmaF": ("ct.mma(x, y, z)", [A.astype("f2"), B.astype("f2"), A], A @ B + A),
    "MmaFScaled": (
        "scaled_product(x, y, z, w)",
        [A.astype(E4M3), SCALES.astype(ml_dtypes.float8_e8m0fnu), B.astype(E4M3), SCALES.T],
        (A * SCALES) @ (B * SCALES.T),
    ),
    "MmaI": (
        "ct.mma(x, y, z)",
        [A.astype("i1"), B.astype("i1"), A.astype("i4")],
        (A @ B + A).astype("i4"),
    ),
    "MulF": ("ct.mul(x, y)", [X, Y], X * Y),
    "MulI": ("ct.mul(x, y)", [M, N], M * N),
    "NegF": ("ct.negative(x)", [X], -X),
    "NegI": ("ct.negative(x)", [M], -M),
    "OrI": ("ct.bitwise_or(x, y)", [M, N], M | N),
    "Pack": ("ct.pack_to_bytes(x)", [M], M.view("u1").ravel()),
    "Pack-nibbles": ("through_nibbles(x)", [X], X.astype(ml_dtypes.float4_e2m1fn).astype("f4")),
    "Permute": ("ct.permute(x, (2, 0, 1))", [X.reshape(2, 8, 32)], X.T.reshape(32, 2, 8)),
    "Reduce": ("ct.sum(x, 0)", [M], M.sum(0, "i4")),
    "Reduce-nan": ("ct.max(x, 1)", [NAN_ROWS], np.fmax.reduce(NAN_ROWS, 1)),
    "Reduce-narrow": ("ct.sum(x, 0)", [np.ones(512, BF16)], BF16(512)),
    "Reduce-pairs": ("ct.argmax(x, 1)", [X], X.argmax(1).astype("i4")),
    "RemF": ("ct.mod(x, y)", [X, Y], X % Y),
    "RemI": ("ct.mod(x, y)", [M, N], M % N),
    "Reshape": ("x.reshape((64, 8))", [X], X.reshape(64, 8)),
    "Scan": ("ct.scan(x, 1, later_unless_zero, 0)", [M % 3], fill_zeros(M % 3)),
    "Scan-reverse": (
        "ct.cumsum(x, 0, reverse=True)",
        [M],
        M[::-1].cumsum(0, "i4")[::-1],
    ),
    "Select": ("ct.where(x, y, z)", [M > 0, X, Y], np.where(M > 0, X, Y)),
    "ShLI": ("ct.bitwise_lshift(x, y)", [M, SHIFTS], M << SHIFTS),
    "ShRI": ("ct.bitwise_rshift(x, y)", [M, SHIFTS], M >> SHIFTS),
    "ShRI-unsigned": ("ct.bitwise_rshift(x, y)", [U, SHIFTS.view("u4")], U >> SHIFTS.view("u4")),
    "Sqrt": ("ct.sqrt(x)", [POSITIVE], np.sqrt(POSITIVE)),
    "SubF": ("ct.sub(x, y)", [X, Y], X - Y),
    "SubI": ("ct.sub(x, y)", [M, N], M - N),
    "TruncI": ("x.astype(ct.int8)", [M], M.astype("i1")),
    "Unpack": ("ct.unpack_from_bytes(x, ct.float32)", [X[0].view("u1")], X[0]),
    "XOrI": ("ct.bitwise_xor(x, y)", [M, N], M ^ N),
}

CLOSE = {
    "Atan2": ("ct.atan2(x, y)", [X, Y], np.arctan2(X, Y)),
    "Cos": ("ct.cos(x)", [X], np.cos(X)),
    "CosH": ("ct.cosh(x)", [X], np.cosh(X)),
    "Exp": ("ct.exp(x)", [X], np.exp(X)),
    "Exp2": ("ct.exp2(x)", [X], np.exp2(X)),
    "FPowF": ("ct.pow(x, y)", [POSITIVE, Y], POSITIVE**Y),
    "FPowI": ("ct.pow(x, y)", [X, M % 7 - 3], (X ** (M % 7 - 3)).astype("f4")),
    "Log": ("ct.log(x)", [POSITIVE], np.log(POSITIVE)),
    "Log2": ("ct.log2(x)", [POSITIVE], np.log2(POSITIVE)),
    "Rsqrt": ("ct.rsqrt(x)", [POSITIVE], POSITIVE**-0.5),
    "Sin": ("ct.sin(x)", [X], np.sin(X)),
    "SinH": ("ct.sinh(x)", [X], np.sinh(X)),
    "Tan": ("ct.tan(x)", [X], np.tan(X)),
    "TanH": ("ct.tanh(x)", [X], np.tanh(X)),
}


@pytest.mark.parametrize("name", EXACT | CLOSE)
def test_operation(run, written, tmp_path, name):
    expression, inputs, expected = (EXACT | CLOSE)[name]
    names = "xyzw"[: len(inputs)]
    lines = ["@ct.kernel", f"def kernel(out, {', '.join(names)}):"]
    for each, array in zip(names, inputs, strict=True):
        lines.append(f"    {each} = ct.load({each}, {(0,) * array.ndim}, {array.shape})")
    lines.append(f"    ct.store(out, {(0,) * expected.ndim}, {expression})")
    (source := tmp_path / "kernel.py").write_text("\n".join(lines))

    out = np.zeros(expected.shape, expected.dtype)
    run(runpy.run_path(str(source), globals())["kernel"], out, *inputs)
    assert name.partition("-")[0] in written
    if name in EXACT:
        np.testing.assert_array_equal(out, expected)
    else:
        np.testing.assert_array_max_ulp(out, expected, 8)
