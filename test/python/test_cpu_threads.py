"""The library's kernels on more threads than this machine may have cores."""

import re
import subprocess
from pathlib import Path
from unittest import mock

import ml_dtypes
import numpy as np
import pytest
import test_dots

import tilec as ct
from harness import Target, builder, cdiv, check_equal, output, random
from launch.launching import run_python
from tilec import ops


def run_library(size):
    """Gives the result of every kind of kernel, on data whose sums are not exact."""
    numbers = np.random.default_rng(0)
    for dtype in (np.float32, ml_dtypes.bfloat16):
        a, b = numbers.standard_normal((2, size, size)).astype(dtype)
        heads = a[:, :128].reshape(1, 2, size, 64)
        yield ops.matmul(a, b)
        yield ops.swiglu(a, b, a)
        yield ops.attention(heads, heads, heads, causal=True)
        yield from (ops.softmax(a), ops.layer_norm(a, b[0]), ops.cumsum(a), ops.sum(a))


def test_results_do_not_depend_on_the_threads(tmp_path):
    script = """
        import hashlib, os
        from test_cpu_threads import run_library
        threads = int(os.environ["OMP_NUM_THREADS"])
        before = len(os.listdir("/proc/self/task"))
        print([hashlib.md5(result.tobytes()).hexdigest() for result in run_library(600)])
        assert len(os.listdir("/proc/self/task")) - before == threads - 1
    """
    settings = {"TILEC_TARGET": "cpu", "TILEC_CACHE_DIR": str(tmp_path), "KMP_BLOCKTIME": "0"}
    outputs = {
        run_python(tmp_path, script, OMP_NUM_THREADS=str(threads), **settings)
        for threads in (1, 3, 16, 64)
    }
    assert len(outputs) == 1


def test_tiny_grid_starts_no_threads(tmp_path):
    script = """
        import os, numpy as np
        from tilec import ops
        before = len(os.listdir("/proc/self/task"))
        a = np.ones((32, 4), "f4")
        assert (ops.matmul(a, a.T, tile=(16, 16, 4)) == 4).all()
        for rows in (32, 32768):
            assert (ops.sum(np.ones((rows, 64), "f4"), tile=(1, 64)) == 64).all()
            print(len(os.listdir("/proc/self/task")) - before)
    """
    settings = {"TILEC_TARGET": "cpu", "TILEC_CACHE_SIZE": "0", "OMP_NUM_THREADS": "3"}
    assert run_python(tmp_path, script, **settings).split() == ["0", "2"]


@pytest.mark.parametrize("threads", [16, 64])
@pytest.mark.parametrize(("element", "dtype"), [("f32", "float32"), ("bf16", "bfloat16")])
def test_blocks_divide_evenly(tools, threads, element, dtype):
    size, folder = 2048, tools.folder
    script = f"""
        from tilec.ops._tiling import Product, choose_tile
        import ml_dtypes, numpy as np
        print(*choose_tile(Product.of(np.ones(1, "{dtype}"), {size}, {size})))
    """
    printed = run_python(folder, script, TILEC_TARGET="cpu", OMP_NUM_THREADS=str(threads))
    tile = tuple(map(int, printed.split()))
    a, b = (random(element, (size, size), limit=3) for _ in range(2))
    out, grid = output("f32", (size, size)), (cdiv(size, tile[0]), cdiv(size, tile[1]))
    kernel = builder.trace(test_dots.matmul_kernel(tile, "f32"), [a.type, b.type, out.type])
    (folder / "kernel.mlir").write_text(kernel)
    target = Target("cpu", tools, prefix=["env", f"OMP_NUM_THREADS={threads}", "KMP_BLOCKTIME=0"])
    code = target.compile(folder / "kernel.mlir", "llvm").read_text()

    bodies = re.findall(r"^define .*@block\..*\n(?:.*\n)*?}$", code, re.MULTILINE)
    assert bodies
    for body in bodies:
        assert not re.search(r"atomic|cmpxchg|fence|__kmpc", body)
        code = code.replace(body, body.replace("\n", "\n  call void @startBlock()\n", 1))
    code = code.replace("call void @free(", "call void @finishThread(")
    declarations = "declare void @startBlock()\ndeclare void @finishThread(ptr)\n"
    (folder / "kernel.ll").write_text(code + declarations)
    lockstep = Path(__file__).with_name("harness") / "lockstep.cpp"
    command = ["clang++-22", "-std=c++20", "-O1", "-fPIC", "-shared", "kernel.ll", lockstep]
    subprocess.run([*command, "-l:libomp.so.5", "-o", "kernel.so"], cwd=folder, check=True)

    counts = list(map(int, target.run(folder / "kernel.so", a, b, out, grid=grid).split()))
    check_equal(out, a.f64 @ b.f64)
    assert len(counts) == threads
    assert sum(counts) == grid[0] * grid[1]
    assert max(counts) <= 1.1 * sum(counts) / threads


def test_scratch_is_bounded_and_off_the_stack(monkeypatch):
    """Sizes are known only at run time, so they cannot change what a thread takes."""
    monkeypatch.setenv("TILEC_TARGET", "cpu")
    with mock.patch.object(ct, "launch") as launch:
        list(run_library(2048))
        ops.softmax(np.ones((1, 2**22), "f4"))
    for call in launch.call_args_list:
        *_, kernel, arguments = call.args
        explanation = kernel.explain(arguments, "cpu")
        text = next(s.ir for s in explanation.stages if s.name == "tilecpu-allocate-arena")
        assert 0 < max(map(int, re.findall(r"tilecpu.arena (\d+)", text))) <= 32_000_000
        frames = re.findall(r"subq\s+\$(\d+), %rsp|sub\s+sp, sp, #(\d+)", explanation.code)
        assert max(int("".join(frame)) for frame in frames) < 16384
