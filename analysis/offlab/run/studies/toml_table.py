"""Reading the TOML of studies and sites, with errors that name the file and the key."""

import difflib
import json
import math
import tomllib
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from offlab.errors import UsageError

FORMAT = 1
KINDS = {str: "text in quotes", bool: "true or false", int: "a whole number", dict: "a table"}

T = TypeVar("T")


def nearest(word: str, valid: Iterable[str]) -> str:
    return next(iter(difflib.get_close_matches(word.lower(), list(valid), n=1, cutoff=0)), "")


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def key_of(name: str) -> str:
    """An option may be spelled as on the command line or with underscores."""
    return name.replace("-", "_")


@dataclass(frozen=True)
class Table:
    place: str  # the file, and the table within it
    entries: dict[str, Any]

    def error(self, key: str, problem: str) -> UsageError:
        return UsageError(f"{self.place}: {key}: {problem}")

    def allow_only(self, valid: Collection[str]) -> None:
        for key in self.entries:
            if key not in valid:
                raise UsageError(
                    f"{self.place}: unknown key {key!r}; the nearest valid one is "
                    f"{nearest(key, valid)!r}"
                )

    def get(self, key: str, kind: type[T], default: T) -> T:
        value = self.entries.get(key, default)
        if type(value) is not kind:
            raise self.error(key, f"must be {KINDS[kind]}, not {value!r}")
        return value

    def positive(self, key: str, whole: bool = False) -> float:
        value = self.entries[key]
        if type(value) not in ((int,) if whole else (int, float)) or not 0 < value < math.inf:
            number = "whole number" if whole else "number"
            raise self.error(key, f"must be a {number} above 0, not {value!r}")
        return value  # type: ignore[no-any-return]

    def several(self, key: str, default: Any) -> list[Any]:
        """One value or a list of them."""
        values = as_list(self.entries.get(key, default))
        if not values:
            raise self.error(key, "the list is empty")
        return values

    def choice(self, key: str, value: Any, valid: Collection[str]) -> str:
        if str(value) not in valid:
            raise self.error(
                key,
                f"{value!r} is not one of {', '.join(valid)}; "
                f"the nearest is {nearest(str(value), valid)!r}",
            )
        return str(value)

    def choices(self, key: str, default: Any, valid: Collection[str]) -> list[str]:
        return [self.choice(key, value, valid) for value in self.several(key, default)]


def table_of(place: str, entries: dict[str, Any]) -> Table:
    keyed = {key_of(key): value for key, value in entries.items()}
    if len(keyed) < len(entries):
        raise UsageError(f"{place}: a key is given twice, with '-' and with '_'")
    return Table(place, keyed)


def read(path: Path, valid: Collection[str]) -> Table:
    """The top table of a file that has `format = 1` and no keys but the `valid` ones."""
    raw = path.read_bytes()
    try:
        # Despite its home, detect_encoding knows nothing of JSON: it reads byte order marks.
        entries = tomllib.loads(raw.decode(json.detect_encoding(raw), errors="replace"))
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{path}: not valid TOML: {error}") from None
    table = table_of(str(path), entries)
    # First, because a later format may well have keys that this one lacks.
    if table.get("format", int, FORMAT) != FORMAT:
        raise table.error("format", f"this offlab reads format {FORMAT}, not {entries['format']}")
    table.allow_only(["format", *valid])
    if "format" not in entries:
        raise table.error("format", f"missing; begin the file with `format = {FORMAT}`")
    return table
