"""The user's functions, which are inlined at each call."""

from __future__ import annotations

import ast
from collections.abc import Sequence
from inspect import CO_ASYNC_GENERATOR, CO_COROUTINE, CO_GENERATOR, Parameter, Signature
from types import FunctionType
from typing import TYPE_CHECKING, Any

from .._errors import TileRecursionError, TileSyntaxError, TileTypeError
from .._language import context
from . import source
from .control_flow import RESULT, RUNNING, unless_skipping
from .merging import UNREAD
from .scope import Scope, assigned_names

if TYPE_CHECKING:
    from .compilation import Compilation

MAX_DEPTH = 64


def _make_signature(
    declared: ast.arguments, defaults: Sequence[Any], keyword_defaults: dict[str, Any]
) -> Signature:
    positional = [*declared.posonlyargs, *declared.args]
    names = [argument.arg for argument in positional]
    values = dict(zip(reversed(names), reversed(defaults), strict=False)) | keyword_defaults
    groups = [
        (Parameter.POSITIONAL_ONLY, declared.posonlyargs),
        (Parameter.POSITIONAL_OR_KEYWORD, declared.args),
        (Parameter.VAR_POSITIONAL, [declared.vararg] if declared.vararg else []),
        (Parameter.KEYWORD_ONLY, declared.kwonlyargs),
        (Parameter.VAR_KEYWORD, [declared.kwarg] if declared.kwarg else []),
    ]
    return Signature(
        [
            Parameter(a.arg, kind, default=values.get(a.arg, Parameter.empty))
            for kind, group in groups
            for a in group
        ]
    )


class Function:
    """A `def` or a lambda, with the scope in which it was defined."""

    def __init__(
        self,
        definition: source.Definition,
        file: source.Source,
        outer: Scope | FunctionType,
        defaults: Sequence[Any],
        keyword_defaults: dict[str, Any],
    ) -> None:
        self.definition, self.file, self.outer = definition, file, outer
        self.signature = _make_signature(definition.args, defaults, keyword_defaults)
        self.position = file.position(definition)
        self.name = getattr(definition, "name", "<lambda>")

    def __repr__(self) -> str:
        return f"the function '{self.name}'"

    def __call__(self, *arguments: Any) -> Any:
        return context.compilation().call(self, *arguments)

    def call(
        self, compilation: Compilation, arguments: Sequence[Any], keywords: dict[str, Any]
    ) -> Any:
        try:
            bound = self.signature.bind(*arguments, **keywords)
        except TypeError as error:
            raise TileTypeError(f"in the call of '{self.name}': {error}") from None
        bound.apply_defaults()
        if len(compilation.stack) > MAX_DEPTH:
            raise TileRecursionError(
                f"calls nest over {MAX_DEPTH} deep; a recursion must end by a constant condition"
            )
        compilation.stack.append(self.position)
        result = self.run(compilation, dict(bound.arguments))
        # An error leaves the stack as it is, to be reported.
        compilation.stack.pop()
        return result

    def run(self, compilation: Compilation, parameters: dict[str, Any]) -> Any:
        from .statements import Interpreter

        body = self.definition.body
        scope = Scope(
            self.file, self.outer, assigned_names(body if isinstance(body, list) else [body])
        )
        scope.values = {**parameters, **RUNNING, RESULT: UNREAD}
        interpreter = Interpreter(compilation, scope)
        if not isinstance(body, list):
            return interpreter.evaluate(body)
        interpreter.execute_all(body)
        compilation.stack[-1] = self.position
        unless_skipping(scope, lambda: scope.values.update({RESULT: None}), in_loop=False)
        return scope.values[RESULT]


def load_function(function: Any) -> Function:
    if function.__code__.co_flags & (CO_GENERATOR | CO_COROUTINE | CO_ASYNC_GENERATOR):
        raise TileSyntaxError(
            f"'{function.__name__}' is a generator or a coroutine, which a kernel cannot use",
            [source.start_of(function)],
        )
    file, definition = source.find(function)
    return Function(
        definition, file, function, function.__defaults__ or (), function.__kwdefaults__ or {}
    )
