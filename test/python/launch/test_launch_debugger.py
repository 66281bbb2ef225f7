"""gdb sees a kernel's Python lines."""

import os
import re
import shutil
import subprocess
import sys

import pytest

SCRIPT = """\
import numpy as np
import tilec as ct

def grow(tile):
    return ct.exp(tile)

@ct.kernel
def kernel(x):
    ct.store(x, ct.bid(0), grow(ct.load(x, ct.bid(0), 64)))

ct.launch(None, (4,), kernel, (np.ones(256, "f4"),))
"""


@pytest.mark.skipif(not shutil.which("gdb"), reason="needs gdb")
def test_breakpoint_in_helper(tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT)
    commands = ["set breakpoint pending on", "break script.py:5", "run", "backtrace 2"]
    result = subprocess.run(
        [
            *("gdb", "-batch", "-nx"),
            *(f"-ex={command}" for command in commands),
            *("--args", sys.executable, "script.py"),
        ],
        cwd=tmp_path,
        env={**os.environ, "PYTHONPATH": os.pathsep.join(sys.path), "TILEC_TARGET": "cpu"},
        capture_output=True,
        text=True,
        timeout=300,
    )
    frames = re.findall(r"^#\d .* at script\.py:(\d+)$", result.stdout, re.MULTILINE)
    assert frames == ["5", "9"], result.stdout + result.stderr
