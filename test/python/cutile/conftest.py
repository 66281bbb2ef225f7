"""Runs real cuTile kernels on each target."""

import hashlib

import pytest

ct = pytest.importorskip("cuda.tile")

from tilec import _native, cutile  # noqa: E402


@pytest.fixture(autouse=True)
def _private_cache(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("TILEC_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
    monkeypatch.delenv("TILEC_TARGET", raising=False)


@pytest.fixture(autouse=True)
def _keep_bytecode(request, monkeypatch):
    folder, import_tileir = request.config.getoption("keep_bytecode"), _native.import_tileir

    def keep(bytecode, *args):
        kernels = import_tileir(bytecode, *args)
        folder.mkdir(parents=True, exist_ok=True)
        (folder / hashlib.sha1(bytecode).hexdigest()).write_bytes(bytecode)
        return kernels

    if folder:
        monkeypatch.setattr(_native, "import_tileir", keep)


@pytest.fixture
def run(target, monkeypatch):
    if not target.python_name:
        pytest.skip("only the tools' code can be run on an emulated processor")
    monkeypatch.setenv("TILEC_TARGET", target.python_name)
    return lambda kernel, *arguments, grid=(1,): cutile.launch(None, grid, kernel, arguments)


@pytest.fixture
def written(monkeypatch):
    """Gains the name of each operation that cuTile writes, to show that a test reaches it."""
    names = set()

    def watch(name, encode):
        def watched(*args, **kwargs):
            names.add(name.removeprefix("encode_").removesuffix("Op"))
            return encode(*args, **kwargs)

        monkeypatch.setattr(ct._bytecode, name, watched)

    for name, encode in list(vars(ct._bytecode).items()):
        if name.startswith("encode_") and name.endswith("Op"):
            watch(name, encode)
    return names
