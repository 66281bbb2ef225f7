"""`fold` and `unfold`: what they mean in Python, and the functions that they compile to."""

from __future__ import annotations

import ast
import dataclasses
import types
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, TypeVar

from .._errors import TileTypeError
from .emitter import Emitter, Value
from .module import call
from .types import BOOL, Data, Function, Tuple, Type, get_fields

if TYPE_CHECKING:
    from .expressions import Expressions

Seed = TypeVar("Seed")


def fold(value: Any, handlers: Mapping[Any, Any], /) -> Any:
    """Calls the handler of the value's class with its fields, having folded those that have one."""

    def get_key(node: Any) -> type | None:
        return None if node is None and None in handlers else type(node)

    fields = [] if value is None else [getattr(value, f.name) for f in dataclasses.fields(value)]
    return handlers[get_key(value)](
        *(fold(x, handlers) if get_key(x) in handlers else x for x in fields)
    )


def unfold(
    seed: Seed,
    ends: Callable[[Seed], bool],
    leaf: Callable[[Seed], Any],
    split: Callable[[Seed], tuple[Seed, ...]],
    join: Callable[..., Any],
    /,
) -> Any:
    """Gives `leaf(seed)` if the seed `ends`, and otherwise joins what its parts unfold to."""
    if ends(seed):
        return leaf(seed)
    return join(*(unfold(part, ends, leaf, split, join) for part in split(seed)))


def _start(
    outer: Expressions, name: str, arguments: list[Value], result: Type
) -> tuple[str, Emitter]:
    symbol = outer.module.make_symbol(name)
    return symbol, Emitter(symbol, [each.type for each in arguments], result, outer.ir.position)


def _apply(outer: Expressions, ir: Emitter, closure: Value, *arguments: Value) -> Value:
    assert isinstance(closure.type, Function)
    given = map(ir.convert, arguments, closure.type.parameters)
    return call(ir, outer.module.get_applier(closure.type), [closure, *given], closure.type.result)


def _check_result(name: str, result: Type | None) -> Type:
    if not result:
        raise TileTypeError(
            f"the type of what {name} gives is not known here; annotate a variable with it"
        )
    return result


def compile_fold(outer: Expressions, node: ast.Call, expected: Type | None) -> Value:
    if (
        len(node.args) != 2
        or node.keywords
        or not isinstance(table := node.args[1], ast.Dict)
        or not all(table.keys)
    ):
        raise TileTypeError(
            "expected a value, and a dict that is written out, of its classes' handlers"
        )
    result, value = _check_result("fold", expected), outer.evaluate(node.args[0])
    classes = [
        types.NoneType
        if isinstance(key, ast.Constant) and key.value is None
        else outer.scope.resolve(key)
        for key in table.keys
        if key
    ]
    if not all(
        each is types.NoneType or (isinstance(each, type) and dataclasses.is_dataclass(each))
        for each in classes
    ):
        raise TileTypeError("expected each key to be a dataclass or None")
    union = Data(frozenset(classes))

    def recurses(kind: Type) -> bool:
        if isinstance(kind, Data) and kind.classes & union.classes and kind.classes - union.classes:
            raise TileTypeError(
                f"expected handlers for all of {kind} or none, got them for {union}"
            )
        return isinstance(kind, Data) and kind.classes <= union.classes

    arguments = [outer.ir.convert(value, union)]
    for kind, handler in zip(classes, table.values, strict=True):
        parameters = (result if recurses(field) else field for field in get_fields(kind).values())
        arguments.append(outer.evaluate_as(handler, Function(tuple(parameters), result)))

    symbol, ir = _start(outer, "fold", arguments, result)
    subject, *handlers = ir.arguments
    # The last of two equal keys counts.
    for kind, closure in dict(zip(classes, handlers, strict=True)).items():
        constructor = outer.module.get_constructor(kind)
        ir.path, rest = ir.fork(constructor.test(ir, subject))
        fields = [
            call(ir, symbol, [x, *handlers], result) if recurses(x.type) else x
            for x in constructor.open(ir, subject)
        ]
        ir.emit(f"return {_apply(outer, ir, closure, *fields).annotate()}")
        ir.path = rest
    ir.fail(TypeError, "there is no such class")
    outer.module.functions.append(ir.finish())
    return call(outer.ir, symbol, arguments, result)


def _count_parameters(outer: Expressions, node: ast.expr) -> int:
    if isinstance(node, ast.Lambda):
        return len(node.args.args)
    named = outer.find_static(node)
    if isinstance(named, type) and dataclasses.is_dataclass(named):
        return len(get_fields(named))
    kind = outer.evaluate(node).type if isinstance(node, ast.Name | ast.Attribute) else None
    if not isinstance(kind, Function):
        raise TileTypeError(
            "expected a lambda, or the name of a function or dataclass, to join with"
        )
    return len(kind.parameters)


def compile_unfold(outer: Expressions, node: ast.Call, expected: Type | None) -> Value:
    if len(node.args) != 5 or node.keywords:
        raise TileTypeError("expected the five arguments (seed, ends, leaf, split, join)")
    result, first = _check_result("unfold", expected), outer.evaluate(node.args[0])
    count = _count_parameters(outer, node.args[4])
    kinds = [Function((first.type,), each) for each in (BOOL, result, Tuple((first.type,) * count))]
    arguments = [
        first,
        *map(outer.evaluate_as, node.args[1:], [*kinds, Function((result,) * count, result)]),
    ]

    symbol, ir = _start(outer, "unfold", arguments, result)
    seed, ends, leaf, split, join = ir.arguments
    ir.path, rest = ir.fork(_apply(outer, ir, ends, seed))
    ir.emit(f"return {_apply(outer, ir, leaf, seed).annotate()}")
    ir.path = rest
    parts = [
        call(ir, symbol, [part, *ir.arguments[1:]], result)
        for part in _apply(outer, ir, split, seed).split()
    ]
    ir.emit(f"return {_apply(outer, ir, join, *parts).annotate()}")
    outer.module.functions.append(ir.finish())
    return call(outer.ir, symbol, arguments, result)
