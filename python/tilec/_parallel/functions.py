"""Functions and closures, and the names that they see."""

import ast
import builtins
import inspect
import types
import typing
from collections.abc import Sequence
from typing import Any

from .._errors import TileError, TileSyntaxError, TileTypeError
from .._frontend import source
from .emitter import Emitter, Value, pack
from .module import Module
from .statements import Statements, list_bound_names
from .types import NONE, Function, Type, join, read_annotation

_MISSING = object()


def _list_parameters(node: source.Definition) -> list[ast.arg]:
    if node.args.vararg or node.args.kwarg or node.args.kwonlyargs:
        raise TileSyntaxError("a parallel function takes only parameters that can be positional")
    return [*node.args.posonlyargs, *node.args.args]


def _list_local_names(node: source.Definition) -> set[str]:
    body: Sequence[ast.AST] = node.body if isinstance(node.body, list) else []
    return {each.arg for each in _list_parameters(node)} | list_bound_names(body)


def _list_free_names(node: ast.AST) -> set[str]:
    if isinstance(node, ast.Name):
        return {node.id}
    names = set().union(*map(_list_free_names, ast.iter_child_nodes(node)))
    return names - _list_local_names(node) if isinstance(node, source.Definition) else names


class Scope:
    """`function` is the outermost, whose globals and cells are constants."""

    def __init__(
        self, module: Module, function: types.FunctionType, variables: frozenset[str] = frozenset()
    ) -> None:
        self.module, self.function, self.variables = module, function, variables
        self.source, self.definition = source.find(function)

    @staticmethod
    def unwrap(value: object) -> types.FunctionType | None:
        value = getattr(value, "_parallel_function", value)
        return value if isinstance(value, types.FunctionType) else None

    def is_static(self, node: ast.expr) -> bool:
        """Whether it names a constant, or something in a module."""
        if isinstance(node, ast.Attribute):
            return self.is_static(node.value) and isinstance(
                self.resolve(node.value), types.ModuleType
            )
        return isinstance(node, ast.Name) and node.id not in self.variables

    def _look_up(self, name: str) -> Any:
        cells = dict(
            zip(self.function.__code__.co_freevars, self.function.__closure__ or (), strict=True)
        )
        try:
            if name in cells:
                return cells[name].cell_contents
        except ValueError:
            return _MISSING
        return self.function.__globals__.get(name, getattr(builtins, name, _MISSING))

    def resolve(self, node: ast.expr) -> Any:
        if isinstance(node, ast.Tuple):
            return tuple(map(self.resolve, node.elts))
        if not self.is_static(node):
            raise TileTypeError(
                "expected the name of something that is defined outside the function"
            )
        holder = self.resolve(node.value) if isinstance(node, ast.Attribute) else None
        name = ast.unparse(node).rpartition(".")[2]

        def read() -> Any:
            return getattr(holder, name, _MISSING) if holder else self._look_up(name)

        if (value := read()) is _MISSING:
            raise TileTypeError(f"'{ast.unparse(node)}' is not defined")
        self.module.guards.append(lambda: read() is value)
        return value

    def read_annotation(self, node: ast.expr) -> Type:
        text = (
            node.value
            if isinstance(node, ast.Constant) and isinstance(node.value, str)
            else ast.unparse(node)
        )
        cells = {name: self._look_up(name) for name in self.function.__code__.co_freevars}
        try:
            holder = types.SimpleNamespace(__annotations__={"it": text})
            return read_annotation(
                typing.get_type_hints(holder, self.function.__globals__, cells)["it"]
            )
        except TileError:
            raise
        except (AttributeError, NameError, SyntaxError, TypeError) as error:
            raise TileTypeError(f"cannot read the annotation {text}: {error}") from None

    def get_type(self, node: source.Definition, expected: Type | None) -> Function:
        """A lambda has the type that is expected of it."""
        parameters = _list_parameters(node)
        if isinstance(node, ast.Lambda):
            if isinstance(expected, Function) and len(expected.parameters) == len(parameters):
                return expected
            raise TileTypeError(
                f"expected a lambda only where a Callable of {len(parameters)} parameters is"
            )
        kinds = []
        for what, annotation, place in [
            *((f"'{p.arg}'", p.annotation, p) for p in parameters),
            ("the result", node.returns, node),
        ]:
            try:
                if not annotation:
                    raise TileTypeError(f"expected an annotation for {what} of {node.name}")
                kinds.append(self.read_annotation(annotation))
            except TileError as error:
                error.positions = (self.source.position(annotation or place),)
                raise
        return Function(tuple(kinds[:-1]), kinds[-1])

    def request(self, function: types.FunctionType, expected: Type | None) -> tuple[str, Function]:
        """Has a function of Python's compiled. Returns its symbol and type."""
        scope = Scope(self.module, function)
        if inspect.isgeneratorfunction(function):
            raise TileSyntaxError(
                f"a parallel function cannot call the generator {function.__name__}"
            )
        kind = scope.get_type(scope.definition, expected)
        if (function, kind) not in self.module.compiled:
            symbol = self.module.compiled[function, kind] = self.module.make_symbol(
                function.__name__
            )
            ir = Emitter(
                symbol, kind.parameters, kind.result, scope.source.position(scope.definition)
            )
            self.module.pending.append(lambda: scope._compile(ir, scope.definition, kind))
        return self.module.compiled[function, kind], kind

    def make_closure(self, outer: Emitter, node: source.Definition, expected: Type | None) -> Value:
        if node.args.defaults or getattr(node, "decorator_list", None):
            raise TileSyntaxError("a closure takes no defaults and no decorators")
        kind, own_name = self.get_type(node, expected), getattr(node, "name", "lambda")
        free = _list_free_names(node) & self.variables
        names = sorted(free - {own_name})
        for name in set(names) - outer.path.variables.keys():
            raise TileTypeError(f"a closure captures '{name}', which may have no value yet")
        captured = pack(outer.path.variables[name] for name in names)
        outer.path.captured |= set(names)
        symbol = self.module.make_symbol(own_name)
        constructor = self.module.add_closure(kind, symbol, captured.type, True)

        ir = Emitter(symbol, [kind, *kind.parameters], kind.result, self.source.position(node))
        itself = ir.arguments.pop(0)
        ir.path.variables.update(zip(names, constructor.open(ir, itself), strict=True))
        ir.path.variables.update({own_name: itself} if own_name in free else {})
        self._compile(ir, node, kind)
        return constructor.make(outer, captured, kind)

    def _compile(self, ir: Emitter, node: source.Definition, kind: Function) -> None:
        body = Statements(
            self.module,
            Scope(self.module, self.function, self.variables | _list_local_names(node)),
            ir,
        )
        names = [each.arg for each in _list_parameters(node)]
        body.result, body.declared = kind.result, dict(zip(names, kind.parameters, strict=True))
        ir.path.variables.update(zip(names, ir.arguments, strict=True))
        if isinstance(node, ast.Lambda):
            body.give(node.body)
        elif body.run(node.body):
            if join(kind.result, NONE) == kind.result:
                body.give(ast.copy_location(ast.Constant(None), node))
            else:
                ir.fail(TypeError, f"{node.name} ended without returning {kind.result}")
        self.module.functions.append(ir.finish())
