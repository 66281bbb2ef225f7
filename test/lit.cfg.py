# ruff: noqa: F821 (lit defines `config`)
import os
import platform
import shutil
import sys
from pathlib import Path

import lit.formats

source = Path(__file__).parent
build = Path(config.tile_binary_dir)

config.name = "tilec"
config.test_format = lit.formats.ShTest(execute_external=False)
config.suffixes = [".mlir", ".test"]
config.excludes = ["Fuzz", "Inputs", "Unit", "python"]
config.test_source_root = str(source)
config.test_exec_root = str(build / "test")
config.environment["PATH"] = os.pathsep.join(
    [str(build / "bin"), config.llvm_tools_dir, os.environ["PATH"]]
)
config.substitutions += [
    ("%build", str(build)),
    ("%cc", config.c_compiler),
    ("%cmake", config.cmake),
    ("%cxx", config.cxx_compiler),
    ("%examples", str(source.parent / "examples")),
    ("%llvm", str(Path(config.llvm_tools_dir).parent)),
    ("%project", str(source.parent)),
    ("%python", sys.executable),
    ("%sanitizers", config.sanitizer_flags),
]
config.available_features.add(platform.machine())
if shutil.which("ptxas"):
    config.available_features.add("ptxas")
if config.sanitizer_flags:
    config.available_features.add("sanitizers")
