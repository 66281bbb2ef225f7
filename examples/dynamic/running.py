"""What the examples in this folder share: their command line, and where arrays are held."""

import argparse
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

import tilec as ct

Array = Any


def put(values: np.ndarray, device: str) -> Array:
    if device == "cpu":
        return values.copy()
    import torch

    if not torch.cuda.is_available():
        raise ValueError("PyTorch finds no NVIDIA GPU")
    return torch.from_numpy(values).cuda()


def fetch(array: Array) -> np.ndarray:
    return array if isinstance(array, np.ndarray) else np.asarray(array.cpu())


def between(least: int, most: int) -> Callable[[str], int]:
    def integer(text: str) -> int:
        if not least <= int(text) <= most:
            raise argparse.ArgumentTypeError(f"expected {least} to {most}, got {text}")
        return int(text)

    return integer


def run(parser: argparse.ArgumentParser, check: Callable[[argparse.Namespace], bool]) -> None:
    """`check` says whether the kernels' answer is that of the reference."""
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    try:
        if not check(parser.parse_args()):
            raise ValueError("the answer differs from the reference")
    except (ImportError, MemoryError, OSError, ValueError, ct.TileError) as error:
        sys.exit(f"error: {error}")
    print("the answer agrees with the reference")
