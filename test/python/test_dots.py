"""Matrix products. Operands are whole numbers, so that results are exact in any order."""

import numpy as np
import pytest

from harness import (
    FLOATS,
    Pointer,
    cdiv,
    check_close,
    check_equal,
    output,
    place,
    random,
    rng,
    round_to,
)

WIDENINGS = [
    ("f16", "f16"), ("f16", "f32"), ("f16", "f64"), ("bf16", "bf16"), ("bf16", "f32"),
    ("f32", "f32"), ("f32", "f64"), ("f64", "f64"), ("i8", "i8"), ("i8", "i16"), ("i8", "i32"),
    ("i16", "i32"), ("i32", "i32"), ("i32", "i64"), ("i64", "i64"),
]  # fmt: skip
# One for each kind of hardware that multiplies matrices.
MAIN_TYPES = pytest.mark.parametrize(
    ("element", "wide"), [("bf16", "f32"), ("f32", "f32"), ("i8", "i32")]
)


def operands(element, wide, m, n, k, layouts=("exact", "exact")):
    """Integers span their type. An f32 on the left has more bits than tf32 keeps."""
    limits = {"f16": (1, 1), "bf16": (1, 1)}.get(wide) or {"f32": (4095, 3), "f64": (2**40, 3)}.get(
        element
    )
    left, right = limits or ((7, 7) if element in FLOATS else (None, None))
    return random(element, (m, k), layouts[0], left), random(element, (k, n), layouts[1], right)


def exact(array):
    return array.values.astype(np.int64)


def check_one_dot(target, element, wide, m, n, depth):
    a, b = operands(element, wide, m, n, depth)
    acc, out = random(wide, (m, n), limit=50), output(wide, (m, n))

    def kernel(k, a, b, acc, out):
        out.store(k.dot(a.load((m, depth)), b.load((depth, n)), acc.load((m, n))))

    target.run(kernel, a, b, acc, out)
    check_equal(out, exact(a) @ exact(b) + exact(acc))


@pytest.mark.parametrize("size", [(64, 32, 32), (5, 9, 7)], ids=str)
@pytest.mark.parametrize(("element", "wide"), WIDENINGS)
def test_each_type(target, element, wide, size):
    check_one_dot(target, element, wide, *size)


@pytest.mark.parametrize(
    "size",
    [(1, 1, 1), (1, 70, 33), (70, 1, 64), (24, 40, 1), (16, 8, 16), (32, 32, 56), (33, 31, 77),
     (64, 176, 48), (192, 24, 16), (128, 128, 64)],
    ids=str,
)  # fmt: skip
@MAIN_TYPES
def test_each_size(target, element, wide, size):
    check_one_dot(target, element, wide, *size)


def matmul_kernel(tile, wide, transposed=(False, False), finish=lambda k, acc: acc):
    tm, tn, tk = tile

    def load(view, shape, at, flip):
        return view.load(shape[::-1], at[::-1]).T if flip else view.load(shape, at)

    def kernel(k, a, b, out):
        i, j = k.block_id(0) * tm, k.block_id(1) * tn

        @k.loop(0, a.extent(0 if transposed[0] else 1), tk, k.constant(0, wide, (tm, tn)))
        def product(at, acc):
            lhs = load(a, (tm, tk), [i, at], transposed[0])
            return k.dot(lhs, load(b, (tk, tn), [at, j], transposed[1]), acc)

        out.store(finish(k, product), [i, j])

    return kernel


def grid_for(out, tile):
    return cdiv(out.shape[0], tile[0]), cdiv(out.shape[1], tile[1])


@pytest.mark.parametrize(
    "transposed", [(False, False), (False, True), (True, False), (True, True)], ids=str
)
@pytest.mark.parametrize(("element", "wide"), [("f16", "f32"), ("f32", "f32"), ("i8", "i32")])
def test_transposed_operands(target, element, wide, transposed):
    a, b = operands(element, wide, 80, 144, 208)
    out, tile = output(wide, (80, 144)), (64, 128, 64)
    stored = [
        place(element, x.values.T) if t else x for x, t in zip((a, b), transposed, strict=True)
    ]
    target.run(matmul_kernel(tile, wide, transposed), *stored, out, grid=grid_for(out, tile))
    check_equal(out, exact(a) @ exact(b))


@pytest.mark.parametrize(
    "tile",
    [
        (64, 8, 16),
        (64, 64, 32),
        (128, 176, 64),
        (192, 64, 128),
        (256, 32, 48),
        (16, 16, 16),
        (7, 9, 5),
    ],
    ids=str,
)
@pytest.mark.parametrize("layout", ["padded", "odd"])
def test_tiles_with_ragged_edges(target, tile, layout):
    """The operands lie among NaNs, which must not be read."""
    m, n, depth = tile[0] + 9, 2 * tile[1] - 3, 3 * tile[2] + 5
    a, b = operands("bf16", "f32", m, n, depth, (layout, layout))
    out = output("f32", (m, n), layout)
    target.run(matmul_kernel(tile, "f32"), a, b, out, grid=grid_for(out, tile))
    check_equal(out, exact(a) @ exact(b))


@MAIN_TYPES
def test_every_trip_count(target, element, wide):
    """Block i makes i trips, from none to more than any pipeline has stages."""
    a, b = operands(element, wide, 64, 32, 320)
    out = output(wide, (11 * 64, 32))

    def kernel(k, a, b, out):
        @k.loop(320 - k.block_id(0) * 32, 320, 32, k.constant(1, wide, (64, 32)))
        def product(at, acc):
            return k.dot(a.load((64, 32), [0, at]), b.load((32, 32), [at, 0]), acc)

        out.store(product, [k.block_id(0) * 64, 0])

    target.run(kernel, a, b, out, grid=(11,))
    parts = [exact(a)[:, start:] @ exact(b)[start:] + 1 for start in range(320, -1, -32)]
    check_equal(out, np.concatenate(parts))


def test_more_blocks_than_a_gpu_holds(target):
    a, b = operands("f16", "f32", 64 * 23, 8 * 29, 32)
    out, tile = output("f16", (64 * 23, 8 * 29)), (64, 8, 16)
    kernel = matmul_kernel(tile, "f32", finish=lambda k, acc: acc.astype("f16"))
    target.run(kernel, a, b, out, grid=grid_for(out, tile))
    check_equal(out, exact(a) @ exact(b))


EPILOGUES = {
    "transpose": lambda m, c: c.T,
    "plus-transpose": lambda m, c: c + c.T,
    "row-maximum": lambda m, c: c - c.max(1).reshape(-1, 1),
    "column-sum": lambda m, c: c - c.sum(0),
    "gate": lambda m, c: m.concatenate([c[:, ::2] - c[:, 1::2], c[:, 32:]], 1),
    "regroup": lambda m, c: c.reshape(16, 4, 64).transpose(1, 0, 2).reshape(64, 64),
}


@pytest.mark.parametrize("epilogue", EPILOGUES)
def test_epilogue(target, epilogue):
    a, b = operands("bf16", "f32", 64, 64, 96)
    out = output("f32", (64, 64))
    target.run(matmul_kernel((64, 64, 32), "f32", finish=EPILOGUES[epilogue]), a, b, out)
    check_equal(out, EPILOGUES[epilogue](np, exact(a) @ exact(b)))


def numpy_dot(a, b, acc):
    return a @ b + acc


# Loop bodies, from the tiles of a and b and the accumulator to the next accumulator.
BODIES = {
    "computed-lhs": lambda dot, a, b, acc: dot(a * 2 + 1, b, acc),
    "computed-rhs": lambda dot, a, b, acc: dot(a, b - 1, acc),
    "reversed-operands": lambda dot, a, b, acc: dot(a[::-1], b[:, ::-1], acc),
    "halves": lambda dot, a, b, acc: dot(a[:, 16:], b[16:], dot(a[:, :16], b[:16], acc)),
    "operand-twice": lambda dot, a, b, acc: dot(a, a.T, dot(b.T, b, acc)),
    "scaled-before": lambda dot, a, b, acc: dot(a, b, acc * 2),
    "scaled-after": lambda dot, a, b, acc: dot(a, b, acc) * 2,
    "old-value-kept": lambda dot, a, b, acc: dot(a, b, acc) + acc,
    "added-outside": lambda dot, a, b, acc: acc - dot(a, b, acc * 0),
    "transposed-accumulator": lambda dot, a, b, acc: dot(a, b, acc.T),
    "reduced-accumulator": lambda dot, a, b, acc: dot(a, b, acc - acc.max(1).reshape(-1, 1)),
}


@pytest.mark.parametrize("body", BODIES)
@pytest.mark.parametrize("element", ["bf16", "f32"])
def test_loop_body(target, element, body):
    a, b = random(element, (64, 160), limit=7), random(element, (160, 64), limit=7)
    out = output("f32", (64, 64))

    def kernel(k, a, b, out):
        @k.loop(0, a.extent(1), 32, k.constant(0, "f32", (64, 64)))
        def product(at, acc):
            return BODIES[body](k.dot, a.load((64, 32), [0, at]), b.load((32, 64), [at, 0]), acc)

        out.store(product)

    target.run(kernel, a, b, out)
    acc = np.zeros((64, 64))
    for at in range(0, 160, 32):
        acc = BODIES[body](numpy_dot, a.f64[:, at : at + 32], b.f64[at : at + 32], acc)
    check_equal(out, acc)


@pytest.mark.parametrize("element", ["bf16", "f32"])
def test_accumulator_stored_on_every_trip(target, element):
    a, b = operands(element, "f32", 64, 32, 128)
    out = output("f32", (4 * 64, 32))

    def kernel(k, a, b, out):
        @k.loop(0, a.extent(1), 32, k.constant(0, "f32", (64, 32)))
        def _(at, acc):
            acc = k.dot(a.load((64, 32), [0, at]), b.load((32, 32), [at, 0]), acc)
            out.store(acc, [at * 2, 0])
            return acc

    target.run(kernel, a, b, out)
    check_equal(out, np.concatenate([exact(a)[:, :n] @ exact(b)[:n] for n in (32, 64, 96, 128)]))


@pytest.mark.parametrize("element", ["f16", "f32"])
def test_two_accumulators_and_a_row_sum(target, element):
    a, b = random(element, (64, 144), limit=7), random(element, (144, 96), limit=7)
    out = output("f32", (64, 48))

    def kernel(k, a, b, out):
        zero = k.constant(0, "f32", (64, 48))

        @k.loop(0, a.extent(1), 32, zero, zero, k.constant(0, "f32", (64,)))
        def results(at, left, right, sums):
            x = a.load((64, 32), [0, at])
            left = k.dot(x, b.load((32, 48), [at, 0]), left)
            return left, k.dot(x, b.load((32, 48), [at, 48]), right), sums + x.astype("f32").sum(1)

        out.store(results[0] - results[1] * 2 + results[2].reshape(64, 1))

    target.run(kernel, a, b, out)
    product = a.f64 @ b.f64
    check_equal(out, product[:, :48] - 2 * product[:, 48:] + a.f64.sum(1, keepdims=True))


def test_padding_other_than_zero_and_offsets_before_the_start(target):
    a, b = operands("bf16", "f32", 56, 40, 72)
    out = output("f32", (64, 48))

    def kernel(k, a, b, out):
        @k.loop(-13, a.extent(1), 32, k.constant(0, "f32", (64, 48)))
        def product(at, acc):
            return k.dot(a.load((64, 32), [-3, at], padding=2), b.load((32, 48), [at, -5]), acc)

        out.store(product)

    target.run(kernel, a, b, out)
    padded = np.pad(a.f64, [(3, 5), (13, 11)], constant_values=2)
    check_equal(out, padded @ np.pad(b.f64, [(13, 11), (5, 3)]))


def test_infinity_stays_in_its_row_and_column(target):
    """A back end that pads the tile by itself must not let inf * 0 into the result."""
    a, b, out = np.ones((9, 21)), np.ones((21, 11)), output("f32", (9, 11))
    a[2, 20] = b[20, 3] = np.inf

    def kernel(k, a, b, out):
        out.store(k.dot(a.load((9, 21)) + 1, k.op("arith.divf", 1, 1 + b.load((21, 11))), "f32"))

    target.run(kernel, place("f16", a), place("f16", b), out)
    with np.errstate(invalid="ignore"):
        check_equal(out, ((a + 1)[:, :, None] * (1 / (1 + b))).sum(1))


def test_batches_and_nested_loops(target):
    a, b = random("bf16", (3, 100, 48), limit=7), random("bf16", (3, 48, 40), limit=7)
    out = output("f32", (3, 100, 40))

    def kernel(k, a, b, out):
        batch = k.block_id(2)

        @k.loop(0, a.extent(1), 64)
        def _(row):
            @k.loop(0, a.extent(2), 32, k.constant(0, "f32", (64, 40)))
            def product(at, acc):
                lhs = a.load((1, 64, 32), [batch, row, at]).reshape(64, 32)
                return k.dot(lhs, b.load((1, 32, 40), [batch, at, 0]).reshape(32, 40), acc)

            out.store(product.reshape(1, 64, 40), [batch, row, 0])

    target.run(kernel, a, b, out, grid=(1, 1, 3))
    check_equal(out, a.f64 @ b.f64)


def test_block_sparse(target):
    """Flags in memory choose the trips that multiply, and where each one reads."""
    a, b = operands("f16", "f32", 64, 32, 192)
    starts, out = [160, -1, 0, 64, -1, -1, 64], output("f32", (64, 32))

    def kernel(k, a, b, starts, out):
        @k.loop(0, starts.extent(0), 1, k.constant(0, "f32", (64, 32)))
        def product(i, acc):
            at = starts.load((1,), [i]).reshape(())

            def multiply():
                return k.dot(a.load((64, 32), [0, at]), b.load((32, 32), [at, 0]), acc)

            return k.branch(at >= 0, multiply, lambda: acc)

        out.store(product)

    target.run(kernel, a, b, place("index", starts), out)
    check_equal(out, sum(a.f64[:, s : s + 32] @ b.f64[s : s + 32] for s in starts if s >= 0))


def test_gathered_rows_in_a_while_loop(target):
    a, b = operands("f16", "f32", 64, 64, 256)
    rows, out = place("i32", rng.permutation(64)), output("f32", (64, 64))

    def kernel(k, a, b, rows, out):
        rows = rows.load((64,)).reshape(64, 1)
        start = (k.index(0), a.offset(rows * 256 + k.iota(32)), k.constant(0, "f32", (64, 64)))

        @k.loop_while(lambda at, *_: at < b.extent(0), *start)
        def results(at, pointers, acc):
            acc = k.dot(pointers.gather(), b.load((32, 64), [at, 0]), acc)
            return at + 32, pointers.offset(32), acc

        out.offset(rows * 64 + k.iota(64)).scatter(results[2])

    target.run(kernel, Pointer(a), b, rows, Pointer(out))
    check_equal(out, a.f64 @ b.f64)


@pytest.mark.parametrize("element", ["f16", "f32"])
def test_operand_written_by_the_previous_trip(target, mode, element):
    """Loads may not run ahead of the stores, nor come from a packed copy."""
    x = random(element, (5 * 64, 64), "dense", limit=50, writable=True)
    shuffle = place(element, np.eye(64)[rng.permutation(64)])
    expected = [x.f64[:64] @ np.linalg.matrix_power(shuffle.f64, n) for n in range(5)]

    def kernel(k, source, shuffle, destination):
        @k.loop(0, 256, 64)
        def _(at):
            product = k.dot(source.load((64, 64), [at, 0]), shuffle.load((64, 64)), "f32")
            destination.store(product.astype(element), [at + 64, 0])

    target.run(kernel, x, shuffle, x)
    check_equal(x, np.concatenate(expected))


@pytest.mark.parametrize("side", ["left", "right", "left-transposed", "right-transposed"])
@pytest.mark.parametrize("size", [64, 19])
def test_product_as_an_operand(target, size, side):
    a, b, c = (random("f16", (size, size), limit=3) for _ in range(3))
    out = output("f32", (size, size))

    def arrange(first, c):
        first = first.T if "transposed" in side else first
        return (first, c) if "left" in side else (c, first)

    def kernel(k, a, b, c, out):
        a, b, c = (view.load((size, size)) for view in (a, b, c))
        out.store(k.dot(*arrange(k.dot(a, b, "f32").astype("f16"), c), "f32"))

    target.run(kernel, a, b, c, out)
    check_equal(out, np.matmul(*arrange(a.f64 @ b.f64, c.f64)))


@pytest.mark.parametrize(
    ("element", "rows", "keys", "head"),
    [("bf16", 64, 64, 64), ("f16", 128, 48, 32), ("f32", 12, 20, 24)],
)
def test_causal_attention(target, element, rows, keys, head):
    length = 150
    q, key, value = (random(element, (length, head)) for _ in range(3))
    out = output("f32", (length, head))

    def kernel(k, q, key, value, out):
        first = k.block_id(0) * rows
        q = q.load((rows, head), [first, 0])
        row = (k.iota(rows) + first.astype("i32")).reshape(rows, 1)
        start = [k.constant(v, "f32", (rows, n)) for v, n in ((-1e30, 1), (0, 1), (0, head))]

        @k.loop(0, first + rows, keys, *start)
        def results(at, old_max, total, acc):
            scores = k.dot(q, key.load((keys, head), [at, 0]).T, "f32") * head**-0.5
            scores = k.where(k.iota(keys) + at.astype("i32") <= row, scores, -np.inf)
            new_max = old_max.maximum(scores.max(1).reshape(rows, 1))
            weights, decay = k.op("math.exp", scores - new_max), k.op("math.exp", old_max - new_max)
            acc = k.dot(weights.astype(element), value.load((keys, head), [at, 0]), acc * decay)
            return new_max, total * decay + weights.sum(1).reshape(rows, 1), acc

        out.store(results[2] / results[1], [first, 0])

    target.run(kernel, q, key, value, out, grid=(cdiv(length, rows),))
    weights = np.tril(np.exp(q.f64 @ key.f64.T * head**-0.5))
    weights /= weights.sum(1, keepdims=True)
    # Each weight is rounded to the operands' type.
    rounding = {"bf16": 2.0**-8, "f16": 2.0**-11, "f32": 0}[element] + 2.0**-17
    check_close(out, weights @ value.f64, rounding * (weights @ np.abs(value.f64)))


def test_dequantised_operand(target):
    a, weights = random("bf16", (32, 128), limit=3), random("i8", (128, 64))
    scales, out = place("bf16", 2.0 ** rng.integers(-2, 3, 64)), output("bf16", (32, 64))

    def kernel(k, a, weights, scales, out):
        @k.loop(0, a.extent(1), 64, k.constant(0, "f32", (32, 64)))
        def product(at, acc):
            rhs = weights.load((64, 64), [at, 0]).astype("bf16") * scales.load((64,))
            return k.dot(a.load((32, 64), [0, at]), rhs, acc)

        out.store(product.astype("bf16"))

    target.run(kernel, a, weights, scales, out)
    check_equal(out, round_to("bf16", a.f64 @ (weights.f64 * scales.f64)))


def test_constant_operands(target):
    x, table, out = (
        random("f16", (64, 16), limit=7),
        rng.integers(-3, 4, (16, 8)),
        output("f32", (64, 8)),
    )

    def kernel(k, x, out):
        x = x.load((64, 16))
        sums = k.dot(x, k.constant(1, "f16", (16, 8)), "f32")
        out.store(k.dot(x, k.constant(table, "f16"), sums))

    target.run(kernel, x, out)
    check_equal(out, x.f64 @ (table + 1))


@pytest.mark.parametrize(
    ("element", "wide", "size"),
    [("f16", "f32", (1, 1, 8)), ("f16", "f32", (20, 5, 24)), ("f16", "f32", (48, 72, 40)),
     ("i8", "i32", (9, 17, 16)), ("i8", "i32", (96, 24, 48))],
    ids=str,
)  # fmt: skip
def test_parts_of_tensor_core_blocks(target, element, wide, size):
    check_one_dot(target, element, wide, *size)


@pytest.mark.parametrize(("element", "depth"), [("f16", 976), ("f32", 500)])
def test_operands_larger_than_shared_memory(target, element, depth):
    a, b = operands(element, "f32", 64, 64, depth)
    out = output("f32", (64, 64))

    def kernel(k, a, b, out):
        out.store(k.dot(a.load((64, depth)), b.load((depth, 64)) * 2, "f32"))

    target.run(kernel, a, b, out)
    check_equal(out, exact(a) @ exact(b) * 2)


@pytest.mark.parametrize("columns", [202, 204])
def test_rows_aligned_to_less_than_a_vector(target, columns):
    """Rows start at multiples of 4 or 8 bytes, and end in the middle of such a run."""
    a = random("f16", (70, columns), limit=7)[:, : columns - 1]
    b = random("f16", (columns - 1, columns), limit=7)[:, :69]
    out, tile = output("f32", (70, 69)), (64, 64, 32)
    target.run(matmul_kernel(tile, "f32"), a, b, out, grid=grid_for(out, tile))
    check_equal(out, exact(a) @ exact(b))
