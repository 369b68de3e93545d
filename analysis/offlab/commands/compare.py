"""Say, point by point, whether B is faster than A, slower, or within noise.

A and B are record files or folders. Points that only one has are listed. The exit status is 2
if they share no point, and, with --fail-on-regression, 1 if a point is slower or now fails.

  offlab compare before.jsonl after.jsonl
  offlab compare results/main results/branch --fail-on-regression --tolerance 5
"""

import argparse
import math
from collections import Counter
from pathlib import Path

from offlab import records
from offlab.errors import UsageError
from offlab.records import noise
from offlab.records.comparison import VERDICTS, Comparison, Outcome, Pair, compare
from offlab.words import printable, with_prefix

USUAL = {"steps": 1, "threads": 0}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("before", type=Path, metavar="A", help="the baseline")
    parser.add_argument("after", type=Path, metavar="B", help="what is judged")
    parser.add_argument(
        "--fail-on-regression",
        action="store_true",
        help="exit with 1 if a point is slower in B, or passes in A and fails in B",
    )
    parser.add_argument(
        "--tolerance",
        type=float,
        default=100 * noise.TOLERANCE,
        metavar="PERCENT",
        help="a smaller difference is always noise (default: %(default)g)",
    )


def describe(outcome: Outcome) -> str:
    settings = [
        f"{name}={value}"
        for name, value in outcome.params.items()
        if value is not None and value != USUAL.get(name)
    ]
    pageable = ["pageable"] * (outcome.labels[4] == "pageable")
    return printable(" ".join([*outcome.labels[:4], *pageable, *settings]))


def time_of(outcome: Outcome) -> str:
    return with_prefix(outcome.seconds, "s") if outcome.seconds else "failed"


def device_of(*sides: Outcome) -> str:
    return printable(" → ".join(dict.fromkeys(side.device.name for side in sides)))


def row(pair: Pair) -> list[str]:
    return [
        describe(pair.before),
        time_of(pair.before),
        time_of(pair.after),
        f"{pair.speed:.3f}" if pair.speed else "",
        "" if pair.margin is None else f"{pair.margin:.1%}",
        pair.verdict,
    ]


def aligned(rows: list[list[str]]) -> list[str]:
    """tabulate takes longer over a large comparison than reading it does."""
    point, *numbers, _ = (max(map(len, column)) for column in zip(*rows, strict=True))
    line = "  ".join([f"{{:<{point}}}", *(f"{{:>{width}}}" for width in numbers), "{}"])
    return [line.format(*cells) for cells in rows]


def show(comparison: Comparison) -> None:
    by_device: dict[str, list[list[str]]] = {}
    for pair in comparison.pairs:
        by_device.setdefault(device_of(pair.before, pair.after), []).append(row(pair))
    header = ["point", "A", "B", "B's speed / A's", "noise", "B is"]
    for device, rows in by_device.items():
        print(device, *aligned([header, *rows]), "", sep="\n")
    for name, rest in (("A", comparison.only_before), ("B", comparison.only_after)):
        if rest:
            print(f"Not compared, from {name}:")
            for record in rest:
                print(f"  {describe(record)} on {device_of(record)}: {time_of(record)}")
            print()


def main(args: argparse.Namespace) -> int:
    if not 0 <= args.tolerance < math.inf:
        raise UsageError(f"--tolerance {args.tolerance}: give a percentage, 0 or more")
    before, after = records.stream([args.before]), records.stream([args.after])
    with records.in_bulk():
        comparison = compare(before, after, args.tolerance / 100)
    show(comparison)
    if not comparison.pairs:
        raise UsageError(f"{args.before} and {args.after} share no point that passed")
    counts = Counter(pair.verdict for pair in comparison.pairs)
    print(
        ", ".join(f"{counts[verdict]} {verdict}" for verdict in VERDICTS)
        + f"; not compared: {len(comparison.only_before)} from A, "
        f"{len(comparison.only_after)} from B"
    )
    return int(args.fail_on_regression and counts["slower"] + counts["fails"] > 0)
