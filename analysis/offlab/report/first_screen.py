"""What a machine delivers, whether that is healthy, and the findings that matter most."""

from collections.abc import Iterator

from offlab.figures.axes import MOST_PANELS
from offlab.figures.shares import Row, shares_figure
from offlab.model.roofs import roofs_for
from offlab.records.machines import Machine, plain_name
from offlab.records.points import GPU, Point
from offlab.report import health
from offlab.report.document import Block, Bullets, Heading, Paragraph, Picture
from offlab.report.findings import Finding
from offlab.report.health import Reference
from offlab.report.ladders import YARDSTICKS, Ladder, on_strongest_device
from offlab.report.results import Results
from offlab.words import SAMPLED_LEGEND, counted, listed, quantity, size_text

HEADLINES = 3
DELIVERED = {"memory": "from memory", "f64": "in float64", "f32": "in float32"}


def headlines(findings: list[Finding]) -> list[Finding]:
    return [finding for finding in findings if finding.matters][:HEADLINES]


def finding_line(finding: Finding) -> Paragraph:
    return Paragraph(f"{finding.summary} {finding.advice}", f"{finding.title}.", has_code=True)


def _delivers(results: Results, point: Point) -> str:
    device = point.record.device
    details = [device.architecture, counted(device.cores, "core") if device.cores else None]
    if point.place != GPU:
        details = [counted(point.place.threads, "thread") if point.on_cpu else "an emulated GPU"]
    name = plain_name(device.name)
    if any(details):
        name += f" ({', '.join(filter(None, details))})"
    roofs = roofs_for(point.record, results.roofs[point.machine])
    ceilings = roofs.ceilings if roofs else {}
    rates = [f"{ceilings[key]} {words}" for key, words in DELIVERED.items() if key in ceilings]
    text = f"The {name} delivers {listed(rates)}." if rates else f"Measured on the {name}."
    return text if point.machine.gpu else f"{text} No GPU was used."


def verdict(results: Results, ladders: list[Ladder], against: Reference) -> Paragraph:
    strongest = on_strongest_device(ladders) or ladders
    word, evidence = health.verdict(results, strongest, against)
    return Paragraph(f"{evidence} {_delivers(results, strongest[0].best)}", word, has_code=True)


def _row(results: Results, ladder: Ladder, against: Reference) -> Row:
    best, placed = ladder.best, ladder.placement
    name = results.brief(best.case)
    rate = f"{quantity(best.rate, best.unit)}{best.mark} at size {size_text(best.size)}"
    if best.variant not in YARDSTICKS:
        rate += f" ({best.variant})"
    if placed and placed.contradicted:
        return Row(name, rate, f"the {placed.ceiling.label} ceiling is unreliable", None)
    if not (placed and ladder.share):
        limit = "works in shared memory: no measured limit" if placed else "no measured limit"
        return Row(name, rate, limit, None)
    limit = placed.ceiling.label + (", in cache" if placed.bound == "cache" else "")
    naive, other = ladder.naive, against.beside(best) if best.place == GPU else None
    return Row(
        name,
        rate,
        limit,
        ladder.share,
        ladder.share_at(ladder.tuned.rate) if ladder.tuned is not naive else None,
        ladder.share_at(naive.rate) if naive else None,
        ladder.share_at(best.work / other.seconds) if other else None,
    )


def picture(results: Results, ladders: list[Ladder], against: Reference) -> Iterator[Picture]:
    strongest = on_strongest_device(ladders)
    if any(ladder.share for ladder in strongest):
        rows = [_row(results, ladder, against) for ladder in strongest]
        rows.sort(key=lambda row: -(row.share or 0))
        machine, device = strongest[0].best.machine, strongest[0].best.record.device
        name = machine.name if device.kind == "gpu" else plain_name(device.name)
        figure = shares_figure(f"{name}: each workload's share of its limit", rows, against.name)
        caption = (
            "Speed as a share of the limit. That is the speed at which the best variant's "
            "bytes or operations would reach the ceiling measured here."
        )
        if any(ladder.best.mark for ladder in strongest):
            caption += f" {SAMPLED_LEGEND}"
        several = len(results.machines) > 1
        yield Picture(f"overview-{machine.name}" if several else "overview", caption, figure)


def first_screen(
    results: Results, ladders: list[Ladder], findings: list[Finding], against: Reference
) -> Iterator[Block]:
    if ladders:
        yield verdict(results, ladders, against)
        yield from picture(results, ladders, against)
    if chosen := headlines(findings):
        yield from (Heading(3, "What matters most"), Bullets(list(map(finding_line, chosen))))


def other_machines(
    results: Results, machines: dict[Machine, list[Ladder]], against: Reference
) -> Iterator[Block]:
    others = list(machines.values())[1:]
    if others:
        yield Heading(2, "The other machines")
    for index, ladders in enumerate(others):
        yield verdict(results, ladders, against)
        if index < MOST_PANELS:
            yield from picture(results, ladders, against)
