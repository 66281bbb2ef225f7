#!/usr/bin/env python3
"""Runs clang-tidy, with the build's precompiled header, on the files that are named.

Several checks walk all of upstream's headers, which takes ten seconds however short the file. So
the files of a folder are checked together, as one translation unit.
"""

import argparse
import os
import re
import subprocess
import sys
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

# This looks at no included file, and so has to see each by itself.
MAIN_FILE_CHECK = "misc-unused-using-decls"


def tidy(file: Path, checks: str, included: list[Path]) -> str:
    """Returns what is wrong, if anything."""
    command = ["clang-tidy-22", "-p=build", "--quiet", f"--checks={checks}", str(file)]
    command += [f"--extra-arg=-include{other.resolve()}" for other in included]
    result = subprocess.run(command, capture_output=True, text=True, errors="replace")
    if result.returncode == 0:
        return ""
    return result.stdout or result.stderr or f"{file}: clang-tidy gave {result.returncode}\n"


def check_alone(file: Path) -> str:
    if not re.search(r"^\s*using [\w:]+::\w+;", file.read_text(), re.MULTILINE):
        return ""
    return tidy(file, f"-*,{MAIN_FILE_CHECK}", [])


def check_together(files: list[Path]) -> str:
    faults = tidy(files[0], f"-{MAIN_FILE_CHECK}", files[1:])
    broken = re.findall(r"^(.*?):\d+:\d+: .*\[clang-diagnostic-error\]", faults, re.MULTILINE)
    if not broken or len(files) == 1:
        return faults
    # Files that are sound by themselves may clash when joined, over the name of a static function.
    apart = [file for file in files if str(file.resolve()) in broken]
    if len(apart) in (0, len(files)):
        apart = files[::2]
    return check_together(apart) + check_together([file for file in files if file not in apart])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    files = parser.parse_args().files
    batches = defaultdict(list)
    for file in files:
        batches[file.parent, file.suffix].append(file)
    failed = False
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        jobs = [pool.submit(check_together, batch) for batch in batches.values()]
        jobs += [pool.submit(check_alone, file) for file in files]
        for job in jobs:
            print(job.result(), end="", flush=True)
            failed |= bool(job.result())
    sys.exit(failed)


if __name__ == "__main__":
    main()
