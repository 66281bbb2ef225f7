"""Finding the syntax tree of a function."""

import ast
import linecache
import os
import re
import time
import warnings
from collections.abc import Iterator
from functools import cached_property
from types import CodeType, FunctionType

from .._errors import Position, TileSyntaxError

Definition = ast.FunctionDef | ast.Lambda

_IMPORTED_AT = time.time()


def walk_code(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from walk_code(constant)


def _mangle_private_names(tree: ast.AST) -> None:
    """In a class `A`, `x.__name` stands for `x._A__name`."""
    pending = [(tree, "")]
    while pending:
        node, owner = pending.pop()
        if isinstance(node, ast.ClassDef):
            owner = node.name.lstrip("_")
        elif isinstance(node, ast.Attribute) and owner and re.fullmatch(r"__.*(?<!__)", node.attr):
            node.attr = f"_{owner}{node.attr}"
        pending += ((child, owner) for child in ast.iter_child_nodes(node))


class Source:
    """One version of a file."""

    def __init__(self, file: str, lines: list[str]) -> None:
        self.file, self.lines = file, lines

    def position(self, node: ast.AST) -> Position:
        line, offset = getattr(node, "lineno", 1), getattr(node, "col_offset", 0)
        before = self.lines[line - 1].encode()[:offset].decode(errors="ignore")
        return Position(self.file, line, len(before) + 1)

    @cached_property
    def _tree(self) -> ast.Module:
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                tree = ast.parse("".join(self.lines), self.file)
        except SyntaxError:
            return ast.Module([], [])
        _mangle_private_names(tree)
        return tree

    @cached_property
    def _definitions(self) -> dict[tuple[str, int], list[Definition]]:
        found: dict[tuple[str, int], list[Definition]] = {}
        for node in ast.walk(self._tree):
            if isinstance(node, ast.Lambda):
                found.setdefault(("<lambda>", node.lineno), []).append(node)
            elif isinstance(node, ast.FunctionDef):
                first = min([node.lineno, *(decorator.lineno for decorator in node.decorator_list)])
                found[node.name, first] = [node]
        return found

    @cached_property
    def _codes(self) -> list[CodeType]:
        return list(walk_code(compile(self._tree, self.file, "exec", dont_inherit=True)))

    def find(self, code: CodeType, *, verify: bool) -> Definition | None:
        candidates = self._definitions.get((code.co_name, code.co_firstlineno), [])
        if len(candidates) > 1:
            candidates = _pick_lambda(candidates, code)
        if len(candidates) != 1 or (verify and code not in self._codes):
            return None
        return candidates[0]


def _pick_lambda(candidates: list[Definition], code: CodeType) -> list[Definition]:
    """Tells apart lambdas that start on one line."""
    names = list(code.co_varnames[: code.co_argcount])
    matching = [
        node
        for node in candidates
        if [a.arg for a in (*node.args.posonlyargs, *node.args.args)] == names
    ]
    if not hasattr(code, "co_positions"):
        return matching
    starts = [(line, column) for line, _, column, end in code.co_positions() if end]

    def holds_code(node: Definition) -> bool:
        first, last = (node.lineno, node.col_offset), (node.end_lineno, node.end_col_offset)
        return all(first < start < last for start in starts)

    # Breadth first, so the last is the innermost.
    return list(filter(holds_code, matching))[-1:] if starts else matching


_versions: dict[str, list[Source]] = {}


def remember(function: FunctionType) -> None:
    """Keeps the function's file as it is now, since it may be edited before the first launch."""
    file = function.__code__.co_filename
    linecache.checkcache(file)
    lines = linecache.getlines(file, function.__globals__)
    versions = _versions.setdefault(file, [])
    if lines and not any(version.lines == lines for version in versions):
        versions.insert(0, Source(file, lines))


def start_of(function: FunctionType) -> Position:
    return Position(function.__code__.co_filename, function.__code__.co_firstlineno, 1)


def _has_changed(file: str) -> bool:
    return os.path.exists(file) and os.path.getmtime(file) >= _IMPORTED_AT


def find(function: FunctionType) -> tuple[Source, Definition]:
    remember(function)
    code = function.__code__
    versions = _versions[code.co_filename]
    verify = len(versions) > 1 or _has_changed(code.co_filename)
    for version in versions:
        if definition := version.find(code, verify=verify):
            return version, definition
    if not versions:
        reason = "define it in a file or a notebook"
    elif verify:
        reason = "its file has changed since it was imported"
    else:
        reason = "it must be a plain def, or the only lambda on its line"
    raise TileSyntaxError(f"cannot find the source of '{function.__name__}': {reason}")
