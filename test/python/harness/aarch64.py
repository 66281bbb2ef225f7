"""Running AArch64 code under qemu."""

import functools
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pytest

from . import elements
from .arrays import Array, Pointer
from .targets import PROJECT, Target

TRIPLE = "aarch64-linux-gnu"
ROOT = Path("/usr") / TRIPLE
ALIGNMENT = 64


@functools.cache
def _launcher():
    with tempfile.TemporaryDirectory() as folder:
        source, program = Path(__file__).with_suffix(".c"), Path(folder) / "launcher"
        flags = [f"--target={TRIPLE}", "-fuse-ld=lld", "-rdynamic", "-O1"]
        pool = [f"-I{PROJECT / 'include'}", PROJECT / "lib" / "Runtime" / "Pool.c"]
        subprocess.run(["clang-22", *flags, source, *pool, "-o", program], check=True)
        return program.read_bytes()


def _encode(scalar):
    """The slot that tile-run would make of it."""
    text = str(scalar.value).lower()
    if scalar.type in elements.FLOATS:
        return int(elements.encode(scalar.type, np.longdouble(text)))
    if scalar.type == "i1":
        return int(text in ("1", "true"))
    half = 2 ** (elements.width_of(scalar.type) - 1)
    return (int(text, 0) + half) % (2 * half) - half


class Aarch64Target(Target):
    python_name = None

    def __init__(self, tools):
        if not shutil.which("qemu-aarch64") or not ROOT.is_dir():
            pytest.skip("needs qemu-user and a C library for AArch64")
        emulator = ["qemu-aarch64", "-cpu", "cortex-a53", "-L", ROOT, "-U", "LD_PRELOAD"]
        emulator += ["-E", "OMP_NUM_THREADS=3"]
        super().__init__("cpu", tools, prefix=emulator)
        self.ahead_of_time = True

    def compile(self, program, emit=None):
        words = ["--target=cpu", f"--triple={TRIPLE}", "--cpu=generic", f"--emit={emit or 'obj'}"]
        self.tools.succeed(
            "tile-translate", program, *words, "--omp-runtime=pool", "-o", "artifact"
        )
        return self.tools.folder / "artifact"

    def _make_command(self, code, arguments, grid, buffers):
        folder = self.tools.folder
        subprocess.run(["ld.lld-22", "-shared", code, "-o", folder / "kernel.so"], check=True)
        (folder / "launcher").write_bytes(_launcher())
        (folder / "launcher").chmod(0o755)
        self._starts, slots = {}, []
        with open(folder / "memory", "wb") as memory:
            for first, *_ in buffers.values():
                self._starts[id(first.buffer)] = memory.tell()
                memory.write(first.buffer.tobytes() + bytes(-first.buffer.nbytes % ALIGNMENT))
        for argument in arguments:
            array = argument.array if isinstance(argument, Pointer) else argument
            if not isinstance(array, Array):
                slots.append((_encode(argument) + 2**63) % 2**64 - 2**63)
                continue
            offset = array.bits.ctypes.data - array.buffer.ctypes.data
            slots.append(f"@{self._starts[id(array.buffer)] + offset}")
            if array is argument:
                slots += [*array.shape, *(n // array.bits.itemsize for n in array.bits.strides)]
        variants = b",".join(re.findall(rb'"symbol":"(\w+)"', code.read_bytes())).decode()
        return [folder / "launcher", "./kernel.so", "memory", variants, *(*grid, 1, 1)[:3], *slots]

    def _read_back(self, number, buffer):
        offset = self._starts[id(buffer)]
        after = np.fromfile(self.tools.folder / "memory", buffer.dtype, buffer.size, offset=offset)
        return after.reshape(buffer.shape)
