"""The rows whose peers are autotuned: Triton's kernels, and our own with every hint tried."""

import itertools
from collections.abc import Callable
from functools import partial
from typing import Any

import torch

from attention_rows import Problem, make_forward
from fused_rows import make_gelu
from memory_rows import make_matrix, make_softmax
from product_rows import make_product
from rows import Work, find_launch, load, make_row

_PROBLEM = Problem(4, 16, 4096, 128, causal=True)
# The name of Triton's function, the title, and our side.
_CASES: list[tuple[str, str, Callable[[], Work]]] = [
    ("matmul", "bf16 4096x4096x4096 NT", partial(make_product, "bf16", (4096,) * 3, "NT")),
    ("gelu", "gelu bf16 4096x4096x4096", partial(make_gelu, torch.bfloat16, 4096, 4096, 4096)),
    ("attention", f"attention {_PROBLEM}", partial(make_forward, _PROBLEM, "cuDNN")),
    ("softmax", "softmax bf16 4096", lambda: make_softmax(make_matrix("cuda", 4096))),
]
_PRODUCT_HINTS = {"num_worker_warps": (4, 8, 16), "num_stages": (2, 3, 4), "num_ctas": (1, 2)}
_ROW_HINTS = {"num_worker_warps": (1, 2, 4, 8, 16)}


def _against_triton(name: str, make: Callable[[], Work]) -> Work:
    work = make()
    work.peers = [partial(getattr(load("triton_tuned"), name), *work.inputs, *work.outputs)]
    work.checks_peers = True
    return work


def _against_hints(name: str, make: Callable[[], Work]) -> Work:
    work, tilec = make(), load("tilec")
    stream, grid, kernel, arguments = find_launch(work)
    choices: dict[str, Any] = _ROW_HINTS if name == "softmax" else _PRODUCT_HINTS
    variants = [
        kernel.replace_hints(**dict(zip(choices, values, strict=True)))
        for values in itertools.product(*choices.values())
    ]
    work.peers = [partial(tilec.launch, stream, grid, each, arguments) for each in variants]
    work.checks_peers = True
    return work


ROWS = {
    "cuda": [
        make_row(group, title, peer, partial(against, name, make), floor)
        for group, peer, against, floor in [
            ("triton", "Triton", _against_triton, None),
            ("defaults", "best hints", _against_hints, 0.87),
        ]
        for name, title, make in _CASES
    ],
    "cpu": [],
}
