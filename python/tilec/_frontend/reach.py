"""Guards for whatever code that Python itself runs, while compiling, may read."""

import dataclasses
import dis
import functools
import operator
import sys
from collections.abc import Iterable, Iterator
from enum import Enum
from types import (
    BuiltinFunctionType,
    CodeType,
    EllipsisType,
    FunctionType,
    MappingProxyType,
    MemberDescriptorType,
    MethodType,
    ModuleType,
    NoneType,
    SimpleNamespace,
)
from typing import Any, Generic

from .._dtypes import is_dtype
from .._language.tile import is_numpy_scalar
from .guards import MISSING, UNCHANGING_MODULES, Guards
from .source import walk_code

_LIBRARIES = {*UNCHANGING_MODULES, *sys.stdlib_module_names}
_IMMUTABLE = (NoneType, EllipsisType, bool, int, float, complex, str, bytes, range)
_CONTAINERS = (tuple, list, set, frozenset, dict, MappingProxyType)
_VIEWS: tuple[type, ...] = (type({}.keys()), type({}.values()), type({}.items()))
# The attributes by which each of these leads on.
_WRAPPERS: dict[type, tuple[str, ...]] = {
    MethodType: ("__func__", "__self__"),
    BuiltinFunctionType: ("__self__",),
    functools.partial: ("func", "args", "keywords"),
    functools.cached_property: ("func",),
    type(functools.cache(id)): ("__wrapped__",),
    property: ("fget",),
    staticmethod: ("__func__",),
    classmethod: ("__func__",),
    slice: ("start", "stop", "step"),
}
# These read attributes that no code names.
_REFLECTION = {"__dict__", "attrgetter", "eval", "getattr", "globals", "hasattr", "vars"}
_HEAP_TYPE, _IMMUTABLE_TYPE = 1 << 9, 1 << 8


def library_of(value: object) -> str:
    """The package that defines `value`. Our own kernels are compiled as anyone's are."""
    module: str = getattr(value, "__module__", None) or type(value).__module__
    return "tilec.ops" if module.startswith("tilec.ops.") else module.partition(".")[0]


def _is_library(value: object) -> bool:
    """Whether a class or function is Python's own, ours or an array library's."""
    return library_of(value) in _LIBRARIES


def is_users(function: Any) -> bool:
    """Whether it is a function or method that the user wrote, and not a dataclass."""
    function = function.__func__ if isinstance(function, MethodType) else function
    if not isinstance(function, FunctionType) or _is_library(function):
        return False
    inner = getattr(function, "__wrapped__", function)
    return getattr(inner, "__code__", function.__code__).co_filename != "<string>"


def _hides_state(kind: type) -> bool:
    """Whether native code may keep something in an instance that we cannot watch."""
    if kind in (object, Generic, SimpleNamespace, *_IMMUTABLE, *_CONTAINERS):
        return False
    is_native = kind.__flags__ & (_HEAP_TYPE | _IMMUTABLE_TYPE) != _HEAP_TYPE
    return is_native or isinstance(vars(kind).get("__new__"), BuiltinFunctionType)


def _is_unchanging(value: object) -> bool:
    kind = type(value)
    return (
        kind in _IMMUTABLE
        or value is MISSING
        or library_of(kind) in ("tilec", "typing", "re")
        or kind is operator.itemgetter
        or kind.__name__ in ("ufunc", "finfo", "iinfo", "_ArrayFunctionDispatcher")
        or is_numpy_scalar(value)
        or is_dtype(value)
    )


class Reach:
    def __init__(self, guards: Guards) -> None:
        self._guards = guards
        self._seen: dict[int, object] = {}
        # Of a class or a module, only what some code names is followed.
        self._namespaces: list[type | ModuleType] = []
        self._names: set[str] = set()

    def watch_surface(self, value: object) -> None:
        """For an operation that would not look into the items of a tuple, list or dict."""
        if type(value) in _CONTAINERS:
            self._guards.watch(value)
        else:
            self.watch(value)

    def watch(self, *values: object) -> None:
        pending = list(values)
        while pending:
            value = pending.pop()
            if id(value) not in self._seen and not _is_unchanging(value):
                self._seen[id(value)] = value
                pending += self._follow(value)

    def watch_names(self, code: CodeType) -> None:
        self.watch(*self._add_names(code))

    def _follow(self, value: Any) -> Iterable[object]:
        kind = type(value)
        if kind in _WRAPPERS:
            return [getattr(value, name) for name in _WRAPPERS[kind]]
        if kind is FunctionType:
            return self._follow_function(value)
        if isinstance(value, ModuleType):
            is_fixed = value.__name__.partition(".")[0] in UNCHANGING_MODULES
            return () if is_fixed else self._add_namespace(value)
        if isinstance(value, type):
            return () if _is_library(value) else self._follow_class(value)
        if kind in _VIEWS:
            return [value.mapping]
        if any(map(_hides_state, kind.__mro__)):
            self._guards.give_up()
            return ()
        return self._follow_instance(value)

    def _follow_function(self, function: FunctionType) -> Iterator[object]:
        if _is_library(function):
            return
        guards, code = self._guards, function.__code__
        guards.read_attribute(function, "__code__")
        for name in ("__defaults__", "__kwdefaults__"):
            if getattr(function, name):
                yield guards.read_attribute(function, name)
        yield from (guards.read_item(vars(function), name) for name in list(vars(function)))
        yield from map(guards.read_cell, function.__closure__ or ())
        yield from self._add_names(code)
        for name in {name for each in walk_code(code) for name in each.co_names}:
            if name in function.__globals__:
                yield guards.read_item(function.__globals__, name)

    def _follow_class(self, kind: type) -> Iterator[object]:
        yield from kind.__bases__
        if dataclasses.is_dataclass(kind):
            factories = (field.default_factory for field in dataclasses.fields(kind))
            yield from (each for each in factories if each is not dataclasses.MISSING)
        yield from self._add_namespace(kind)
        for name, member in vars(kind).items():
            # Python calls special methods without naming them.
            is_special = name.startswith("__") and name != "__annotate_func__"
            if is_special and is_users(member):
                yield self._guards.read_attribute(kind, name)

    def _follow_instance(self, value: Any) -> Iterator[object]:
        yield type(value)
        if isinstance(value, Enum):
            yield value.value
            return
        if isinstance(value, _CONTAINERS):
            self._guards.watch(value)
            yield from value
        if isinstance(value, dict | MappingProxyType):
            yield from value.values()
        if isinstance(attributes := getattr(value, "__dict__", None), dict):
            yield attributes
        for base in type(value).__mro__:
            for name, member in vars(base).items():
                if isinstance(member, MemberDescriptorType) and not name.startswith("__"):
                    yield self._guards.read_attribute(value, name, None)

    def _add_names(self, code: CodeType) -> list[object]:
        names = {name for each in walk_code(code) for name in each.co_names} - self._names
        self._names |= names
        found = self._look_up(self._namespaces, names)
        for each in walk_code(code):
            if not _REFLECTION.isdisjoint(each.co_names):
                self._guards.give_up()
            imports = (i.argval for i in dis.get_instructions(each) if i.opname == "IMPORT_NAME")
            for name in imports:
                if name not in sys.modules:
                    self._guards.read_item(sys.modules, name)
                found += (sys.modules.get(name), sys.modules.get(name.partition(".")[0]))
        return found

    def _add_namespace(self, namespace: type | ModuleType) -> list[object]:
        self._namespaces.append(namespace)
        return self._look_up([namespace], self._names)

    def _look_up(self, namespaces: list[type | ModuleType], names: set[str]) -> list[object]:
        found = []
        for namespace in namespaces:
            for name in names & vars(namespace).keys():
                member = vars(namespace)[name]
                # The slots and fields of a class belong to its instances.
                if type(member) in _WRAPPERS or not hasattr(type(member), "__set__"):
                    self._guards.read_attribute(namespace, name, None)
                    found.append(member)
        return found
