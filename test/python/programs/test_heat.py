"""The heat equation's stencil."""

import re

import numpy as np
import pytest
from matplotlib.image import imread

import heat


def diffuse(u, steps):
    for _ in range(steps):
        padded, inner = np.pad(u, 1), (slice(1, -1),) * u.ndim
        around = sum(np.roll(padded, by, axis) for axis in range(u.ndim) for by in (-1, 1))
        u = u + heat.RATE * (around[inner] - 2 * u.ndim * u)
    return u


@pytest.mark.usefixtures("everywhere")
@pytest.mark.parametrize(
    ("shape", "dtype", "steps", "tile"),
    [
        ((70, 260), "f4", 1, (32, 128)),
        ((67, 131), "f8", 1, (32, 64)),
        ((100, 240), "f4", 8, (48, 112)),
        ((61, 59), "f8", 3, (58, 58)),
        ((1, 1), "f4", 2, (60, 124)),
        ((11, 9, 70), "f4", 1, (8, 8, 64)),
        ((5, 10, 33), "f8", 2, (4, 4, 16)),
    ],
    ids=str,
)
def test_steps(shape, dtype, steps, tile):
    u = np.random.default_rng(0).standard_normal(shape).astype(dtype)
    out = np.full_like(u, np.nan)
    heat.advance(u, out, steps, tile)
    np.testing.assert_allclose(out, diffuse(u.astype("f8"), steps), 0, 8 * np.finfo(dtype).eps)


@pytest.mark.parametrize(("rank", "fused"), [(2, 1), (2, 7), (3, 1), (3, 2)])
def test_the_error_falls_with_the_square_of_the_spacing(rank, fused):
    errors = []
    for intervals in 16, 32, 64:
        wave = np.sin(np.pi * np.arange(1, intervals) / intervals)
        start = np.prod(np.meshgrid(*[wave] * rank), 0)
        steps = intervals**2 // 8
        exact = start * np.exp(-rank * np.pi**2 * steps * heat.RATE / intervals**2)
        errors.append(abs(heat.solve(start, np.empty_like(start), steps, fused) - exact).max())
    np.testing.assert_allclose(-np.diff(np.log2(errors)), 2, atol=0.02)


@pytest.mark.parametrize("size", [(200, 300), (70, 60, 80)])
def test_the_command_draws_the_field(command, tmp_path, size):
    printed = command("stencil/heat.py", *size, "--steps=21", "--output=field.png")
    assert 0 < float(re.search(r"within (\S+)", printed)[1]) < 5e-3
    picture = imread(tmp_path / "field.png")
    assert picture.shape[:2] == size[-2:] and len(np.unique(picture[..., 0])) > 50


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["5"], "2 or 3 positive sizes"),
        (["5", "0"], "2 or 3 positive sizes"),
        (["--fuse=0"], "--fuse from 1 to 16"),
    ],
)
def test_a_bad_option_is_named(command, arguments, message):
    assert message in command("stencil/heat.py", *arguments, status=2)


@pytest.mark.parametrize("script", ["stencil/heat.py", "poisson/poisson.py"])
@pytest.mark.parametrize("output", ["field.xyz", "nowhere/field.png"])
def test_a_picture_that_cannot_be_written_is_refused_first(command, script, output):
    error = command(script, f"--output={output}", status=1)
    assert error.startswith("error: expected a picture") and output in error
