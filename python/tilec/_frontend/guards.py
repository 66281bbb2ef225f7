"""What a compilation has read from outside the kernel, so that a launch can see if it changed."""

from enum import Enum
from types import MappingProxyType, MethodType, ModuleType
from typing import Any, Final

Guard = tuple[str, Any, Any, Any]

MISSING: Final = object()
_REQUIRED: Final = object()
UNCHANGING_MODULES = ("tilec", "math", "operator", "numpy", "torch", "ml_dtypes", "builtins")


def _is_fixed(holder: object, name: str) -> bool:
    """Whether the attribute can never change."""
    if isinstance(holder, ModuleType):
        return holder.__name__.partition(".")[0] in UNCHANGING_MODULES
    kind = holder if isinstance(holder, type) else type(holder)
    if issubclass(kind, Enum):
        return name in ("name", "value", *kind.__members__)
    if issubclass(kind, tuple) and name in getattr(kind, "_fields", ()):
        return kind is not holder
    return kind in (tuple, str, int, float) or kind.__module__.startswith("tilec.")


class Guards:
    def __init__(self) -> None:
        self._guards: dict[tuple[str, int, object], Guard] = {}

    def read_item(self, holder: dict[str, Any], key: str) -> Any:
        return self._add("item", holder, key, holder.get(key, MISSING))

    def read_attribute(self, holder: object, name: str, default: Any = _REQUIRED) -> Any:
        value = getattr(holder, name) if default is _REQUIRED else getattr(holder, name, MISSING)
        # A method is bound anew each time, so its class is watched instead.
        if isinstance(value, MethodType) and value.__self__ is holder:
            if not isinstance(holder, type) and not type(holder).__module__.startswith("tilec."):
                self._add("attribute", type(holder), name, getattr(type(holder), name, MISSING))
                if hasattr(holder, "__dict__"):
                    self.read_item(vars(holder), name)
        elif not _is_fixed(holder, name) and getattr(value, "__self__", None) is not holder:
            self._add("attribute", holder, name, value)
        return default if value is MISSING else value

    def read_cell(self, cell: Any) -> Any:
        try:
            return self._add("attribute", cell, "cell_contents", cell.cell_contents)
        except ValueError:
            return MISSING

    def watch(self, value: object) -> None:
        """Notes the contents of any list, set or dict in `value`."""
        if isinstance(value, list | set | dict | MappingProxyType):
            if ("equal", id(value), None) in self._guards:
                return
            kind = next((kind for kind in (list, set) if isinstance(value, kind)), dict)
            self._guards["equal", id(value), None] = ("equal", value, None, kind(value))
        if isinstance(value, list | tuple | dict | MappingProxyType):
            for item in value if isinstance(value, list | tuple) else value.values():
                self.watch(item)

    def give_up(self) -> None:
        """Makes every launch read the kernel anew."""
        self._guards["never", 0, None] = ("never", None, None, None)

    def to_list(self) -> list[Guard]:
        return list(self._guards.values())

    def _add(self, kind: str, holder: object, key: str, value: Any) -> Any:
        self._guards[kind, id(holder), key] = (kind, holder, key, value)
        self.watch(value)
        return value
