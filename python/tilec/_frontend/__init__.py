"""Compiles a Python function to tile IR, by interpreting its syntax tree.

Constants are computed as Python would. An operation on a run-time value goes to the builder, and so
does a branch or loop that depends on one.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

from .. import _native
from .._dtypes import by_name, int32, int64
from .._errors import TileTypeError
from .._hints import Hints
from .._language.arrays import Array
from .._language.tile import Tile
from .._records import get_attributes, get_parts, with_parts
from . import spawning
from .compilation import Compilation
from .functions import Function, load_function
from .guards import MISSING, Guard
from .merging import leaves, map_leaves, natives
from .parameters import Parameter, get_parameters

__all__ = ["MISSING", "Nesting", "Outline", "Parameter", "Trace", "get_parameters", "trace"]

# The arguments, depth first. None stands for a constant, and a number for so many items.
Outline: TypeAlias = Sequence[_native.Description | int | None]


@dataclass(frozen=True)
class Trace:
    """A module with a kernel and those it spawns, and the captured state that it is valid for."""

    text: str
    guards: list[Guard]


@dataclass(frozen=True)
class Nesting:
    """What the tracing of a program depends on."""

    has_peers: bool
    levels: int


def _widen(value: Any) -> Any:
    """A program's arrays may grow, so they are all indexed by int64."""
    if not natives(value):
        return value
    return map_leaves(
        lambda x: Array(x.native.indexed_by(int64.native)) if isinstance(x, Array) else x, value
    )


def _declare(
    builder: _native.Builder,
    name: str,
    value: object,
    outline: Iterator[_native.Description | int | None],
    is_exported: bool,
) -> object:
    entry = next(outline)
    if entry is None:
        return value
    if isinstance(entry, int):
        suffixes = [f".{field}" for field in get_attributes(value) or ()]
        suffixes = suffixes or [f"[{number}]" for number in range(entry)]
        items = zip(suffixes, get_parts(value) or (), strict=True)
        parts = [_declare(builder, name + s, item, outline, is_exported) for s, item in items]
        return with_parts(value, parts)
    dtype = by_name(entry.dtype).native
    if entry.shape is None:
        return Tile(builder.add_scalar(name, dtype))
    shape = [-1 if extent is None else extent for extent in entry.shape]
    index_dtype = int64 if entry.is_wide else int32
    array = builder.add_array(name, dtype, shape, index_dtype.native, entry.strides or [])
    if is_exported:
        # No launcher of ours stands between the caller and the code.
        if any(stride is not None for stride in entry.strides or ()):
            raise TileTypeError(f"cannot export a kernel whose array '{name}' has static strides")
        builder.check_sizes(array)
    return Array(array)


def _give_hints(builder: _native.Builder, hints: dict[str, int]) -> None:
    for name, give in [
        ("num_worker_warps", builder.set_warps),
        ("num_stages", builder.set_stages),
        ("num_ctas", builder.set_cluster_size),
        ("max_depth", builder.set_max_depth),
        ("max_tasks", builder.set_max_tasks),
    ]:
        if name in hints:
            give(hints[name])
    if hints.get("native_spawn"):
        builder.set_native_spawn()
    if hints.get("desynchronize"):
        builder.set_desynchronize(hints["admit"])


def _run(compilation: Compilation, kernel: Function, values: dict[str, object]) -> None:
    if kernel.run(compilation, values) is not None:
        raise TileTypeError("a kernel cannot return a value; store it to an array")


def _trace_spawned(compilation: Compilation, spawned: spawning.Spawned, checks_sizes: bool) -> None:
    kernel = load_function(spawned.function)
    compilation.begin_spawned(spawned, kernel.position)
    _give_hints(compilation.builder, spawned.hints)
    formals = [each.formal for each in get_parameters(spawned.function)]
    values = {
        formal.name: spawning.declare(formal.name, argument, formal)
        for formal, argument in zip(formals, spawned.arguments, strict=True)
    }
    for leaf in leaves(tuple(values.values())) if checks_sizes else ():
        if isinstance(leaf, Array):
            compilation.builder.check_sizes(leaf.native)
    _run(compilation, kernel, values)


def trace(
    function: Callable[..., Any],
    arguments: Sequence[object],
    outline: Outline,
    hints: Hints,
    architecture: str,
    exported_name: str | None = None,
    nesting: Nesting | None = None,
) -> Trace:
    """The parameters are the arguments that are not constant. With `nesting`, it is a program."""
    kernel, entries = load_function(function), iter(outline)
    name = exported_name or function.__name__
    with Compilation(name, kernel.position, architecture) as compilation:
        if nesting:
            compilation.builder.make_program(nesting.has_peers)
            compilation.levels = nesting.levels
        else:
            _give_hints(compilation.builder, hints.resolve(architecture))
        values = {
            name: _declare(compilation.builder, name, argument, entries, bool(exported_name))
            for name, argument in zip(kernel.signature.parameters, arguments, strict=True)
        }
        if nesting:
            values = {name: _widen(value) for name, value in values.items()}
        _run(compilation, kernel, values)
        while spawned := compilation.take_spawned():
            _trace_spawned(compilation, spawned, checks_sizes=bool(nesting))
        return Trace(compilation.builder.finish(), compilation.guards.to_list())
