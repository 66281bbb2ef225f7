"""Sets the cost model's predictions against the times of kernels that calibration does not run."""

import argparse
import json
import statistics
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any
from unittest import mock

import torch

import tilec as ct
from rows import load_example
from tilec import nested, ops

# Its name, how to run it, and how to predict it.
Case = tuple[str, Callable[[], Any], Callable[[ct.machine.Machine], Any]]


def record_launches(work: Callable[[], Any]) -> list[tuple[Any, ...]]:
    launches: list[tuple[Any, ...]] = []
    with mock.patch.object(ct, "launch", lambda *given: launches.append(given)):
        work()
    return launches


def make_case(name: str, function: Callable[..., Any], *arguments: Any, **keywords: Any) -> Case:
    launches = record_launches(partial(function, *arguments, **keywords))

    def run() -> None:
        for launch in launches:
            ct.launch(*launch)

    def predict(machine: ct.machine.Machine) -> list[Any]:
        return [kernel.predict(grid, args, machine=machine) for _, grid, kernel, args in launches]

    return name, run, predict


def list_kernels(on_gpu: bool) -> Iterator[Case]:
    """A GPU gets larger problems, in narrower types."""
    scale, dtype = (4, torch.bfloat16) if on_gpu else (1, torch.float32)
    make = partial(torch.randn, dtype=dtype)
    for m, n, k in (
        (512, 512, 512),
        (1024, 1024, 1024),
        (2048, 1000, 600),
        (200, 3000, 1024),
        (2, 4096, 4096),
    ):
        m, n, k = m * scale, n * scale, k * scale
        yield make_case(f"linear {m}x{n}x{k}", ops.linear, make(m, k), make(n, k))
    side = 1024 * scale
    yield make_case(
        f"gelu {side}",
        ops.linear,
        make(side, side),
        make(side, side),
        make(side),
        activation="gelu",
    )
    yield make_case(f"swiglu {side}", ops.swiglu, *(make(side, side) for _ in range(3)))
    for length, causal in (1024 * scale, False), (1024 * scale, True):
        inputs = (make(scale, 8, length, 128) for _ in range(3))
        yield make_case(
            f"attention {length}{' causal' * causal}", ops.attention, *inputs, causal=causal
        )
    for rows, width in (1024 * scale, 1024), (8192 * scale, 4096):
        x, weights = make(rows, width), make(width)
        for name, more in ("softmax", ()), ("rms_norm", (weights,)), ("sum", ()), ("transpose", ()):
            yield make_case(f"{name} {rows}x{width}", getattr(ops, name), x, *more)
    heat = load_example("stencil", "heat")
    for shape, steps in ((8192, 8192), 1), ((8192, 8192), 8), ((384, 384, 384), 1):
        u = torch.randn(shape)
        yield make_case(
            f"heat {shape[0]}^{len(shape)}, {steps} steps",
            heat.advance,
            u,
            torch.empty_like(u),
            steps,
        )
    for length in 256, 4096:
        x = torch.randn((scale << 23) // length, length, dtype=torch.complex64)
        yield make_case(f"fft {length}", ops.fft, x)


def list_programs(machine: ct.machine.Machine) -> Iterator[Case]:
    make = partial(torch.randn, device="cpu")
    programs: list[tuple[str, str, tuple[Any, ...]]] = [
        ("reduction", "reduce", (make(1 << 26), make(1))),
        ("scan", "scan", (make(1 << 25), make(1 << 25))),
        ("halos", "diffuse", (make(4096, 4096), make(4096, 4096), 20)),
        ("product", "multiply", (make(4096, 1024), make(1024, 1024), make(4096, 1024))),
    ]
    for module, name, arguments in programs:
        program = getattr(load_example("nested", module), name)
        explain = partial(program.explain, arguments)
        yield f"nested {module}", partial(nested.run, program, arguments, machine), explain


def time_turn(run: Callable[[], Any], on_gpu: bool) -> float:
    """From the start of a call until its results are there."""
    times: list[float] = []
    while len(times) < 2 or sum(times[1:]) < (0.005 if on_gpu else 0.03):
        start = time.perf_counter()
        run()
        if on_gpu:
            torch.cuda.synchronize()
        times.append(time.perf_counter() - start)
    return statistics.mean(times[1:])


def measure(device: str) -> Iterator[dict[str, Any]]:
    """The cases take turns, so that a shared machine's slow moments fall on them all."""
    machine, on_gpu = ct.machine.calibrate(), device == "cuda"
    torch.set_default_device(device if on_gpu else None)
    cases = [*list_kernels(on_gpu), *list_programs(machine)]
    turns = [[time_turn(run, on_gpu) for _, run, _ in cases] for _ in range(5 if on_gpu else 15)]
    for (name, _, predict), *times in zip(cases, *turns, strict=True):
        costs = predict(machine)
        costs = costs if isinstance(costs, list) else [costs]
        predicted, measured = sum(cost.seconds for cost in costs), statistics.median(times)
        error = f"{predicted / measured - 1:+5.0%}, bound by {costs[0].bound}"
        print(f"{name:32} {1e3 * predicted:9.4g} ms, measured {1e3 * measured:9.4g}: {error}")
        yield {"device": device, "name": name, "predicted": predicted, "measured": measured}


def draw(results: list[dict[str, Any]], output: Path) -> None:
    from matplotlib import pyplot

    pyplot.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "tilec"})
    figure, axes = pyplot.subplots(figsize=(5, 5), layout="constrained")
    for device, label in ("cpu", "CPU"), ("cuda", "GPU"):
        rows = [row for row in results if row["device"] == device]
        axes.loglog(
            *([row[key] for row in rows] for key in ("measured", "predicted")),
            "o",
            alpha=0.6,
            label=label,
        )
    ends = torch.tensor(
        [bound(row["measured"] for row in results) for bound in (min, max)], device="cpu"
    )
    axes.fill_between(ends, 0.85 * ends, 1.15 * ends, color="0.85", zorder=0, label="within 15%")
    axes.set(xlabel="measured seconds", ylabel="predicted seconds")
    axes.legend()
    figure.savefig(output, format="svg", metadata={"Date": None, "Creator": None})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("earlier", type=Path, nargs="*", help="results of --json, to count in too")
    add("--device", choices=["cpu", "cuda"], help="what to measure on")
    add("--json", type=Path, metavar="FILE", help="where to write the results")
    add("--plot", type=Path, metavar="FILE", help="the SVG file to write")
    options = parser.parse_args()
    if not (options.device or options.earlier):
        parser.error("expected --device, or earlier results")
    results = [row for path in options.earlier for row in json.loads(path.read_text())]
    results += measure(options.device) if options.device else []
    errors = sorted(abs(row["predicted"] / row["measured"] - 1) for row in results)
    print(
        f"{len(errors)} cases: median error {statistics.median(errors):.1%}, worst {errors[-1]:.0%}"
    )
    if options.json:
        options.json.write_text(json.dumps(results, indent=1) + "\n")
    if options.plot:
        draw(results, options.plot)


if __name__ == "__main__":
    main()
