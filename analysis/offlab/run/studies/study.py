"""A study's file, which offbench checks and expands. See docs/guide/studies.md."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from offlab.errors import UsageError
from offlab.program import Source
from offlab.records.listing import Parameter, Workload
from offlab.records.record import CEILINGS
from offlab.run.studies import inputs, shipped, toml_table, variant_files
from offlab.run.studies.points import Axes, Batch, Value, Values
from offlab.run.studies.target import Target
from offlab.run.studies.toml_table import Table, as_list, key_of
from offlab.words import printable

MOST_POINTS = 10_000
MOST_RANKS = 65_536
PLACES = ("gpu", "host", "best")
SETTINGS = ("budget", "max_seconds", "repeats", "verify", "spin")


@dataclass(frozen=True)
class Study:
    name: str
    sweeps: list[Batch]  # whose kind is still one of PLACES
    own: dict[str, Target]  # for each workload that comes from a user's files
    folder: Path = Path()  # that its paths start from


@dataclass
class WorkloadSources:
    """Where a study's workloads come from. Records know a workload by its name, so it has one."""

    target: Target
    folder: Path  # the study's, from which its paths start
    compiled: dict[Source, Target] = field(default_factory=dict)
    taken: dict[str, Target] = field(default_factory=dict)
    variants: dict[tuple[str, str], str | None] = field(default_factory=dict)  # and their files

    @property
    def own(self) -> dict[str, Target]:
        return {name: each for name, each in self.taken.items() if each is not self.target}

    def compile(self, table: Table, word: str) -> Target:
        source = inputs.source_of(table, word, self.folder)
        try:
            if source not in self.compiled:
                self.compiled[source] = self.target.compiled(source)
        except UsageError as error:
            raise inputs.error_at_key(table, "workload", error) from None
        return self.compiled[source]

    def take(self, table: Table, name: str, target: Target) -> None:
        if self.taken.setdefault(name, target) != target:
            raise table.error(
                "workload",
                f"this study has another workload named {name!r}, built in or from other files or "
                "flags; rename one, or give each a study of its own",
            )

    def take_variant(self, table: Table, batch: Batch) -> Batch:
        name = batch.workload, str(batch.from_file)
        if self.variants.setdefault(name, batch.library) != batch.library:
            problem = f"an earlier sweep has another file named {name[1]!r}; put both in one sweep"
            raise table.error("variant", problem)
        return batch


def load(name: str, target: Target) -> Study:
    """`name` is a shipped study's, or a path."""
    path = shipped.find("studies", name)
    top = toml_table.read(path, ["sweep", *SETTINGS])
    _flags(top, target)  # so that a bad default is blamed on the top of the file
    tables = _sweep_tables(top)
    named = {str(name) for table in tables for name in as_list(table.entries.get("workload"))}
    sweeps: list[Batch] = []
    total = 0
    sources = WorkloadSources(target, path.absolute().parent)
    for table in tables:
        for sweep in _sweeps(table, sources, named):
            total += math.prod(map(len, sweep.axes.values()))
            if total > MOST_POINTS:
                raise _too_many(table, f"this brings the study to {total} points")
            sweeps.append(sweep)
    return Study(path.stem, sweeps, sources.own, sources.folder)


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


def _workloads(
    table: Table, sources: WorkloadSources, named: set[str]
) -> Iterator[tuple[str, Target]]:
    target = sources.target
    workloads = target.workloads
    if "workload" not in table.entries:
        keys = (key for each in workloads.values() for key in _valid_keys(each))
        table.allow_only([*keys, *inputs.SOURCE_KEYS])
        raise table.error("workload", "missing")
    groups = {"all": list(workloads), "others": [name for name in workloads if name not in named]}
    for word in table.several("workload", None):
        if inputs.names_a_file(word, target):
            compiled = sources.compile(table, word)
            yield from ((name, compiled) for name in compiled.workloads)
        else:
            chosen = table.choice("workload", word, [*workloads, *groups, CEILINGS])
            yield from ((name, target) for name in groups.get(chosen, [chosen]))


def _sweeps(table: Table, sources: WorkloadSources, named: set[str]) -> Iterator[Batch]:
    found = list(_workloads(table, sources, named))
    table, paths, flags = variant_files.split_off(table, sources.folder)
    if paths and (len(found) > 1 or found[0][1] is not sources.target or found[0][0] == CEILINGS):
        raise table.error("variant", "a file is a variant of one built-in workload; name just that")
    if any(target is not sources.target for _, target in found):
        rest = {key: value for key, value in table.entries.items() if key not in inputs.SOURCE_KEYS}
        table = replace(table, entries=rest)
    for name, target in found:
        sources.take(table, name, target)
        for place in table.choices("on", "best", PLACES):
            if name == CEILINGS:
                table.allow_only(["workload", "on", *SETTINGS])
                yield Batch(place, name, {}, _flags(table, target, only=("budget",)), [], {})
                continue
            for part, files in inputs.by_file(table, target.workloads[name], sources.folder):
                batch = inputs.with_files(sweep_of(part, target, name, place), files, table, target)
                if not paths or "variant" in table.entries:
                    yield from (replace(batch, ranks=ranks) for ranks in _ranks(table, batch))
                if paths:
                    for each in variant_files.sweeps(batch, paths, flags, table, target):
                        yield sources.take_variant(table, each)


def _ranks(table: Table, batch: Batch) -> list[int | None]:
    """A workload's own option of this name comes first."""
    if "ranks" not in table.entries or "ranks" in batch.defaults:
        return [None]
    counts = table.several("ranks", None)
    for count in counts:
        if type(count) is not int or not 1 <= count <= MOST_RANKS:
            raise table.error("ranks", f"{count!r} is not a whole number from 1 to {MOST_RANKS}")
    return list(dict.fromkeys(counts))


def _valid_keys(workload: Workload) -> list[str]:
    parameters = [key_of(each.name) for each in workload.modes + workload.parameters]
    return ["workload", "on", "variant", *parameters, "ranks", *SETTINGS]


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
    return Batch(place, name, axes, _flags(table, target), fixed, defaults)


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
        raise inputs.error_at_key(table, key, error) from None


def _flags(table: Table, target: Target, only: tuple[str, ...] = SETTINGS) -> list[str]:
    flags = []
    for key in (key for key in only if key in table.entries):
        if key == "spin":
            flags += [] if table.get(key, bool, True) else ["--no-spin"]
        elif key == "verify":
            flags += ["--verify", table.choice(key, table.entries[key], ["auto", "full"])]
        else:
            option, number = key.replace("_", "-"), table.positive(key, whole=key == "repeats")
            try:  # offbench knows the limit, and a cluster's node is too late to hear of it
                target.listing(next(iter(target.workloads)), {option: number})
            except UsageError as error:
                raise inputs.error_at_key(table, key, error) from None
            flags += [f"--{option}", str(number)]
    return flags
