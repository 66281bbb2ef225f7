"""Building C programs with tile-cc, and running them."""

import os
import re
import subprocess
from pathlib import Path

import pytest

from harness.targets import TIMEOUT_SECONDS

INPUTS = Path(__file__).with_name("Inputs")
RUNTIMES = ["libomp", "libgomp", "pool", "pmsis"]
THREADS = [1, 2, 7]
# The one threading library that a program may load.
LIBRARIES = {"libomp": {"libomp"}, "libgomp": {"libgomp"}, "pool": set(), "pmsis": {"libpmsis"}}


def require_tile_cc(tools):
    if not (tools.binaries / "tile-cc").exists():
        pytest.skip("needs tile-cc, which is built where Clang's library is installed")


def build(tools, source, runtime, *flags):
    """Returns the path of the program."""
    __tracebackhide__ = True
    require_tile_cc(tools)
    words = [source, f"--omp-runtime={runtime}", *flags, "-lm", "-o", "program"]
    if runtime == "pmsis":
        words += [tools.pmsis_on_host]
    tools.succeed("tile-cc", *words)
    return tools.folder / "program"


def build_with_clang(tools, source):
    command = ["clang-22", "-fopenmp", "-O2", "-w", source, "-lm", "-o", "reference"]
    subprocess.run(command, cwd=tools.folder, check=True)
    return tools.folder / "reference"


def run(program, *arguments, threads=2, **settings):
    # Spinning threads would starve the others, where there are more threads than cores.
    environment = {**os.environ, "OMP_NUM_THREADS": str(threads), "OMP_WAIT_POLICY": "passive"}
    environment.pop("LD_PRELOAD", None)
    return subprocess.run(
        [program, *arguments],
        env={**environment, **settings},
        capture_output=True,
        text=True,
        timeout=TIMEOUT_SECONDS,
    )


def list_tests(source):
    return re.findall(r"TEST\((\w+)\)", source.read_text())


def find_threading_libraries(loader_log):
    """From the output of LD_DEBUG=files. LLVM has a link to libomp under libgomp's name."""
    paths = re.findall(r"calling init: (.*)", loader_log)
    assert paths
    names = (re.match(r"lib(g?omp|pmsis)", Path(path).resolve().name) for path in paths)
    return {name[0] for name in names if name}
