"""The report, in reading order: the answer, the workloads, and then what folds away."""

from collections import Counter
from collections.abc import Collection, Iterator

from offlab.figures.peers import drawn_rows, peers_figure
from offlab.records.machines import Machine
from offlab.records.peer_rows import peer
from offlab.records.points import Point
from offlab.records.selection import group, newest
from offlab.report import peers
from offlab.report.document import Block, Contents, Heading, Paragraph, Picture, folded
from offlab.report.findings import Finding
from offlab.report.findings.blocks import best_block
from offlab.report.findings.break_even import break_even
from offlab.report.findings.cards import cards
from offlab.report.findings.compilers import compilers
from offlab.report.findings.conflicts import bank_conflicts
from offlab.report.findings.hotspot import hotspot, task_overlap
from offlab.report.findings.movement import data_movement
from offlab.report.findings.speed_up import speed_up
from offlab.report.findings.tuning import most_left, tuning
from offlab.report.first_screen import finding_line, first_screen, headlines, other_machines
from offlab.report.functions_section import functions_section
from offlab.report.health import NO_REFERENCE, Reference
from offlab.report.kernels_section import kernels_section
from offlab.report.ladders import Ladder, leading
from offlab.report.pieces_section import overlap, pieces_section
from offlab.report.ranking import ranking_section
from offlab.report.results import Results
from offlab.report.roofs_section import roofs_section
from offlab.report.setup_sections import left_out_section, methods_section, setup_section
from offlab.report.workload_section import workload_section
from offlab.words import SAMPLED, counted, listed

TITLE = "offbench results"
# The first three that matter lead the report: faults, then choices by how much they usually cost.
FINDERS = (
    cards,
    peers.against_peers,
    compilers,
    data_movement,
    tuning,
    break_even,
    most_left,
    best_block,
    bank_conflicts,
    overlap,
    speed_up,
    hotspot,
    task_overlap,
)


def find(results: Results) -> list[Finding]:
    return [finding for finder in FINDERS if (finding := finder(results))]


def _of_earlier_builds(points: list[Point]) -> Iterator[Point]:
    """Those that no later build has measured again, though it has measured others."""
    programs = group(
        points, lambda p: (p.machine, p.record.device.kind, p.record.host.gpu, p.record.library)
    )
    for members in programs.values():
        if latest := newest(members, lambda point: None)[0].record.build.digest:
            yield from (point for point in members if point.record.build.digest != latest)


def _caveats(results: Results) -> Iterator[str]:
    def some(points: list[Point]) -> str:
        workloads = listed(point.case.workload for point in points)
        return f"{len(points):,} of {counted(len(results.points))} ({workloads})"

    if earlier := list(_of_earlier_builds(results.points)):
        yield f"Measured with an earlier build than the rest, and not since: {some(earlier)}."
    if throttled := [point for point in results.points if point.record.telemetry.throttled]:
        reasons = listed(each for point in throttled for each in point.record.telemetry.throttled)
        yield f"The card was throttled ({reasons}) at {some(throttled)}."
    if sampled := [point for point in results.points if point.record.sampled]:
        yield f"Only samples of the results were checked at {some(sampled)}; {SAMPLED} marks them."


def overview(results: Results) -> str:
    statuses = Counter(record.status for record in [*results.records, *results.from_files])
    text = (
        f"Made from {counted(statuses.total(), 'record')}: {statuses['pass']:,} passed, "
        f"{statuses['fail']:,} failed and {statuses['skipped']:,} skipped. {results.outdated}"
    ).strip()
    if not results.machines:
        return (
            text if statuses["pass"] else f"{text} With no pass there are no figures or findings."
        )
    names = dict.fromkeys(
        f"{machine.gpu} with {machine.cpu}"
        if machine.gpu and machine.cpu
        else machine.gpu or machine.cpu
        for machine in results.machines
    )
    text += f" Measured on {'; '.join(names)}."
    if not any(machine.gpu for machine in results.machines):
        text += " No GPU was used: every time here is a CPU's."
    return " ".join([text, *_caveats(results)])


def _evidence(finding: Finding) -> Iterator[Block]:
    if finding.table:
        yield from (Paragraph(finding.legend), finding.table)
    if finding.picture:
        yield finding.picture


def _findings_section(findings: list[Finding]) -> Iterator[Block]:
    """A headline is not said again."""
    said = headlines(findings)
    rest = [each for each in findings if each not in said or each.table or each.picture]
    if rest:
        yield Heading(2, "Findings")
    for finding in rest:
        if finding not in said and finding.summary:
            yield finding_line(finding)
        yield from folded(f"{finding.title}, in full", _evidence(finding))


def _peer_tables(points: list[Point], drawn: list[Point]) -> Iterator[Block]:
    if drawn:
        yield from (Paragraph(peers.LEGEND), peers.detail_table(drawn))
    if rest := [point for point in points if point not in drawn]:
        if drawn:
            yield Paragraph("Smaller sizes, parts of a run, and ceilings:")
        yield peers.full_table(rest)
    if sampled := dict.fromkeys(peer(point).row for point in points if point.mark):
        rows = "; ".join(sampled)
        yield Paragraph(f"{SAMPLED} Of our timed results, only samples were checked in: {rows}.")


def _peers_section(results: Results) -> Iterator[Block]:
    """The strongest kind of device gets the figure."""
    if results.peers:
        yield Heading(2, "Against the peers")
    for index, (kind, points) in enumerate(peers.by_kind(results).items()):
        drawn = [] if index else [p for each in drawn_rows(points).values() for p in each]
        if drawn:
            name = "peers" if kind == "GPU" else f"peers-{kind}"
            yield Picture(name, f"Our speed over each peer's, on the {kind}.", peers_figure(points))
        yield from folded(f"Times and more rows, on the {kind}", _peer_tables(points, drawn))


def _what_was_run(results: Results, workloads: Collection[str]) -> str:
    studies = sorted({record.study for record in results.records if record.study})
    noun = "study" if len(studies) == 1 else "studies"
    origin = f", from the {noun} {listed(studies)}" if studies else ""
    return (
        f"These records cover {counted(len(workloads), 'workload')}{origin}. "
        "Each has variants that compute the same result, and each variant adds one technique, so a "
        "table shows what that technique is worth. A gain is the speed over that of the row above. "
        "Every variant has its best block (threads in a team), and its name links to its source."
    )


def _workloads_section(results: Results, machines: dict[Machine, list[Ladder]]) -> Iterator[Block]:
    """Each is shown on the first machine that ran it."""
    shown: dict[str, list[Ladder]] = {}
    for ladders in machines.values():
        shown = group(ladders, lambda ladder: ladder.case.workload) | shown
    if shown:
        yield Heading(2, "Workloads")
        yield Paragraph(_what_was_run(results, shown))
    for workload in sorted(shown):
        yield from workload_section(results, workload, shown[workload])


def _background(results: Results, machines: dict[Machine, list[Ladder]]) -> Iterator[Block]:
    yield Heading(2, "How it was measured")
    yield Paragraph(overview(results))
    yield from folded("Ceilings and rooflines", roofs_section(results, machines))
    yield from folded("What limits each kernel", kernels_section(results))
    yield from folded("Profiles and task graphs", functions_section(results))
    yield from folded("Set-up", setup_section(results))
    yield from folded("Methods", methods_section(results))
    if any(record.status == "fail" for record in results.records) or not results.machines:
        yield Heading(2, "Failed and skipped")
        yield from left_out_section(results)
    else:
        yield from folded("Skipped", left_out_section(results))


def blocks(
    results: Results, findings: list[Finding], title: str = TITLE, against: Reference = NO_REFERENCE
) -> Iterator[Block]:
    """Each figure is drawn as it is asked for, so that few are in memory at once."""
    machines = leading(results)
    yield Heading(1, title)
    yield from ranking_section(results)
    if results.from_files and machines:
        yield Heading(2, "The machine")
    yield from first_screen(results, next(iter(machines.values()), []), findings, against)
    yield Contents()
    yield from other_machines(results, machines, against)
    yield from _peers_section(results)
    yield from _workloads_section(results, machines)
    yield from _findings_section(findings)
    yield from pieces_section(results)
    yield from _background(results, machines)


def pieces_alone(results: Results) -> Iterator[Block]:
    yield from (Heading(1, "Past one GPU"), Paragraph(overview(results)))
    yield from _findings_section(list(filter(None, [overlap(results)])))
    yield from pieces_section(results)
    yield from folded("Set-up", setup_section(results))
