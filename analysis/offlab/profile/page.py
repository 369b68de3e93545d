"""A program's profile as one HTML page that needs no other file."""

import base64
import io
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import jinja2

from offlab.profile import wording as summary
from offlab.profile.log import Kind
from offlab.profile.places import source_lines
from offlab.profile.schema import Profile
from offlab.profile.timeline import Span
from offlab.words import counted, duration, quantity

COLUMNS = 1000  # of the timeline: spans that share one are drawn as one
MOST_LANES = 24
CLOSE_UP = 60  # spans
CONTEXT = 2, 5  # lines before and after a construct
MOST_LINES = 2000
PART_OF_KIND = {
    Kind.CALL: "runtime",
    Kind.LAUNCH: "kernels",
    Kind.FALLBACK: "fallback",
    Kind.UPLOAD: "upload",
    Kind.DOWNLOAD: "download",
    Kind.EXCHANGE: "copies",
    Kind.ALLOCATION: "allocation",
    Kind.RELEASE: "allocation",
}


class Bar(NamedTuple):
    left: float
    right: float
    part: str
    title: str
    height: float = 1


class View(NamedTuple):
    caption: str
    lanes: dict[str, list[Bar]]
    ticks: list[str]


class Line(NamedTuple):
    number: int
    text: str
    remarks: list[str]
    after_gap: bool


def _bars(spans: list[Span], start: float, end: float) -> list[Bar]:
    """Where several meet in a column, the longest is shown, as high as they fill it."""
    scale = COLUMNS / (end - start)
    wide = []
    columns: dict[int, dict[tuple[str, str], float]] = defaultdict(lambda: defaultdict(float))
    for span in spans:
        left, right = max(span.start - start, 0) * scale, (min(span.end, end) - start) * scale
        part = PART_OF_KIND[span.kind]
        if right - left >= 1:
            wide.append(Bar(left, right, part, f"{span.label}: {duration(span.end - span.start)}"))
        elif span.kind != Kind.CALL:
            columns[int(left)][part, span.label] += right - left
    narrow = (
        Bar(c, c + 1, *max(of, key=of.__getitem__), min(max(sum(of.values()), 0.2), 1))
        for c, of in columns.items()
    )
    return sorted([*wide, *narrow], key=lambda bar: bar.part != "runtime")


def _view(caption: str, spans: list[Span], start: float, end: float, names: list[str]) -> View:
    lanes = defaultdict(list)
    for span in spans:
        if span.end >= start and span.start <= end:
            lanes[span.process, span.on_device, span.lane].append(span)
    shown = sorted(lanes)[:MOST_LANES]
    caption += f" {len(lanes) - len(shown):,} more lanes are in trace.json." * (
        len(lanes) > MOST_LANES
    )
    bars = {f"{names[key[0]]}{key[2]}": _bars(lanes[key], start, end) for key in shown}
    return View(caption, bars, [duration((end - start) * step / 4) for step in range(5)])


def _views(profile: Profile, spans: list[Span]) -> Iterator[View]:
    several = len(profile.processes) > 1
    names = [
        (f"rank {each.rank}: " if each.rank else f"pid {each.pid}: ") * several
        for each in profile.processes
    ]
    start, end = min(span.start for span in spans), max(span.end for span in spans)
    if end > start:
        yield _view(
            f"From the first construct, {duration(start)} into the run.", spans, start, end, names
        )
    first = [span for span in spans if span.process == spans[0].process]
    if len(first) > 3 * CLOSE_UP:
        middle = first[len(first) // 2 :][:CLOSE_UP]
        start, end = middle[0].start, middle[-1].end
        yield _view(f"A close-up, {duration(start)} into the run.", spans, start, end, names)


def _remarks(profile: Profile) -> dict[str, dict[int, list[str]]]:
    """For each file and line."""
    found: dict[str, dict[int, list[str]]] = defaultdict(lambda: defaultdict(list))
    for region in profile.regions:
        if region.file and region.line:
            launches = counted(region.launches, "launch")
            found[region.file][region.line].append(f"{launches}, {duration(region.seconds)}")
    for copy in profile.transfers:
        if copy.file and copy.line:
            way = f"{copy.variable} {copy.direction} the device"
            remark = f"{way}: {quantity(copy.bytes, 'B')}, {duration(copy.seconds)}"
            found[copy.file][copy.line].append(remark)
    return found


def _excerpts(text: list[str], remarks: dict[int, list[str]]) -> list[Line]:
    near = {n for line in remarks for n in range(line - CONTEXT[0], line + CONTEXT[1] + 1)}
    numbers = sorted(n for n in near if 0 < n <= len(text))[:MOST_LINES]
    return [
        Line(n, text[n - 1].rstrip()[:300], remarks.get(n, []), n - 1 not in near) for n in numbers
    ]


def _roofline(profile: Profile) -> str | None:
    if not any(point.flop_rate and point.byte_rate for point in profile.roofline):
        return None
    from offlab.profile.roofline import (
        counted_roofline_figure,
    )  # matplotlib is slow to load

    png = io.BytesIO()
    counted_roofline_figure(profile).savefig(png, format="png")
    return base64.b64encode(png.getvalue()).decode()


def page(profile: Profile, spans: list[Span], folders: Sequence[Path]) -> str:
    """`folders` are searched for the source files."""
    sources = {
        file: _excerpts(text, remarks) if (text := source_lines(file, folders)) else None
        for file, remarks in _remarks(profile).items()
    }
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("offlab.profile", "."), autoescape=True, trim_blocks=True
    )
    return templates.get_template("profile.html.j2").render(
        profile=profile, summary=summary, duration=duration, sources=sources, columns=COLUMNS,
        views=list(_views(profile, spans)) if spans else [], roofline=_roofline(profile),
    )  # fmt: skip
