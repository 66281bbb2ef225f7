"""Copies bytecode, with the tile dialect's version 1 made 2: raise_version.py INPUT OUTPUT."""

import sys
from pathlib import Path

# A section of kind 7 and length 1 that holds 1, where a number n is written as 2n + 1.
VERSION_1 = bytes([7, 3, 3])

bytecode = Path(sys.argv[1]).read_bytes()
assert VERSION_1 in bytecode[:64]
Path(sys.argv[2]).write_bytes(bytecode.replace(VERSION_1, bytes([7, 3, 5]), 1))
