"""On machines whose figures are given, predictions can be worked out by hand."""

import itertools

import numpy as np
import pytest

import product
import sample_sort
import tilec as ct
from tilec import nested
from tilec.machine import Machine

from .machines import cores, domain, rank

RATES = {"scalar": 1e15, "elementwise": 1e15, "special": 1e9, "f32": 1e10}


def make_rank(count, memory=1e6, **fields):
    cache = {
        "level": "cache",
        "memory": memory,
        "bandwidth": 1e12,
        "children": [cores(count, rates=RATES)],
    }
    return rank(
        domain(cache, bandwidth=1e10, write_bandwidth=5e9, saturation=2), launch=1e-9, **fields
    )


FOUR = Machine(make_rank(4))


def on_paper(*shape):
    return np.empty(shape, "f4")


@ct.kernel
def apply(x, y, function: ct.Constant, times=1):
    tile = ct.load(x, ct.bid(0), (1000,))
    for _ in range(times):
        tile = function(tile)
    ct.store(y, ct.bid(0), tile)


def predict(blocks, function=ct.abs, times=1, machine=FOUR):
    return apply.predict(
        (blocks,),
        (on_paper(blocks * 1000), on_paper(blocks * 1000), function, times),
        machine=machine,
    )


def test_each_resource_may_be_the_bound():
    for cost, bound, seconds in [
        (predict(10_000), "memory", 4e7 / 1e10 + 4e7 / 5e9),
        (predict(40), "cache", 2 * 16e4 / 1e12 + 1e-9),
        (predict(400, ct.exp, 1000), "compute", 4e8 / 4e9),
        # Five blocks take four cores as long as eight do.
        (predict(5, ct.exp, 1000), "compute", 2e6 / 1e9),
    ]:
        assert (cost.bound, cost.seconds, cost.is_guess) == (
            bound,
            pytest.approx(seconds, 0.01),
            False,
        )
    assert predict(0).seconds == 0


def test_one_worker_does_not_saturate_the_memory():
    @ct.kernel
    def read(x, y):
        total = ct.zeros((1000,), x.dtype)
        for index in range(ct.bid(0), ct.num_tiles(x, 0, (1000,)), ct.num_blocks(0)):
            total += ct.load(x, index, (1000,))
        ct.store(y, 0, ct.sum(total))

    seconds = [
        read.predict((blocks,), (on_paper(10**7), on_paper(1)), machine=FOUR).seconds
        for blocks in (1, 2, 4)
    ]
    assert seconds == pytest.approx([8e-3, 4e-3, 4e-3], 0.01)


def test_explain_shows_the_time_for_a_gpu_that_is_not_there():
    gpu = {"level": "gpu", "bandwidth": 1e12, "launch": 1e-9}
    arguments = on_paper(10**7), on_paper(10**7), ct.abs
    explained = apply.explain(arguments, "sm_80", grid=(10_000,), machine=Machine(rank(gpu)))
    assert "predicted time: 80" in str(explained) and explained.cost.bound == "memory"
    assert apply.explain(arguments, "sm_80").cost is None


def test_what_depends_on_data_is_called_a_guess():
    keys = np.empty(1000, "i4")
    assert sample_sort.sort.explain((keys, keys.copy()), FOUR).is_guess


def test_a_superstep_takes_its_slowest_child_and_its_moves():
    network = Machine(
        {
            "level": "network",
            "barrier": 1e-9,
            "children": [{**make_rank(1, 1e9, link=1e8), "count": 4}],
        }
    )
    a, b, c = on_paper(1024, 512), on_paper(512, 256), on_paper(1024, 256)
    cost = product.multiply.explain((a, b, c), network)
    assert [(step.name, step.depth) for step in cost.steps] == [
        ("pardo", 0),
        ("launch product_kernel", 1),
        ("gather", 0),
    ]
    pardo, launch, gather = (step.cost for step in cost.steps)
    assert launch.seconds == pytest.approx(2 * 256 * 512 * 256 / 1e10, 0.01)
    assert pardo.seconds == pytest.approx(
        launch.seconds + 3 * (a.nbytes / 4 + b.nbytes) / 1e8, 0.01
    )
    assert gather.seconds == pytest.approx(0.75 * c.nbytes / 1e8, 0.02)
    assert (cost.bound, cost.seconds) == ("link", pytest.approx(pardo.seconds + gather.seconds))
    assert "    launch product_kernel (product.py:" in str(cost)


@pytest.mark.parametrize(("function", "expected"), [(ct.exp, [3000, 1000]), (ct.abs, [2000, 2000])])
def test_the_models_split_depends_on_the_work(function, expected):
    @nested.program
    def program(x, sizes):
        def work(mine):
            nested.launch(apply, (ct.cdiv(mine.shape[0], 1000),), (mine, mine, function, 2))
            return mine.shape[0]

        nested.gather(nested.pardo(work, nested.scatter(x)), sizes)

    kinds = [cores(1, rates={**RATES, "special": rate}) for rate in (3e7, 1e7)]
    sizes = np.zeros(2, "i8")
    nested.run(program, (np.zeros(4_000_000, "f4"), sizes), Machine(rank(domain(*kinds))))
    assert (sizes / 1000).tolist() == pytest.approx(expected, 0.01)


def test_the_tuner_times_only_what_the_model_keeps():
    x, y = np.zeros(4000, "f4"), np.zeros(4000, "f4")
    space = list(itertools.product((64, 2, 16, 1), (ct.exp, "no function")))
    result = ct.tune.pruned_search(
        space, None, lambda _: (4,), apply, lambda c: (x, y, c[1], c[0]), machine=FOUR, quiet=True
    )
    assert [each.config for each in result.successes] == [(1, ct.exp), (2, ct.exp)]
    assert (len(result.failures), result.pruned) == (4, ((16, ct.exp), (64, ct.exp)))
    assert "2 timed, 4 failed, 2 pruned" in str(result)
    with pytest.raises(ct.TileValueError, match="a fraction above 0"):
        ct.tune.pruned_search(space, None, lambda _: (4,), apply, lambda c: (), keep=0)
