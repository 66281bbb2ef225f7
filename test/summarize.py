"""Adds up JUnit reports into one line, and fails unless each has tests and none failed."""

import sys
from collections import Counter
from xml.etree import ElementTree


def outcome_of(case):
    tags = {child.tag for child in case}
    if tags & {"failure", "error"}:
        return "failed"
    return "skipped" if "skipped" in tags else "passed"


counts = Counter()
for path in sys.argv[1:]:
    try:
        outcomes = [outcome_of(case) for case in ElementTree.parse(path).iter("testcase")]
    except (OSError, ElementTree.ParseError):
        outcomes = []
    if not outcomes:
        print(f"error: no test was reported in '{path}'", file=sys.stderr)
    counts.update(outcomes or ["failed"])
print(", ".join(f"{counts[outcome]} {outcome}" for outcome in ("passed", "failed", "skipped")))
sys.exit(counts["failed"] > 0)
