"""The files that a sweep names: a user's own workload, and the data of an option."""

import itertools
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from offlab.errors import UsageError
from offlab.program import Source
from offlab.records.listing import Workload
from offlab.run.studies.points import Batch
from offlab.run.studies.target import Target
from offlab.run.studies.toml_table import Table, key_of

SOURCE_KEYS = ("sources", "cflags")


def names_a_file(word: object, target: Target) -> bool:
    return isinstance(word, str) and bool({".", "/"} & set(word)) and word not in target.workloads


def source_of(table: Table, word: str, folder: Path) -> Source:
    others = table.several("sources", None) if "sources" in table.entries else []
    files = [str(folder / Path(str(name)).expanduser()) for name in (word, *others)]
    return Source(tuple(files), table.get("cflags", str, ""), folder)


def error_at_key(table: Table, key: str, error: UsageError) -> UsageError:
    return table.error(key, re.sub(r"^offbench: (--\S+ )?", "", str(error)))


def by_file(
    table: Table, workload: Workload, folder: Path
) -> Iterator[tuple[Table, dict[str, str]]]:
    """A sweep for each file that its options name, and one for their choices together."""
    alternatives: dict[str, list[list[str] | Path]] = {}
    for option in (name for name in workload.file_options if key_of(name) in table.entries):
        choices = workload.parameter(option).choices
        words = list(map(str, table.several(key_of(option), None)))
        files = [w for w in words if not {part.strip() for part in w.split(",")} <= set(choices)]
        chosen = [word for word in words if word not in files]
        paths = (folder / Path(word).expanduser() for word in files)
        alternatives[option] = [*([chosen] if chosen else []), *paths]
    for values in itertools.product(*alternatives.values()):
        given = dict(zip(alternatives, values, strict=True))
        entries = table.entries | {key_of(option): value for option, value in given.items()}
        rest = {key: value for key, value in entries.items() if not isinstance(value, Path)}
        named = {option: str(value) for option, value in given.items() if isinstance(value, Path)}
        yield replace(table, entries=rest), named


def with_files(batch: Batch, files: dict[str, str], table: Table, target: Target) -> Batch:
    """Its points are known as their records will be: by name, digest and the size that results."""
    if not files:
        return batch
    workload = target.workloads[batch.workload]
    try:
        listed = target.listing(workload.name, files)
        # A file may give the default size by chance.
        sets_size = listed.size != workload.size or (
            target.listing(workload.name, files | {"size": workload.small_size}).size
            != workload.small_size
        )
    except UsageError as error:
        raise error_at_key(table, key_of(next(iter(files))), error) from None
    known = {option: Path(path).name for option, path in files.items()}
    defaults = batch.defaults | known | {"--load": listed.loaded, "size": listed.size}
    axes = {name: axis for name, axis in batch.axes.items() if name != "size" or not sets_size}
    return replace(batch, axes=axes, defaults=defaults, files=files)
