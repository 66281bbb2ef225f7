"""Kernels whose products strain a GPU's schedule: its roles, rings, registers and shared memory."""

import shutil
import subprocess

import pytest

from harness import EXAMPLES, Scalar, check_equal, output, random

SQUARE = "tensor<64x64xbf16>"
SUMS = "tensor<64x64xf32>"


def kernel(parameters, body):
    return f"""
    !in = !tile.view<?x?xbf16>
    !out = !tile.view<?x?xf32>
    tile.kernel @kernel(%a: !in, %c: !out{parameters}) {{
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c64 = arith.constant 64 : index
      %zero = arith.constant dense<0.0> : {SUMS}
      {body}
      tile.return
    }}"""


def square(view, onto="%zero"):
    return f"""%t = tile.load {view}[%c0, %c0] : !in -> {SQUARE}
      %d = tile.dot %t, %t, {onto} : {SQUARE}, {SQUARE} -> {SUMS}"""


STORE = f"tile.store %d, %c[%c0, %c0] : {SUMS}, !out"


@pytest.mark.parametrize("x", [0.1, -0.1])
def test_branch_on_a_sum_that_could_fuse_either_way(target, x):
    body = f"""
      %p = arith.mulf %x, %y : f32
      %q = arith.mulf %u, %v : f32
      %s = arith.addf %p, %q : f32
      tile.store %p, %kept[] : f32, !tile.view<f32>
      %f0 = arith.constant 0.0 : f32
      %positive = arith.cmpf ogt, %s, %f0 : f32
      scf.if %positive {{
        {square("%a")}
        {STORE}
      }}"""
    parameters = ", %kept: !tile.view<f32>, %x: f32, %y: f32, %u: f32, %v: f32"
    a, c = random("bf16", (64, 64), limit=3), output("f32", (64, 64))
    numbers = (Scalar("f32", number) for number in (x, 0.3, -x, 0.3))
    target.run(kernel(parameters, body), a, c, output("f32", ()), *numbers)
    # Either branch is right, as long as the whole block takes it.
    if not c.unwritten.all():
        check_equal(c, a.f64 @ a.f64)


def test_unused_product_in_a_loop_that_stays(target):
    body = f"""
      %one = arith.constant dense<1.0> : tensor<1x1xf32>
      scf.for %i = %c0 to %n step %c1 {{
        %unused = scf.for %j = %c0 to %n step %c1 iter_args(%acc = %zero) -> {SUMS} {{
          tile.store %one, %c[%i, %j] : tensor<1x1xf32>, !out
          {square("%a", "%acc")}
          scf.yield %d : {SUMS}
        }}
      }}"""
    c = output("f32", (8, 8))
    target.run(kernel(", %n: index", body), random("bf16", (64, 64)), c, 8)
    check_equal(c, 1)


@pytest.mark.parametrize("rows", [0, 64])
def test_assumption_that_holds_only_in_its_branch(target, rows):
    body = f"""
      %any = arith.cmpi sgt, %n, %c0 : index
      scf.if %any {{
        %rows = tile.assume %n min 1 max 4096 : index
        %base = tile.base %a : !in
        %view = tile.make_view %base extents [%rows, %c64] strides [%c64, %c1] : !in
        {square("%view")}
        {STORE}
      }}"""
    a, c = random("bf16", (64, 64), limit=3), output("f32", (64, 64))
    target.run(kernel(", %n: index", body), a, c, rows)
    assert c.unwritten.all() == (rows == 0)
    check_equal(c, a.f64 @ a.f64, where=rows > 0)


def test_one_large_operand_of_several_products(target):
    def products(k, a, b, c):
        shared = a.load((128, 128))
        for number in range(8):
            part = b.load((128, 8), at=(0, 8 * number))
            c.store(k.dot(shared, part, "f32"), at=(0, 8 * number))

    a, b = random("bf16", (128, 128), limit=3), random("bf16", (128, 64), limit=3)
    c = output("f32", (128, 64))
    target.run(products, a, b, c)
    check_equal(c, a.f64 @ b.f64)


@pytest.mark.skipif(not shutil.which("ptxas"), reason="needs ptxas")
@pytest.mark.parametrize("tile", [(64, 8), (192, 320), (256, 208), (256, 256), (128, 512)], ids=str)
def test_any_accumulator_assembles(tools, tile):
    rows, columns = tile
    text = (EXAMPLES / "matmul.mlir").read_text()
    text = text.replace("x256x", f"x{columns}x").replace("<128x", f"<{rows}x")
    (tools.folder / "kernel.mlir").write_text(text)
    tools.succeed("tile-translate", "kernel.mlir", "--target=sm_90a", "-o", "kernel.ptx")
    subprocess.run(["ptxas", "-O1", "-arch=sm_90a", "kernel.ptx"], cwd=tools.folder, check=True)
