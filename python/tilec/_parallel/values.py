"""Python's values as words and nodes, and back. Depth takes no stack, and sharing is kept."""

import ctypes
import struct
import types
from collections.abc import Iterator, Sequence
from typing import Any

from .._errors import TileTypeError
from .types import (
    BOOL,
    FLOAT,
    INT,
    REFERENCE,
    Array,
    Data,
    Tuple,
    Type,
    get_fields,
    get_layout,
    list_words,
    order_fields,
)

_MASK = 2**64 - 1


class Writer:
    """Puts nodes at the start of the heap, where they are never freed."""

    def __init__(self, tags: dict[Any, int], heap: memoryview, address: int) -> None:
        self._tags, self._heap, self._address = tags, heap, address
        self.used = 0
        self._places: dict[int, int] = {}
        self._pending: list[tuple[Any, int]] = []

    def write(self, value: Any, kind: Type) -> list[int]:
        words = self._flatten(value, kind)
        while self._pending:
            node, place = self._pending.pop()
            layout = get_layout(type(node))
            kinds = list_words(layout)
            fields = self._flatten(
                tuple(getattr(node, name) for name in get_fields(type(node))), layout
            )
            header = self._tags[type(node)] << 32 | len(kinds) << 48 | kinds.count(REFERENCE) << 56
            struct.pack_into(
                f"{1 + len(kinds)}Q",
                self._heap,
                place,
                header,
                *(fields[i] for i in order_fields(kinds)),
            )
        return words

    def _flatten(self, value: Any, kind: Type) -> list[int]:
        if isinstance(kind, Data) and type(value) in kind.classes:
            return [self._address + self._place(value)]
        if isinstance(kind, Tuple) and type(value) is tuple and len(value) == len(kind.items):
            return [
                word
                for pair in zip(value, kind.items, strict=True)
                for word in self._flatten(*pair)
            ]
        if isinstance(kind, Array) and type(value).__name__ == "ndarray":
            if value.ndim != 1 or value.dtype != kind.dtype:
                raise TileTypeError(
                    f"expected {kind} with one axis, got {value.dtype} with {value.ndim}"
                )
            return [value.ctypes.data, len(value), value.strides[0] & _MASK]
        if kind == FLOAT and isinstance(value, int | float):
            return list(struct.unpack("Q", struct.pack("d", float(value))))
        if (kind == INT and isinstance(value, int)) or (kind == BOOL and isinstance(value, bool)):
            if not -(2**63) <= value < 2**63:
                raise OverflowError(f"{value} does not fit 64 bits")
            return [value & _MASK]
        raise TileTypeError(f"expected {kind}, got {type(value).__name__}")

    def _place(self, node: Any) -> int:
        if id(node) not in self._places:
            self._places[id(node)] = self.used
            self._pending.append((node, self.used))
            self.used += 8 * (1 + len(list_words(get_layout(type(node)))))
            if self.used > len(self._heap):
                raise MemoryError("the heap is too small for the arguments; raise heap_bytes")
        return self._places[id(node)]


def list_numbers(value: Any) -> list[bool | int | float]:
    """Those in its tuples and dataclasses, from left to right."""
    numbers, pending = [], [value]
    while pending:
        item = pending.pop()
        if isinstance(item, int | float):
            numbers.append(item)
        else:
            parts = (
                item
                if isinstance(item, tuple)
                else [getattr(item, name) for name in get_fields(type(item))]
            )
            pending += reversed(parts)
    return numbers


class Reader:
    def __init__(self, classes: Sequence[Any]) -> None:
        """`classes` has the key of each constructor, by its tag."""
        self._classes = classes
        self._nodes: dict[int, Any] = {}
        self._pending: list[tuple[Any, int]] = []

    def read(self, words: Sequence[int], kind: Type) -> Any:
        value = self._build(iter(words), kind)
        while self._pending:
            node, address = self._pending.pop()
            order = order_fields(list_words(get_layout(type(node))))
            stored = (ctypes.c_uint64 * len(order)).from_address(address + 8)
            fields = (word for _, word in sorted(zip(order, stored, strict=True)))
            for name, field in get_fields(type(node)).items():
                object.__setattr__(node, name, self._build(fields, field))
        return value

    def _build(self, words: Iterator[int], kind: Type) -> Any:
        if isinstance(kind, Tuple):
            return tuple(self._build(words, item) for item in kind.items)
        word = next(words)
        if isinstance(kind, Data):
            return self._find(word)
        if kind not in (BOOL, INT, FLOAT):
            raise TileTypeError(f"{kind} cannot be returned to Python")
        return (
            bool(word)
            if kind == BOOL
            else struct.unpack("q" if kind == INT else "d", struct.pack("Q", word))[0]
        )

    def _find(self, address: int) -> Any:
        if address not in self._nodes:
            kind = self._classes[ctypes.c_uint16.from_address(address + 4).value]
            self._nodes[address] = node = None if kind is types.NoneType else object.__new__(kind)
            self._pending.append((node, address))
        return self._nodes[address]
