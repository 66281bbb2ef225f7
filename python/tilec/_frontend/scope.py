"""The variables that a function can see."""

from __future__ import annotations

import ast
import builtins
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from types import FunctionType
from typing import Any

from .._errors import TileSyntaxError, TileTypeError
from .guards import MISSING, Guards
from .merging import UNREAD
from .source import Source


@dataclass(frozen=True)
class Unusable:
    """Stands for a variable that control flow has left without one type."""

    reason: str


def assigned_names(nodes: Iterable[ast.AST]) -> Iterator[str]:
    """The variables that `nodes` may bind, leaving out those of functions in them."""
    for node in nodes:
        if isinstance(node, ast.FunctionDef):
            yield node.name
        elif isinstance(node, ast.Name | ast.Subscript) and isinstance(node.ctx, ast.Store):
            target = node.value if isinstance(node, ast.Subscript) else node
            if isinstance(target, ast.Name):
                yield target.id
        elif isinstance(node, ast.comprehension):
            yield from assigned_names([node.iter, *node.ifs])
        elif not isinstance(node, ast.Lambda):
            yield from assigned_names(ast.iter_child_nodes(node))


class Scope:
    """`outer` is the scope in which the function was defined, or the Python function itself."""

    def __init__(
        self, source: Source, outer: Scope | FunctionType, local_names: Iterable[str] = ()
    ) -> None:
        self.source, self.outer = source, outer
        self.local_names = frozenset(local_names)
        self.values: dict[str, Any] = {}
        self.is_snapshot = False

    def take_snapshot(self, code: ast.AST) -> Scope:
        """A scope that keeps the present values of the variables that `code` names."""
        if isinstance(self.outer, Scope):
            snapshot = self.outer.take_snapshot(code)
        else:
            snapshot = Scope(self.source, self.outer)
        names = {node.id for node in ast.walk(code) if isinstance(node, ast.Name)}
        for name in names & {*self.local_names, *self.values}:
            snapshot.values[name] = self.values.get(name, MISSING)
        snapshot.is_snapshot = True
        return snapshot

    def find(self, name: str, guards: Guards) -> Any:
        """The value of a variable, or MISSING."""
        if name in self.values or name in self.local_names:
            return self.values.get(name, MISSING)
        if isinstance(self.outer, Scope):
            return self.outer.find(name, guards)
        captured = self.outer.__code__.co_freevars
        if name in captured and self.outer.__closure__:
            return guards.read_cell(self.outer.__closure__[captured.index(name)])
        value = guards.read_item(self.outer.__globals__, name)
        return getattr(builtins, name, MISSING) if value is MISSING else value

    def has(self, name: str, guards: Guards) -> bool:
        return self.find(name, guards) is not MISSING

    def get_method_context(self, guards: Guards) -> tuple[Any, Any]:
        """The arguments that `super()` leaves out."""
        if isinstance(self.outer, Scope) or not self.outer.__code__.co_argcount:
            raise TileSyntaxError("expected arguments for super() outside a method")
        return self.get("__class__", guards), self.get(self.outer.__code__.co_varnames[0], guards)

    def get(self, name: str, guards: Guards) -> Any:
        value = self.find(name, guards)
        if value is MISSING:
            raise TileSyntaxError(f"'{name}' is not defined here")
        if value is UNREAD:
            raise TileTypeError(
                f"'{name}' is not assigned yet, or belongs to a function that has returned "
                "from a branch"
            )
        if isinstance(value, Unusable):
            raise TileTypeError(f"'{name}' {value.reason}")
        return value
