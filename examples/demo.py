"""Compiles matmul.mlir for a GPU and a CPU, then runs, checks and times it on what is here."""

import re
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import ml_dtypes
import numpy as np

PROJECT = Path(__file__).resolve().parents[1]
PROGRAM = PROJECT / "examples" / "matmul.mlir"
BUILD = PROJECT / "build"

# The size of the matrices on each target, and how many launches to time.
RUNS = {"cpu": (2048, 20), "cuda": (4096, 100)}
# Rounding the result to bf16 alone costs about 0.0017.
TOLERANCE = 2.0**-8


def call(tool: str, *words: str | Path, folder: str | Path) -> str:
    command = [BUILD / "bin" / tool, PROGRAM, *words]
    return subprocess.run(command, cwd=folder, check=True, text=True, capture_output=True).stdout


def compile_for(target: str, emit: str, suffix: str) -> None:
    name = f"matmul.{suffix}"
    call("tile-translate", f"--target={target}", f"--emit={emit}", "-o", name, folder=BUILD)
    print(f"  {target:7} build/{name}, {(BUILD / name).stat().st_size} bytes")


def run_on(target: str, folder: str) -> None:
    size, launches = RUNS[target]
    shape = (2, size, size)
    a, b = np.random.default_rng().standard_normal(shape).astype(ml_dtypes.bfloat16)
    np.save(f"{folder}/a.npy", a)
    np.save(f"{folder}/b.npy", b)
    tile = re.findall(r"ceil\([MN] / (\d+)\)", PROGRAM.read_text())
    grid = ",".join(str(-(-size // int(extent))) for extent in tile)
    words = [f"--target={target}", f"--grid={grid}", f"--repeat={launches}", "--save=c=c.npy"]
    report = call("tile-run", *words, "a.npy", "b.npy", f"zeros:{size}x{size}", folder=folder)

    expected = a.astype(np.float64) @ b.astype(np.float64)
    c = np.load(f"{folder}/c.npy").view(ml_dtypes.bfloat16).astype(np.float64)
    error = np.linalg.norm(c - expected) / np.linalg.norm(expected)
    if not error < TOLERANCE:
        sys.exit(f"error: the result on {target} is wrong: relative error {error:.1e}")
    milliseconds = float(report.split()[0])
    print(
        f"  {target:7} {size} x {size} x {size}: right (relative error {error:.1e} from float64), "
        f"{milliseconds:.3f} ms, {2 * size**3 / milliseconds / 1e9:.3g} TFLOP/s"
    )


def main() -> None:
    print(f"Compiling {PROGRAM.relative_to(PROJECT)}")
    compile_for("sm_90a", "ptx", "ptx")
    compile_for("cpu", "obj", "o")
    print("Running it")
    with TemporaryDirectory() as folder:
        run_on("cpu", folder)
        try:
            run_on("cuda", folder)
        except subprocess.CalledProcessError as failure:
            if "NVIDIA driver" not in failure.stderr:
                raise
            print("  cuda    not run: this machine has no usable NVIDIA GPU")


if __name__ == "__main__":
    try:
        main()
    except subprocess.CalledProcessError as failure:
        sys.exit(failure.stderr.strip() or str(failure))
