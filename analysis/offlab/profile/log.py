"""Reads the files that the library leaves: one for each process, as src/profile/log.h lays out."""

import struct
from collections import namedtuple
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path
from typing import Any, NamedTuple

from offlab.errors import UsageError
from offlab.profile import fortran

NANOSECOND = 1e-9
LOG_FORMAT = 496
TEXT, DEVICE, TALLY, EVENT, LINK, TRAITS, SAMPLE = range(1, 8)
INTACT, OVERWRITTEN, FREED = 1, 2, 3
LABEL = struct.Struct("=2q")


class Kind(IntEnum):
    CALL = 0
    LAUNCH = 1
    FALLBACK = 2
    UPLOAD = 3
    DOWNLOAD = 4
    EXCHANGE = 5
    ALLOCATION = 6
    RELEASE = 7


Header = namedtuple(
    "Header",
    "format used full pid host program rank epoch started latest finished start_up in_calls own "
    "timeline_end ompt no_device_clock",
)
Device = namedtuple("Device", "number architecture name multiprocessors threads_each")
Tally = namedtuple(
    "Tally",
    "kind device pinned source kernel module offset variable argument count bytes unfinished "
    "host_time device_time device_timed released release_time fresh_bytes "
    "repeated_count repeated_bytes returned_count returned_bytes held earlier "
    "fewest_teams teams threads trips mode registers local_bytes shared_bytes thread_limit "
    "resident_teams",
)
Link = namedtuple("Link", "tally other in_part")
Traits = namedtuple("Traits", "tally has_mode unoptimised reduction_bytes")
Sample = namedtuple("Sample", "module offset library time gaps")
TEXTS = {
    *("host", "program", "rank", "no_device_clock", "architecture", "name"),
    *("source", "kernel", "module", "variable", "library"),
}


class Event(NamedTuple):
    tally: int
    kind: int
    start: int
    end: int
    thread: int
    stream: int


def _entries(content: bytes, used: int) -> Iterator[tuple[int, int, int]]:
    """Each one's tag, offset and size."""
    offset = 8 * len(Header._fields)
    while offset + LABEL.size <= min(used, len(content)):
        tag, size = LABEL.unpack_from(content, offset)
        offset += LABEL.size
        if not 0 < size <= len(content) - offset:
            return
        yield tag, offset, size
        offset += size


def _words(content: bytes, offset: int, count: int) -> tuple[int, ...]:
    return struct.unpack_from(f"={count}q", content, offset)


@dataclass
class Log:
    path: Path
    header: Header
    devices: dict[int, Device]
    tallies: dict[int, Tally]  # by their offset
    links: Sequence[Link] = ()
    traits: Sequence[Traits] = ()
    samples: Sequence[Sample] = ()

    def events(self) -> Iterator[Event]:
        """Read again when they are wanted, so that those of many ranks are not held at once."""
        content = self.path.read_bytes()
        for tag, offset, _ in _entries(content, self.header.used):
            if tag == EVENT:
                event = Event(*_words(content, offset, len(Event._fields)))
                if event.tally in self.tallies and event.end >= event.start:
                    yield event

    @property
    def seconds(self) -> float:
        """From its start to its end, or to its last sign of life."""
        return float(
            ((self.header.finished or self.header.latest) - self.header.started) * NANOSECOND
        )


def _read(path: Path) -> Log | None:
    content = path.read_bytes()
    if len(content) < 8 * len(Header._fields) or not any(content[:8]):
        return None  # it was killed as it made the file
    log_format, used = _words(content, 0, 2)
    if log_format != LOG_FORMAT:
        raise UsageError(f"{path}: written by another release's library; run `make host` again")
    entries = [entry for entry in _entries(content, used) if entry[0] != EVENT]
    texts = {
        offset: content[offset : offset + size].partition(b"\0")[0].decode(errors="replace")
        for tag, offset, size in entries
        if tag == TEXT
    }

    def entry(kind: Any, offset: int) -> Any:
        words = zip(kind._fields, _words(content, offset, len(kind._fields)), strict=True)
        return kind(*(texts.get(word) if name in TEXTS else word for name, word in words))

    def every(kind: Any, wanted: int) -> list[Any]:
        return [entry(kind, offset) for tag, offset, _ in entries if tag == wanted]

    devices = {device.number: device for device in every(Device, DEVICE)}
    tallies = {offset: entry(Tally, offset) for tag, offset, _ in entries if tag == TALLY}
    return Log(
        path, entry(Header, 0), devices, fortran.as_clang_writes(tallies),
        every(Link, LINK), every(Traits, TRAITS), every(Sample, SAMPLE),
    )  # fmt: skip


def read(folder: Path) -> list[Log]:
    """In the order in which the processes started."""
    logs = filter(None, map(_read, folder.glob("process-*")))
    return sorted(logs, key=lambda log: (log.header.started + log.header.epoch, log.header.pid))


def loaded_libraries(folder: Path) -> set[str]:
    """The runtimes that any of the processes had, and what else the library has noted of them."""
    return {path.name.removeprefix("loaded-").rstrip(".") for path in folder.glob("loaded-*")}


def count_begun(folder: Path) -> int:
    """With those that got no room."""
    return len(list(folder.glob("process-*")))
