"""Writing files: all at once, and with errors that name the file."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TextIO

from offlab.errors import UsageError


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """The error of a write, as on a full disk, comes without the file's name."""
    try:
        yield
    except OSError as error:
        error.filename = error.filename or str(path)
        raise


@contextmanager
def replacing(path: Path) -> Iterator[TextIO]:
    """A full disk or an interruption leaves the earlier file as it was."""
    special = path.exists() and not path.is_file()  # a pipe or a device is written in place
    target = path.resolve()
    draft = path if special else target.with_name(f".{target.name}.{os.getpid()}")
    try:
        with draft.open("w", encoding="utf-8", errors="replace", newline="") as file:
            yield file
        if not special:
            draft.replace(target)
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}") from error
    finally:
        if not special:
            with suppress(OSError):
                draft.unlink()


def write_text(path: Path, text: str) -> None:
    with replacing(path) as file:
        file.write(text)


def numbered_folder(parent: Path) -> Path:
    """Makes PARENT/1, or the number after the highest that is there."""
    earlier = [int(path.name) for path in parent.glob("*") if path.name.isdecimal()]
    folder = parent / str(max(earlier, default=0) + 1)
    folder.mkdir(parents=True)
    return folder
