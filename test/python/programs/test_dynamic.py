"""The examples that spawn and synchronise."""

import numpy as np
import pytest
from matplotlib.image import imread

import bfs
import conjugate_gradient
import quadtree
import quicksort


@pytest.mark.usefixtures("everywhere")
def test_quadtree():
    features = quadtree.make_features(points=2, circle_levels=4)
    leaves = quadtree.find_leaves(features, room=100)
    assert quadtree.are_same_cells(leaves, quadtree.find_reference(features))
    assert sum(4 ** (30 - int(level)) for level in leaves[:, 2]) == 4**30
    assert leaves[:, 2].max() == 30


@pytest.mark.usefixtures("everywhere")
def test_quicksort():
    random = np.random.default_rng(0)
    extremes = random.choice([-(2**31), 0, 2**31 - 1], 300)
    for given in [], [5], extremes, np.arange(500)[::-1], random.integers(-900, 900, 2500):
        keys = np.array(given, "i4")
        quicksort.quicksort(keys)
        np.testing.assert_array_equal(keys, np.sort(given))


@pytest.mark.usefixtures("everywhere")
def test_bfs():
    starts, targets = bfs.make_graph(400)
    assert np.diff(starts).max() > bfs.EDGES_AT_ONCE
    assert bfs.find_distances(starts, targets).tolist() == bfs.find_reference(starts, targets)
    path = np.r_[np.arange(50), 49, 49].astype("i4"), np.arange(1, 50, dtype="i4")
    assert bfs.find_distances(*path).tolist() == [*range(50), bfs.UNSEEN]


@pytest.mark.usefixtures("everywhere")
def test_conjugate_gradient():
    f = np.random.default_rng(0).standard_normal((19, 5))
    x, steps = conjugate_gradient.solve(f)
    padded = np.pad(x, 1)
    around = padded[2:, 1:-1] + padded[:-2, 1:-1] + padded[1:-1, 2:] + padded[1:-1, :-2]
    np.testing.assert_allclose(4 * x - around, f, atol=1e-9)
    assert 10 < steps < f.size


@pytest.mark.parametrize("name", ["bfs", "conjugate_gradient", "quadtree", "quicksort"])
def test_the_commands(command, tmp_path, name):
    assert "agrees with the reference" in command(f"dynamic/{name}.py")
    if name == "quadtree":
        assert len(np.unique(imread(tmp_path / "quadtree.png")[..., 0])) > 7


def test_a_command_refuses_what_it_cannot_do(command):
    assert "expected 0 to 16, got 40" in command("dynamic/quadtree.py", "--levels=40", status=2)
    assert "error: " in command("dynamic/quadtree.py", "--output=none/cells.png", status=1)
