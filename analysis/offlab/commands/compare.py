"""Say, point by point, whether B is faster than A, slower, within noise, or cannot be told from it.

A and B are record files or folders. Points that only one has are listed. The exit status is 2
if they share no point. With --fail-on-regression it is 1 if a point that passes in A is slower in
B, or fails, hangs or is skipped there.

One run of each side decides a 10% change in a GPU kernel that takes a millisecond. A CPU needs
five or more, as `offlab run --runs 5` makes them.

A and B may also be two folders of `offlab profile`. Then B is also worse if it copies more bytes,
fails, or runs a region on the host.

  offlab compare before.jsonl after.jsonl
  offlab compare results/main results/branch --fail-on-regression --tolerance 8
"""

import argparse
import textwrap
from collections import Counter
from pathlib import Path

from offlab import records
from offlab.commands import _arguments
from offlab.errors import UsageError
from offlab.profile import comparison as profiles
from offlab.profile import comparison_wording
from offlab.records import Record, builds, noise
from offlab.records.cards import UNNAMED, card_of
from offlab.records.comparison import Outcome, Result, compare
from offlab.records.noise import Verdict
from offlab.records.points import point_text
from offlab.records.selection import group
from offlab.words import SAMPLED, SAMPLED_LEGEND, counted, printable, times, with_prefix

HEADER = ["point", "A", "B", "runs", "B's speed / A's", "noise", "B is"]


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("before", type=Path, metavar="A", help="the baseline")
    parser.add_argument("after", type=Path, metavar="B", help="what is judged")
    parser.add_argument(
        "--fail-on-regression",
        action="store_true",
        help="exit with 1 if a point that passes in A is slower in B, or has no time there",
    )
    _arguments.add_tolerance(parser)


def time_of(result: Result | None) -> str:
    if not (result and result.runs):
        return "no time"
    text = with_prefix(result.seconds, "s") + (SAMPLED if result.runs[-1].sampled else "")
    if reasons := result.record.telemetry.throttled:
        text += f" (throttled: {printable(', '.join(reasons))})"
    return text


def sides(outcome: Outcome) -> list[Result]:
    return [side for side in (outcome.before, outcome.after) if side]


def device_of(outcome: Outcome) -> str:
    return printable(" → ".join(dict.fromkeys(side.record.device.name for side in sides(outcome))))


def name_of(outcome: Outcome, with_cards: bool) -> str:
    cards = dict.fromkeys(card_of(side.record) for side in sides(outcome))
    where = " → ".join(str(card) for card in cards if card != UNNAMED)
    return point_text(outcome.record) + (f" on {where}" if with_cards and where else "")


def has_like_cards(found: list[Record]) -> bool:
    cards = {(record.device.kind, record.device.name, card_of(record)) for record in found}
    return len(cards) > len({card[:2] for card in cards})


def margin_text(margin: float) -> str:
    return f"{margin:.1%}" if margin < 1 else times(1 + margin) if margin < 9 else ">10×"


def row(outcome: Outcome, with_cards: bool) -> list[str]:
    numbers = ["", "", ""]
    if change := outcome.change:
        runs = ", ".join(str(len(side.runs)) for side in sides(outcome))
        numbers = [runs, f"{change.speed:.3f}", margin_text(change.margin)]
    return [name_of(outcome, with_cards), *map(time_of, sides(outcome)), *numbers, outcome.verdict]


def aligned(rows: list[list[str]]) -> list[str]:
    """tabulate takes longer over a large comparison than reading it does."""
    point, *numbers, _ = (max(map(len, column)) for column in zip(*rows, strict=True))
    line = "  ".join([f"{{:<{point}}}", *(f"{{:>{width}}}" for width in numbers), "{}"])
    return [line.format(*cells) for cells in rows]


def say(text: str) -> None:
    print(textwrap.fill(text, 100, break_on_hyphens=False), end="\n\n")


def show_list(title: str, outcomes: list[Outcome], with_cards: bool) -> None:
    if outcomes:
        print(title)
        for each in outcomes:
            record, newer = each.record, sides(each)[-1]
            what = time_of(newer) if newer.runs else f"{record.status}: {record.reason}"
            print(f"  {device_of(each)}: {name_of(each, with_cards)}: {printable(what)}")
        print()


def what_would_decide(undecided: list[Outcome]) -> str:
    results = [side for outcome in undecided for side in sides(outcome)]
    fewest = min(len(side.runs) for side in results)
    text = f"Cannot tell at {counted(len(undecided))}: the noise could hide a change."
    if not all(side.record.build.digest for side in results):
        text += (
            " Of records that do not name their program (build.digest) only the newest counts,"
            " so measure with a build that does."
        )
    if fewest >= noise.MOST_RUNS:
        return f"{text} Use an idle machine or a larger size, or give a wider --tolerance."
    wanted = noise.ENOUGH_RUNS if fewest < noise.ENOUGH_RUNS else min(2 * fewest, noise.MOST_RUNS)
    return (
        f"{text} Bring A and B to {wanted} runs each: add --runs {wanted} to `offlab run`, or give "
        "the offbench command again with the same --out. On a busy machine, let A and B take turns."
        " More runs show smaller changes; so do an idle machine and a larger size."
    )


def compare_profiles(args: argparse.Namespace, tolerance: float) -> int:
    sides = []
    for path in (args.before, args.after):
        if not (file := profiles.find(path)):
            raise UsageError(f"{path}: has no {profiles.FILE}, to compare with the other's")
        sides.append(profiles.read(file))
    found = profiles.compare(sides[0], sides[1], tolerance)
    print(*comparison_wording.paragraphs(found), sep="\n\n")
    return int(args.fail_on_regression and found.is_regression)


def main(args: argparse.Namespace) -> int:
    tolerance = _arguments.tolerance(args)
    if any(map(profiles.find, (args.before, args.after))):
        return compare_profiles(args, tolerance)
    with records.in_bulk():
        a, b = (builds.of_records(records.stream([path])) for path in (args.before, args.after))
        outcomes = compare(a.current, b.current, tolerance)
    with_cards = has_like_cards(a.current) or has_like_cards(b.current)
    compared = [each for each in outcomes if each.is_compared]
    from_a = [each for each in outcomes if not each.after]
    from_b = [each for each in outcomes if each.after and not each.is_compared]
    for device, found in group(compared, device_of).items():
        print(device, *aligned([HEADER, *(row(each, with_cards) for each in found)]), "", sep="\n")
    show_list("No time in B:", [each for each in compared if not each.change], with_cards)
    for name, rest, note in ("A", from_a, a.note), ("B", from_b, b.note):
        show_list(f"Not compared, from {name}:", rest, with_cards)
        if note:
            say(f"In {name}: {note}")
    if any(run.sampled for each in outcomes for side in sides(each) for run in side.runs[-1:]):
        say(SAMPLED_LEGEND)
    if not compared:
        raise UsageError(f"{args.before} and {args.after} share no point that passed")
    if undecided := [each for each in compared if each.verdict == Verdict.CANNOT_TELL]:
        say(what_would_decide(undecided))
    counts = Counter(each.verdict for each in compared)
    shown = (verdict for verdict in Verdict if verdict not in (Verdict.MISSING, Verdict.NEW))
    print(
        ", ".join(f"{counts[verdict]} {verdict}" for verdict in shown)
        + f"; not compared: {len(from_a)} from A, {len(from_b)} from B"
    )
    return int(args.fail_on_regression and any(each.is_regression for each in outcomes))
