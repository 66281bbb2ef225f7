"""Runs a program once, on any target."""

import builtins
import functools
import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, TypeVar

from .. import _compiler, _native
from .._errors import TileValueError
from .program import Program
from .types import REFERENCE, Type, list_words

Result = TypeVar("Result")

# The heap and the stack. A CPU's pages cost nothing until they are touched.
_USUAL_BYTES = {"cuda": (512 << 20, 256 << 20), "sim": (16 << 20, 4 << 20)}
_USUAL_HOST_BYTES = 4 << 30, 1 << 30


@dataclass(frozen=True)
class Limits:
    heap_bytes: int | None
    stack_bytes: int | None
    threads: int | None

    def __post_init__(self) -> None:
        for name, least, most in (
            ("heap_bytes", 4096, 46),
            ("stack_bytes", 4096, 46),
            ("threads", 1, 31),
        ):
            given = getattr(self, name)
            if given is not None and (type(given) is not int or not least <= given <= 2**most):
                raise TileValueError(
                    f"expected {name} to be from {least} to 2^{most}, got {given!r}"
                )


def choose_target(arguments: Iterable[Any]) -> str:
    on_gpu = any(hasattr(type(each), "__cuda_array_interface__") for each in arguments)
    return os.environ.get("TILEC_TARGET") or ("cuda" if on_gpu else "cpu")


@functools.lru_cache(64)
def load(text: str, target: str) -> _native.RecursiveCode:
    with _compiler.postponing_forks():
        # Every processor of a kind gets the same code.
        architecture = _compiler.get_architecture(target, 0).partition(":")[0]
        return _native.RecursiveCode.load(_compiler.Program(text, (), architecture).build(), target)


def run(
    program: Program,
    arguments: dict[str, Any],
    limits: Limits,
    read: Callable[[list[int], Type, int], Result],
    measure: _native.Measure = _native.Measure.NOTHING,
) -> tuple[Result, _native.CallOutcome]:
    """`read` is given the result's words, its type, and what to add to the addresses of nodes."""
    target = choose_target(arguments.values())
    code, device = load(program.text, target), target.partition(":")[0]
    usual_heap, usual_stack = _USUAL_BYTES.get(device, _USUAL_HOST_BYTES)
    heap_bytes, stack_bytes = limits.heap_bytes or usual_heap, limits.stack_bytes or usual_stack
    try:
        memory = code.reserve(heap_bytes)
    except MemoryError:
        raise MemoryError(f"cannot set aside {heap_bytes} heap_bytes") from None
    words, image = program.codec.write(
        arguments, program.passed, memory.address, on_device=device in _USUAL_BYTES
    )
    if len(image) > heap_bytes:
        raise MemoryError("the heap is too small for the arguments; raise heap_bytes")
    results = list_words(program.type.result)
    words += [0] * (1 + len(results))
    try:
        outcome, words = memory.run(
            words, image, heap_bytes, stack_bytes, limits.threads or 0, measure
        )
    except MemoryError:
        raise MemoryError(f"cannot set aside {stack_bytes} stack_bytes") from None
    if outcome.report:
        kind, _, message = outcome.report.decode(errors="replace").partition(": ")
        raise getattr(builtins, kind)(message)
    used = len(image) + outcome.heap_bytes_used
    shift = memory.fetch(used) - memory.address if REFERENCE in results else 0
    return read(words, program.type.result, shift), outcome
