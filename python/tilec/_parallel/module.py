"""The constructors and functions of one program. A closure is a node, which `apply` opens."""

import types
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass

from .._errors import Position, TileTypeError
from .emitter import Emitter, Value, pack, quote
from .types import (
    BOOL,
    NONE,
    NUMBERS,
    Data,
    Function,
    Tuple,
    Type,
    get_layout,
    list_words,
    order_fields,
)

# A type that is made of each kind of word.
_WORDS = {list_words(kind)[0]: kind for kind in (*NUMBERS, NONE)}


@dataclass(frozen=True)
class Constructor:
    symbol: str
    layout: Tuple

    def _arrange(self, value: Value) -> Value:
        words = list_words(self.layout)
        order = order_fields(words)
        return Value(
            Tuple(tuple(_WORDS[words[index]] for index in order)),
            tuple(value.words[index] for index in order),
        )

    def make(self, ir: Emitter, fields: Value, kind: Type) -> Value:
        return ir.emit(
            f"fork.make {self.symbol}({self._arrange(ir.convert(fields, self.layout)).annotate()})",
            kind,
        )

    def test(self, ir: Emitter, node: Value) -> Value:
        return ir.emit(f"fork.is {node}, {self.symbol}", BOOL)

    def open(self, ir: Emitter, node: Value) -> list[Value]:
        words = list_words(self.layout)
        order = order_fields(words)
        if not words:
            return Value(self.layout, ()).split()
        listed = [words[index] for index in order]
        found = ir.emit(
            f"fork.open {node}, {self.symbol} : {', '.join(listed)}",
            Tuple(tuple(_WORDS[word] for word in listed)),
        )
        return Value(
            self.layout, tuple(word for _, word in sorted(zip(order, found.words, strict=True)))
        ).split()


def call(ir: Emitter, symbol: str, arguments: Sequence[Value], result: Type) -> Value:
    given = pack(arguments)
    signature = f"({', '.join(list_words(given.type))}) -> ({', '.join(list_words(result))})"
    return ir.emit(f"func.call {symbol}({given}) : {signature}", result)


class Module:
    def __init__(self, position: Position) -> None:
        self._position = position
        self._symbols = 0
        self._seen: set[type] = set()
        self.constructors: dict[Hashable, Constructor] = {}
        self.functions: list[str] = []
        # Those that have a symbol, and are yet to be compiled.
        self.pending: list[Callable[[], None]] = []
        self.compiled: dict[tuple[types.FunctionType, Function], str] = {}
        # For each type of function: the symbol that applies it, and each closure with its code.
        self._closures: dict[Function, tuple[str, dict[Constructor, tuple[str, bool]]]] = {}
        # Each says whether something that the program captured is still the same.
        self.guards: list[Callable[[], bool]] = []

    def make_symbol(self, name: str) -> str:
        self._symbols += 1
        return "@" + quote(f"{name}.{self._symbols}")

    def _add_constructor(self, key: Hashable, name: str, layout: Tuple) -> Constructor:
        if len(list_words(layout)) > 255:
            raise TileTypeError(f"expected {name} to hold at most 255 numbers and references")
        if key not in self.constructors:
            self.constructors[key] = Constructor(self.make_symbol(name), layout)
        return self.constructors[key]

    def get_constructor(self, kind: type) -> Constructor:
        return self._add_constructor(kind, kind.__name__, get_layout(kind))

    def add_constructors(self, kind: Type) -> None:
        """For all that a value of this type may hold."""
        if isinstance(kind, Tuple):
            for item in kind.items:
                self.add_constructors(item)
        for each in kind.list_classes() if isinstance(kind, Data) else ():
            if each not in self._seen:
                self._seen.add(each)
                self.add_constructors(self.get_constructor(each).layout)

    def get_applier(self, kind: Function) -> str:
        if kind not in self._closures:
            self._closures[kind] = self.make_symbol("apply"), {}
        return self._closures[kind][0]

    def add_closure(
        self, kind: Function, symbol: str, captured: Tuple, takes_itself: bool
    ) -> Constructor:
        self.get_applier(kind)
        constructor = self._add_constructor(symbol, "closure", captured)
        self._closures[kind][1][constructor] = symbol, takes_itself
        return constructor

    def _write_applier(self, kind: Function) -> str:
        name, closures = self._closures[kind]
        ir = Emitter(name, [kind, *kind.parameters], kind.result, self._position)
        for constructor, (symbol, takes_itself) in closures.items():
            ir.path, rest = ir.fork(constructor.test(ir, ir.arguments[0]))
            result = call(ir, symbol, ir.arguments[0 if takes_itself else 1 :], kind.result)
            ir.emit(f"return {result.annotate()}")
            ir.path = rest
        ir.fail(TypeError, "there is no such function")
        return ir.finish()

    def finish(self) -> str:
        while self.pending:
            self.pending.pop()()
        declarations = []
        for constructor in self.constructors.values():
            words = list_words(constructor.layout)
            fields = ", ".join(words[index] for index in order_fields(words))
            declarations.append(f"fork.constructor {constructor.symbol} [{fields}]\n")
        return "".join([*declarations, *self.functions, *map(self._write_applier, self._closures)])
