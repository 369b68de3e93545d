"""Reading and appending the lines of record files."""

import gc
import json
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from offlab.errors import UsageError, warn
from offlab.files import naming
from offlab.records.record import SCHEMA, Failed, Passed, Record, Skipped, kind_of

MOST_WARNINGS = 5
LABELS = ("workload", "variant", "data", "memory", "precision", "study", "machine")
BYTE_ORDER_MARK = "\ufeff"  # files that were joined end to end have one at each joint

_decoder: msgspec.json.Decoder[Record] = msgspec.json.Decoder(Passed | Failed | Skipped)


Kind = TypeVar("Kind", bound=Record)


def _as_its_kind(record: Record) -> Record:
    if not isinstance(record, Passed):
        return record
    return kind_of(record)(**msgspec.structs.asdict(record))


def _decode(line: str) -> Record | None:
    with suppress(msgspec.MsgspecError, RecursionError):
        return _as_its_kind(_decoder.decode(line))
    # A second look tells a line that was cut off from a damaged field, which may be a NaN.
    try:
        fields = json.loads(line)
    except (ValueError, RecursionError):
        return None
    if not isinstance(fields, dict) or not isinstance(fields.get("schema"), int | float):
        raise UsageError("not an offbench record: it must be an object with a 'schema' number")
    if fields["schema"] != SCHEMA:
        raise UsageError(f"schema {fields['schema']!r} needs a newer offlab")
    present = {name: value for name, value in fields.items() if value is not None}
    try:
        record: Record = msgspec.convert(present, _decoder.type)
    except (msgspec.ValidationError, OverflowError) as error:
        raise UsageError(f"not an offbench record: {str(error).replace('`$.', '`')}") from None
    return _as_its_kind(record)


def parse(line: str) -> Record:
    """With its text, so that it can be stored."""
    if not (record := _decode(line)):
        raise UsageError(f"not a whole record: {line[:80]!r}")
    record.text = line.strip()
    return record


def extended(record: Record, **fields: object) -> Record:
    """With more fields, and with all that its text had."""
    merged = json.loads(record.text) | msgspec.to_builtins(fields)
    return parse(json.dumps(merged, separators=(",", ":")))


def record_files(paths: Iterable[Path]) -> list[Path]:
    """The files named, and every .jsonl file under the folders named, each once."""
    files: dict[Path, Path] = {}
    for path in paths:
        if not path.exists():
            raise UsageError(f"{path}: no such file or folder")
        for file in sorted(path.rglob("*.jsonl")) if path.is_dir() else [path]:
            files.setdefault(file.resolve(), file)
    return list(files.values())


def read_file(path: Path, *, keep_text: bool = False) -> Iterator[Record]:
    """A line that was cut off is passed over with a warning; a damaged field is an error."""
    shared: dict[Any, Any] = {}
    unreadable = 0
    with path.open(encoding="utf-8", errors="replace") as lines:
        for number, line in enumerate((line.lstrip(BYTE_ORDER_MARK) for line in lines), 1):
            try:
                record = _decode(line)
            except UsageError as error:
                raise UsageError(f"{path}:{number}: {error}") from None
            if record:
                record.text = line.strip() if keep_text else ""
                yield _with_shared_parts(record, shared)
            elif line.strip():
                unreadable += 1
                _pass_over(f"{path}:{number}", line, unreadable)


def _pass_over(place: str, line: str, count: int) -> None:
    if line.startswith("\ufffd\ufffd") and "\0" in line:
        raise UsageError(f"{place}: looks like UTF-16; save the records as UTF-8")
    if count <= MOST_WARNINGS:
        more = "; no more will be named in this file" if count == MOST_WARNINGS else ""
        warn(f"{place}: not a whole record{more}")


def _with_shared_parts(record: Record, shared: dict[Any, Any]) -> Record:
    """Labels and the machine's description take much room, and seldom change between records."""
    parts = record.device, record.host, record.build
    record.device, record.host, record.build = shared.setdefault(parts, parts)
    for name in LABELS:
        if label := getattr(record, name):
            setattr(record, name, sys.intern(label))
    return record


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


def stream(paths: Iterable[Path], *, keep_text: bool = False) -> Iterator[Record]:
    return (r for path in record_files(paths) for r in read_file(path, keep_text=keep_text))


def read(paths: Iterable[Path]) -> list[Record]:
    with in_bulk():
        return list(stream(paths))


def of_kind(kind: type[Kind], records: Iterable[Record]) -> list[Kind]:
    return [record for record in records if isinstance(record, kind)]


def passed(records: Iterable[Record]) -> list[Passed]:
    return of_kind(Passed, records)


def append(path: Path, record: Record) -> None:
    """Adds its text with one write, after ending a line that was cut off."""
    assert record.text, "only a record whose text was kept can be stored"
    line = record.text.encode() + b"\n"
    with naming(path), path.open("a+b", buffering=0) as file:
        size = file.seek(0, os.SEEK_END)
        if size and os.pread(file.fileno(), 1, size - 1) != b"\n":
            line = b"\n" + line
        if file.write(line) != len(line):
            file.truncate(size)
            raise UsageError(f"{path}: no space left for a record")
