"""PyTorch's tensors, streams, graphs and compiler."""

import runpy

import pytest

import tilec as ct
from harness import EXAMPLES
from launching import copy_function, run_python, scale_function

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


def test_kernels_run_on_pytorchs_threads_and_after_a_fork(tmp_path):
    script = """
        import os, signal, numpy as np, torch, tilec as ct
        from launching import scale_function
        scale, x = ct.kernel(scale_function), torch.randn(1 << 18, requires_grad=True)
        expected = (x * 2).detach().numpy()

        def check():
            y = np.zeros(len(x), np.float32)
            ct.launch(None, (len(y) // 8,), scale, (x, y, 2.0))
            assert (y == expected).all()

        threads = set(os.listdir("/proc/self/task"))
        check()
        assert set(os.listdir("/proc/self/task")) == threads
        for count in (1, 3):
            torch.set_num_threads(count)
            check()
        if os.fork() == 0:
            signal.alarm(60)
            check()
            os._exit(0)
        assert os.wait()[1] == 0
    """
    run_python(tmp_path, script, OMP_NUM_THREADS="2")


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
