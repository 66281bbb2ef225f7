"""The rule language: what its parts mean, and the mistakes that it reports."""

import random
import re

import pytest
from building import INPUTS, build, require_tile_cc, run

from harness import PROJECT

PROGRAM = """
llvm.func @work(i32)
llvm.func @f(%n: i32) {
  omp.parallel num_threads(%n : i32) {
    llvm.call @work(%n) : (i32) -> ()
    omp.terminator
  }
  llvm.return
}
"""


def in_rule(statements):
    return f"rule parallel(num_threads) {{ {statements} }}"


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ("@rul parallel() {}", "expected include, link, extern, def, replace or rule, got 'rul'"),
        ("rule parallel() {@", "expected '}', got the end"),
        ('link @"unended', "expected a string in quotes"),
        ('@include "missing.rules"', "cannot read 'missing.rules'"),
        ("extern f(@int)", "expected one of the types i8, i16"),
        ("extern f(..., @i32)", "expected nothing after '...'"),
        ("extern f() def @f() {}", "'f' is already defined in this file"),
        ("def @body() {}", "'body' is built in"),
        ("rule @sections() {}", "expected one of the constructs parallel, loop"),
        ("rule loop(@num_threads) {}", "expected a clause of 'loop' (schedule chunk"),
        ("rule barrier() { @wait() }", "no 'def' or 'extern' declares 'wait'"),
        ("rule barrier() { let a = @count }", "unknown name 'count'"),
        ("rule barrier() { @return 1 }", "'return' can only end a 'def'"),
        ("rule barrier() { @outline f() {} }", "only a rule for 'parallel' or 'task' can outline"),
        ("rule task() { outline f(@captures) {} }", "unknown name 'captures'"),
        ("extern f(i32) def g() { @f() }", "expected 1 arguments for 'f', got 0"),
        ("def f() { let a = 1 @a = 2 }", "expected a name that 'var' declares"),
        ("def f(a) { var @a = 1 }", "the name 'a' is already in use"),
        ("def f() { if 1 { let a = 1 } return @a }", "unknown name 'a'"),
        ("def f() { return @9223372036854775808 }", "a 64-bit integer"),
        ("rule @parallel(num_threads) {}", "leaves out the construct's"),
        ("rule parallel(num_threads) when num_threads @> 1 {}", "known at compile time"),
        (in_rule("body() @body()"), "has already been placed"),
        (in_rule("@run(0, 1)"), "'run' does not apply"),
        (in_rule("@atomically()"), "'atomically' does not apply"),
        (in_rule("outline f() { @body() } f()"), "an outlined body needs 'captures'"),
        (
            in_rule("outline f(p: ptr) { if p { unpack(p) } @body() } f(null)"),
            "an outlined body needs",
        ),
        (in_rule("outline f() { let a = @num_threads } f()"), "which is computed outside it"),
        (in_rule("outline f(p: ptr) { @pack(p) } f(null)"), "only outside 'outline'"),
        (in_rule("outline f(a: i32) {} @f()"), "expected 1 arguments, got 0"),
        (in_rule("@outline f(captures) { body() }"), "'f' is never called or passed"),
        (
            "rule @parallel(num_threads) { outline f(p: ptr) { unpack(p) body() } f(null) }",
            "not packed",
        ),
        (in_rule("pack(@1)"), "expected a pointer"),
        (in_rule("var a = @null"), "expected an integer"),
        (in_rule("let a = 1 @/ 0"), "division by zero"),
        (in_rule('let a = "a" == @1'), "expected a string"),
        (in_rule("let a = stack(@num_threads)"), "a size known at compile time"),
        (in_rule("let a = record(i32, @num_threads)"), "a constant integer"),
        (in_rule('let a = @shared("work", 8)'), "already has another use"),
        (in_rule("g()") + " def g() { @g() }", "expands without end"),
    ],
)
def test_mistake(tools, rules, message):
    """An @ marks where the error must point."""
    (tools.folder / "bad.rules").write_text("# A comment.\n" + rules.replace("@", ""))
    (tools.folder / "program.mlir").write_text(PROGRAM)
    error = tools.fail("tile-opt", "program.mlir", "--omp-runtime=bad.rules")
    assert error.startswith(f"bad.rules:2:{rules.index('@') + 1}: error: ")
    assert message in error


@pytest.mark.parametrize("nested", ["(" * 10**5, "1 + " * 10**5, "-" * 10**5], ids="(+-")
def test_deep_nesting(tools, nested):
    (tools.folder / "bad.rules").write_text("def f() { return " + nested)
    (tools.folder / "program.mlir").write_text(PROGRAM)
    assert "nested more than" in tools.fail("tile-opt", "program.mlir", "--omp-runtime=bad.rules")


@pytest.mark.parametrize("runtime", ["libomp", "libgomp", "pool", "pmsis"])
def test_damaged_rules_compile_or_get_an_error(tools, runtime):
    require_tile_cc(tools)
    tools.succeed("tile-cc", INPUTS / "constructs.c", "--emit-mlir", "-o", "program.mlir")
    text = re.sub(r"#.*", "", (PROJECT / "runtimes" / f"{runtime}.rules").read_text())
    tokens = re.findall(r'"[^"]*"|\w+|\.\.\.|->|[=!<>]=|&&|\|\||\S', text)
    names = [at for at, token in enumerate(tokens) if at > tokens.index("def") and token.isalnum()]
    choices = random.Random(0)
    for _ in range(15):
        damaged = tokens.copy()
        damaged[choices.choice(names)] = choices.choice(["null", "i8", "0", '"a"', "body()"])
        (tools.folder / "bad.rules").write_text(" ".join(damaged))
        result = tools.call("tile-opt", "program.mlir", "--omp-runtime=bad.rules", "-o", "out")
        assert result.returncode == result.stderr.count("error: ") <= 1, result.stderr
        assert not result.returncode or re.match(r"\S+:\d+:\d+: error", result.stderr)


def test_meaning(tools):
    (tools.folder / "parts").mkdir()
    (tools.folder / "parts" / "base.rules").write_text("""
        include "../main.rules"
        def greeting() { return "overridden" }
        rule barrier() { printf("overridden") }
        rule taskwait() { printf(greeting() + " ") }
    """)
    (tools.folder / "main.rules").write_text("""
        include "parts/base.rules"
        extern printf(ptr, ...) -> i32
        def greeting() { return "hello" }
        def show(value) { printf("%ld ", value) return value }
        replace compute(a) {
          var sum: i8 = 0
          var turn = a
          while turn > 0 && show(turn) != 2 { sum = sum + 100 turn = turn - 1 }
          let pair = record(i16, -2, i16, 0x10)
          store(i32, shared("cell", 8) + 4, load(i16, pair) * load(i16, pair + 2))
          show(load(i32, shared("cell", 8) + 4))
          show(1 + 2 * 3 - -7 / 2 % 2)
          show(!a || null == &sum || select(a < 0, false, pointer_bytes == 8))
          return sum
        }
        rule barrier() when 1 > 2 { printf("unguarded") }
        rule barrier() { printf("barrier ") }
    """)
    (tools.folder / "main.c").write_text("""
        int compute(int), printf(const char *, ...);
        int main(int argc, char **argv) {
        #pragma omp barrier
        #pragma omp taskwait
          printf("%d", compute(argc + 3));
        }
    """)
    printed = run(build(tools, "main.c", "main.rules")).stdout
    assert printed == "barrier hello 4 3 2 -32 8 1 -56"


def test_engine_is_small():
    files = [path for path in PROJECT.glob("[il]*/**/OpenMPToRuntime/*") if path.suffix != ".txt"]
    sharing = ["ExpandSharing.cpp", "Utils.cpp"]
    files += [PROJECT / "lib/Dialect/OpenMP/Transforms" / name for name in sharing]
    files += PROJECT.glob("runtimes/*.rules")
    assert sum(len(path.read_text().splitlines()) for path in files) < 3000
