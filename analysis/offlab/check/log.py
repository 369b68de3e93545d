"""Reads the events that src/sanitizer/log.c writes, and finds their sites in the source."""

import json
import re
import subprocess
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cache
from pathlib import Path

from offlab.check import building
from offlab.check.schema import Place
from offlab.profile.places import LOCATION, SECTION

FRAMES = 6
SITE_FIELDS = 3 + FRAMES
FIELDS = 3 + 3 * SITE_FIELDS
MAP_TO, MAP_FROM, IMPLICIT = 1, 2, 0x200
LIBRARY_HEADER = re.compile(r"/include/c\+\+/|^/usr/include/|/lib/clang/")
DEVICE_CODE = re.compile(r"/tmp/tmpfile_\w{6}")  # the runtime writes it, and leaves it behind
NAME = r"[A-Za-z_]\w*"


class Construct(IntEnum):
    KERNEL, DATA_BEGIN, DATA_END, UPDATE = range(4)


@dataclass
class Site:
    source: str
    name: str
    type: int
    construct: Construct
    is_on_device: bool
    frames: list[tuple[str, int]]  # a module and an offset, the innermost first
    place: Place = Place()  # noqa: RUF009, it is frozen
    mapped: Place = Place()  # noqa: RUF009, of its clause, or of the one that mapped what it touched
    column: int = 0
    functions: Sequence[str] = ()  # the innermost first

    @property
    def section(self) -> str | None:
        """As the clause has it, such as x[0:n]."""
        written = self.name.removeprefix(";").partition(";")[0]
        return written if written not in ("", "unknown") else None

    @property
    def variable(self) -> str | None:
        return self.section and (SECTION.sub("", self.section) or self.section)

    @property
    def name_in_source(self) -> str | None:
        """A load's column is that of its variable, and a store's that of its operator."""
        lines = _lines(self.place.file) if self.place.file and self.frames else []
        text = "".join(lines[(self.place.line or 1) - 1 :][:1])
        if not self.column:  # the compiler has merged several stores
            assigned = set(re.findall(rf"({NAME})\s*(?:=[^=]|\+\+|--)", text))
            return assigned.pop() if len(assigned) == 1 else None
        before, after = text[: self.column - 1], text[self.column - 1 :]
        found = re.match(rf"(?:\+\+|--|\*)?({NAME})", after) or re.search(
            rf"({NAME})\)?\s*(?:\[[^=;]*\])?\s*$", before
        )
        return found[1] if found else None


@cache
def _lines(file: str) -> list[str]:
    path = Path(file)  # a column counts bytes
    return path.read_text(encoding="latin-1").split("\n") if path.is_file() else []


@dataclass
class Event:
    kind: str
    detail: str
    numbers: list[int]
    at: Site
    other: Site
    clause: Site


def _site(fields: list[str]) -> Site:
    source, name, numbers, *frames = fields
    kind, construct, is_on_device = map(int, numbers.split())
    calls = [(module, int(at, 16)) for at, _, module in (f.partition(" ") for f in frames if f)]
    site = Site(source, name, kind, Construct(construct), bool(is_on_device), calls)
    if (known := LOCATION.fullmatch(source)) and int(known[3]):
        site.place = site.mapped = Place(known[1], int(known[3]))
    return site


def _events(file: Path) -> Iterator[Event]:
    fields = file.read_text(encoding="utf-8", errors="replace").split("\0")
    for first in range(0, len(fields) - FIELDS, FIELDS):
        kind, detail, numbers, *rest = fields[first : first + FIELDS]
        sites = (_site(rest[at : at + SITE_FIELDS]) for at in range(0, len(rest), SITE_FIELDS))
        yield Event(kind, detail, list(map(int, numbers.split())), *sites)


def events_so_far(folder: Path) -> list[Event]:
    """Their instructions have no places yet."""
    return [event for file in sorted(folder.glob("*.log")) for event in _events(file)]


def count_regions(events: list[Event]) -> int:
    launched = {event.at.source for event in events if event.kind == "region"}
    return len(launched - {event.at.source for event in events if event.detail == "no_hooks"})


def _shown(file: str) -> str:
    path = Path(file).resolve()
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)


def _locate(sites: Iterable[Site]) -> None:
    """Each gets its innermost frame that is not in a library's header."""
    wanted = [site for site in sites if site.frames]
    frames = list(dict.fromkeys(frame for site in wanted for frame in site.frames))
    if not frames:
        return
    answers = subprocess.run(
        [building.tool("llvm-symbolizer"), "--output-style=JSON", "--no-debuginfod"],
        input="".join(f'"{module}" {offset - 1:#x}\n' for module, offset in frames),
        capture_output=True, encoding="utf-8", errors="replace", check=False,
    ).stdout.splitlines()  # fmt: skip
    known = {
        frame: json.loads(answer).get("Symbol", [])
        for frame, answer in zip(frames, answers, strict=False)
    }
    for site in wanted:
        calls = [call for frame in site.frames for call in known.get(frame, [])]
        site.functions = [call["FunctionName"] for call in calls]
        placed = [call for call in calls if call["Line"]]
        own = [call for call in placed if not LIBRARY_HEADER.search(call["FileName"])]
        for call in (own or placed or calls)[:1]:  # code that was moved may have only its function
            line = call["Line"] or call.get("StartLine")
            site.place = Place(_shown(call["FileName"]), line) if line else Place()
            site.column = call["Column"]


def read(folder: Path) -> list[Event]:
    events = events_so_far(folder)
    _locate(site for event in events for site in (event.at, event.other, event.clause))
    for event in events:
        if event.kind == "module" and DEVICE_CODE.fullmatch(event.detail):
            Path(event.detail).unlink(missing_ok=True)
    return events
