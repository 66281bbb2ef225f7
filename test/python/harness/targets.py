"""Running the tools."""

import ctypes
import functools
import re
import subprocess
from pathlib import Path

import numpy as np

from . import builder
from .arrays import Array, Pointer, Scalar
from .elements import stored_dtype_of

PROJECT = Path(__file__).resolve().parents[3]
EXAMPLES = PROJECT / "examples"

# Only turns a hang into a failure.
TIMEOUT_SECONDS = 300


def make_standalone(text):
    """Marks the first kernel of a program."""
    head, start, rest = re.split(
        r"(\)\s*(?:attributes )?\{)", text[(at := text.index("tile.kernel")) :], maxsplit=1
    )
    start = ") attributes {tilegpu.standalone" + (", " if "attributes" in start else "} {")
    return text[:at] + head + start + rest


def cdiv(a, b):
    return -(-a // b)


@functools.cache
def cuda_architecture():
    """What to compile for on the first GPU; None if there is none."""
    try:
        cuda = ctypes.CDLL("libcuda.so.1")
    except OSError:
        return None
    device, major, minor = ctypes.c_int(), ctypes.c_int(), ctypes.c_int()
    if cuda.cuInit(0) or cuda.cuDeviceGet(ctypes.byref(device), 0):
        return None
    cuda.cuDeviceComputeCapability(ctypes.byref(major), ctypes.byref(minor), device)
    version = 10 * major.value + minor.value
    if version == 90:
        return "sm_90a"
    return next((f"sm_{known}" for known in (89, 86, 80, 75) if known <= version), None)


class Tools:
    def __init__(self, binaries, folder):
        self.binaries, self.folder = binaries, folder

    @property
    def are_sanitized(self):
        return (self.binaries.parent / "libasan.so").exists()

    @property
    def pmsis_on_host(self):
        return self.binaries.parent / "lib" / "libpmsis_on_host.so"

    def call(self, tool, *words, prefix=(), **settings):
        command = [*prefix, str(self.binaries / tool), *map(str, words)]
        settings = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **settings}
        return subprocess.run(
            command, cwd=self.folder, errors="replace", timeout=TIMEOUT_SECONDS, **settings
        )

    def succeed(self, tool, *words, **settings):
        """Returns the standard output of a command that must neither fail nor warn."""
        __tracebackhide__ = True
        result = self.call(tool, *words, **settings)
        if result.returncode or result.stderr:
            raise AssertionError(
                f"status {result.returncode} from: cd {self.folder} && "
                f"{subprocess.list2cmdline(result.args)}\n{result.stderr}{result.stdout}"
            )
        return result.stdout

    def fail(self, tool, *words, **settings):
        """Returns the error of a command that must give exactly one, and change no file."""
        before = self._snapshot()
        result = self.call(tool, *words, **settings)
        assert result.returncode == 1, result.stderr
        assert result.stderr.count("error: ") == 1, result.stderr
        assert "see current operation" not in result.stderr
        assert not result.stdout
        assert self._snapshot() == before
        return result.stderr

    def _snapshot(self):
        return {path: path.is_file() and path.read_bytes() for path in self.folder.rglob("*")}


def _find_buffer(buffers, array, default=None):
    return next((n for n, windows in buffers.items() if windows[0].buffer is array.buffer), default)


class Target:
    """Runs kernels on one of tile-run's targets.

    A kernel is the path of a program, its text, or a function for `builder.trace`. An argument is
    an `Array`, a `Pointer`, a `Scalar`, or an int for an index.
    """

    def __init__(self, name, tools, flags=(), prefix=()):
        self.name, self.tools, self.flags, self.prefix = name, tools, dict(flags), prefix
        self.ahead_of_time = False

    @property
    def python_name(self):
        """What TILEC_TARGET calls it; None if only tile-run can run it."""
        detail = self.flags.get("cpu") or self.flags.get("arch")
        return f"{self.name}:{detail}" if detail else self.name

    def run(self, kernel, *arguments, grid=(1,)):
        """Updates the arrays, and checks that nothing changed outside the writable windows.

        Returns what the kernel printed.
        """
        __tracebackhide__ = True
        words, buffers = self._prepare(kernel, arguments, grid)
        printed = self.tools.succeed(*words, prefix=self.prefix)
        for number, windows in buffers.items():
            buffer = windows[0].buffer
            after = self._read_back(number, buffer)
            expected = buffer.copy()
            buffer[...] = after
            written = [(window, window.bits.copy()) for window in windows if window.writable]
            buffer[...] = expected
            for window, bits in written:
                window.bits[...] = bits
            stray = np.argwhere(buffer != after)
            assert not len(stray), f"argument {number}: stray writes at {stray[:8].tolist()}"
        return printed

    def refuse(self, kernel, *arguments, grid=(1,)):
        """Returns the error of a run that must fail."""
        words, _ = self._prepare(kernel, arguments, grid)
        return self.tools.fail(*words, prefix=self.prefix)

    def compile(self, program, emit=None):
        """Returns the path of an artifact, with all its variants, for this target."""
        __tracebackhide__ = True
        if self.name == "cpu":
            words = ["--target=cpu", f"--cpu={self.flags.get('cpu', 'native')}"]
            words += [f"--{k}={v}" for k, v in self.flags.items() if k == "omp-runtime"]
        elif self.name == "cuda":
            words = [f"--target={self.flags.get('arch') or cuda_architecture()}"]
        else:
            words = [f"--target={self.name.removeprefix('sim:')}"]
        if emit:
            words.append(f"--emit={emit}")
        self.tools.succeed("tile-translate", program, *words, "-o", "artifact")
        return self.tools.folder / "artifact"

    def _prepare(self, kernel, arguments, grid):
        __tracebackhide__ = True
        arguments = [Scalar("index", a) if isinstance(a, int) else a for a in arguments]
        if callable(kernel):
            kernel = builder.trace(kernel, [argument.type for argument in arguments])
        if isinstance(kernel, str):
            (self.tools.folder / "kernel.mlir").write_text(kernel)
            kernel = self.tools.folder / "kernel.mlir"
        if self.ahead_of_time:
            kernel = self.compile(kernel)

        # The windows onto each buffer, by the number of its first argument.
        buffers = {}
        for number, argument in enumerate(arguments):
            array = argument.array if isinstance(argument, Pointer) else argument
            if isinstance(array, Array):
                buffers.setdefault(_find_buffer(buffers, array, number), []).append(array)
        return self._make_command(kernel, arguments, grid, buffers), buffers

    def _make_command(self, kernel, arguments, grid, buffers):
        words = ["tile-run", kernel, f"--target={self.name}", f"--grid={','.join(map(str, grid))}"]
        compiles = kernel.suffix == ".mlir"
        words += [f"--{k}={v}" for k, v in self.flags.items() if compiles or k == "seed"]
        for number, (array, *_) in buffers.items():
            stored = array.buffer.view(stored_dtype_of(array.element))
            np.save(self.tools.folder / f"before{number}.npy", stored)
            words.append(f"--save={number}=after{number}.npy")
        for argument in arguments:
            array = argument.array if isinstance(argument, Pointer) else argument
            if isinstance(array, Array):
                words.append(f"before{_find_buffer(buffers, array)}.npy{array.suffix}")
            else:
                words.append(argument.value)
        return words

    def _read_back(self, number, buffer):
        return np.load(self.tools.folder / f"after{number}.npy").view(buffer.dtype)
