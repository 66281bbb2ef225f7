"""Runs `tilec.ops` on each target."""

import pytest


@pytest.fixture(autouse=True)
def _private_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("TILEC_CACHE_DIR", str(tmp_path / "cache"))


@pytest.fixture
def everywhere(target, monkeypatch):
    if not target.python_name:
        pytest.skip("only the tools' code can be run on an emulated processor")
    monkeypatch.setenv("TILEC_TARGET", target.python_name)
