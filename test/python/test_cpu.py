"""What only the CPU back end has: other processors' instructions, streaming and panel caches.

`--targets=amx,aarch64`, or `--targets=cpu --cpu-name=NAME`, runs every other test in the same way.
"""

import shutil

import numpy as np
import pytest
import test_dots
import test_examples

import tilec as ct
from fuzzing.accesses import STREAMED_BYTES
from harness import (
    ELEMENTS,
    EXAMPLES,
    PROCESSORS,
    Target,
    check_equal,
    get_processor,
    host_features,
    output,
    place,
    random,
)


@pytest.fixture(params=[name for name in PROCESSORS if name != "native"])
def processor(request, tools):
    return get_processor(request.param, tools)


@pytest.mark.parametrize(
    ("element", "wide"), [("bf16", "f32"), ("f16", "f64"), ("i8", "i32"), ("i16", "i32")]
)
def test_ragged_dot(processor, element, wide):
    test_dots.check_one_dot(processor, element, wide, 43, 77, 67)


@pytest.mark.parametrize(("element", "wide"), [("bf16", "f32"), ("i8", "i32")])
@pytest.mark.parametrize("transposed", [False, True])
def test_several_runs_and_blocks(processor, element, wide, transposed):
    a, b = test_dots.operands(element, wide, 100, 130, 1100)
    stored = place(element, b.values.T) if transposed else b
    out, tile = output(wide, (100, 130)), (48, 80, 64)
    kernel = test_dots.matmul_kernel(tile, wide, (False, transposed))
    processor.run(kernel, a, stored, out, grid=(3, 2))
    check_equal(out, a.f64 @ b.f64)


@pytest.mark.parametrize(("element", "wide"), [("bf16", "f32"), ("i8", "i32")])
def test_dot_from_zero(processor, element, wide):
    """The second trip finds the first one's sums in the buffer."""
    a, b = test_dots.operands(element, wide, 86, 77, 67)
    out = output(wide, (86, 77))

    def kernel(k, a, b, out):
        @k.loop(0, a.extent(0), 43)
        def _(row):
            zero = k.constant(0, wide, (43, 77))
            out.store(k.dot(a.load((43, 67), [row, 0]), b.load((67, 77)), zero), [row, 0])

    processor.run(kernel, a, b, out)
    check_equal(out, a.f64 @ b.f64)


@pytest.mark.parametrize("element", ["i8", "i16", "f32", "i64"])
@pytest.mark.parametrize("tile", [(3, 64), (2, 300)], ids=str)
def test_streamed_stores(processor, element, tile):
    """The output is large enough, and has rows at every alignment. The last tiles are cut."""
    columns = 1001
    x = random(element, (66, columns), limit=40)
    rows = STREAMED_BYTES // (columns * x.bits.itemsize) + 1
    out = output(element, (rows, columns), "exact")

    def kernel(k, x, out):
        at = [k.block_id(0) * tile[0], k.block_id(1) * tile[1]]
        # The scan goes through scratch memory, which has no bounds of its own to stop at.
        out.store(k.scan([x.load(tile, at)], 0, [0], lambda a, b: a + b), at)

    processor.run(kernel, x, out, grid=(66 // tile[0], -(-columns // tile[1])))
    check_equal(out[:66], x.f64.reshape(-1, tile[0], columns).cumsum(1).reshape(66, columns))
    assert out[66:].unwritten.all()


@pytest.mark.parametrize("element", ELEMENTS)
def test_streamed_constants(tools, element):
    value = random(element, (1,))
    out = output(element, (STREAMED_BYTES // value.bits.itemsize + 1,), "exact")

    def kernel(k, out):
        out.store(k.constant(value.values[0], element, (1000,)), [3])

    Target("cpu", tools).run(kernel, out)
    check_equal(out[3:1003], value.values[0])
    assert out[:3].unwritten.all() and out[1003:].unwritten.all()


def test_large_outputs_are_streamed():
    """Without this, the test above and the fuzzer would see only ordinary stores."""

    @ct.kernel
    def copy(x, y):
        ct.store(y, ct.bid(0), ct.load(x, ct.bid(0), 300))

    explanation = copy.explain((np.ones(9, "f4"), np.ones(9, "f4")), "cpu:x86-64-v3")
    assert any(f"stream_bytes = {STREAMED_BYTES} " in stage.ir for stage in explanation.stages)
    assert "vmovntps" in explanation.code


def test_gelu_and_softmax(processor):
    test_examples.test_matmul_gelu(processor, "specialised", "ragged")
    test_examples.test_softmax_of_extremes(processor, "specialised")


def test_missing_feature_is_an_error(tools):
    if "amx_tile" in host_features():
        pytest.skip("needs a processor without AMX")
    x, out = random("f32", (8,)), output("f32", (8,))
    target = Target("cpu", tools, {"cpu": "sapphirerapids"})
    error = target.refuse(EXAMPLES / "vector_add.mlir", x, x, out)
    assert "needs processor features that this machine lacks" in error


@pytest.mark.parametrize(
    ("machine", "code", "runs"),
    [
        ("qemu64", "x86-64", True),
        ("qemu64", "x86-64-v2", False),
        ("Nehalem", "x86-64-v2", True),
        ("Nehalem", "x86-64-v3", False),
        ("max", "x86-64-v3", True),
        ("max,-fma", "x86-64-v3", False),
        # As with a system that does not save the wide registers.
        ("max,-xsave", "x86-64-v3", False),
        ("max", "x86-64-v4", False),
        ("max", "sapphirerapids", False),
    ],
)
def test_code_on_an_older_processor(tools, machine, code, runs):
    """The emulator traps on an instruction that its processor lacks."""
    if not shutil.which("qemu-x86_64") or tools.are_sanitized:
        pytest.skip("needs qemu-user, and tools that it can run")
    target = Target("cpu", tools, {"cpu": code}, ["qemu-x86_64", "-cpu", machine])
    target.ahead_of_time = True
    a, b = test_dots.operands("bf16", "f32", 20, 30, 40)
    out = output("f32", (20, 30))
    arguments = test_dots.matmul_kernel((32, 32, 32), "f32"), a, b, out
    if runs:
        target.run(*arguments)
        check_equal(out, a.f64 @ b.f64)
    else:
        assert "needs processor features that this machine lacks" in target.refuse(*arguments)


def test_code_for_another_architecture_is_an_error(tools):
    code = get_processor("aarch64", tools).compile(EXAMPLES / "vector_add.mlir")
    x, out = random("f32", (8,)), output("f32", (8,))
    assert "cannot load" in Target("cpu", tools).refuse(code, x, x, out)


def test_no_memory_for_the_arena_is_an_error(tools):
    """The tiles take 4 GiB, in a process that may have 3."""
    if tools.are_sanitized:
        pytest.skip("ASan needs an unlimited address space")

    def kernel(k, x):
        tiles = [x.load((2**24,), [start]) for start in range(32)]
        for tile in tiles:
            x.store(tile)

    limit = ["prlimit", f"--as={3 * 2**30}", "--", "env", "MALLOC_ARENA_MAX=1"]
    error = Target("cpu", tools, prefix=limit).refuse(kernel, random("i64", (8,), writable=True))
    assert "could not allocate its scratch memory" in error


@pytest.mark.parametrize("threads", [1, 3, 16])
@pytest.mark.parametrize("depth", [520, 9000, 70_000])
def test_panel_caches(tools, threads, depth):
    """From caches that hold every panel, through bands, to caches too small for one block."""
    a, b = random("f32", (30, depth), limit=3), random("f32", (depth, 20), limit=3)
    out = output("f32", (30, 20))
    target = Target("cpu", tools, prefix=["env", f"OMP_NUM_THREADS={threads}"])
    target.run(test_dots.matmul_kernel((4, 8, 32), "f32"), a, b, out, grid=(8, 3))
    check_equal(out, a.f64 @ b.f64)


def test_long_chain_of_scalars(tools):
    """It is too long to work out again for a prefetch, or to follow by recursion."""
    x, out = random("f32", (1, 512)), output("f32", (1, 512))

    def kernel(k, x, out, seed):
        row, three = k.block_id(0), k.index(3)
        for _ in range(20_000):
            row = row * three ^ seed
        tile = x.load((1, 512), [row, 0])
        out.store(tile - tile.max(1).reshape(1, 1))

    Target("cpu", tools).run(kernel, x, out, 0)
    check_equal(out, x.f64 - x.f64.max())


def test_function_in_a_trip_count(processor):
    """The launcher works out the trip count too, in order to choose the order of blocks."""
    a, b = test_dots.operands("f32", "f32", 32, 32, 64)
    out = output("f32", (32, 32))

    def kernel(k, a, b, out, power):
        i, j = k.block_id(0) * 16, k.block_id(1) * 16
        depth = k.op("math.exp2", power.astype("f16")).astype("index")

        @k.loop(0, depth, 8, k.constant(0, "f32", (16, 16)))
        def product(at, acc):
            return k.dot(a.load((16, 8), [i, at]), b.load((8, 16), [at, j]), acc)

        out.store(product, [i, j])

    processor.run(kernel, a, b, out, 5, grid=(2, 2))
    check_equal(out, a.f64[:, :32] @ b.f64[:32])
