"""Branches and loops that are decided at run time.

The IR has no jumps. So `break`, `continue` and `return` set flags, which are merged like any other
variable, and what follows them runs under a branch on the flags.
"""

import itertools
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial, reduce
from typing import Any, NoReturn

from .._dtypes import bool_, int64, uint32, uint64
from .._errors import TileError, TileTypeError
from .._language.context import builder, compilation
from .._language.cooperation import Lock
from .._language.elementwise import cdiv, where
from .._language.tile import Tile, as_tile, describe, known, operand
from .merging import (
    UNREAD,
    CarriedNumber,
    Conflict,
    is_number,
    is_run_time,
    leaves,
    map_leaves,
    natives,
    unify,
    watch_parts,
    with_natives,
    wrap,
)
from .scope import Scope, Unusable

# No Python variable can have these names.
SKIPS, LEAVES, RETURNS, RESULT, CHOICE = "<skips>", "<leaves>", "<returns>", "<result>", "<choice>"
RUNNING = {SKIPS: False, LEAVES: False, RETURNS: False}

Action = Callable[[], None]
Variables = dict[str, Any]


@dataclass(frozen=True, eq=False)
class Range:
    """A `range` whose bounds need not be constant."""

    start: Any
    stop: Any
    step: Any

    def __iter__(self) -> NoReturn:
        raise TileTypeError(
            "a range whose bounds are not constant can only be reversed, or run over by a for"
        )

    __len__ = __contains__ = __getitem__ = lambda self, *_: self.__iter__()

    def __reversed__(self) -> "Range":
        count = cdiv(self.stop - self.start, self.step)
        last = self.start + (count - 1) * self.step
        return Range(last, self.start - self.step, -self.step)

    def __repr__(self) -> str:
        return "a range whose bounds are not constant"


def truth(value: Any) -> Tile | bool:
    if isinstance(value, Range):
        value = where(value.step > 0, value.start < value.stop, value.start > value.stop)
    if isinstance(value, Tile):
        if any(extent > 1 for extent in value.shape):
            raise TileTypeError(
                f"expected a scalar condition, got {describe(value)}; use where, or reduce it"
            )
        value = known(value.item().astype(bool_))
    return value if isinstance(value, Tile) else bool(value)


def negate(condition: Tile | bool) -> Tile | bool:
    return ~condition if isinstance(condition, Tile) else not condition


def _read(arm: Variables, name: str) -> Any:
    if arm.get(RETURNS) is True and not name.startswith("<"):
        return UNREAD
    if name not in arm and arm.get(SKIPS) is True:
        return UNREAD
    return arm.get(name, Unusable("is not assigned on every path that leads here"))


def _unify_arms(name: str, first: Any, second: Any) -> tuple[Any, Any]:
    for value in (first, second):
        if isinstance(value, Unusable):
            return value, value
    try:
        return unify(first, second)
    except Conflict as conflict:
        reason = f"is {conflict.first} on one path and {conflict.second} on another"
        if name in (RESULT, CHOICE):
            raise TileTypeError(f"the result {reason}") from None
        return (Unusable(reason),) * 2


def branch(scope: Scope, condition: Tile | bool, then: Action, otherwise: Action) -> None:
    if not isinstance(condition, Tile):
        return then() if condition else otherwise()
    before = scope.values
    arms, ends = [], []
    for action in (then, otherwise):
        scope.values = before.copy()
        builder().begin_arm()
        action()
        arms.append(builder().end_arm())
        ends.append(scope.values)

    pairs = {
        name: _unify_arms(name, _read(ends[0], name), _read(ends[1], name))
        for name in ends[0] | ends[1]
    }
    firsts, seconds = (tuple(pair[side] for pair in pairs.values()) for side in (0, 1))
    both = list(zip(leaves(firsts), leaves(seconds), strict=True))
    differing = [(first.native, second.native) for first, second in both if first is not second]
    joined = iter(
        builder().branch(
            condition.native, arms[0], [a for a, _ in differing], arms[1], [b for _, b in differing]
        )
    )
    merged = iter([first if first is second else wrap(next(joined)) for first, second in both])
    scope.values = dict(zip(pairs, map_leaves(lambda _: next(merged), firsts), strict=True))


def hold(scope: Scope, lock: Lock, body: Action) -> None:
    """A `with`. Even a `return` only sets flags, so the body always reaches its end."""
    before = scope.values.copy()
    builder().begin_critical(lock.element)
    body()
    changed = {name: x for name, x in scope.values.items() if x is not before.get(name)}
    values = tuple(changed.values())
    kept = with_natives(values, builder().end_critical(natives(values)))
    scope.values.update(zip(changed, kept, strict=True))


def unless_skipping(scope: Scope, action: Action, *, in_loop: bool) -> None:
    """Does `action` on the paths that have met no `break`, `continue` or `return`."""

    def skip() -> None:
        scope.values[SKIPS] = True
        if not in_loop:
            scope.values.update(dict.fromkeys(RUNNING, True))

    def run() -> None:
        scope.values.update(RUNNING)
        action()

    branch(scope, truth(scope.values[SKIPS]), skip, run)


def end_loop(scope: Scope) -> None:
    """Only a `return` reaches past a loop."""
    scope.values[SKIPS] = scope.values[LEAVES] = scope.values[RETURNS]


class _Carrier:
    """Finds types for the variables that a loop carries, by building its body until they hold."""

    def __init__(self, scope: Scope, carried: Iterable[str], *, always_runs: bool = False) -> None:
        self.scope = scope
        self.outside = scope.values
        self.initial: Variables = {}
        self._is_probing = False
        # The numbers to carry as unsigned, by their variable and their place in it.
        self._unsigned: set[tuple[str, int]] = set()
        for name in dict.fromkeys(carried):
            if name in scope.values and not isinstance(scope.values[name], Unusable):
                self.initial[name] = scope.values[name]
            elif always_runs:
                self.initial[name] = UNREAD
            elif name not in scope.values:
                self.outside[name] = Unusable("is assigned only inside a loop, which may not run")

    def build(self, body: Action) -> list[Any]:
        """`body` begins the loop and fills it. Returns the values for the next iteration."""
        while True:
            try:
                with compilation().unwinding():
                    body()
            except TileTypeError:
                if not self._probe(body):
                    raise
            else:
                if (following := self._finish()) is not None:
                    return following

    def _probe(self, body: Action) -> bool:
        """Learns which numbers meet unsigned values, by an iteration with them constant."""
        numbers = [name for name, x in self.initial.items() if any(map(is_number, leaves(x)))]
        if all(name.startswith("<") for name in numbers):
            return False
        self._is_probing = True
        try:
            with compilation().unwinding():
                body()
        except TileError:
            return False
        finally:
            self._is_probing = False
        builder().abandon()
        before = len(self._unsigned)
        for name in numbers:
            for place, leaf in enumerate(leaves(self.scope.values[name])):
                if isinstance(leaf, Tile) and leaf.dtype.name.startswith("uint"):
                    self._unsigned.add((name, place))
        return len(self._unsigned) > before

    def _enter(self, name: str) -> Any:
        places = itertools.count()

        def carry(leaf: Any) -> Any:
            is_unsigned = (name, next(places)) in self._unsigned
            if not is_number(leaf):
                return leaf
            if is_unsigned and type(leaf) is int and leaf >= 0:
                leaf = (uint32 if leaf < 2**32 else uint64)(leaf)
            return CarriedNumber(as_tile(leaf).native)

        watch_parts(self.initial[name])
        return map_leaves(carry, self.initial[name])

    def start(self) -> list[Any]:
        entering = self.initial.values() if self._is_probing else map(self._enter, self.initial)
        self._entering = tuple(entering)
        return natives(self._entering)

    def bind(self, values: list[Any]) -> None:
        carried = with_natives(self._entering, values)
        self.scope.values = self.outside | dict(zip(self.initial, carried, strict=True))

    def _finish(self) -> list[Any] | None:
        """The values for the next iteration; or, having dropped the body, None to try again."""
        ending = self.scope.values
        following, misfits = [], {}
        for name, entering in zip(self.initial, self._entering, strict=True):
            try:
                kept, value = unify(entering, ending[name])
                if kept is not entering and (
                    entering is UNREAD or natives(kept) != natives(entering)
                ):
                    raise Conflict(entering, value)
                following.append(value)
            except Conflict:
                misfits[name] = ending[name]
        if not misfits:
            return natives(tuple(following))
        builder().abandon()
        for name, value in misfits.items():
            self._retype(name, value)
        return None

    def _retype(self, name: str, ending: Any) -> None:
        """Lets a constant take the type that the body gives it, or else stops carrying it."""
        initial = self.initial[name]
        try:
            if isinstance(ending, Unusable):
                raise Conflict(initial, "something of no one type")
            self.initial[name] = unify(initial, ending)[0]
            if initial is UNREAD or sum(map(is_run_time, leaves(self.initial[name]))) > len(
                natives(initial)
            ):
                return
            raise Conflict(initial, ending)
        except Conflict as conflict:
            reason = f"enters the loop as {conflict.first} but becomes {conflict.second}"
            if name == RESULT:
                raise TileTypeError(f"the result {reason}") from None
            self.outside[name] = Unusable(reason)
            del self.initial[name]


def count(
    scope: Scope, bounds: Range | range, carried: Iterable[str], body: Callable[[Tile], None]
) -> None:
    """A `for` over a range, which may change the variables and flags in `carried`."""
    carrier = _Carrier(scope, carried)
    start, stop, step = (operand(bound) for bound in (bounds.start, bounds.stop, bounds.step))

    def fill() -> None:
        counter, *values = builder().begin_for(start, stop, step, carrier.start())
        carrier.bind(values)
        scope.values.update(RUNNING)
        body(wrap(counter))  # type: ignore[arg-type]

    following = carrier.build(fill)
    leaving = truth(scope.values[LEAVES])
    leave = None if leaving is False else builder().to_tile(operand(leaving))
    carrier.bind(builder().end_for(following, leave))
    end_loop(scope)


def repeat(
    scope: Scope,
    test: Callable[[], Any],
    carried: Iterable[str],
    body: Action,
    *,
    always_runs: bool,
) -> None:
    """A `while`."""
    carrier = _Carrier(scope, carried, always_runs=always_runs)

    def fill() -> None:
        carrier.bind(builder().begin_while(carrier.start()))
        goes_on = choose(scope, truth(scope.values[LEAVES]), lambda: False, lambda: truth(test()))
        carrier.bind(builder().continue_while(builder().to_tile(operand(goes_on))))
        scope.values.update(RUNNING)
        body()

    carrier.bind(builder().end_while(carrier.build(fill)))
    end_loop(scope)


def pick(scope: Scope, items: Sequence[Any], position: Tile) -> Any:
    """The item at a position that is known only at run time, and is clamped."""
    if not items or position.ndim or "int" not in position.dtype.name:
        raise TileTypeError(
            f"expected an integer scalar to pick one of {len(items)} items, "
            f"got {describe(position)}"
        )
    if position.dtype is not uint64:
        position = position.astype(int64)
        position = where(position < 0, position + len(items), position)

    try:
        # Numbers take the type of whichever item has one.
        model = reduce(lambda a, b: unify(a, b)[0], sorted(items, key=lambda x: not natives(x)))
        items = [unify(item, model)[0] for item in items]
    except Conflict as conflict:
        raise TileTypeError(
            f"expected a constant index to choose between {conflict.first} and {conflict.second}; "
            "static_iter makes a loop's counter one"
        ) from None

    def search(first: int, end: int) -> Any:
        if first + 1 == end:
            return items[first]
        middle = (first + end) // 2
        below, above = partial(search, first, middle), partial(search, middle, end)
        return choose(scope, position < middle, below, above)

    return search(0, len(items))


def choose(
    scope: Scope, condition: Tile | bool, then: Callable[[], Any], otherwise: Callable[[], Any]
) -> Any:
    """The value of one of two expressions."""

    def keep(compute: Callable[[], Any]) -> Action:
        def action() -> None:
            value = compute()
            scope.values[CHOICE] = value

        return action

    branch(scope, condition, keep(then), keep(otherwise))
    return scope.values.pop(CHOICE)
