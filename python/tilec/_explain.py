"""What the compiler makes of a kernel."""

import json
import os
import re
import shutil
import subprocess
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

from tilec import _native
from tilec._compiler import Program
from tilec._cost import Cost
from tilec._errors import Position, TileCompilerExecutionError


@dataclass(frozen=True)
class Remark:
    """A decision of the compiler's, such as why it declined a fast path."""

    message: str
    # Innermost first.
    positions: tuple[Position, ...]

    def __str__(self) -> str:
        place = "".join(f"{each.file}:{each.line}: " for each in self.positions[:1])
        return place + self.message


@dataclass(frozen=True)
class Stage:
    """The IR after the pass `name`."""

    name: str
    ir: str = field(repr=False)


@dataclass(frozen=True)
class Explanation:
    """Printing it gives a summary; `stages` and `code` have the detail."""

    target: str
    # The front end's IR, then that after each pass which changed it.
    stages: tuple[Stage, ...]
    # PTX or assembly.
    code: str = field(repr=False)
    remarks: tuple[Remark, ...]
    # These four are for a GPU. Registers and spills are known only where ptxas is installed.
    threads: int | None = None
    shared_bytes: int | None = None
    registers: int | None = None
    spilled_bytes: int | None = None
    # If a grid was given.
    cost: Cost | None = None

    def __str__(self) -> str:
        lines = [f"target: {self.target}"]
        if self.threads is not None:
            usage = f"{self.registers} a thread, {self.spilled_bytes} bytes spilled"
            lines += [
                f"threads: {self.threads}",
                f"shared memory: {self.shared_bytes} bytes",
                f"registers: {'unknown without ptxas' if self.registers is None else usage}",
            ]
        lines += [f"predicted time: {self.cost}"] if self.cost else []
        lines += [f"remark: {remark}" for remark in self.remarks]
        lines += [f"stages: {', '.join(stage.name for stage in self.stages)}"]
        return "\n".join([*lines, f"code: {len(self.code.splitlines())} lines"])


def explain(program: Program) -> Explanation:
    target = program.architecture
    result = _native.compile(program.text, program.facts, target, program.omp_runtime, explain=True)
    code = result.artifact.decode(errors="replace")
    stages = (Stage("frontend", program.text), *(Stage(*stage) for stage in result.stages))
    remarks = tuple(
        Remark(message, tuple(Position(*place) for place in places))
        for message, places in result.remarks
    )
    if target.startswith("cpu"):
        return Explanation(target, stages, code, remarks)
    registers, spilled = _count_registers(code, target)
    return Explanation(target, stages, code, remarks, *_read_launch_shape(code), registers, spilled)


def _read_launch_shape(ptx: str) -> tuple[int, int]:
    """Returns a block's threads and shared bytes, from the description that the code carries."""
    (numbers,) = re.findall(r"tile_launch_description\[\d+\] = \{(.*?)\}", ptx, re.DOTALL)
    description = json.loads(bytes(map(int, numbers.split(","))).rstrip(b"\0"))
    gpu = description["kernels"][0]["variants"][0]["gpu"]
    return gpu["threads"], gpu["sharedBytes"]


def _find_ptxas() -> str | None:
    """Looks where tile-translate does."""
    toolkit = os.path.join(os.environ.get("CUDA_HOME", "/usr/local/cuda"), "bin")
    chosen = os.environ.get("TILEC_PTXAS")
    return chosen or shutil.which("ptxas") or shutil.which("ptxas", path=toolkit)


def _count_registers(ptx: str, architecture: str) -> tuple[int, int] | tuple[None, None]:
    """Returns the registers of a thread, and the bytes that it spills."""
    ptxas = _find_ptxas()
    if not ptxas:
        return None, None
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "kernel.ptx")
        source.write_text(ptx)
        command = [ptxas, "-v", "-arch", architecture, str(source), "-o", f"{source}.cubin"]
        # CUDA's device runtime is linked in when the code is loaded.
        command += ["--compile-only"] * ("__cudaCDP2" in ptx)
        try:
            log = subprocess.run(command, capture_output=True, text=True).stderr
        except OSError as error:
            raise TileCompilerExecutionError(f"cannot run {ptxas}: {error.strerror}") from None
    registers = re.search(r"Used (\d+) registers", log)
    if not registers:
        raise TileCompilerExecutionError(f"ptxas failed: {log}")
    return int(registers[1]), sum(map(int, re.findall(r"(\d+) bytes spill stores", log)))
