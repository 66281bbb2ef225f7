"""Draws a picture by halving it down to pixels, each of which a shader colours."""

import math
import sys
from collections.abc import Callable

import numpy as np

import tilec
from bitonic import Leaf, Node, Tree

# From a point in the square from -1 to 1, to 8 bits each of red, green and blue.
Shader = Callable[[float, float], int]


def make_julia(real: float, imaginary: float) -> Shader:
    def shade(x: float, y: float) -> int:
        x, y = 1.5 * x, 1.5 * y
        for step in range(500):
            if x * x + y * y > 256:
                time = step + 3 - math.log2(math.log(x * x + y * y))
                colour = 0
                for channel in range(3):
                    colour = colour << 8 | int(
                        127.5 - 127 * math.cos(time * (0.05 + 0.02 * channel))
                    )
                return colour
            x, y = x * x - y * y + real, 2 * x * y + imaginary
        return 0

    return shade


def draw(shader: Shader, side: int, first: int, count: int) -> Tree:
    if count == 1:
        return Leaf(shader(2 * (first % side) / side - 1, 1 - 2 * (first // side) / side))
    half = count // 2
    return Node(draw(shader, side, first, half), draw(shader, side, first + half, count - half))


@tilec.parallel
def render(shader: Shader, side: int) -> Tree:
    return draw(shader, side, 0, side * side)


def count_lit(picture: Tree) -> int:
    if isinstance(picture, Leaf):
        return int(picture.key != 0)
    return count_lit(picture.left) + count_lit(picture.right)


@tilec.parallel
def main(side: int = 1024) -> int:
    """How many pixels are not black."""
    return count_lit(render(make_julia(-0.8, 0.156), side))


if __name__ == "__main__":
    from matplotlib.image import imsave

    pixels, path = np.empty((384, 384), ">u4"), sys.argv[1] if sys.argv[1:] else "julia.png"
    render.fill(pixels, make_julia(-0.8, 0.156), len(pixels))
    imsave(path, pixels[..., None].view("u1")[..., 1:].copy())
    print(f"wrote {path}")
