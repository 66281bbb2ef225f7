"""What a compilation has read from outside the kernel, so that a launch can see if it changed."""

import copy
from enum import Enum
from types import FunctionType, ModuleType
from typing import Any, Final

Guard = tuple[str, Any, Any, Any]

MISSING: Final = object()
_UNCHANGING_MODULES = ("tilec", "math", "operator", "numpy", "torch", "ml_dtypes", "builtins")


def _is_fixed(holder: object) -> bool:
    if isinstance(holder, ModuleType):
        return holder.__name__.partition(".")[0] in _UNCHANGING_MODULES
    kind = holder if isinstance(holder, type) else type(holder)
    return (
        issubclass(kind, Enum | tuple) or kind.__module__.partition(".")[0] in _UNCHANGING_MODULES
    )


class Guards:
    def __init__(self) -> None:
        self._guards: dict[tuple[str, int, object], Guard] = {}

    def read_item(self, holder: dict[str, Any], key: str) -> Any:
        return self._add("item", holder, key, holder.get(key, MISSING))

    def read_attribute(self, holder: object, name: str) -> Any:
        value = getattr(holder, name)
        # A method is bound anew each time.
        if _is_fixed(holder) or getattr(value, "__self__", None) is holder:
            return value
        return self._add("attribute", holder, name, value)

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

    def watch_globals(self, function: FunctionType) -> None:
        """Notes what a function that Python itself will run may read, and so on for its callees."""
        for cell in function.__closure__ or ():
            self.read_cell(cell)
        for name in function.__code__.co_names:
            is_new = ("item", id(function.__globals__), name) not in self._guards
            if is_new and name in function.__globals__:
                value = self.read_item(function.__globals__, name)
                if isinstance(value, FunctionType) and value.__module__ == function.__module__:
                    self.watch_globals(value)

    def to_list(self) -> list[Guard]:
        return list(self._guards.values())

    def _add(self, kind: str, holder: object, key: str, value: Any) -> Any:
        self._guards[kind, id(holder), key] = (kind, holder, key, value)
        self.watch(value)
        return value
