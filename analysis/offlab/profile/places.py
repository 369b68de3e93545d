"""From what the compiler left in the program to the user's files, lines and names."""

import re
import shutil
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import NamedTuple

from offlab.profile.log import Tally
from offlab.program import run_tool

LOCATION = re.compile(r";(.*);([^;]*);(\d+);\d+;;", re.DOTALL)
KERNEL = re.compile(r"__omp_offloading_[0-9a-f]+_[0-9a-f]+_(.*)_l(\d+)(?:_\d+)?")
SECTION = re.compile(r"(\[[^\[\]]*(\[[^\[\]]*\][^\[\]]*)*:.*)$")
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
    return name


@cache
def _place_of_code(module: str, offset: int) -> Place:
    """A call's return address, less one, lies in the call."""
    function, where = "??", ""
    if shutil.which("addr2line"):
        answer = run_tool(["addr2line", "-f", "-e", module, hex(offset - 1)]).stdout
        function, _, where = answer.partition("\n")
    name = Path(module).name if function in ("??", "") else _demangled(function)
    if known := re.match(r"(.+):([1-9]\d*)\b", where):
        return Place(known[1], int(known[2]), name)
    return Place(None, None, f"{name} at {offset:#x}")


def place_of(tally: Tally) -> Place:
    if tally.source and (known := LOCATION.fullmatch(tally.source)):
        return Place(known[1], int(known[3]) or None, _demangled(known[2]))
    if tally.kernel and (named := KERNEL.fullmatch(tally.kernel)):
        return Place(None, int(named[2]), _demangled(named[1]))
    return _place_of_code(tally.module, tally.offset) if tally.module else Place(None, None, None)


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


def source_lines(file: str, folders: Iterable[Path]) -> list[str] | None:
    """The file's name is as the compiler was given it, in a folder that it does not record."""
    for folder in folders:
        for path in (folder / file, folder / Path(file).name):
            if path.is_file():
                return path.read_text(encoding="utf-8-sig", errors="replace").split("\n")
    return None
