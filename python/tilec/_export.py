"""Compiling kernels ahead of time."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from tilec import _frontend, _native
from tilec._compiler import postponing_forks
from tilec._errors import TileTypeError, TileValueError
from tilec._launch import kernel


def export(
    path: str | os.PathLike[str],
    kernels: Mapping[str, tuple[kernel, Sequence[object]]],
    targets: Sequence[str] = ("sm_90a", "sm_80", "sm_75", "cpu"),
    *,
    omp_runtime: str | os.PathLike[str] = "",
) -> None:
    """Compiles kernels for programs that have neither Python nor the compiler.

    `kernels` gives each exported name a kernel and sample arguments. Those fix its constants, and
    the dtypes and ranks of the rest; the code takes arrays of any size, strides and overlap.

    If `path` ends in ".o", it gets a bundle for `targets`, named for the file, and the C header is
    written beside it. If it ends in ".mlir", it gets the kernels' IR. Hints are those for the first
    GPU among the targets. `omp_runtime` is as tile-translate's --omp-runtime.
    """
    file = Path(path)
    if file.suffix not in (".o", ".mlir"):
        raise TileValueError(f"expected a path that ends in .o or .mlir, got {str(file)!r}")
    targets = targets.split(",") if isinstance(targets, str) else list(targets)
    if not all(isinstance(target, str) for target in targets):
        raise TileTypeError(f"expected the targets' names, got {targets!r}")
    if not isinstance(kernels, Mapping) or not kernels:
        raise TileTypeError("expected kernels as {name: (kernel, arguments)}")
    gpu = next((target for target in targets if target.startswith("sm_")), "cpu")
    texts = [_trace(name, entry, gpu) for name, entry in kernels.items()]

    outputs = {"mlir": file}
    if file.suffix == ".o":
        outputs = {"bundle-header": file.with_suffix(".h"), "bundle": file}
    with postponing_forks():
        contents = [
            _native.compile_ahead(texts, kind, ",".join(targets), file.stem, os.fspath(omp_runtime))
            for kind in outputs
        ]
    for output, content in zip(outputs.values(), contents, strict=True):
        replace_file(output, content)


def _trace(name: object, entry: object, architecture: str) -> str:
    match name, entry:
        case str(), (kernel() as given, [*args]) if name and given._function:
            outline = _native.describe(None, given, args, "cpu")[0]
            arguments = given._add_defaults(args)
            return _frontend.trace(
                given._function, arguments, outline, given._hints, architecture, str(name)
            ).text
    raise TileTypeError(f"expected a name with a (kernel, arguments) pair, got {name!r}: {entry!r}")


def replace_file(file: Path, content: bytes) -> None:
    """A write that fails leaves the earlier file."""
    draft = file.with_name(f".{file.name}.{os.urandom(8).hex()}")
    try:
        draft.write_bytes(content)
        draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)
