"""Compares random kernels on some targets with the interpreter, and shrinks those that fail."""

import argparse
import os
import re
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import PROJECT

from . import Worker, make_plan, shrink, write


def kind_of(fault):
    """What must stay the same while a kernel shrinks."""
    return fault and re.sub(r"\S*\d\S*", "", fault.partition(";")[0].splitlines()[0])[:60]


def describe(plan):
    kernel = write(plan)
    lines = [f"# grid: {plan.grid}; numbers: {kernel.numbers}"]
    for memory in kernel.memories:
        array = memory.array
        lines.append(f"# {memory}: {memory.dtype}{list(array.buffer.shape)}{array.suffix}")
    return "\n".join([*lines, kernel.source])


def main():
    parser = argparse.ArgumentParser(prog="dev.sh fuzz", description=__doc__)
    parser.add_argument(
        "--targets",
        default="cpu",
        help="values of TILEC_TARGET, which seeds take in turn; 'aot:' before one uses the tools",
    )
    parser.add_argument("--count", type=int, default=1000, help="how many kernels")
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--shrink", type=int, default=3, help="how many failures to shrink")
    parser.add_argument("--show", action="store_true", help="print every kernel")
    parser.add_argument("--tools", type=Path, default=PROJECT / "build" / "bin")
    options = parser.parse_args()
    targets, started = options.targets.split(","), time.monotonic()
    local, failures = threading.local(), []
    # Threads that wait for work would take the other jobs' cores.
    os.environ.setdefault("OMP_WAIT_POLICY", "passive")

    def check(seed):
        if not hasattr(local, "worker"):
            local.worker = Worker()
        plan, target = make_plan(seed), targets[seed % len(targets)]

        def run(plan):
            return local.worker.find_fault(plan, target, options.tools.resolve())

        if options.show:
            print(describe(plan), flush=True)
        if fault := run(plan):
            failures.append(seed)
            shown = ""
            if len(failures) <= options.shrink:
                plan = shrink(plan, lambda smaller: kind_of(run(smaller)) == kind_of(fault))
                fault, shown = run(plan) or fault, describe(plan)
            print(f"seed {seed} on {target}: {fault}\n{shown}", flush=True)

    seeds = range(options.first, options.first + options.count)
    with ThreadPoolExecutor(options.jobs) as pool:
        for done, _ in enumerate(pool.map(check, seeds), 1):
            if done % 500 == 0:
                print(f"{done} of {len(seeds)}, {len(failures)} failed", file=sys.stderr)
    seconds = time.monotonic() - started
    print(f"{len(seeds) - len(failures)} agreed, {len(failures)} failed, in {seconds:.0f} s")
    return bool(failures)


if __name__ == "__main__":
    sys.exit(main())
