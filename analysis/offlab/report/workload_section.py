"""A workload's figures and tables, from the shape of its records alone."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator

from offlab.figures.bars import phases_figure, rates_figure
from offlab.figures.sweeps import block_figure, size_figure
from offlab.records.points import SEQUENTIAL, Case, Point
from offlab.records.selection import at_shared_size, fastest_by, group, resident, studied
from offlab.report.document import Block, Bullets, Heading, Paragraph, Picture
from offlab.report.findings.movement import movers
from offlab.report.findings.rates import best_points
from offlab.report.results import MOST_CASES, Results
from offlab.report.tables import Entry, side_by_side
from offlab.words import NOTHING, data_text, duration, percent, quantity, size_text, value_text

BANDS = "Bands span the quartiles of the compute time."


def _way(point: Point) -> str:
    return point.label + ", copy every step" * point.copies


def _nearest(sizes: Iterable[int], wanted: int) -> int:
    return min(sizes, key=lambda size: (abs(math.log(size / wanted)), -size))


def _common_size(points: list[Point], wanted: int) -> int:
    """The size at which most variants ran; of several, the nearest to the one wanted."""
    counts = Counter(size for size, _, _ in {(p.size, p.variant, p.machine) for p in points})
    most = max(counts.values())
    return _nearest((size for size, count in counts.items() if count == most), wanted)


def _rows_near(runs: list[Point], wanted: int) -> Iterator[list[Point]]:
    """One variant on each machine. Machines that ran other sizes get a row of their own."""
    while runs:
        size = _nearest({point.size for point in runs}, wanted)
        best = fastest_by((p for p in runs if p.size == size), lambda p: p.machine)
        yield list(best.values())
        runs = [point for point in runs if point.machine not in best]


def variants_in_order(points: list[Point]) -> list[list[Point]]:
    """A row for each variant's best block, with a device's at one size as far as possible."""
    places = group(resident(points) or points, lambda point: point.place)
    top_size = at_shared_size(places[max(places)], lambda point: point.variant)[0].size
    rows: list[list[Point]] = []
    for members in places.values():
        common = _common_size(members, top_size)
        for runs in group(members, lambda point: point.variant).values():
            rows += _rows_near(runs, common)
    return sorted(rows, key=lambda row: (row[0].place, max(point.rate for point in row)))


def _variants_blocks(results: Results, title: str, points: list[Point]) -> Iterator[Block]:
    rows = variants_in_order(points)
    if len({row[0].place for row in rows}) < len({row[0].label for row in rows}):
        named = {f"{_way(row[0])}, size {size_text(row[0].size)}": row for row in rows}
        caption = f"The variants of {title}. Each has its best block."
        yield Picture(f"{title}-variants", caption, rates_figure(f"{title}: the variants", named))
    entries: list[Entry] = []
    for point in (point for row in rows for point in row):
        placement = results.placement(point)
        cells = [
            duration(point.seconds),
            quantity(point.rate, point.unit) + point.mark,
            percent(placement.share) if placement else NOTHING,
        ]
        entries.append(((_way(point), size_text(point.size)), point.machine, cells))
    yield side_by_side([title, "size"], ["time", "rate", "of roof"], entries)


def _advice(results: Results, workload: str, featured: list[Case]) -> Iterator[Block]:
    """For each machine's best rate, and for every share in the report that is over its roof."""
    best = [point for _, point in best_points(results, [workload]) if point.place != SEQUENTIAL]
    top = max((point.place.rank for point in best), default=0)
    rows = [
        point
        for case in featured
        for row in variants_in_order(results.cases[case])
        for point in row
    ]
    items = []
    for point in dict.fromkeys(best + rows):
        placed = results.placement(point)
        if placed and (placed.share > 1 or (point in best and point.place.rank == top)):
            words = [_way(point), *results.settings(point.case), f"size {size_text(point.size)}"]
            items.append(
                Paragraph(placed.advice, f"{', '.join(words)}{results.on(point.machine)}:")
            )
    if items:
        yield Bullets(items)


def _case_figures(title: str, points: list[Point]) -> Iterator[Block]:
    if figure := size_figure(title, studied(points)):
        caption = f"The rate of {title} against size. {BANDS} Each size has its best block."
        yield Picture(f"{title}-size", caption, figure)
    if figure := block_figure(title, points):
        yield Picture(
            f"{title}-block",
            f"The rate of {title} against block size. {BANDS}",
            figure,
        )
    modes = movers(points)
    if any(point.copies and point.record.phases.transfers for point in modes):
        caption = f"The phases of {title}. Resident data beside a copy in every step."
        yield Picture(f"{title}-phases", caption, phases_figure(title, modes))


def _forms(points: list[Point]) -> list[list[Point]]:
    """Each case's fastest point on each machine, at the size that most cases share."""
    common = at_shared_size(points, lambda point: point.case)[0].size
    forms = []
    for runs in group(points, lambda point: point.case).values():
        alike = [point for point in runs if point.size == common] or at_shared_size(runs)
        forms.append(list(fastest_by(alike, lambda point: point.machine).values()))
    return forms


def _forms_blocks(results: Results, workload: str, cases: list[Case]) -> Iterator[Block]:
    """Every setting of the options, with the workload's own facts beside its time."""
    points = [point for case in cases for point in results.cases[case]]
    points = resident(points) or points
    top = max(point.place for point in points).kind
    forms = _forms([point for point in points if point.place.kind == top])
    options = [name for name, _ in cases[0].options if name in results.varied[workload]]
    steps = ["steps"] * (len({case.steps for case in cases}) > 1)
    inputs = ["input"] * any(case.loaded for case in cases)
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
        rate = quantity(point.rate, point.unit) + point.mark
        entries.append((row, point.machine, [duration(point.seconds), rate]))
    yield Paragraph(f"The fastest variant and block of each form, on the {top}.")
    names = [*options, *steps, *inputs, "size", *(name.replace("_", " ") for name in facts)]
    yield side_by_side(names, ["time", "rate"], entries)
    if len(forms) > 1:
        rows = {", ".join(results.settings(form[0].case)) or workload: form for form in forms}
        caption = f"The rate of each form of {workload}."
        yield Picture(f"{workload}-forms", caption, rates_figure(f"{workload}: each form", rows))


def workload_section(results: Results, workload: str) -> Iterator[Block]:
    cases = results.workloads[workload]
    featured = [case for case in results.featured if case.workload == workload]
    yield Heading(3, workload)
    yield from _advice(results, workload, featured)
    has_facts = any(results.cases[case][0].record.facts for case in cases)
    if has_facts or len(cases) > MOST_CASES:
        yield from _forms_blocks(results, workload, cases)
    if len(cases) > MOST_CASES:
        yield Paragraph(f"What follows covers {len(featured)} of the {len(cases):,} forms.")
    for case in featured:
        yield from _variants_blocks(results, results.title(case), results.cases[case])
        yield from _case_figures(results.title(case), results.cases[case])
