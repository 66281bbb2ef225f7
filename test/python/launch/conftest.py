import pytest

from tilec import _native


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    """The folder of an empty disk cache."""
    monkeypatch.setenv("TILEC_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.delenv("TILEC_CACHE_SIZE", raising=False)
    monkeypatch.delenv("TILEC_TARGET", raising=False)
    return tmp_path / "cache"


@pytest.fixture(params=["interp", "cpu", "sim:sm_90a"])
def host(request, monkeypatch, cache):
    """Each of the targets that run arrays on the host."""
    monkeypatch.setenv("TILEC_TARGET", request.param)
    return request.param


@pytest.fixture
def interpreted(monkeypatch, cache):
    monkeypatch.setenv("TILEC_TARGET", "interp")


@pytest.fixture
def compilations(monkeypatch):
    """Gains the facts of each compilation."""
    seen, compile_kernel = [], _native.compile

    def record(text, facts, *args, **kwargs):
        seen.append(facts)
        return compile_kernel(text, facts, *args, **kwargs)

    monkeypatch.setattr(_native, "compile", record)
    return seen
