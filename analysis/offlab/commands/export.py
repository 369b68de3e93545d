"""Write records as CSV, a row a record.

Nested fields become columns such as params.size and phases.upload. Times are in seconds and
sizes in bytes. Failed and skipped records are there too, with their status and no times.

  offlab export results > all.csv
  offlab export h100 h200 --passed --out both.csv
"""

import argparse
import io
import sys
from pathlib import Path

from offlab import records
from offlab.commands import _arguments
from offlab.errors import UsageError
from offlab.files import replacing
from offlab.records import spreadsheet
from offlab.records.storage import record_files


def configure(parser: argparse.ArgumentParser) -> None:
    _arguments.add_records(parser, "record files or folders", "+")
    parser.add_argument("--out", type=Path, metavar="FILE", help="default: standard output")
    parser.add_argument("--passed", action="store_true", help="only the records that passed")


def main(args: argparse.Namespace) -> int:
    files = record_files(args.records)
    if args.out and args.out.exists() and any(map(args.out.samefile, files)):
        raise UsageError(f"{args.out}: the CSV would overwrite these records")
    with records.in_bulk():
        wanted = records.stream(files, keep_text=True)
        rows = spreadsheet.to_rows(r for r in wanted if r.status == "pass" or not args.passed)
    if not rows:
        raise UsageError(f"no records to export in {', '.join(map(str, args.records))}")
    if args.out:
        with replacing(args.out) as file:
            spreadsheet.write(rows, file)
    else:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8", errors="replace")
        spreadsheet.write(rows, sys.stdout)
    return 0
