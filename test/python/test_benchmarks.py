"""The benchmarks give a figure only for a kernel that is right. No speed is tested."""

import importlib.util
import json
import subprocess
import sys

import pytest

from harness import EXAMPLES, PROJECT

pytestmark = pytest.mark.skipif(not importlib.util.find_spec("torch"), reason="needs PyTorch")


@pytest.mark.parametrize(
    ("old", "new"),
    [("arith.addf", "arith.subf"), ("length / 1024", "length / 1025")],
    ids=["wrong values", "unwritten values"],
)
def test_wrong_kernel_gets_no_figure(tools, old, new):
    program = (EXAMPLES / "vector_add.mlir").read_text()
    (tools.folder / "vector_add.mlir").write_text(program.replace(old, new))
    (tools.folder / "matmul_f32.mlir").symlink_to(EXAMPLES / "matmul_f32.mlir")
    command = [sys.executable, PROJECT / "benchmarks" / "run.py", "--device=cpu", "--pairs=3"]
    command += [f"--tools={tools.binaries}", "--kernels=.", "--json=results.json"]
    command += ["--row=vector_add", "--row=f32 512x"]
    result = subprocess.run(command, cwd=tools.folder, capture_output=True, text=True)
    assert result.returncode == 1
    assert "elements are wrong" in result.stderr
    [row] = json.loads((tools.folder / "results.json").read_text())
    assert (row["group"], row["name"], row["peer"]) == ("examples", "matmul f32 512x512x512", "MKL")
    assert row["quartiles"][0] <= row["ratio"] <= row["quartiles"][1]
