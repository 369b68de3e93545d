"""Our speed beside the peers', from the records of `offlab peers`."""

from offlab.model.roofs import roof_label
from offlab.records.machines import order
from offlab.records.peer_rows import (
    COMPILED,
    by_peer_kind,
    compared,
    is_small,
    kind_title,
    peer,
    ratio,
    ratio_text,
    rows_of,
    standard_ratio,
)
from offlab.records.points import GPU, Point
from offlab.records.selection import group
from offlab.report.document import Table
from offlab.report.findings import Finding
from offlab.report.results import Results
from offlab.report.tables import only_columns, without_empty_columns
from offlab.words import NOTHING, duration, listed, percent, size_text, times

LEGEND = (
    "A ratio is our speed over the peer's, at the same size and data type on the same device; "
    "above 1, ours is faster. “Standard” is the best variant in standard OpenMP alone. “Odd size” "
    "is the share of our rate that is kept at an odd size nearby. ‡ marks a row whose two results "
    "were not compared with each other. Compiled Python is torch.compile and Triton; where our "
    "algorithm is better than theirs, hand-written CUDA could have that gain too."
)


def by_kind(results: Results) -> dict[str, list[Point]]:
    """The GPU's first."""
    ranked = sorted(results.peers, key=lambda point: (point.place != GPU, point.place.rank))
    return group(ranked, lambda point: point.place.kind)


def _full_row(point: Point) -> list[str]:
    found, alone = peer(point), standard_ratio(point)
    standard, odd = found.standard, found.odd
    form = f" ({found.form})" if found.form not in (None, "", found.name) else ""
    return [
        found.row,
        NOTHING if point.record.ceiling else size_text(point.size),
        point.machine.name,
        found.name + form + ("‡" if found.agrees is None else ""),
        duration(found.seconds),
        duration(compared(point).seconds),
        ratio_text(point),
        f"{times(alone)} {standard.variant}" if standard and alone else NOTHING,
        _limit_text(point),
        f"{percent(odd.kept)} at {odd.size:,}" if odd and odd.kept else NOTHING,
        found.advantage or NOTHING,
    ]


def full_table(points: list[Point]) -> Table:
    header = ["row", "size", "machine", "peer", "its time", "ours", "ratio", "standard"]
    rows = [_full_row(point) for row in rows_of(points).values() for point in row]
    return without_empty_columns([*header, "ceiling", "odd size", "our better algorithm"], rows)


def detail_table(points: list[Point]) -> Table:
    """What the figure of these points does not show."""
    table = full_table(points)
    drawn = ("ratio", "standard", "our better algorithm")
    return only_columns(table, [at for at, name in enumerate(table.header) if name not in drawn])


def _limit_text(point: Point) -> str:
    roof = peer(point).ceiling
    return f"{percent(roof.share)} of {roof_label(roof.name)}" if roof and roof.share else NOTHING


def headline_table(points: list[Point]) -> Table:
    """The large sizes, with a column for each machine.

    A ratio over compiled Python would show only the algorithm, so such a row has its limit instead.
    """
    machines = sorted({point.machine for point in points}, key=order)
    rows = []
    for kind, found in by_peer_kind([point for point in points if not is_small(point)]).items():
        cell = _limit_text if kind == COMPILED else ratio_text
        for name, row in rows_of(found).items():
            on = {point.machine: point for point in row}
            if first := on.get(machines[0]):
                against = "its limit" if kind == COMPILED else peer(first).name
                cells = [cell(on[each]) if each in on else NOTHING for each in machines]
                rows.append([name, size_text(first.size) + first.mark, against, *cells])
    return Table(["workload", "size", "against", *(each.name for each in machines)], rows)


def _against_kind(kind: str, points: list[Point]) -> str | None:
    rated = [point for point in points if ratio(point)]
    rated = sorted([p for p in rated if not is_small(p)] or rated, key=lambda p: ratio(p) or 0)
    if not rated:
        return None
    least, middle = rated[0], rated[(len(rated) - 1) // 2]
    text = f"{ratio_text(middle)} the speed of {kind_title(kind)}"
    if len(rated) == 1:
        return f"{text} ({peer(least).row})"
    return f"a median {text}, and at least {ratio_text(least)} ({peer(least).row})"


def _machine_summary(points: list[Point]) -> str:
    parts = [text for each in by_peer_kind(points).items() if (text := _against_kind(*each))]
    if wrong := [peer(point).row for point in points if peer(point).agrees is False]:
        parts.append(f"results disagree: {listed(wrong)}")
    return f"{points[0].machine.name}: {'; '.join(parts) or 'no ratio'}."


def against_peers(results: Results) -> Finding | None:
    if not results.peers:
        return None
    kind, points = next(iter(by_kind(results).items()))
    machines = group(points, lambda point: point.machine)
    summary = " ".join(_machine_summary(machines[each]) for each in sorted(machines, key=order))
    return Finding(f"Against the {kind} peers", summary, matters=True)
