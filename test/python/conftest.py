"""Options and fixtures for the tests that drive the command-line tools."""

import ctypes
import os
import shlex
from pathlib import Path

import pytest

pytest.register_assert_rewrite("harness")

from harness import PROJECT, Target, Tools, arrays, cuda_architecture, get_processor  # noqa: E402

TARGETS = "interp,cpu,sim:sm_90a,sim:sm_80,sim:sm_75,cuda"


def pytest_addoption(parser):
    option = parser.getgroup("tilec").addoption
    option("--targets", default=TARGETS, help=f"what to run kernels on (default: {TARGETS})")
    option("--tools", default=PROJECT / "build" / "bin", type=Path, help="the tools' folder")
    option("--cuda-arch", help="what to compile for on cuda (default: the device's own)")
    option("--cpu-name", help="what to compile for on cpu (default: native)")
    option("--omp-runtime", help="what threads the code on cpu (default: libomp)")
    option("--sim-seed", type=int, help="how the simulator's threads interleave")
    option("--random-programs", type=int, default=100, help="how many recursive ones to try")
    option("--keep-bytecode", type=Path, help="a folder for the Tile IR that cuTile's kernels make")
    option("--run-prefix", default="", help="a command to put before tile-run")


def pytest_configure(config):
    config.addinivalue_line("markers", "on(*targets): where a recursive program runs")
    if runtime := config.getoption("omp_runtime"):
        os.environ["TILEC_OMP_RUNTIME"] = runtime
    if runtime == "pmsis":
        shim = str(Tools(config.getoption("tools").resolve(), None).pmsis_on_host)
        ctypes.CDLL(shim, ctypes.RTLD_GLOBAL)
        os.environ["LD_PRELOAD"] = f"{os.environ.get('LD_PRELOAD', '')} {shim}"


def pytest_generate_tests(metafunc):
    """Runs a test on each target and, if it asks for `mode`, by both ways of compiling."""
    targets = metafunc.config.getoption("targets").split(",")
    if "mode" in metafunc.fixturenames:
        pairs = [(target, "specialised") for target in targets]
        pairs += [(target, "ahead-of-time") for target in targets if target != "interp"]
        metafunc.parametrize(("target", "mode"), pairs, indirect=True)
    elif "target" in metafunc.fixturenames:
        metafunc.parametrize("target", targets, indirect=True)


@pytest.fixture(autouse=True)
def repeatable_data():
    arrays.reseed()


@pytest.fixture
def tools(request, tmp_path):
    """The tools, run in an empty folder."""
    return Tools(request.config.getoption("tools").resolve(), tmp_path)


@pytest.fixture
def target(request, tools):
    name, option = request.param, request.config.getoption
    if name in ("amx", "aarch64"):
        return get_processor(name, tools)
    if name == "cuda" and not cuda_architecture():
        pytest.skip("needs an NVIDIA GPU")
    flag, value = {
        "cpu": ("cpu", option("cpu_name")),
        "cuda": ("arch", option("cuda_arch")),
        "sim": ("seed", option("sim_seed")),
    }.get(name.partition(":")[0], (None, None))
    flags = {} if value is None else {flag: value}
    if name == "cpu" and option("omp_runtime"):
        flags["omp-runtime"] = option("omp_runtime")
    return Target(name, tools, flags, shlex.split(option("run_prefix")))


@pytest.fixture
def mode(request, target):
    target.ahead_of_time |= request.param == "ahead-of-time"
    return request.param


@pytest.fixture
def interpreter(tools):
    return Target("interp", tools)
