"""Runs the example programs, whose modules import one another by name."""

import subprocess
import sys

import pytest

from harness import EXAMPLES
from ops.conftest import _private_cache, everywhere  # noqa: F401

sys.path += [str(EXAMPLES / folder) for folder in ("dynamic", "llama", "poisson", "stencil")]


@pytest.fixture
def command(tmp_path):
    def run(script, *arguments, status=0):
        line = [sys.executable, EXAMPLES / script, *map(str, arguments)]
        result = subprocess.run(line, cwd=tmp_path, capture_output=True, text=True)
        assert result.returncode == status and "Traceback" not in result.stderr, result.stderr
        return result.stderr if status else result.stdout

    return run
