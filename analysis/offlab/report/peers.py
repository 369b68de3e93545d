"""Our speed beside the peers', from the records of `offlab peers`."""

from collections.abc import Callable, Iterator

from offlab.model.roofs import roof_label
from offlab.records.machines import Machine, order
from offlab.records.peer_rows import (
    COMPILED,
    by_peer_kind,
    compared,
    is_small,
    kind_title,
    peer,
    rate_text,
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
from offlab.words import NOTHING, duration, listed, percent, size_text, span, times

LEGEND = (
    "A ratio is our speed over the peer's, at the same size and data type on the same device; "
    "above 1, ours is faster. “Standard” is the best variant in standard OpenMP alone. “Odd size” "
    "is the share of our rate that is kept at an odd size nearby. ‡ marks a row whose two results "
    "were not compared with each other. Compiled Python is torch.compile and Triton; where our "
    "algorithm is better than theirs, hand-written CUDA could have that gain too."
)

Value = Callable[[Point], float | None]


def by_kind(results: Results) -> dict[str, list[Point]]:
    """The GPU's first."""
    ranked = sorted(results.peers, key=lambda point: (point.place != GPU, point.place.rank))
    return group(ranked, lambda point: point.place.kind)


def _full_row(point: Point) -> list[str]:
    found, alone = peer(point), standard_ratio(point)
    standard, roof, odd = found.standard, found.ceiling, found.odd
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
        f"{percent(roof.share)} of {roof_label(roof.name)}" if roof and roof.share else NOTHING,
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


def _line_name(point: Point) -> str:
    """The smaller sizes of one row share a line."""
    row = peer(point).row
    return row.rpartition(" ")[0] if is_small(point) else row


def _range(points: list[Point], value: Value, text: Callable[[Point], str]) -> str:
    return span([text(p) for p in sorted(points, key=lambda p: value(p) or 0)] or [NOTHING])


def _share(point: Point) -> float | None:
    roof = peer(point).ceiling
    return roof.share if roof else None


def _limit_text(points: list[Point]) -> str:
    points = [point for point in points if _share(point)]
    roofs = listed(roof_label(roof.name) for p in points if (roof := peer(p).ceiling))
    shares = _range(points, _share, lambda point: percent(_share(point)))
    return f"{shares} of {roofs}" if points else NOTHING


def _lines(points: list[Point], machines: list[Machine]) -> Iterator[tuple[str, list[list[Point]]]]:
    """The name of each line of a README's table, and its points on each machine."""
    for name, line in group(points, _line_name).items():
        if is_small(line[0]):
            sizes = _range(line, lambda point: point.size, lambda point: size_text(point.size))
            name = f"{name.partition(' ')[2]}, {sizes}"
        yield name, [[point for point in line if point.machine == each] for each in machines]


def _rates_text(points: list[Point]) -> str:
    return _range(points, lambda point: compared(point).rate, rate_text)


def _ratios_table(points: list[Point], machines: list[Machine], against: str) -> Table:
    header = [
        *(f"against {against}", "peer", f"our rate, {machines[0].name}"),
        *(f"ours ÷ peer, {machine.name}" for machine in machines),
        "share of the hardware's limit",
    ]
    rows = [
        [
            name,
            listed(peer(point).name for found in on for point in found),
            _rates_text(on[0]),
            *(_range(found, ratio, ratio_text) for found in on),
            _limit_text(on[0]),
        ]
        for name, on in _lines(points, machines)
    ]
    return without_empty_columns(header, rows)


def _shares_table(points: list[Point], machines: list[Machine]) -> Table:
    header = [
        *("with no vendor library", f"our rate, {machines[0].name}"),
        *(f"share of the hardware's limit, {machine.name}" for machine in machines),
    ]
    rows = [
        [name, _rates_text(on[0]), *map(_limit_text, on)] for name, on in _lines(points, machines)
    ]
    return without_empty_columns(header, rows)


def readme_tables(points: list[Point]) -> list[Table]:
    """A ratio over compiled Python shows the algorithm, not the code, so those rows give none."""
    machines = sorted({point.machine for point in points}, key=order)
    return [
        _shares_table(found, machines)
        if kind == COMPILED
        else _ratios_table(found, machines, kind_title(kind))
        for kind, found in by_peer_kind(points).items()
    ]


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
