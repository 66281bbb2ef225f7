"""Draws the ratios that run.py wrote: a line for each group, with a dot for each row."""

import argparse
import json
import statistics
from collections import defaultdict
from pathlib import Path

from matplotlib import pyplot

TICKS = 0.25, 0.4, 0.6, 0.8, 1, 1.25, 1.5, 2, 3, 4, 6


def read_ratios(results: Path, groups: list[str] | None) -> dict[str, list[float]]:
    ratios = defaultdict(list)
    for row in json.loads(results.read_text()):
        if not groups or row["group"] in groups:
            ratios[f"{row['group']} vs {row['peer']}"].append(float(row["ratio"]))
    return ratios


def draw(ratios: dict[str, list[float]], output: Path) -> None:
    # Text stays text, and the same results give the same file.
    pyplot.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "tilec"})
    figure, axes = pyplot.subplots(figsize=(8, 1 + 0.4 * len(ratios)), layout="constrained")
    for line, values in enumerate(ratios.values()):
        axes.plot(values, [line] * len(values), "o", color="tab:blue", alpha=0.4)
        axes.plot(statistics.geometric_mean(values), line, "|", color="black", markersize=18)
    axes.axvline(1, color="grey", linewidth=1, zorder=0)
    axes.set_xscale("log")
    limits = axes.get_xlim()
    axes.set_xticks(TICKS, map(str, TICKS))
    axes.minorticks_off()
    axes.set_yticks(range(len(ratios)), ratios)
    axes.set(xlim=limits, ylim=(len(ratios) - 0.5, -0.5))
    axes.set_xlabel("The peer's time over ours. Dots are rows, bars geometric means.")
    figure.savefig(output, format="svg", metadata={"Date": None, "Creator": None})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, help="the file from run.py --json")
    parser.add_argument("output", type=Path, help="the SVG file to write")
    parser.add_argument("--group", action="append", help="may be repeated (default: all)")
    options = parser.parse_args()
    try:
        ratios = read_ratios(options.results, options.group)
    except (OSError, ValueError, KeyError, TypeError) as error:
        parser.error(f"cannot read results from '{options.results}': {error!r}")
    if not ratios:
        parser.error("no row is selected")
    try:
        draw(ratios, options.output)
    except OSError as error:
        parser.error(str(error))


if __name__ == "__main__":
    main()
