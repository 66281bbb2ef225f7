"""A recursive program, compiled ahead of time, runs from C."""

import shutil
import subprocess
from pathlib import Path

import pytest

import bitonic
import queens
import tilec as ct
from bitonic import Leaf, Tree

CALLER = Path(__file__).with_name("Inputs") / "caller.c"


@ct.parallel
def shift(tree: Tree, size: int, scale: float) -> tuple[Tree, float, bool]:
    return bitonic.sort(tree, False), scale * queens.main(size) / size, bitonic.survey(tree)[3]


def check_caller(folder, *command):
    subprocess.run([*command, "-I.", "-o", "caller"], cwd=folder, check=True)
    failure, result = subprocess.check_output(["./caller"], cwd=folder, text=True).splitlines()
    assert failure.startswith("ZeroDivisionError: ") and "test_export.py:" in failure
    assert result == "12 36.2 0"


@pytest.mark.on("cpu")
@pytest.mark.parametrize("language", ["c", "c++"])
def test_an_object(language, tmp_path):
    shift.export(tmp_path / "shift.o", "cpu", Leaf(0), 0, 0.0)
    advice = (tmp_path / "shift.h").read_text().splitlines()[0].partition(": ")[2].split()
    source = ["-Wall", "-Wextra", "-Werror", "-x", language, CALLER, "-x", "none"]
    check_caller(tmp_path, "clang-22", *source, "shift.o", *advice)


@pytest.mark.on("cuda")
def test_ptx(tmp_path):
    if not shutil.which("nvcc"):
        pytest.skip("needs the CUDA Toolkit")
    shift.export(tmp_path / "shift.ptx", "sm_75", Leaf(0), 0, 0.0)
    check_caller(tmp_path, "nvcc", "-DON_GPU", CALLER, "-lcuda")


@pytest.mark.on("sim")
def test_ptx_assembles(where, tools):
    architecture = where.removeprefix("sim:")
    (tools.folder / "shift.mlir").write_text(shift.to_mlir(Leaf(0), 0, 0.0))
    words = ["shift.mlir", f"--target={architecture}"]
    tools.succeed("tile-translate", *words, "--emit=cubin", "-o", "shift.cubin")
    assert b"main_call" in (tools.folder / "shift.cubin").read_bytes()
    assert "main_run(CUfunction kernel" in tools.succeed("tile-translate", *words, "--emit=header")
    assert "expected an output of ptx" in tools.fail(
        "tile-translate", *words, "--emit=bundle-header"
    )


@pytest.mark.on("cpu")
@pytest.mark.parametrize(
    ("file", "machine", "message"),
    [
        ("shift.ptx", "cpu", "ends in .o"),
        ("shift.ptx", "sm_1", "sm_1"),
        ("two words.o", "cpu", "a name that C allows"),
    ],
)
def test_a_mistake_writes_nothing(file, machine, message, tmp_path):
    with pytest.raises(ct.TileError, match=message):
        shift.export(tmp_path / file, machine, Leaf(0), 0, 0.0)
    assert not list(tmp_path.iterdir())
