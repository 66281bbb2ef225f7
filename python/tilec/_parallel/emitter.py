"""The text of one function, and the paths that control takes through it."""

import itertools
import struct
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from .._errors import Position, TileTypeError
from .types import BOOL, FLOAT, INT, Scalar, Tuple, Type, join, list_words


def quote(text: str) -> str:
    plain = (
        chr(b) if 32 <= b < 127 and b not in b'"\\' else f"\\{b:02X}"
        for b in text.encode(errors="replace")
    )
    return f'"{"".join(plain)}"'


@dataclass(frozen=True)
class Value:
    type: Type
    words: tuple[str, ...]

    def __str__(self) -> str:
        return ", ".join(self.words)

    def split(self) -> list["Value"]:
        assert isinstance(self.type, Tuple)
        words = iter(self.words)
        return [
            Value(item, tuple(next(words) for _ in list_words(item))) for item in self.type.items
        ]

    def annotate(self) -> str:
        """As an operation lists operands with their types."""
        return f"{self} : {', '.join(list_words(self.type))}" if self.words else ""


@dataclass(frozen=True)
class Packed(Value):
    type: Tuple


def pack(values: Iterable[Value]) -> Packed:
    items = list(values)
    return Packed(
        Tuple(tuple(x.type for x in items)), tuple(word for x in items for word in x.words)
    )


@dataclass
class Path:
    """A block that has no end yet, and what the variables hold there."""

    lines: list[str]
    variables: dict[str, Value] = field(default_factory=dict)
    # The variables that closures have captured, and that therefore must not change.
    captured: frozenset[str] = frozenset()


class Emitter:
    def __init__(
        self, name: str, parameters: Sequence[Type], result: Type, position: Position
    ) -> None:
        self._numbers = itertools.count()
        self.position = self._start = position
        self.arguments = [self.declare(kind) for kind in parameters]
        listed, results = self._list_arguments(pack(self.arguments)), ", ".join(list_words(result))
        self._signature = f"{name}({listed}) -> ({results})"
        self.path = Path([])
        self._blocks = [self.path.lines]

    def finish(self, is_entry: bool = False) -> str:
        body = "\n".join(line for block in self._blocks for line in block)
        head = (
            f"{self._signature} attributes {{fork.entry}}"
            if is_entry
            else f"private {self._signature}"
        )
        return f"func.func {head} {{\n{body}\n}} {self._locate(self._start)}\n"

    @staticmethod
    def _locate(position: Position) -> str:
        return f"loc({quote(position.file)}:{position.line}:{position.column})"

    @staticmethod
    def _list_arguments(value: Value) -> str:
        return ", ".join(
            f"{word}: {ir}" for word, ir in zip(value.words, list_words(value.type), strict=True)
        )

    def declare(self, kind: Type) -> Value:
        return Value(kind, tuple(f"%{next(self._numbers)}" for _ in list_words(kind)))

    def emit(self, text: str, kind: Type | None = None) -> Value:
        value = self.declare(Tuple(()) if kind is None else kind)
        self.path.lines.append(
            f"  {value}{' = ' * bool(value.words)}{text} {self._locate(self.position)}"
        )
        return value

    def constant(self, number: bool | int | float) -> Value:
        if isinstance(number, bool):
            return self.emit(f"arith.constant {str(number).lower()}", BOOL)
        if isinstance(number, float):
            return self.emit(f"arith.constant 0x{struct.pack('>d', number).hex()} : f64", FLOAT)
        if not -(2**63) <= number < 2**63:
            raise TileTypeError(f"expected an int that fits 64 bits, got {number}")
        return self.emit(f"arith.constant {number} : i64", INT)

    def convert(self, value: Value, kind: Type) -> Value:
        """To a type that the value can stand for."""
        if join(value.type, kind) != kind:
            raise TileTypeError(f"expected {kind}, got {value.type}")
        if isinstance(kind, Tuple):
            return pack(map(self.convert, value.split(), kind.items))
        if isinstance(kind, Scalar) and kind != value.type:
            how = "extui" if kind == INT else "sitofp" if value.type == INT else "uitofp"
            return self.emit(f"arith.{how} {value.annotate()} to {kind.ir}", kind)
        return Value(kind, value.words)

    def add_block(self, arguments: Value | None = None) -> tuple[str, Path]:
        """Its path starts with the present variables."""
        label = f"^bb{len(self._blocks)}"
        listed = f"({self._list_arguments(arguments)})" if arguments and arguments.words else ""
        self._blocks.append([f"{label}{listed}:"])
        return label, Path(self._blocks[-1], dict(self.path.variables), self.path.captured)

    def jump(self, label: str, arguments: Value) -> None:
        self.emit(f"cf.br {label}({arguments.annotate()})" if arguments.words else f"cf.br {label}")

    def fork(self, condition: Value) -> tuple[Path, Path]:
        """Ends the path, and returns those on which the condition holds and fails."""
        (yes, taken), (no, other) = self.add_block(), self.add_block()
        self.emit(f"cf.cond_br {condition}, {yes}, {no}")
        return taken, other

    def fail(self, error: type[BaseException], message: str) -> None:
        self.emit(f"fork.fail {quote(error.__name__)}, {quote(message)}")

    def fail_if(self, condition: Value, error: type[BaseException], message: str) -> None:
        self.path, rest = self.fork(condition)
        self.fail(error, message)
        self.path = rest

    def merge(self, paths: Sequence[Path]) -> bool:
        """Goes on from all the paths, if there are any, with the variables that they agree on."""
        if len(paths) < 2:
            self.path = paths[0] if paths else self.path
            return bool(paths)
        kept: dict[str, Value] = {}
        passed: dict[str, Value] = {}
        for name, first in paths[0].variables.items():
            values = [path.variables[name] for path in paths if name in path.variables]
            kind: Type | None = first.type if len(values) == len(paths) else None
            for value in values:
                kind = kind and join(kind, value.type)
            if kind and all(value.words == first.words for value in values):
                kept[name] = Value(kind, first.words)
            elif kind:
                passed[name] = self.declare(kind)
        label, joined = self.add_block(pack(passed.values()))
        for self.path in paths:
            self.jump(
                label, pack(self.convert(self.path.variables[n], v.type) for n, v in passed.items())
            )
        self.path = Path(
            joined.lines, kept | passed, frozenset().union(*(path.captured for path in paths))
        )
        return True
