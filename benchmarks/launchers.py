"""Compiles kernels with tile-translate, and launches them through the runtime's C API."""

import ctypes
import os
import re
import shutil
import subprocess
from collections.abc import Callable, Sequence
from ctypes import POINTER, byref, c_char_p, c_int64, c_size_t, c_void_p
from pathlib import Path

import torch

Launch = Callable[[], object]
# Makes a launch from a kernel's name and its arrays.
Bind = Callable[..., Launch]


class KernelError(Exception):
    """A kernel could not be compiled or launched, or gave a wrong result."""


def run_command(command: Sequence[str | Path]) -> None:
    try:
        status = subprocess.run(command).returncode
    except OSError as error:
        raise KernelError(f"cannot run {command[0]}: {error.strerror}") from None
    if status:
        raise KernelError(f"{command[0]} ended with status {status}")


def _make_library(code: Path, *flags: str) -> Path:
    library = code.with_suffix(".so")
    compiler = os.environ.get("CC") or shutil.which("cc") or "clang-22"
    run_command([compiler, "-shared", code, *flags, "-o", library])
    return library


def _read_block_shape(program: Path) -> list[int]:
    """How much of each axis a block covers, from a comment such as `Grid: ceil(M / 128)`."""
    comment = re.search(r"// Grid:(.*)", program.read_text())
    if not comment:
        raise KernelError(f"expected a comment that starts with 'Grid:' in {program}")
    return [int(extent) for extent in re.findall(r"/ (\d+)\)", comment[1])] or [1]


class Kernels:
    """The programs in `folder`, each compiled for `device` when it is first used."""

    def __init__(
        self, folder: Path, device: str, tools: Path, flags: Sequence[str], scratch: Path
    ) -> None:
        self._folder, self._device, self._flags, self._scratch = folder, device, flags, scratch
        self._tools, self._libraries = tools.resolve(), tools.resolve().parent / "lib"
        self._loaded: dict[str, c_void_p] = {}
        try:
            self._runtime = ctypes.CDLL(str(self._libraries / "libtile_runtime.so"))
        except OSError as error:
            raise KernelError(f"cannot load the runtime (run ./dev.sh build): {error}") from None
        self._runtime.tileGetLastError.restype = c_char_p
        numbers = POINTER(c_int64)
        self._runtime.tileLaunch.argtypes = [c_void_p, numbers, numbers, c_size_t, c_void_p]

    def bind(self, name: str, *arrays: torch.Tensor) -> Launch:
        """Returns a launch of `name`.mlir, with a grid that covers the last of `arrays`."""
        program = self._folder / f"{name}.mlir"
        if name not in self._loaded:
            self._loaded[name] = self._load(program)
        kernel = self._loaded[name]
        covered = zip(arrays[-1].shape, _read_block_shape(program), strict=False)
        sizes = [-(-extent // block) for extent, block in covered]
        grid = (c_int64 * 3)(*[*sizes, 1, 1][:3])
        values = [n for array in arrays for n in (array.data_ptr(), *array.shape, *array.stride())]
        slots = (c_int64 * len(values))(*values)
        stream = torch.cuda.current_stream().cuda_stream if self._device == "cuda" else None

        # The default argument keeps the arrays alive.
        def launch(_: object = arrays) -> None:
            self._check(self._runtime.tileLaunch(kernel, grid, slots, len(slots), stream))

        return launch

    def _load(self, program: Path) -> c_void_p:
        kernel = c_void_p()
        module = self._load_module(program, self._scratch / program.stem)
        self._check(self._runtime.tileModuleGetKernel(module, None, byref(kernel)))
        return kernel

    def _load_module(self, program: Path, artifact: Path) -> c_void_p:
        translate = self._tools / "tile-translate"
        run_command(
            [translate, program, f"--target={self._target()}", *self._flags, "-o", artifact]
        )
        if self._device == "cpu":
            artifact = self._link(artifact)
        module = c_void_p()
        self._check(self._runtime.tileModuleLoadFile(bytes(artifact), byref(module)))
        return module

    def _target(self) -> str:
        if self._device == "cpu":
            return "cpu"
        name = ctypes.create_string_buffer(16)
        self._check(self._runtime.tileGetGpuArchitecture(name, c_size_t(len(name))))
        return name.value.decode()

    def _link(self, code: Path) -> Path:
        """Makes a shared library. The self-contained tools bring a libomp of their own."""
        openmp = [f"-L{self._libraries}", f"-Wl,-rpath,{self._libraries}", "-l:libomp.so.5"]
        return _make_library(code, *openmp)

    def _check(self, status: int) -> None:
        if status:
            raise KernelError(self._runtime.tileGetLastError().decode())


class BundledKernels(Kernels):
    """As they are deployed. On a CPU they then share PyTorch's threads, as Python's kernels do."""

    def _load_module(self, program: Path, artifact: Path) -> c_void_p:
        on_gpu = self._device == "cuda"
        flags = ["--emit=bundle", f"--target={self._target() if on_gpu else 'cpu:native'}"]
        run_command([self._tools / "tile-translate", program, *flags, "-o", artifact])
        bundle = ctypes.CDLL(str(_make_library(artifact))).tile_bundle_kernels
        module = c_void_p()
        self._check(self._runtime.tileModuleLoadBundle(bundle, on_gpu, byref(module)))
        return module
