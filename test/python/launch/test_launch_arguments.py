"""Arrays, numbers and constants reach a kernel as they are, and bad ones are named."""

from typing import Annotated

import ml_dtypes
import numpy as np
import pytest

import tilec as ct
from launching import copy_function, put_function, scale_function

copy, put, scale = map(ct.kernel, (copy_function, put_function, scale_function))


class Exported:
    """An array of a library that has only `__dlpack__`."""

    def __init__(self, array):
        self.array = array

    def __dlpack__(self, **options):
        return self.array.__dlpack__(**options)

    def __dlpack_device__(self):
        return self.array.__dlpack_device__()


class ExportedOfOld(Exported):
    def __dlpack__(self, stream=None):
        return self.array.__dlpack__()


def test_any_strides(host):
    source = np.arange(24 * 40, dtype=np.float32).reshape(24, 40)
    for x in (
        source[:6, :16],
        source[1:7, 3:14],
        source.T[:5, :9],
        source[::-3, ::4],
        np.broadcast_to(source[0, :9], (7, 9)),
        source[:0, :5],
    ):
        frame = np.full((12, 20), -1, np.float32)
        expected, window = frame.copy(), np.s_[1 : 1 + x.shape[0], 2 : 2 + x.shape[1]]
        expected[window] = x
        ct.launch(None, (2, 2), copy, (x, frame[window]))
        np.testing.assert_array_equal(frame, expected)


@pytest.mark.parametrize("wrap", [Exported, ExportedOfOld])
def test_dlpack(wrap):
    x, y = np.arange(32, dtype=np.int16)[::2], np.zeros(16, np.int16)
    ct.launch(None, (2,), scale, (wrap(x), wrap(y), np.int16(3)))
    np.testing.assert_array_equal(y, 3 * x)


def test_overlapping_arguments_keep_program_order(host):
    @ct.kernel
    def write_then_read(x, y, out):
        ct.store(x, (0,), ct.full((8,), 7, ct.int32))
        ct.store(out, (0,), ct.load(y, (0,), (8,)))

    for start, expected in [(8, [0] * 8), (4, [7] * 4 + [0] * 4), (0, [7] * 8)]:
        memory, out = np.zeros(16, np.int32), np.full(8, -1, np.int32)
        ct.launch(None, (1,), write_then_read, (memory[:8], memory[start : start + 8], out))
        assert out.tolist() == expected


@pytest.mark.parametrize(
    "value",
    [
        np.bool_(True),
        np.int8(-128),
        np.uint8(255),
        np.int16(-2),
        np.uint16(65535),
        np.int32(-(2**31)),
        np.uint32(2**32 - 1),
        np.int64(-(2**63)),
        np.uint64(2**64 - 1),
        np.float16(0.1),
        np.float32(0.1),
        np.float64(0.1),
        ml_dtypes.bfloat16(0.1),
        ml_dtypes.float8_e4m3fn(0.1),
        ml_dtypes.float8_e5m2(-0.1),
    ],
    ids=lambda value: value.dtype.name,
)
def test_numpy_scalars_and_arrays_of_each_dtype(interpreted, value):
    out = np.zeros(1, value.dtype)
    ct.launch(None, (1,), put, (out, value))
    assert out.tobytes() == value.tobytes()


def test_python_numbers(interpreted):
    @ct.kernel
    def measure(out, value):
        ct.store(out, (0,), ct.full((1,), value, ct.float64))
        ct.store(out, (1,), ct.full((1,), value.dtype.bitwidth, ct.float64))

    out = np.zeros(2)
    for value, expected in [
        (-(2**31), [-(2**31), 32]),
        (2**31, [2**31, 64]),
        (0.1, [float(np.float32(0.1)), 32]),
        (np.float64(0.1), [0.1, 64]),
    ]:
        ct.launch(None, (1,), measure, (out, value))
        assert out.tolist() == expected


def test_annotations_and_defaults(interpreted):
    @ct.kernel
    def square(
        out: Annotated[ct.Array, ct.ArrayAnnotation(static_shape_dims=(-1,))],
        value: ct.ScalarInt64 = 2**20,
    ):
        ct.store(out, (0,), ct.full((out.shape[0],), value * value, ct.int64))

    for length in (2, 3):
        out = np.zeros(length, np.int64)
        ct.launch(None, [np.int64(1)], square, [out])
        assert out.tolist() == [2**40] * length
    with pytest.raises(ct.TileTypeError, match="'value': expected an integer, got float"):
        ct.launch(None, (1,), square, (out, 1.5))
    with pytest.raises(ct.TileTypeError, match="'out': expected an array with the static axis"):
        ct.launch(None, (1,), square, (np.zeros((), np.int64),))


def test_extents_beyond_32_bits(interpreted):
    @ct.kernel
    def length(x, out):
        ct.store(out, (0,), ct.full((1,), x.shape[0], ct.int64))

    out = np.zeros(1, np.int64)
    for extent in (5, 2**31 + 5):
        ct.launch(None, (1,), length, (np.broadcast_to(np.int8(0), extent), out))
        assert out[0] == extent


def test_offsets_beyond_32_bits():
    @ct.kernel
    def last(x, out):
        row = x.shape[0] - 1
        ct.store(out, (), x.get_raw_memory().load_offset(row * x.strides[0] + 1))

    # Only the page that is written takes memory.
    x, out = np.zeros((3, 2**30 + 8), np.int8), np.zeros((), np.int8)
    x[2, 1] = 9
    ct.launch(None, (1,), last, (x, out))
    assert out == 9


@pytest.mark.parametrize("wrap", [np.asarray, Exported])
def test_read_only_arrays(host, wrap):
    frozen, free = np.frombuffer(bytes(32), np.float32), np.ones(8, np.float32)
    with pytest.raises(ct.TileValueError, match=r"'y': .* got a read-only one"):
        ct.launch(None, (1,), scale, (free, wrap(frozen), 2.0))
    ct.launch(None, (1,), scale, (wrap(frozen), free, 2.0))
    assert not free.any()


def test_empty_grid(host):
    y = np.ones(8, np.float32)
    ct.launch(None, (4, 0), scale, (y, y, 2.0))
    assert (y == 1).all()


X = np.zeros(8, np.float32)
GOOD = {"stream": None, "grid": (1,), "kernel": scale, "kernel_args": (X, X, 1.0)}


@pytest.mark.parametrize(
    ("x", "error", "message"),
    [
        ({1.0}, ct.TileTypeError, "expected an array or a number, .* got set"),
        (X.astype(np.complex64), ct.TileTypeError, "got complex64"),
        (X.astype(">f4"), ct.TileTypeError, "got >f4"),
        (X.astype(object), ct.TileTypeError, "got object"),
        (Exported(X.astype(np.complex64)), ct.TileTypeError, "type 5 of 64 bits"),
        (Exported(X.astype(object)), ct.TileTypeError, "cannot use its memory"),
        (np.zeros(33, np.uint8)[1:].view(np.float32), ct.TileValueError, "a remainder of 1"),
        (np.zeros(8, "f4,u1")["f0"], ct.TileValueError, "multiple of 4 bytes, got 5"),
        (2**63, ct.TileValueError, "fits int64"),
    ],
)
def test_bad_argument(x, error, message):
    with pytest.raises(error, match=f"argument 'x': .*{message}"):
        ct.launch(None, (1,), scale, (x, X, 1.0))


@pytest.mark.parametrize(
    ("name", "value", "error", "message"),
    [
        ("grid", 4, ct.TileTypeError, "a tuple as the grid, got int"),
        ("grid", (), ct.TileValueError, "1 to 3 axes, got 0"),
        ("grid", (1, 1, 1, 1), ct.TileValueError, "1 to 3 axes, got 4"),
        ("grid", (1, 2.0), ct.TileTypeError, "axis 1 of the grid, got float"),
        ("grid", (-1,), ct.TileValueError, "no negative size"),
        ("grid", (2**16, 2**16), ct.TileValueError, "at most 2147483647 blocks"),
        ("grid", (2**70,), ct.TileValueError, "at most 2147483647 blocks"),
        ("stream", (1,), ct.TileTypeError, "as the stream, got tuple"),
        ("kernel", scale_function, ct.TileTypeError, "@tilec.kernel, got function"),
        ("kernel_args", X, ct.TileTypeError, "a tuple of arguments, got numpy.ndarray"),
        ("kernel_args", (X,), ct.TileTypeError, r"\(x, y, factor\), got 1"),
        ("kernel_args", (X,) * 4, ct.TileTypeError, r"\(x, y, factor\), got 4"),
    ],
)
def test_bad_launch(name, value, error, message):
    with pytest.raises(error, match=message):
        ct.launch(**{**GOOD, name: value})


@pytest.mark.parametrize(
    ("name", "message"), [("gpu", "TILEC_TARGET .* got 'gpu'"), ("sim:sm_1", "sm_1")]
)
def test_bad_target(monkeypatch, name, message):
    monkeypatch.setenv("TILEC_TARGET", name)
    with pytest.raises(ct.TileError, match=message):
        ct.launch(**GOOD)


def test_interpreter_errors_show_the_line(interpreted):
    @ct.kernel
    def racing(out):
        ct.store(out, (0,), ct.full((1,), ct.bid(0), ct.int32))

    with pytest.raises(ct.TileRuntimeError, match=r"(?s)block.*ct\.store\(out.*\^") as raised:
        ct.launch(None, (2,), racing, (np.zeros(1, np.int32),))
    assert raised.value.positions[0].file == __file__
