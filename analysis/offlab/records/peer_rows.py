"""Reading the points that `offlab peers` set beside a peer."""

from collections.abc import Iterable

import msgspec

from offlab.records.machines import order
from offlab.records.points import Point, operations_unit
from offlab.records.record import Compared, Peer, PeerRun, Run
from offlab.records.selection import group
from offlab.words import quantity, times

# The kinds of peer: kernels written by hand, kernels compiled from Python, and our own variants.
LIBRARY, COMPILED, OWN = KINDS = ("library", "compiled", "own")
SMALL = "small"  # begins the name of a row that repeats another at a smaller size, which ends it

FUSION = "all steps in one pass"
TEMPORAL_BLOCKING = "temporal blocking"
BATCHES = "one escape test a batch"

# What older records leave unsaid.
RELEASED_KINDS = {"torch.compile": COMPILED, "Triton": COMPILED, "sequential reference": OWN}
RELEASED_ADVANTAGES = {
    "particles fused": FUSION,
    "heat": TEMPORAL_BLOCKING,
    "nbody": "a cheaper reciprocal root",
    "fractal": BATCHES,
}


def peer(point: Point) -> Peer:
    assert isinstance(point.record, PeerRun)
    found = point.record.peer
    if found.kind:
        return found
    kind = RELEASED_KINDS.get(found.name, LIBRARY)
    # Their int8 "cuBLAS" is PyTorch's call, which is far from the best that cuBLASLt offers.
    name = "torch._int_mm" if (found.row, found.name) == ("matmul i8", "cuBLAS") else found.name
    advantage = RELEASED_ADVANTAGES.get(found.row) if kind == COMPILED else None
    return msgspec.structs.replace(found, name=name, kind=kind, advantage=advantage)


def is_small(point: Point) -> bool:
    return peer(point).row.startswith(f"{SMALL} ")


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
    """Whole workloads, not a function, a transfer or a ceiling."""
    runs = [point for point in points if isinstance(point.record, Run)]
    return [p for p in runs if compared(p).seconds == p.record.seconds] or points


def by_peer_kind(points: list[Point]) -> dict[str, list[Point]]:
    """The headline rows. On a GPU, a comparison of two of our own variants is not one."""
    outside = [p for p in points if p.on_cpu or peer(p).kind != OWN] or points
    kinds = group(whole_runs(outside), lambda point: str(peer(point).kind))
    return {kind: kinds[kind] for kind in dict.fromkeys([*KINDS, *kinds]) if kind in kinds}


def kind_title(kind: str) -> str:
    titles = {LIBRARY: "vendor libraries", COMPILED: "compiled Python", OWN: "our own code"}
    return titles.get(kind, kind)


def rate_text(point: Point) -> str:
    record, rate, unit = point.record, compared(point).rate, compared(point).unit
    # Where no unit is declared, a multiply-add counts as two operations, as it does for vendors.
    if not record.rate_unit and unit == point.unit and record.flops == 2 * point.work:
        rate, unit = 2 * rate, operations_unit(record)
    return quantity(rate, unit) + point.mark


def ratio_text(point: Point) -> str:
    return "results disagree" if peer(point).agrees is False else times(ratio(point))
