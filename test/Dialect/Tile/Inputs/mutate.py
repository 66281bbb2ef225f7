"""Prints damaged copies of each function of a file, for `tile-opt --split-input-file`.

A copy has one type, number, value or operation name swapped for another.
"""

import random
import re
import sys

TYPES = [
    *("i1", "i8", "i32", "index", "f16", "f32", "i0", "ui8", "f128", "none"),
    *("tensor<f32>", "tensor<*xf32>", "tensor<?xf32>", "tensor<0xi1>", "tensor<1xi1>"),
    *("tensor<2x2xindex>", "tensor<2x!tile.ptr<i1>>", "tensor<2x!tile.view<f32>>"),
    *("tensor<4611686018427387904xi8>", "vector<4xf32>", "memref<4xf32>"),
    *("!tile.ptr<f32>", "!tile.view<f32>", "!tile.view<0x?xi8>"),
]
NUMBERS = [0, 1, 2, 3, -1, 2**31, 2**32, 2**62, 2**63 - 1, -(2**63), 2**64 - 1]
TYPE = r"(?:tensor|!tile\.\w+)<(?:[^<>]|<[^<>]*>)*>|\b(?:index|b?f\d+|i\d+)\b"


def mutate(text, names, rng):
    pattern, choices = rng.choice(
        [
            (TYPE, TYPES),
            (TYPE, re.findall(TYPE, text)),
            (r"(?<=[ <\[x])-?\d+(?![.\d])", NUMBERS),
            (r"%\w+", re.findall(r"%\w+", text)),
            (r"(?<![!#])\btile\.\w+", names),
        ]
    )
    found = list(re.finditer(pattern, text))
    if not found:
        return text
    old, new = rng.choice(found), str(rng.choice(choices))
    # Changing every mention keeps the types consistent, and so gets past the parser.
    if pattern == TYPE and rng.random() < 0.8:
        return re.sub(TYPE, lambda match: new if match[0] == old[0] else match[0], text)
    return text[: old.start()] + new + text[old.end() :]


def main():
    source, rng = sys.stdin.read(), random.Random(0)
    names = sorted(set(re.findall(r"(?<![!#])\btile\.\w+", source)))
    functions = re.findall(r'^  "?(?:func\.func|tile\.kernel).*?^  }[^\n]*', source, re.M | re.S)
    copies = [mutate(text, names, rng) for text in functions for _ in range(int(sys.argv[1]))]
    # This error is for a whole file, and would hide the others. It has its own test.
    print("\n// -----\n".join(copy for copy in copies if "array<index" not in copy))


main()
