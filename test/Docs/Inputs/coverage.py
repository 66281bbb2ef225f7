"""Lists what the reference pages of a project lack: coverage.py PROJECT.

Each operation, type and attribute needs an example that uses it. Each numbered constraint of the
tile dialect needs a test that is named for it, as `@dot_c2` or `@dot_c2_rows` is.
"""

import re
import sys
from pathlib import Path

project = Path(sys.argv[1])
tests = "".join(path.read_text("utf-8") for path in project.glob("test/Dialect/Tile/**/*.mlir"))
for page in sorted(project.glob("docs/*-dialect.md")):
    for name, text in re.findall(
        r"^### `(\S+)`(.*?)(?=^##|\Z)", page.read_text("utf-8"), re.M | re.S
    ):
        gaps = []
        if not re.search(rf"(```mlir|Examples?:).*{re.escape(name)}\b", text, re.S):
            gaps.append("an example")
        if name.startswith("tile."):
            numbers = re.findall(r"^- C(\d+):", text, re.M)
            if not numbers or numbers != [str(n + 1) for n in range(len(numbers))]:
                gaps.append("constraints numbered from C1")
            stem = name.removeprefix("tile.")
            gaps += [
                f"a test of C{n}" for n in numbers if not re.search(rf"@{stem}_c{n}[_(]", tests)
            ]
        print(f"{name} lacks {', '.join(gaps)}" if gaps else f"{name} is complete")
