"""Writes tile IR from a Python function, so that one test can cover many types and shapes.

    def kernel(k, x, out):
        out.store(x.load((4, 8)).T + 1)

Tiles borrow NumPy's spelling. Python numbers become constants, and operands broadcast.
"""

import re
from dataclasses import dataclass

import numpy as np

from .elements import FLOATS, encode, width_of


def type_of(element, shape):
    return f"tensor<{'x'.join(map(str, shape))}x{element}>" if shape else element


def literal(element, value):
    if element == "i1":
        return "true" if value else "false"
    return hex(int(encode(element, value))) if element in FLOATS else str(int(value))


def names(values):
    return ", ".join(value.name for value in values)


def types(values):
    return ", ".join(value.type for value in values)


def as_tuple(values):
    if values is None:
        return ()
    return tuple(values) if isinstance(values, (tuple, list)) else (values,)


def arithmetic(on_integers, on_floats=None, reflected=False):
    def apply(self, other):
        name = on_floats if self.element in FLOATS else on_integers
        return self.k.op(f"arith.{name}", *((other, self) if reflected else (self, other)))

    return apply


def comparison(on_integers, on_floats):
    def apply(self, other):
        return self.k.compare(on_floats if self.element in FLOATS else on_integers, self, other)

    return apply


@dataclass(eq=False)
class Value:
    """A scalar, tile or view."""

    k: "Kernel"
    name: str
    type: str

    @property
    def shape(self):
        match = re.match(r"tensor<((?:\d+x)+)", self.type)
        return tuple(map(int, match[1].split("x")[:-1])) if match else ()

    @property
    def element(self):
        return re.sub(r"^tensor<(?:\d+x)+(.*)>$", r"\1", self.type)

    @property
    def pointee(self):
        """What a view or pointer refers to."""
        return re.search(r"(index|tf32|f8E\w+|b?f\d+|i\d+)>", self.type)[1]

    __add__ = __radd__ = arithmetic("addi", "addf")
    __mul__ = __rmul__ = arithmetic("muli", "mulf")
    __sub__ = arithmetic("subi", "subf")
    __rsub__ = arithmetic("subi", "subf", reflected=True)
    __truediv__ = arithmetic(None, "divf")
    __floordiv__ = arithmetic("floordivsi")
    __mod__ = arithmetic("remsi")
    __and__ = arithmetic("andi")
    __or__ = arithmetic("ori")
    __xor__ = arithmetic("xori")
    maximum = arithmetic("maxsi", "maximumf")
    minimum = arithmetic("minsi", "minimumf")
    __lt__ = comparison("slt", "olt")
    __le__ = comparison("sle", "ole")
    __gt__ = comparison("sgt", "ogt")
    __ge__ = comparison("sge", "oge")
    equals = comparison("eq", "oeq")

    def cast(self, name, element):
        return self.k.op(f"arith.{name}", self, results=[element])

    def astype(self, element):
        source = self.element
        if source == element:
            return self
        if "index" in (source, element):
            if source in FLOATS or element in FLOATS or source == "i1":
                return self.astype("i64").astype(element)
            return self.cast("index_cast", element)
        if source in FLOATS and element in FLOATS:
            if width_of(source) == width_of(element):
                return self.astype("f32").astype(element)
            return self.cast("extf" if width_of(source) < width_of(element) else "truncf", element)
        if source in FLOATS:
            return self.cast("fptosi", element)
        sign = "u" if source == "i1" else "s"
        if element in FLOATS:
            return self.cast(f"{sign}itofp", element)
        widens = width_of(source) < width_of(element)
        return self.cast(f"ext{sign}i" if widens else "trunci", element)

    def _rearrange(self, text, shape):
        result = type_of(self.element, shape)
        return self.k.emit(f"{text} : {self.type} -> {result}", result)

    def broadcast_to(self, shape):
        if tuple(shape) == self.shape:
            return self
        return self._rearrange(f"tile.broadcast {self.name}", shape)

    def reshape(self, *shape):
        shape = np.empty(self.shape, bool).reshape(*shape).shape
        return self._rearrange(f"tile.reshape {self.name}", shape)

    def transpose(self, *order):
        shape = [self.shape[axis] for axis in order]
        return self._rearrange(f"tile.permute {self.name} {list(order)}", shape)

    @property
    def T(self):
        return self.transpose(*reversed(range(len(self.shape))))

    def slice(self, offsets, shape, steps=None):
        offsets = ", ".join(o.name if isinstance(o, Value) else str(o) for o in offsets)
        steps = f" steps {list(steps)}" if steps else ""
        return self._rearrange(f"tile.slice {self.name}[{offsets}]{steps}", shape)

    def __getitem__(self, key):
        key = as_tuple(key) + (slice(None),) * len(self.shape)
        ranges = [range(n)[part] for n, part in zip(self.shape, key, strict=False)]
        starts, steps = [r.start for r in ranges], [r.step for r in ranges]
        return self.slice(starts, [len(r) for r in ranges], steps)

    def take(self, positions):
        result = type_of(self.element, positions.shape)
        text = f"tile.take {self.name}[{positions.name}] : {types([self, positions])} -> {result}"
        return self.k.emit(text, result)

    def sum(self, axis):
        return self.k.reduce([self], axis, [0], lambda a, b: a + b)

    def max(self, axis):
        least = -np.inf if self.element in FLOATS else -(2 ** (width_of(self.element) - 1))
        return self.k.reduce([self], axis, [least], Value.maximum)

    def assume(self, promise):
        return self.k.emit(f"tile.assume {self.name} {promise} : {self.type}", self.type)

    # Views.

    def _at(self, at, rank):
        return f"{self.name}[{names([self.k.index(i) for i in at or (0,) * rank])}]"

    def load(self, shape, at=None, padding=None, promise=""):
        text = f"tile.load {self._at(at, len(shape))}{promise and f' {promise}'}"
        if padding is not None:
            text += f" padding {self.k.lift(padding, self.pointee).name}"
        result = type_of(self.pointee, shape)
        return self.k.emit(f"{text} : {self.type} -> {result}", result)

    def store(self, tile, at=None):
        place = self._at(at, len(tile.shape))
        self.k.emit(f"tile.store {tile.name}, {place} : {tile.type}, {self.type}")

    def extent(self, axis):
        return self.k.emit(f"tile.extent {self.name}, {axis} : {self.type}", "index")

    def stride(self, axis):
        return self.k.emit(f"tile.stride {self.name}, {axis} : {self.type}", "index")

    def base(self):
        return self.k.emit(f"tile.base {self.name} : {self.type}", f"!tile.ptr<{self.pointee}>")

    # Pointers.

    def view(self, extents, strides, fixed=False):
        shape = "".join(f"{extent if fixed else '?'}x" for extent in extents)
        result = f"!tile.view<{shape}{self.pointee}>"
        extents, strides = (names([self.k.index(n) for n in part]) for part in (extents, strides))
        text = f"tile.make_view {self.name} extents [{extents}] strides [{strides}] : {result}"
        return self.k.emit(text, result)

    def offset(self, distances):
        operands = self.k.broadcast(self, self.k.index(distances))
        return self.k.emit(f"tile.offset {names(operands)} : {types(operands)}", operands[0].type)

    def gather(self, mask=None, fallback=None):
        text = f"tile.gather {self.name}"
        if mask is not None:
            text += f" mask {mask.broadcast_to(self.shape).name}"
        if fallback is not None:
            text += f" fallback {self.k.lift(fallback, self.pointee).broadcast_to(self.shape).name}"
        return self.k.emit(f"{text} : {self.type}", type_of(self.pointee, self.shape))

    def scatter(self, values, mask=None):
        text = f"tile.scatter {values.broadcast_to(self.shape).name}, {self.name}"
        if mask is not None:
            text += f" mask {mask.broadcast_to(self.shape).name}"
        self.k.emit(f"{text} : {self.type}")

    def atomic(self, kind, *values, mask=None, order="relaxed device"):
        """`kind` is that of a `tile.atomic`, or "cas", "load" or "store"."""
        values = [self.k.lift(value, self.pointee).broadcast_to(self.shape) for value in values]
        name = f"tile.atomic_{kind}" if kind in ("cas", "load", "store") else f"tile.atomic {kind}"
        text = f"{name} {names([*values, self] if kind == 'store' else [self, *values])}"
        if mask is not None:
            text += f" mask {mask.broadcast_to(self.shape).name}"
        results = [] if kind == "store" else [type_of(self.pointee, self.shape)]
        return self.k.emit(f"{text} {order} : {self.type}", *results)


class Kernel:
    def __init__(self):
        self.lines, self.helpers, self.count = [], [], 0

    def fresh(self, type):
        self.count += 1
        return Value(self, f"%v{self.count}", type)

    def emit(self, text, *result_types):
        """Adds an operation, and returns its one result or a tuple of them."""
        results = tuple(map(self.fresh, result_types))
        self.lines += (f"{names(results)} = {text}" if results else text).splitlines()
        return results[0] if len(results) == 1 else results

    def region(self, body, argument_types, terminate, label=False):
        """Traces `body` into a block; returns its arguments, its results and its text."""
        outer, self.lines = self.lines, []
        arguments = [self.fresh(type) for type in argument_types]
        results = as_tuple(body(*arguments))
        if isinstance(terminate, str):
            self.emit(f"{terminate} {names(results)} : {types(results)}" if results else terminate)
        else:
            self.emit(terminate(*results))
        head = f"^bb0({self.declare(arguments)}):\n" if label else ""
        text = "{\n" + head + "".join(f"  {line}\n" for line in self.lines) + "}"
        self.lines = outer
        return arguments, results, text

    @staticmethod
    def declare(arguments):
        return ", ".join(f"{argument.name}: {argument.type}" for argument in arguments)

    def constant(self, value, element, shape=()):
        """A number repeated over `shape`, or a NumPy array."""
        shape = np.shape(value) or shape

        def spell(part):
            return f"[{', '.join(map(spell, part))}]" if np.ndim(part) else literal(element, part)

        type = type_of(element, shape)
        text = f"dense<{spell(value)}>" if shape else spell(value)
        return self.emit(f"arith.constant {text}" + ("" if type == "i1" else f" : {type}"), type)

    def lift(self, value, element):
        return value if isinstance(value, Value) else self.constant(value, element)

    def index(self, value):
        return self.lift(value, "index")

    def broadcast(self, *operands):
        element = next(operand.element for operand in operands if isinstance(operand, Value))
        operands = [self.lift(operand, element) for operand in operands]
        shape = np.broadcast_shapes(*(operand.shape for operand in operands))
        return [operand.broadcast_to(shape) for operand in operands]

    def op(self, name, *operands, results=None):
        """An elementwise operation; `results` are element types, by default its first operand's."""
        operands = self.broadcast(*operands)
        results = [type_of(e, operands[0].shape) for e in results or [operands[0].element]]
        signature = f"({types(operands)}) -> ({', '.join(results)})"
        return self.emit(f'"{name}"({names(operands)}) : {signature}', *results)

    def compare(self, predicate, a, b):
        a, b = self.broadcast(a, b)
        name = "cmpf" if a.element in FLOATS else "cmpi"
        text = f"arith.{name} {predicate}, {a.name}, {b.name} : {a.type}"
        return self.emit(text, type_of("i1", a.shape))

    def where(self, condition, a, b):
        """A scalar condition stays a scalar."""
        a, b = self.broadcast(a, b)
        if condition.shape:
            condition, a, b = self.broadcast(condition, a, b)
        return self.emit(
            f"arith.select {names([condition, a, b])} : {types([condition, a])}", a.type
        )

    def block_id(self, axis):
        return self.emit(f"tile.block_id {axis}", "index")

    def num_blocks(self, axis):
        return self.emit(f"tile.num_blocks {axis}", "index")

    def iota(self, count, element="i32"):
        type = type_of(element, (count,))
        return self.emit(f"tile.iota : {type}", type)

    def concatenate(self, parts, axis):
        shape = np.concatenate([np.empty(part.shape, bool) for part in parts], axis).shape
        type = type_of(parts[0].element, shape)
        return self.emit(f"tile.concat {names(parts)} axis {axis} : {types(parts)} -> {type}", type)

    def broadcast_to(self, tile, shape):
        return tile.broadcast_to(shape)

    def dot(self, a, b, acc):
        """`acc` is a tile, or the element type of a zero one."""
        if isinstance(acc, str):
            acc = self.constant(0, acc, (a.shape[0], b.shape[1]))
        return self.emit(f"tile.dot {names([a, b, acc])} : {types([a, b])} -> {acc.type}", acc.type)

    def reduce(self, tiles, axis, identities, combine):
        shape = tiles[0].shape[:axis] + tiles[0].shape[axis + 1 :]
        head = f"tile.reduce {names(tiles)} axis {axis}"
        return self._combine(head, shape, tiles, identities, combine)

    def scan(self, tiles, axis, identities, combine, reverse=False):
        head = f"tile.scan {names(tiles)} axis {axis}{' reverse' * reverse}"
        return self._combine(head, tiles[0].shape, tiles, identities, combine)

    def _combine(self, head, shape, tiles, identities, combine):
        elements = [tile.element for tile in tiles]
        results = [type_of(element, shape) for element in elements]
        identities = ", ".join(
            literal(element, value) + ("" if element == "i1" else f" : {element}")
            for element, value in zip(elements, identities, strict=True)
        )
        body = self.region(combine, elements * 2, "tile.yield", label=True)[2]
        return self.emit(
            f"{head} identities [{identities}] : {types(tiles)} -> {', '.join(results)} {body}",
            *results,
        )

    def print(self, format, *values):
        self.emit(f'tile.print "{format}"' + f", {names(values)} : {types(values)}" * bool(values))

    def check(self, condition, message):
        self.emit(f'tile.assert {condition.name}, "{message}" : {condition.type}')

    def loop(self, start, stop, step, *initial, element="index", unsigned=False):
        """Decorates the body of an `scf.for`, and stands for its results."""

        def build(body):
            bounds = [self.lift(bound, element).name for bound in (start, stop, step)]
            carried = [value.type for value in initial]
            (counter, *arguments), _, text = self.region(body, [element, *carried], "scf.yield")
            head = "{} = {} to {} step {}".format(counter.name, *bounds)
            if initial:
                head += f" iter_args({self._bind(arguments, initial)}) -> ({types(initial)})"
            head += "" if element == "index" else f" : {element}"
            return self.emit(f"scf.for {'unsigned ' * unsigned}{head} {text}", *carried)

        return build

    def loop_while(self, test, *initial):
        """Decorates the body of an `scf.while`, and stands for its results."""

        def condition(flag, *values):
            return f"scf.condition({flag.name}) {names(values)} : {types(values)}"

        def build(body):
            carried = [value.type for value in initial]
            arguments, _, before = self.region(lambda *v: (test(*v), *v), carried, condition)
            after = self.region(body, carried, "scf.yield", label=True)[2]
            head = f"({self._bind(arguments, initial)}) : ({types(initial)}) -> ({types(initial)})"
            return self.emit(f"scf.while {head} {before} do {after}", *carried)

        return build

    @staticmethod
    def _bind(arguments, values):
        return ", ".join(f"{a.name} = {v.name}" for a, v in zip(arguments, values, strict=True))

    def branch(self, condition, then, otherwise=None):
        _, results, text = self.region(then, [], "scf.yield")
        if otherwise:
            text += f" else {self.region(otherwise, [], 'scf.yield')[2]}"
        head = f"scf.if {condition.name}" + (f" -> ({types(results)})" if results else "")
        return self.emit(f"{head} {text}", *(result.type for result in results))

    def call(self, body, *operands):
        """Makes `body` a helper function, and calls it."""
        arguments, results, text = self.region(body, [o.type for o in operands], "func.return")
        name, returns = f"@helper{len(self.helpers)}", f"-> ({types(results)})"
        self.helpers.append(f"func.func private {name}({self.declare(arguments)}) {returns} {text}")
        call = f"func.call {name}({names(operands)}) : ({types(operands)}) {returns}"
        return self.emit(call, *(result.type for result in results))


def trace(function, argument_types):
    k = Kernel()
    arguments, _, body = k.region(lambda *a: function(k, *a), argument_types, "tile.return")
    return "\n\n".join([f"tile.kernel @kernel({k.declare(arguments)}) {body}", *k.helpers]) + "\n"
