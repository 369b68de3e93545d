"""Reading and appending records; docs/reference/records.md defines them."""

import gc
import json
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

from offlab import schema
from offlab.errors import UsageError

Record = dict[str, Any]

SCHEMA = 1
STATUSES = ("pass", "fail", "skipped")
MOST_WARNINGS = 5
LABELS = (
    "workload",
    "variant",
    "data",
    "memory",
    "status",
    "item",
    "precision",
    "study",
    "machine",
)


def record_files(paths: Iterable[Path]) -> list[Path]:
    """The files named, and every .jsonl file under the folders named, each once."""
    files: dict[Path, Path] = {}
    for path in paths:
        if not path.exists():
            raise UsageError(f"{path}: no such file or folder")
        for file in sorted(path.rglob("*.jsonl")) if path.is_dir() else [path]:
            files.setdefault(file.resolve(), file)
    return list(files.values())


def read_file(path: Path) -> Iterator[Record]:
    """A line that was cut off is passed over with a warning; a damaged field is an error.

    Records of one file share their equal parts: copy a `device`, `host` or `build` to change it.
    """
    parse_quickly = _quick_parser()
    parts: dict[object, Any] = {}
    unreadable = 0
    with path.open(encoding="utf-8-sig", errors="replace") as lines:
        for number, line in enumerate(lines, 1):
            checked = parse_quickly(line)
            try:
                # Files that were joined end to end have a byte order mark at each joint.
                record = checked or json.loads(line.lstrip("\ufeff"))
            except (ValueError, RecursionError):
                if line.strip():
                    unreadable += 1
                    _pass_over(f"{path}:{number}", line, unreadable)
                continue
            if found := _fault(record, types_checked=bool(checked)):
                raise UsageError(f"{path}:{number}: {found}")
            yield _share_values(checked or _share_names(record, parts), parts)


@cache
def _quick_parser() -> Callable[[str], Record | None]:
    """offlab also runs uninstalled, from a copy of its folder, on nodes that lack msgspec."""
    try:
        from offlab.quick_reading import parse
    except ImportError:
        return lambda line: None
    return parse


def _pass_over(place: str, line: str, count: int) -> None:
    if line.startswith("\ufffd\ufffd") and "\0" in line:
        raise UsageError(f"{place}: looks like UTF-16; save the records as UTF-8")
    if count <= MOST_WARNINGS:
        more = "; no more will be named in this file" if count == MOST_WARNINGS else ""
        print(f"offlab: warning: {place}: not a whole record{more}", file=sys.stderr)


def _fault(record: Any, types_checked: bool) -> str | None:
    if not isinstance(record, dict) or not isinstance(record.get("schema"), int | float):
        return "not an offbench record: each line must be an object with a 'schema' number"
    if record["schema"] != SCHEMA:
        return f"schema {record['schema']!r} needs a newer offlab"
    if not types_checked and (found := schema.fault(record, schema.RECORD)):
        return f"not an offbench record: {found.removeprefix('.')}"
    if record["status"] not in STATUSES:
        return f"status {record['status']!r} is not one of {', '.join(STATUSES)}"
    if record["status"] == "pass" and record.get("seconds") is None:
        return "a record that passed has no 'seconds'"
    return None


def _share_values(record: Record, parts: dict[object, Any]) -> Record:
    """Labels and the machine's description take much room, and seldom change between records."""
    for name in ("device", "host", "build"):
        if part := record.get(name):
            with suppress(TypeError):  # a later release may nest more inside them
                record[name] = parts.setdefault(tuple(part.items()), part)
    for name in LABELS:
        if type(label := record.get(name)) is str:
            record[name] = sys.intern(label)
    return record


def _share_names(record: Record, parts: dict[object, Any]) -> Record:
    """`json` makes the names of fields anew for each line, which doubles a record's size."""

    def with_shared_names(fields: Record) -> Record:
        names = tuple(fields)
        return dict(zip(parts.setdefault(names, names), fields.values(), strict=False))

    for name in ("params", "team", "check", "phases", "rates"):
        if part := record.get(name):
            record[name] = with_shared_names(part)
    return with_shared_names(record)


@contextmanager
def in_bulk() -> Iterator[None]:
    """Records hold no cycles, and the collector's search for some takes as long as parsing."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()  # later searches pass them over; they are still freed when dropped
        if was_enabled:
            gc.enable()


def stream(paths: Iterable[Path]) -> Iterator[Record]:
    return (record for path in record_files(paths) for record in read_file(path))


def read(paths: Iterable[Path]) -> list[Record]:
    with in_bulk():
        return list(stream(paths))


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
