"""Fourier transforms within a tile.

Complex numbers lie in a tile of (2, batch, terms, done), with real parts before imaginary ones.
`terms` is the length that is left to transform. Each stage takes a factor out of it, and puts that
many frequencies in front of those that are `done` (Stockham's order, which needs no reversal).
"""

import math
from typing import NamedTuple

import tilec as ct


class Complex(NamedTuple):
    re: ct.Tile
    im: ct.Tile


def add(x: Complex, y: Complex) -> Complex:
    return Complex(x.re + y.re, x.im + y.im)


def subtract(x: Complex, y: Complex) -> Complex:
    return Complex(x.re - y.re, x.im - y.im)


def multiply(x: Complex, cos: ct.Tile | float, sin: ct.Tile | float) -> Complex:
    return Complex(x.re * cos - x.im * sin, x.re * sin + x.im * cos)


def turn(x: Complex, steps: int, length: int) -> Complex:
    """Clockwise by `steps / length` of a circle."""
    if 4 * steps % length:
        return multiply(
            x, math.cos(-math.tau * steps / length), math.sin(-math.tau * steps / length)
        )
    for _ in ct.static_iter(range(4 * steps // length)):
        x = Complex(x.im, -x.re)
    return x


def transform_odd(terms: list[Complex]) -> list[Complex]:
    """Terms and frequencies that mirror one another share their products."""
    n, first = len(terms), terms[0]
    sums = [add(terms[j], terms[-j]) for j in range(1, n // 2 + 1)]
    differences = [subtract(terms[j], terms[-j]) for j in range(1, n // 2 + 1)]

    def weigh(parts: list[Complex], weights: list[float]) -> Complex:
        re, im = ([part[i] * w for part, w in zip(parts, weights, strict=True)] for i in (0, 1))
        return Complex(sum(re[1:], re[0]), sum(im[1:], im[0]))

    low = [add(first, weigh(sums, [1.0] * len(sums)))]
    high: list[Complex] = []
    for k in ct.static_iter(range(1, n // 2 + 1)):
        angles = [math.tau * j * k / n for j in range(1, n // 2 + 1)]
        even = add(first, weigh(sums, [math.cos(angle) for angle in angles]))
        odd = turn(weigh(differences, [math.sin(angle) for angle in angles]), 1, 4)
        low, high = [*low, add(even, odd)], [subtract(even, odd), *high]
    return low + high


def transform_list(terms: list[Complex]) -> list[Complex]:
    """The discrete Fourier transform across a few tiles."""
    n = len(terms)
    if n % 2:
        return transform_odd(terms) if n > 1 else terms
    even, odd = transform_list(terms[::2]), transform_list(terms[1::2])
    pairs = [(even[k], turn(odd[k], k, n)) for k in range(n // 2)]
    return [add(*pair) for pair in pairs] + [subtract(*pair) for pair in pairs]


def list_twiddles(k: int, count: int, length: int) -> list[list[float]]:
    angles = [-math.tau * k * m / length for m in range(count)]
    return [[function(angle) for angle in angles] for function in (math.cos, math.sin)]


class Plan(NamedTuple):
    radices: tuple[int, ...]
    inverse: bool

    def split(self, tile: ct.Tile, *at: int | slice) -> Complex:
        """With the two parts swapped, a transform is its own inverse."""
        re, im = tile[(slice(1), *at)], tile[(slice(1, 2), *at)]
        return Complex(im, re) if self.inverse else Complex(re, im)

    def join(self, parts: list[Complex], axis: int) -> ct.Tile:
        re, im = (ct.cat([part[i] for part in parts], axis) for i in (0, 1))
        return ct.cat((im, re) if self.inverse else (re, im), 0)

    def run_stage(self, tile: ct.Tile, radix: int, axis: int) -> ct.Tile:
        """`terms` is `axis` of the tile, and `done` the other of its last two."""
        length = tile.shape[axis]
        rest, between = length // radix, (slice(None),) * (axis - 1)
        tile = tile.reshape((*tile.shape[:axis], radix, rest, *tile.shape[axis + 1 :]))
        results = transform_list([self.split(tile, *between, r) for r in range(radix)])

        def twiddle(k: int) -> Complex:
            twiddles = ct.static_eval(list_twiddles(k, rest, length))
            cos, sin = (ct.astile(part, dtype=tile.dtype) for part in twiddles)
            if axis == 2:
                cos, sin = cos[:, None], sin[:, None]
            return multiply(results[k], cos, sin)

        turned = [twiddle(k) if k and rest > 1 else results[k] for k in range(radix)]
        return self.join(turned, 5 - axis)

    def scale(self, tile: ct.Tile) -> ct.Tile:
        return tile * (1 / math.prod(self.radices)) if self.inverse else tile

    def transform_columns(self, tile: ct.Tile) -> ct.Tile:
        """Of (2, rows, columns)."""
        stages = tile[:, None]
        for radix in self.radices:
            stages = self.run_stage(stages, radix, 2)
        return self.scale(stages.reshape(tile.shape))

    def transform_rows(self, tile: ct.Tile) -> ct.Tile:
        """Vectors run along the last axis, so `done` moves there once it can fill them."""
        stages, axis = tile[:, :, None], 3
        for radix in self.radices:
            if axis == 3 and stages.shape[2] >= min(16, stages.shape[3]):
                stages, axis = stages.transpose(2, 3), 2
            stages = self.run_stage(stages, radix, axis)
        return self.scale(stages.reshape(tile.shape))
