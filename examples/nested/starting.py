"""What the nested examples share: their options, and checking on rank 0."""

import argparse
import sys
import time
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

import tilec as ct
from tilec import nested


def parse_options(description: str | None, size: int) -> argparse.Namespace:
    """The weights become an array, or stay None."""
    parser = argparse.ArgumentParser(
        description=description, epilog="Run it under mpirun for several ranks."
    )
    add = parser.add_argument
    add("size", type=int, nargs="?", default=size, help=f"how many rows (default: {size})")
    add("--weights", type=float, nargs="+", help="each child's share (default: by the cost model)")
    add("--explain", action="store_true", help="print the predicted time of each step")
    options = parser.parse_args()
    if options.size < 0:
        parser.error("expected a size of 0 or more")
    options.weights = options.weights and np.array(options.weights)
    return options


def run_and_check(
    program: nested.program,
    args: Sequence[Any],
    options: argparse.Namespace,
    is_right: Callable[[], Any],
) -> None:
    try:
        nested.run(program, (*args, options.weights))
        start = time.perf_counter()
        nested.run(program, (*args, options.weights))
    except (ct.TileError, OSError) as error:
        sys.exit(f"error: {error}")
    seconds = time.perf_counter() - start
    if nested.rank() > 0:
        return
    if options.explain:
        print("predicted:", program.explain((*args, options.weights)))
    if not is_right():
        sys.exit("error: the result differs from NumPy's")
    print(f"the result matches NumPy's; ranks: {nested.ranks()}; time: {1000 * seconds:.3g} ms")
