"""Write records as CSV, a row a record.

Nested fields become columns such as params.size and phases.upload. Times are in seconds and
sizes in bytes. Failed and skipped records are there too, with their status and no times.

  offlab export results > all.csv
  offlab export h100 h200 --passed --out both.csv
"""

import argparse
import io
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

from offlab import records
from offlab.commands import _arguments
from offlab.errors import UsageError, warn
from offlab.files import replacing
from offlab.records import Record, spreadsheet
from offlab.records.cards import Card, card_of, names
from offlab.records.storage import record_files
from offlab.words import counted


def configure(parser: argparse.ArgumentParser) -> None:
    _arguments.add_records(parser, "record files or folders", "+")
    parser.add_argument("--out", type=Path, metavar="FILE", help="default: standard output")
    parser.add_argument("--passed", action="store_true", help="only the records that passed")


def passes_of(found: Iterable[Record]) -> Iterator[Record]:
    rest: dict[str, list[Card]] = {"fail": [], "skipped": []}
    for record in found:
        if record.status in rest:
            rest[record.status].append(card_of(record))
        else:
            yield record
    for kind, cards in zip(("failed record", "skipped record"), rest.values(), strict=True):
        if cards:
            where = f", of {names(cards)}" if names(cards) else ""
            warn(f"--passed leaves out {counted(len(cards), kind)}{where}")


def main(args: argparse.Namespace) -> int:
    files = record_files(args.records)
    if args.out and args.out.exists() and any(map(args.out.samefile, files)):
        raise UsageError(f"{args.out}: the CSV would overwrite these records")
    with records.in_bulk():
        found = records.stream(files, keep_text=True)
        rows = spreadsheet.to_rows(passes_of(found) if args.passed else found)
    if not rows:
        raise UsageError(f"no records to export in {', '.join(map(str, args.records))}")
    if args.out:
        with replacing(args.out) as file:
            spreadsheet.write(rows, file)
    elif not sys.__stdout__:
        raise UsageError("standard output is closed; give --out")
    else:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8", errors="replace")
        spreadsheet.write(rows, sys.stdout)
    return 0
