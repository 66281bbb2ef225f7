"""What the tests of launches share."""

import os
import subprocess
import sys
import textwrap
from pathlib import Path

import tilec as ct


def scale_function(x, y, factor):
    i = ct.bid(0)
    ct.store(y, (i,), ct.load(x, (i,), (8,)) * factor)


def copy_function(x, y):
    i, j = ct.bid(0), ct.bid(1)
    ct.store(y, (i, j), ct.load(x, (i, j), (4, 8)))


def put_function(out, value):
    ct.store(out, (0,), ct.full((1,), value, out.dtype))


def run_python(folder, source, **environment):
    """Runs `source` in a new process, which imports what this one does. Returns its output."""
    script = Path(folder, "script.py")
    script.write_text(textwrap.dedent(source))
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path), **environment}
    result = subprocess.run(
        [sys.executable, script], env=environment, capture_output=True, text=True, timeout=300
    )
    assert result.returncode == 0, result.stderr
    return result.stdout
