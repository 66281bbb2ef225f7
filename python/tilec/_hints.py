"""What a kernel may tell the compiler, perhaps differently for each GPU."""

import dataclasses
import re
from collections.abc import Sequence
from typing import Any, Generic, TypeVar

from tilec._errors import TileTypeError, TileValueError

T = TypeVar("T")


class ByTarget(Generic[T]):
    """A hint that depends on the architecture, as in `ByTarget(sm_90=8, default=4)`."""

    def __init__(self, *, default: T | None = None, **value_by_target: T) -> None:
        for name in value_by_target:
            if not re.fullmatch(r"sm_\d+", name):
                raise TileValueError(f"expected an architecture such as sm_90, got {name!r}")
        self._values = {**value_by_target, "default": default}

    def __eq__(self, other: object) -> bool:
        return isinstance(other, ByTarget) and self._values == other._values

    def __hash__(self) -> int:
        return hash(frozenset(self._values.items()))

    def __repr__(self) -> str:
        return f"ByTarget({', '.join(f'{name}={v!r}' for name, v in self._values.items())})"


Hint = int | ByTarget[int] | None

_ALLOWED: dict[str, tuple[Sequence[int], str]] = {
    "num_ctas": ((1, 2, 4, 8, 16), "1, 2, 4, 8 or 16"),
    "occupancy": (range(1, 33), "from 1 to 32"),
    "opt_level": (range(4), "from 0 to 3"),
    "num_worker_warps": ((1, 2, 4, 8, 12, 16), "1, 2, 4, 8, 12 or 16"),
    "num_stages": (range(1, 65), "from 1 to 64"),
    "max_depth": (range(1, 2**30 + 1), "from 1 to 2^30"),
    "max_tasks": (range(1, 2**30 + 1), "from 1 to 2^30"),
    "admit": (range(2**30 + 1), "from 0 to 2^30"),
}
_FOR_EVERY_TARGET = ("max_depth", "max_tasks", "desynchronize", "admit")


@dataclasses.dataclass(frozen=True)
class Hints:
    num_ctas: Hint = None
    occupancy: Hint = None
    opt_level: Hint = 3
    num_worker_warps: Hint = None
    num_stages: Hint = None
    max_depth: Hint = None
    max_tasks: Hint = None
    native_spawn: bool = False
    desynchronize: bool = False
    admit: Hint = None

    def __post_init__(self) -> None:
        for name in "native_spawn", "desynchronize":
            if type(getattr(self, name)) is not bool:
                raise TileValueError(f"expected {name} to be a bool, got {getattr(self, name)!r}")
        if self.admit is not None and not self.desynchronize:
            raise TileValueError("expected desynchronize=True beside admit")
        for name, (allowed, spelling) in _ALLOWED.items():
            hint = getattr(self, name)
            for value in hint._values.values() if isinstance(hint, ByTarget) else [hint]:
                if value is not None and (type(value) is not int or value not in allowed):
                    raise TileValueError(f"expected {name} to be {spelling}, got {value!r}")

    def replace(self, **hints: Any) -> "Hints":
        for name in hints.keys() - vars(self).keys():
            raise TileTypeError(f"expected one of the hints {', '.join(vars(self))}, got {name!r}")
        return dataclasses.replace(self, **hints)

    def resolve(self, architecture: str) -> dict[str, int]:
        """The hints that are given for this architecture."""
        numbers = {}
        for name, hint in vars(self).items():
            if isinstance(hint, ByTarget):
                hint = hint._values.get(architecture.removesuffix("a"), hint._values["default"])
            if hint is not None and (architecture.startswith("sm_") or name in _FOR_EVERY_TARGET):
                numbers[name] = hint
        if self.desynchronize and "admit" not in numbers:
            from .machine import _get_local

            numbers["admit"] = min(
                _get_local().count_saturating(architecture.startswith("sm_")), 2**30
            )
        return numbers
