"""Give a verdict for each card: sound, slow, wrong or missing.

Each card is judged against the others of its model and, with --against, against published or
earlier records. The exit status is 1 if a card is slow, wrong or missing.

  offlab fleet results/acceptance
  offlab fleet results/acceptance --against last-year/acceptance
"""

import argparse
import csv
import io
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from offlab import records
from offlab.commands import _arguments, _terminal
from offlab.errors import UsageError
from offlab.figures import style
from offlab.figures.fleet import fleet_figure
from offlab.files import write_text
from offlab.fleet import roster, verdicts
from offlab.fleet.verdicts import AGAINST, LIKE, JudgedCard, State
from offlab.records import builds
from offlab.records.selection import group
from offlab.records.spreadsheet import cell
from offlab.words import counted, listed, percent, printable, span

MOST_SOUND_LISTED = 16


def configure(parser: argparse.ArgumentParser) -> None:
    _arguments.add_records(parser, "record files or folders", "+")
    _arguments.add_reference(parser)
    _arguments.add_out(parser, "fleet", "for the picture, and the table of all cards")
    _arguments.add_tolerance(parser)


def summary(model: str, cards: list[JudgedCard]) -> str:
    counts = Counter(card.state for card in cards)
    text = f"{printable(model) or 'Of no known model'}: {counted(len(cards), 'card')}: "
    text += listed(f"{counts[state]:,} {state}" for state in State if counts[state])
    for beside in (LIKE, AGAINST):
        sound = (c.speeds[beside] for c in cards if c.state == State.SOUND and beside in c.speeds)
        if shares := [percent(speed) for speed in sorted(sound)]:
            text += f"; the sound ones run at {span(shares)} of the speed of {beside}"
    return text + "."


def write_table(cards: list[JudgedCard], path: Path) -> None:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(
        ["node", "uuid", "model", "verdict", "over_like", "over_reference", "evidence", "causes"]
    )
    for c in cards:
        shares = (f"{c.speeds[by]:.4f}" if by in c.speeds else "" for by in (LIKE, AGAINST))
        words = [*c.card, c.model, str(c.state), *shares, c.evidence, "; ".join(c.causes)]
        writer.writerow(map(cell, words))
    write_text(path, text.getvalue())


def show(cards: list[JudgedCard], notes: list[str], against: Sequence[Path]) -> None:
    lines = [
        f"{card.state.upper() if card.state.is_fault else card.state:<8}  {card}"
        for card in cards
        if len(cards) <= MOST_SOUND_LISTED or card.state != State.SOUND
    ]
    for text, count in Counter(lines).items():
        print(f"{text} ({count} cards)" if count > 1 else text)
    for model, alike in group(cards, lambda card: card.model).items():
        print(summary(model, alike))
        if against and model and not any(AGAINST in card.speeds for card in alike):
            print(f"The reference shares no point with {printable(model)} under the same compiler.")
    for note in filter(None, notes):
        print(printable(note))


def judge(paths: Sequence[Path], against: Sequence[Path], out: Path, tolerance: float) -> int:
    with records.in_bulk():
        found, asked = roster.newest_runs(paths)
        current, note = builds.of_records(found)
        reference = builds.of_records(roster.newest_runs(against)[0]).current
        if against and not reference:
            raise UsageError(f"no records in {', '.join(map(str, against))}")
        cards = verdicts.judge(current, reference, asked, tolerance)
    cards = verdicts.worst_first(cards + verdicts.absent(cards, reference, asked))
    if not cards:
        raise UsageError(f"no records in {', '.join(map(str, paths))}")
    show(cards, [*verdicts.remarks(cards), note], against)
    _terminal.prepare_folder(out)
    write_table(cards, out / "fleet.csv")
    _terminal.wrote(style.save(fleet_figure(cards), out / "fleet"))
    return int(any(card.state.is_fault for card in cards))


def main(args: argparse.Namespace) -> int:
    return judge(args.records, args.against, args.out, _arguments.tolerance(args))
