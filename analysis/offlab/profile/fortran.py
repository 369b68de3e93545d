"""What differs for a program that flang built: its names, its places and its directives."""

import re
from typing import Any

from offlab.records.selection import group

# flang puts a map's file first, and clang second. Only a file's name has a dot or a slash.
MAP_NAME = re.compile(r";([^;]*[./][^;]*);([^;./]*);(\d+;\d+);;")
NO_FILE = ";FIRModule;"
KERNEL = re.compile(r"__omp_offloading_[0-9a-f]+_[0-9a-f]+_(_Q.*)_l(\d+)(?:_\d+)?")
EXTENSION = re.compile(r"\.(f|for|ftn|fpp|f\d\d)$", re.IGNORECASE)


def demangled(name: str) -> str:
    """As in _QMmodulePprocedure, where only the markers are capitals."""
    if name == "_QQmain":
        return "the main program"
    return name.rpartition("P")[2] if name.startswith("_Q") else name


def _source(tally: Any, file: str) -> str | None:
    if tally.source:
        return str(tally.source).replace(NO_FILE, f";{file};")
    kernel = KERNEL.fullmatch(tally.kernel or "")
    return f";{file};{kernel[1]};{kernel[2]};0;;" if kernel else None


def _of_construct(tallies: dict[int, Any]) -> dict[int, Any]:
    """An allocatable is mapped as its descriptor, which has the name, and last as its elements."""
    maps = {at: m for at, t in tallies.items() if (m := MAP_NAME.fullmatch(t.variable or ""))}
    if not maps:
        return tallies
    renamed = dict(tallies)
    for (file, declared), entries in group(maps, lambda at: maps[at].group(1, 3)).items():
        name = next((maps[at][2] for at in entries if maps[at][2] != "unknown"), "unknown")
        unnamed = [tallies[at].argument for at in entries if maps[at][2] == "unknown"]
        for at in entries:
            if not unnamed:
                fields: dict[str, Any] = {"variable": f";{maps[at][2]};{file};{declared};;"}
            elif tallies[at].argument == max(unnamed):
                fields = {"variable": f";{name};{file};{declared};;"}
            else:
                fields = {"variable": None, "argument": 0}
            renamed[at] = tallies[at]._replace(**fields)
    return {at: tally._replace(source=_source(tally, file)) for at, tally in renamed.items()}


def as_clang_writes(tallies: dict[int, Any]) -> dict[int, Any]:
    """A log's tallies. flang's constructs name no file, so they get that of their variables."""
    constructs = group(tallies.items(), lambda p: (p[1].source, p[1].module, p[1].offset))
    renamed = dict(tallies)
    for members in constructs.values():
        renamed |= _of_construct(dict(members))
    return renamed


def is_fortran(file: str | None) -> bool:
    return bool(file and EXTENSION.search(file))


def translated(advice: str) -> str:
    ended = r"`!$omp target data\1` … `!$omp end target data`"
    advice = re.sub(r"`#pragma omp target data([^`]*)`", ended, advice)
    return advice.replace("#pragma omp", "!$omp").replace("parallel for", "parallel do")
