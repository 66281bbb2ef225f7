"""From a traced kernel to code, by way of the disk cache."""

import contextlib
import functools
import math
import os
import pickle
import re
import sys
import threading
from collections.abc import Iterator
from dataclasses import dataclass, field

from tilec import _cache, _native
from tilec._errors import (
    Position,
    TileCompilerExecutionError,
    TileCompilerTimeoutError,
    TileValueError,
)

_SHIPPED_RUNTIMES = ("", "libomp", "libgomp", "pool", "pmsis", "upstream")

_timeout: float | None = None


@contextlib.contextmanager
def compiler_timeout(timeout_sec: float | None) -> Iterator[None]:
    """Within this context, on every thread, a longer compilation is stopped with an error."""
    global _timeout
    if timeout_sec is not None and not 0 < timeout_sec < math.inf:
        raise TileValueError(f"expected a positive number of seconds, got {timeout_sec!r}")
    before, _timeout = _timeout, timeout_sec
    try:
        yield
    finally:
        _timeout = before


_idle = threading.Condition()
_busy_threads = 0


@contextlib.contextmanager
def postponing_forks() -> Iterator[None]:
    """A child would inherit the locks that a compiling thread holds, but not the thread."""
    global _busy_threads
    with _idle:
        _busy_threads += 1
    try:
        yield
    finally:
        with _idle:
            _busy_threads -= 1
            _idle.notify_all()


def _wait_until_idle() -> None:
    _idle.acquire()
    _idle.wait_for(lambda: _busy_threads == 0)


os.register_at_fork(
    before=_wait_until_idle, after_in_parent=_idle.release, after_in_child=_idle.release
)


def get_architecture(target: str, device: int) -> str:
    """What to compile for in order to run on `target`."""
    if target == "cuda":
        return _native.get_cuda_architecture(max(device, 0))
    if re.fullmatch(r"interp|cpu(:.+)?|(sim|cuda):sm_.+", target):
        return target.removeprefix("sim:").removeprefix("cuda:")
    raise TileValueError(
        f"expected TILEC_TARGET to be cpu[:NAME], interp, sim:ARCH or cuda[:ARCH], got {target!r}"
    )


@dataclass(frozen=True)
class Program:
    """Everything that the compiler is given."""

    text: str
    # For each parameter of the IR's kernel; empty for a scalar.
    facts: tuple[str, ...]
    architecture: str
    omp_runtime: str = field(default_factory=lambda: os.environ.get("TILEC_OMP_RUNTIME", ""))

    @functools.cached_property
    def key(self) -> str:
        processor = _native.describe_processor() if self.architecture.startswith("cpu") else ""
        compiler = _native.get_build_id()
        threads = self.omp_runtime if processor else ""
        return _cache.make_key(
            compiler, self.architecture, processor, threads, self.facts, self.text
        )

    def build(self) -> bytes:
        """Returns what an `Executable` is loaded from."""
        if self.architecture == "interp":
            return self.text.encode()
        # The key does not cover what a rule file says.
        is_cached = self.omp_runtime in _SHIPPED_RUNTIMES or not self.architecture.startswith("cpu")
        image = _cache.read(self.key) if is_cached else None
        if image is None:
            image = self._compile() if _timeout is None else self._compile_apart(_timeout)
            if is_cached:
                _cache.write(self.key, image)
        return image

    def _compile(self) -> bytes:
        return _native.compile(self.text, self.facts, self.architecture, self.omp_runtime).artifact

    def _compile_apart(self, seconds: float) -> bytes:
        """LLVM cannot be interrupted, but a process can be ended."""
        import subprocess

        try:
            child = subprocess.run(
                [sys.executable, "-c", f"import {__name__} as compiler; compiler.serve()"],
                input=pickle.dumps(self),
                env={**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)},
                capture_output=True,
                timeout=seconds,
            )
        except subprocess.TimeoutExpired:
            raise TileCompilerTimeoutError(f"compiling took more than {seconds} s") from None
        if child.returncode:
            log = child.stderr.decode(errors="replace")
            raise TileCompilerExecutionError(f"the compiler gave status {child.returncode}\n{log}")
        result: bytes | tuple[str, list[Position]] = pickle.loads(child.stdout)
        if isinstance(result, tuple):
            raise TileCompilerExecutionError(*result)
        return result


def serve() -> None:
    """The other end of `Program._compile_apart`."""
    program: Program = pickle.load(sys.stdin.buffer)
    try:
        pickle.dump(program._compile(), sys.stdout.buffer)
    except TileCompilerExecutionError as error:
        pickle.dump((error.message, error.positions), sys.stdout.buffer)
