"""The tuner picks by measurement, remembers, and leaves the arguments alone."""

import numpy as np
import pytest

import tilec as ct
from tilec import _native


@ct.kernel
def increment(x, alias, size: ct.Constant[int]):
    ct.static_assert(size != 3, "not three")
    ct.store(x, (ct.bid(0),), ct.load(alias, (ct.bid(0),), (size,)) + 1)


def search(x, sizes, **options):
    return ct.tune.exhaustive_search(
        sizes, None, lambda n: (ct.cdiv(x.size, n),), increment, lambda n: (x, x, n), **options
    )


def test_arrays_are_unharmed_and_failures_listed(host, capsys):
    x = np.arange(32, dtype=np.float32)[::-1]
    result = search(x, [3, 16], hints_fn=lambda n: {"num_worker_warps": 4})
    assert x.tolist() == list(range(31, -1, -1))
    assert result.best.config == 16 and result.best.mean_us > 0
    [(config, error, message)] = result.failures
    assert (config, error) == (3, ct.TileStaticAssertionError) and "not three" in message
    assert "tuning 2/2: 16" in capsys.readouterr().err
    assert "1 timed, 1 failed" in str(result)


def test_each_run_starts_from_the_arguments(interpreted):
    @ct.kernel
    def once(x):
        old = ct.load(x, (0,), (1,))
        ct.assert_(old == 5)
        ct.store(x, (0,), old + 1)

    times = _native.time_launches(None, (1,), once, (np.int32([5]),), 3, 100)
    assert len(times) == 3


def test_fastest_wins_and_is_remembered(monkeypatch):
    timed = []

    def time_launches(stream, grid, kernel, args, runs, seconds):
        timed.append(args[2])
        return [{2: 3e-6, 4: 1e-6, 8: 2e-6}[args[2]]] * runs

    monkeypatch.setattr(_native, "time_launches", time_launches)
    first = search(np.zeros(32), [2, 4, 8], quiet=True)
    assert (first.best.config, first.best.mean_us) == (4, pytest.approx(1))
    timed.clear()
    assert search(np.ones(32), [2, 4, 8], quiet=True) == first and not timed
    search(np.ones(31), [4], quiet=True)
    assert timed


def test_no_configuration_works(interpreted):
    with pytest.raises(ct.TileValueError, match="not three"):
        search(np.zeros(8), [3], quiet=True)
    with pytest.raises(ct.TileValueError, match="more than the limit"):
        search(np.zeros(8), [4], quiet=True, single_run_timeout_sec=0)
    with pytest.raises(ct.TileValueError, match="empty"):
        search(np.zeros(8), [])
