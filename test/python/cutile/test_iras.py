"""tile-iras: its command line as cuTile drives it, and its images."""

import os
import re
import subprocess
import sys
import textwrap

import cuda.tile as ct
import numpy as np
import pytest
from cuda.tile import compilation

from harness import cuda_architecture

from .exporting import export, export_a_list

ZERO = ct.PaddingMode.ZERO


@ct.kernel
def matmul(a, b, c):
    total = ct.zeros((128, 128), ct.float32)
    for k in range(ct.num_tiles(a, 2, (1, 128, 64))):
        left = ct.load(a, (ct.bid(2), ct.bid(0), k), (1, 128, 64), padding_mode=ZERO)
        right = ct.load(b, (k, ct.bid(1)), (64, 128), padding_mode=ZERO)
        total = ct.mma(left.reshape((128, 64)), right, total)
    ct.store(c, (ct.bid(2), ct.bid(0), ct.bid(1)), total.reshape((1, 128, 128)))


def dense(dtype, rank):
    """What cuTile says of an aligned array, when it launches."""
    return compilation.ArrayConstraint(
        dtype,
        rank,
        index_dtype=ct.int32,
        stride_lower_bound_incl=0,
        alias_groups=(),
        may_alias_internally=False,
        stride_constant=[*[None] * (rank - 1), 1],
        stride_divisible_by=[*[8] * (rank - 1), 1],
        shape_divisible_by=[*[1] * (rank - 1), 8],
        base_addr_divisible_by=16,
    )


def export_matmul():
    return export(
        kernel=matmul,
        constraints=[dense(ct.float16, 3), dense(ct.float16, 2), dense(ct.float32, 3)],
    )


def assemble(tools, bytecode, gpu, *flags):
    (tools.folder / "k").write_bytes(bytecode)
    tools.succeed("tile-iras", "k", "-o", "image", "--gpu-name", gpu, *flags)
    return (tools.folder / "image").read_text()


def launch(tools, target, bytecode, grid, *arguments):
    """An array is passed as cuTile does: flat, with its extents and strides. Returns the last."""
    kind, _, name = target.name.partition(":")
    if kind not in ("sim", "cuda"):
        pytest.skip("the images are for GPUs")
    assemble(tools, bytecode, (name or cuda_architecture()).removesuffix("a"))
    words = []
    for argument in arguments:
        if not isinstance(argument, np.ndarray):
            words.append(argument)
            continue
        last = len(words)
        memory = argument if argument.base is None else argument.base
        np.save(tools.folder / f"{last}.npy", memory.ravel())
        words += [
            f"{last}.npy",
            *argument.shape,
            *(n // argument.itemsize for n in argument.strides),
        ]
        result = argument
    flags = (
        f"--target={target.name}",
        "--grid=" + ",".join(map(str, grid)),
        f"--save={last}=out.npy",
    )
    tools.succeed("tile-run", "image", *flags, *words)
    return np.load(tools.folder / "out.npy").reshape(result.shape)


def integers(*shape):
    return np.random.default_rng(shape).integers(-3, 4, shape).astype("f2")


@pytest.mark.parametrize("shape", [(1, 100, 72, 64), (2, 260, 264, 200), (3, 130, 8, 8)], ids=str)
def test_matmul(tools, target, shape):
    batch, m, n, k = shape
    a, b, c = integers(batch, m, k), integers(k, n), np.full((batch, m, n), np.nan, "f4")
    grid = ct.cdiv(m, 128), ct.cdiv(n, 128), batch
    got = launch(tools, target, export_matmul(), grid, a, b, c)
    np.testing.assert_array_equal(got, a.astype("f4") @ b.astype("f4"))


def test_an_empty_operand_reads_as_zeros(tools, target):
    a, b, c = integers(1, 128, 64), integers(64, 128)[:0], np.ones((1, 128, 128), "f4")
    np.testing.assert_array_equal(launch(tools, target, export_matmul(), (1,), a, b, c), 0)


def test_a_stride_may_be_zero(tools, target):
    a, b = np.broadcast_to(integers(128, 64), (2, 128, 64)), integers(64, 128)
    got = launch(tools, target, export_matmul(), (1, 1, 2), a, b, np.ones((2, 128, 128), "f4"))
    np.testing.assert_array_equal(got, a.astype("f4") @ b.astype("f4"))


@pytest.mark.parametrize("at", [(1, 0), (0, 1), (2**25, 0), (0, 2**25), (0, 2**26), (2**25 - 1, 0)])
def test_a_tile_far_outside_is_zeros(tools, target, at):
    @ct.kernel
    def square(row, column, x, y):
        tile = ct.load(x, (row, column), (64, 64), padding_mode=ZERO)
        ct.store(y, (0, 0), ct.mma(tile, tile, ct.ones((64, 64), ct.float32)))

    index = compilation.ScalarConstraint(ct.int32)
    bytecode = export(
        kernel=square, constraints=[index, index, dense(ct.float16, 2), dense(ct.float32, 2)]
    )
    got = launch(tools, target, bytecode, (1,), *at, integers(64, 64), np.zeros((64, 64), "f4"))
    np.testing.assert_array_equal(got, 1)


def test_scalars_and_the_grid(tools, target):
    @ct.kernel
    def number(scale, negates, out):
        value = scale * (ct.bid(0) + 10 * ct.bid(1) + 100 * ct.bid(2)) + ct.num_blocks(1)
        ct.store(out, (ct.bid(0), ct.bid(1), ct.bid(2)), -value if negates else value)

    scalars = map(compilation.ScalarConstraint, (ct.float32, ct.bool_))
    bytecode = export(kernel=number, constraints=[*scalars, dense(ct.float32, 3)])
    got = launch(tools, target, bytecode, (2, 3, 8), 0.5, 1, np.zeros((2, 3, 8), "f4"))
    x, y, z = np.indices(got.shape)
    np.testing.assert_array_equal(got, -(0.5 * (x + 10 * y + 100 * z) + 3))


@pytest.mark.parametrize(
    ("gpu", "target_name", "most_shared"),
    [
        ("sm_75", "sm_75", 48),
        ("sm_87", "sm_86", 48),
        ("sm_90", "sm_90a", 227),
        ("sm_120", "sm_89", 48),
    ],
)
def test_an_image_needs_nothing_of_its_launcher(tools, gpu, target_name, most_shared):
    bytecode = export_matmul()
    ptx = assemble(tools, bytecode, gpu)
    assert f".target {target_name}" in ptx and ptx.endswith("\0")
    [(name, parameters)] = re.findall(r"\.entry (\w+)\((.*?)\)\s*\.reqntid", ptx, re.DOTALL)
    assert name.startswith("matmul_K") and name.encode() in bytecode
    assert parameters.count(".param") == 7 + 5 + 7
    [size] = re.findall(r"\.shared \.align \d+ \.b8 \S+\[(\d*)\]", ptx)
    assert 0 < int(size) <= most_shared << 10
    assert ("tensormap.replace" in ptx) == ("wgmma" in ptx) == (gpu == "sm_90")


def test_the_flags_that_cutile_passes(tools):
    flags = (
        "-O0",
        "--device-debug",
        "--lineinfo",
        "--remark-format=yaml",
        "--remarks=all",
        "--host-os=linux",
    )
    bytecode = export(
        kernel=matmul,
        constraints=[dense(ct.bfloat16, 3), dense(ct.bfloat16, 2), dense(ct.float32, 3)],
    )
    assemble(tools, bytecode, "sm_75", *flags, "--remarks-output-file=remarks.yaml")
    remarks = (tools.folder / "remarks.yaml").read_text()
    assert remarks.startswith("--- !Missed") and "have no bf16" in remarks and __file__ in remarks


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--gpu-name=sm_70"], "sm_75 or later, got 'sm_70'"),
        ([], "sm_75 or later, got ''"),
        (["--gpu-name=sm_90", "-O4"], "from 0 to 3, got 4"),
        (["--gpu-name=sm_90", "-l", "other.cubin"], "cannot link 'other.cubin'"),
        (["--gpu-name=sm_90", "--remarks-output-file=k"], "is the input"),
    ],
)
def test_wrong_flags(tools, flags, message):
    (tools.folder / "k").write_bytes(export())
    error = tools.fail("tile-iras", "k", "-o", "image", *flags)
    assert error.startswith("error: ") and message in error
    assert not (tools.folder / "image").exists()


@pytest.mark.parametrize("name", ["row.sums", "WARP_SZ"])
def test_a_name_that_ptx_lacks(tools, name):
    (tools.folder / "k").write_bytes(export(symbol=name))
    error = tools.fail("tile-iras", "k", "-o", "image", "--gpu-name=sm_80")
    assert f"a name that PTX allows a function, got '{name}'" in error


@pytest.fixture
def drive(tools):
    """Runs Python in a new process, in which cuTile finds our tileiras."""
    tools.succeed("tile-iras", "--install", "bin")
    paths = {
        "PATH": f"{tools.folder / 'bin'}:{os.environ['PATH']}",
        "PYTHONPATH": ":".join(sys.path),
    }
    environment = {**os.environ, **paths, "CUDA_TILE_CACHE_DIR": str(tools.folder / "cache")}

    def run(code):
        (tools.folder / "main.py").write_text(textwrap.dedent(code))
        result = subprocess.run(
            [sys.executable, "main.py"],
            cwd=tools.folder,
            env=environment,
            capture_output=True,
            text=True,
        )
        assert result.returncode == 0, result.stderr
        return result.stdout

    return run


def test_cutile_probes_and_compiles(tools, drive):
    printed = drive("""
        import cuda.tile as ct
        from cuda.tile import _compile, compilation
        from cutile.exporting import constrain, row_sums

        convention = compilation.CallingConvention.cutile_python_v2()
        signature = compilation.KernelSignature([constrain(2), constrain(1)], convention, "sums")
        options = {"gpu_code": "sm_90", "output_format": "cubin"}
        compilation.export_kernel(row_sums, [signature], "image", **options)
        print(_compile._get_max_supported_bytecode_version(".").as_string())
        print(_compile._get_compiler_version_string())
    """)
    assert re.match(r"13\.5\ntilec \S+ as tileiras, build [0-9a-f]{16}\n", printed)
    assert ".entry sums(" in (tools.folder / "image").read_text()


def test_the_probe_fails_for_a_newer_version(tools):
    bytecode = bytearray(export())
    bytecode[9] = 9
    (tools.folder / "k").write_bytes(bytecode)
    assert "got 13.9" in tools.fail("tile-iras", "k", "-o", "image", "--gpu-name", "sm_120")


def test_listing_versions(tools):
    assert tools.succeed("tile-iras", "--list-versions").split() == [f"13.{n}" for n in range(1, 6)]


def test_an_unknown_flag_is_no_call_for_help(tools):
    command = [tools.binaries / "tile-iras", "--hurry"]
    assert subprocess.run(command, capture_output=True).returncode == 1


@ct.kernel
def dependent(x):
    ct.grid_dependency_control_wait()
    ct.store(x, (0,), ct.load(x, (1,), (8,)))


def test_a_dependent_launch_waits_or_is_refused_as_cutile_can_read(tools):
    bytecode = export(kernel=dependent, constraints=[dense(ct.float32, 1)])
    assert "griddepcontrol.wait" in assemble(tools, bytecode, "sm_90")
    error = tools.fail("tile-iras", "k", "-o", "image", "--gpu-name=sm_100")
    message, place = ct._compile._parse_tileir_stderr(error)
    assert (place.filename, place.line) == (__file__, dependent._pyfunc.__code__.co_firstlineno + 2)
    assert message.endswith("dependent launch is not supported on GPUs after Hopper")


def test_a_list_of_arrays_compiles(tools):
    assert re.search(
        r"ld\.global.*st\.global", assemble(tools, export_a_list(), "sm_90"), re.DOTALL
    )


def test_installing_replaces_nothing_else(tools):
    for _ in range(2):
        assert "first on PATH" in tools.succeed("tile-iras", "--install", "bin")
    (tools.folder / "tileiras").write_text("another")
    assert "File exists" in tools.fail("tile-iras", "--install", ".")
    assert (tools.folder / "tileiras").read_text() == "another"


@pytest.mark.parametrize(("nvvm", "warns"), [("13.3.1", True), ("13.2.0", False)])
def test_installing_warns_of_pips_copy(tools, nvvm, warns):
    for name, version in {"cuda_tileiras": "13.3.0", "cuda_nvcc": "13.3.0", "nvvm": nvvm}.items():
        (folder := tools.folder / f"nvidia_{name}-{version}.dist-info").mkdir()
        (folder / "METADATA").write_text(f"Name: nvidia_{name}\nVersion: {version}\n")
    environment = {"PATH": os.path.dirname(sys.executable), "PYTHONPATH": tools.folder}
    command = [tools.binaries / "tile-iras", "--install", tools.folder / "bin"]
    result = subprocess.run(command, env=environment, capture_output=True, text=True, check=True)
    assert ("pip uninstall nvidia-cuda-tileiras" in result.stderr) == warns


@pytest.mark.skipif(not cuda_architecture(), reason="needs an NVIDIA GPU")
def test_launches_by_cutile_may_overlap(drive):
    pytest.importorskip("torch")
    drive("""
        import cuda.tile as ct
        import torch
        from cutile.test_iras import matmul

        def integers(*shape):
            return torch.randint(-3, 4, shape, dtype=torch.float16, device="cuda")

        streams, problems = [torch.cuda.Stream() for _ in range(8)], []
        for m in range(64, 2400, 16):
            a, b = integers(2, m, 2048), integers(2048, 1024 if m % 64 == 0 else 256)
            problems.append((a, b, torch.empty(2, m, b.shape[1], device="cuda")))
        torch.cuda.synchronize()
        for number, (a, b, c) in enumerate(problems * 4):
            grid = ct.cdiv(a.shape[1], 128), b.shape[1] // 128, 2
            ct.launch(streams[number % len(problems) % 8], grid, matmul, (a, b, c))
        torch.cuda.synchronize()
        assert all(torch.equal(c, a.float() @ b.float()) for a, b, c in problems)
    """)


@pytest.mark.skipif(not cuda_architecture(), reason="needs an NVIDIA GPU")
def test_lists_that_cutile_passes(drive):
    pytest.importorskip("torch")
    drive("""
        import cuda.tile as ct
        import torch

        @ct.kernel
        def square_each(xs, ys, last):
            for i in range(len(xs)):
                x = ct.load(xs[i], (0, 0), (64, 64), padding_mode=ct.PaddingMode.ZERO)
                ct.store(ys[i], (0, 0), ct.mma(x, x, ct.zeros((64, 64), ct.float32)))
            ct.store(last, (0, 0), ct.load(ys[len(ys) - 1], (0, 0), (64, 64)).transpose())

        xs = [torch.randint(-3, 4, (n, n), device="cuda").half() for n in (64, 7, 48)]
        ys = [torch.empty_like(x, dtype=torch.float32) for x in xs]
        last = torch.empty_like(ys[-1])
        ct.launch(torch.cuda.current_stream(), (1,), square_each, (xs, ys, last))
        assert all(torch.equal(y, x.float() @ x.float()) for x, y in zip(xs, ys))
        assert torch.equal(last, ys[-1].T)
    """)
