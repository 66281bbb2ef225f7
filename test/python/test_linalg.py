"""Kernels that --convert-linalg-to-tile makes, against NumPy."""

import math
import re

import numpy as np
import pytest

from harness import Scalar, cdiv, check_close, check_equal, output, place, rng

M, V = "tensor<?x?xf32>", "tensor<?xf32>"
INDICES = """
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f32"""


def generic(maps, kinds, ins, outs, body):
    """`maps` is as in einsum; `kinds` has p or r for each of the loops i, j and k."""
    loops = ", ".join("ijk"[: len(kinds)])
    spelled = ", ".join(f"affine_map<({loops}) -> ({', '.join(m)})>" for m in maps.split(","))
    iterators = ", ".join('"parallel"' if kind == "p" else '"reduction"' for kind in kinds)
    return (
        f"linalg.generic {{indexing_maps = [{spelled}], iterator_types = [{iterators}]}}\n"
        f"  ins({ins}) outs({outs}) {{\n^bb0{body}\n}} -> {outs.split(' : ')[1]}"
    )


@pytest.fixture
def run(target, tools, tmp_path):
    def run(text, *inputs, shape, element="f32", options=""):
        source, kernel = tmp_path / "linalg.mlir", tmp_path / "kernel.mlir"
        source.write_text(text)
        tools.succeed("tile-opt", source, f"--convert-linalg-to-tile={options}", "-o", kernel)
        sizes = re.search(r"tile.result_tile = array<i64:?(.*?)>", kernel.read_text())[1]
        blocks = [cdiv(n, int(size)) for n, size in zip(shape, sizes.split(","), strict=False)]
        grid = [*blocks[-2:], 1, 1][:2]
        result = output(element, shape)
        target.run(kernel, *inputs, result, grid=(*grid, math.prod(blocks[:-2])))
        return result

    return run


def small(*shape):
    """Sums of products of these are exact."""
    return rng.integers(-3, 4, shape).astype("f8")


@pytest.mark.parametrize("element", ["bf16", "f32"])
@pytest.mark.parametrize("size", [(136, 72, 80), (33, 131, 70), (5, 3, 0)], ids=str)
def test_matmul_with_bias_and_relu(run, element, size):
    m, n, k = size
    a, b, bias, t = small(m, k), small(k, n), small(n), f"tensor<?x?x{element}>"
    relu = """(%x: f32, %y: f32, %_: f32):
      %sum = arith.addf %x, %y : f32
      %relu = arith.maximumf %sum, %zero : f32
      linalg.yield %relu : f32"""
    text = f"""func.func @f(%a: {t}, %b: {t}, %bias: {V}) -> {M} {{ {INDICES}
      %m = tensor.dim %a, %c0 : {t}
      %n = tensor.dim %b, %c1 : {t}
      %empty = tensor.empty(%m, %n) : {M}
      %zeros = linalg.fill ins(%zero : f32) outs(%empty : {M}) -> {M}
      %c = linalg.matmul ins(%a, %b : {t}, {t}) outs(%zeros : {M}) -> {M}
      %d = {generic("ij,j,ij", "pp", f"%c, %bias : {M}, {V}", f"%empty : {M}", relu)}
      return %d : {M}
    }}"""
    got = run(text, place(element, a), place(element, b), place("f32", bias), shape=(m, n))
    check_equal(got, np.maximum(a @ b + bias, 0).astype("f4"))


def test_producers_of_a_product_do_not_leak_their_padding(run):
    a, b, c = 2 ** small(20, 37), 2 ** small(9, 37), small(20, 9)
    text = f"""func.func @f(%a: {M}, %b: {M}, %c: {M}) -> {M} {{ {INDICES}
      %n = tensor.dim %b, %c0 : {M}
      %k = tensor.dim %b, %c1 : {M}
      %empty = tensor.empty(%k, %n) : {M}
      %x = linalg.reciprocal ins(%a : {M}) outs(%a : {M}) -> {M}
      %y = linalg.reciprocal ins(%b : {M}) outs(%b : {M}) -> {M}
      %t = linalg.transpose ins(%y : {M}) outs(%empty : {M}) permutation = [1, 0]
      %d = linalg.matmul ins(%x, %t : {M}, {M}) outs(%c : {M}) -> {M}
      return %d : {M}
    }}"""
    inputs = [place("f32", x) for x in (a, b, c)]
    got = run(text, *inputs, shape=(20, 9), options="tile-sizes=16,8 product-depth=16")
    check_equal(got, (c + (1 / a) @ (1 / b).T).astype("f4"))


def test_static_batch_matmul_of_bytes(run):
    a, b, c = small(3, 20, 40), small(3, 40, 24), small(3, 20, 24)
    ta, tb, tc = "tensor<3x20x40xi8>", "tensor<3x40x24xi8>", "tensor<3x20x24xi32>"
    text = f"""func.func @f(%a: {ta}, %b: {tb}, %c: {tc}) -> {tc} {{
      %d = linalg.batch_matmul ins(%a, %b : {ta}, {tb}) outs(%c : {tc}) -> {tc}
      return %d : {tc}
    }}"""
    inputs = [place(t, x.astype(int)) for t, x in [("i8", a), ("i8", b), ("i32", c)]]
    check_equal(run(text, *inputs, shape=c.shape, element="i32"), (c + a @ b).astype("i4"))


def test_a_sum_of_other_terms_is_no_product(run):
    a, b, c = small(5, 70), small(70, 6), small(5, 6)
    body = """(%x: f32, %y: f32, %sum: f32):
      %minus = arith.negf %x : f32
      %term = arith.mulf %minus, %y : f32
      %next = arith.addf %term, %sum : f32
      linalg.yield %next : f32"""
    text = f"""func.func @f(%a: {M}, %b: {M}, %c: {M}) -> {M} {{
      %d = {generic("ik,kj,ij", "ppr", f"%a, %b : {M}, {M}", f"%c : {M}", body)}
      return %d : {M}
    }}"""
    got = run(text, *(place("f32", x) for x in (a, b, c)), shape=(5, 6), options="tile-sizes=8,8")
    check_equal(got, (c - a @ b).astype("f4"))


def test_softmax(run):
    x = small(6, 1500) - 10
    shifted = """(%v: f32, %m: f32, %_: f32):
      %d = arith.subf %v, %m : f32
      %e = math.exp %d : f32
      linalg.yield %e : f32"""
    text = f"""func.func @f(%x: {M}) -> {M} {{ {INDICES}
      %rows = tensor.dim %x, %c0 : {M}
      %empty = tensor.empty(%rows) : {V}
      %least = arith.constant 0xFF800000 : f32
      %lows = linalg.fill ins(%least : f32) outs(%empty : {V}) -> {V}
      %zeros = linalg.fill ins(%zero : f32) outs(%empty : {V}) -> {V}
      %max = linalg.reduce {{ arith.maxnumf }} ins(%x : {M}) outs(%lows : {V}) dimensions = [1]
      %exp = {generic("ij,i,ij", "pp", f"%x, %max : {M}, {V}", f"%x : {M}", shifted)}
      %sum = linalg.reduce {{ arith.addf }} ins(%exp : {M}) outs(%zeros : {V}) dimensions = [1]
      %sums = linalg.broadcast ins(%sum : {V}) outs(%x : {M}) dimensions = [1]
      %y = linalg.map {{ arith.divf }} ins(%exp, %sums : {M}, {M}) outs(%x : {M})
      return %y : {M}
    }}"""
    expected = np.exp(x) / np.exp(x).sum(1, keepdims=True)
    check_close(run(text, place("f32", x), shape=x.shape), expected, 1e-5 * expected)


@pytest.mark.parametrize(
    ("combiner", "function"), [("addi", np.add), ("maxsi", np.maximum), ("andi", np.bitwise_and)]
)
@pytest.mark.parametrize("axes", [(0,), (0, 2), (0, 1, 2)], ids=str)
def test_reductions(run, combiner, function, axes):
    x = (-5 - small(7, 5, 90)).astype("i4")
    reduced = function.reduce(x, axes, dtype="i4")
    start, t = np.full(reduced.shape, -9, "i4"), f"tensor<{'?x' * reduced.ndim}i32>"
    text = f"""func.func @f(%x: tensor<?x?x?xi32>, %start: {t}) -> {t} {{
      %y = linalg.reduce {{ arith.{combiner} }} ins(%x : tensor<?x?x?xi32>) outs(%start : {t})
          dimensions = {list(axes)}
      return %y : {t}
    }}"""
    got = run(text, place("i32", x), place("i32", start), shape=start.shape, element="i32")
    check_equal(got, function(start, reduced))


def test_four_axes_and_a_scalar(run):
    x, t, u = small(3, 40, 2, 5), "tensor<3x?x2x5xf32>", "tensor<2x3x5x?xf32>"
    body = """(%v: f32, %_: f32):
      %w = arith.mulf %v, %scale : f32
      linalg.yield %w : f32"""
    text = f"""func.func @f(%x: {t}, %scale: f32) -> {u} {{ {INDICES}
      %n = tensor.dim %x, %c1 : {t}
      %empty = tensor.empty(%n) : {u}
      %y = linalg.transpose ins(%x : {t}) outs(%empty : {u}) permutation = [2, 0, 3, 1]
      %z = linalg.generic {{iterator_types = ["parallel", "parallel", "parallel", "parallel"],
        indexing_maps = [affine_map<(i, j, k, l) -> (i, j, k, l)>,
                         affine_map<(i, j, k, l) -> (i, j, k, l)>]}}
        ins(%y : {u}) outs(%empty : {u}) {{ ^bb0{body} }} -> {u}
      return %z : {u}
    }}"""
    got = run(text, place("f32", x), Scalar("f32", 2.5), shape=(2, 3, 5, 40))
    check_equal(got, (2.5 * x.transpose(2, 0, 3, 1)).astype("f4"))


def test_an_axis_of_one_element_broadcasts(run):
    x, row, t = small(40, 7), small(1, 7), "tensor<1x?xf32>"
    body = """(%v: f32, %w: f32):
      %d = arith.subf %w, %v : f32
      linalg.yield %d : f32"""
    text = f"""func.func @f(%x: {M}, %row: {t}) -> {M} {{
      %y = {generic("0j,ij", "pp", f"%row : {t}", f"%x : {M}", body)}
      return %y : {M}
    }}"""
    check_equal(
        run(text, place("f32", x), place("f32", row), shape=x.shape), (x - row).astype("f4")
    )


def test_a_combiner_promises_nothing_of_its_neutral_element(run):
    x, start = small(5, 70) - 10, np.full(5, -99.0)
    body = """(%v: f32, %most: f32):
      %next = arith.maximumf %v, %most fastmath<fast> : f32
      linalg.yield %next : f32"""
    text = f"""func.func @f(%x: {M}, %start: {V}) -> {V} {{
      %y = {generic("ij,i", "pr", f"%x : {M}", f"%start : {V}", body)}
      return %y : {V}
    }}"""
    got = run(text, place("f32", x), place("f32", start), shape=(5,))
    check_equal(got, x.max(1).astype("f4"))


def test_a_chain_of_reductions_makes_each_once(run, tmp_path):
    x = small(3, 50)
    body = """(%v: f32, %before: f32, %most: f32):
      %d = arith.subf %v, %before : f32
      %next = arith.maximumf %d, %most : f32
      linalg.yield %next : f32"""
    steps = [
        f"%r{i + 1} = " + generic("ij,i,i", "pr", f"%x, %r{i} : {M}, {V}", f"%r0 : {V}", body)
        for i in range(4)
    ]
    text = f"func.func @f(%x: {M}, %r0: {V}) -> {V} {{ {' '.join(steps)} return %r4 : {V} }}"
    expected = start = np.full(3, -9.0)
    for _ in steps:
        expected = np.maximum(start, (x - expected[:, None]).max(1))
    got = run(text, place("f32", x), place("f32", start), shape=(3,))
    check_equal(got, expected.astype("f4"))
    assert (tmp_path / "kernel.mlir").read_text().count("scf.for") == len(steps)
