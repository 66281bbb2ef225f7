"""Times our kernels against their peers. A ratio above 1 means that ours is faster."""

import argparse
import json
import os
import re
import shlex
import statistics
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

try:
    import torch
except ImportError:
    sys.exit("error: the benchmarks need PyTorch: pip install numpy torch")

import attention_rows
import cutile_rows
import example_rows
import frontend_rows
import fused_rows
import llama_rows
import memory_rows
import nested_rows
import openmp_rows
import product_rows
import pruning_rows
import recursion_rows
import solver_rows
import spawning_rows
import tuned_rows
from compiling import list_compilings
from launchers import Bind, KernelError, Kernels
from measuring import Result, measure, measure_apart, measure_overhead
from overhead import OVERHEADS, Overhead
from rows import FLOORS, Apart, Floors, Row
from scaling import SCALINGS

PROJECT = Path(__file__).resolve().parents[1]


def list_rows(device: str) -> list[Row | Apart | Overhead]:
    tables = [
        product_rows,
        fused_rows,
        attention_rows,
        memory_rows,
        tuned_rows,
        cutile_rows,
        frontend_rows,
        solver_rows,
        llama_rows,
        spawning_rows,
        nested_rows,
        pruning_rows,
        openmp_rows,
        example_rows,
    ]
    rows = [row for table in tables for row in table.ROWS[device]]
    compiles = [*list_compilings(rows), *SCALINGS] if device == "cpu" else []
    return [
        *rows,
        *nested_rows.APART[device],
        *recursion_rows.APART[device],
        *OVERHEADS[device],
        *compiles,
    ]


def judge(ratio: float, floor: float | None) -> str:
    return f" {'meets' if ratio >= floor else 'MISSES'} {floor}" if floor else ""


def format_result(result: Result) -> str:
    low, high = result["quartiles"]
    return (
        f"{result['name']:36} {result['rate']:8.4g} {result['unit']:8}"
        f"{result['peer']:>11} {result['peer_rate']:8.4g}  "
        f"{result['ratio']:.3f} ({low:.3f} to {high:.3f}){judge(result['ratio'], result['floor'])}"
    )


def format_group(group: str, floors: Floors, ratios: list[float]) -> str:
    mean, worst = statistics.geometric_mean(ratios), min(ratios)
    return (
        f"{group}: mean {mean:.3f}{judge(mean, floors.mean)} (goal {floors.goal}), "
        f"worst {worst:.3f}{judge(worst, floors.worst)}"
    )


def format_sizes(peer: str, results: list[Result]) -> str:
    speed = statistics.geometric_mean(result["ratio"] for result in results)
    size = statistics.mean(result["size"] / result["peer_size"] for result in results)
    return f"against {peer}: mean speed {speed:.3f}, mean size of the linked code {size:.3f}"


def describe_machine(device: str) -> str:
    if device == "cuda":
        return f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}"
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    cores = len(os.sched_getaffinity(0))
    return f"{model[1] if model else 'CPU'}, {cores} cores, PyTorch {torch.__version__}"


def parse_options() -> tuple[argparse.Namespace, list[Row | Apart | Overhead]]:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    groups = list(dict.fromkeys(row.group for device in FLOORS for row in list_rows(device)))
    add("--device", choices=list(FLOORS), required=True)
    add("--group", choices=groups, action="append", help="may be repeated (default: all)")
    add("--row", action="append", metavar="TEXT", help="only rows with TEXT in 'name vs peer'")
    add("--json", type=Path, metavar="FILE", help="where to write the results")
    add("--language", choices=["mlir", "python"], help="the examples'; mlir if the tools are found")
    add("--kernels", type=Path, default=PROJECT / "examples", help="the examples' folder")
    add("--tools", type=Path, default=PROJECT / "build" / "bin", help="the tools' folder")
    add("--flags", type=shlex.split, default=[], help="more flags for tile-translate")
    add("--pairs", type=int, default=15, help="how many turns each side takes (default: 15)")
    options = parser.parse_args()

    offered = list_rows(options.device)
    rows = [
        row
        for row in offered
        if row.group in (options.group or groups)
        and any(text in f"{row.name} vs {row.peer}" for text in options.row or [""])
    ]
    if not rows:
        known = "".join(f"\n  {row.group}: {row.name} vs {row.peer}" for row in offered)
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


def measure_in_new_process(row: Row, options: argparse.Namespace, scratch: Path) -> Result:
    results = scratch / "row.json"
    command = [sys.executable, __file__, f"--device={options.device}", f"--pairs={options.pairs}"]
    command += [f"--group={row.group}", f"--row={row.name} vs {row.peer}", f"--json={results}"]
    environment = {**os.environ, **row.environment}
    if subprocess.run(command, env=environment, stdout=subprocess.DEVNULL).returncode:
        raise KernelError("its process failed")
    result: Result = json.loads(results.read_text())[0]
    return result


def main() -> None:
    options, rows = parse_options()
    # Shortens the wait between turns. libomp reads it when the first kernel runs.
    os.environ.setdefault("KMP_BLOCKTIME", "20")
    machine = describe_machine(options.device)
    print(machine, flush=True)
    results: list[Result] = []
    with TemporaryDirectory() as scratch:
        language, bind = choose_kernels(options, Path(scratch))
        torch.set_default_device(options.device if options.device == "cuda" else None)
        for row in rows:
            try:
                if isinstance(row, Overhead):
                    result = measure_overhead(row, options.pairs)
                elif isinstance(row, Apart):
                    result = measure_apart(row, options.pairs)
                elif row.environment.items() <= os.environ.items():
                    result = measure(row, bind, options.device, options.pairs)
                    result["language"] = language if row.group == example_rows.GROUP else "python"
                else:
                    result = measure_in_new_process(row, options, Path(scratch))
            # PyTorch raises the second where a peer cannot do the work.
            except (KernelError, RuntimeError) as error:
                print(f"error: {row.name}: {error}", file=sys.stderr, flush=True)
                continue
            print(format_result(result), flush=True)
            results.append({**result, "machine": machine})
            # A fault on the GPU in a later row would end the process.
            if options.json:
                options.json.write_text(json.dumps(results, indent=1) + "\n")
    for group, floors in FLOORS[options.device].items():
        ratios = [result["ratio"] for result in results if result["group"] == group]
        if len(ratios) == sum(row.group == group for row in list_rows(options.device)):
            print(format_group(group, floors, ratios))
    for peer in dict.fromkeys(result["peer"] for result in results if "size" in result):
        print(format_sizes(peer, [r for r in results if "size" in r and r["peer"] == peer]))
    if len(results) < len(rows):
        sys.exit(f"{len(rows) - len(results)} of {len(rows)} rows failed, and have no result")


if __name__ == "__main__":
    try:
        main()
    except KernelError as error:
        sys.exit(f"error: {error}")
