"""The speed-up over sequential C."""

from collections.abc import Iterator
from statistics import median

from offlab.records.points import SEQUENTIAL, Point
from offlab.records.selection import at_shared_size, fastest_by, group
from offlab.report.findings import NOTABLE_FACTOR, Finding
from offlab.report.results import Results
from offlab.report.tables import Entry, side_by_side
from offlab.words import NOTHING, size_text, times


def _speed_ups(points: list[Point]) -> Iterator[tuple[Point, float]]:
    """On one machine, each column's fastest point, at the largest size with a sequential time."""
    bases = fastest_by((p for p in points if p.place == SEQUENTIAL), lambda p: p.size)
    rivals = [
        p
        for p in points
        if p.place != SEQUENTIAL and p.size in bases and not (p.copies and p.on_cpu)
    ]
    for point in fastest_by(at_shared_size(rivals, _column), _column).values():
        yield point, point.rate / bases[point.size].rate


def _column(point: Point) -> str:
    return point.with_copies(point.place.kind)


def speed_up(results: Results) -> Finding | None:
    found = [
        pair
        for points in results.featured.values()
        for here in group(points, lambda point: point.machine).values()
        for pair in _speed_ups(here)
    ]
    if not found:
        return None
    columns = list(
        dict.fromkeys(_column(p) for p, _ in sorted(found, key=lambda f: (f[0].place, f[0].copies)))
    )
    entries: list[Entry] = []
    for members in group(found, lambda pair: (pair[0].case, pair[0].machine)).values():
        cells, first = {_column(p): times(ratio) + p.mark for p, ratio in members}, members[0][0]
        row = (results.title(first.case), size_text(first.size))
        entries.append((row, first.machine, [cells.get(name, NOTHING) for name in columns]))
    leading = max(
        (point for point, _ in found),
        key=lambda p: (p.place.kind == "GPU", p.place.kind == "CPU", not p.copies),
    )
    alike = (
        f for f in found if (f[0].machine, _column(f[0])) == (leading.machine, _column(leading))
    )
    ranked = sorted(alike, key=lambda f: f[1])
    (top, most), usual = ranked[-1], median(ratio for _, ratio in ranked)
    summary = (
        f"On the {_column(leading)}, {results.name(top.case)}{results.on(top.machine)} runs at "
        f"{times(most)} the speed of sequential C."
    )
    if len(ranked) > 2:
        summary += f" The median of {len(ranked)} problems is {times(usual)}."
    return Finding(
        "Speed-up",
        summary,
        "The fastest variant and block, over the sequential reference at the same size.",
        side_by_side(["workload", "size"], columns, entries),
        matters=most >= NOTABLE_FACTOR,
    )
