"""Records as CSV: a row a record, a column a field."""

import csv
import json
from collections.abc import Sequence
from typing import Any, TextIO

from offlab.records import Record

FIRST = ("workload", "variant", "status", "device", "data", "memory", "params", "seconds")
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def flatten(fields: dict[str, Any], prefix: str = "", into: Record | None = None) -> Record:
    """Nested names are joined with dots. Named entries of a list nest under their names."""
    flat = {} if into is None else into
    for name, value in fields.items():
        if type(value) is dict:
            flatten(value, f"{prefix}{name}.", flat)
        elif name == "functions" and value and not prefix:
            for function in value:
                rest = {key: item for key, item in function.items() if key != "name"}
                flatten(rest, f"{name}.{function['name']}.", flat)
        elif value is not None:
            flat[prefix + name] = value
    return flat


def cell(value: Any) -> Any:
    held = type(value)
    if held is str:
        # A spreadsheet would run such text as a formula; the quote keeps it text.
        return f"'{value}" if value.startswith(FORMULA_STARTS) else value
    if held is bool:
        return "true" if value else "false"
    return json.dumps(value, separators=(",", ":")) if held is list else value


def _columns(records: Sequence[Record]) -> list[str]:
    names: Record = {}
    for record in records:
        flatten(record, into=names)
    rank = {name: place for place, name in enumerate(FIRST)}
    groups = [name.partition(".")[0] for name in names]
    for group in groups:
        rank.setdefault(group, len(rank))
    return sorted(names, key=lambda name: rank[name.partition(".")[0]])


def write(records: Sequence[Record], file: TextIO) -> None:
    columns = _columns(records)
    writer = csv.writer(file)
    writer.writerow(map(cell, columns))
    for record in records:
        writer.writerow(map(cell, map(flatten(record).get, columns)))
