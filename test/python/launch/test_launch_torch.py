"""PyTorch's tensors, streams, graphs and compiler."""

import runpy

import numpy as np
import pytest

import tilec as ct
from harness import EXAMPLES
from launching import copy_function, scale_function

torch = pytest.importorskip("torch", reason="needs PyTorch")
needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs an NVIDIA GPU")
devices = pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=needs_gpu)])
copy, scale = ct.kernel(copy_function), ct.kernel(scale_function)


@devices
@pytest.mark.parametrize("dtype", ["bfloat16", "float8_e4m3fn", "float8_e5m2", "bool", "int64"])
def test_strided_tensors(device, dtype):
    x = (3 * torch.randn(20, 9, device=device)).round().to(getattr(torch, dtype))[3::2, 1:].T
    y = torch.zeros(x.shape, device=device).to(x.dtype)
    ct.launch(None, (2, 2), copy, (x, y))
    assert torch.equal(x.float(), y.float())


def test_openmp_runtimes_take_turns():
    x, y = torch.randn(1 << 16, requires_grad=True), np.zeros(1 << 16, np.float32)
    for _ in range(3):
        expected = (x * 2).detach()
        ct.launch(None, (len(y) // 8,), scale, (x, y, 2.0))
        np.testing.assert_array_equal(y, expected)


@pytest.mark.parametrize(
    "make",
    [
        lambda: torch.ones(8, device="meta"),
        lambda: torch.ones(8).to_sparse(),
        lambda: torch.ones(8, dtype=torch.complex64),
        lambda: torch.ones(8, dtype=torch.complex64).conj().imag,
    ],
    ids=["meta", "sparse", "complex", "negated"],
)
def test_tensors_that_are_not_plain_memory(make):
    with pytest.raises((ct.TileTypeError, ct.TileValueError), match="argument 'x'"):
        ct.launch(None, (1,), scale, (make(), torch.ones(8), 2.0))


@devices
def test_custom_operator(device):
    silu = runpy.run_path(str(EXAMPLES / "torch_custom_op.py"))["silu"]
    x = torch.randn(30, 50, device=device).T.requires_grad_()
    compiled = torch.compile(lambda x: silu(x).square().sum(), fullgraph=True, backend="aot_eager")
    ours, theirs = compiled(x), torch.nn.functional.silu(x).square().sum()
    torch.testing.assert_close(ours, theirs)
    torch.testing.assert_close(torch.autograd.grad(ours, x), torch.autograd.grad(theirs, x))


@needs_gpu
def test_streams_and_graph_capture():
    x, graph = torch.ones(16, device="cuda"), torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        ct.launch(torch.cuda.current_stream(), (2,), ct.kernel(scale_function), (x, x, 2.0))
    assert (x == 1).all()
    for _ in range(3):
        graph.replay()
    assert (x == 8).all()
