"""The examples whose Hopper schedules are written by hand, against float64 references."""

import numpy as np
import pytest

from harness import (
    EXAMPLES,
    Scalar,
    cdiv,
    check_close,
    cuda_architecture,
    make_standalone,
    output,
    random,
)


@pytest.fixture
def hopper(target):
    on_gpu = target.name == "cuda" and target.flags.get("arch", cuda_architecture()) == "sm_90a"
    if not on_gpu and target.name != "sim:sm_90a":
        pytest.skip("needs sm_90a")
    return target


@pytest.fixture(params=[str, make_standalone], ids=["launched by us", "standalone"])
def read(request):
    return lambda name: request.param((EXAMPLES / "tilegpu" / name).read_text())


@pytest.mark.parametrize(("m", "n", "k"), [(384, 192, 384), (333, 520, 136), (1, 8, 8)])
def test_matmul(hopper, read, m, n, k):
    a, b, c = random("bf16", (m, k)), random("bf16", (k, n)), output("bf16", (m, n))
    hopper.run(read("matmul.mlir"), a, b, c, grid=(cdiv(m, 192), cdiv(n, 192)))
    check_close(c, a.f64 @ b.f64, 2.0**-23 * k * (np.abs(a.f64) @ np.abs(b.f64)))


@pytest.mark.parametrize(("heads", "queries", "keys"), [(2, 128, 384), (1, 200, 77), (3, 1, 1)])
def test_attention(hopper, read, heads, queries, keys):
    q, k, v = (random("bf16", (heads, length, 128)) for length in (queries, keys, keys))
    out = output("bf16", q.shape)
    grid = (cdiv(queries, 128), heads)
    hopper.run(read("attention.mlir"), q, k, v, out, Scalar("f32", 0.125), grid=grid)

    weights = np.exp(q.f64 @ k.f64.transpose(0, 2, 1) * 0.125)
    weights /= weights.sum(-1, keepdims=True)
    # Each weight is rounded to bf16.
    check_close(out, weights @ v.f64, 2.0**-8 * (weights @ np.abs(v.f64)))
