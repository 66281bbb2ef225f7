"""Launches the Python forms of the examples."""

import runpy
from functools import partial
from pathlib import Path

import torch

import tilec as ct
from launchers import Launch
from tilec import ops

EXAMPLES = runpy.run_path(str(Path(__file__).resolve().parents[1] / "examples/python/basics.py"))


def bind(name: str, *arrays: torch.Tensor) -> Launch:
    if name == "attention":
        return partial(ops.attention, *arrays[:3], causal=True, out=arrays[3])
    plan = EXAMPLES[f"plan_{name.removesuffix('_f32')}"]
    stream = torch.cuda.current_stream() if getattr(arrays[-1], "is_cuda", False) else None
    return partial(ct.launch, stream, *plan(*arrays))
