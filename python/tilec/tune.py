"""Finds the fastest of a kernel's configurations by timing them all."""

import json
import math
import os
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from tilec import _cache, _launch, _native
from tilec._compiler import get_architecture
from tilec._errors import TileError, TileRuntimeError, TileTypeError, TileValueError
from tilec._hints import Hint

__all__ = ["Measurement", "TuningResult", "exhaustive_search"]

T = TypeVar("T")

# A configuration is run until either is reached.
_MOST_RUNS = 200
_SECONDS = 0.2


@dataclass(frozen=True, kw_only=True)
class Measurement(Generic[T]):
    """How long a launch takes with one configuration, in microseconds."""

    config: T
    mean_us: float
    num_samples: int
    # The mean is within this of the true one, with a confidence of 95%.
    error_margin_us: float


@dataclass(frozen=True, kw_only=True)
class TuningResult(Generic[T]):
    best: Measurement[T]
    # In the order of the search space.
    successes: Sequence[Measurement[T]]
    # Each configuration that gave an error, with the error's class and message.
    failures: Sequence[tuple[T, type[BaseException], str]]

    def summary(self, *, top_k: int = 10, bottom_k: int = 2) -> str:
        """A table of the `top_k` fastest and the `bottom_k` slowest, then of the failures."""
        ranked = sorted(self.successes, key=lambda each: each.mean_us)
        rows = [f"{m.mean_us:10.1f} ± {m.error_margin_us:<7.1f} us  {m.config}" for m in ranked]
        if (hidden := len(rows) - top_k - bottom_k) > 0:
            rows[top_k : top_k + hidden] = [f"{'':10} ({hidden} more)"]
        for config, error, message in self.failures[:top_k]:
            first_line = message.partition("\n")[0]
            rows.append(f"{'failed':>10}  {config}: {error.__name__}: {first_line}")
        return "\n".join([f"{len(ranked)} timed, {len(self.failures)} failed", *rows])

    def __str__(self) -> str:
        return self.summary()


def exhaustive_search(
    search_space: Iterable[T],
    stream: object,
    grid_fn: Callable[[T], Sequence[int]],
    kernel: _launch.kernel | Callable[[T], _launch.kernel],
    args_fn: Callable[[T], Sequence[object]],
    hints_fn: Callable[[T], Mapping[str, Hint]] | None = None,
    *,
    quiet: bool = False,
    single_run_timeout_sec: float | None = None,
) -> TuningResult[T]:
    """Times a launch for each configuration in `search_space`.

    The functions give a configuration's grid, arguments and hints, and perhaps its kernel. Every
    run works on fresh copies of the arrays that it writes, so the arguments never change. Times are
    kept in the disk cache, and are measured again only for other code, shapes or scalars.

    A configuration fails if it raises a `TileError`, or if its first run, which is not interrupted,
    takes more than `single_run_timeout_sec`. Unless `quiet`, progress goes to standard error.
    """
    configs = list(search_space)
    if not configs:
        raise TileValueError("expected a configuration to try, got an empty search space")
    successes: list[Measurement[T]] = []
    errors: list[tuple[T, TileError]] = []
    for number, config in enumerate(configs, 1):
        try:
            chosen = kernel if isinstance(kernel, _launch.kernel) else kernel(config)
            if not isinstance(chosen, _launch.kernel):
                raise TileTypeError(f"expected a kernel, got {type(chosen).__name__}")
            if hints_fn:
                chosen = chosen.replace_hints(**hints_fn(config))
            times = _time(stream, grid_fn(config), chosen, args_fn(config), single_run_timeout_sec)
            successes.append(_summarize(config, times))
            outcome = f"{successes[-1].mean_us:.1f} us"
        except TileError as error:
            errors.append((config, error))
            outcome = type(error).__name__
        if not quiet:
            print(f"tuning {number}/{len(configs)}: {config}: {outcome}", file=sys.stderr)
    if not successes:
        config, cause = errors[0]
        raise TileValueError(f"every configuration failed; {config} gave: {cause}") from cause
    return TuningResult(
        best=min(successes, key=lambda each: each.mean_us),
        successes=tuple(successes),
        failures=tuple((config, type(error), str(error)) for config, error in errors),
    )


def _time(
    stream: object,
    grid: Sequence[int],
    kernel: _launch.kernel,
    args: Sequence[object],
    timeout: float | None,
) -> list[float]:
    """Returns the seconds of several runs, which may be remembered ones."""
    key = _make_key(stream, grid, kernel, args, timeout)
    if remembered := _cache.read(key):
        return list(json.loads(remembered))
    (first,) = _native.time_launches(stream, grid, kernel, args, 1, 0)
    if timeout is not None and first > timeout:
        raise TileRuntimeError(f"a run took {first:.3g} s, more than the limit of {timeout} s")
    times = _native.time_launches(stream, grid, kernel, args, _MOST_RUNS, _SECONDS)
    _cache.write(key, json.dumps(times).encode())
    return times


def _make_key(
    stream: object,
    grid: Sequence[int],
    kernel: _launch.kernel,
    args: Sequence[object],
    timeout: float | None,
) -> str:
    outline, target, device, slots = _native.describe(stream, kernel, args, None)
    architecture = get_architecture(target, device)
    program, _ = kernel._trace(kernel._add_defaults(args), outline, architecture)
    # Each array's first slot is its address, which does not bear on the time.
    start = 0
    for each in outline:
        if not isinstance(each, _native.Description):
            continue
        if each.shape is not None:
            slots[start] = 0
        start += 1 + 2 * len(each.shape or ())
    settings = [os.environ.get(name) for name in ("CUDA_VISIBLE_DEVICES", "OMP_NUM_THREADS")]
    machine = os.uname().nodename, target, device, len(os.sched_getaffinity(0)), settings
    return _cache.make_key("times", program.key, machine, repr(grid), slots, timeout)


def _summarize(config: T, seconds: list[float]) -> Measurement[T]:
    # The slowest fifth are mostly those that something else interrupted.
    kept = [1e6 * each for each in sorted(seconds)[: math.ceil(0.8 * len(seconds))]]
    count, mean = len(kept), sum(kept) / len(kept)
    variance = sum((each - mean) ** 2 for each in kept) / (count - 1) if count > 1 else math.inf
    margin = 1.96 * math.sqrt(variance / count)
    return Measurement(config=config, mean_us=mean, num_samples=count, error_margin_us=margin)
