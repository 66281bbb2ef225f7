"""The rows of work that is bound by memory, against a copy that moves as many bytes."""

from collections.abc import Callable, Sequence
from functools import partial

import torch
from torch.nn import functional

from rows import DTYPES, Row, Work, load, make_row

WIDTHS = 768, 4096, 5000, 32768
EPSILON = 1e-5
# Each input is larger than the last cache.
INPUT_BYTES = {"cuda": 256 << 20, "cpu": 128 << 20}
ELEMENTS = {"cuda": "bf16", "cpu": "f32"}


def _make_work(
    name: str,
    inputs: Sequence[torch.Tensor],
    shape: Sequence[int],
    reference: Callable[..., torch.Tensor],
    **options: float,
) -> Work:
    out = inputs[0].new_empty(shape)
    ours = partial(getattr(load("tilec.ops"), name), *inputs, out=out, **options)
    # The copy reads half of the bytes and writes half. Its source has pages of its own.
    count = sum(array.nbytes for array in (*inputs, out)) // 2 // out.itemsize
    source, target = (out.new_ones(count) for _ in range(2))
    return Work(inputs, [out], ours, [partial(target.copy_, source)], reference)


def make_softmax(x: torch.Tensor) -> Work:
    return _make_work("softmax", [x], x.shape, partial(torch.softmax, dim=1))


def make_rms_norm(x: torch.Tensor) -> Work:
    def reference(x: torch.Tensor, weight: torch.Tensor) -> torch.Tensor:
        return functional.rms_norm(x, weight.shape, weight, EPSILON)

    return _make_work("rms_norm", [x, torch.randn_like(x[0])], x.shape, reference, eps=EPSILON)


def _make_layer_norm(x: torch.Tensor) -> Work:
    def reference(x: torch.Tensor, weight: torch.Tensor, bias: torch.Tensor) -> torch.Tensor:
        return functional.layer_norm(x, weight.shape, weight, bias, EPSILON)

    inputs = [x, torch.randn_like(x[0]), torch.randn_like(x[0])]
    return _make_work("layer_norm", inputs, x.shape, reference, eps=EPSILON)


def _turn(x: torch.Tensor, cos: torch.Tensor, sin: torch.Tensor) -> torch.Tensor:
    (first, second), cos, sin = x.chunk(2, 3), cos[:, None], sin[:, None]
    return torch.cat([first * cos - second * sin, second * cos + first * sin], 3)


def _make_rope(x: torch.Tensor) -> Work:
    """A row is the heads of one position."""
    features = 128 if x.shape[1] % 128 == 0 else 200
    x = x.view(1, len(x), -1, features)
    angles = torch.randn(x.shape[1], features // 2)
    return _make_work("rope", [x, angles.cos(), angles.sin()], x.shape, _turn)


def _make_transpose(x: torch.Tensor) -> Work:
    return _make_work("transpose", [x], x.T.shape, torch.t)


def _make_cumsum(x: torch.Tensor) -> Work:
    return _make_work("cumsum", [x], x.shape, partial(torch.cumsum, dim=1))


def _make_sum(x: torch.Tensor) -> Work:
    return _make_work("sum", [x], x.shape[:1], partial(torch.sum, dim=1))


MAKERS = {
    "softmax": make_softmax,
    "rms_norm": make_rms_norm,
    "layer_norm": _make_layer_norm,
    "rope": _make_rope,
    "transpose": _make_transpose,
    "cumsum": _make_cumsum,
    "sum": _make_sum,
}


def make_matrix(device: str, width: int) -> torch.Tensor:
    dtype = DTYPES[ELEMENTS[device]]
    return torch.randn(INPUT_BYTES[device] // dtype.itemsize // width // 8 * 8, width, dtype=dtype)


def _make_row(device: str, name: str, width: int) -> Row:
    title = f"{name} {ELEMENTS[device]} {width}"
    return make_row("rows", title, "copy", lambda: MAKERS[name](make_matrix(device, width)))


ROWS = {
    device: [_make_row(device, name, width) for name in MAKERS for width in WIDTHS]
    for device in ELEMENTS
}
