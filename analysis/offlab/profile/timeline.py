"""The events of every process on one clock, and those as a trace for Perfetto."""

import json
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple, TextIO

from offlab.profile.costs import Costs
from offlab.profile.log import NANOSECOND, Kind, Log, Tally
from offlab.profile.places import place_of
from offlab.profile.summary import Costed
from offlab.words import place_text

MOST_SPANS = 150_000  # of all processes together


class Span(NamedTuple):
    process: int  # its index
    lane: str
    kind: Kind
    label: str
    start: float  # seconds since the first process started
    end: float
    on_device: bool


def _label(tally: Tally, costs: Costs, kind: Kind) -> str:
    place = place_text(*place_of(tally))
    if kind in (Kind.CALL, Kind.LAUNCH, Kind.FALLBACK):
        what = {Kind.LAUNCH: "kernel", Kind.FALLBACK: "on the host"}.get(kind)
        return f"{what or ('target' if tally.kernel else 'target data')} {place}"
    what = {Kind.ALLOCATION: "allocate", Kind.RELEASE: "free", Kind.EXCHANGE: "copy"}.get(kind)
    return f"{what or kind.name.lower()} {Costed(tally, costs).variable}, {place}"


def _spans_of(log: Log, index: int, origin: int) -> Iterator[Span]:
    """A GPU's stream has a lane of its own. An emulated device works in the host's thread."""
    costs, shift = Costs(log), log.header.epoch - origin
    labels: dict[tuple[int, int], str] = {}
    lanes: dict[tuple[int, int, int], str] = {}
    for event in log.events():
        tally, kind = log.tallies[event.tally], Kind(event.kind)
        if (event.tally, kind) not in labels:
            labels[event.tally, kind] = _label(tally, costs, kind)
        where = (event.thread, 0, 0) if event.thread else (0, tally.device, event.stream)
        if where not in lanes:
            thread = "main thread" if event.thread == log.header.pid else f"thread {event.thread}"
            lanes[where] = thread if event.thread else f"device {where[1]}, stream {event.stream}"
        start, end = ((time + shift) * NANOSECOND for time in (event.start, event.end))
        yield Span(
            index, lanes[where], kind, labels[event.tally, kind], start, end, not event.thread
        )


def spans(logs: list[Log]) -> list[Span]:
    origin = min((log.header.started + log.header.epoch for log in logs), default=0)
    share = MOST_SPANS // (len(logs) or 1)
    found: list[Span] = []
    for index, log in enumerate(logs):
        found += islice(sorted(_spans_of(log, index, origin), key=_in_order), share)
    return found


def _in_order(span: Span) -> tuple[float, float]:
    """A construct comes before what happens in it."""
    return span.start, -span.end


def process_name(log: Log) -> str:
    header = log.header
    rank = f", rank {header.rank}" if header.rank else ""
    return f"{header.program}{rank} ({header.host}, pid {header.pid})"


def _trace_events(logs: list[Log], found: list[Span]) -> Iterator[dict[str, object]]:
    def name(what: str, process: int, lane: int, text: str) -> dict[str, object]:
        return {"ph": "M", "name": what, "pid": process + 1, "tid": lane, "args": {"name": text}}

    yield from (name("process_name", index, 0, process_name(log)) for index, log in enumerate(logs))
    lanes = dict.fromkeys((span.process, span.lane) for span in found)
    numbers = {lane: number for number, lane in enumerate(sorted(lanes), len(logs) + 1)}
    yield from (name("thread_name", lane[0], number, lane[1]) for lane, number in numbers.items())
    for span in found:
        yield {
            "ph": "X", "name": span.label, "cat": span.kind.name.lower(), "pid": span.process + 1,
            "tid": numbers[span.process, span.lane], "ts": round(span.start * 1e6, 3),
            "dur": round((span.end - span.start) * 1e6, 3),
        }  # fmt: skip


def write_trace(file: TextIO, logs: list[Log], found: list[Span]) -> None:
    """In Chrome's trace format, an event at a time."""
    file.write('{"displayTimeUnit":"ns","traceEvents":[')
    for number, event in enumerate(_trace_events(logs, found)):
        if number:
            file.write(",\n")
        file.write(json.dumps(event, separators=(",", ":")))
    file.write("]}\n")
