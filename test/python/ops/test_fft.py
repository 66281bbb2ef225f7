"""The library's Fourier transforms, against NumPy's in double precision."""

import numpy as np
import pytest

import tilec as ct
from tilec import ops

from .data import normal

BOUNDS = {"complex64": 1e-6, "complex128": 4e-15}


def sample(shape, dtype="c8"):
    return (normal(shape, "f8") + 1j * normal(shape, "f8", 1)).astype(dtype)


def check(name, x, *axis, **options):
    got = getattr(ops, name)(x, *axis, **options)
    expected = getattr(np.fft, name)(x.astype("c16"), None, *axis)
    assert (got.shape, got.dtype) == (x.shape, np.result_type(x, "c8"))
    assert np.linalg.norm(got - expected) <= BOUNDS[got.dtype.name] * np.linalg.norm(expected)
    return got


@pytest.mark.usefixtures("everywhere")
@pytest.mark.parametrize(
    ("name", "shape", "dtype"),
    [
        ("fft", (19, 256), "c8"),
        ("ifft", (5, 1024), "c8"),
        ("fft", (2, 4096), "c8"),
        ("ifft", (7, 360), "c16"),
        ("fft", (70, 6), "c8"),
        ("ifft", (2, 10_000), "c8"),
        ("fft2", (2, 48, 20), "c8"),
        ("ifft2", (1080, 3), "c16"),
    ],
    ids=str,
)
def test_transforms(name, shape, dtype):
    check(name, sample(shape, dtype))


@pytest.mark.parametrize(
    "length", [1, 2, 3, 5, 16, 64, 77, 125, 243, 2048, 3000, 8192, 13**3, 3**12, 5**8, 10**6, 2**20]
)
def test_lengths(length):
    check("fft", sample((2, length)))


@pytest.mark.parametrize("axis", [0, 1, -1])
def test_any_axis_of_a_strided_array(axis):
    out = np.zeros((12, 5, 18), "c8")[::-2].transpose(2, 1, 0)
    assert check("ifft", sample((6, 10, 18)).T[:, ::2], axis, out=out) is out


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_real_numbers(dtype):
    check("fft2", normal((8, 10), dtype))


def test_an_empty_batch():
    assert ops.fft(sample((0, 8))).shape == (0, 8)


def test_tensors():
    torch = pytest.importorskip("torch", reason="needs PyTorch")
    x = torch.from_numpy(sample((6, 10))).to("cuda" if torch.cuda.is_available() else "cpu")
    for given in x, x.T, x.conj(), x.real, x.conj().imag:
        for out in None, torch.empty_like(x, dtype=x.dtype).reshape(given.T.shape).T:
            torch.testing.assert_close(ops.fft2(given, out=out), torch.fft.fft2(given))


def test_an_axis_may_be_numpys_integer():
    x = sample((4, 6))
    np.testing.assert_array_equal(ops.fft(x, np.int64(0)), ops.fft(x, 0))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ops.fft(sample((34,))), "no prime factor above 13, got 34"),
        (lambda: ops.fft(np.zeros(2**21, "c8")), r"from 1 to 2\^20 .* got 2097152"),
        (lambda: ops.fft(sample((3, 0))), "got 0"),
        (lambda: ops.fft(sample((4,)), 1), "an axis of the shape"),
        (lambda: ops.fft2(sample((4,))), "an axis of the shape"),
        (lambda: ops.fft(np.zeros(4, "i4")), "complex, float32 or float64, got int32"),
        (lambda: ops.fft(sample((4,)), out=sample((4,), "c16")), "out to be complex64"),
        (lambda: ops.fft(sample((4,)), out=sample((5,))), "out to have the shape"),
        (lambda: ops.fft(sample((4,)), out=np.broadcast_to(sample((4,)), 4)), "out to be writable"),
    ],
)
def test_mistakes(call, message):
    with pytest.raises(ct.TileError, match=message):
        call()
