"""The nested examples give NumPy's results on any tree."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import reduction
from harness import EXAMPLES
from tilec import nested

from .checking import check_examples, check_splits
from .machines import DEEP, beside_two_cores, flat


@pytest.mark.parametrize("ranks", [1, 2, 3, 4])
def test_on_ranks(mpirun, ranks):
    output = mpirun(ranks, sys.executable, Path(__file__).with_name("checking.py"))
    assert output.count("is done") == ranks


@pytest.mark.parametrize(("children", "machine"), [(4, flat(4)), (3, DEEP)], ids=["flat", "deep"])
def test_on_threads(children, machine):
    check_splits(children, machine)


def test_with_each_target_as_one_child(target):
    name = {"cuda": "cuda:0"}.get(target.name, target.name)
    if name in ("amx", "aarch64"):
        pytest.skip("only the tools' code can be run on an emulated processor")
    machine = beside_two_cores(name)
    if target.name == "cuda":
        check_splits(2, machine)
        check_examples(20_000, None, machine)
    check_examples(9, np.array([1.0, 2.0]), machine)


@pytest.mark.parametrize("name", ["interp", "sim:sm_80"])
def test_the_chosen_target_takes_the_place_of_the_cpu(monkeypatch, name):
    monkeypatch.setenv("TILEC_TARGET", name)
    x, out = np.arange(1000), np.zeros(1, "i8")
    nested.run(reduction.reduce, (x, out), flat(2))
    assert out[0] == 499500


@pytest.mark.parametrize("name", ["halos", "product", "reduction", "sample_sort", "scan"])
def test_as_commands(name):
    def run(*options):
        command = [sys.executable, EXAMPLES / "nested" / f"{name}.py", "300", *options]
        return subprocess.run(command, capture_output=True, text=True)

    output = run("--explain").stdout
    assert "matches NumPy's" in output and "  pardo (" in output
    refused = run("--weights", *["1"] * 2000)
    assert refused.returncode == 1 and refused.stderr.startswith(
        "error: expected a weight for each"
    )
