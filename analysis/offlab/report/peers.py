"""Our speed beside the peers', from the records of `offlab peers`."""

from offlab.model.roofs import roof_label
from offlab.records.machines import order
from offlab.records.peer_rows import (
    compared,
    peer,
    rate_text,
    ratio,
    ratio_text,
    rows_of,
    standard_ratio,
    whole_runs,
)
from offlab.records.points import GPU, Point
from offlab.records.selection import group
from offlab.report.document import Table
from offlab.report.findings import Finding
from offlab.report.results import Results
from offlab.report.tables import without_empty_columns
from offlab.words import NOTHING, duration, listed, percent, size_text, times

LEGEND = (
    "A ratio is our speed over the peer's, at the same size and precision on the same device; "
    "above 1, ours is faster. “Standard” is the best variant in standard OpenMP alone. “Odd size” "
    "is the share of our rate that is kept at an odd size nearby. ‡ marks a row whose two results "
    "were not compared with each other. The figure has the rows that time a whole workload."
)


def by_kind(results: Results) -> dict[str, list[Point]]:
    """The GPU's first."""
    ranked = sorted(results.peers, key=lambda point: (point.place != GPU, point.place.rank))
    return group(ranked, lambda point: point.place.kind)


def meets_goal(point: Point) -> bool:
    return (ratio(point) or 0) >= (peer(point).goal or 0)


def _full_row(point: Point) -> list[str]:
    found, alone = peer(point), standard_ratio(point)
    standard, roof, odd = found.standard, found.ceiling, found.odd
    form = f" ({found.form})" if found.form not in (None, "", found.name) else ""
    return [
        found.row,
        NOTHING if point.record.ceiling else size_text(point.size),
        point.machine.name,
        found.name + form + "‡" * (found.agrees is None),
        duration(found.seconds),
        duration(compared(point).seconds),
        ratio_text(point),
        f"{found.goal:g}, {'met' if meets_goal(point) else 'missed'}" if found.goal else NOTHING,
        f"{times(alone)} {standard.variant}" if standard and alone else NOTHING,
        f"{percent(roof.share)} of {roof_label(roof.name)}" if roof and roof.share else NOTHING,
        f"{percent(odd.kept)} at {odd.size:,}" if odd and odd.kept else NOTHING,
    ]


def full_table(points: list[Point]) -> Table:
    header = ["row", "size", "machine", "peer", "its time", "ours", "ratio", "goal", "standard"]
    rows = [_full_row(point) for row in rows_of(points).values() for point in row]
    return without_empty_columns([*header, "ceiling", "odd size"], rows)


def compact_table(points: list[Point]) -> Table:
    """For a README: a column of ratios for each card; the other columns are the first card's."""
    points = whole_runs(points)
    machines = sorted({point.machine for point in points}, key=order)
    rows = []
    for name, row in rows_of(points).items():
        found = {point.machine: point for point in row}
        first = found.get(machines[0])
        rows.append(
            [
                name,
                listed(peer(point).name for point in row),
                rate_text(first) if first else NOTHING,
                *(ratio_text(found[each]) if each in found else NOTHING for each in machines),
                times(standard_ratio(first)) if first else NOTHING,
            ]
        )
    ratios = [f"ours ÷ peer, {machine.name}" for machine in machines]
    card = machines[0].name
    return Table(
        ["workload", "peer", f"our rate, {card}", *ratios, f"standard OpenMP only, {card}"], rows
    )


def _machine_summary(points: list[Point]) -> str:
    rated = sorted(filter(ratio, whole_runs(points)), key=lambda point: ratio(point) or 0)
    ends = dict.fromkeys(f"{ratio_text(p)} ({peer(p).row})" for p in rated[:1] + rated[-1:])
    parts = [f"{' to '.join(ends)} the peer's speed"] if ends else []
    if aimed := [point for point in points if peer(point).goal]:
        missed = [peer(point).row for point in aimed if not meets_goal(point)]
        parts.append(f"{len(aimed) - len(missed)} of {len(aimed)} goals met")
        parts += [f"missed: {listed(missed)}"] * bool(missed)
    if wrong := [peer(point).row for point in points if peer(point).agrees is False]:
        parts.append(f"results disagree: {listed(wrong)}")
    return f"{points[0].machine.name}: {'; '.join(parts) or 'no ratio'}."


def against_peers(results: Results) -> Finding | None:
    if not results.peers:
        return None
    kind, points = next(iter(by_kind(results).items()))
    machines = group(points, lambda point: point.machine)
    summary = " ".join(_machine_summary(machines[each]) for each in sorted(machines, key=order))
    return Finding(f"Against the {kind} peers", summary)
