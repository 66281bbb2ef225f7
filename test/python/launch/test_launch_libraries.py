"""CuPy's and JAX's arrays, and PyTorch's compiler. Each is skipped where its library is missing."""

import runpy

import numpy as np
import pytest

import tilec as ct
from harness import EXAMPLES, cuda_architecture

needs_gpu = pytest.mark.skipif(not cuda_architecture(), reason="needs an NVIDIA GPU")


@ct.kernel
def double(x, out):
    ct.store(out, (0, 0), ct.load(x, (0, 0), (8, 8)).astype(out.dtype) * 2)


@needs_gpu
def test_each_launch_sees_all_of_the_one_before():
    """On Hopper a kernel starts early. The first blocks here read what the last ones wrote."""
    torch = pytest.importorskip("torch")

    @ct.kernel
    def advance(x, out):
        ct.store(out, ct.num_blocks(0) - 1 - ct.bid(0), ct.load(x, ct.bid(0), 1024) + 1)

    for blocks in (2, 200, 20000):
        x, y = torch.zeros((2, blocks * 1024), dtype=torch.int32, device="cuda")
        torch.cuda._sleep(10**7)
        for _ in range(200):
            ct.launch(None, (blocks,), advance, (x, y))
            x, y = y, x
        assert (x == 200).all()


@needs_gpu
def test_cupy_on_its_own_stream():
    cupy = pytest.importorskip("cupy")
    with cupy.cuda.Stream(non_blocking=True) as stream:
        x, out = cupy.arange(60, dtype="f4").reshape(6, 10)[::-1, ::2], cupy.zeros((5, 6), "f4").T
        ct.launch(stream, (1,), double, (x, out))
        assert (out == 2 * x).all()


@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
@pytest.mark.parametrize("platform", ["cpu", pytest.param("gpu", marks=needs_gpu)])
def test_jax_arrays_are_read(platform, dtype, monkeypatch):
    monkeypatch.setenv("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    jax = pytest.importorskip("jax")
    values = np.arange(35).reshape(5, 7)
    x = jax.device_put(values, jax.devices(platform)[0]).astype(dtype)
    out = (np if platform == "cpu" else pytest.importorskip("cupy")).zeros((5, 7), "f4")
    ct.launch(None, (1,), double, (x, out))
    assert out.tolist() == (2 * values).tolist()


@needs_gpu
def test_custom_op_under_inductor():
    torch = pytest.importorskip("torch")
    silu = runpy.run_path(str(EXAMPLES / "torch_custom_op.py"))["silu"]
    x = torch.randn(30, 50, device="cuda", requires_grad=True)
    ours = torch.compile(lambda x: silu(x + 1).square().sum(), fullgraph=True)(x)
    theirs = torch.nn.functional.silu(x + 1).square().sum()
    torch.testing.assert_close(ours, theirs)
    torch.testing.assert_close(torch.autograd.grad(ours, x), torch.autograd.grad(theirs, x))
