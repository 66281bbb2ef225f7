"""Fast kernels for common work, for CPUs and GPUs. Each is an ordinary tile kernel.

The functions take NumPy's or PyTorch's arrays, and return a new one unless they are given `out`.
On a GPU they run on PyTorch's current stream. `tile` overrides the choice of a tile's shape.
"""

from ._attention import attention, decode_attention
from ._attention_backward import attention_backward
from ._fft import fft, fft2, ifft, ifft2
from ._layers import grouped_matmul, int4_linear, linear, swiglu
from ._matmul import matmul
from ._rows import cumsum, layer_norm, rms_norm, rope, softmax, sum, transpose

__all__ = [
    "attention",
    "attention_backward",
    "cumsum",
    "decode_attention",
    "fft",
    "fft2",
    "grouped_matmul",
    "ifft",
    "ifft2",
    "int4_linear",
    "layer_norm",
    "linear",
    "matmul",
    "rms_norm",
    "rope",
    "softmax",
    "sum",
    "swiglu",
    "transpose",
]
