"""The rows of supersteps: against MPI and OpenMP in C, even splits, and lock-step."""

import json
import os
import subprocess
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import torch

from launchers import KernelError
from rows import Apart, Row, Work, load, load_example, make_row

HERE = Path(__file__).parent


def _run(*command: object) -> str:
    try:
        return subprocess.run(
            list(map(str, command)), check=True, stdout=subprocess.PIPE, text=True
        ).stdout
    except (OSError, subprocess.CalledProcessError) as error:
        raise KernelError(f"this row needs Open MPI and a C compiler: {error}") from None


def _time_ranks(name: str, ranks: int, pairs: int) -> list[tuple[float, float]]:
    threads = max(len(os.sched_getaffinity(0)) // ranks, 1)
    with TemporaryDirectory() as folder:
        library = Path(folder) / "peer.so"
        _run(
            "mpicc",
            "-O3",
            "-march=native",
            "-fopenmp",
            "-shared",
            "-fPIC",
            HERE / "nested_peer.c",
            "-o",
            library,
        )
        flags = ["--allow-run-as-root", "--use-hwthread-cpus", "--map-by", f"slot:PE={threads}"]
        flags += ["-n", str(ranks), "-x", f"OMP_NUM_THREADS={threads}"]
        times = _run(
            "mpirun", *flags, sys.executable, HERE / "nested_ranks.py", library, name, pairs
        )
    return [(ours, peer) for ours, peer in json.loads(times)]


def _make_unequal_machine(device: str) -> Any:
    """With no GPU, the second of two cores runs code for the oldest x86-64."""
    machine = load("tilec.machine")
    tree = machine.discover().to_dict()
    holder = tree["children"][0]
    while device == "cpu" and holder["children"][0]["level"] != "core":
        holder = holder["children"][0]
    if device == "cpu":
        core = {**holder["children"][0], "count": 1}
        if len(core["processors"]) < 2:
            raise KernelError("this row needs two cores")
        targets = zip(core["processors"], ("cpu", "cpu:x86-64"), strict=False)
        holder["children"] = [
            {**core, "processors": [number], "target": target} for number, target in targets
        ]
    return machine.calibrate(machine.Machine(tree))


def _make_balance(device: str, rows: int, side: int) -> Work:
    program, machine = load_example("nested", "product").multiply, _make_unequal_machine(device)
    a, b, c = (torch.randn(height, side, device="cpu") for height in (rows, side, rows))

    def multiply(weights: tuple[int, int] | None) -> None:
        load("tilec.nested").run(program, (a, b, c, weights), machine)

    ours, peer = partial(multiply, None), partial(multiply, (1, 1))
    return Work([a, b], [c], ours, [peer], torch.matmul, 2 * rows * side * side, checks_peers=True)


def _make_desync() -> Work:
    bench = load("phases").Phases("cuda")
    bench.balance()
    expected = bench.run("lock-step").double()
    ours, peer = partial(bench.launch, "gated"), partial(bench.launch, "lock-step")
    # The tolerance is below any difference between two floats.
    return Work(
        [], [bench.y], ours, [peer], lambda: expected, tolerance=1e-300, counted_bytes=bench.moved
    )


ROWS: dict[str, list[Row]] = {
    "cpu": [
        make_row(
            "balance",
            "product, AVX and SSE2 cores",
            "even split",
            partial(_make_balance, "cpu", 4096, 1024),
            1.25,
        )
    ],
    "cuda": [
        make_row(
            "balance",
            "product, CPU and GPU",
            "even split",
            partial(_make_balance, "cuda", 8192, 4096),
            1.25,
        ),
        make_row("desync", "two phases, gated", "lock-step", _make_desync, 1.25),
    ],
}
APART = {
    "cpu": [
        Apart(
            "nested",
            f"{name}, {ranks} rank{'s' * (ranks > 1)}",
            "MPI+OpenMP",
            0.9,
            partial(_time_ranks, name, ranks),
        )
        for name in ("reduction", "scan", "stencil")
        for ranks in (1, 2)
    ],
    "cuda": [],
}
