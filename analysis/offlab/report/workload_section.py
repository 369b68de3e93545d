"""What a workload is, what each technique bought and what limits it, from its records alone."""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from offlab.figures.sweeps import block_figure, size_figure
from offlab.model.placement import with_evidence
from offlab.model.roofs import roofs_for
from offlab.records.points import SEQUENTIAL, Case, Point
from offlab.records.selection import (
    at_shared_size,
    fastest,
    fastest_by,
    gain,
    group,
    largest_block_sweeps,
    resident,
    studied,
)
from offlab.report.descriptions import about
from offlab.report.document import Block, Heading, Paragraph, Picture, Table, folded
from offlab.report.findings import NOTABLE_FACTOR, blocks
from offlab.report.ladders import Ladder, on_each_device
from offlab.report.results import MOST_CASES, Results
from offlab.report.roofs_section import what_limits
from offlab.report.tables import Entry, side_by_side, without_empty_columns
from offlab.words import NOTHING, data_text, duration, quantity, size_text, times, value_text

BANDS = "Bands span the quartiles of the compute time."


def _rate(point: Point) -> str:
    rate, ran = quantity(point.rate, point.unit) + point.mark, point.record.fallback
    return f"{rate} (ran {ran})" if ran else rate


def _ladder_columns(results: Results, ladder: Ladder) -> tuple[list[str], dict[str, list[str]]]:
    """The header, and for each variant its rate and its gain over the variant before it."""
    variants = ladder.variants
    size = max(group(variants, lambda point: point.size).values(), key=len)[0].size
    cells = {
        p.variant: [_rate(p) + ("" if p.size == size else f" at size {size_text(p.size)}"), NOTHING]
        for p in variants
    }
    for before, point in pairwise(point for point in variants if point.size == size):
        cells[point.variant][1] = str(gain(point, over=before))
    best = ladder.best
    title = f"{results.title(best.case)}, size {size_text(size)}, {best.place.name}"
    title = best.with_copies(title + results.on(best.machine))
    return [title.removeprefix(best.case.workload).strip(", "), "gain"], cells


def variants_table(results: Results, ladders: list[Ladder]) -> Table:
    """Two columns for each form."""
    headers, columns = zip(*(_ladder_columns(results, ladder) for ladder in ladders), strict=True)
    described = {p.variant: about(p.record) for ladder in ladders for p in ladder.variants}
    rows = [
        [
            name,
            told.idea or NOTHING,
            *(c for each in columns for c in each.get(name, [NOTHING] * 2)),
        ]
        for name, told in sorted(described.items(), key=lambda pair: pair[1].order or 0)
    ]
    return without_empty_columns(
        ["variant", "technique", *(h for two in headers for h in two)], rows
    )


def _limit(results: Results, ladder: Ladder, several: bool) -> Paragraph | None:
    best = ladder.best
    roofs = roofs_for(best.record, results.roofs[best.machine])
    if not (ladder.placement and roofs) or best.place == SEQUENTIAL:
        return None
    explained = (p.record for p in results.explained if p.case == best.case)
    placed = with_evidence(ladder.placement, explained, roofs)
    if (tuned := ladder.tuned) is not best:
        change = gain(tuned, over=best)
        more = f" Here {tuned.variant} runs at {times(change.speed)} this speed{change.caveat}."
        placed = replace(placed, advice=placed.advice + more)
    name = f"{results.name(best.case)}, {best.variant}" if several else best.variant
    return what_limits(name, placed)


def _rates_table(results: Results, ladders: list[Ladder], *, forms: bool) -> Table:
    """A column for each variant, and a row for each form, device and size."""
    points = [point for ladder in ladders for point in ladder.variants]
    in_order = sorted(points, key=lambda point: about(point.record).order or 0)
    variants = list(dict.fromkeys(point.variant for point in in_order))

    def names(p: Point) -> tuple[str, ...]:
        return (
            results.title(p.case) if forms else NOTHING,
            p.machine.name if len(results.machines) > 1 else NOTHING,
            p.with_copies(p.place.name),
            size_text(p.size),
        )

    rows = []
    for row, members in group(points, names).items():
        rates = {point.variant: _rate(point) for point in members}
        rows.append([*row, *(rates.get(variant, NOTHING) for variant in variants)])
    return without_empty_columns(["form", "machine", "on", "size", *variants], rows)


def _elsewhere(results: Results, shown: list[Ladder], cases: list[Case]) -> Iterator[Block]:
    """The variants on the devices, and with the steps, that the first table leaves out."""
    known = {(each.case, each.best.machine, each.best.place) for each in shown}
    rest = [
        each
        for case in cases
        for each in on_each_device(results, studied(results.cases[case]))
        if (case, each.best.machine, each.best.place) not in known
    ]
    if rest:
        rest.sort(key=lambda each: (cases.index(each.case), each.best.place))
        yield _rates_table(results, rest, forms=len(cases) > 1)
    for each in rest:
        if each.placement and each.placement.contradicted:
            run = f"{each.best.label}, size {size_text(each.best.size)}"
            yield Paragraph(each.placement.advice, f"{run}{results.on(each.best.machine)}:")


def _sweeps(results: Results, case: Case) -> Iterator[Block]:
    title, points = results.title(case), studied(results.cases[case])
    if figure := size_figure(title, points):
        caption = (
            f"The time and rate of {title} against size. {BANDS} Each size has its best block."
        )
        yield Picture(f"{title}-size", caption, figure)
    if sweeps := largest_block_sweeps(points):
        widest = max(sweeps, key=blocks.effect)
        yield Paragraph(blocks.sentence(results, widest))
        if blocks.effect(widest) >= NOTABLE_FACTOR and (figure := block_figure(title, points)):
            caption = f"The rate of {title} against block size. {BANDS}"
            yield Picture(f"{title}-block", caption, figure)


def _forms(points: list[Point]) -> list[list[Point]]:
    """Each case's fastest point on each machine, at the size that most cases share."""
    common = at_shared_size(points, lambda point: point.case)[0].size
    forms = []
    for runs in group(points, lambda point: point.case).values():
        alike = [point for point in runs if point.size == common] or at_shared_size(runs)
        forms.append(list(fastest_by(alike, lambda point: point.machine).values()))
    return forms


def _forms_table(results: Results, workload: str, cases: list[Case]) -> Iterator[Block]:
    """Every setting of the options, with the workload's own facts beside its time."""
    points = [point for case in cases for point in results.cases[case]]
    points = resident(points) or points
    top = max(point.place for point in points).kind
    forms = _forms([point for point in points if point.place.kind == top])
    options = [name for name, _ in cases[0].options if name in results.varied[workload]]
    steps = ["steps"] if len({case.steps for case in cases}) > 1 else []
    inputs = ["input"] if any(case.loaded for case in cases) else []
    facts = list(dict.fromkeys(name for form in forms for name in form[0].record.facts or {}))
    entries: list[Entry] = []
    for point in (point for form in forms for point in form):
        values = {**(point.record.facts or {}), **point.record.params}
        row = (
            *(value_text(values.get(name)) for name in options + steps),
            *(data_text(point.case.loaded) or ["generated"] * len(inputs)),
            size_text(point.size),
            *(value_text(values.get(name)) for name in facts),
        )
        entries.append((row, point.machine, [duration(point.seconds), _rate(point)]))
    yield Paragraph(f"The fastest variant and block of each form, on the {top}.")
    names = [*options, *steps, *inputs, "size", *(name.replace("_", " ") for name in facts)]
    yield side_by_side(names, ["time", "rate"], entries)


def _reformatting(results: Results, ladder: Ladder) -> Iterator[Block]:
    """For a variant that works on a copy in another format, beside the best that needs none."""
    costs = {p: (p.record.facts or {}).get("reformat_seconds") for p in ladder.variants}
    for point, on_host in costs.items():
        rivals = [p for p, cost in costs.items() if not cost and p.size == point.size]
        if not (isinstance(on_host, float) and rivals):
            continue
        rival = fastest(rivals)
        once = on_host + max(point.record.phases.upload - rival.record.phases.upload, 0)
        text = (
            f"Making its copy and uploading that took {duration(once)}, which is not in its rate."
        )
        change = gain(point, over=rival)
        if change.differs and change.speed > 1:
            steps = math.ceil(once * point.case.steps / (rival.seconds - point.seconds))
            text += f" Against {rival.variant}, {steps:,} products repay it."
        else:
            text += f" Here it is no faster than {rival.variant}, so nothing repays it."
        yield Paragraph(text, f"{results.name(point.case)}, {point.variant}:")


def _detail(results: Results, workload: str, shown: list[Ladder]) -> Iterator[Block]:
    cases = results.workloads[workload]
    featured = [case for case in results.featured if case.workload == workload]
    if len(cases) > MOST_CASES or any(results.cases[case][0].record.facts for case in cases):
        yield from _forms_table(results, workload, cases)
    if len(cases) > MOST_CASES:
        yield Paragraph(f"What follows covers {len(featured)} of the {len(cases):,} forms.")
    yield from _elsewhere(results, shown, featured)
    for case in featured:
        yield from _sweeps(results, case)


def workload_section(results: Results, workload: str, shown: list[Ladder]) -> Iterator[Block]:
    """`shown` are its ladders on one machine."""
    yield Heading(3, workload)
    if summary := about(shown[0].best.record).summary:
        yield Paragraph(summary)
    yield variants_table(results, shown)
    yield from filter(None, (_limit(results, ladder, len(shown) > 1) for ladder in shown))
    yield from (block for ladder in shown for block in _reformatting(results, ladder))
    yield from folded("Other devices, sizes and blocks", _detail(results, workload, shown))
