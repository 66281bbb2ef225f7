"""What a compilation has read from outside the kernel, so that a launch can see if it changed."""

import copy
import sys
from enum import Enum
from types import FunctionType, MethodType, ModuleType
from typing import Any, Final

Guard = tuple[str, Any, Any, Any]

MISSING: Final = object()
_REQUIRED: Final = object()
_UNCHANGING_MODULES = ("tilec", "math", "operator", "numpy", "torch", "ml_dtypes", "builtins")
_LIBRARIES = {*_UNCHANGING_MODULES, *sys.stdlib_module_names}


def _is_fixed(holder: object) -> bool:
    if isinstance(holder, ModuleType):
        return holder.__name__.partition(".")[0] in _UNCHANGING_MODULES
    kind = holder if isinstance(holder, type) else type(holder)
    return issubclass(kind, Enum | tuple | str | int | float) or kind.__module__.startswith(
        "tilec."
    )


class Guards:
    def __init__(self) -> None:
        self._guards: dict[tuple[str, int, object], Guard] = {}
        self._reached: dict[int, object] = {}

    def read_item(self, holder: dict[str, Any], key: str) -> Any:
        return self._add("item", holder, key, holder.get(key, MISSING))

    def read_attribute(self, holder: object, name: str, default: Any = _REQUIRED) -> Any:
        value = getattr(holder, name) if default is _REQUIRED else getattr(holder, name, MISSING)
        # A method is bound anew each time, so its class is watched instead.
        if isinstance(value, MethodType) and value.__self__ is holder:
            if not isinstance(holder, type) and not type(holder).__module__.startswith("tilec."):
                self._add("attribute", type(holder), name, getattr(type(holder), name, MISSING))
        elif not _is_fixed(holder) and getattr(value, "__self__", None) is not holder:
            self._add("attribute", holder, name, value)
        return default if value is MISSING else value

    def read_cell(self, cell: Any) -> Any:
        try:
            return self._add("attribute", cell, "cell_contents", cell.cell_contents)
        except ValueError:
            return MISSING

    def watch(self, value: object) -> None:
        """Notes the contents of any list, set or dict in `value`."""
        if isinstance(value, list | set | dict):
            if ("equal", id(value), None) in self._guards:
                return
            self._guards["equal", id(value), None] = ("equal", value, None, copy.copy(value))
        if isinstance(value, list | tuple | dict):
            for item in value.values() if isinstance(value, dict) else value:
                self.watch(item)

    def watch_reachable(self, value: object) -> None:
        """Notes what code that Python itself runs may read, starting from `value`."""
        if id(value) in self._reached or _is_fixed(value) or isinstance(value, ModuleType | type):
            return
        self._reached[id(value)] = value
        found: list[object] = []
        if isinstance(value, FunctionType):
            if value.__module__ and value.__module__.partition(".")[0] in _LIBRARIES:
                return
            self.read_attribute(value, "__code__")
            found += map(self.read_cell, value.__closure__ or ())
            names = [name for name in value.__code__.co_names if name in value.__globals__]
            found += (self.read_item(value.__globals__, name) for name in names)
        elif isinstance(attributes := getattr(value, "__dict__", None), dict):
            found += (self.read_item(attributes, name) for name in list(attributes))
        for each in found:
            self.watch_reachable(each)

    def to_list(self) -> list[Guard]:
        return list(self._guards.values())

    def _add(self, kind: str, holder: object, key: str, value: Any) -> Any:
        self._guards[kind, id(holder), key] = (kind, holder, key, value)
        self.watch(value)
        return value
