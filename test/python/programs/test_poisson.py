"""The spectral Poisson solver."""

import re

import numpy as np
import pytest
from matplotlib.image import imread

import poisson


@pytest.mark.usefixtures("everywhere")
def test_waves_are_solved_exactly():
    x, y = np.meshgrid(*(np.arange(n) * 2 * np.pi / n for n in (15, 32)), indexing="ij")
    first, second = np.sin(2 * x - 3 * y), np.cos(7 * x) * np.sin(y)
    f = (13 * first + 50 * second + 4).astype("f4")
    np.testing.assert_allclose(poisson.solve(f), first + second, atol=1e-5)


def test_the_command_draws_the_potential(command, tmp_path):
    printed = command("poisson/poisson.py", 96, 125, "--dtype=float64")
    assert float(re.search(r"within (\S+)", printed)[1]) < 1e-12
    picture = imread(tmp_path / "poisson.png")
    assert picture.shape[:2] == (96, 125) and len(np.unique(picture[..., 0])) > 50


def test_a_bad_length_is_named(command):
    assert "above 13, got 34" in command("poisson/poisson.py", 34, 8, status=1)
