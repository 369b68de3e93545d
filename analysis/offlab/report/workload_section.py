"""What a workload is, what each technique bought and what limits it, from its records alone."""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from offlab.figures.sweeps import block_figure, size_by_block_figure, size_figure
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
from offlab.report.descriptions import about, source_of
from offlab.report.document import Block, Heading, Link, Paragraph, Picture, Table, folded
from offlab.report.findings import NOTABLE_FACTOR, blocks
from offlab.report.ladders import Ladder, on_each_device
from offlab.report.ladders import ladder as ladder_of
from offlab.report.results import MOST_CASES, Results
from offlab.report.roofs_section import what_limits
from offlab.report.tables import Entry, side_by_side, without_empty_columns
from offlab.words import (
    NOTHING,
    data_text,
    duration,
    listed,
    quantity,
    size_text,
    times,
    value_text,
)

BANDS = "Bands span the quartiles of the compute time."


def _rate(point: Point) -> str:
    rate, ran = quantity(point.rate, point.unit) + point.mark, point.record.fallback
    return f"{rate} (ran {ran})" if ran else rate


def _at_one_size(ladder: Ladder) -> list[Point]:
    """At the size that most variants ran, the largest of those."""
    return at_shared_size(ladder.variants, lambda point: point.variant)


def _sequential(results: Results, ladder: Ladder) -> list[Point]:
    runs = results.cases[ladder.case]
    return [
        p
        for p in runs
        if p.place == SEQUENTIAL != ladder.best.place and p.machine == ladder.best.machine
    ]


def _ladder_columns(results: Results, ladder: Ladder) -> tuple[list[str], dict[str, list[str]]]:
    """The header, and for each variant its time, its rate and its gain over the one before it."""
    points = _at_one_size(ladder)
    first = points[0]
    points = [*[p for p in _sequential(results, ladder) if p.size == first.size][:1], *points]
    cells = {p.variant: [duration(p.seconds), _rate(p), NOTHING] for p in points}
    for before, point in pairwise(points):
        cells[point.variant][2] = str(gain(point, over=before))
    title = f"{results.title(first.case)}, size {size_text(first.size)}, {first.place.name}"
    title = first.with_copies(title + results.on(first.machine))
    return [f"{title.removeprefix(first.case.workload).strip(', ')}: time", "rate", "gain"], cells


def _technique(runs: list[Point]) -> str:
    """A technique that did not run gets no credit, as the tensor cores get none on a CPU."""
    if all(point.record.fallback for point in runs):
        return f"Here it runs {listed(str(point.record.fallback) for point in runs)} instead."
    return about(runs[0].record).idea or NOTHING


def variants_table(results: Results, ladders: list[Ladder]) -> Table:
    """Three columns for each form."""
    headers, columns = zip(*(_ladder_columns(results, ladder) for ladder in ladders), strict=True)
    points = [p for each in ladders for p in (*_sequential(results, each), *_at_one_size(each))]
    points.sort(key=lambda point: about(point.record).order or 0)
    rows = [
        [
            Link.to(source_of(runs[0].record, name), name),
            _technique(runs),
            *(cell for each in columns for cell in each.get(name, [NOTHING] * 3)),
        ]
        for name, runs in group(points, lambda point: point.variant).items()
        if any(name in each for each in columns)
    ]
    return without_empty_columns(
        ["variant", "technique", *(h for each in headers for h in each)], rows
    )


def _baseline(results: Results, ladder: Ladder, several: bool) -> Paragraph | None:
    """Where it is not in the table, having been run only at other sizes."""
    runs, size = _sequential(results, ladder), _at_one_size(ladder)[0].size
    if not runs or any(point.size == size for point in runs):
        return None
    run = max(runs, key=lambda point: point.size)
    text = f"It ran only at other sizes. At {size_text(run.size)} it takes {duration(run.seconds)}"
    lead = f"Sequential C, for {results.name(ladder.case)}:" if several else "Sequential C:"
    return Paragraph(f"{text}, which is {_rate(run)}.", lead)


def _limit(results: Results, ladder: Ladder, several: bool) -> Paragraph | None:
    here = ladder_of(results, _at_one_size(ladder))
    best = here.best
    roofs = roofs_for(best.record, results.roofs[best.machine])
    if not (here.placement and roofs) or best.place == SEQUENTIAL:
        return None
    explained = (p.record for p in results.explained if p.case == best.case)
    placed = with_evidence(here.placement, explained, roofs)
    if (tuned := here.tuned) is not best:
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
    """The devices, sizes and steps that the first table leaves out."""
    whole = (each for each in shown if len(_at_one_size(each)) == len(each.variants))
    known = {(each.case, each.best.machine, each.best.place) for each in whole}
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


def _against_size(results: Results, case: Case) -> Iterator[Block]:
    title = results.title(case)
    if figure := size_figure(title, studied(results.cases[case])):
        caption = f"The time and rate of {title} against size, each with its best block. {BANDS}"
        yield Picture(f"{title}-size", caption, figure)


def _against_block(results: Results, case: Case) -> Iterator[Block]:
    title, points = results.title(case), studied(results.cases[case])
    if sweeps := largest_block_sweeps(points):
        widest = max(sweeps, key=blocks.effect)
        yield Paragraph(blocks.sentence(results, widest))
        if blocks.effect(widest) >= NOTABLE_FACTOR and (figure := block_figure(title, points)):
            caption = f"The rate of {title} against block size. {BANDS}"
            yield Picture(f"{title}-block", caption, figure)
    if figure := size_by_block_figure(title, points):
        caption = f"The time of {title} for each block, with one copy in and one copy out."
        yield Picture(f"{title}-size-by-block", caption, figure)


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
        yield from _against_block(results, case)


def workload_section(results: Results, workload: str, shown: list[Ladder]) -> Iterator[Block]:
    """`shown` are its ladders on one machine."""
    yield Heading(3, workload)
    if summary := about(shown[0].best.record).summary:
        yield Paragraph(summary)
    yield variants_table(results, shown)
    for paragraph in _baseline, _limit:
        yield from filter(None, (paragraph(results, ladder, len(shown) > 1) for ladder in shown))
    yield from (block for ladder in shown for block in _reformatting(results, ladder))
    for case in (case for case in results.featured if case.workload == workload):
        yield from _against_size(results, case)
    yield from folded("Other devices, sizes and blocks", _detail(results, workload, shown))
