"""Runs parallel functions on each target that they have."""

import sys

import pytest

from harness import EXAMPLES

sys.path.append(str(EXAMPLES / "recursion"))


@pytest.fixture(params=["interp", "cpu"], autouse=True)
def where(request, monkeypatch):
    monkeypatch.setenv("TILEC_TARGET", request.param)
    return request.param
