"""Only the barriers that nothing needs are dropped, and results do not change."""

import numpy as np
import pytest

import tilec as ct

TILE = 64


def own_tiles(x):
    return range(ct.bid(0), ct.num_tiles(x, 0, (TILE,)), ct.num_blocks(0))


def alternate(x, y, shift: ct.Constant[int]):
    """Blocks read one another's tiles of `y`, unless the shift is 0."""
    for _ in range(3):
        for index in own_tiles(x):
            ct.store(y, index, ct.load(x, index, (TILE,)) + 1)
        ct.grid_barrier()
        for index in own_tiles(x):
            at = (index + shift) % ct.num_tiles(x, 0, (TILE,)) if shift else index
            ct.store(x, index, 2 * ct.load(y, at, (TILE,)))
        ct.grid_barrier()


def judge(function, *args, admit=0):
    kernel = ct.kernel(function, desynchronize=True, admit=admit)
    remarks = [each.message for each in kernel.explain(args, "cpu").remarks]
    return ["stays" not in each for each in remarks if "the barrier" in each], sum(
        "admits" in each for each in remarks
    )


@pytest.mark.parametrize("admit", [None, 0, 1])
@pytest.mark.parametrize("shift", [0, 1])
def test_results_do_not_change(run, shift, admit):
    x = np.arange(8 * TILE, dtype="i4")
    expected = x.copy()
    for _ in range(3):
        expected = 2 * np.roll(expected + 1, -shift * TILE)
    run(
        ct.kernel(alternate, desynchronize=True, admit=admit), x, np.zeros_like(x), shift, grid=(3,)
    )
    np.testing.assert_array_equal(x, expected)


def test_dependences_decide():
    x, y = np.zeros(512, "i4"), np.zeros(512, "i4")
    assert judge(alternate, x, y, 0) == ([True, True], 0)
    assert judge(alternate, x, y, 0, admit=2) == ([True, True], 2)
    assert judge(alternate, x, y, 1) == ([False, False], 0)
    assert judge(alternate, x[1:], x[:-1], 0) == ([False, False], 0)


@pytest.mark.parametrize(
    ("read", "is_dropped"),
    [
        (lambda x: ct.load(x, (ct.bid(0), 0), (4, 4)), True),
        (lambda x: x.tiled_view((2, 4), traversal_steps=(4, 1)).load((ct.bid(0), 9)), True),
        (lambda x: x.tiled_view((5, 4), traversal_steps=(4, 1)).load((ct.bid(0), 0)), False),
        (lambda x: ct.load(x, (ct.bid(0), 0), (2, 4)), False),
        (lambda x: ct.load(x, (0, ct.bid(0)), (4, 4)), False),
        (lambda x: ct.load(x, (ct.bid(0), ct.bid(1)), (4, 4)), False),
        (lambda x: ct.load(x.slice(0, 1, 99), (ct.bid(0), 0), (4, 4)), False),
        (lambda x: ct.gather(x, (ct.bid(0) * 4, 0)), False),
        (lambda x: ct.atomic_add(x, (ct.bid(0) * 4, 0), 1), False),
    ],
)
def test_a_block_must_keep_to_its_own_tiles(read, is_dropped):
    def function(x, out):
        ct.store(x, (ct.bid(0), 0), ct.full((4, 4), 1, x.dtype))
        ct.grid_barrier()
        ct.store(out, ct.bid(0), ct.sum(read(x)))

    assert judge(function, np.zeros((16, 16), "i4"), np.zeros(4, "i4"))[0] == [is_dropped]


def test_barriers_that_blocks_reach_out_of_step_all_stay():
    def function(x, out, by_block: ct.Constant[bool]):
        if (ct.bid(0) if by_block else x.shape[0]) > 0:
            ct.grid_barrier()
        ct.store(x, ct.bid(0), 1)
        ct.grid_barrier()
        ct.store(out, ct.bid(0), ct.load(x, 0, ()))

    arrays = np.zeros(4, "i4"), np.zeros(4, "i4")
    assert judge(function, *arrays, False)[0] == [True, False]
    assert judge(function, *arrays, True)[0] == [False, False]


def test_a_phase_that_computes_has_no_gate():
    def function(x):
        ct.grid_barrier()
        ct.store(x, ct.bid(0), ct.exp(ct.load(x, ct.bid(0), (8192,))))
        ct.grid_barrier()
        ct.store(x, ct.bid(0), ct.load(x, ct.bid(0), (8192,)) + 1)

    assert judge(function, np.zeros(8192, "f4"), admit=1) == ([True, True], 1)


def test_a_gate_is_only_for_a_desynchronised_kernel():
    with pytest.raises(ct.TileValueError, match="desynchronize=True beside admit"):
        ct.kernel(admit=3)


def test_blocks_that_share_their_tiles_are_never_let_go(monkeypatch):
    monkeypatch.setenv("TILEC_TARGET", "cpu")

    @ct.kernel(desynchronize=True, admit=0)
    def increase(x, by_block: ct.Constant[bool]):
        at = ct.bid(0) if by_block else 0
        tile = ct.load(x, at, (8,))
        ct.grid_barrier()
        ct.store(x, at, tile + 1)

    x = np.zeros(8, "i4")
    ct.launch(None, (8,), increase, (x, False))
    with pytest.raises(ct.TileError, match="one block along each axis that it does not ask for"):
        ct.launch(None, (1, 8), increase, (x, True))
    assert x.tolist() == [1] * 8
