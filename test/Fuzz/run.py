"""Runs libFuzzer on each of our parsers, starting from valid inputs. Arguments: BUILD SECONDS."""

import io
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np

PROJECT = Path(__file__).resolve().parents[2]


def make_arrays():
    for dtype, version in [("<f4", (1, 0)), (">i8", (2, 0)), ("?", (3, 0)), ("V2", (1, 0))]:
        for array in (np.zeros((2, 3), dtype, "F"), np.zeros((), dtype)):
            np.lib.format.write_array(stream := io.BytesIO(), array, version)
            yield stream.getvalue()


def make_bytecodes(build):
    """All that the tests of cuTile kernels import."""
    folder = build / "bytecodes"
    command = [sys.executable, "-m", "pytest", "-q", PROJECT / "test" / "python" / "cutile"]
    command += ["--targets=interp", f"--tools={build / 'bin'}", f"--keep-bytecode={folder}"]
    command += ["-o", f"pythonpath={build / 'python'}"]
    settings = {"LD_PRELOAD": str(build / "libasan.so")}
    settings["ASAN_OPTIONS"] = os.environ.get("ASAN_OPTIONS", "") + ":detect_leaks=0"
    subprocess.run(command, env=os.environ | settings, stdout=subprocess.DEVNULL, check=True)
    return [path.read_bytes() for path in folder.iterdir()]


def make_seeds(build):
    def translate(example, *flags):
        command = [build / "bin" / "tile-translate", PROJECT / "examples" / example, *flags]
        return subprocess.run(command, capture_output=True, check=True).stdout

    codes = [translate("vector_add.mlir", "--target=sm_75")]
    codes += [translate("matmul.mlir", f"--target={chip}") for chip in ("sm_80", "sm_90a")]
    lists = [re.search(rb"description\[\d+\] = \{(.*?)\}", code, re.DOTALL)[1] for code in codes]
    # One instruction of each kind, so that a mutation is likely to hit what is rare.
    for code in codes[:]:
        lines = {(line.split() or [line])[0]: line for line in reversed(code.splitlines())}
        kept = [x for x in code.splitlines() if not re.match(rb"\t[a-z]", x) or x in lines.values()]
        codes.append(b"\n".join(x for x in kept if not x.startswith(b"\t.loc")))
    if shutil.which("ptxas"):
        codes.append(translate("vector_add.mlir", "--target=sm_80", "--emit=cubin"))
    manual = "".join(page.read_text() for page in PROJECT.glob("docs/*-dialect.md"))
    return {
        "array": make_arrays(),
        "argument": [b"-0x7f", b"1.5e-3", b"true", b"1,::-2,1:", b"-1].T[3:1:-1, :"],
        "description": [bytes(map(int, numbers.split(b","))).rstrip(b"\0") for numbers in lists],
        "artifact": [codes[0], *codes[3:]],
        "program": [text.encode() for text in re.findall(r"```mlir\n(.*?)```", manual, re.DOTALL)],
        "machine": [(PROJECT / "examples/nested/cluster.json").read_bytes()],
        "tileir": make_bytecodes(build),
    }


def main(build, seconds):
    failed = False
    for parser, seeds in make_seeds(build).items():
        corpus = build / "corpus" / parser
        corpus.mkdir(parents=True, exist_ok=True)
        for number, seed in enumerate(seeds):
            (corpus / f"seed{number}").write_bytes(seed)
        command = [build / "bin" / "tile-fuzz", f"--{parser}", corpus, "-close_fd_mask=2"]
        command += [f"-max_total_time={seconds}", "-timeout=20", f"-artifact_prefix={corpus}-"]
        # libFuzzer links the C++ library ahead of ASan's, which must come first.
        command = ["env", f"LD_PRELOAD={build / 'libasan.so'}", *command]
        result = subprocess.run(command, capture_output=True, text=True, errors="replace")
        lines = result.stderr.splitlines()
        print(f"{parser}:", *lines[-60 if result.returncode else -1 :], sep="\n  ", flush=True)
        failed |= result.returncode != 0
    return failed


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]).resolve(), int(sys.argv[2])))
