"""Tile IR's files: each version, the tools, and damage."""

import contextlib

import numpy as np
import pytest

import tilec
from tilec import _native

from .exporting import export, export_a_list, first_of, row_sums

VERSIONS = ["13.1", "13.2", "13.3", "13.4", "13.5"]


def check_row_sums(tools, program, *arguments):
    x = np.arange(6 * 20, dtype="f4").reshape(6, 20)
    np.save(tools.folder / "x.npy", x)
    tools.succeed("tile-run", program, "--target=cpu", "--grid=2", *arguments)
    np.testing.assert_array_equal(np.load(tools.folder / "y.npy"), -x.sum(1))


@pytest.mark.parametrize("version", VERSIONS)
def test_each_version_runs(tools, version):
    (tools.folder / "k").write_bytes(bytecode := export(version))
    assert _native.import_tileir(bytecode)
    check_row_sums(tools, "k", "x.npy", "zeros:6", "--save=1=y.npy")


def test_a_plain_name_keeps_its_parameters(tools):
    (tools.folder / "k").write_bytes(export(symbol="sums"))
    check_row_sums(tools, "k", "x.npy", 6, 20, 20, 1, "zeros:6", 6, 1, "--save=5=y.npy")


def test_the_printed_program_runs(tools):
    (tools.folder / "k").write_bytes(export())
    tools.succeed("tile-translate", "--import-tileir", "k", "-o", "k.mlir")
    check_row_sums(tools, "k.mlir", "x.npy", "zeros:6", "--save=1=y.npy")


def test_gpu_code_has_the_python_lines(tools):
    (tools.folder / "k").write_bytes(export())
    assert row_sums._pyfunc.__code__.co_filename in tools.succeed(
        "tile-translate", "k", "--target=sm_75"
    )


def test_misused_flags(tools):
    (tools.folder / "k").write_bytes(export())
    (tools.folder / "k.mlir").write_text("module {}")
    assert "to be Tile IR" in tools.fail("tile-translate", "--import-tileir", "k.mlir")
    for flags in ([], ["--import-tileir", "--target=cpu"]):
        assert "expected --target, or else" in tools.fail("tile-translate", "k", *flags)


def test_a_newer_version_is_named(tools):
    bytecode = bytearray(export())
    bytecode[9] = 9
    (tools.folder / "k").write_bytes(bytecode)
    assert "13.1 to 13.5, got 13.9" in tools.fail("tile-translate", "k", "--target=cpu")


def test_each_truncation_names_an_offset():
    bytecode = export()
    for size in range(len(bytecode)):
        with pytest.raises(tilec.TileError, match=r"at offset \d+"):
            _native.import_tileir(bytecode[:size])


def test_a_changed_byte_is_refused_or_read():
    bytecode, read = export(), 0
    for offset in range(len(bytecode)):
        damaged = bytearray(bytecode)
        damaged[offset] ^= 0xFF if offset % 2 else 1
        with contextlib.suppress(tilec.TileError):
            read += len(_native.import_tileir(bytes(damaged)))
    assert 0 < read < len(bytecode)


@pytest.mark.parametrize("damage", [b"\0", b"\xff"])
def test_an_error_in_a_file_with_a_damaged_name(damage):
    bytecode = export_a_list().replace(b"exporting.py", b"expo" + damage + b"ting.py")
    with pytest.raises(tilec.TileError, match="cannot import 'int_to_ptr'"):
        _native.import_tileir(bytecode)


def test_what_we_lack_is_named_with_its_line(tools):
    (tools.folder / "k").write_bytes(export_a_list())
    error = tools.fail("tile-translate", "k", "--target=cpu")
    line = first_of._pyfunc.__code__.co_firstlineno + 2
    assert f"{first_of._pyfunc.__code__.co_filename}:{line}:" in error
    assert "cannot import 'int_to_ptr'" in error
