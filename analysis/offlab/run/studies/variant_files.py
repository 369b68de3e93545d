"""Users' variants of a built-in workload, which a sweep names among its `variant`s."""

import glob
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from offlab.errors import UsageError
from offlab.program import Program, Source
from offlab.run.studies.inputs import error_at_key
from offlab.run.studies.points import Batch
from offlab.run.studies.target import Target
from offlab.run.studies.toml_table import Table, as_list

FLAGS = "--cflags="


def split_off(table: Table, folder: Path) -> tuple[Table, list[str], str]:
    """The sweep without its files, their paths, and their flags."""
    words = as_list(table.entries.get("variant", []))
    patterns = [word for word in words if isinstance(word, str) and word.endswith(".c")]
    if not patterns:
        return table, [], ""
    paths = []
    for pattern in (str(Path(each).expanduser()) for each in patterns):
        found = [pattern] if (folder / pattern).is_file() else glob.glob(pattern, root_dir=folder)
        if not found:
            raise table.error("variant", f"no file matches {pattern!r} in {folder}")
        paths += [str(folder / each) for each in sorted(found)]
    entries = {
        key: value for key, value in table.entries.items() if key not in ("variant", "cflags")
    }
    if rest := [word for word in words if word not in patterns]:
        entries["variant"] = rest
    return replace(table, entries=entries), list(dict.fromkeys(paths)), table.get("cflags", str, "")


def sweeps(
    like: Batch, paths: list[str], flags: str, table: Table, target: Target
) -> Iterator[Batch]:
    """One for each file. Until it is compiled, `library` is the file itself."""
    try:
        variants = target.lister(like.workload).variants_from(like.workload, paths, flags)
    except UsageError as error:
        raise error_at_key(table, "variant", error) from None
    for each in variants:
        yield replace(
            like, axes=like.axes | {"variant": [each.name]}, from_file=each.name, library=each.file,
            flags=[*like.flags, FLAGS + flags] if flags else like.flags,
        )  # fmt: skip


def compiled(batch: Batch, program: Program, folder: Path) -> Batch:
    """A file that does not compile is left to offbench, which gives it a record that says so."""
    flags = "".join(word.removeprefix(FLAGS) for word in batch.flags if word.startswith(FLAGS))
    try:
        library = program.compiled(Source((str(batch.library),), flags, folder)).library
    except UsageError:
        return replace(batch, digest=program.info.build.digest)
    (variant,) = program.variants_from(batch.workload, [f"{batch.from_file}={library}"])
    return replace(batch, digest=variant.digest, library=library)
