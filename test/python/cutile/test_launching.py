"""The ways to launch a cuTile kernel, and its arguments."""

import dataclasses
import enum
import re
import runpy

import cuda.tile as ct
import ml_dtypes
import numpy as np
import pytest
from cuda.tile.tune import _tune

import tilec
from harness import PROJECT
from tilec import cutile


@ct.kernel
def matmul(a, b, c, size: ct.Constant[int]):
    i, j, zero = ct.bid(0), ct.bid(1), ct.PaddingMode.ZERO
    total = ct.zeros((size, size), ct.float32)
    for k in range(ct.num_tiles(a, 1, (size, 64))):
        left = ct.load(a, (i, k), (size, 64), padding_mode=zero)
        right = ct.load(b, (k, j), (64, size), padding_mode=zero)
        total = ct.mma(left, right, total)
    ct.store(c, (i, j), total.astype(c.dtype))


@ct.kernel
def shift(x, y):
    ct.store(y, (0,), ct.load(x, (0,), (4,)) + 1)


def test_a_product(run):
    rng = np.random.default_rng(0)
    a, b = (rng.integers(-3, 4, shape).astype("f2") for shape in [(100, 200), (200, 72)])
    c = np.zeros((100, 72), "f4")
    run(matmul, a, b, c, 64, grid=(2, 2))
    np.testing.assert_array_equal(c, a.astype("f4") @ b)


def test_a_product_gets_the_fast_paths():
    a, b, c = np.zeros((3, 256, 256), ml_dtypes.bfloat16)
    code = cutile.explain(matmul, (a, b, c, 128), "sm_90a").code
    assert "cp.async.bulk.tensor" in code and "wgmma" in code
    assert "cp.async.cg" in cutile.explain(matmul, (a, b, c, 128), "sm_80").code


@pytest.fixture
def uninstall(monkeypatch):
    monkeypatch.setattr(ct, "launch", ct.launch)
    for name in ("_benchmark", "benchmark_with_timeout"):
        monkeypatch.setattr(_tune, name, getattr(_tune, name))


def test_cutiles_tuner_once_installed(uninstall):
    @ct.kernel
    def fill(x, width: ct.Constant[int]):
        ct.store(x, (ct.bid(0),), ct.ones((width,), ct.float32))

    cutile.install()
    x = np.zeros(64, "f4")
    result = _tune.exhaustive_search(
        [16, 24, 64], None, lambda n: (ct.cdiv(64, n),), fill, lambda n: (x, n)
    )
    assert sorted(each.config for each in result.successes) == [16, 64]
    assert [failure[0] for failure in result.failures] == [24]


def test_a_grid_of_no_axes(run):
    x, y = np.float32([0, 10, 20, 30]), np.zeros(4, "f4")
    run(shift, x, y, grid=())
    assert y.tolist() == [1, 11, 21, 31]


def test_the_manual_installs_our_launch(uninstall, tmp_path):
    [code] = re.findall(r"```python\n(.*?)```", (PROJECT / "docs/cutile.md").read_text(), re.S)
    (tmp_path / "page.py").write_text(code)
    assert runpy.run_path(str(tmp_path / "page.py"))["x"][-1] == 10
    assert ct.launch is cutile.launch


def test_overlapping_arguments(run):
    x = np.float32([0, 10, 20, 30, 40])
    run(shift, x[:4], x[1:])
    assert x.tolist() == [0, 1, 11, 21, 31]


class Sign(enum.Enum):
    PLUS = 1
    MINUS = 2


@dataclasses.dataclass(frozen=True)
class Line:
    slope: float
    offsets: np.ndarray


def test_kinds_of_argument():
    @ct.kernel
    def kernel(y, line, pair, wide: ct.ScalarInt64, sign: ct.Constant[Sign], on=True):
        value = line.slope * pair[0] + ct.load(line.offsets, (pair[1],), ()) + (wide >> 40)
        if on:
            ct.store(y, (0,), value if sign == Sign.PLUS else -value)

    y, line = np.zeros(1, "f4"), Line(0.5, np.float32([10, 20]))
    for sign, expected in [(Sign.PLUS, 26), (Sign.MINUS, -26)]:
        cutile.launch(None, (1,), kernel, (y, line, (4, 1), 4 << 40, sign))
        assert y[0] == expected


def test_mistakes():
    x = np.zeros(4, "f4")
    with pytest.raises(tilec.TileTypeError, match=r"@cuda\.tile\.kernel, got function"):
        cutile.launch(None, (1,), lambda: None, ())
    with pytest.raises(tilec.TileTypeError, match=r"\(x, y\), got 1"):
        cutile.launch(None, (1,), shift, (x,))
    with pytest.raises(tilec.TileTypeError, match="argument 'x': expected arrays of one dtype"):
        cutile.launch(None, (1,), shift, ([x, x.astype("i4")], x))
    with pytest.raises(tilec.TileError, match="read-only"):
        cutile.launch(None, (1,), shift, (x, np.frombuffer(bytes(16), "f4")))
    with pytest.raises(ct.TileTypeError):
        cutile.launch(None, (1,), shift, (x.reshape(2, 2), x))
