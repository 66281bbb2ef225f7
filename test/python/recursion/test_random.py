"""Random programs give CPython's results."""

import importlib.util
import random
import sys

import pytest

import tilec as ct
from splitting import call_split

PRELUDE = """
from __future__ import annotations
from collections.abc import Callable
from dataclasses import dataclass

@dataclass(frozen=True)
class Tip:
    key: int

@dataclass(frozen=True)
class Pair:
    left: Tree
    key: int
    right: Tree

Tree = Tip | Pair | None
Map = Callable[[int], int]

def check(number: int) -> int:
    if number % 47 == 13:
        raise ValueError("unlucky")
    if number % 47 == 31:
        raise KeyError
    return 1000 // (number % 47 - 17)
"""
KINDS = "int", "Tree", "Map"


class Writer:
    """Three functions that call one another, with less fuel each time."""

    def __init__(self, seed):
        self.random, self.seed, self.names = random.Random(seed), seed, 0
        self.may_fail = seed % 4 == 3

    def name(self):
        self.names += 1
        return f"v{self.names}"

    def expression(self, kind, scope, depth, may_call=True):
        def part(wanted, within=scope, calls=may_call):
            return self.expression(wanted, within, depth - 1, calls)

        def closure():
            name = self.name()
            return f"(lambda {name}: {part('int', {**scope, name: 'int'}, False)})"

        def pick(wanted):
            return self.random.choice([name for name in scope if scope[name] == wanted])

        if depth <= 0:
            return pick(kind)
        forms = {
            "int": [
                lambda: str(self.random.randint(-9, 9)),
                lambda: f"({part('int')} {self.random.choice('+-*^&|')} {part('int')}) % 1009",
                lambda: f"({part('int')} // ({part('int')} | 1))",
                lambda: f"{pick('Map')}({part('int')})",
                lambda: f"{'check' if self.may_fail else 'abs'}({part('int')})",
            ],
            "Tree": [
                lambda: self.random.choice(["None", f"Tip({part('int')})"]),
                lambda: f"Pair({part('Tree')}, {part('int')}, {part('Tree')})",
            ],
            "Map": [closure],
        }[kind]
        forms += [
            lambda: pick(kind),
            lambda: f"({part(kind)} if {part('int')} % 3 else {part(kind)})",
        ]
        forms += [lambda: f"make_{kind}_{self.seed}(fuel - 1, {', '.join(map(part, KINDS))})"] * (
            2 * may_call
        )
        return f"({self.random.choice(forms)()})"

    def block(self, kind, scope, depth, indent):
        pad, name, new = "    " * indent, self.name(), self.random.choice(KINDS)
        lines = [f"{pad}{name}: {new} = {self.expression(new, scope, 2)}"]
        scope = {**scope, name: new}
        if new == "Tree" and self.random.random() < 0.3:
            lines += [f"{pad}for i in range(n % 3):", f"{pad}    {name} = Pair({name}, i, tree)"]
        if new == "int" and self.random.random() < 0.3:
            added = f"make_int_{self.seed}(fuel - 1, j, tree, f)"
            lines += [
                f"{pad}for j in range(n % 4):",
                f"{pad}    {name} = ({name} + {added}) % 1009",
            ]
        if self.random.random() < 0.3:
            call = f"make_{new}_{self.seed}(fuel - 1, n + 1, tree, f)"
            mixed = {"int": f"{call} ^ {name}", "Tree": f"Pair({call}, n, {name})"}
            lines += [f"{pad}if n % 3:", f"{pad}    {name} = {mixed.get(new)}"] * (new != "Map")
        if depth:
            left, key, right = self.name(), self.name(), self.name()
            subject = self.random.choice([each for each in scope if scope[each] == "Tree"])
            cases = [
                (f"Pair({left}, {key}, {right})", {left: "Tree", key: "int", right: "Tree"}),
                (f"Pair(Tip({key}), _, None | Pair()) if {key} % 2", {key: "int"}),
                (f"Tip({key})", {key: "int"}),
            ]
            lines.append(f"{pad}match {subject}:")
            for pattern, bound in self.random.sample(cases, 2):
                lines += [
                    f"{pad}    case {pattern}:",
                    *self.block(kind, scope | bound, depth - 1, indent + 2),
                ]
        return [*lines, f"{pad}return {self.expression(kind, scope, 2)}"]

    def write(self):
        lines, scope = [], dict(zip(("n", "tree", "f"), KINDS, strict=True))
        for name, kind in scope.items():
            lines += [
                f"def make_{kind}_{self.seed}(fuel: int, n: int, tree: Tree, f: Map) -> {kind}:"
            ]
            lines += ["    if fuel == 0:", f"        return {name}", *self.block(kind, scope, 1, 1)]
        start = f"3, {self.seed}, Pair(Tip(1), 2, Pair(None, 3, Tip(4))), lambda x: x % 7 + 1"
        calls = [f"make_{kind}_{self.seed}({start})" for kind in KINDS]
        lines += [
            f"def main_{self.seed}(rounds: int) -> tuple[int, Tree, int]:",
            "    result: tuple[int, Tree, int] = (0, None, 0)",
            "    for _ in range(rounds):",
            f"        result = {', '.join(calls)}(5)",
            "    return result",
        ]
        return "\n".join(lines) + "\n"


def get_outcome(function, *arguments):
    try:
        return function(*arguments)
    except (KeyError, ValueError, ZeroDivisionError) as error:
        return type(error)


BATCHES = 10


@pytest.mark.parametrize("batch", range(BATCHES))
def test_random_programs(batch, where, request, tmp_path, monkeypatch):
    count = request.config.getoption("random_programs")
    is_gpu = where not in ("cpu", "interp")
    seeds = range(batch, count // 5 if is_gpu else count, BATCHES)
    path = tmp_path / "programs.py"
    path.write_text(PRELUDE + "".join(Writer(seed).write() for seed in seeds))
    spec = importlib.util.spec_from_file_location("programs", path)
    module = importlib.util.module_from_spec(spec)
    monkeypatch.setitem(sys.modules, "programs", module)
    spec.loader.exec_module(module)
    for seed in seeds:
        main = getattr(module, f"main_{seed}")
        compiled, expected = ct.parallel(main), get_outcome(main, 1)
        assert get_outcome(compiled, 1) == expected, f"seed {seed}"
        if where != "interp":
            assert get_outcome(call_split, compiled, 1) == expected, f"seed {seed}"
        if where == "cpu" and isinstance(expected, tuple):
            assert compiled(200) == expected, f"seed {seed}"
            alone = ct.parallel(main, threads=1, heap_bytes=1 << 30)
            assert alone(10) == expected, f"seed {seed}"
            settled = alone.heap_bytes_used
            # A leak of one node a round would take another chunk.
            assert (alone(1100), alone.heap_bytes_used) == (expected, settled), f"seed {seed}"
