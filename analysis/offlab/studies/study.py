"""A study's file, which offbench checks and expands. See docs/guide/studies.md."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from offlab.errors import UsageError
from offlab.records.listing import Parameter, Workload
from offlab.records.record import CEILINGS
from offlab.studies import shipped, toml_table
from offlab.studies.points import Axes, Batch, Value, Values
from offlab.studies.target import Target
from offlab.studies.toml_table import Table, as_list, key_of
from offlab.words import printable

MOST_POINTS = 10_000
PLACES = ("gpu", "host", "best")
SETTINGS = ("budget", "max_seconds", "repeats", "verify", "spin")


@dataclass(frozen=True)
class Study:
    name: str
    sweeps: list[Batch]  # whose kind is still one of PLACES


def load(name: str, target: Target) -> Study:
    """`name` is a shipped study's, or a path."""
    path = shipped.find("studies", name)
    top = toml_table.read(path, ["sweep", *SETTINGS])
    _flags(top)  # so that a bad default is blamed on the top of the file
    tables = _sweep_tables(top)
    named = {str(name) for table in tables for name in as_list(table.entries.get("workload"))}
    sweeps: list[Batch] = []
    total = 0
    for table in tables:
        for sweep in _sweeps(table, target, named):
            total += math.prod(map(len, sweep.axes.values()))
            if total > MOST_POINTS:
                raise _too_many(table, f"this brings the study to {total} points")
            sweeps.append(sweep)
    return Study(path.stem, sweeps)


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


def _sweeps(table: Table, target: Target, named: set[str]) -> Iterator[Batch]:
    workloads = target.workloads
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
                yield sweep_of(table, target, name, place)


def _valid_keys(workload: Workload) -> list[str]:
    parameters = [key_of(each.name) for each in workload.modes + workload.parameters]
    return ["workload", "on", "variant", *parameters, *SETTINGS]


def sweep_of(table: Table, target: Target, name: str, place: str) -> Batch:
    workload = target.workloads[name]
    table.allow_only(_valid_keys(workload))
    variants = [variant.name for variant in workload.variants]
    asked = table.choices("variant", workload.default_variant, [*variants, "all"])
    axes: Axes = {"variant": list(variants if "all" in asked else dict.fromkeys(asked))}
    defaults: Values = {}
    for parameter in workload.modes + workload.parameters:
        defaults[parameter.name] = parameter.default
        if key_of(parameter.name) in table.entries:
            axes[parameter.name] = list(dict.fromkeys(_axis(table, parameter, workload, target)))
    fixed = [variant.name for variant in workload.variants if variant.fixed_team]
    return Batch(place, name, axes, _flags(table), fixed, defaults)


def _axis(table: Table, parameter: Parameter, workload: Workload, target: Target) -> list[Value]:
    key = key_of(parameter.name)
    texts = [text.strip() for item in table.several(key, None) for text in str(item).split(",")]
    if parameter.choices:
        return [table.choice(key, text, parameter.choices) for text in texts]
    if len(texts) > MOST_POINTS:
        raise _too_many(table, f"{key} has {len(texts)} values")
    words = {"default": parameter.default} | (
        {"small": workload.small_size} if key == "size" else {}
    )
    given = re.sub(" ?: ?", ":", printable(",".join(str(words.get(text, text)) for text in texts)))
    try:
        return list(target.values(workload.name, parameter.name, given))
    except UsageError as error:
        raise table.error(key, re.sub(r"^offbench: (--\S+ )?", "", str(error))) from None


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
