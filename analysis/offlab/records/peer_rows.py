"""Reading the points that `offlab peers` set beside a peer."""

from collections.abc import Iterable

from offlab.records.machines import order
from offlab.records.points import Point
from offlab.records.record import Compared, Peer
from offlab.records.selection import group
from offlab.words import quantity, times


def peer(point: Point) -> Peer:
    assert point.record.peer
    return point.record.peer


def ratio(point: Point) -> float | None:
    """None where the two results disagree."""
    return None if peer(point).agrees is False else peer(point).ratio or None


def standard_ratio(point: Point) -> float | None:
    standard = peer(point).standard
    return standard.ratio or None if standard and ratio(point) else None


def rows_of(points: Iterable[Point]) -> dict[str, list[Point]]:
    rows = group(points, lambda point: peer(point).row)
    return {row: sorted(found, key=lambda p: order(p.machine)) for row, found in rows.items()}


def compared(point: Point) -> Compared:
    """The part of our run that met the peer."""
    return peer(point).ours or Compared(point.record.seconds, point.rate, point.unit)


def whole_runs(points: list[Point]) -> list[Point]:
    """The headline rows: whole workloads, not a function, a transfer or a ceiling."""
    runs = [point for point in points if not point.record.ceiling]
    return [p for p in runs if compared(p).seconds == p.record.seconds] or points


def rate_text(point: Point) -> str:
    record, rate, unit = point.record, compared(point).rate, compared(point).unit
    # Where no unit is declared, a multiply-add counts as two operations, as it does for vendors.
    if not record.rate_unit and unit == point.unit and record.flops == 2 * point.work:
        rate, unit = 2 * rate, "op/s" if str(record.precision).startswith("i") else "flop/s"
    return quantity(rate, "OP/s" if unit == "op/s" else unit)  # as in TOP/s


def ratio_text(point: Point) -> str:
    return "results disagree" if peer(point).agrees is False else times(ratio(point))
