"""The studies, sites and templates in jobs/, which is packaged through a link."""

from pathlib import Path

from offlab.errors import UsageError
from offlab.run.studies.toml_table import nearest

JOBS = Path(__file__).resolve().parents[2] / "jobs"


def names(folder: str) -> list[str]:
    return sorted(path.stem for path in (JOBS / folder).glob("*.toml"))


def find(folder: str, name: str) -> Path:
    """`name` is a path if it has a slash or ends in .toml, and otherwise a file in jobs/FOLDER."""
    if "/" in name or name.lower().endswith(".toml"):
        if not Path(name).is_file():
            raise UsageError(f"{name}: no such file")
        if not Path(name).stem.strip(".") or not Path(name).stem.isprintable():
            raise UsageError(f"{name!r}: rename the file; its name cannot name a folder")
        return Path(name)
    known = names(folder)
    if name not in known:
        raise UsageError(
            f"{name!r} is not among the shipped {folder} ({', '.join(known)}); the nearest is "
            f"{nearest(name, known)!r}. Give a file of your own as a path ending in .toml"
        )
    return JOBS / folder / f"{name}.toml"
