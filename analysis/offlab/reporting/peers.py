"""Our speed beside the peers', from the records of `offlab peers`."""

from collections.abc import Iterable

from offlab.records import Record
from offlab.reporting.document import Table
from offlab.reporting.findings import Finding
from offlab.reporting.points import GPU, Point, group
from offlab.reporting.results import Results
from offlab.reporting.tables import order, without_empty_columns
from offlab.reporting.words import NOTHING, duration, listed, percent, quantity, size_text, times

LEGEND = (
    "A ratio is our speed over the peer's, at the same size and precision on the same device; "
    "above 1, ours is faster. “Standard” is the best variant in standard OpenMP alone. “Odd size” "
    "is the share of our rate that is kept at an odd size nearby. ‡ marks a row whose two results "
    "were not compared with each other. The figure has the rows that time a whole workload."
)


def peer(point: Point) -> Record:
    found: Record = point.record["peer"]
    return found


def ratio(point: Point) -> float | None:
    """None where the two results disagree."""
    return None if peer(point).get("agrees") is False else peer(point).get("ratio") or None


def standard_ratio(point: Point) -> float | None:
    return (ratio(point) and (peer(point).get("standard") or {}).get("ratio")) or None


def rows_of(points: Iterable[Point]) -> dict[str, list[Point]]:
    rows = group(points, lambda point: str(peer(point)["row"]))
    return {row: sorted(found, key=lambda p: order(p.machine)) for row, found in rows.items()}


def by_kind(results: Results) -> dict[str, list[Point]]:
    """The GPU's first."""
    ranked = sorted(results.peers, key=lambda point: (point.place != GPU, point.place.rank))
    return group(ranked, lambda point: point.place.kind)


def compared(point: Point) -> Record:
    """The `seconds`, `rate` and `unit` of the part of our run that met the peer."""
    whole = {"seconds": point.record["seconds"], "rate": point.rate, "unit": point.unit}
    return peer(point).get("ours") or whole


def whole_runs(points: list[Point]) -> list[Point]:
    """The headline rows: whole workloads, not a function, a transfer or a ceiling."""
    runs = [point for point in points if not point.record.get("ceiling")]
    return [p for p in runs if compared(p)["seconds"] == p.record["seconds"]] or points


def rate_text(point: Point) -> str:
    ours, record = compared(point), point.record
    # Vendors count a multiply-add as two operations, and readers know their figures.
    if ours["unit"] == point.unit and record.get("flops") == 2 * point.work:
        unit = "OP/s" if str(record.get("precision")).startswith("i") else "flop/s"
        return quantity(2 * ours["rate"], unit)
    return quantity(ours["rate"], ours["unit"])


def ratio_text(point: Point) -> str:
    return "results disagree" if peer(point).get("agrees") is False else times(ratio(point))


def meets_goal(point: Point) -> bool:
    return bool((ratio(point) or 0) >= peer(point)["goal"])


def _full_row(point: Point) -> list[str]:
    found = peer(point)
    standard, roof, odd = (found.get(name) or {} for name in ("standard", "ceiling", "odd"))
    form = f" ({found['form']})" if found.get("form") not in (None, "", found["name"]) else ""
    return [
        found["row"],
        NOTHING if point.record.get("ceiling") else size_text(point.size),
        point.machine.name,
        found["name"] + form + "‡" * (found.get("agrees") is None),
        duration(found.get("seconds")),
        duration(compared(point)["seconds"]),
        ratio_text(point),
        f"{found['goal']:g}, {'met' if meets_goal(point) else 'missed'}"
        if found.get("goal")
        else NOTHING,
        f"{times(standard_ratio(point))} {standard['variant']}"
        if standard_ratio(point)
        else NOTHING,
        f"{percent(roof['share'])} of {roof['name']}" if roof.get("share") else NOTHING,
        f"{percent(odd['kept'])} at {int(odd['size']):,}" if odd.get("kept") else NOTHING,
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
                listed(peer(point)["name"] for point in row),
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
    ends = dict.fromkeys(f"{ratio_text(p)} ({peer(p)['row']})" for p in rated[:1] + rated[-1:])
    parts = [f"{' to '.join(ends)} the peer's speed"] if ends else []
    if aimed := [point for point in points if peer(point).get("goal")]:
        missed = [peer(point)["row"] for point in aimed if not meets_goal(point)]
        parts.append(f"{len(aimed) - len(missed)} of {len(aimed)} goals met")
        parts += [f"missed: {listed(missed)}"] * bool(missed)
    if wrong := [peer(point)["row"] for point in points if peer(point).get("agrees") is False]:
        parts.append(f"results disagree: {listed(wrong)}")
    return f"{points[0].machine.name}: {'; '.join(parts) or 'no ratio'}."


def against_peers(results: Results) -> Finding | None:
    if not results.peers:
        return None
    kind, points = next(iter(by_kind(results).items()))
    machines = group(points, lambda point: point.machine)
    summary = " ".join(_machine_summary(machines[each]) for each in sorted(machines, key=order))
    return Finding(f"Against the {kind} peers", summary)
