"""Reading and appending records; docs/records.md defines them."""

import json
import os
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from offlab.errors import UsageError

Record = dict[str, Any]

SCHEMA = 1
REQUIRED = ("schema", "workload", "variant", "params", "data", "status", "device")


def record_files(paths: Iterable[Path]) -> list[Path]:
    """The files named, and every .jsonl file under the folders named."""
    files: list[Path] = []
    for path in paths:
        if not path.exists():
            raise UsageError(f"{path}: no such file or folder")
        files += sorted(path.rglob("*.jsonl")) if path.is_dir() else [path]
    return files


def read_file(path: Path) -> Iterator[Record]:
    """A line that was cut off is passed over with a warning."""
    with path.open(encoding="utf-8-sig", errors="replace") as lines:
        for number, line in enumerate(lines, 1):
            if not line.strip():
                continue
            try:
                record = json.loads(line)
            except ValueError:
                print(f"offlab: warning: {path}:{number}: not a whole record", file=sys.stderr)
                continue
            missing = [key for key in REQUIRED if not isinstance(record, dict) or key not in record]
            if missing:
                raise UsageError(f"{path}:{number}: not an offbench record: no {missing[0]!r}")
            if record["schema"] != SCHEMA:
                raise UsageError(f"{path}:{number}: schema {record['schema']} needs a newer offlab")
            yield record


def read(paths: Iterable[Path]) -> list[Record]:
    return [record for path in record_files(paths) for record in read_file(path)]


def passed(records: Iterable[Record]) -> list[Record]:
    """Only these may reach a figure or a finding."""
    return [record for record in records if record["status"] == "pass"]


def append(path: Path, record: Record) -> None:
    """Adds one line with one write, after ending a line that was cut off."""
    line = json.dumps(record, separators=(",", ":"), allow_nan=False).encode() + b"\n"
    with path.open("a+b", buffering=0) as file:
        size = file.seek(0, os.SEEK_END)
        if size and os.pread(file.fileno(), 1, size - 1) != b"\n":
            line = b"\n" + line
        if file.write(line) != len(line):
            file.truncate(size)
            raise UsageError(f"{path}: no space left for a record")
