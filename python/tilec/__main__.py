"""Runs the parallel function `main` of a file, and times it."""

import argparse
import ast
import dataclasses
import os
import sys
import time
import types
from pathlib import Path

from ._errors import TileError
from ._parallel import parallel


def _parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m tilec", description=__doc__)
    parser.add_argument("command", choices=["run"])
    parser.add_argument("file", type=Path)
    parser.add_argument("arguments", nargs="*", type=ast.literal_eval, help="as Python's literals")
    parser.add_argument("--target", default="cpu", help="cpu (default), interp, cuda or sim:ARCH")
    parser.add_argument("--threads", type=int, help="the most that may run it")
    parser.add_argument("--measure", action="store_true", help="also say how parallel it is")
    try:
        return parser.parse_intermixed_args()
    except SyntaxError as error:
        parser.error(f"expected a literal, got {error.text!r}")


def main() -> None:
    options = _parse_options()
    os.environ["TILEC_TARGET"] = options.target
    if not options.file.is_file():
        sys.exit(f"error: expected a file, got '{options.file}'")
    sys.path.insert(0, str(options.file.parent))
    # Annotations are read from the module, which must therefore outlive its own code.
    module = sys.modules["tilec_program"] = types.ModuleType("tilec_program")
    module.__file__ = str(options.file)
    exec(compile(options.file.read_bytes(), options.file, "exec"), vars(module))
    function = getattr(module, "main", None)
    if not isinstance(function, parallel):
        sys.exit(f"error: expected '{options.file}' to mark a function 'main' with @tilec.parallel")
    try:
        if options.threads is not None:
            limits = dataclasses.replace(function._limits, threads=options.threads)
            function = parallel(function, **dataclasses.asdict(limits))
        start = time.perf_counter()
        function.compile(*options.arguments)
        compiled = time.perf_counter()
        result = function(*options.arguments)
        seconds = time.perf_counter() - compiled
        measures = function.measure(*options.arguments) if options.measure else None
    except Exception as error:
        # A program may raise any of Python's own.
        kind = "" if isinstance(error, TileError) else f"{type(error).__name__}: "
        sys.exit(f"error: {kind}{error}")
    try:
        print(result)
    except RecursionError:
        print(f"a {type(result).__name__} that is too deep to print")
    print(
        f"{seconds:.3g} s on {options.target}, after {compiled - start:.3g} s to compile",
        file=sys.stderr,
    )
    if measures:
        print(
            f"{measures.work} steps, {measures.critical_path} on the critical path "
            f"({measures.work / measures.critical_path:.0f}x); {measures.tasks} tasks, "
            f"{measures.most_at_once} at once; {function.heap_bytes_used} bytes of heap",
            file=sys.stderr,
        )


if __name__ == "__main__":
    main()
