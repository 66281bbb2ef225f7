"""The code in the README, the tutorial and the examples."""

import math
import re
import runpy

import numpy as np
import pytest

import tilec as ct
from harness import EXAMPLES, PROJECT

from .dtypes import FLOATS, sample

PAGES = [
    PROJECT / "README.md",
    PROJECT / "docs/machines.md",
    PROJECT / "docs/recursion.md",
    PROJECT / "docs/spawn.md",
    *sorted((PROJECT / "docs/tutorial").glob("*.md")),
]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_page(page, tmp_path, monkeypatch, capfd):
    code = "\n".join(re.findall(r"```python\n(.*?)```", page.read_text(), re.S))
    assert "assert " in code
    (tmp_path / "page.py").write_text(code)
    monkeypatch.setenv("TILEC_TARGET", "cpu")
    runpy.run_path(str(tmp_path / "page.py"))
    assert capfd.readouterr().out.count("^\n") == code.count("except ct.")


def test_reference_names_every_function():
    text = (PROJECT / "docs/python.md").read_text()
    families = ("atomic_", "bitwise_", "less", "greater", "not_equal")
    names = [
        name
        for name in ct.__all__
        if getattr(getattr(ct, name), "__module__", "").startswith("tilec._language")
    ]
    missing = [
        name
        for name in names
        if name.islower() and f"`{name}`" not in text and not name.startswith(families)
    ]
    assert missing == []


@pytest.fixture
def example(run):
    plans = runpy.run_path(str(EXAMPLES / "python/basics.py"))

    def launch(name, *arrays):
        grid, kernel, arguments = plans[f"plan_{name}"](*arrays)
        run(kernel, *arguments, grid=grid)

    return launch


@pytest.mark.parametrize("dtype", FLOATS[1:3], ids=str)
def test_matmul(example, dtype):
    a, b, c = sample(dtype, (136, 72), 1), sample(dtype, (72, 264), 1), np.zeros((136, 264), dtype)
    example("matmul", a, b, c)
    np.testing.assert_array_equal(c.astype("f8"), a.astype("f8") @ b.astype("f8"))


def test_matmul_gelu(example):
    a, b, bias = (sample(FLOATS[1], shape, 1) for shape in [(130, 8), (264, 8), 264])
    c = np.zeros((130, 264), "f4")
    example("matmul_gelu", a, b, bias, c)
    x = a.astype("f8") @ b.astype("f8").T + bias.astype("f8")
    np.testing.assert_allclose(c, x / 2 * (1 + np.vectorize(math.erf)(x / math.sqrt(2))), atol=1e-5)


def test_rows(example):
    x, y, out = sample("f4", (3, 5000)), np.zeros((3, 5000), "f4"), np.zeros(15000, "f4")
    example("softmax", x, y)
    weights = np.exp(x.astype("f8"))
    np.testing.assert_allclose(y, weights / weights.sum(1, keepdims=True), rtol=1e-5)
    example("vector_add", x.ravel(), y.ravel(), out)
    np.testing.assert_array_equal(out, (x + y).ravel())
