"""Tile kernels under each runtime. `pytest --omp-runtime` puts every other test under one."""

import os
import subprocess

import numpy as np
import pytest
import test_dots
from building import LIBRARIES, RUNTIMES, THREADS, find_threading_libraries, run

from harness import EXAMPLES, PROJECT, Target, cdiv, check_equal, output, random
from launch.launching import run_python


def preload(tools, runtime):
    shim = tools.pmsis_on_host if runtime == "pmsis" else ""
    return f"{os.environ.get('LD_PRELOAD', '')} {shim}"


@pytest.mark.parametrize("ahead_of_time", [False, True])
@pytest.mark.parametrize("runtime", [*RUNTIMES, "upstream"])
def test_product(tools, runtime, ahead_of_time):
    size, tile = 400, (32, 48, 64)
    a, b = (random("f32", (size, size), limit=3) for _ in range(2))
    for threads in THREADS:
        settings = [f"OMP_NUM_THREADS={threads}", "OMP_WAIT_POLICY=passive"]
        settings += [f"LD_PRELOAD={preload(tools, runtime)}", "LD_DEBUG=files"]
        settings += [f"LD_DEBUG_OUTPUT=loaded{threads}"]
        target = Target("cpu", tools, {"omp-runtime": runtime}, ["env", *settings])
        target.ahead_of_time = ahead_of_time
        out, grid = output("f32", (size, size)), (cdiv(size, tile[0]), cdiv(size, tile[1]))
        target.run(test_dots.matmul_kernel(tile, "f32"), a, b, out, grid=grid)
        check_equal(out, a.f64 @ b.f64)
        log = "".join(path.read_text() for path in tools.folder.glob(f"loaded{threads}.*"))
        assert find_threading_libraries(log) == LIBRARIES.get(runtime, {"libomp"})


@pytest.mark.parametrize("runtime", ["", "libomp", "libgomp", "pool"])
@pytest.mark.parametrize("loaded", ["", "libomp.so.5", "libgomp.so.1"])
def test_python_before_and_after_a_fork(tmp_path, runtime, loaded):
    script = f"""
        import ctypes, os, re, numpy as np
        if "{loaded}":
            ctypes.CDLL("{loaded}")
        from tilec import ops

        def count_threads_of_a_sum():
            before = len(os.listdir("/proc/self/task"))
            assert (ops.sum(np.ones((32768, 64), "f4"), tile=(1, 64)) == 64).all()
            return len(os.listdir("/proc/self/task")) - before + 1

        assert count_threads_of_a_sum() == 3
        print(*set(re.findall(r"/(libg?omp)\\.so", open("/proc/self/maps").read())), flush=True)
        if not os.fork():
            os._exit(count_threads_of_a_sum())
        assert os.waitstatus_to_exitcode(os.wait()[1]) == 3
    """
    settings = {"TILEC_TARGET": "cpu", "TILEC_OMP_RUNTIME": runtime, "OMP_NUM_THREADS": "3"}
    present = loaded.partition(".")[0]
    expected = {present, runtime or present or "libomp"} - {"", "pool"}
    assert set(run_python(tmp_path, script, **settings).split()) == expected


def test_import_after_a_fork(tmp_path):
    """The parent's libgomp has threads, which the child lacks."""
    script = """
        import ctypes, os, signal, numpy as np
        gomp = ctypes.CDLL("libgomp.so.1")
        gomp.GOMP_parallel(ctypes.CDLL(None).getpid, None, 3, 0)
        if not os.fork():
            signal.alarm(120)
            from tilec import ops
            os._exit(int(ops.sum(np.ones((32768, 64), "f4"), tile=(1, 64)).min()))
        assert os.waitstatus_to_exitcode(os.wait()[1]) == 64
    """
    run_python(tmp_path, script, TILEC_TARGET="cpu", OMP_NUM_THREADS="3")


def test_python_rereads_a_rule_file(tmp_path):
    script = """
        import numpy as np, tilec
        from tilec import ops
        try:
            print(ops.sum(np.ones((2, 64), "f4")).sum())
        except tilec.TileCompilerExecutionError as error:
            print(error)
    """
    rules = tmp_path / "own.rules"
    settings = {"TILEC_OMP_RUNTIME": str(rules), "TILEC_CACHE_DIR": str(tmp_path / "cache")}
    rules.write_text('include "pool"')
    assert run_python(tmp_path, script, TILEC_TARGET="cpu", **settings).strip() == "128.0"
    rules.write_text("\nnonsense")
    error = run_python(tmp_path, script, TILEC_TARGET="cpu", **settings)
    assert "own.rules" in error
    assert "got 'nonsense'" in error


def test_object_for_the_pool_needs_only_libc(tools):
    source = PROJECT / "test" / "Target" / "CPU" / "Inputs"
    flags = [source / "kernels.mlir", "--target=cpu", "--omp-runtime=pool"]
    tools.succeed("tile-translate", *flags, "-o", "kernels.o")
    tools.succeed("tile-translate", *flags, "--emit=header", "-o", "kernels.h")
    assert "Link with its object and -ltile_pool" in (tools.folder / "kernels.h").read_text()
    pool = tools.binaries.parent / "lib" / "libtile_pool.a"
    command = ["clang-22", "-I.", source / "caller.c", "kernels.o", pool, "-o", "caller"]
    subprocess.run(command, cwd=tools.folder, check=True)
    result = run(tools.folder / "caller", threads=7, LD_DEBUG="files")
    assert "30303 blocks ran once" in result.stdout
    assert not find_threading_libraries(result.stderr)


@pytest.mark.parametrize(
    ("runtime", "expected"), [("libomp", None), ("libgomp", "GOMP_parallel"), ("pool", "tilePool")]
)
def test_exported_bundle(tmp_path, runtime, expected):
    import tilec as ct
    from launch.launching import scale_function

    x = np.ones(8, "f4")
    kernels = {"scale": (ct.kernel(scale_function), (x, x, 2.0))}
    ct.export(tmp_path / "kernels.o", kernels, ["cpu:native"], omp_runtime=runtime)
    needed = subprocess.check_output(["llvm-nm-22", "-u", tmp_path / "kernels.o"], text=True)
    assert expected in needed if expected else "omp" not in needed.lower()


def test_runtime_is_only_for_cpus(tools):
    words = [EXAMPLES / "vector_add.mlir", "--target=sm_80", "--omp-runtime=pool"]
    assert "expected --target=cpu beside --omp-runtime" in tools.fail("tile-translate", *words)


@pytest.mark.parametrize("runtime", [*RUNTIMES, "upstream"])
def test_tasks_and_barriers(tools, runtime):
    barriers = PROJECT / "test" / "Compiler" / "Inputs" / "barriers.mlir"
    for threads in THREADS:
        settings = [f"OMP_NUM_THREADS={threads}", "OMP_WAIT_POLICY=passive"]
        prefix = ["env", *settings, f"LD_PRELOAD={preload(tools, runtime)}"]
        words = ["tile-run", "--target=cpu", f"--omp-runtime={runtime}", "--print=0", "--grid=5"]
        tree = tools.succeed(*words, EXAMPLES / "spawn_tree.mlir", "zeros:1", 14, prefix=prefix)
        assert f"[{5 << 14 + 5}]" in tree
        assert "[1, 2, 3, 4, 0]" in tools.succeed(*words, barriers, "zeros:5", prefix=prefix)


@pytest.mark.parametrize("loaded", ["libomp.so.5", "libgomp.so.1"])
def test_tasks_before_and_after_a_fork(tmp_path, loaded):
    script = f"""
        import ctypes, os, numpy as np
        ctypes.CDLL("{loaded}")
        import tilec as ct

        @ct.kernel
        def tree(count, depth):
            ct.atomic_add(count, 0, 1)
            if depth:
                ct.spawn(tree, (2,), (count, depth - 1))

        def count_nodes():
            count = np.zeros(1, "i4")
            ct.launch(None, (1,), tree, (count, 15))
            return count[0]

        assert count_nodes() == 2**16 - 1
        if not os.fork():
            os._exit(int(count_nodes() != 2**16 - 1))
        assert os.wait()[1] == 0
    """
    run_python(tmp_path, script, TILEC_TARGET="cpu", OMP_NUM_THREADS="3")
