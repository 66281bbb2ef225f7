"""The disk cache saves compilations, and no state of its folder gives a wrong result."""

import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import tilec as ct
from launching import run_python, scale_function
from tilec import _cache, _native

GAIN = 2.0


def launch_afresh():
    """With a new kernel, which has nothing in memory."""

    def amplify(x):
        ct.store(x, (0,), ct.load(x, (0,), (8,)) * GAIN)

    x = np.ones(8, np.float32)
    ct.launch(None, (1,), ct.kernel(amplify), (x,))
    assert (x == GAIN).all()


def test_key_has_all_that_affects_the_code(compilations, monkeypatch):
    changes = [
        lambda: None,
        lambda: monkeypatch.setitem(globals(), "GAIN", 3.0),
        lambda: monkeypatch.setattr(_native, "get_build_id", lambda: "another"),
        lambda: monkeypatch.setattr(_native, "describe_processor", lambda: "another"),
        lambda: monkeypatch.setenv("TILEC_TARGET", "sim:sm_80"),
        lambda: monkeypatch.setenv("TILEC_TARGET", "sim:sm_86"),
    ]
    for count, change in enumerate(changes, 1):
        change()
        launch_afresh()
        launch_afresh()
        assert len(compilations) == count


def test_damaged_entries_are_replaced(cache, compilations):
    launch_afresh()
    [entry] = cache.iterdir()
    whole = entry.read_bytes()
    for count, damaged in enumerate([b"", whole[: len(whole) // 2], whole[:-1] + b"\xff"], 2):
        entry.write_bytes(damaged)
        launch_afresh()
        launch_afresh()
        assert len(compilations) == count


def test_folder_that_cannot_be_written(cache, compilations):
    # Unlike permissions, this also stops root.
    cache.write_text("a file")
    launch_afresh()
    launch_afresh()
    assert len(compilations) == 2 and cache.read_text() == "a file"


def test_size_is_bounded(cache, monkeypatch):
    monkeypatch.setenv("TILEC_CACHE_SIZE", "3500")
    keys = [_cache.make_key(number) for number in range(4)]
    for age, key in enumerate(keys[:3]):
        _cache.write(key, bytes(1000))
        os.utime(cache / f"{key}.tilec", (age + 1, age + 1))
    (cache / "notes.txt").write_bytes(bytes(9000))
    assert _cache.read(keys[0])
    _cache.write(keys[3], bytes(1000))
    assert [bool(_cache.read(key)) for key in keys] == [True, False, True, True]
    assert (cache / "notes.txt").exists()
    monkeypatch.setenv("TILEC_CACHE_SIZE", "lots")
    with pytest.raises(ct.TileValueError, match="TILEC_CACHE_SIZE"):
        launch_afresh()


def test_draft_of_a_killed_writer_is_ignored_then_removed(cache, monkeypatch):
    monkeypatch.setenv("TILEC_CACHE_SIZE", "1500")
    key = _cache.make_key("killed")
    with monkeypatch.context() as killed, pytest.raises(SystemExit):
        killed.setattr(type(cache), "replace", lambda *_: exit())
        _cache.write(key, bytes(1000))
    [draft] = cache.iterdir()
    assert _cache.read(key) is None
    os.utime(draft, (1, 1))
    _cache.write(key, bytes(1000))
    assert _cache.read(key) and not draft.exists()


def test_processes_share_it(tmp_path, compilations):
    script = """
        import numpy as np, tilec as ct
        from launching import scale_function
        x, y = np.ones(8, np.float32), np.zeros(8, np.float32)
        ct.launch(None, (1,), ct.kernel(scale_function), (x, y, 2.0))
        print(y.sum())
    """
    folders = [tmp_path / name for name in "abc"]
    for folder in folders:
        folder.mkdir()
    with ThreadPoolExecutor() as pool:
        assert list(pool.map(run_python, folders, [script] * 3)) == ["16.0\n"] * 3
    x, y = np.ones(8, np.float32), np.zeros(8, np.float32)
    ct.launch(None, (1,), ct.kernel(scale_function), (x, y, 3.0))
    assert (y == 3).all() and not compilations


@pytest.mark.parametrize("gain", ["GAIN", "get_gain()"])
def test_new_process_sees_a_changed_constant(tmp_path, gain):
    script = f"""
        import os, numpy as np, tilec as ct
        from tilec import _native
        GAIN = int(os.environ["GAIN"])
        compile_kernel = _native.compile
        _native.compile = lambda *args: print("compiled", end=" ") or compile_kernel(*args)

        def get_gain():
            return GAIN

        @ct.kernel
        def amplify(x):
            ct.store(x, 0, ct.load(x, 0, 16) * {gain})

        x = np.full(16, 2, "f4")
        ct.launch(None, (1,), amplify, (x,))
        print(x.max(), end="")
    """
    outputs = [run_python(tmp_path, script, GAIN=value) for value in "355"]
    assert outputs == ["compiled 6.0", "compiled 10.0", "10.0"]
