"""The C that tile-cc takes, the C that it refuses, and the route from Fortran."""

import re
import shutil
import subprocess

import pytest
from building import (
    INPUTS,
    RUNTIMES,
    THREADS,
    build,
    build_with_clang,
    list_tests,
    require_tile_cc,
    run,
)

from harness import PROJECT


@pytest.fixture(autouse=True)
def tile_cc(tools):
    require_tile_cc(tools)


@pytest.mark.parametrize("compiler", ["-O0", "-O2", "-march=native", "clang"])
def test_language(tools, compiler):
    source = INPUTS / "language.c"
    if compiler == "clang":
        program = build_with_clang(tools, source)
    else:
        program = build(tools, source, "pool", compiler, "-Wno-everything")
    names = list_tests(source)
    assert run(program, *names).stdout.splitlines() == [f"{name} passed" for name in names]


def test_several_files_and_system_headers(tools):
    (tools.folder / "main.c").write_text("""
        #include <assert.h>
        #include <math.h>
        #include <omp.h>
        #include <stdio.h>
        #include <stdlib.h>
        #include <string.h>
        extern int calls;
        void count(void);
        int main(void) {
          double start = omp_get_wtime();
          int threads;
          sscanf("5", "%d", &threads);
          omp_set_num_threads(threads);
        #pragma omp parallel
          count();
          assert(omp_get_wtime() >= start);
          fprintf(stderr, "%d %g", calls, fmax(SCALE, M_PI));
        }
    """)
    (tools.folder / "count.c").write_text("""
        int calls;
        void count(void) {
        #pragma omp critical(count)
          ++calls;
        }
    """)
    tools.succeed("tile-cc", "-c", "count.c", "--omp-runtime=pool")
    assert run(build(tools, "main.c", "pool", "count.o", "-DSCALE=4.5")).stderr == "5 4.5"


def test_embed_is_refused(tools):
    (tools.folder / "data").write_text("ABCD")
    (tools.folder / "bad.c").write_text('int all[] = {\n#embed "data"\n, 7};')
    assert "'#embed' is not supported" in tools.fail("tile-cc", "-c", "-std=c23", "bad.c")


@pytest.mark.parametrize("runtime", ["libomp", "libgomp", "pool"])
def test_regions_keep_their_own_settings_and_frames(tools, runtime):
    (tools.folder / "main.c").write_text("""
        #include <omp.h>
        #include <stdio.h>
        #define LARGE { volatile char large[5 << 20]; large[0] = large[sizeof large - 1] = 1; }
        int main(void) {
          int inside = 0;
        #pragma omp parallel
          omp_set_num_threads(5);
        #pragma omp parallel
        #pragma omp master
          inside = omp_get_max_threads();
          printf("%d %d", inside, omp_get_max_threads());
        #pragma omp parallel num_threads(1)
          { LARGE LARGE }
        #pragma omp parallel num_threads(1)
          LARGE
        }
    """)
    result = run(build(tools, "main.c", runtime), threads=3)
    assert (result.stdout, result.returncode) == ("3 3", 0)


LOOP = "\nfor (int i = 0; i < n; ++i) n += 0;"


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("goto end; end:;", "'goto' or its label is not supported"),
        ('__asm__("nop");', "inline assembly is not supported"),
        ("long double x = n;", "a value of type 'long double'"),
        ("_Complex float x = n;", "a value of type '_Complex float'"),
        ("_Atomic int x = n;", "a value of type '_Atomic(int)'"),
        ("struct { int a : 3; } s; s.a = n;", "a bit-field"),
        ("struct S { int a; } s; void g(struct S); g(s);", "a value of type 'struct S'"),
        ("struct S { int a; } g(void); n = g().a;", "this expression of type 'struct S'"),
        ("static _Thread_local int x; x = n;", "a thread-local"),
        ("n = __builtin_popcount(n);", "the built-in '__builtin_popcount'"),
        ("void g(int *); int x __attribute__((cleanup(g)));", "the attribute 'cleanup'"),
        ("switch (n) { case 1 ... 3:; }", "a range of cases"),
        ("p = __builtin_alloca(n);", "the built-in '__builtin_alloca'"),
        ("n = __builtin_powi(2, n);", "the built-in '__builtin_powi'"),
        ("static int x __attribute__((used)); n = x;", "the attribute 'used'"),
        ("n = undeclared;", "use of undeclared identifier"),
        ("#pragma omp sections\n{;}", "the directive 'sections'"),
        ("#pragma omp simd" + LOOP, "the directive 'simd'"),
        ("#pragma omp flush", "the directive 'flush'"),
        ("#pragma omp parallel nonsense\n;", "extra tokens"),
        ("#pragma omp for ordered" + LOOP, "the clause 'ordered'"),
        ("#pragma omp parallel for lastprivate(p)" + LOOP, "the clause 'lastprivate'"),
        ("#pragma omp task depend(in : n)\n;", "the clause 'depend'"),
        ("#pragma omp parallel reduction(+ : p[0:2])\n;", "an array section"),
        (
            "#pragma omp for collapse(2)\nfor (int i = 0; i < n; ++i) for (int j = 0; j < i; ++j);",
            "bounds depend on another",
        ),
        (
            "#pragma omp for schedule(runtime)" + LOOP,
            "no rule for 'loop' with schedule = \"runtime",
        ),
        ("#pragma omp parallel proc_bind(close)\n;", "no rule for 'parallel' with proc_bind"),
        ("#pragma omp task final(n)\n;", "no rule for 'task' with final"),
    ],
)
def test_refusal(tools, code, message):
    (tools.folder / "bad.c").write_text(f"void f(int n, int *p) {{\n{code}\n}}\n")
    error = tools.fail("tile-cc", "-c", "bad.c", "--omp-runtime=pool")
    assert error.startswith("bad.c:2:")
    assert message in error


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["missing.c"], "cannot read 'missing.c'"),
        (["main.cpp"], "expected a .c or .mlir file"),
        (["main.c", "-o", "main.c"], "is the input"),
        (["main.c", "-ffast-math"], "'-ffast-math' is not supported"),
        (["main.c", "-O4"], "expected -O0 to -O3"),
        (["main.c", "-c", "--triple=mips-linux"], "expected a triple"),
        (["main.c", "--triple=riscv32"], "cannot link for another processor"),
        (["main.c", "--omp-runtime=tbb"], "libomp, libgomp, pool, pmsis or a rule file"),
        (["other.mlir", "-c"], "expected only llvm and omp operations, got 'func.func'"),
    ],
)
def test_bad_command(tools, words, message):
    (tools.folder / "main.c").write_text("int main(void) {}")
    (tools.folder / "other.mlir").write_text("func.func private @f()")
    assert message in tools.fail("tile-cc", *words)


def test_failed_link_keeps_the_earlier_program(tools):
    (tools.folder / "main.c").write_text("int main(void) { return 7; }")
    program = build(tools, "main.c", "pool")
    (tools.folder / "main.c").write_text("int missing(void); int main(void) { return missing(); }")
    assert "linking failed" in tools.call("tile-cc", "main.c", "-o", program).stderr
    assert run(program).returncode == 7


@pytest.mark.skipif(not shutil.which("flang-22"), reason="needs flang")
@pytest.mark.parametrize("runtime", RUNTIMES)
def test_fortran(tools, runtime):
    def call(*command):
        subprocess.run(command, cwd=tools.folder, check=True)

    call("flang-22", "-fc1", "-fopenmp", "-emit-fir", INPUTS / "constructs.f90", "-o", "main.fir")
    fir_opt = shutil.which("fir-opt", path="/usr/lib/llvm-22/bin") or "fir-opt"
    manual = (PROJECT / "docs" / "openmp.md").read_text()
    [passes] = re.findall(r"--pass-pipeline='(.*?)'", manual, re.DOTALL)
    call(fir_opt, f"--pass-pipeline={passes}", "main.fir", "-o", "main.mlir")
    tools.succeed("tile-cc", "-c", "main.mlir", f"--omp-runtime={runtime}")
    library = {
        "libomp": "-l:libomp.so.5",
        "libgomp": "-l:libgomp.so.1",
        "pool": tools.binaries.parent / "lib" / "libtile_pool.a",
        "pmsis": tools.pmsis_on_host,
    }[runtime]
    call("flang-22", "main.o", library, "-o", "program")
    for threads in THREADS:
        printed = run(tools.folder / "program", threads=threads).stdout.split()
        expected = [500500, 1000, 167167, 166500, 166833, 3 * threads, 2 * threads, 1, 55, 4207, 12]
        assert list(map(int, printed)) == expected
