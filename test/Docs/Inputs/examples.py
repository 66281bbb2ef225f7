"""Prints every example in the TableGen files of a project, for `tile-opt --split-input-file`.

An example is a fenced `mlir` block, or a type or attribute quoted after "Example:".
"""

import re
import sys
import textwrap
from pathlib import Path

examples = []
for source in sorted(Path(sys.argv[1]).glob("include/**/*.td")):
    text = source.read_text(encoding="utf-8")
    found = [textwrap.dedent(block) for block in re.findall(r"```mlir\n(.*?) *```", text, re.S)]
    for sentence in re.findall(r"Examples?:((?:\s*`[^`]+`,?)+)", text):
        quoted = re.findall(r"`([^`]+)`", sentence)
        found += [f"module attributes {{docs.example = {each}}} {{}}\n" for each in quoted]
    examples += [f"// From {source}\n{example}" for example in found]
print("// -----\n".join(examples))
