"""Picks each sequence's next token on the device, with no sorting."""

import math
from collections.abc import Callable

import tilec as ct

PIECE = 4096


def load_piece(logits: ct.Array, piece: int) -> ct.Tile:
    return ct.load(logits, (ct.bid(0), piece), (1, PIECE), padding_value=-math.inf)


def find_best(logits: ct.Array, score: Callable[[ct.Tile, ct.Tile], ct.Tile]) -> ct.Tile:
    """The first token that has the highest `score(logit, token)`."""
    best, winners = ct.full((1, PIECE), -math.inf, ct.float32), ct.zeros((1, PIECE), ct.int32)
    for piece in range(ct.cdiv(logits.shape[1], PIECE)):
        tokens = piece * PIECE + ct.arange(PIECE, dtype=ct.int32)
        scores = score(load_piece(logits, piece), tokens)
        winners, best = ct.where(scores > best, tokens, winners), ct.maximum(scores, best)
    return ct.min(ct.where(best == ct.max(best), winners, logits.shape[1]))


def scramble(bits: ct.Tile) -> ct.Tile:
    """The constants are MurmurHash3's."""
    bits = bits.astype(ct.uint32)
    bits = (bits ^ bits >> 16) * 0x85EBCA6B
    bits = (bits ^ bits >> 13) * 0xC2B2AE35
    return bits ^ bits >> 16


def draw(logits: ct.Array, key: ct.Tile, temperature: float, floor: ct.Tile) -> ct.Tile:
    """Among logits above `floor`. With Gumbel's noise added, each wins as often as it should."""

    def score(values: ct.Tile, tokens: ct.Tile) -> ct.Tile:
        uniform = ((scramble(key + scramble(tokens)) >> 9).astype(ct.float32) + 0.5) / 2**23
        return ct.where(values > floor, values / temperature - ct.log(-ct.log(uniform)), -math.inf)

    return find_best(logits, score)


def find_share_above(logits: ct.Array, logit: ct.Tile, temperature: float) -> ct.Tile:
    """The probability of all the tokens that are likelier than one that was drawn."""
    above = total = ct.zeros((1, PIECE), ct.float32)
    for piece in range(ct.cdiv(logits.shape[1], PIECE)):
        values = load_piece(logits, piece)
        weights = ct.exp((values - logit) / temperature)
        above, total = above + ct.where(values > logit, weights, 0), total + weights
    return ct.sum(above) / ct.sum(total)


@ct.kernel
def append_token(
    logits: ct.Array,
    tokens: ct.Array,
    lengths: ct.Array,
    temperature: float,
    top_p: float,
    seed: ct.Tile,
) -> None:
    sequence = ct.bid(0)
    length = ct.load(lengths, sequence, ())
    if temperature == 0:
        token = find_best(logits, lambda values, _: values)
    else:
        key = scramble(scramble(scramble(seed) ^ ct.uint32(sequence)) ^ ct.uint32(length))
        floor = ct.float32(-math.inf)
        # A token outside the nucleus rules out all that are no likelier.
        while True:
            token = draw(logits, key, temperature, floor)
            floor = ct.load(logits, (sequence, token), ())
            if not find_share_above(logits, floor, temperature) >= top_p:
                break
    ct.store(tokens, (sequence, length), token)
    ct.store(lengths, sequence, length + 1)
