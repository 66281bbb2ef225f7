"""Prints a program that is extreme in one way: extreme.py KIND SIZE."""

import sys

STORE = "tile.store %x, %out[] : f32, !tile.view<f32>\n"
PARAMETERS = "(%x: f32, %out: !tile.view<f32>, %n: index)"


def kernel(body, name="k"):
    return f"tile.kernel @{name}{PARAMETERS} {{\n{body}tile.return\n}}\n"


def helper(number, body):
    return f"func.func private @h{number}{PARAMETERS} {{\n{body}return\n}}\n"


def call(number):
    return f"func.call @h{number}(%x, %out, %n) : (f32, !tile.view<f32>, index) -> ()\n"


def nest(depth, body):
    return (
        "".join(f"scf.for %i{i} = %n to %n step %n {{\n" for i in range(depth))
        + body
        + "}\n" * depth
    )


def helpers(count, wrap):
    """Each helper holds `wrap` of a call to the one before."""
    return [helper(0, STORE)] + [helper(i, wrap(call(i - 1))) for i in range(1, count)]


def regions(depth):
    return [kernel(nest(depth, STORE))]


def calls(depth):
    return [kernel(call(depth - 1)), *helpers(depth, str)]


def calls_from_the_leaf(depth):
    return [*helpers(depth, str), kernel(call(depth - 1))]


def regions_in_calls(depth):
    return [kernel(call(depth - 1)), *helpers(depth, lambda inner: nest(depth, inner))]


def doubling(depth):
    return [kernel(call(depth - 1)), *helpers(depth, lambda inner: inner * 2)]


def large_kernels(count):
    return [kernel(call(17), f"k{i}") for i in range(count)] + helpers(18, lambda inner: inner * 2)


def chain(length):
    """Pointers and views that each derive from the last."""
    lines = ["%v0 = arith.select %flag, %out, %out : !tile.view<f32>"]
    for i in range(length):
        lines += [
            f"%p{i} = tile.base %v{i} : !tile.view<f32>",
            f"%q{i} = tile.offset %p{i}, %n : !tile.ptr<f32>, index",
            f"%v{i + 1} = tile.make_view %q{i} extents [] strides [] : !tile.view<f32>",
            f"tile.store %x, %v{i + 1}[] : f32, !tile.view<f32>",
        ]
    return [kernel("%flag = arith.cmpf olt, %x, %x : f32\n" + "\n".join(lines) + "\n")]


def lists(depth):
    return ["module attributes {a.b =\n", "[\n" * depth, "]" * depth, "} {}"]


def quoted_brackets(count):
    """Brackets in comments and strings do not nest."""
    brackets = "(" * count + "array<index"
    return [f'// {brackets}\nmodule attributes {{a.b = "\\"{brackets}"}} {{', kernel(STORE), "}"]


def rank(axes):
    tile = f"tensor<{'1x' * axes}f32>"
    return [
        kernel(
            f"%0 = tile.reshape %x : f32 -> {tile}\n"
            f"%1 = tile.permute %0 {list(reversed(range(axes)))} : {tile} -> {tile}\n"
            f"%2 = tile.slice %1{[0] * axes} : {tile} -> {tile}\n"
        )
    ]


print("".join(globals()[sys.argv[1]](int(sys.argv[2]))))
