"""Finds the fastest of a kernel's configurations by timing them."""

import json
import math
import os
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Generic, TypeVar

from tilec import _cache, _launch, _native
from tilec._compiler import get_architecture
from tilec._errors import TileError, TileRuntimeError, TileTypeError, TileValueError
from tilec._hints import Hint

if TYPE_CHECKING:
    from tilec.machine import Machine

__all__ = ["Measurement", "TuningResult", "exhaustive_search", "pruned_search"]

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
    # Those that were not tried, since the cost model expects them to be slower.
    pruned: Sequence[T] = ()

    def summary(self, *, top_k: int = 10, bottom_k: int = 2) -> str:
        """A table of the `top_k` fastest and the `bottom_k` slowest, then of the failures."""
        ranked = sorted(self.successes, key=lambda each: each.mean_us)
        rows = [f"{m.mean_us:10.1f} ± {m.error_margin_us:<7.1f} us  {m.config}" for m in ranked]
        if (hidden := len(rows) - top_k - bottom_k) > 0:
            rows[top_k : top_k + hidden] = [f"{'':10} ({hidden} more)"]
        for config, error, message in self.failures[:top_k]:
            first_line = message.partition("\n")[0]
            rows.append(f"{'failed':>10}  {config}: {error.__name__}: {first_line}")
        pruned = f", {len(self.pruned)} pruned" if self.pruned else ""
        return "\n".join([f"{len(ranked)} timed, {len(self.failures)} failed{pruned}", *rows])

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
    launches = _Launches(stream, grid_fn, kernel, args_fn, hints_fn)
    configs = list(search_space)
    return _search(configs, len(configs), launches, quiet, single_run_timeout_sec)


def pruned_search(
    search_space: Iterable[T],
    stream: object,
    grid_fn: Callable[[T], Sequence[int]],
    kernel: _launch.kernel | Callable[[T], _launch.kernel],
    args_fn: Callable[[T], Sequence[object]],
    hints_fn: Callable[[T], Mapping[str, Hint]] | None = None,
    *,
    keep: float = 0.25,
    machine: "Machine | None" = None,
    quiet: bool = False,
    single_run_timeout_sec: float | None = None,
) -> TuningResult[T]:
    """As `exhaustive_search`, but times only the fraction `keep` that the cost model ranks first.

    They are timed in that order, and the next takes the place of one that fails. The model knows
    nothing of hints, so it keeps the earlier of configurations that differ only in those.
    """
    if not 0 < keep <= 1:
        raise TileValueError(f"expected to keep a fraction above 0 and up to 1, got {keep!r}")
    launches = _Launches(stream, grid_fn, kernel, args_fn, hints_fn)

    def predict(config: T) -> float:
        try:
            chosen = launches.get_kernel(config)
            return chosen.predict(grid_fn(config), args_fn(config), machine=machine).seconds
        except TileError:
            # It fails again at once, and is then reported.
            return 0

    configs = sorted(search_space, key=predict)
    return _search(
        configs, max(int(keep * len(configs)), 1), launches, quiet, single_run_timeout_sec
    )


@dataclass(frozen=True)
class _Launches(Generic[T]):
    stream: object
    grid_fn: Callable[[T], Sequence[int]]
    kernel: _launch.kernel | Callable[[T], _launch.kernel]
    args_fn: Callable[[T], Sequence[object]]
    hints_fn: Callable[[T], Mapping[str, Hint]] | None

    def get_kernel(self, config: T) -> _launch.kernel:
        chosen = self.kernel if isinstance(self.kernel, _launch.kernel) else self.kernel(config)
        if not isinstance(chosen, _launch.kernel):
            raise TileTypeError(f"expected a kernel, got {type(chosen).__name__}")
        return chosen.replace_hints(**self.hints_fn(config)) if self.hints_fn else chosen


def _search(
    configs: list[T], wanted: int, launches: _Launches[T], quiet: bool, timeout: float | None
) -> TuningResult[T]:
    """Goes through `configs` until it has timed as many as are `wanted`."""
    if not configs:
        raise TileValueError("expected a configuration to try, got an empty search space")
    successes: list[Measurement[T]] = []
    errors: list[tuple[T, TileError]] = []
    for number, config in enumerate(configs, 1):
        if len(successes) == wanted:
            break
        try:
            chosen, grid = launches.get_kernel(config), launches.grid_fn(config)
            times = _time(launches.stream, grid, chosen, launches.args_fn(config), timeout)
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
        pruned=tuple(configs[len(successes) + len(errors) :]),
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
