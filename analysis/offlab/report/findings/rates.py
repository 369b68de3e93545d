"""The best rates, their speed-up over sequential C, and their distance from the roof."""

from collections.abc import Iterable, Iterator

from offlab.records.points import SEQUENTIAL, Point
from offlab.records.selection import at_shared_size, fastest, fastest_by, group, resident
from offlab.report.findings import Finding
from offlab.report.results import Results
from offlab.report.tables import Entry, side_by_side
from offlab.words import (
    NOTHING,
    SAMPLED_LEGEND,
    data_text,
    listed,
    percent,
    quantity,
    size_text,
    times,
)


def best_points(results: Results, workloads: Iterable[str]) -> Iterator[tuple[str, Point]]:
    """For each workload, type and input, the fastest point of each machine's every place."""
    for workload in workloads:
        cases = results.workloads[workload]
        points = resident(point for case in cases for point in results.cases[case])
        problems = group(
            points, lambda p: (p.record.chosen_type or p.record.precision, p.case.loaded)
        )
        several = len({kind for kind, _ in problems}) > 1
        for (kind, loaded), members in problems.items():
            name = ", ".join([workload + f" {kind}" * several, *data_text(loaded)])
            for rivals in group(members, lambda p: (p.machine, p.place.kind)).values():
                beyond_cache = [p for p in rivals if not p.record.fits_in_cache]
                yield name, fastest(beyond_cache or rivals)


def _kinds(points: list[Point]) -> list[str]:
    return list(dict.fromkeys(place.kind for place in sorted({point.place for point in points})))


def _rate_text(point: Point) -> str:
    return quantity(point.rate, point.unit) + "†" * bool(point.record.fits_in_cache) + point.mark


def best_rates(results: Results) -> Finding | None:
    best = list(best_points(results, results.workloads))
    if not best:
        return None
    kinds = _kinds([point for _, point in best])
    entries: list[Entry] = []
    for (name, machine), members in group(best, lambda pair: (pair[0], pair[1].machine)).items():
        cells = {point.place.kind: _rate_text(point) for _, point in members}
        entries.append(((name,), machine, [cells.get(kind, NOTHING) for kind in kinds]))
    legend = (
        "The best rate of any variant, block, size, steps and options, with resident data, in the "
        "workload's own unit. Data that fits in the cache counts only where nothing larger was "
        "measured (†)."
    ) + f" {SAMPLED_LEGEND}" * any(point.mark for _, point in best)
    return Finding("Best rates", "", legend, side_by_side(["workload"], kinds, entries))


def _speed_ups(points: list[Point]) -> Iterator[tuple[Point, float]]:
    """The fastest point of each way of running, at the largest size with a sequential time."""
    bases = fastest_by((p for p in points if p.place == SEQUENTIAL), lambda p: (p.machine, p.size))
    rivals = [
        p
        for p in points
        if p.place != SEQUENTIAL and (p.machine, p.size) in bases and not (p.copies and p.on_cpu)
    ]
    chosen = at_shared_size(rivals, _way)
    for point in fastest_by(chosen, lambda p: (p.machine, _way(p))).values():
        yield point, point.rate / bases[point.machine, point.size].rate


def _way(point: Point) -> str:
    return point.place.kind + ", copy every step" * point.copies


def speed_up(results: Results) -> Finding | None:
    found = [pair for points in results.featured.values() for pair in _speed_ups(points)]
    if not found:
        return None
    ways = list(
        dict.fromkeys(_way(p) for p, _ in sorted(found, key=lambda f: (f[0].place, f[0].copies)))
    )
    entries: list[Entry] = []
    for members in group(found, lambda pair: (pair[0].case, pair[0].machine)).values():
        cells, first = {_way(p): times(ratio) + p.mark for p, ratio in members}, members[0][0]
        row = (results.title(first.case), size_text(first.size))
        entries.append((row, first.machine, [cells.get(way, NOTHING) for way in ways]))
    leading = max(
        found,
        key=lambda pair: (
            pair[0].place.kind == "GPU",
            pair[0].place.kind == "CPU",
            not pair[0].copies,
        ),
    )[0]
    ranked = sorted((f for f in found if _way(f[0]) == _way(leading)), key=lambda f: f[1])
    ends = dict.fromkeys(
        f"{times(ratio)} ({results.title(point.case)}{results.on(point.machine)})"
        for point, ratio in (ranked[0], ranked[-1])
    )
    return Finding(
        "Speed-up",
        f"On the {_way(leading)}, the best variant runs at {' to '.join(ends)} the speed of "
        "sequential C.",
        "The fastest variant and block, over the sequential reference at the same size.",
        side_by_side(["workload", "size"], ways, entries),
    )


def distance_from_roof(results: Results) -> Finding | None:
    placed = [
        (name, point, placement)
        for name, point in best_points(results, results.workloads)
        if point.place != SEQUENTIAL and (placement := results.placement(point))
    ]
    if not placed:
        return None
    kind = max(point.place for _, point, _ in placed).kind
    ranked = sorted((e for e in placed if e[1].place.kind == kind), key=lambda e: -e[2].share)
    ends = [
        f"{name}{results.on(point.machine)}, at {percent(placement.share)} of the "
        f"{placement.ceiling.label} roof"
        + f" (bound by {placement.bound})"
        * (placement.bound not in ("memory", "arithmetic"))
        for name, point, placement in (ranked[0], ranked[-1])
    ]
    summary = f"On the {kind}, the one point with a measured roof is {ends[0]}."
    if len(ranked) > 1:
        summary = f"On the {kind}, the highest is {ends[0]}, and the lowest {ends[1]}."
    if unexplained := [name for name, _, placement in placed if placement.unexplained]:
        summary += f" Nothing in the records explains why {listed(unexplained)} passed the roof."
    entries: list[Entry] = [
        ((name, point.place.kind), point.machine, [p.ceiling.label, percent(p.share), p.bound])
        for name, point, p in sorted(placed, key=lambda entry: -entry[1].place.rank)
    ]
    legend = (
        "Each best rate as a share of the measured ceiling over it. The bound is what the numbers "
        "point to; each workload's section has the advice that follows, and the reason for any "
        "share over 100%."
    )
    table = side_by_side(["workload", "on"], ["roof", "share", "bound"], entries)
    return Finding("Distance from the roof", summary, legend, table)
