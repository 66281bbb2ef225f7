#!/usr/bin/env python3
"""Writes the reference pages of every dialect and pass from the TableGen files in include/.

It needs no build: a new dialect or Passes.td is found by its place in the tree.
"""

import argparse
import json
import re
import subprocess
import sys
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import Any

PROJECT = Path(__file__).resolve().parent.parent
NOTICE = "<!-- Generated from TableGen by docs/generate.py. Edit the .td files, and run it. -->"

Record = dict[str, Any]


class Records:
    """What a TableGen file defines, with all that it includes."""

    def __init__(self, source: Path, project: Path, llvm: Path) -> None:
        includes = [f"-I{root / 'include'}" for root in (project, llvm)]
        command = [str(llvm / "bin" / "llvm-tblgen"), "--dump-json", *includes, str(source)]
        self.source = source
        self.by_name = json.loads(subprocess.check_output(command))

    def __getitem__(self, reference: Record) -> Record:
        record: Record = self.by_name[reference["def"]]
        return record

    def of_class(self, name: str) -> list[Record]:
        """In the order of their files' lines."""
        records = [self.by_name[record] for record in self.by_name["!instanceof"].get(name, [])]
        return sorted(records, key=place_of)


def place_of(record: Record) -> tuple[str, int]:
    file, line = record["!locs"][0].split(":")
    return file, int(line)


def includes_of(source: Path) -> list[Path]:
    """The files beside `source` that it includes."""
    names = re.findall(r'^include "(.*)"', source.read_text(encoding="utf-8"), re.MULTILINE)
    siblings = (source.with_name(Path(name).name) for name in names)
    return [path for path, name in zip(siblings, names, strict=True) if path.match(name)]


def title_of(source: Path) -> str:
    """What the banner on the first line says the file holds."""
    banner = re.match(r"//===- \S+ - (.*?) -+(\*-|===)", source.read_text(encoding="utf-8"))
    return banner[1] if banner else source.stem


def prose_of(record: Record) -> str:
    return textwrap.dedent(record["description"] or "").strip()


def table(header: list[str], rows: list[list[str]]) -> str:
    if not rows:
        return ""
    lines = [f"| {' | '.join(cell.replace('|', '&#124;') for cell in row)} |" for row in rows]
    return "\n".join([f"| {' | '.join(header)} |", "|---" * len(header) + "|", *lines])


def section(name: str, record: Record, *details: str) -> list[str]:
    return [f"### `{name}`", f"{record['summary']}.", prose_of(record), *details]


def index(kind: str, entries: dict[str, Record]) -> str:
    """A table of links to the sections of `entries`."""
    anchors = {name: re.sub(r"[^\w-]", "", name) for name in entries}
    rows = [[f"[`{name}`](#{anchors[name]})", entries[name]["summary"]] for name in entries]
    return table([kind, "Summary"], rows)


def describe_constraint(records: Records, constraint: Record) -> str:
    """What an operand, attribute or result may be."""
    classes = constraint["!superclasses"]
    if "OpVariable" in classes:
        return describe_constraint(records, records[constraint["constraint"]])
    text: str = constraint["summary"]
    if constraint.get("enumerants"):
        text += ": " + ", ".join(f"`{records[case]['str']}`" for case in constraint["enumerants"])
    if "DefaultValuedAttr" in classes:
        return f"{text}; `{constraint['defaultValue']}` by default"
    return f"{text}; optional" if "Optional" in classes or constraint.get("isOptional") else text


def describe_signature(records: Records, op: Record) -> str:
    rows = []
    for field, role in (("arguments", "operand"), ("results", "result"), ("regions", "region")):
        for reference, name in op[field]["args"]:
            constraint = records[reference]
            kind = "attribute" if "Attr" in constraint["!superclasses"] else role
            rows.append(
                [f"`{name}`" if name else "", kind, describe_constraint(records, constraint)]
            )
    return table(["Name", "Role", "Kind"], rows)


def describe_dialect(records: Records, dialect: Record) -> Iterator[str]:
    def members(kind: str, field: str) -> list[Record]:
        return [record for record in records.of_class(kind) if records[record[field]] is dialect]

    name = dialect["name"]
    files = [path.name for path in includes_of(records.source)]
    ops = members("Op", "opDialect")
    ops.sort(key=lambda op: [*files, place_of(op)[0]].index(place_of(op)[0]))
    named_ops = {f"{name}.{op['opName']}": op for op in ops}
    yield from [f"# The `{name}` dialect", f"{dialect['summary']}.", prose_of(dialect)]
    yield index("Operation", named_ops)

    for title, kind, sigil in (("Types", "TypeDef", "!"), ("Attributes", "AttrDef", "#")):
        if definitions := members(kind, "dialect"):
            yield f"## {title}"
        for definition in definitions:
            yield from [f"### `{sigil}{name}.{definition['mnemonic']}`", prose_of(definition)]

    family = None
    for op_name, op in named_ops.items():
        if family != place_of(op)[0]:
            family = place_of(op)[0]
            yield f"## {title_of(records.source.with_name(family))}"
        yield from section(op_name, op, describe_signature(records, op))


def describe_options(records: Records, definition: Record) -> str:
    rows = []
    for reference in definition["options"]:
        option = records[reference]
        default = option["defaultValue"].strip('"')
        rows.append([f"`{option['argument']}`", default and f"`{default}`", option["description"]])
    return table(["Option", "Default", "Meaning"], rows)


def describe_passes(groups: list[Records]) -> Iterator[str]:
    yield from ["# Passes", '`tile-opt --<pass>="<option>=<value> ..."` runs a pass alone.']
    for records in groups:
        passes = {record["argument"]: record for record in records.of_class("PassBase")}
        yield from [f"## {title_of(records.source)}", index("Pass", passes)]
        for name, record in passes.items():
            yield from section(name, record, describe_options(records, record))


def find_dialects(project: Path, llvm: Path) -> Iterator[tuple[Records, Record]]:
    """Each dialect, with the records of the file in its IR folder that includes the others."""
    for folder in sorted(project.glob("include/**/IR")):
        sources = set(folder.glob("*.td"))
        included = {path for source in sources for path in includes_of(source)}
        for source in sorted(sources - included):
            records = Records(source, project, llvm)
            for dialect in records.of_class("Dialect"):
                if folder / place_of(dialect)[0] in sources:
                    yield records, dialect


def make_pages(project: Path, llvm: Path) -> dict[Path, str]:
    pages = {
        f"{dialect['name']}-dialect.md": describe_dialect(records, dialect)
        for records, dialect in find_dialects(project, llvm)
    }

    def reading_order(source: Path) -> tuple[bool, str]:
        """The shared passes first; then each back end, with its conversion last."""
        component = source.relative_to(project / "include" / "tile").parts[1]
        return component != "Tile", component

    sources = sorted(project.glob("include/tile/*/**/*Passes.td"), key=reading_order)
    pages["passes.md"] = describe_passes([Records(source, project, llvm) for source in sources])
    return {
        project / "docs" / name: "\n\n".join(filter(None, [NOTICE, *paragraphs])) + "\n"
        for name, paragraphs in pages.items()
    }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="only report the pages that are stale")
    parser.add_argument("--llvm", type=Path, default="/usr/lib/llvm-22", help="LLVM's prefix")
    parser.add_argument("--project", type=Path, default=PROJECT, help="the source tree")
    options = parser.parse_args()
    try:
        pages = make_pages(options.project, options.llvm)
        texts = {p: p.read_text(encoding="utf-8") for p in options.project.glob("docs/*.md")}
        generated = {path for path, text in texts.items() if text.startswith(NOTICE)}
        stale = sorted(p for p in generated | set(pages) if pages.get(p) != texts.get(p))
        for path in stale:
            if options.check:
                print(f"{path}: error: out of date; run docs/generate.py", file=sys.stderr)
            elif path in pages:
                path.write_text(pages[path], encoding="utf-8")
            else:
                path.unlink()
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"error: {error}")
    return 1 if stale and options.check else 0


if __name__ == "__main__":
    sys.exit(main())
