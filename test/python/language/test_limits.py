"""Each limit of docs/limits.md that Python can reach lets its value pass, and locates one more."""

import numpy as np
import pytest

import tilec as ct


def axes(x, n: ct.Constant):
    ct.store(x, 0, ct.ones((1,) * n, x.dtype).item())


def elements(x, n: ct.Constant):
    ct.store(x, 0, ct.load(x, 0, n) + 1)


def unrolled(x, n: ct.Constant):
    ct.store(x, 0, sum(k for k in range(n)))


def descend(n):
    return 1 if n == 1 else descend(n - 1)


def calls(x, n: ct.Constant):
    ct.store(x, 0, descend(n))


def steps(x, n: ct.Constant):
    for _ in ct.static_iter(range(n)):
        for _ in ct.static_iter(range(1000)):
            pass


def arrays(x, n: ct.Constant, others):
    pass


@pytest.mark.parametrize(
    ("function", "target_name", "most", "message"),
    [
        (axes, "cpu", 8, "at most 8 axes"),
        (elements, "cpu", 2**24, "at most 16777216 elements"),
        (elements, "sim:sm_75", 2**20, "at most 1024 elements a thread"),
        (unrolled, "cpu", 1000, "at most 1000 items"),
        (calls, "cpu", 64, "nest over 64 deep"),
        (steps, "cpu", 248, "at most 250000 statements"),
        (arrays, "interp", 256, "at most 256 arrays"),
        # 24 bytes for each, and 12 for the grid.
        (arrays, "sim:sm_80", 170, "at most 4096 bytes of parameters"),
    ],
    ids=lambda value: getattr(value, "__name__", None),
)
def test_limit(monkeypatch, function, target_name, most, message):
    def launch(n):
        x = np.zeros(4, "f4")
        others = [[x] * (n - 1)] if function is arrays else []
        ct.launch(None, (0,), ct.kernel(function), (x, n, *others))

    monkeypatch.setenv("TILEC_TARGET", target_name)
    launch(most)
    with pytest.raises(ct.TileError, match=message) as caught:
        launch(most + 1)
    assert caught.value.positions[0].file == __file__


@pytest.mark.parametrize("length", [40, 120])
def test_long_kernel(run, length):
    """Long enough for each way in which the back ends save time."""

    def compute(x):
        for i in ct.static_iter(range(length)):
            x = (x ^ i) * 3 + ct.sum(x, i % 2, keepdims=True)
        return (x,)

    x = expected = np.arange(64 * 64, dtype="i4").reshape(64, 64)
    for i in range(length):
        expected = (expected ^ i) * 3 + expected.sum(i % 2, "i4", keepdims=True)
    run.check(compute, [x], [expected])
