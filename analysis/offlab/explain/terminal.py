"""What the analysis commands share: their arguments, tables and output folders."""

import argparse
import sys
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path

from tabulate import tabulate

from offlab.records import Record
from offlab.studies import values


def add_out(parser: argparse.ArgumentParser, default: str) -> None:
    parser.add_argument(
        "--out",
        type=Path,
        default=Path(default),
        metavar="DIR",
        help=f"(default: {default})",
    )


def add_records(parser: argparse.ArgumentParser, purpose: str, nargs: str = "*") -> None:
    parser.add_argument("records", nargs=nargs, type=Path, metavar="RECORDS", help=purpose)


def prepare_folder(folder: Path) -> None:
    """Fails now, not after the long run, if the folder cannot be written."""
    folder.mkdir(parents=True, exist_ok=True)
    try:
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(folder)) from error


def table(rows: Iterable[Sequence[object]], headers: Sequence[str], align: str) -> str:
    """`align` has a letter for each column: l or r."""
    cells = [list(row) for row in rows]
    sides = ["right" if letter == "r" else "left" for letter in align]
    return tabulate(cells, headers, disable_numparse=True, colalign=sides if cells else None)


def three_digits(value: float) -> str:
    return f"{value:,.0f}" if value >= 999.5 else f"{value:.3g}"


def warn(message: str) -> None:
    print(f"offlab: warning: {message}", file=sys.stderr)


def wrote(png: Path) -> None:
    """On stderr, so that stdout holds only results."""
    sys.stdout.flush()
    print(f"wrote {png} and .pdf", file=sys.stderr)


def exit_status(runs: Iterable[Record]) -> int:
    """Names each wrong result, and returns 1 if there was one."""
    wrong = [run for run in runs if run["status"] == "fail"]
    for run in wrong:
        warn(f"{run['variant']} failed its check at size {run['params']['size']}: {run['reason']}")
    return int(bool(wrong))


def count(text: str) -> int:
    """An argument that is a whole number from 1 up: 4096, 1e4, 64Ki or 2^20."""
    try:
        value = values.number(text)
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error)) from None
    if not (isinstance(value, int) and 1 <= value <= 2**63):
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 1 to 2^63")
    return value


def time_unit(seconds: float) -> tuple[float, str]:
    """The unit in which this time is 1 or more, and the seconds in that unit."""
    units = ((1.0, "s"), (1e-3, "ms"), (1e-6, "µs"), (1e-9, "ns"))
    return next((unit for unit in units if seconds >= unit[0]), units[-1])
