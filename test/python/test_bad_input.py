"""Bad input gets one error that names the fault, a status of 1, and changes no file."""

import os
import resource
import shutil
import signal

import numpy as np
import pytest

from harness import EXAMPLES

COMPILE_TARGETS = ("cpu", "sm_90a")
ADD = ("add.mlir", "--target=interp", "--grid=1")
ARRAYS = ("x.npy", "x.npy", "zeros:4")


@pytest.fixture(autouse=True)
def files(tools):
    shutil.copy(EXAMPLES / "vector_add.mlir", tools.folder / "add.mlir")
    np.save(tools.folder / "x.npy", np.arange(4, dtype=np.float32))
    (tools.folder / "old").write_text("what an earlier run left")


def kernel(*lines):
    return "\n".join(["tile.kernel @k(%x: !tile.view<?xf32>) {", *lines, "tile.return", "}"])


# The program, where its fault is, and a part of the message.
MALFORMED = {
    "prose": ("Dear compiler,", "1:1", "'Dear'"),
    "binary": ("\x01\x02\x03", "1:1", "unexpected character"),
    "cut short": (kernel()[:-2], "2:11", "expected"),
    "unknown operation": (kernel("tile.nonsense"), "2:1", "'tile.nonsense'"),
    "undefined value": (kernel("%y = arith.addf %z, %z : f32"), "2:17", "undeclared"),
    "wrong type": (kernel("%y = arith.addf %x, %x : f32"), "2:17", "different type"),
    "broken constraint": (kernel("%i = tile.block_id 3"), "2:6", "axis"),
    "two faults": (kernel("tile.block_id 3", "tile.block_id 4"), "2:1", "axis"),
}


@pytest.mark.parametrize("case", MALFORMED)
@pytest.mark.parametrize(
    "command",
    [
        ("tile-opt", "--mlir-print-op-on-diagnostic=false", "-o", "old"),
        ("tile-translate", "--target=cpu", "-o", "old"),
        ("tile-translate", "--target=sm_90a", "-o", "new"),
        ("tile-run", "x.npy", "--target=interp", "--grid=1", "--save=0=old"),
    ],
    ids=" ".join,
)
def test_malformed_program(tools, command, case):
    text, place, message = MALFORMED[case]
    (tools.folder / "bad.mlir").write_text(text)
    error = tools.fail(command[0], "bad.mlir", *command[1:])
    assert error.startswith(f"bad.mlir:{place}: error: ")
    assert message in error.splitlines()[0]


def test_program_rewritten_in_place(tools):
    words = ("add.mlir", "-o", "add.mlir")
    tools.succeed("tile-opt", *words, "--mlir-print-op-generic")
    assert '"tile.kernel"' in (tools.folder / "add.mlir").read_text()
    (tools.folder / "add.mlir").write_text("half a thought")
    tools.fail("tile-opt", *words)


@pytest.mark.parametrize("text", ["", "// Nothing\n", "func.func @f() { return }"])
def test_program_with_no_kernel(tools, text):
    (tools.folder / "none.mlir").write_text(text)
    errors = [tools.fail("tile-run", "none.mlir", "--target=interp", "--grid=1")]
    for target in COMPILE_TARGETS:
        errors.append(tools.fail("tile-translate", "none.mlir", f"--target={target}", "-o", "old"))
    for error in errors:
        assert error.startswith("none.mlir:1:1: error: ") and "kernel" in error


def test_truncated_bytecode(tools):
    tools.succeed("tile-opt", "add.mlir", "--emit-bytecode", "-o", "add.mlirbc")
    words = ("add.mlirbc", *ADD[1:], *ARRAYS, "--print=2")
    assert tools.succeed("tile-run", *words) == "[0, 2, 4, 6]\n"
    whole = (tools.folder / "add.mlirbc").read_bytes()
    for size in (4, len(whole) // 2, len(whole) - 1):
        (tools.folder / "add.mlirbc").write_bytes(whole[:size])
        assert "add.mlirbc" in tools.fail("tile-run", *words)


def test_damaged_bytecode(tools):
    tools.succeed("tile-opt", "add.mlir", "--emit-bytecode", "-o", "whole")
    whole, errors = (tools.folder / "whole").read_bytes(), ""
    for place in range(0, len(whole), 3):
        (tools.folder / "damaged").write_bytes(whole[:place] + b"\0" + whole[place + 1 :])
        result = tools.call("tile-opt", "damaged")
        assert result.returncode in (0, 1), (place, result.stderr)
        errors += result.stderr
    assert "cannot read 'damaged'" in errors


@pytest.mark.parametrize(("path", "reason"), [("absent", "No such file"), (".", "Is a directory")])
def test_unreadable_program(tools, path, reason):
    for command in [("tile-opt",), ("tile-translate", "--target=cpu"), ("tile-run", *ADD[1:])]:
        assert f"cannot read '{path}': {reason}" in tools.fail(*command, path)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--target=sm_13"], "'sm_13'"),
        (["--target=tpu"], "'tpu'"),
        (["--target="], "''"),
        (["--target=cpu", "--cpu=z80"], "'z80'"),
        (["--target=cpu", "--triple=abacus"], "'abacus'"),
        (["--target=cpu", "--emit=ptx"], "ptx"),
        (["--target=sm_80", "--emit=obj"], "obj"),
        (["--target=sm_80", "--cpu=znver4"], "expected --target=cpu beside --cpu"),
    ],
    ids=str,
)
def test_translate_for_unknown_target(tools, flags, message):
    assert message.lower() in tools.fail("tile-translate", "add.mlir", *flags, "-o", "old").lower()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--target=tpu"], "expected a target of interp, cpu, cuda or sim:ARCH, got 'tpu'"),
        (["--target=sim:sm_13"], "sm_13"),
        (["--target=cpu", "--cpu=z80"], "'z80'"),
        (["--seed=1"], "expected a sim target beside --seed, got 'interp'"),
        (["--grid=1,2,3,4"], "expected a grid of one to three sizes"),
        (["--grid=2x2"], "got '2x2'"),
        (["--grid=1,"], "got '1,'"),
        (["--grid=-1"], "no negative size"),
        (["--grid=65536,65536"], "at most 2147483647 blocks"),
        (["--kernel=sub"], "('vector_add'), got 'sub'"),
        (["--print=z"], "(x or 0, y or 1, out or 2), got 'z'"),
        (["--save=out"], "expected --save ARGUMENT=FILE"),
        (["x.npy"], "expected 3 arguments for vector_add(x, y, out), got 4"),
    ],
    ids=str,
)
def test_run_with_bad_flags(tools, flags, message):
    assert message in tools.fail("tile-run", *ADD, *ARRAYS, "--save=out=old", *flags)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["tile-run", *ADD, "--colour"], "--colour"),
        (["tile-run", "add.mlir", "--grid=1"], "--target"),
        (["tile-translate", "add.mlir", "--target=cpu", "--emit=wasm"], "wasm"),
        (["tile-opt", "add.mlir", "--tile-nonsense", "-o", "old"], "--tile-nonsense"),
    ],
    ids=str,
)
def test_command_line_that_does_not_parse(tools, words, message):
    result = tools.call(*words)
    assert (result.returncode, result.stdout) == (1, "")
    assert message in result.stderr.splitlines()[0]


WRITERS = {
    "tile-opt": lambda path: ("tile-opt", "add.mlir", "-o", path),
    "tile-translate": lambda path: ("tile-translate", "add.mlir", "--target=cpu", "-o", path),
    "tile-run": lambda path: ("tile-run", *ADD, "x.npy", "x.npy", "zeros:999", f"--save=2={path}"),
}


@pytest.mark.parametrize("tool", WRITERS)
@pytest.mark.parametrize(
    ("path", "reason"),
    [
        ("absent/out", "No such file or directory"),
        (".", "Is a directory"),
        ("old/out", "Not a directory"),
        ("/dev/full", "No space left on device"),
    ],
)
def test_unwritable_output(tools, tool, path, reason):
    assert f"cannot write '{path}': {reason}" in tools.fail(*WRITERS[tool](path))


@pytest.mark.parametrize("tool", WRITERS)
@pytest.mark.skipif(os.geteuid() == 0, reason="root can write any file")
def test_read_only_output(tools, tool):
    (tools.folder / "old").chmod(0o444)
    assert "cannot write 'old': Permission denied" in tools.fail(*WRITERS[tool]("old"))


@pytest.mark.parametrize("tool", WRITERS)
def test_write_that_fails_halfway(tools, tool):
    def limit_files():
        signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

    error = tools.fail(*WRITERS[tool]("old"), preexec_fn=limit_files)
    assert "cannot write 'old': File too large" in error


def test_one_unwritable_output_stops_them_all(tools):
    flags = ("--print=x", "--save=x=old", "--save=out=absent/out")
    assert "cannot write 'absent/out'" in tools.fail("tile-run", *ADD, *ARRAYS, *flags)


def test_output_never_replaces_another_input(tools):
    (tools.folder / "link").symlink_to("add.mlir")
    assert "is the input" in tools.fail(*WRITERS["tile-translate"]("link"))
    for path in ("link", "./x.npy"):
        assert f"will not save '2' over '{path}'" in tools.fail(*WRITERS["tile-run"](path))
    assert "will not save" in tools.fail("tile-run", *ADD, *ARRAYS, "--save=0=a", "--save=2=./a")


@pytest.mark.parametrize("tool", WRITERS)
def test_output_keeps_its_links_and_permissions(tools, tool):
    old, link = tools.folder / "old", tools.folder / "link"
    old.chmod(0o640)
    link.symlink_to("old")
    tools.succeed(*WRITERS[tool]("link"))
    tools.succeed(*WRITERS[tool]("new"))
    assert link.is_symlink() and old.stat().st_mode & 0o777 == 0o640
    assert old.read_bytes() == (tools.folder / "new").read_bytes()


def test_no_gpu(tools):
    # Hides the GPUs of a machine that has some.
    environment = {**os.environ, "CUDA_VISIBLE_DEVICES": ""}
    words = (*ADD, "--target=cuda", *ARRAYS, "--save=out=old")
    assert "NVIDIA driver" in tools.fail("tile-run", *words, env=environment)


@pytest.mark.parametrize(
    ("compiled_for", "run_on", "message"),
    [
        ("cpu", "interp", "expected tile IR for the interpreter"),
        ("cpu", "sim:sm_90a", "expected PTX or a cubin, got CPU code"),
        ("sm_90a", "cpu", "expected code for a CPU, got code for a GPU"),
        ("sm_90a", "sim:sm_80", "code for sm_90a on an sm_80 device"),
    ],
)
def test_artifact_for_another_target(tools, compiled_for, run_on, message):
    tools.succeed("tile-translate", "add.mlir", f"--target={compiled_for}", "-o", "code")
    assert message in tools.fail("tile-run", "code", f"--target={run_on}", "--grid=1", *ARRAYS)


@pytest.mark.parametrize(("compiled_for", "run_on"), [("cpu", "cpu"), ("sm_90a", "sim:sm_90a")])
def test_truncated_artifact(tools, compiled_for, run_on):
    tools.succeed("tile-translate", "add.mlir", f"--target={compiled_for}", "-o", "code")
    whole = (tools.folder / "code").read_bytes()
    for size in (200, len(whole) // 2, len(whole) - 40):
        (tools.folder / "code").write_bytes(whole[:size])
        error = tools.fail("tile-run", "code", f"--target={run_on}", "--grid=1", *ARRAYS)
        assert "cannot load 'code'" in error
