"""Records as CSV: a row a record, a column a field."""

import csv
import json
import sys
from collections.abc import Iterable
from typing import Any, TextIO

import msgspec

from offlab.records import Record

Fields = dict[str, Any]
Row = tuple[tuple[str, ...], tuple[Any, ...]]  # column names, and their cells

FIRST = ("workload", "variant", "status", "device", "data", "memory", "params", "seconds")
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def flatten(fields: Fields, prefix: str = "", into: Fields | None = None) -> Fields:
    """Nested names are joined with dots. Named entries of a list nest under their names."""
    flat = {} if into is None else into
    for name, value in fields.items():
        if type(value) in (int, float):
            flat[prefix + name] = value
        elif type(value) is dict:
            flatten(value, f"{prefix}{name}.", flat)
        elif name == "functions" and fields.get("status") == "pass" and value and not prefix:
            for function in value:
                rest = {key: item for key, item in function.items() if key != "name"}
                flatten(rest, f"{name}.{function['name']}.", flat)
        elif value is not None:
            flat[prefix + name] = cell(value)
    return flat


def cell(value: Any) -> str:
    if isinstance(value, str):
        # A spreadsheet would run such text as a formula; the quote keeps it text.
        return f"'{value}" if value.startswith(FORMULA_STARTS) else sys.intern(value)
    if isinstance(value, bool):
        return "true" if value else "false"
    return json.dumps(value, separators=(",", ":"))


def _fields(record: Record) -> Any:
    """From its text, which also has the fields that this offlab does not know."""
    try:
        return msgspec.json.decode(record.text)
    except msgspec.DecodeError:  # a NaN in one of those
        return json.loads(record.text)


def to_rows(records: Iterable[Record]) -> list[Row]:
    """Every record is seen before the header is known, so rows are kept, compactly."""
    shapes: dict[tuple[str, ...], tuple[str, ...]] = {}
    rows = []
    for flat in map(flatten, map(_fields, records)):
        names = tuple(flat)
        rows.append((shapes.setdefault(names, names), tuple(flat.values())))
    return rows


def _columns(rows: list[Row]) -> list[str]:
    """In the records' order, with the parts of a field together."""
    shapes = {id(names): names for names, _ in rows}.values()
    columns = dict.fromkeys(name for names in shapes for name in names)
    fields = dict.fromkeys([*FIRST, *(name.partition(".")[0] for name in columns)])
    rank = {field: place for place, field in enumerate(fields)}
    return sorted(columns, key=lambda name: rank[name.partition(".")[0]])


def write(rows: list[Row], file: TextIO) -> None:
    columns = _columns(rows)
    writer = csv.writer(file)
    writer.writerow(map(cell, columns))
    for names, values in rows:
        writer.writerow(map(dict(zip(names, values, strict=True)).get, columns))
