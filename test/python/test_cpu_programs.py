"""Random programs on several processors, against the interpreter.

They mix what the back end's decisions turn on: tiles that outlive a write to their memory, buffers
that loops hand around, rows that leave their arrays, and panels that blocks share. All values are
integers, so every order of summation gives the same bits.
"""

import os
from random import Random

import numpy as np
import pytest

from harness import LAYOUTS, PROCESSORS, Target, check_equal, get_processor, output, place, random

GRID = (3, 2)
EXTENTS = (1, 1, 2, 3, 5, 8, 16, 17, 32, 40, 70)
# Each block may write one square of the scratch array, and one row of the output.
SIDE = 72
NUM_SEEDS = int(os.environ.get("TILEC_RANDOM_PROGRAMS", "40"))


class Program:
    """Grows a kernel by random steps, each of which draws on the tiles and indices in scope."""

    def __init__(self, seed, k, inputs, scratch):
        self.dice, self.k, self.inputs, self.depth = Random(seed), k, inputs, 0
        self.block = k.block_id(0) * GRID[1] + k.block_id(1)
        strides = [scratch.stride(0), scratch.stride(1)]
        corner = scratch.base().offset(self.block * SIDE * strides[0])
        self.scratch = corner.view([SIDE, SIDE], strides)
        self.indices, self.tiles = [k.block_id(0), k.block_id(1)], []
        # Few extents, so that shapes often agree.
        self.extents = self.dice.sample(EXTENTS, 3)

    def shape(self):
        return self.dice.choice(self.extents), self.dice.choice(self.extents)

    def index(self):
        if self.dice.random() < 0.4:
            return self.k.index(self.dice.choice((0, 0, 0, 1, -3, 16, 60)))
        return self.dice.choice(self.indices) * self.dice.choice((1, 7, 16, -2))

    def tile(self, shape):
        fitting = [tile for tile in self.tiles if tile.shape == shape]
        if fitting and self.dice.random() < 0.6:
            return self.dice.choice(fitting[-3:])
        if self.tiles and self.dice.random() < 0.6:
            return self.fit(self.dice.choice(self.tiles), shape)
        return self.load(shape)

    def fit(self, tile, shape):
        turn = self.dice.random()
        if turn < 0.3:
            tile = tile.T
        elif turn < 0.4:
            tile = tile.reshape(*tile.shape[::-1])
        for axis, extent in enumerate(shape):
            if tile.shape[axis] > 1 and tile.shape[axis] < extent:
                tile = self.k.concatenate([tile] * -(-extent // tile.shape[axis]), axis)
        sizes = [min(pair) for pair in zip(tile.shape, shape, strict=True)]
        steps = [
            self.dice.choice([step for step in (1, 1, -1, 2) if (size - 1) * step < whole])
            for size, whole in zip(sizes, tile.shape, strict=True)
        ]
        return tile.slice([self.index(), self.index()], sizes, steps).broadcast_to(shape)

    def load(self, shape):
        view = self.dice.choice([*self.inputs, self.scratch])
        at, padding = [self.index(), self.index()], self.dice.choice((None, 5))
        return (
            view.load(shape[::-1], at).T
            if self.dice.random() < 0.2
            else view.load(shape, at, padding)
        )

    def pointers(self, shape):
        """Different places in the scratch square, and whether each lies inside it."""
        rows, columns = (self.k.iota(n) + self.index().astype("i32") for n in shape)
        rows, columns = rows.reshape(-1, 1), columns.reshape(1, -1)
        inside = (rows >= 0) & (rows < SIDE) & (columns >= 0) & (columns < SIDE)
        strides = [self.scratch.stride(axis).astype("i32") for axis in (0, 1)]
        return self.scratch.base().offset(rows * strides[0] + columns * strides[1]), inside

    def compute(self, shape):
        a, b = self.tile(shape), self.tile(shape)
        return self.dice.choice(
            [
                lambda: a + b,
                lambda: a * 3 - b,
                lambda: a % 13 ^ b,
                lambda: self.k.where(a < b, a, 2),
            ]
        )()

    def reduce(self, shape):
        axis = self.dice.randrange(2)
        whole, kept = list(shape), list(shape)
        whole[axis], kept[axis] = self.dice.choice((*self.extents, 200)), 1
        return self.tile(tuple(whole)).sum(axis).reshape(*kept).broadcast_to(shape)

    def dot(self, shape, acc=None):
        depth, element = (
            self.dice.choice(self.extents),
            self.dice.choice(("i8", "i16", "i32", "bf16")),
        )
        draw = self.dice.choice((self.load, self.load, self.tile))
        a, b, acc = draw((shape[0], depth)), draw((depth, shape[1])), acc or self.tile(shape)
        if element != "bf16":
            return self.k.dot(a.astype(element), b.astype(element), acc)
        a, b = ((x & 7).astype(element) for x in (a, b))
        return self.k.dot(a, b, (acc & 255).astype("f32")).astype("i32")

    def gather(self, shape):
        pointers, inside = self.pointers(shape)
        return pointers.gather(inside, self.tile(shape))

    def store(self, shape):
        tile = self.tile(shape)
        if self.dice.random() < 0.7:
            self.scratch.store(tile, [self.index(), self.index()])
        else:
            pointers, inside = self.pointers(shape)
            pointers.scatter(tile, inside)
        return tile

    def nested(self, shapes, tiles=(), indices=()):
        """Tiles of `shapes` from a few steps in a scope of their own."""
        outer = self.tiles, self.indices
        self.tiles, self.indices = [*self.tiles, *tiles], [*self.indices, *indices, *indices]
        self.depth += 1
        self.grow(self.dice.randrange(3))
        results = [
            self.dot(shape, tiles[i]) if tiles and self.dice.random() < 0.4 else self.tile(shape)
            for i, shape in enumerate(shapes)
        ]
        self.depth -= 1
        self.tiles, self.indices = outer
        return results

    def control(self, shape):
        shapes, k = [shape, self.dice.choice((shape, self.shape()))], self.k
        kind, limit = self.dice.random(), self.dice.choice(self.indices[:2]) + 1
        if kind < 0.25:
            results = k.branch(limit < 2, lambda: self.nested(shapes), lambda: self.nested(shapes))
        elif kind < 0.4:
            loop = k.loop_while(lambda i, *_: i < limit, k.index(0), *map(self.tile, shapes))
            results = loop(lambda i, *tiles: [i + 1, *self.nested(shapes, tiles, [i])])[1:]
        else:
            stop = self.dice.choice((3, 19, limit - 1) if self.depth == 0 else (2, limit))
            loop = k.loop(0, stop, 1, *map(self.tile, shapes))
            results = loop(lambda i, *tiles: self.nested(shapes, tiles, [i]))
        self.tiles.append(results[1])
        return results[0]

    def grow(self, count):
        steps = [self.compute, self.compute, self.reduce, self.dot, self.gather, self.store]
        for _ in range(count):
            step = self.dice.choice(steps + [self.control] * (2 - self.depth))
            self.tiles.append(step(self.shape()))

    def digest(self, out):
        """Stores a sum of each tile, in which every position has its own weight."""
        for number, tile in enumerate(self.tiles):
            weights = self.k.iota(np.prod(tile.shape)).reshape(*tile.shape) * 2 + 1
            total = (tile * weights).sum(number % 2).reshape(1, -1).sum(1)
            out.store(total.reshape(1, 1), [self.block, number])


@pytest.mark.parametrize("seed", range(NUM_SEEDS))
def test_random_program(tools, seed):
    dice, blocks = Random(seed), GRID[0] * GRID[1]
    target = get_processor(PROCESSORS[seed % len(PROCESSORS)], tools)
    layouts = [dice.choice(("dense", "odd", dice.choice(LAYOUTS))) for _ in range(3)]
    inputs = [random("i32", (75, 90), layouts[0]), random("i32", (33, 260), layouts[1])]
    scratch = random("i32", (blocks * SIDE, SIDE), layouts[2], writable=True)

    def kernel(k, first, second, scratch, out):
        program = Program(seed, k, [first, second], scratch)
        program.grow(8)
        program.digest(out)

    def run(target):
        written, out = place("i32", scratch.values, layouts[2], True), output("i32", (blocks, 16))
        target.run(kernel, *inputs, written, out, grid=GRID)
        return written, out

    for actual, expected in zip(run(target), run(Target("interp", tools)), strict=True):
        check_equal(actual, expected.values)
