"""Running code that is compiled for other processors than this one."""

import functools
import subprocess
import tempfile
from pathlib import Path

import pytest

from .aarch64 import Aarch64Target
from .targets import Target

# One for each way in which the back end multiplies, with what the host needs in order to run it.
NEEDS = {
    "native": set(),
    "x86-64": {"sse2"},
    "x86-64-v2": {"sse4_2", "popcnt"},
    "x86-64-v3": {"avx2", "fma", "f16c", "bmi2"},
    "x86-64-v4": {"avx512bw", "avx512dq", "avx512vl"},
    "alderlake": {"avx2", "avx_vnni", "gfni", "vaes"},
    "cascadelake": {"avx512bw", "avx512dq", "avx512vl", "avx512_vnni"},
    "amx": {"avx512_bf16", "avx512vbmi", "avx_vnni"},
    "aarch64": set(),
}
PROCESSORS = tuple(NEEDS)


@functools.cache
def host_features():
    """The processor's features, as Linux names them."""
    return frozenset(Path("/proc/cpuinfo").read_text().split())


@functools.cache
def _emulator():
    with tempfile.TemporaryDirectory() as folder:
        source, code = Path(__file__).with_name("amx.cpp"), Path(folder) / "amx.o"
        flags = ["-std=c++20", "-O2", "-march=x86-64-v3", "-fPIC"]
        subprocess.run(["clang++-22", *flags, "-c", source, "-o", code], check=True)
        return code.read_bytes()


class AmxTarget(Target):
    """Compiles for Sapphire Rapids, and emulates AMX unless the processor has it."""

    python_name = None

    def __init__(self, tools):
        super().__init__("cpu", tools, {"cpu": "sapphirerapids"})
        self.ahead_of_time = True

    def compile(self, program, emit=None):
        code = super().compile(program, emit)
        if emit or "amx_tile" in host_features():
            return code
        (self.tools.folder / "amx.o").write_bytes(_emulator())
        for command in (
            ["llvm-objcopy-22", "--globalize-symbol=processor.is_good", code],
            ["clang-22", "-shared", code, "amx.o", "-l:libomp.so.5", "-o", "emulated.so"],
        ):
            subprocess.run(command, cwd=self.tools.folder, check=True)
        return self.tools.folder / "emulated.so"


def get_emulated(name, tools):
    """The target that tests call `name`, if it is one that only they can run."""
    kind = {"amx": AmxTarget, "aarch64": Aarch64Target}.get(name)
    return kind and kind(tools)


def get_processor(name, tools):
    """The target for one of `PROCESSORS`. Skips the test if the host cannot run it."""
    if missing := NEEDS[name] - host_features():
        pytest.skip(f"needs a processor with {', '.join(sorted(missing))}")
    return get_emulated(name, tools) or Target("cpu", tools, {"cpu": name})
