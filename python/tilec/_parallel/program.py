"""A Python function, with all that it calls, as a module of the fork dialect."""

from types import FunctionType

from .._errors import TileError, TileRecursionError
from .._frontend import source
from .emitter import Emitter, pack, quote
from .expressions import Expressions
from .functions import Scope
from .module import Module, call
from .values import Codec


class Program:
    """A function, compiled for the functions that are among its arguments."""

    def __init__(
        self, function: FunctionType, given: tuple[FunctionType | None, ...], name: str = "main"
    ) -> None:
        start = source.start_of(function)
        self.module = Module(start)
        scope = Scope(self.module, function)
        try:
            symbol, self.type = scope.request(function, None)
            self.passed = [
                kind for kind, each in zip(self.type.parameters, given, strict=True) if not each
            ]
            ir = Emitter("@" + quote(name), self.passed, self.type.result, start)
            constants, passed = Expressions(self.module, scope, ir), iter(ir.arguments)
            arguments = [
                ir.convert(constants.make_constant(each, kind), kind) if each else next(passed)
                for kind, each in zip(self.type.parameters, given, strict=True)
            ]
            ir.emit(f"return {call(ir, symbol, arguments, self.type.result).annotate()}")
            self.module.functions.append(ir.finish(is_entry=True))
            self.module.add_constructors(pack(ir.arguments).type)
            self.text = self.module.finish()
            self.codec = Codec(list(self.module.constructors))
        except TileError as error:
            error.positions = error.positions or (start,)
            raise error.with_traceback(None) from None
        except RecursionError:
            raise TileRecursionError("the code or a constant nests too deeply", [start]) from None
