"""Times two pieces of work in turn, so that a drift in the machine's speed falls on both."""

import itertools
import time
from collections.abc import Callable, Iterator, Sequence

import torch

from launchers import Launch

# A turn lasts about this long, unless that is fewer than one launch or more than the most.
TURN_SECONDS = {"cpu": 0.1, "cuda": 0.005}
MOST_LAUNCHES = {"cpu": 256, "cuda": 32}
# Ample for the host to queue one launch: 200 microseconds at 2 GHz.
QUEUEING_CYCLES = 400_000

Timer = Callable[[Iterator[Launch], int], float]


def _wait_until_idle() -> None:
    """OpenMP's threads spin after their work, and would take cores from another runtime's."""
    nap = 0.01
    for _ in range(100):
        before = time.process_time()
        time.sleep(nap)
        if time.process_time() - before < nap / 10:
            return
    raise RuntimeError("threads are still spinning; unset OMP_WAIT_POLICY and KMP_BLOCKTIME")


def _time_on_cpu(launches: Iterator[Launch], count: int) -> float:
    _wait_until_idle()
    # Wakes this side's threads.
    next(launches)()
    start = time.perf_counter()
    for launch in itertools.islice(launches, count):
        launch()
    return (time.perf_counter() - start) / count


def _time_on_gpu(launches: Iterator[Launch], count: int) -> float:
    start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    # The GPU is held up until all the launches are queued, so that it never waits for Python.
    torch.cuda._sleep(QUEUEING_CYCLES * (count + 1))
    next(launches)()
    start.record()
    for launch in itertools.islice(launches, count):
        launch()
    end.record()
    end.synchronize()
    return float(start.elapsed_time(end)) / 1000 / count


def _get_timer(device: str) -> Timer:
    return _time_on_gpu if device == "cuda" else _time_on_cpu


def find_fastest(device: str, sides: Sequence[Sequence[Launch]]) -> Sequence[Launch]:
    if len(sides) == 1:
        return sides[0]
    timer = _get_timer(device)
    return min(sides, key=lambda side: min(timer(itertools.cycle(side), 3) for _ in range(3)))


def time_in_turn(
    device: str, ours: Sequence[Launch], peer: Sequence[Launch], pairs: int
) -> list[tuple[float, float]]:
    """Returns pairs of seconds a launch: ours, then the peer's. Each side cycles its launches."""
    timer = _get_timer(device)
    sides = [itertools.cycle(ours), itertools.cycle(peer)]
    slowest = max(timer(side, len(ours)) for side in sides)
    count = max(1, min(round(TURN_SECONDS[device] / slowest), MOST_LAUNCHES[device]))
    times = []
    for pair in range(pairs):
        # Going first can matter, on a chip that slows as it warms.
        order = (1, 0) if pair % 2 else (0, 1)
        seconds = {side: timer(sides[side], count) for side in order}
        times.append((seconds[0], seconds[1]))
    return times
