"""Checks a row's results, and then times it."""

import math
import statistics
from typing import Any

import torch

from launchers import Bind, KernelError, Launch
from overhead import Overhead
from rows import Apart, Row, Work
from timing import find_fastest, time_in_turn

Result = dict[str, Any]

# Small problems rotate among sets of data that together outgrow the caches.
ROTATION_BYTES = 128 << 20
MOST_SETS = 16
# Twice what rounding to 16 bits can cost; for f32, well under what tf32 would.
TOLERANCES = {
    torch.bfloat16: 2.0**-7,
    torch.float16: 2.0**-10,
    torch.float32: 1e-4,
    torch.float64: 1e-12,
    torch.int32: 0,
}


def find_errors(got: torch.Tensor, expected: torch.Tensor, by_rows: bool = False) -> torch.Tensor:
    """An element's error is relative to its own size plus the typical size."""
    typical = expected.square().mean().sqrt()
    if by_rows:
        typical = typical.maximum(expected.square().mean(-1, keepdim=True).sqrt())
    return (got - expected).abs() / (expected.abs() + typical)


def _find_worst_error(work: Work, got: torch.Tensor, expected: torch.Tensor) -> float:
    errors = find_errors(got, expected, work.has_uneven_rows)
    wrong = ~(errors <= (work.tolerance or TOLERANCES[got.dtype]))
    if wrong.any():
        at = tuple(wrong.nonzero()[0].tolist())
        raise KernelError(
            f"{int(wrong.sum())} of {wrong.numel()} elements are wrong; at {list(at)}, "
            f"expected {float(expected[at])}, got {float(got[at])}"
        )
    return float(errors.max())


def check(work: Work, launch: Launch) -> float:
    """Returns the worst error of an element."""
    for output in work.outputs:
        output.fill_(math.nan if output.is_floating_point() else torch.iinfo(output.dtype).min)
    launch()
    expected = work.reference(*(array.double() for array in work.inputs))
    pairs = zip(
        map(work.arrange, work.outputs),
        expected if isinstance(expected, tuple) else [expected],
        strict=True,
    )
    return max(_find_worst_error(work, *pair) for pair in pairs)


def measure(row: Row, bind: Bind, device: str, pairs: int) -> Result:
    first = row.make(bind)
    count = 1 if first.tasks else min(math.ceil(ROTATION_BYTES / first.bytes), MOST_SETS)
    sets = [first, *(row.make(bind) for _ in range(count - 1))]
    error = max(check(work, work.ours) for work in sets)
    peer = find_fastest(device, list(zip(*(work.peers for work in sets), strict=True)))
    if first.checks_peers:
        check(first, peer[0])
    result = _compare(row, time_in_turn(device, [work.ours for work in sets], peer, pairs))
    amount, unit = (first.flops / 1e12, "TFLOP/s") if first.flops else (first.bytes / 1e9, "GB/s")
    if first.tasks:
        amount, unit = first.tasks / 1e6, "Mtask/s"
    rates = {"rate": 1000 * amount / result["ms"], "peer_rate": 1000 * amount / result["peer_ms"]}
    if first.sizes:
        result["size"], result["peer_size"] = first.sizes
    return {**result, **rates, "unit": unit, "error": error}


def measure_overhead(row: Overhead, pairs: int) -> Result:
    return _compare_times(
        row, [(row.ours(), row.theirs()) for _ in range(min(pairs, row.most_pairs))]
    )


def measure_apart(row: Apart, pairs: int) -> Result:
    return _compare_times(row, row.time_pairs(pairs))


def _compare_times(row: Apart | Overhead, times: list[tuple[float, float]]) -> Result:
    result = _compare(row, times)
    return {**result, "rate": result["ms"], "peer_rate": result["peer_ms"], "unit": "ms"}


def _compare(row: Row | Apart | Overhead, times: list[tuple[float, float]]) -> Result:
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
