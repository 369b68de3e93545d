"""The sentences and tables of a program's profile, which the terminal and the page both show."""

import shlex
import textwrap
from collections.abc import Iterable, Iterator

from tabulate import tabulate

from offlab.model import evidence
from offlab.profile.places import UNNAMED
from offlab.profile.schema import Finding, Located, Profile, Transfer
from offlab.records.kernels import Kernel
from offlab.records.selection import group
from offlab.report.document import Table
from offlab.words import NOTHING, duration, listed, percent, place_text, printable, quantity

PARTS = {
    "kernels": "kernels",
    "copies": "copies",
    "allocation": "allocation",
    "runtime": "launching and waiting",
    "fallback": "regions on the host",
    "host": "host code",
    "start_up": "start-up",
    "profiler": "the profiler",
}
MOST_ROWS, MOST_FINDINGS, WIDTH = 8, 5, 100


def where(found: Located | Kernel) -> str:
    return place_text(found.file, found.line, found.function)


def headline(profile: Profile) -> str:
    command = textwrap.shorten(printable(shlex.join(profile.command)), 200, placeholder=" …")
    if not profile.processes:
        return command
    return f"{command}: {duration(profile.seconds)} on {listed(profile.devices) or 'the host'}"


def parts(profile: Profile) -> list[tuple[str, float, float]]:
    """Each one's key, seconds and share of the run, from the longest."""
    longest_first = sorted(profile.time.items(), key=lambda part: -part[1])
    return [(key, s, s / profile.seconds) for key, s in longest_first if s > profile.seconds / 200]


def _without_empty_columns(header: list[str], rows: list[list[str]]) -> Table:
    kept = [c for c in range(len(header)) if any(row[c] != NOTHING for row in rows)]
    cells = [[printable(row[c]) for c in kept] for row in rows]
    return Table([header[c] for c in kept], cells, most_rows=len(rows))


def _shape(region: Kernel) -> str:
    if not (region.teams or region.threads):
        return NOTHING
    varied = region.fewest_teams not in (None, region.teams)
    teams, threads = (f"{n:,}" if n else "default" for n in (region.teams, region.threads))
    return f"≤{teams} × {threads}" if varied else f"{teams} × {threads}"


def bytes_text(size: int | None) -> str:
    return NOTHING if size is None else quantity(size, "B") if size > 999 else f"{size} B"


def regions_table(regions: Iterable[Kernel]) -> Table:
    header = ["region", "launches", "time", "each", "teams × threads", "mode"]
    header += ["registers", "local", "shared", "occupancy"]
    rows = [
        [
            where(region),
            f"{region.launches:,}",
            duration(region.seconds or None),
            duration(region.seconds / region.launches or None),
            _shape(region),
            "on the host" if region.on_host else region.mode or NOTHING,
            str(region.registers or NOTHING),
            bytes_text(region.local_bytes),
            bytes_text(region.shared_bytes),
            percent(region.occupancy),
        ]
        for region in regions
    ]
    return _without_empty_columns(header, rows)


def variables_table(profile: Profile) -> Table:
    def crossed(copies: list[Transfer], direction: str) -> str:
        these = [each for each in copies if each.direction == direction]
        count, size = sum(each.count for each in these), sum(each.bytes for each in these)
        return f"{bytes_text(size)} in {count:,}" if these else NOTHING

    def row(members: list[Transfer], allocations: int, seconds: float) -> list[str]:
        return [
            crossed(members, "to"),
            crossed(members, "from"),
            f"{allocations:,}",
            duration(seconds),
        ]

    # Without its name, a variable is known only by its place.
    named = group(
        (*profile.transfers, *profile.allocations),
        lambda each: (
            each.variable
            if each.section or each.variable == UNNAMED
            else f"{each.variable}, {where(each)}"
        ),
    )
    rows = []
    for name, members in sorted(named.items(), key=lambda pair: -sum(m.seconds for m in pair[1])):
        copies = [each for each in members if isinstance(each, Transfer)]
        allocations = sum(each.count for each in members if not isinstance(each, Transfer))
        rows.append([name, *row(copies, allocations, sum(each.seconds for each in members))])
    return _without_empty_columns(
        ["variable", "to device", "from device", "allocations", "time"], rows
    )


def counted_regions(profile: Profile) -> Iterator[tuple[Kernel, str]]:
    placed = {point.region: (point.roof, point.share) for point in profile.roofline}
    for index, region in enumerate(profile.regions):
        if region.counters:
            yield region, evidence.what_was_counted(region.counters, placed.get(index))


def shown_findings(profile: Profile) -> list[Finding]:
    return [finding for finding in profile.findings if not finding.part_of]


def closing(profile: Profile) -> list[str]:
    """What follows the findings, or stands in their place."""
    is_sound = profile.regions and not (profile.findings or profile.unexplained or profile.status)
    return ["No findings."] if is_sound else profile.unexplained


def finding_title(finding: Finding, profile: Profile) -> str:
    title = f"{finding.kind.replace('_', ' ')} at {where(finding)}"
    if not finding.seconds_saved:
        return title
    saving = (
        f"{duration(finding.seconds_saved)}, {percent(finding.seconds_saved / profile.seconds)}"
    )
    return f"{title}: saves {'at most' if finding.at_most else 'about'} {saving} of the run"


def example_text(finding: Finding) -> str | None:
    return finding.example and f"To see the cure at work: `{finding.example}`"


def wrapped(text: str, indent: str = "") -> str:
    """A directive stays on one line, to be copied."""
    pieces = printable(text).split("`")
    pieces[1::2] = (piece.replace(" ", "\0") for piece in pieces[1::2])
    lines = textwrap.fill(
        "`".join(pieces), WIDTH, initial_indent=indent, subsequent_indent=indent,
        break_long_words=False, break_on_hyphens=False,
    )  # fmt: skip
    return lines.replace("\0", " ")


def table_text(table: Table) -> str:
    sides = ["left", *["right"] * (len(table.header) - 1)]
    text = tabulate(table.rows[:MOST_ROWS], table.header, disable_numparse=True, colalign=sides)
    left = len(table.rows) - MOST_ROWS
    return f"{text}\nand {left:,} more" if left > 0 else text


def _paragraphs(profile: Profile) -> Iterator[str]:
    shares = (f"{PARTS[key]} {duration(s)} ({percent(share)})" for key, s, share in parts(profile))
    yield f"offlab profile of {headline(profile)}\n{wrapped(', '.join(shares))}".strip()
    yield from (
        table_text(t) for t in (regions_table(profile.regions), variables_table(profile)) if t.rows
    )
    for region, text in list(counted_regions(profile))[:MOST_ROWS]:
        yield wrapped(f"{where(region)}: {text}")
    findings = shown_findings(profile)
    for number, finding in enumerate(findings[:MOST_FINDINGS], 1):
        texts = finding.evidence, finding.advice, example_text(finding)
        body = (wrapped(text, "   ") for text in texts if text)
        yield "\n".join([f"{number}. {printable(finding_title(finding, profile))}", *body])
    if len(findings) > MOST_FINDINGS:
        yield f"The page has {len(findings) - MOST_FINDINGS:,} more."
    yield from map(wrapped, closing(profile))
    if profile.notes:
        yield "\n".join(map(wrapped, profile.notes))


def terminal_text(profile: Profile) -> str:
    return "\n\n".join(_paragraphs(profile))
