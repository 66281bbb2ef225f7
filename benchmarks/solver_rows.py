"""The rows of the heat equation's stencil and of the Fourier transform."""

from functools import partial

import torch
from torch.nn import functional

from rows import DTYPES, Row, Work, load, load_example, make_row, spell

FUSED_STEPS = 8
FFT_BYTES = {"cuda": 512 << 20, "cpu": 128 << 20}
# PyTorch allocates each result. Without these it would pay for fresh pages too.
KEEP_MEMORY = {"MALLOC_MMAP_MAX_": "0", "MALLOC_TRIM_THRESHOLD_": str(1 << 40)}


def _diffuse(u: torch.Tensor, steps: int, rate: float) -> torch.Tensor:
    for _ in range(steps):
        padded, inner = functional.pad(u, [1, 1] * u.ndim), [slice(1, -1)] * u.ndim
        u = u * (1 - 2 * u.ndim * rate)
        for axis in range(u.ndim):
            for side in slice(None, -2), slice(2, None):
                u.add_(padded[(*inner[:axis], side, *inner[axis + 1 :])], alpha=rate)
    return u


def _make_stencil(shape: tuple[int, ...], dtype: str, steps: int) -> Work:
    heat = load_example("stencil", "heat")
    u = torch.randn(shape, dtype=DTYPES[dtype])
    out = torch.empty_like(u)

    def copy() -> None:
        for _ in range(steps):
            out.copy_(u)

    reference = partial(_diffuse, steps=steps, rate=heat.RATE)
    ours = partial(heat.advance, u, out, steps)
    return Work([u], [out], ours, [copy], reference, counted_bytes=2 * steps * u.nbytes)


def _make_fft(device: str, length: int) -> Work:
    x = torch.randn(FFT_BYTES[device] // 8 // length, length, dtype=torch.complex64)
    out = torch.empty_like(x)

    def reference(pairs: torch.Tensor) -> torch.Tensor:
        return torch.view_as_real(torch.fft.fft(torch.view_as_complex(pairs)))

    ours, peer = partial(load("tilec.ops").fft, x, out=out), partial(torch.fft.fft, x)
    inputs, outputs = [torch.view_as_real(x)], [torch.view_as_real(out)]
    return Work(inputs, outputs, ours, [peer], reference, tolerance=1e-5)


def _list_rows(device: str) -> list[Row]:
    def stencil(group: str, shape: tuple[int, ...], dtype: str, steps: int, floor: float) -> Row:
        name = f"heat {dtype} {spell(shape)}" + (f", {steps} steps" if steps > 1 else "")
        return make_row(group, name, "copy", partial(_make_stencil, shape, dtype, steps), floor)

    def fft(length: int) -> Row:
        name, make = f"fft complex64 {length}", partial(_make_fft, device, length)
        if device == "cuda":
            return make_row("fft", name, "cuFFT", make, 0.7)
        return make_row("fft", name, "MKL", make, 0.5, **KEEP_MEMORY)

    square, cube, dtypes = (8192, 8192), (512, 512, 512), ("f32", "f64")
    floor = 0.8 if device == "cuda" else 0.75
    return [
        *(stencil("stencil", shape, each, 1, floor) for shape in (square, cube) for each in dtypes),
        *(stencil("stencil-fused", square, each, FUSED_STEPS, 1.5) for each in dtypes),
        *map(fft, (256, 1024, 4096)),
    ]


ROWS = {device: _list_rows(device) for device in FFT_BYTES}
