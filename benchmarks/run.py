"""Times the example kernels against their peers. A ratio above 1 means that ours is faster."""

import argparse
import json
import math
import os
import re
import shlex
import statistics
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

try:
    import torch
except ImportError:
    sys.exit("error: the benchmarks need PyTorch: pip install numpy torch")

from kernels import Bind, KernelError, Kernels
from overhead import OVERHEADS, Overhead
from rows import GROUPS, ROWS, Row, Work
from scaling import SCALINGS
from timing import time_in_turn

PROJECT = Path(__file__).resolve().parents[1]

# Small problems rotate among sets of data that together outgrow the caches.
ROTATION_BYTES = 128 << 20
MOST_SETS = 16
# Twice what rounding to bf16 can cost; for f32, well under what tf32 would.
TOLERANCES = {torch.bfloat16: 2.0**-7, torch.float32: 1e-4}


def check(work: Work) -> float:
    """Returns the worst error of an element, relative to its own size plus the typical size."""
    work.output.fill_(math.nan)
    work.ours()
    expected = work.reference(*(array.double() for array in work.inputs))
    scale = expected.abs() + expected.square().mean().sqrt()
    errors = (work.output - expected).abs() / scale
    wrong = ~(errors <= TOLERANCES[work.output.dtype])
    if wrong.any():
        at = tuple(wrong.nonzero()[0].tolist())
        raise KernelError(
            f"{int(wrong.sum())} of {wrong.numel()} elements are wrong; at {list(at)}, "
            f"expected {float(expected[at])}, got {float(work.output[at])}"
        )
    return float(errors.max())


def measure(row: Row, bind: Bind, device: str, pairs: int) -> dict[str, Any]:
    first = row.make(bind)
    count = min(math.ceil(ROTATION_BYTES / first.bytes), MOST_SETS)
    sets = [first, *(row.make(bind) for _ in range(count - 1))]
    error = max(map(check, sets))
    times = time_in_turn(device, [work.ours for work in sets], [work.peer for work in sets], pairs)
    result = compare(row, times)
    amount, unit = (first.flops / 1e12, "TFLOP/s") if first.flops else (first.bytes / 1e9, "GB/s")
    rates = {"rate": 1000 * amount / result["ms"], "peer_rate": 1000 * amount / result["peer_ms"]}
    return {**result, **rates, "unit": unit, "error": error}


def measure_overhead(row: Overhead, pairs: int) -> dict[str, Any]:
    result = compare(row, [(row.ours(), row.theirs()) for _ in range(min(pairs, row.most_pairs))])
    return {**result, "rate": result["ms"], "peer_rate": result["peer_ms"], "unit": "ms"}


def compare(row: Row | Overhead, times: list[tuple[float, float]]) -> dict[str, Any]:
    low, ratio, high = statistics.quantiles([peer / ours for ours, peer in times], n=4)
    ours, peer = map(statistics.median, zip(*times, strict=True))
    return {
        "group": row.group,
        "name": row.name,
        "peer": row.peer,
        "ratio": ratio,
        "quartiles": [low, high],
        "floor": row.floor,
        "ms": 1000 * ours,
        "peer_ms": 1000 * peer,
    }


def format_result(result: dict[str, Any]) -> str:
    low, high = result["quartiles"]
    line = (
        f"{result['name']:32} {result['rate']:8.4g} {result['unit']:8}"
        f"{result['peer']:>11} {result['peer_rate']:8.4g}  "
        f"{result['ratio']:.3f} ({low:.3f} to {high:.3f})"
    )
    if floor := result["floor"]:
        line += f"  {'meets' if result['ratio'] >= floor else 'MISSES'} {floor}"
    return line


def describe_machine(device: str) -> str:
    if device == "cuda":
        return f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}"
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    cores = len(os.sched_getaffinity(0))
    return f"{model[1] if model else 'CPU'}, {cores} cores, PyTorch {torch.__version__}"


def parse_options() -> tuple[argparse.Namespace, list[Row | Overhead]]:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--device", choices=list(ROWS), required=True)
    add("--group", choices=GROUPS, action="append", help="may be repeated (default: all)")
    add("--row", action="append", metavar="TEXT", help="only rows with TEXT in 'name vs peer'")
    add("--json", type=Path, metavar="FILE", help="where to write the results")
    add("--language", choices=["mlir", "python"], help="default: mlir if the tools are found")
    add("--kernels", type=Path, default=PROJECT / "examples", help="the programs' folder")
    add("--tools", type=Path, default=PROJECT / "build" / "bin", help="the tools' folder")
    add("--flags", type=shlex.split, default=[], help="more flags for tile-translate")
    add("--pairs", type=int, default=15, help="how many turns each side takes (default: 15)")
    options = parser.parse_args()

    offered: list[Row | Overhead] = [*ROWS[options.device], *OVERHEADS[options.device]]
    if options.device == "cpu":
        offered += SCALINGS
    rows = [
        row
        for row in offered
        if row.group in (options.group or GROUPS)
        and any(text in f"{row.name} vs {row.peer}" for text in options.row or [""])
    ]
    if not rows:
        known = "".join(f"\n  {row.name} vs {row.peer}" for row in offered)
        parser.error(f"no row is selected; the rows are:{known}")
    if options.pairs < 3:
        parser.error(f"expected at least 3 pairs, got {options.pairs}")
    if options.json and (options.json.is_dir() or not os.access(options.json.parent, os.W_OK)):
        parser.error(f"cannot write '{options.json}'")
    if options.device == "cuda" and not torch.cuda.is_available():
        parser.error("PyTorch finds no NVIDIA GPU")
    return options, rows


def choose_kernels(options: argparse.Namespace, scratch: Path) -> tuple[str, Bind]:
    """Returns the language of the kernels, and the way to launch them."""
    if options.language == "mlir" or (not options.language and options.tools.is_dir()):
        kernels = Kernels(options.kernels, options.device, options.tools, options.flags, scratch)
        return "mlir", kernels.bind
    try:
        from python_kernels import bind
    except ImportError as error:
        raise KernelError(f"{error}: install the wheel, or run ./dev.sh build") from None
    return "python", bind


def main() -> None:
    options, rows = parse_options()
    # Shortens the wait between turns. libomp reads it when the first kernel runs.
    os.environ.setdefault("KMP_BLOCKTIME", "20")
    machine = describe_machine(options.device)
    print(machine, flush=True)
    results = []
    with TemporaryDirectory() as scratch:
        language, bind = choose_kernels(options, Path(scratch))
        torch.set_default_device(options.device)
        for row in rows:
            try:
                if isinstance(row, Overhead):
                    result = measure_overhead(row, options.pairs)
                else:
                    result = measure(row, bind, options.device, options.pairs)
                    result["language"] = language
            except KernelError as error:
                print(f"error: {row.name}: {error}", file=sys.stderr, flush=True)
                continue
            print(format_result(result), flush=True)
            results.append({**result, "machine": machine})
            # A fault on the GPU in a later row would end the process.
            if options.json:
                options.json.write_text(json.dumps(results, indent=1) + "\n")
    if len(results) < len(rows):
        sys.exit(f"{len(rows) - len(results)} of {len(rows)} rows failed, and have no result")


if __name__ == "__main__":
    try:
        main()
    except KernelError as error:
        sys.exit(f"error: {error}")
