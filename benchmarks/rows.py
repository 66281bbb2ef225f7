"""A row sets one of our kernels against a peer, on the same data. Groups of rows have floors."""

import importlib
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from types import ModuleType
from typing import Any
from unittest import mock

import torch

from launchers import Bind, KernelError, Launch

DTYPES = {
    "bf16": torch.bfloat16,
    "f16": torch.float16,
    "f32": torch.float32,
    "f64": torch.float64,
    "fp8": torch.float8_e4m3fn,
    "int8": torch.int8,
    "tf32": torch.float32,
}


@dataclass
class Work:
    """One set of fresh random inputs, and the ways to process them."""

    inputs: Sequence[torch.Tensor]
    outputs: Sequence[torch.Tensor]
    ours: Launch
    # The fastest of these is the peer.
    peers: Sequence[Launch]
    # From the inputs in float64. It gives a tuple if there are several outputs.
    reference: Callable[..., torch.Tensor | tuple[torch.Tensor, ...]]
    # Zero for work that is bound by memory.
    flops: int = 0
    # By default, that of the output's dtype.
    tolerance: float | None = None
    # Whether some rows of an output are made of far larger terms than the others.
    has_uneven_rows: bool = False
    # Whether the peers write `outputs` too, and so can be checked.
    checks_peers: bool = False
    # The bytes that the work stands for, if not those of the inputs and outputs.
    counted_bytes: int = 0
    # The bytes of our linked code and of the peer's, if they are compared.
    sizes: tuple[int, int] | None = None
    # If the work is to launch tasks, how many.
    tasks: int = 0
    # Puts an output whose order is open in that of the reference.
    arrange: Callable[[torch.Tensor], torch.Tensor] = torch.Tensor.detach

    @property
    def bytes(self) -> int:
        return self.counted_bytes or sum(array.nbytes for array in (*self.inputs, *self.outputs))


@dataclass
class Row:
    group: str
    name: str
    peer: str
    make: Callable[[Bind], Work]
    # The least ratio that the project accepts, if it has set one for this row alone.
    floor: float | None = None
    # Variables that must be set before the process starts.
    environment: Mapping[str, str] = field(default_factory=dict)


@dataclass
class Apart:
    """A row that checks and times its sides by itself."""

    group: str
    name: str
    peer: str
    floor: float | None
    # Gives so many pairs of seconds: ours, then the peer's.
    time_pairs: Callable[[int], list[tuple[float, float]]]


@dataclass
class Floors:
    """The least geometric mean of a group's ratios, the least of any, and the mean to aim at."""

    mean: float
    worst: float | None
    goal: float


FLOORS = {
    "cuda": {
        "gemm": Floors(0.97, 0.85, 1.05),
        "fused": Floors(1.05, None, 1.3),
        "attention": Floors(0.92, 0.8, 1.1),
        "rows": Floors(0.9, 0.7, 0.98),
        "triton": Floors(1.05, 0.95, 1.2),
    },
    "cpu": {
        "gemm": Floors(0.9, 0.7, 1.05),
        "gemm-amx": Floors(0.85, 0.65, 1.1),
        "fused": Floors(1.0, None, 1.3),
        "attention": Floors(1.1, None, 2.0),
        "rows": Floors(0.8, 0.55, 0.95),
        "openmp": Floors(0.98, None, 1.0),
    },
}


def load(name: str) -> ModuleType:
    """Imports what only some rows need."""
    try:
        return importlib.import_module(name)
    except ImportError as error:
        raise KernelError(str(error)) from None


def load_example(folder: str, name: str) -> ModuleType:
    path = str(Path(__file__).resolve().parents[1] / "examples" / folder)
    if path not in sys.path:
        sys.path.append(path)
    return load(name)


def find_launch(work: Work) -> tuple[Any, ...]:
    """The stream, grid, kernel and arguments of our side's last launch, which is not made."""
    with mock.patch.object(load("tilec"), "launch") as launch:
        work.ours()
    return tuple(launch.call_args.args)


def make_row(
    group: str,
    name: str,
    peer: str,
    make: Callable[[], Work],
    floor: float | None = None,
    **environment: str,
) -> Row:
    """A row that needs none of the examples."""
    return Row(group, name, peer, lambda _: make(), floor, environment)


def spell(shape: Sequence[int]) -> str:
    return "x".join(map(str, shape))
