"""A program's profile as one HTML page that needs no other file."""

import io
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import Element

from offlab import installation
from offlab.profile import timeline_view, wording
from offlab.profile.places import SourceFolders, source_lines
from offlab.profile.schema import Profile
from offlab.profile.timeline import Span
from offlab.report import webpage
from offlab.report.document import Heading, Html, Image, Page, Paragraph, element, markdown
from offlab.words import counted, duration, quantity

LINES_BEFORE, LINES_AFTER = 2, 5  # of a construct
MOST_LINES = 2000
MOVED = {"to": "uploaded", "from": "downloaded"}
STYLE = """
body { print-color-adjust: exact; }
.kernels { --tint: #009E73; } .copies, .upload { --tint: #0072B2; } .download { --tint: #56B4E9; }
.allocation { --tint: #E69F00; } .runtime { --tint: #999; } .fallback { --tint: #D55E00; }
.host { --tint: #CC79A7; } .start_up { --tint: #ddd; } .profiler { --tint: #333; }
i, rect { background: var(--tint); fill: var(--tint); shape-rendering: crispEdges; }
.shares { display: flex; height: 2em; margin-top: .8em; }
.legend span { display: inline-block; margin-right: 1.2em; font-size: .87em; }
.legend i { display: inline-block; width: .8em; height: .8em; margin-right: .3em; }
.lanes { display: grid; grid-template-columns: max-content minmax(0, 1fr); gap: 3px .8em;
         font-size: .8em; }
.lanes svg { width: 100%; height: 1.6em; background: #f6f6f6; }
.ticks { grid-column: 2; display: flex; justify-content: space-between; color: #555; }
.source td { border: 0; padding: 0 .7em; font-family: monospace; white-space: pre; }
.source td:first-child { color: #777; text-align: right; }
.source .gap td { border-top: 1px dashed #bbb; }
.source .measured, .source .remark { background: #fff6df; }
.source .remark td { font-family: inherit; color: #8a4b00; white-space: normal; }
"""


class Source(NamedTuple):
    anchor: str
    lines: Sequence[str] | None  # None if the file was not found
    remarks: dict[int, list[str]]  # by line


def _sources(profile: Profile, folders: SourceFolders) -> dict[str, Source]:
    remarks: dict[str, dict[int, list[str]]] = defaultdict(lambda: defaultdict(list))
    for region in profile.regions:
        if region.file and region.line:
            launches = counted(region.launches, "launch")
            remarks[region.file][region.line].append(f"{launches}, {duration(region.seconds)}")
    for copy in profile.transfers:
        if copy.file and copy.line:
            moved = f"{quantity(copy.bytes, 'B')} {MOVED[copy.direction]}"
            remark = f"{copy.variable}: {moved}, {duration(copy.seconds)}"
            remarks[copy.file][copy.line].append(remark)
    sources = {}
    for index, file in enumerate(remarks):
        regions = [region for region in profile.regions if region.file == file]
        kernels = [region.name for region in regions if region.name]
        directives = [r.line for r in regions if r.line] or list(remarks[file])
        lines = source_lines(file, folders, kernels, directives)
        sources[file] = Source(f"line-{index}", lines, remarks[file])
    return sources


def _listing(source: Source, lines: Sequence[str]) -> Iterator[Element]:
    near = {
        n for line in source.remarks for n in range(line - LINES_BEFORE, line + LINES_AFTER + 1)
    }
    for number in sorted(n for n in near if 0 < n <= len(lines))[:MOST_LINES]:
        remarks = source.remarks.get(number)
        css = "measured" if remarks else "" if number - 1 in near else "gap"
        cells = element("td", str(number)), element("td", lines[number - 1].rstrip()[:300])
        yield element("tr", *cells, css=css, id=f"{source.anchor}-{number}")
        if remarks:
            yield element("tr", element("td"), element("td", " · ".join(remarks)), css="remark")


def _source_files(sources: dict[str, Source]) -> Iterator[Page]:
    for file, source in sources.items():
        yield Heading(3, file)
        if source.lines:
            yield Html(element("table", *_listing(source, source.lines), css="source"))
        else:
            missing = "Not found, or several files have this name. Give its folder with `--source`."
            yield Paragraph(missing, has_code=True)


def _overview(profile: Profile) -> Iterator[Page]:
    parts = wording.parts(profile)
    shares = (element("i", css=key, style=f"flex: {share:.4f}") for key, _, share in parts)
    yield Heading(1, wording.headline(profile))
    yield Html(element("div", *shares, css="shares"))
    yield timeline_view.legend((key, f"{wording.PARTS[key]} {duration(s)}") for key, s, _ in parts)
    yield from (Paragraph(note, has_code=True) for note in profile.notes)


def _findings(profile: Profile, sources: dict[str, Source]) -> Iterator[Page]:
    findings = wording.shown_findings(profile)
    for number, finding in enumerate(findings, 1):
        yield Heading(3, f"{number}. {wording.finding_title(finding, profile)}")
        yield from (Paragraph(text, has_code=True) for text in (finding.evidence, finding.advice))
        if (source := sources.get(finding.file or "")) and source.lines:
            link = element("a", "Show the source", href=f"#{source.anchor}-{finding.line}")
            yield Html(element("p", link))
        if finding.example and finding.example_source:
            cure = (installation.SOURCE / finding.example_source).resolve().as_uri()
            link = element("a", finding.example_source, href=cure)
            yield Paragraph(wording.example_text(finding) or "", has_code=True)
            yield Html(element("p", link))
    yield from map(Paragraph, wording.closing(profile))


def _regions(profile: Profile) -> Iterator[Page]:
    if profile.regions:
        yield wording.regions_table(profile.regions)
    for region, text in wording.counted_regions(profile):
        yield Paragraph(text, lead=wording.where(region))
    if any(point.flop_rate and point.byte_rate for point in profile.roofline):
        from offlab.profile import roofline  # matplotlib is slow to load

        png = io.BytesIO()
        roofline.counted_roofline_figure(profile).savefig(png, format="png")
        caption = "The regions under the card's measured roofs."
        yield Image(webpage.data_url(png.getvalue()), caption, pdf=None)


def page(profile: Profile, spans: list[Span], folders: SourceFolders) -> str:
    sources, variables = _sources(profile, folders), wording.variables_table(profile)
    sections: dict[str, list[Page]] = {
        "What to change": list(_findings(profile, sources)),
        "Timeline": list(timeline_view.blocks(profile, spans)) if spans else [],
        "Regions": list(_regions(profile)),
        "Variables": [variables] if variables.rows else [],
        "Source": list(_source_files(sources)),
    }
    blocks = list(_overview(profile))
    for title, body in sections.items():
        if body:
            blocks += [Heading(2, title), *body]
    return webpage.render(markdown(blocks), f"Profile of {profile.command[0]}", Path(), STYLE)
