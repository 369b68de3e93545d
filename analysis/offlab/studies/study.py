"""A study's file, checked against the program's list of workloads. See docs/guide/studies.md."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from offlab.errors import UsageError
from offlab.records import Record
from offlab.studies import shipped, toml_table, values
from offlab.studies.points import CEILINGS, LARGEST, Axes, Batch, Value, Values
from offlab.studies.toml_table import Table, as_list, key_of

MOST_POINTS = 10_000
PLACES = ("gpu", "host", "best")
MODES = {"data": ("resident", "copy"), "memory": ("pinned", "pageable")}
SETTINGS = ("budget", "max_seconds", "repeats", "verify", "spin")

Workloads = dict[str, Record]


@dataclass(frozen=True)
class Study:
    name: str
    sweeps: list[Batch]  # whose kind is still one of PLACES


def load(name: str, workloads: Workloads) -> Study:
    """`name` is a shipped study's, or a path."""
    path = shipped.find("studies", name)
    top = toml_table.read(path, ["sweep", *SETTINGS])
    _flags(top)  # so that a bad default is blamed on the top of the file
    tables = _sweep_tables(top)
    named = {str(name) for table in tables for name in as_list(table.entries.get("workload"))}
    sweeps: list[Batch] = []
    total = 0
    for table in tables:
        for sweep in _sweeps(table, workloads, named):
            total += math.prod(map(len, sweep.axes.values()))
            if total > MOST_POINTS:
                raise _too_many(table, f"this brings the study to {total} points")
            sweeps.append(sweep)
    return Study(_name_of(path), sweeps)


def _name_of(path: Path) -> str:
    """It names a folder of the results."""
    if not path.stem.strip(".") or not path.stem.isprintable():
        raise UsageError(f"{str(path)!r}: rename the file; its name cannot name a folder")
    return path.stem


def _too_many(table: Table, problem: str) -> UsageError:
    return UsageError(f"{table.place}: {problem}; a study may have at most {MOST_POINTS} points")


def _sweep_tables(top: Table) -> list[Table]:
    """Each with the settings from the top of the file that it does not override."""
    found = as_list(top.entries.get("sweep", []))
    if not found or not all(isinstance(entries, dict) for entries in found):
        raise top.error("sweep", "a study needs one or more [[sweep]] tables")
    shared = {key: top.entries[key] for key in SETTINGS if key in top.entries}
    tables = [toml_table.table_of(f"{top.place}, sweep {n}", t) for n, t in enumerate(found, 1)]
    return [replace(table, entries=shared | table.entries) for table in tables]


def _sweeps(table: Table, workloads: Workloads, named: set[str]) -> Iterator[Batch]:
    if "workload" not in table.entries:
        table.allow_only([key for each in workloads.values() for key in _valid_keys(each)])
        raise table.error("workload", "missing")
    groups = {"all": list(workloads), "others": [name for name in workloads if name not in named]}
    asked = table.choices("workload", None, [*workloads, *groups, CEILINGS])
    for name in (name for word in asked for name in groups.get(word, [word])):
        for place in table.choices("on", "best", PLACES):
            if name == CEILINGS:
                table.allow_only(["workload", "on", *SETTINGS])
                yield Batch(place, name, {}, _flags(table, only=("budget",)), [], {})
            else:
                yield sweep_of(table, workloads[name], place)


def _valid_keys(workload: Record) -> list[str]:
    parameters = [key_of(parameter["name"]) for parameter in workload["parameters"]]
    return ["workload", "on", "variant", *MODES, *parameters, *SETTINGS]


def sweep_of(table: Table, workload: Record, place: str) -> Batch:
    table.allow_only(_valid_keys(workload))
    variants = [variant["name"] for variant in workload["variants"]]
    asked = table.choices("variant", workload["default_variant"], [*variants, "all"])
    axes: Axes = {"variant": list(variants if "all" in asked else dict.fromkeys(asked))}
    defaults: Values = {}
    modes: list[Record] = [
        {"name": name, "default": valid[0], "choices": valid} for name, valid in MODES.items()
    ]
    for parameter in [*modes, *workload["parameters"]]:
        defaults[parameter["name"]] = parameter["default"]
        if key_of(parameter["name"]) in table.entries:
            axes[parameter["name"]] = _axis(table, parameter, workload)
    fixed = [variant["name"] for variant in workload["variants"] if variant["fixed_team"]]
    return Batch(place, workload["name"], axes, _flags(table), fixed, defaults)


def _axis(table: Table, parameter: Record, workload: Record) -> list[Value]:
    key = key_of(parameter["name"])
    words: Values = {"default": parameter["default"]}
    if key == "size":
        words |= {"small": workload["small_size"], LARGEST: LARGEST}
    texts = (text.strip() for item in table.several(key, None) for text in str(item).split(","))
    if parameter.get("choices"):
        return list(dict.fromkeys(table.choice(key, text, parameter["choices"]) for text in texts))
    each = ([words[text]] if text in words else _numbers(text, parameter) for text in texts)
    try:
        found = list(itertools.islice(itertools.chain.from_iterable(each), MOST_POINTS + 1))
    except (ValueError, OverflowError) as error:
        raise table.error(key, str(error)) from None
    if len(found) > MOST_POINTS:
        raise _too_many(table, f"{key} has more than {MOST_POINTS} values")
    return list(dict.fromkeys(found))


def _numbers(text: str, parameter: Record) -> Iterator[Value]:
    least, most = parameter["min"], parameter["max"]
    for value in values.numbers(text, whole=not parameter["real"]):
        if not parameter["real"] and not isinstance(value, int):
            raise ValueError(f"{value} is not a whole number")
        if least is not None and value < least:
            raise ValueError(f"{value} is below the least value, {least}")
        if most is not None and value > most:
            raise ValueError(f"{value} is above the greatest value, {most}")
        yield value


def _flags(table: Table, only: tuple[str, ...] = SETTINGS) -> list[str]:
    flags = []
    for key in (key for key in only if key in table.entries):
        if key == "spin":
            flags += [] if table.get(key, bool, True) else ["--no-spin"]
        elif key == "verify":
            flags += ["--verify", table.choice(key, table.entries[key], ["auto", "full"])]
        else:
            flags += [f"--{key.replace('_', '-')}", str(table.positive(key, key == "repeats"))]
    return flags
