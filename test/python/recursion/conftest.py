"""Runs parallel functions on each target that they have."""

import sys
from pathlib import Path

import pytest

from harness import EXAMPLES, cuda_architecture

sys.path += [str(EXAMPLES / "recursion"), str(Path(__file__).parent)]

# The code for these is that for sm_90a, so only a test that asks for them runs there.
SPARED = "sim:sm_80", "sim:sm_75"


def pytest_generate_tests(metafunc):
    """A test that is marked `on` runs only on the targets that start with one of those names."""
    mark = metafunc.definition.get_closest_marker("on")
    targets = [
        target
        for target in metafunc.config.getoption("targets").split(",")
        if (target.startswith(mark.args) if mark else target not in SPARED)
    ]
    metafunc.parametrize("where", targets, indirect=True)


@pytest.fixture(autouse=True)
def where(request, monkeypatch):
    if request.param == "cuda" and not cuda_architecture():
        pytest.skip("needs an NVIDIA GPU")
    monkeypatch.setenv("TILEC_TARGET", request.param)
    return request.param
