"""Expressions, and the conditions that narrow a variable's type."""

from __future__ import annotations

import ast
import dataclasses
import inspect
import math
import operator
import types
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from .._errors import TileError, TileSyntaxError, TileTypeError
from .emitter import Emitter, Path, Value, pack
from .folding import compile_fold, compile_unfold, fold, unfold
from .module import Module, call
from .numbers import Arithmetic
from .types import BOOL, FLOAT, INT, Array, Data, Function, Tuple, Type, get_fields

if TYPE_CHECKING:
    from .functions import Scope

_MATH = {getattr(math, name): name for name in ("cos", "exp", "log", "log2", "sin", "sqrt")}
_ROUNDINGS = {int: None, math.trunc: None, math.floor: "floor", math.ceil: "ceil"}
_EXACT: dict[type, Callable[[int, int], int]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.LShift: operator.lshift,
    ast.Pow: operator.pow,
}
# No variable can have this name.
_RESULT = "the result"


def get_literal(node: ast.expr) -> Any:
    try:
        return ast.literal_eval(node)
    except (ValueError, TypeError):
        return None


def _work_out(node: ast.expr) -> int | None:
    """The value of int literals that make a number of 64 bits by way of more, as `2**63 - 1`."""

    def find(part: ast.expr) -> int | None:
        match part:
            case ast.Constant(value=int(number)):
                return number
            case ast.UnaryOp(op=ast.USub()) if (inner := find(part.operand)) is not None:
                return -inner
            case ast.BinOp() if type(part.op) in _EXACT:
                left, right = find(part.left), find(part.right)
                grows = isinstance(part.op, ast.LShift | ast.Pow)
                if left is None or right is None or max(abs(left), abs(right)) > 2**128:
                    return None
                return (
                    None if grows and not 0 <= right <= 128 else _EXACT[type(part.op)](left, right)
                )
        return None

    number = find(node)
    return number if number is not None and -(2**63) <= number < 2**63 else None


def get_shape(array: Value) -> Value:
    return pack(Value(INT, (word,)) for word in array.words[1::2])


def get_length(array: Value) -> Value:
    return get_shape(array).split()[0]


class Expressions:
    def __init__(self, module: Module, scope: Scope, ir: Emitter) -> None:
        self.module, self.scope, self.ir, self.numbers = module, scope, ir, Arithmetic(ir)

    @contextmanager
    def at(self, node: ast.AST) -> Iterator[None]:
        before, self.ir.position = self.ir.position, self.scope.source.position(node)
        try:
            yield
        except TileError as error:
            error.positions = error.positions or (self.ir.position,)
            raise
        self.ir.position = before

    def evaluate(self, node: ast.expr, expected: Type | None = None) -> Value:
        """`expected` gives a lambda its type."""
        with self.at(node):
            if self.scope.is_static(node):
                named = self.scope.resolve(node)
                if isinstance(named, type) and isinstance(expected, Function):
                    return self._evaluate_Lambda(
                        _wrap_class(node, len(expected.parameters)), expected
                    )
                return self.make_constant(named, expected)
            method = getattr(self, f"_evaluate_{type(node).__name__}", None)
            if not method:
                raise TileSyntaxError(f"a parallel function cannot use {type(node).__name__}")
            value: Value = method(node, expected)
            return value

    def evaluate_as(self, node: ast.expr, kind: Type) -> Value:
        with self.at(node):
            return self.ir.convert(self.evaluate(node, kind), kind)

    def make_constant(self, value: Any, expected: Type | None) -> Value:
        """What the constant shares, its nodes share too."""
        made: dict[tuple[int, Type | None], Value] = {}

        def make(part: Any, wanted: Type | None) -> Value:
            if (id(part), wanted) not in made:
                made[id(part), wanted] = self._make_part(part, wanted, make)
            return made[id(part), wanted]

        return make(value, expected)

    def _make_part(
        self, value: Any, expected: Type | None, make: Callable[[Any, Type | None], Value]
    ) -> Value:
        if type(value) in (bool, int, float):
            return self.ir.constant(value)
        if type(value) is tuple:
            return pack(map(make, value, _expect_items(expected, len(value))))
        if function := self.scope.unwrap(value):
            symbol, kind = self.scope.request(function, expected)
            return self.module.add_closure(kind, symbol, Tuple(()), False).make(
                self.ir, pack([]), kind
            )
        if value is None or (dataclasses.is_dataclass(value) and not isinstance(value, type)):
            fields = get_fields(type(value)).items()
            return self._make_node(type(value), [make(getattr(value, n), t) for n, t in fields])
        raise TileTypeError(
            f"expected an immutable value or a function, got {type(value).__name__}"
        )

    def _make_node(self, kind: type, fields: Sequence[Value]) -> Value:
        return self.module.get_constructor(kind).make(
            self.ir, pack(fields), Data(frozenset([kind]))
        )

    def _evaluate_Constant(self, node: ast.Constant, expected: Type | None) -> Value:
        return self.make_constant(node.value, expected)

    def _evaluate_Name(self, node: ast.Name, _: Type | None) -> Value:
        if node.id not in self.ir.path.variables:
            raise TileTypeError(f"'{node.id}' may have no value here, or values of different types")
        return self.ir.path.variables[node.id]

    def _evaluate_Tuple(self, node: ast.Tuple, expected: Type | None) -> Value:
        return pack(map(self.evaluate, node.elts, _expect_items(expected, len(node.elts))))

    def _evaluate_Lambda(self, node: ast.Lambda, expected: Type | None) -> Value:
        return self.scope.make_closure(self.ir, node, expected)

    def _evaluate_Attribute(self, node: ast.Attribute, _: Type | None) -> Value:
        holder = self.evaluate(node.value)
        if isinstance(holder.type, Array):
            if node.attr != "shape":
                raise TileTypeError(f"an array has only 'shape' here, and no '{node.attr}'")
            return get_shape(holder)
        kind, *others = holder.type.classes if isinstance(holder.type, Data) else [types.NoneType]
        if others or node.attr not in get_fields(kind):
            advice = "; tell its classes apart with match or isinstance" * bool(others)
            raise TileTypeError(f"{holder.type} has no field '{node.attr}'{advice}")
        return self.module.get_constructor(kind).open(self.ir, holder)[
            list(get_fields(kind)).index(node.attr)
        ]

    def _evaluate_Subscript(self, node: ast.Subscript, _: Type | None) -> Value:
        holder, index = self.evaluate(node.value), get_literal(node.slice)
        if isinstance(holder.type, Array):
            return self._index(holder, holder.type, self.evaluate(node.slice))
        items = holder.split() if isinstance(holder.type, Tuple) else []
        if type(index) is not int or not -len(items) <= index < len(items):
            raise TileTypeError(
                f"expected an array, or a constant index into a tuple, got {holder.type}"
            )
        return items[index]

    def _index(self, array: Value, kind: Array, subscript: Value) -> Value:
        indices = subscript.split() if isinstance(subscript.type, Tuple) else [subscript]
        if len(indices) > kind.rank:
            raise TileTypeError(f"too many indices for {kind}: got {len(indices)}")
        n = self.numbers
        for index in indices:
            if index.type != INT:
                raise TileTypeError(f"expected an int for the index, got {index.type}")
            length = get_length(array)
            index = n.select(n.compare(ast.Lt, index, 0), n.apply("addi", index, length), index)
            self.ir.fail_if(
                self.ir.emit(f"arith.cmpi uge, {index}, {length} : i64", BOOL),
                IndexError,
                "the index is out of bounds",
            )
            array = self.take(array, index)
        return array

    def take(self, array: Value, index: Value) -> Value:
        """The row or the element at an index from 0 that is within the first axis."""
        assert isinstance(array.type, Array)
        start, _, stride = (Value(INT, (word,)) for word in array.words[:3])
        address = self.numbers.apply("addi", start, self.numbers.apply("muli", index, stride))
        if array.type.rank == 1:
            return self._read(address, array.type.dtype)
        return Value(Array(array.type.dtype, array.type.rank - 1), address.words + array.words[3:])

    def _read(self, address: Value, dtype: str) -> Value:
        kind = FLOAT if "float" in dtype else INT
        stored = kind.ir[0] + dtype.lstrip("uintfloa")
        value = self.ir.emit(f"fork.read {address} : {stored}", kind)
        how = {"f": "extf", "i": "extsi", "u": "extui"}[dtype[0]]
        return (
            value
            if stored == kind.ir
            else self.ir.emit(f"arith.{how} {value} : {stored} to {kind.ir}", kind)
        )

    def _evaluate_BinOp(self, node: ast.BinOp, _: Type | None) -> Value:
        if (number := _work_out(node)) is not None:
            return self.ir.constant(number)
        left, right = self.evaluate(node.left), self.evaluate(node.right)
        if not isinstance(node.op, ast.Pow) or FLOAT in (left.type, right.type):
            return self.numbers.combine(type(node.op), left, right)
        if type(exponent := get_literal(node.right)) is not int or exponent < 0:
            raise TileTypeError("an int can be raised only to a literal power of 0 or more")
        return self.numbers.raise_to(self.numbers.unify(left)[0], exponent)

    def _evaluate_UnaryOp(self, node: ast.UnaryOp, expected: Type | None) -> Value:
        if isinstance(node.op, ast.Not):
            return self._evaluate_Compare(node, expected)
        if type(number := _work_out(node) or get_literal(node)) in (int, float):
            return self.ir.constant(number)
        (value,) = self.numbers.unify(self.evaluate(node.operand))
        if isinstance(node.op, ast.Invert):
            return self.numbers.combine(ast.BitXor, value, -1)
        return self.numbers.negate(value) if isinstance(node.op, ast.USub) else value

    def _choose(self, outcomes: Sequence[Path]) -> Value:
        self.ir.merge(outcomes)
        if _RESULT not in self.ir.path.variables:
            kinds = " and ".join(str(path.variables[_RESULT].type) for path in outcomes)
            raise TileTypeError(f"expected one type on every path, got {kinds}")
        return self.ir.path.variables.pop(_RESULT)

    def _end_with(self, value: Value) -> Path:
        self.ir.path.variables[_RESULT] = value
        return self.ir.path

    def _evaluate_IfExp(self, node: ast.IfExp, expected: Type | None) -> Value:
        arms = zip(self.branch(node.test), (node.body, node.orelse), strict=True)
        return self._choose(
            [
                self._end_with(self.evaluate(arm, expected))
                for paths, arm in arms
                if self.ir.merge(paths)
            ]
        )

    def _evaluate_Compare(self, node: ast.expr, _: Type | None) -> Value:
        arms = zip(self.branch(node), (True, False), strict=True)
        return self._choose(
            [
                self._end_with(self.ir.constant(truth))
                for paths, truth in arms
                if self.ir.merge(paths)
            ]
        )

    def _evaluate_BoolOp(self, node: ast.BoolOp, _: Type | None) -> Value:
        outcomes, stops_at = [], isinstance(node.op, ast.Or)
        for operand in node.values[:-1]:
            yes, no = self.branch(operand, keeps=True)
            outcomes += yes if stops_at else no
            if not self.ir.merge(no if stops_at else yes):
                return self._choose(outcomes)
        return self._choose([*outcomes, self._end_with(self.evaluate(node.values[-1]))])

    def branch(self, node: ast.expr, keeps: bool = False) -> tuple[list[Path], list[Path]]:
        """Ends the path. Returns those where `node` is true and false, perhaps with its value."""
        with self.at(node):
            sides = None if keeps and isinstance(node, ast.BoolOp) else self._branch_on_form(node)
            if not sides:
                value = self.evaluate(node)
                return self._branch_on_value(value, node, keeps)
            for paths, truth in zip(sides, (True, False), strict=True):
                for self.ir.path in paths if keeps else ():
                    self._end_with(self.ir.constant(truth))
            return sides

    def _branch_on_value(
        self, value: Value, node: ast.expr, keeps: bool
    ) -> tuple[list[Path], list[Path]]:
        if isinstance(value.type, Data):
            for kind in value.type.classes - {types.NoneType}:
                if hasattr(kind, "__bool__") or hasattr(kind, "__len__"):
                    raise TileTypeError(f"{kind.__name__} has a truth of its own; test its fields")
            nos, yeses = self.test_class(value, types.NoneType, node)
            classes = value.type.classes
            kinds: tuple[Type, Type] = (
                Data(classes - {types.NoneType}),
                Data(classes & {types.NoneType}),
            )
        else:
            yeses, nos = ([path] for path in self.ir.fork(self.numbers.is_true(value)))
            kinds = value.type, value.type
        for paths, narrowed in zip((yeses, nos), kinds, strict=True):
            for path in paths if keeps else ():
                path.variables[_RESULT] = Value(narrowed, value.words)
        return yeses, nos

    def _branch_on_form(self, node: ast.expr) -> tuple[list[Path], list[Path]] | None:
        match node:
            case ast.Constant(value=bool(truth)):
                return ([self.ir.path], []) if truth else ([], [self.ir.path])
            case ast.UnaryOp(op=ast.Not()):
                return self.branch(node.operand)[::-1]
            case ast.BoolOp():
                order, stopped = (1 if isinstance(node.op, ast.And) else -1), []
                going = [self.ir.path]
                for operand in node.values:
                    if self.ir.merge(going):
                        going, more = self.branch(operand)[::order]
                        stopped += more
                return (going, stopped) if order > 0 else (stopped, going)
            case ast.Compare(
                ops=[ast.Is() | ast.IsNot() as how], comparators=[ast.Constant(value=None)]
            ):
                yes, no = self.test_class(self.evaluate(node.left), types.NoneType, node.left)
                return (yes, no) if isinstance(how, ast.Is) else (no, yes)
            case ast.Compare():
                left, failed = self.evaluate(node.left), []
                for comparison, operand in zip(node.ops, node.comparators, strict=True):
                    right = self.evaluate(operand)
                    self.ir.path, other = self.ir.fork(
                        self.numbers.compare(type(comparison), left, right)
                    )
                    left = right
                    failed.append(other)
                return [self.ir.path], failed
            case ast.Call(args=[subject, kind]) if self.find_static(node.func) is isinstance:
                return self.test_class(self.evaluate(subject), self.scope.resolve(kind), subject)
        return None

    def test_class(
        self, value: Value, wanted: Any, subject: ast.expr | None
    ) -> tuple[list[Path], list[Path]]:
        """As `branch`, for isinstance. A `subject` that is a variable is narrowed on both sides."""
        if not isinstance(value.type, Data) or not isinstance(
            wanted, type | tuple | types.UnionType
        ):
            raise TileTypeError(
                f"expected a dataclass or None to test against a class, got {value.type}"
            )
        try:
            matching = [each for each in value.type.list_classes() if issubclass(each, wanted)]
        except TypeError as error:
            raise TileTypeError(f"cannot test against {wanted}: {error}") from None
        if len(matching) in (0, len(value.type.classes)):
            return ([self.ir.path], []) if matching else ([], [self.ir.path])
        found = self.ir.constant(False)
        for each in matching:
            found = self.numbers.apply(
                "ori", found, self.module.get_constructor(each).test(self.ir, value)
            )
        yes, no = self.ir.fork(found)
        if isinstance(subject, ast.Name) and subject.id in yes.variables:
            yes.variables[subject.id] = Value(Data(frozenset(matching)), value.words)
            no.variables[subject.id] = Value(Data(value.type.classes - set(matching)), value.words)
        return [yes], [no]

    def find_static(self, node: ast.expr) -> Any:
        return self.scope.resolve(node) if self.scope.is_static(node) else None

    def _evaluate_Call(self, node: ast.Call, expected: Type | None) -> Value:
        callee = self.find_static(node.func)
        if callee is fold or callee is unfold:
            return (compile_fold if callee is fold else compile_unfold)(self, node, expected)
        if callee is isinstance and len(node.args) == 2:
            return self._evaluate_Compare(node, expected)
        if isinstance(callee, type) and dataclasses.is_dataclass(callee):
            return self._make_node(
                callee, self._bind(node, callee, list(get_fields(callee).items()))
            )
        if function := self.scope.unwrap(callee):
            symbol, kind = self.scope.request(function, None)
            parameters = list(
                zip(
                    inspect.signature(function, follow_wrapped=False).parameters,
                    kind.parameters,
                    strict=True,
                )
            )
            return call(self.ir, symbol, self._bind(node, function, parameters), kind.result)
        if node.keywords:
            raise TileTypeError("only a dataclass or a named function takes keyword arguments")
        if callee is not None:
            return self._call_builtin(callee, [self.evaluate(each) for each in node.args])
        closure = self.evaluate(node.func)
        if not isinstance(closure.type, Function) or len(closure.type.parameters) != len(node.args):
            raise TileTypeError(f"cannot call {closure.type} with {len(node.args)} arguments")
        arguments = list(map(self.evaluate_as, node.args, closure.type.parameters))
        return call(
            self.ir,
            self.module.get_applier(closure.type),
            [closure, *arguments],
            closure.type.result,
        )

    def _bind(self, node: ast.Call, callee: Any, parameters: list[tuple[str, Type]]) -> list[Value]:
        signature, kinds = inspect.signature(callee, follow_wrapped=False), dict(parameters)
        try:
            bound = signature.bind(
                *node.args, **{each.arg or "**": each.value for each in node.keywords}
            )
        except TypeError as error:
            raise TileTypeError(f"cannot call {callee.__name__}: {error}") from None
        maker = inspect.getattr_static(callee, "__init__") if isinstance(callee, type) else callee
        defaults = maker.__defaults__
        self.module.guards.append(lambda: maker.__defaults__ is defaults)
        for field in dataclasses.fields(callee) if isinstance(callee, type) else ():
            if field.default is dataclasses.MISSING and field.name not in bound.arguments:
                raise TileTypeError(
                    f"expected a value for '{field.name}', whose default is no constant"
                )
        # Python evaluates arguments in the order that they are written.
        written = sorted(
            bound.arguments.items(), key=lambda item: (item[1].lineno, item[1].col_offset)
        )
        values = {name: self.evaluate_as(given, kinds[name]) for name, given in written}
        return [
            values.get(name)
            or self.ir.convert(self.make_constant(signature.parameters[name].default, kind), kind)
            for name, kind in parameters
        ]

    def _call_builtin(self, callee: Any, arguments: list[Value]) -> Value:
        n = self.numbers
        if callee in (min, max) and len(arguments) > 1:
            best, *others = n.unify(*arguments, least=BOOL)
            for other in others:
                best = n.select(
                    n.compare(ast.Lt if callee is min else ast.Gt, other, best), other, best
                )
            return best
        if len(arguments) == 1 and isinstance(callee, type | types.BuiltinFunctionType):
            (value,) = arguments
            if callee is len and isinstance(value.type, Array):
                return get_length(value)
            if callee in _MATH:
                return n.call_math(_MATH[callee], value)
            if callee in _ROUNDINGS:
                return n.to_int(value, _ROUNDINGS[callee])
            if callee in (abs, bool):
                return n.get_size(*n.unify(value)) if callee is abs else n.is_true(value)
            if callee is float:
                return self.ir.convert(value, FLOAT)
        name = getattr(callee, "__name__", type(callee).__name__)
        raise TileTypeError(f"a parallel function cannot call {name} with these arguments")


def _wrap_class(name: ast.expr, count: int) -> ast.Lambda:
    """A class, as a function that makes its instances."""
    parameters = [f"field {number}" for number in range(count)]
    listed = ast.arguments([], [ast.arg(each) for each in parameters], None, [], [], None, [])
    made = ast.Lambda(
        listed, ast.Call(name, [ast.Name(each, ast.Load()) for each in parameters], [])
    )
    return ast.fix_missing_locations(ast.copy_location(made, name))


def _expect_items(expected: Type | None, count: int) -> Sequence[Type | None]:
    return (
        expected.items
        if isinstance(expected, Tuple) and len(expected.items) == count
        else [None] * count
    )
