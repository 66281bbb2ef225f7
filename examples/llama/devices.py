"""Where arrays are held: by NumPy for the CPU, and by PyTorch for a GPU."""

from collections.abc import Callable, Sequence
from typing import Any

import ml_dtypes  # noqa: F401  It lets NumPy know bfloat16 by name.
import numpy as np

import tilec as ct

Array = Any


class Cpu:
    def empty(self, shape: Sequence[int], dtype: str) -> Array:
        return np.empty(shape, dtype)

    def put(self, values: Any, dtype: str) -> Array:
        return np.asarray(values).astype(dtype, copy=False)

    def launch(self, kernel: ct.kernel, grid: tuple[int, ...], *args: Any) -> None:
        ct.launch(None, grid, kernel, args)

    def record(self, step: Callable[[], None]) -> Callable[[], None]:
        """The cheapest way to repeat the launches of `step`, which has run before."""
        return step


class Gpu(Cpu):
    def __init__(self) -> None:
        import torch

        self.torch = torch

    def empty(self, shape: Sequence[int], dtype: str) -> Array:
        return self.torch.empty(shape, dtype=getattr(self.torch, dtype), device="cuda")

    def put(self, values: Any, dtype: str) -> Array:
        # PyTorch does not take NumPy's bfloat16, so arrays cross as bytes.
        data = self.torch.from_numpy(super().put(values, dtype).view(np.uint8))
        return data.cuda().view(getattr(self.torch, dtype))

    def launch(self, kernel: ct.kernel, grid: tuple[int, ...], *args: Any) -> None:
        ct.launch(self.torch.cuda.current_stream(), grid, kernel, args)

    def record(self, step: Callable[[], None]) -> Callable[[], None]:
        graph = self.torch.cuda.CUDAGraph()
        with self.torch.cuda.graph(graph):
            step()
        replay: Callable[[], None] = graph.replay
        return replay


def has_gpu() -> bool:
    try:
        import torch
    except ImportError:
        return False
    return bool(torch.cuda.is_available())
