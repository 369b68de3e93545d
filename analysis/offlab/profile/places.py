"""From what the compiler left in the program to the user's files, lines and names."""

import os
import re
import shutil
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from offlab.profile import fortran
from offlab.profile.log import Tally
from offlab.program import run_tool

LOCATION = re.compile(r";(.*);([^;]*);(\d+);\d+;;", re.DOTALL)
KERNEL = re.compile(r"__omp_offloading_[0-9a-f]+_[0-9a-f]+_(.*)_l(\d+)(?:_\d+)?")
INODE = re.compile(r"__omp_offloading_[0-9a-f]+_([0-9a-f]+)_")  # of the kernel's source file
SECTION = re.compile(r"(\[[^\[\]]*(\[[^\[\]]*\][^\[\]]*)*:.*)$")
OUTLINED = re.compile(r"\.omp_outlined.*")  # the body of a parallel loop on the host
UNNAMED = "(the runtime's own)"
ROUTINE = "(omp_target routine)"


class Place(NamedTuple):
    file: str | None
    line: int | None
    function: str | None


@cache
def _demangled(name: str) -> str:
    if name.startswith("_Z") and shutil.which("c++filt"):
        return run_tool(["c++filt", "--no-params", name]).stdout.strip() or name
    return fortran.demangled(name)


def _first_own_frame(lines: list[str], module: str) -> Place:
    """`lines` are addr2line's: a function and its place for each frame, the innermost first."""
    frames = list(zip(lines[::2], lines[1::2], strict=False))
    function, where = next((f for f in frames if "/include/" not in f[1]), frames[-1])
    name = module if function == "??" else _demangled(OUTLINED.sub("", function))
    known = re.match(r"(.+):([1-9]\d*)\b", where)
    return Place(known[1], int(known[2]), name) if known else Place(None, None, name)


def places_of_code(module: str, offsets: Sequence[int]) -> list[Place]:
    """A call's return address, less one, lies in the call."""
    if not shutil.which("addr2line"):
        return [Place(None, None, Path(module).name)] * len(offsets)
    command = ["addr2line", "-a", "-f", "-i", "-e", module, *(hex(at - 1) for at in offsets)]
    answers = re.split(r"^0x[0-9a-f]+\n", run_tool(command).stdout, flags=re.MULTILINE)[1:]
    places = [_first_own_frame(answer.splitlines(), Path(module).name) for answer in answers]
    return places or [Place(None, None, Path(module).name)] * len(offsets)


@cache
def _place_of_call(module: str, offset: int) -> Place:
    (place,) = places_of_code(module, [offset])
    return place if place.line else place._replace(function=f"{place.function} at {offset:#x}")


def place_of(tally: Tally) -> Place:
    if tally.source and (known := LOCATION.fullmatch(tally.source)):
        return Place(known[1], int(known[3]) or None, _demangled(known[2]))
    if tally.kernel and (named := KERNEL.fullmatch(tally.kernel)):
        return Place(None, int(named[2]), _demangled(named[1]))
    return _place_of_call(tally.module, tally.offset) if tally.module else Place(None, None, None)


def section_of(tally: Tally) -> str | None:
    """As the map clause has it, such as x[0:n]."""
    written = (tally.variable or "").removeprefix(";").partition(";")[0]
    return written if written not in ("", "unknown") else None


def variable_of(tally: Tally, *, in_construct: bool) -> str:
    if section := section_of(tally):
        return SECTION.sub("", section) or section
    if tally.argument:
        return f"argument {tally.argument}"
    return UNNAMED if in_construct else ROUTINE


class SourceFolders(NamedTuple):
    given: Sequence[Path] = ()
    guessed: Sequence[Path] = ()


def _files_named(file: str, folders: Iterable[Path]) -> list[Path]:
    paths = (path for folder in folders for path in (folder / file, folder / Path(file).name))
    return [path for path in paths if path.is_file() and os.access(path, os.R_OK)]


def _lines_of(path: Path) -> tuple[str, ...]:
    return tuple(path.read_text(encoding="utf-8-sig", errors="replace").split("\n"))


def source_lines(
    file: str, folders: SourceFolders, kernels: Iterable[str], directives: Iterable[int]
) -> Sequence[str] | None:
    """The file's name is as the compiler was given it, in a folder that it does not record.

    So a file of that name is taken if its inode is the one in a kernel's name; or else if it has
    directives on the right lines, and no different file has too.
    """
    if given := _files_named(file, folders.given):
        return _lines_of(given[0])
    inodes = {int(found[1], 16) for found in map(INODE.match, kernels) if found}
    paths = _files_named(file, folders.guessed)
    compiled = [path for path in paths if path.stat().st_ino % 2**32 in inodes]
    if compiled:
        return _lines_of(compiled[0])
    numbers = list(directives)
    texts = {
        text
        for text in map(_lines_of, paths)
        if all(number <= len(text) and "omp" in text[number - 1].lower() for number in numbers)
    }
    return texts.pop() if len(texts) == 1 else None
