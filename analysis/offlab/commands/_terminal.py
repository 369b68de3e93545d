"""What the analysis commands share: their tables and output folders."""

import sys
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path

from tabulate import tabulate

from offlab.errors import warn
from offlab.records import Record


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


def wrote(png: Path) -> None:
    """On stderr, so that stdout holds only results."""
    sys.stdout.flush()
    print(f"wrote {png} and .pdf", file=sys.stderr)


def exit_status(runs: Iterable[Record]) -> int:
    """Names each wrong result, and returns 1 if there was one."""
    wrong = [run for run in runs if run.status == "fail"]
    for run in wrong:
        warn(f"{run.variant} failed its check at size {run.size}: {run.reason}")
    return int(bool(wrong))
