"""Machines to run programs on, and ranks to run scripts on."""

import os
import shutil
import subprocess
import sys
import textwrap

import pytest

from harness import EXAMPLES
from ops.conftest import _private_cache  # noqa: F401

sys.path.append(str(EXAMPLES / "nested"))


@pytest.fixture(autouse=True)
def _no_chosen_machine(monkeypatch):
    monkeypatch.delenv("TILEC_MACHINE", raising=False)


@pytest.fixture
def mpirun(tmp_path):
    if not shutil.which("mpirun"):
        pytest.skip("needs Open MPI")

    def run(ranks, *command, succeeds=True):
        line = [
            "mpirun",
            "--allow-run-as-root",
            "--oversubscribe",
            "-n",
            str(ranks),
            *map(str, command),
        ]
        paths = os.pathsep.join([str(EXAMPLES / "nested"), os.environ.get("PYTHONPATH", "")])
        result = subprocess.run(
            line,
            cwd=tmp_path,
            env={**os.environ, "PYTHONPATH": paths},
            capture_output=True,
            text=True,
            timeout=300,
        )
        assert (result.returncode == 0) == succeeds, result.stdout + result.stderr
        return result.stdout + result.stderr

    return run


@pytest.fixture
def on_ranks(mpirun, tmp_path):
    def run(ranks, body, succeeds=True):
        header = "import os, signal, sys, numpy as np, tilec as ct\nfrom tilec import nested\n"
        (tmp_path / "script.py").write_text(header + textwrap.dedent(body))
        return mpirun(ranks, sys.executable, "script.py", succeeds=succeeds)

    return run
