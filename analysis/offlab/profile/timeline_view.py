"""The timeline on a profile's page: a lane for each thread and each stream, drawn in SVG."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple
from xml.etree.ElementTree import Element

from offlab.profile.log import Kind
from offlab.profile.schema import Process, Profile
from offlab.profile.timeline import Span
from offlab.records.selection import group
from offlab.report.document import Html, Page, Paragraph, element
from offlab.words import duration

COLUMNS = 1000  # spans that share a column are drawn as one
MOST_LANES = 24
CLOSE_UP = 60  # spans
COLOUR_OF_KIND = {  # classes of the page's style
    Kind.CALL: "runtime",
    Kind.LAUNCH: "kernels",
    Kind.FALLBACK: "fallback",
    Kind.UPLOAD: "upload",
    Kind.DOWNLOAD: "download",
    Kind.EXCHANGE: "copies",
    Kind.ALLOCATION: "allocation",
    Kind.RELEASE: "allocation",
}
LEGEND = {
    "kernels": "kernel",
    "upload": "upload",
    "download": "download",
    "allocation": "allocate or free",
    "runtime": "otherwise in a construct",
    "fallback": "region on the host",
}


class Bar(NamedTuple):
    left: float
    right: float
    colour: str
    title: str
    height: float = 1


def legend(labels: Iterable[tuple[str, str]]) -> Html:
    """From pairs of a colour and its meaning."""
    keys = (element("span", element("i", css=colour), text) for colour, text in labels)
    return Html(element("p", *keys, css="legend"))


def _bars(spans: list[Span], start: float, end: float) -> list[Bar]:
    """Where several meet in a column, the longest is shown, as high as they fill it."""
    scale = COLUMNS / (end - start)
    wide = []
    columns: dict[int, dict[tuple[str, str], float]] = defaultdict(lambda: defaultdict(float))
    for span in spans:
        left, right = max(span.start - start, 0) * scale, (min(span.end, end) - start) * scale
        colour = COLOUR_OF_KIND[span.kind]
        if right - left >= 1:
            title = f"{span.label}: {duration(span.end - span.start)}"
            wide.append(Bar(left, right, colour, title))
        elif span.kind != Kind.CALL:
            columns[int(left)][colour, span.label] += right - left
    narrow = []
    for left, widths in columns.items():
        height = min(max(sum(widths.values()), 0.2), 1)
        narrow.append(Bar(left, left + 1, *max(widths, key=widths.__getitem__), height))
    return sorted([*wide, *narrow], key=lambda bar: bar.colour != "runtime")


def _lane(bars: list[Bar]) -> Element:
    rectangles = (
        element(
            "rect", element("title", bar.title), css=bar.colour, x=f"{bar.left:.1f}",
            width=f"{bar.right - bar.left:.1f}", y=f"{1 - bar.height:.2f}",
            height=f"{bar.height:.2f}",
        )
        for bar in bars
    )  # fmt: skip
    box = f"0 0 {COLUMNS} 1"
    return element("svg", *rectangles, viewBox=box, preserveAspectRatio="none", role="img")


def _lane_name(processes: list[Process], index: int, lane: str) -> str:
    if len(processes) == 1:
        return lane
    process = processes[index]
    return f"rank {process.rank}: {lane}" if process.rank else f"pid {process.pid}: {lane}"


def _view(profile: Profile, spans: list[Span], start: float, end: float) -> Iterator[Page]:
    visible = (span for span in spans if span.end >= start and span.start <= end)
    lanes = group(visible, lambda span: (span.process, span.on_device, span.lane))
    cells = []
    for (process, _, name), members in sorted(lanes.items())[:MOST_LANES]:
        cells.append(element("span", _lane_name(profile.processes, process, name)))
        cells.append(_lane(_bars(members, start, end)))
    ticks = (element("span", duration((end - start) * step / 4)) for step in range(5))
    yield Html(element("div", *cells, element("div", *ticks, css="ticks"), css="lanes"))
    if len(lanes) > MOST_LANES:
        yield Paragraph(f"{len(lanes) - MOST_LANES:,} more lanes are in trace.json.")


def blocks(profile: Profile, spans: list[Span]) -> Iterator[Page]:
    yield legend(LEGEND.items())
    start, end = min(span.start for span in spans), max(span.end for span in spans)
    if end > start:
        yield Paragraph(f"From the first construct, {duration(start)} into the run.")
        yield from _view(profile, spans, start, end)
    first = [span for span in spans if span.process == spans[0].process]
    if len(first) > 3 * CLOSE_UP:
        middle = first[len(first) // 2 :][:CLOSE_UP]
        yield Paragraph(f"A close-up, {duration(middle[0].start)} into the run.")
        yield from _view(profile, spans, middle[0].start, middle[-1].end)
    yield Paragraph(
        "A thread's lane shows its calls, which may wait for earlier work; a stream's shows what "
        "the GPU did. Point at a bar for its name. To zoom, open trace.json in Perfetto."
    )
