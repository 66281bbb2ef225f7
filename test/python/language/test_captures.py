"""A kernel follows what it has read from outside, and is not compiled again without cause."""

import array
import collections
import dataclasses
import enum
import functools
import operator
from types import MappingProxyType, SimpleNamespace
from typing import NamedTuple

import numpy as np
import pytest

import tilec as ct
from tilec import _frontend

SCALE = 3


class Settings:
    offset = 1


def apply_scale(x):
    return x * SCALE


def test_captured_values_are_followed(interpret, monkeypatch):
    weights, bias = [1, 2], 0

    @ct.kernel
    def kernel(out):
        ct.store(out, (), apply_scale(weights[1]) + Settings.offset + bias)

    def result():
        out = np.zeros((), "i4")
        interpret(kernel, out)
        return out

    assert result() == 7
    monkeypatch.setitem(globals(), "SCALE", 5)
    assert result() == 11
    monkeypatch.setattr(Settings, "offset", 2)
    assert result() == 12
    weights[1] = 4
    assert result() == 22
    bias = 100
    assert result() == 122


class Scaler:
    def __init__(self):
        self.inner = SimpleNamespace(size=1)

    def __mul__(self, x):
        return SCALE * x

    def method(self):
        return 1


def read_size(scaler):
    return scaler.inner.size


def one():
    return 1


def two(self=None):
    return 2


# How a kernel reads captured state, and a change to it.
READS = {
    "getattr": (lambda s: getattr(s, "extra", 0), lambda t, _: setattr(t, "extra", 4)),
    "hasattr": (lambda s: hasattr(s, "extra"), lambda t, _: setattr(t, "extra", 4)),
    "operator": (lambda s: s * 2, lambda _, patch: patch.setitem(globals(), "SCALE", 8)),
    "method": (lambda s: s.method(), lambda _, patch: patch.setattr(Scaler, "method", two)),
    "code": (
        lambda s: one(),
        lambda _, patch: patch.setattr(one, "__code__", (lambda: 3).__code__),
    ),
    "static": (lambda s: ct.static_eval(read_size(s)), lambda t, _: setattr(t.inner, "size", 5)),
    "function": (
        lambda s: getattr(one, "scale", 0),
        lambda _, patch: patch.setattr(one, "scale", 2, raising=False),
    ),
}


@pytest.mark.parametrize("case", READS)
def test_indirect_reads_are_followed(interpret, monkeypatch, case):
    (read, change), scaler, out = READS[case], Scaler(), np.zeros((), "i4")

    @ct.kernel
    def kernel(out):
        ct.store(out, (), read(scaler))

    interpret(kernel, out)
    before = read(scaler)
    assert out == before
    change(scaler, monkeypatch)
    interpret(kernel, out)
    assert out == read(scaler) != before


class Sized:
    limit = 2

    def __init__(self):
        self.items = [1]

    def __len__(self):
        return len(self.items) * SCALE

    def __iter__(self):
        return iter(self.items)

    def get_limit(self):
        return sum(self.limit * SCALE for _ in range(1))


class Slotted:
    __slots__ = ("on",)

    def __init__(self):
        self.on = True

    def __bool__(self):
        return self.on


class Pair(NamedTuple):
    first: int
    second: int

    @property
    def scaled(self):
        return self.first * SCALE

    def total(self):
        return self.first + self.second if self.first > 0 else SCALE


@dataclasses.dataclass(frozen=True)
class Derived:
    size: int

    def __post_init__(self):
        object.__setattr__(self, "scaled", self.size * SCALE)


class Mode(enum.Enum):
    FAST = 1


@dataclasses.dataclass
class Counter:
    count: int = dataclasses.field(default_factory=lambda: SCALE)

    @functools.cached_property
    def scaled(self):
        return self.count * SCALE

    @property
    def doubled(self):
        return self.count * 2


def count_up(counter):
    for _ in range(3):
        counter = Counter(counter.count + 1)
    return counter.count


def run_time_zero():
    return count_up(Counter(-3))


def import_scale():
    from language.test_captures import SCALE as scale

    return scale


def read_global(name):
    return globals()[name]


def recount(counters, _):
    counters[0].count = 9


def two_counters():
    return Counter(1), Counter(2)


def with_defaults(x=1, *, y=2):
    return x + y


def rescale(_, patch):
    patch.setitem(globals(), "SCALE", 8)


def overwrite(state, _):
    state[0] = 7


def proxy():
    return SimpleNamespace(table=(table := {0: 1}), view=MappingProxyType(table))


# Some state, how a kernel reads it, and a change to it.
STATES = {
    "len": (Sized, len, rescale),
    "iter": (Sized, lambda s: sum(k for k in s), lambda s, _: s.items.append(4)),
    "star": (Sized, lambda s: max(0, *s), lambda s, _: s.items.append(4)),
    "bool": (Slotted, lambda s: 1 if s else 2, lambda s, _: setattr(s, "on", False)),
    "not": (Slotted, lambda s: not s, lambda s, _: setattr(s, "on", False)),
    "proxy": (proxy, lambda s: s.view[0], lambda s, _: overwrite(s.table, _)),
    "get": (lambda: {0: 1}, lambda s: s.get(0), overwrite),
    "property": (lambda: Pair(1, 2), lambda s: s.scaled, rescale),
    "tuple method": (lambda: Pair(0, 2), lambda s: s.total(), rescale),
    "post_init": (lambda: Mode.FAST, lambda s: Derived(s.value).scaled, rescale),
    "defaults": (
        lambda: with_defaults,
        lambda s: s(),
        lambda s, patch: patch.setattr(s, "__defaults__", (5,)),
    ),
    "keyword defaults": (
        lambda: with_defaults,
        lambda s: s(),
        lambda s, patch: patch.setitem(s.__kwdefaults__, "y", 5),
    ),
    "partial": (
        lambda: functools.partial(with_defaults, y=1),
        lambda s: s(),
        lambda s, _: s.keywords.update(y=9),
    ),
    "class attribute": (
        Sized,
        lambda s: ct.static_eval(s.get_limit()),
        lambda _, patch: patch.setattr(Sized, "limit", 5),
    ),
    "nested code": (Sized, lambda s: ct.static_eval(s.get_limit()), rescale),
    "key": (lambda: [1, 2], lambda s: max(s, key=lambda k: k * (5 - SCALE)), rescale),
    "branch": (two_counters, lambda s: (s[1] if run_time_zero() else s[0]).count, recount),
    "index": (two_counters, lambda s: s[run_time_zero()].count, recount),
    "loop": (two_counters, lambda s: count_up(s[0]), recount),
    "factory": (lambda: Counter, lambda s: s().count, rescale),
    "cached property": (lambda: 1, lambda s: Counter(s + run_time_zero()).scaled, rescale),
    "replaced property": (
        lambda: 1,
        lambda s: Counter(s + run_time_zero()).doubled,
        lambda _, patch: patch.setattr(Counter, "doubled", property(lambda self: 7)),
    ),
    "override": (Scaler, lambda s: s.method(), lambda s, _: setattr(s, "method", two)),
    "import": (lambda: 0, lambda s: ct.static_eval(import_scale()), rescale),
    "comparison": (
        lambda: (SimpleNamespace(a=1), SimpleNamespace(a=1)),
        lambda s: s[0] == s[1],
        lambda s, _: setattr(s[0], "a", 2),
    ),
}
# The same, where native code holds the state.
OPAQUE_STATES = {
    "sum": (lambda: np.int32([1, 2]), sum, overwrite),
    "zip": (lambda: np.int32([1, 2]), lambda s: max(zip(s, s, strict=True))[0], overwrite),
    "operator": (lambda: np.int32([1, 2]), lambda s: max(s * 2), overwrite),
    "static_eval": (lambda: np.int32([1, 2]), lambda s: ct.static_eval(int(s[0])), overwrite),
    "globals": (lambda: "SCALE", lambda s: ct.static_eval(read_global(s)), rescale),
    "attrgetter": (
        lambda: operator.attrgetter("limit"),
        lambda s: s(Sized),
        lambda _, patch: patch.setattr(Sized, "limit", 5),
    ),
    "deque": (lambda: collections.deque([1]), lambda s: s[0], overwrite),
    "bytearray": (lambda: bytearray(1), lambda s: s[0], overwrite),
    "array": (lambda: array.array("i", [1]), lambda s: sum(k for k in s), overwrite),
}


@pytest.mark.parametrize("case", STATES | OPAQUE_STATES)
def test_state_that_python_reads_is_followed(interpret, monkeypatch, case):
    make, read, change = (STATES | OPAQUE_STATES)[case]
    state, out, traces, trace = make(), np.zeros((), "i4"), [], _frontend.trace
    monkeypatch.setattr(_frontend, "trace", lambda *args: traces.append(1) or trace(*args))

    @ct.kernel
    def kernel(out):
        ct.store(out, (), read(state))

    before = read(state)
    for _ in range(2):
        interpret(kernel, out)
        assert out == before
    assert len(traces) == (1 if case in STATES else 2)
    change(state, monkeypatch)
    interpret(kernel, out)
    assert out == read(state) != before
