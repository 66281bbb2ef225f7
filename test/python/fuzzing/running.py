"""Running a random kernel on a target and on the interpreter."""

import contextlib
import functools
import linecache
import multiprocessing
import os
import tempfile
from pathlib import Path
from unittest import mock

import ml_dtypes
import numpy as np

import tilec as ct
from harness import PROJECT, Scalar, Target, Tools, get_emulated, make_standalone
from tilec import _native

from .steps import write

# Only turns a hang into a failure.
TIMEOUT_SECONDS = 300


@functools.lru_cache(1)
def _compile(source):
    file = f"<random kernel {hash(source):x}>"
    linecache.cache[file] = (len(source), None, source.splitlines(keepends=True), file)
    scope = {"ct": ct, "__name__": __name__}
    exec(compile(source, file, "exec"), scope)
    return scope["kernel"]


def launch(kernel, target):
    compile_text = _native.compile

    def compile_as_planned(text, *others):
        is_standalone = kernel.plan.is_standalone and target.startswith(("sim", "cuda"))
        return compile_text(make_standalone(text) if is_standalone else text, *others)

    with (
        mock.patch.dict(os.environ, TILEC_TARGET=target, TILEC_CACHE_SIZE="0"),
        mock.patch.object(_native, "compile", compile_as_planned),
    ):
        ct.launch(None, kernel.plan.grid, _compile(kernel.source), kernel.arguments)


def _launch_ahead_of_time(kernel, name, binaries):
    """Through the tools, whose code has a variant for dense arrays and one for any."""
    function = _compile(kernel.source)
    outline = _native.describe(None, function, kernel.arguments, "interp")[0]
    text = function._trace(kernel.arguments, outline, "sm_80")[0].text
    with tempfile.TemporaryDirectory() as folder:
        tools = Tools(binaries, Path(folder))
        kind, _, detail = name.partition(":")
        flags = {{"cpu": "cpu", "cuda": "arch"}[kind]: detail} if detail and kind != "sim" else {}
        target = get_emulated(name, tools) or Target(kind if flags else name, tools, flags)
        target.ahead_of_time = True
        numbers = [Scalar("i32", number) for number in kernel.numbers.values()]
        arrays = [memory.array for memory in kernel.memories]
        target.run(text, *arrays, *numbers, grid=kernel.plan.grid)


def find_difference(memory, expected):
    """Looks at the memory around the array too."""
    dtype = memory.numpy.dtype
    wrong = np.array(memory.array.buffer != expected)
    actual, expected = memory.array.buffer.view(dtype), expected.view(dtype)
    if "float" in memory.dtype:
        info = ml_dtypes.finfo(dtype)
        with np.errstate(all="ignore"):
            got, wanted = actual[wrong].astype(np.float64), expected[wrong].astype(np.float64)
            slack = memory.ulps * (abs(wanted) * float(info.eps) + float(info.smallest_subnormal))
            close = (got == wanted) | (abs(got - wanted) <= np.nan_to_num(slack, posinf=0))
            wrong[wrong.copy()] = ~(close | (np.isnan(got) & np.isnan(wanted)))
    if not wrong.any():
        return None
    at = tuple(np.argwhere(wrong)[0].tolist())
    return (
        f"mismatch: {wrong.sum()} elements in the buffer {memory}{memory.array.suffix}; "
        f"at {at} expected {expected[at]}, got {actual[at]}"
    )


def find_fault(plan, target, binaries=PROJECT / "build" / "bin"):
    """What goes wrong, or None. `target` is as for TILEC_TARGET, or such a name after "aot:"."""
    reference, kernel = write(plan), write(plan)
    try:
        launch(reference, "interp")
    except ct.TileError as error:
        return f"invalid: {error}"
    try:
        if target.startswith("aot:"):
            _launch_ahead_of_time(kernel, target.removeprefix("aot:"), binaries)
        else:
            launch(kernel, target)
    except (ct.TileError, AssertionError) as error:
        return f"error: {error}"
    pairs = zip(kernel.memories, reference.memories, strict=True)
    return next(filter(None, (find_difference(a, b.array.buffer) for a, b in pairs)), None)


def _serve(connection):
    with contextlib.suppress(EOFError):
        while True:
            connection.send(find_fault(*connection.recv()))


class Worker:
    """Calls `find_fault` in a process of its own, which may crash or hang."""

    def __init__(self):
        self._process = None

    def find_fault(self, *arguments):
        if not self._process:
            context = multiprocessing.get_context("spawn")
            self._connection, theirs = context.Pipe()
            self._process = context.Process(target=_serve, args=(theirs,), daemon=True)
            self._process.start()
            theirs.close()
        self._connection.send(arguments)
        try:
            answers = self._connection.poll(TIMEOUT_SECONDS)
            fault = self._connection.recv() if answers else "hang: there was no answer"
        except (EOFError, ConnectionError):
            self._process.join()
            fault = f"crash: status {self._process.exitcode}"
        # A fault may have spoilt the process's memory or its CUDA context.
        if fault:
            self.stop()
        return fault

    def stop(self):
        if self._process:
            self._process.kill()
            self._process.join()
        self._process = None
