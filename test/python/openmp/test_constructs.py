"""Each OpenMP construct, under each runtime."""

import re
import subprocess

import pytest
from building import (
    INPUTS,
    LIBRARIES,
    RUNTIMES,
    THREADS,
    build,
    build_with_clang,
    find_threading_libraries,
    list_tests,
    require_tile_cc,
    run,
)

from harness import PROJECT, Tools

SOURCE = INPUTS / "constructs.c"
CONSTRUCTS = list_tests(SOURCE)


def check(program, constructs, threads):
    result = run(program, *constructs, threads=threads)
    expected = [f"{threads} threads", *(f"{name} passed" for name in constructs)]
    assert (result.stdout.splitlines(), result.returncode) == (expected, 0)


@pytest.fixture(scope="module", params=RUNTIMES)
def built(request, tmp_path_factory):
    tools = Tools(request.config.getoption("tools").resolve(), tmp_path_factory.mktemp("built"))
    return request.param, build(tools, SOURCE, request.param)


@pytest.mark.parametrize("construct", CONSTRUCTS)
def test_construct(built, construct):
    for threads in THREADS:
        check(built[1], [construct], threads)


def test_loaded_library(built):
    runtime, program = built
    log = run(program, "parallel", LD_DEBUG="files").stderr
    assert find_threading_libraries(log) == LIBRARIES[runtime]


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_unoptimized(tools, runtime):
    check(build(tools, SOURCE, runtime, "-O0"), CONSTRUCTS, 3)


@pytest.mark.parametrize("threads", THREADS)
def test_oracles_agree(tools, threads):
    """The same checks hold under Clang, and under MLIR's own translation of our front end's IR."""
    check(build_with_clang(tools, SOURCE), CONSTRUCTS, threads)
    check(build(tools, SOURCE, "upstream"), CONSTRUCTS, threads)


@pytest.mark.parametrize("source", ["constructs.c", "language.c"])
def test_pmsis_for_rv32(tools, source):
    require_tile_cc(tools)
    flags = ["--omp-runtime=pmsis", "--triple=riscv32-unknown-elf", "-c", "-o", "code.o"]
    tools.succeed("tile-cc", INPUTS / source, "-Wno-everything", *flags)
    command = ["llvm-readelf-22", "--file-header", "--arch-specific", "--symbols", "code.o"]
    text = subprocess.check_output(command, cwd=tools.folder, text=True)
    assert re.search(r"Class: +ELF32", text)
    assert re.search(r"Machine: +RISC-V", text)
    assert re.search(r"Value: rv32i2p1_m2p0_c2p0_z", text)
    # Beside the shim and libc, only the arithmetic that the cores lack.
    needed = set(re.findall(r"UND (\S+)", text))
    allowed = r"tilePmsis\w+|printf|puts|strcmp|sqrt|mem\w+|__\w*([sd]f\w*|di3)"
    assert not {name for name in needed if not re.fullmatch(allowed, name)}
    assert ("tilePmsisFork" in needed) == (source == "constructs.c")


def test_fifth_runtime_from_the_manual(tools):
    page = (PROJECT / "docs" / "openmp-rules.md").read_text()
    [rules] = re.findall(r"```\n(# pthreads.rules.*?)```", page, re.DOTALL)
    assert len(rules.splitlines()) < 60
    (tools.folder / "pthreads.rules").write_text(rules)
    program = build(tools, SOURCE, "pthreads.rules")
    check(program, CONSTRUCTS, 4)
    assert not find_threading_libraries(run(program, "parallel", LD_DEBUG="files").stderr)


@pytest.mark.parametrize("runtime", ["libomp", "libgomp"])
def test_clauses_of_full_runtimes(tools, runtime):
    (tools.folder / "main.c").write_text("""
        #include <omp.h>
        #include <stdio.h>
        int main(void) {
          int owners[12], is_final = 0;
        #pragma omp parallel for schedule(runtime)
          for (int i = 0; i < 12; ++i) owners[i] = omp_get_thread_num();
        #pragma omp parallel proc_bind(close)
        #pragma omp single
        #pragma omp task final(1) untied mergeable priority(2)
          is_final = omp_in_final();
          for (int i = 0; i < 12; ++i) printf("%d", owners[i]);
          printf(" %d", is_final);
        }
    """)
    result = run(build(tools, "main.c", runtime), threads=3, OMP_SCHEDULE="static,2")
    assert result.stdout == "001122001122 1"


@pytest.mark.parametrize("runtime", ["libomp", "libgomp", "pool"])
def test_tasks_run_side_by_side(tools, runtime):
    """Each waits for the other, so running one at once would never end."""
    (tools.folder / "main.c").write_text("""
        int main(void) {
          int arrived = 0;
        #pragma omp parallel
        #pragma omp single
          for (int i = 0; i < 2; ++i)
        #pragma omp task
          {
        #pragma omp atomic
            arrived++;
            for (int seen = 0; seen < 2;)
        #pragma omp atomic read
              seen = arrived;
          }
          return 40 + arrived;
        }
    """)
    assert run(build(tools, "main.c", runtime)).returncode == 42
