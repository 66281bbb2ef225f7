"""Times workers that compute and move memory in turn, under each schedule, beside a simulation."""

import argparse
import statistics
import sys
import time
from typing import Any

import torch

import tilec as ct

# The elements that a worker computes on, and that it moves at a time.
STATE, TILE = 16384, 32768


def run_phases(x: ct.Array, y: ct.Array, rounds: ct.Array, state_size: ct.Constant[int]) -> None:
    """`rounds` has the length of each worker's compute phase, for each step."""
    state = ct.arange(state_size, dtype=ct.float32) + ct.bid(0)
    for step in range(rounds.shape[0]):
        for _ in range(ct.load(rounds, (step, ct.bid(0)), ())):
            state = state * 0.9999 + 0.5
        shift = ct.sum(state)
        ct.grid_barrier()
        for index in range(ct.bid(0), ct.num_tiles(x, 0, (TILE,)), ct.num_blocks(0)):
            ct.store(y, index, ct.load(x, index, (TILE,)) + shift)
        ct.grid_barrier()


def count_workers(node: dict[str, Any]) -> int:
    below = sum(map(count_workers, node.get("children", [])))
    return int(node.get("count", 1) * (below or 1))


class Phases:
    def __init__(
        self, device: str, tiles: int = 32, steps: int = 40, admit: int | None = None
    ) -> None:
        """Each worker moves so many tiles in a step."""
        self.on_gpu, self.steps, self.noise = device == "cuda", steps, 0.0
        tree = ct.machine.discover().to_dict()
        tree["children"] = [
            top for top in tree["children"] if (top["level"] == "gpu") == self.on_gpu
        ][:1]
        self.machine = ct.machine.calibrate(ct.machine.Machine(tree))
        top = self.machine.to_dict()["children"][0]
        self.workers, self.saturation = count_workers(top), float(top["saturation"])
        self.admit = admit or self.machine.count_saturating(self.on_gpu)
        self.x = torch.randn(self.workers * tiles * TILE, device=device)
        self.y = torch.zeros_like(self.x)
        self.moved = 2 * self.x.nbytes * steps
        self.set_rounds(0)
        lock_step = ct.kernel(run_phases, num_worker_warps=16)
        self.kernels = {
            "lock-step": lock_step,
            "free": lock_step.replace_hints(desynchronize=True, admit=0),
            "gated": lock_step.replace_hints(desynchronize=True, admit=self.admit),
        }

    def set_rounds(self, rounds: int, noise: float = 0.0) -> None:
        """Each compute phase is longer by an exponential delay, whose mean is `noise` times it."""
        self.length, self.noise = rounds, noise
        delays = torch.empty(self.steps, self.workers, device=self.x.device).exponential_()
        self.rounds = (rounds * (1 + noise * delays)).int()

    def launch(self, schedule: str, moves: bool = True) -> None:
        arrays = (self.x, self.y) if moves else (self.x[:TILE], self.y[:TILE])
        state = STATE if self.on_gpu else 256
        ct.launch(None, (self.workers,), self.kernels[schedule], (*arrays, self.rounds, state))

    def run(self, schedule: str) -> torch.Tensor:
        self.launch(schedule)
        return self.y.clone()

    def time_step(self, schedule: str, moves: bool = True) -> float:
        def time_launch() -> float:
            start = time.perf_counter()
            self.launch(schedule, moves)
            self.y[0].item()
            return time.perf_counter() - start

        return statistics.median([time_launch() for _ in range(6)][1:]) / self.steps

    def balance(self, ratio: float | None = None) -> None:
        """Makes a compute phase `ratio` times as long as everyone's memory phase.

        By default that is 1 - S/P, at which a gate gains the most, but at least a quarter.
        """
        ratio = max(1 - self.saturation / self.workers, 0.25) if ratio is None else ratio
        self.set_rounds(0)
        wanted = ratio * self.time_step("lock-step")
        self.set_rounds(1000)
        self.set_rounds(round(1000 * wanted / self.time_step("free", moves=False)))

    def simulate(self, schedule: Any, compute_seconds: float) -> float:
        result = ct.machine.simulate(
            self.machine,
            schedule,
            compute_seconds=compute_seconds,
            memory_bytes=self.moved / self.steps / self.workers,
            steps=self.steps,
            noise=self.noise,
            admit=self.admit,
            on_gpu=self.on_gpu,
        )
        return result.seconds / self.steps


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--device", choices=["cpu", "cuda"], required=True)
    add("--tiles", type=int, default=32, help="a worker's memory phase, in 256 KiB (default: 32)")
    add("--compute", type=float, help="the compute phase over the memory phase (default: the best)")
    add("--steps", type=int, default=40, help="default: 40")
    add("--admit", type=int, help="default: as many as saturate the memory")
    add("--noise", type=float, nargs="+", default=[0, 0.1], help="mean delays (default: 0 0.1)")
    options = parser.parse_args()
    if min(options.tiles, options.steps) < 1 or min(options.compute or 0, *options.noise) < 0:
        parser.error("expected positive numbers")

    bench = Phases(options.device, options.tiles, options.steps, options.admit)
    bench.balance(options.compute)
    compute = bench.time_step("free", moves=False)
    print(f"P = {bench.workers}, S = {bench.saturation:.3g}; the gate admits {bench.admit}")
    print(f"computing takes {1e6 * compute:.4g} us")
    print("schedule   noise  measured  simulated (us a step)")
    for noise in options.noise:
        bench.set_rounds(bench.length, noise)
        expected = bench.run("lock-step")
        for schedule in bench.kernels:
            bench.y.zero_()
            if not torch.equal(bench.run(schedule), expected):
                sys.exit(f"error: {schedule} gives another result than lock-step")
            measured, simulated = bench.time_step(schedule), bench.simulate(schedule, compute)
            times = f"{1e6 * measured:9.4g} {1e6 * simulated:10.4g}"
            print(f"{schedule:10} {noise:5} {times} ({simulated / measured - 1:+.0%})")


if __name__ == "__main__":
    main()
