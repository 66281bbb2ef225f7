"""A kernel is compiled again when it has to be, and only then."""

import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import pytest

import tilec as ct
from launching import copy_function, scale_function
from tilec import _frontend

OFFSET = 0.0


@pytest.fixture
def traces(monkeypatch):
    seen, trace = [], _frontend.trace

    def record(*args, **kwargs):
        seen.append(args)
        return trace(*args, **kwargs)

    monkeypatch.setattr(_frontend, "trace", record)
    return seen


def aligned(count):
    memory = np.arange(count + 4, dtype=np.float32)
    return memory[-memory.ctypes.data % 16 // 4 :][:count]


@pytest.mark.parametrize(("name", "expected"), [("cpu", 1), ("sim:sm_80", 3)])
def test_sizes_and_offsets_make_few_variants(monkeypatch, compilations, traces, name, expected):
    monkeypatch.setenv("TILEC_TARGET", name)
    scale = ct.kernel(scale_function)
    for offset, length in [(0, 4), (4, 16), (8, 12), (1, 8), (2, 4), (3, 16), (0, 5), (4, 6)]:
        x, y = aligned(32)[offset : offset + length], aligned(length)
        ct.launch(None, (2,), scale, (x, y, float(length)))
        np.testing.assert_array_equal(y, x * length)
    assert len(compilations) == len(traces) == expected


def test_narrow_elements_are_known_to_fill_words(monkeypatch, compilations):
    monkeypatch.setenv("TILEC_TARGET", "sim:sm_80")
    copy, halves = ct.kernel(copy_function), aligned(64).view(np.float16)
    for width in (6, 12, 5):
        x, y = halves[: 4 * width].reshape(4, width), aligned(32).view(np.float16).reshape(4, 16)
        ct.launch(None, (1, 1), copy, (x, y))
    assert len(compilations) == 2
    assert "stride_align = 4, extent_align = 4" in compilations[0][0]
    assert "stride_align = 1, extent_align = 1" in compilations[1][0]


def test_facts_follow_the_arguments(monkeypatch, compilations):
    monkeypatch.setenv("TILEC_TARGET", "sim:sm_80")
    copy, x = ct.kernel(copy_function), aligned(64).reshape(8, 8)
    ct.launch(None, (1, 1), copy, (x[:4], aligned(32).reshape(8, 4).T))
    ct.launch(None, (1, 1), copy, (x[:, 1::2], x[:, ::2]))
    dense = "align = 16, unit_stride = {}, stride_align = 16, extent_align = 16, bounded = true"
    assert compilations[0] == tuple(
        f"#tile.facts<{dense.format(axis)}, noalias = true>" for axis in (1, 0)
    )
    loose = "stride_align = 1, extent_align = 1, bounded = true, noalias = false>"
    assert compilations[1] == tuple(f"#tile.facts<align = {n}, {loose}" for n in (1, 16))


def test_constants_that_python_calls_equal_differ(interpreted, traces):
    @ct.kernel
    def spell(out, value: ct.Constant):
        ct.store(out, (0,), ct.full((1,), ct.static_eval(hash(repr(value))), ct.int64))

    out, values = np.zeros(1, np.int64), [1, 1.0, True, 0.0, -0.0, "1", (1,), (1.0,), [1], None]
    values += [2**64, 2**65, ((1,), 2), ((1, 2),), ct.int8, np.int8(1), np.uint8(1)]
    for value in values * 2:
        ct.launch(None, (1,), spell, (out, value))
        assert out[0] == hash(repr(value))
    assert len(traces) == len(values)
    with pytest.raises(ct.TileTypeError, match="'value': expected a constant that cannot change"):
        ct.launch(None, (1,), spell, (out, out))


def test_captured_state(interpreted, traces, monkeypatch):
    cell, settings, table = 1.0, SimpleNamespace(gain=1.0), [1.0]

    @ct.kernel
    def report(out):
        for i, value in ct.static_iter(enumerate((OFFSET, cell, settings.gain, table[0]))):
            ct.store(out, (i,), ct.full((1,), value, ct.float32))

    def check(count):
        out = np.ones(4, np.float32)
        ct.launch(None, (1,), report, (out,))
        assert out.tobytes() == np.float32([OFFSET, cell, settings.gain, table[0]]).tobytes()
        assert len(traces) == count

    check(1)
    settings.gain = float("1")
    check(1)
    monkeypatch.setitem(globals(), "OFFSET", -0.0)
    check(2)
    cell = 2.0
    check(3)
    settings.gain = 3.0
    check(4)
    table[0] = 4.0
    check(5)
    check(5)


def test_threads_compile_once_and_launch_together(host, compilations):
    scale, barrier = ct.kernel(scale_function), threading.Barrier(4)

    def work(factor):
        x, y = aligned(32), aligned(32)
        barrier.wait()
        for step in range(20):
            ct.launch(None, (4,), scale, (x, y, float(factor + step)))
            np.testing.assert_array_equal(y, x * (factor + step))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(4)))
    assert len(compilations) == (host != "interp")


def test_hints():
    @ct.kernel(num_worker_warps=ct.ByTarget(sm_90=8, default=4), occupancy=2)
    def double(x):
        ct.store(x, (0,), 2 * ct.load(x, (0,), (1024,)))

    args = (aligned(1024),)
    assert double.__name__ == "double"
    assert double.explain(args, "sm_90a").threads == 256
    assert double.explain(args, "sm_80").threads == 128
    assert double.replace_hints(num_worker_warps=2).explain(args, "sm_80").threads == 64
    with pytest.raises(ct.TileValueError, match="num_ctas to be 1, 2, 4, 8 or 16, got 3"):
        ct.kernel(num_ctas=ct.ByTarget(sm_90=3))
    with pytest.raises(ct.TileTypeError, match="got 'warps'"):
        double.replace_hints(warps=4)
    with pytest.raises(ct.TileTypeError, match="cannot be called"):
        double(*args)


def test_compiler_timeout(monkeypatch):
    scale, x, y = ct.kernel(scale_function), aligned(8), aligned(8)
    with ct.compiler_timeout(0.001), pytest.raises(ct.TileCompilerTimeoutError):
        ct.launch(None, (1,), scale, (x, y, 2.0))
    with ct.compiler_timeout(300):
        ct.launch(None, (1,), scale, (x, y, 2.0))
        np.testing.assert_array_equal(y, 2 * x)
        monkeypatch.setenv("TILEC_TARGET", "sim:sm_1")
        with pytest.raises(ct.TileCompilerExecutionError, match="sm_1"):
            ct.launch(None, (1,), scale, (x, y, 2.0))


@ct.kernel
def product(a, b, c):
    total = ct.zeros((128, 128), ct.float32)
    for k in range(ct.cdiv(a.shape[1], 64)):
        lhs = ct.load(a, (0, k), (128, 64), padding_mode=ct.PaddingMode.ZERO)
        rhs = ct.load(b, (k, 0), (64, 128), padding_mode=ct.PaddingMode.ZERO)
        total = ct.mma(lhs, rhs, total)
    ct.store(c, (0, 0), total)


def test_explain():
    a, c = aligned(128 * 64).view(np.float16).reshape(128, 128), np.ones((128, 128), np.float32)
    fast = product.explain((a, a, c), "sm_90a")
    assert "cp.async.bulk.tensor" in fast.code and ".loc" in fast.code
    assert fast.shared_bytes >= 2 * 128 * 64 * 2
    assert "tile.dot" in fast.stages[0].ir and "nvvm." in fast.stages[-1].ir

    slow = product.explain((a[:, 1:], a[1:], c), "sm_90a")
    assert any(remark.positions[0].file == __file__ for remark in slow.remarks)
    assert f"remark: {__file__}:" in str(slow)

    on_host = ct.kernel(scale_function).explain((c[0], c[1], 2.0))
    assert (on_host.target, on_host.threads) == ("cpu", None)
    assert "mul" in on_host.code
    assert (c == 1).all()


def test_explain_counts_registers():
    explanation = ct.kernel(scale_function).explain((aligned(8), aligned(8), 2.0), "sm_80")
    if explanation.registers is None:
        pytest.skip("needs ptxas")
    assert 0 < explanation.registers < 64 and explanation.spilled_bytes == 0
