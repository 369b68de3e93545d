"""The section on ceilings and rooflines. `offlab roofline` prints it for every variant."""

import math
from collections.abc import Iterator

from offlab.figures.axes import MOST_PANELS
from offlab.figures.roofline import gains_figure, roofline_figure
from offlab.model.placement import Placement
from offlab.model.roofs import Roofs, roof_label, roofs_for
from offlab.records import Passed
from offlab.records.machines import Machine
from offlab.records.points import Point
from offlab.report.document import Block, Bullets, Paragraph, Picture, Table
from offlab.report.ladders import Ladder, ladder, on_strongest_device
from offlab.report.results import Results
from offlab.report.tables import Entry, side_by_side
from offlab.words import (
    NOTHING,
    SAMPLED,
    SAMPLED_LEGEND,
    counted,
    duration,
    percent,
    size_text,
    three_digits,
)


def _column(roofs: Roofs) -> str:
    if roofs.kind != "host":
        return "GPU" if roofs.kind == "gpu" else "emulated GPU"
    if roofs.threads == roofs.units != 1:
        return "whole CPU"
    return f"CPU, {counted(roofs.threads or 0, 'thread')}"


def ceilings_table(results: Results) -> Block:
    devices = [roofs for found in results.roofs.values() for roofs in found]
    columns = list(dict.fromkeys(map(_column, devices)))
    entries: list[Entry] = []
    for name in dict.fromkeys(name for roofs in devices for name in roofs.ceilings):
        for machine, found in results.roofs.items():
            values = {_column(roofs): roofs.ceilings.get(name) for roofs in found}
            if any(values.values()):
                cells = [str(values.get(column) or NOTHING) for column in columns]
                entries.append(((roof_label(name),), machine, cells))
    return side_by_side(["ceiling"], columns, entries)


def what_limits(name: str, placed: Placement) -> Paragraph:
    lead = f"What limits {name}, at size {size_text(placed.record.size or 1)}:"
    return Paragraph(placed.advice, lead, has_code=True)


def placement_blocks(points: list[Placement]) -> Iterator[Block]:
    rows = [
        [
            point.label,
            f"{point.record.size:,}",
            duration(point.record.seconds) + (SAMPLED if point.record.sampled else ""),
            three_digits(point.intensity),
            point.ceiling.label,
            NOTHING if point.ceiling.unreliable else percent(point.share),
            "UNEXPLAINED" if point.unexplained else point.bound,
        ]
        for point in points
    ]
    integers = any(p.intensity and _counts_integers(p.record) for p in points)
    intensity = "op/byte" if integers else "flop/byte"
    yield Table(["point", "size", "time", intensity, "roof", "share", "bound"], rows)
    if any(point.record.sampled for point in points):
        yield Paragraph(SAMPLED_LEGEND)
    yield Bullets([what_limits(point.label, point) for point in points])


def roofline_pictures(
    variants: list[Placement], functions: list[Placement], roofs: Roofs
) -> Iterator[Picture]:
    yield Picture(f"roofline-{roofs.slug}", roofs.title, roofline_figure(variants, roofs))
    if functions:
        figure = roofline_figure(functions, roofs, "Roofline by function")
        yield Picture(f"functions-{roofs.slug}", roofs.title, figure)


def _counts_integers(record: Passed) -> bool:
    precision, _ = record.arithmetic
    return str(precision).startswith("i")


def _naive_and_best(results: Results, points: list[Point]) -> list[Placement]:
    in_flops = [point for point in points if not _counts_integers(point.record)]
    if not in_flops:
        return []
    found = ladder(results, in_flops)
    ends = dict.fromkeys(filter(None, (found.naive, found.best)))
    placed = [each for each in map(results.placement, ends) if each]
    drawable = found.share and all(0 < each.intensity < math.inf for each in placed)
    return placed if drawable else []


def _rooflines(results: Results, ladders: list[Ladder]) -> Iterator[Block]:
    strongest = on_strongest_device(ladders) or ladders
    first = strongest[0].best
    here = (each for each in strongest if each.best.place == first.place)
    ends = {
        results.name(each.case): found
        for each in here
        if (found := _naive_and_best(results, each.points))
    }
    if ends and (roofs := roofs_for(first.record, results.roofs[first.machine])):
        caption = (
            f"The roofline of {roofs.title}. Each line runs from a workload's naive variant "
            "(hollow) to its best. Variants that compute in integers are not drawn; "
            "“offlab roofline” draws every variant on every device."
        )
        name = f"roofline-{first.machine.name}-{_column(roofs)}"
        yield Picture(name, caption, gains_figure(ends, roofs))


def roofs_section(results: Results, machines: dict[Machine, list[Ladder]]) -> Iterator[Block]:
    if any(results.roofs.values()):
        yield Paragraph("What each device delivered to the kernels of “offbench ceilings”.")
        yield ceilings_table(results)
        for ladders in list(machines.values())[:MOST_PANELS]:
            yield from _rooflines(results, ladders)
