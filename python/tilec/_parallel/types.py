"""The types of recursive programs, and how annotations spell them."""

import collections.abc
import dataclasses
import functools
import inspect
import sys
import types
import typing
from dataclasses import dataclass
from typing import Any

from .._errors import TileTypeError

REFERENCE = "!fork.ref"


@dataclass(frozen=True)
class Scalar:
    name: str
    ir: str

    def __str__(self) -> str:
        return self.name


# Each can stand for those after it.
NUMBERS = BOOL, INT, FLOAT = Scalar("bool", "i1"), Scalar("int", "i64"), Scalar("float", "f64")


@dataclass(frozen=True)
class Tuple:
    items: tuple["Type", ...]

    def __str__(self) -> str:
        return f"tuple[{', '.join(map(str, self.items))}]"


@dataclass(frozen=True)
class Data:
    """A union of frozen dataclasses, and perhaps of None."""

    classes: frozenset[type]

    def list_classes(self) -> list[type]:
        return sorted(self.classes, key=lambda each: (each.__qualname__, each.__module__))

    def __str__(self) -> str:
        return " | ".join(each.__name__.replace("NoneType", "None") for each in self.list_classes())


NONE = Data(frozenset([types.NoneType]))


@dataclass(frozen=True)
class Function:
    parameters: tuple["Type", ...]
    result: "Type"

    def __str__(self) -> str:
        return f"Callable[[{', '.join(map(str, self.parameters))}], {self.result}]"


@dataclass(frozen=True)
class Array:
    """It is passed as its address, then the length and the stride in bytes of each axis."""

    dtype: str
    rank: int

    def __str__(self) -> str:
        return f"NDArray[{self.dtype}]" + f" with {self.rank} axes" * (self.rank > 1)


Type = Scalar | Tuple | Data | Function | Array
DTYPES = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32)]
DTYPES += ["int64", "float32", "float64"]


def list_words(kind: Type) -> list[str]:
    """The IR's types for the words that make up a value."""
    if isinstance(kind, Tuple):
        return [word for item in kind.items for word in list_words(item)]
    if isinstance(kind, Array):
        return ["i64"] * (1 + 2 * kind.rank)
    return [kind.ir if isinstance(kind, Scalar) else REFERENCE]


def order_fields(words: list[str]) -> list[int]:
    """Which word goes to each field of a node, whose references come first."""
    return sorted(range(len(words)), key=lambda index: words[index] != REFERENCE)


def join(first: Type, second: Type) -> Type | None:
    """The least type that both can stand for."""
    if isinstance(first, Scalar) and isinstance(second, Scalar):
        return max(first, second, key=NUMBERS.index)
    if isinstance(first, Data) and isinstance(second, Data):
        return Data(first.classes | second.classes)
    if isinstance(first, Tuple) and isinstance(second, Tuple):
        items = tuple(filter(None, map(join, first.items, second.items)))
        return Tuple(items) if len(first.items) == len(second.items) == len(items) else None
    return first if first == second else None


def read_annotation(annotation: Any) -> Type:
    origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
    if type(annotation).__name__ == "TypeAliasType":
        return read_annotation(annotation.__value__)
    if annotation in (bool, int, float):
        return NUMBERS[(bool, int, float).index(annotation)]
    if annotation in (None, types.NoneType):
        return NONE
    if isinstance(annotation, type) and dataclasses.is_dataclass(annotation):
        return Data(frozenset([annotation]))
    if origin is tuple and ... not in arguments:
        return Tuple(tuple(map(read_annotation, arguments)))
    if origin is collections.abc.Callable and arguments and arguments[0] is not ...:
        return Function(tuple(map(read_annotation, arguments[0])), read_annotation(arguments[1]))
    if origin in (typing.Union, types.UnionType):
        members = [each for each in map(read_annotation, arguments) if isinstance(each, Data)]
        if len(members) == len(arguments):
            return Data(frozenset().union(*(each.classes for each in members)))
    if "numpy" in sys.modules and getattr(origin, "__name__", "") in ("ndarray", "NDArray"):
        element = (typing.get_args(arguments[-1]) or arguments)[0]
        if getattr(element, "__name__", "") in DTYPES:
            return Array(element.__name__, _count_axes(arguments[0]) if arguments[1:] else 1)
    raise TileTypeError(
        "expected bool, int, float, a tuple, a Callable, an NDArray of a dtype that they can hold, "
        f"a frozen dataclass, or a union of dataclasses and None, got {annotation!r}"
    )


def _count_axes(shape: Any) -> int:
    """A shape that leaves their number open, as that of NDArray does, stands for one."""
    if type(shape).__name__ == "TypeAliasType":
        return _count_axes(shape.__value__)
    lengths = typing.get_args(shape) if typing.get_origin(shape) is tuple else ()
    if shape is Any or ... in lengths:
        return 1
    if not lengths or any(length not in (int, Any) for length in lengths):
        raise TileTypeError(f"expected a shape such as tuple[int, int], got {shape!r}")
    return len(lengths)


def _is_plain(kind: Any) -> bool:
    """Whether an instance just holds what it is given."""
    names = {field.name for field in dataclasses.fields(kind)}
    code = getattr(kind.__init__, "__code__", None)
    defaults = [inspect.getattr_static(kind, name, None) for name in names]
    return (
        getattr(code, "co_filename", "") == "<string>"
        and type(kind).__call__ is type.__call__
        and (kind.__new__, kind.__getattribute__) == (object.__new__, object.__getattribute__)
        and not hasattr(kind, "__post_init__")
        and set(inspect.signature(kind).parameters) == names
        and not any(
            hasattr(each, "__set__") and not inspect.ismemberdescriptor(each) for each in defaults
        )
    )


def get_fields(kind: Any) -> dict[str, Type]:
    return _read_fields(kind)


@functools.cache
def _read_fields(kind: Any) -> dict[str, Type]:
    if kind is types.NoneType:
        return {}
    fields, options = dataclasses.fields(kind), vars(kind).get("__dataclass_params__")
    if not (options and options.frozen and _is_plain(kind)):
        raise TileTypeError(
            f"expected {kind.__name__} to be a frozen dataclass that does nothing when it is made"
        )
    try:
        hints = typing.get_type_hints(kind)
    except (AttributeError, NameError, SyntaxError, TypeError) as error:
        raise TileTypeError(f"cannot read the annotations of {kind.__name__}: {error}") from None
    return {field.name: read_annotation(hints[field.name]) for field in fields}


def get_layout(kind: type) -> Tuple:
    return Tuple(tuple(get_fields(kind).values()))
