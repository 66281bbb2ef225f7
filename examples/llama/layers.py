"""The kernels that Llama needs beside those of `tilec.ops`. A block takes one token.

`lengths` counts the tokens of each sequence, and the last `ct.num_blocks(0)` of them are new.
"""

import tilec as ct


def find_position(lengths: ct.Array) -> ct.Tile:
    return ct.load(lengths, ct.bid(1), ()) - ct.num_blocks(0) + ct.bid(0)


@ct.kernel
def embed(
    tokens: ct.Array, lengths: ct.Array, table: ct.Array, hidden: ct.Array, width: ct.Constant[int]
) -> None:
    token = ct.load(tokens, (ct.bid(1), find_position(lengths)), ())
    row = ct.bid(1) * ct.num_blocks(0) + ct.bid(0)
    ct.store(hidden, (row, 0), ct.load(table, (token, 0), (1, width)))


@ct.kernel
def add_and_normalize(
    hidden: ct.Array,
    change: ct.Array | None,
    weight: ct.Array,
    out: ct.Array,
    epsilon: float,
    width: ct.Constant[int],
) -> None:
    at = ct.bid(0), 0
    x = ct.load(hidden, at, (1, width))
    if change is not None:
        x += ct.load(change, at, (1, width))
        ct.store(hidden, at, x)
    x *= ct.rsqrt(ct.sum(x * x) / width + epsilon) * ct.load(weight, 0, width).astype(x.dtype)
    ct.store(out, at, x.astype(out.dtype))


@ct.kernel
def rotate_and_cache(
    qkv: ct.Array,
    lengths: ct.Array,
    frequencies: ct.Array,
    queries: ct.Array,
    keys: ct.Array,
    values: ct.Array,
    shape: ct.Constant[tuple[int, int, int]],
) -> None:
    """`qkv` is (sequences, tokens, heads, features). The outputs have heads before tokens."""
    heads, groups, half = shape
    position = find_position(lengths)
    angles = position * ct.load(frequencies, 0, half)
    cos, sin = ct.cos(angles), ct.sin(angles)

    def move(head: int, count: int, target: ct.Array, row: ct.Tile, turns: bool) -> None:
        x, y = (
            ct.load(qkv, offset=(ct.bid(1), ct.bid(0), head, start), shape=(1, 1, count, half))
            for start in (0, half)
        )
        for side, part in enumerate((x * cos - y * sin, y * cos + x * sin) if turns else (x, y)):
            part = part.astype(target.dtype).reshape((1, count, 1, half))
            ct.store(target, (ct.bid(1), 0, row, side), part)

    move(0, heads, queries, ct.bid(0), True)
    move(heads, groups, keys, position, True)
    move(heads + groups, groups, values, position, False)


@ct.kernel
def multiply(x: ct.Array, by: ct.Array, width: ct.Constant[int]) -> None:
    at = ct.bid(0), 0
    ct.store(x, at, ct.load(x, at, (1, width)) * ct.load(by, at, (1, width)))
