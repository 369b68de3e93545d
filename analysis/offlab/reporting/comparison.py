"""Pairing the points of two sets of records, and judging each pair."""

import itertools
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from offlab.records import Record
from offlab.reporting import noise
from offlab.reporting.points import is_profile

Key = tuple[object, ...]
KEPT = ("workload", "variant", "data", "memory", "params", "device", "status", "date")
VERDICTS = ("faster", "slower", "within noise", "fails")


@dataclass(frozen=True)
class Pair:
    before: Record
    after: Record
    verdict: str
    speed: float | None = None  # after's over before's
    margin: float | None = None

    @property
    def regressed(self) -> bool:
        return self.verdict in ("slower", "fails")


@dataclass(frozen=True)
class Comparison:
    pairs: list[Pair]
    only_before: list[Record]
    only_after: list[Record]


def _kinds_with_several_devices(records: Iterable[Record]) -> set[str]:
    names = defaultdict(set)
    for record in records:
        names[record["device"]["kind"]].add(record["device"]["name"])
    return {kind for kind, found in names.items() if len(found) > 1}


def _by_point(records: Iterable[Record], named_kinds: set[str]) -> dict[Key, Record]:
    """The newest record of each point."""
    points = {}
    for record in sorted(records, key=lambda record: record.get("date") or ""):
        kind, name = record["device"]["kind"], record["device"]["name"]
        key = (
            *(record[field] for field in ("workload", "variant", "data")),
            record.get("memory"),
            *itertools.chain.from_iterable(sorted(record["params"].items())),
            kind,
            name if kind in named_kinds else None,
        )
        points[key] = record
    return points


def _judge(before: Record, after: Record, tolerance: float) -> Pair:
    if after["status"] == "fail":
        return Pair(before, after, "fails")
    speed = before["seconds"] / after["seconds"]
    margin = noise.combine(before["noise"], after["noise"], tolerance)
    if max(speed, 1 / speed) <= 1 + margin:
        return Pair(before, after, "within noise", speed, margin)
    return Pair(before, after, "faster" if speed > 1 else "slower", speed, margin)


def _has_outcome(record: Record) -> bool:
    timed = record["status"] == "pass" and record["seconds"] > 0
    return (timed or record["status"] == "fail") and not is_profile(record)


def _essentials(record: Record) -> Record:
    """Two large sets fit in memory when only this is kept."""
    kept = {field: record.get(field) for field in KEPT}
    if record["status"] == "pass":
        kept |= {"seconds": noise.judged_seconds(record), "noise": noise.uncertainty(record)}
    return kept


def compare(before: Iterable[Record], after: Iterable[Record], tolerance: float) -> Comparison:
    """A device's name is part of a point only where a set has several devices of its kind."""
    before, after = ([_essentials(r) for r in side if _has_outcome(r)] for side in (before, after))
    named = _kinds_with_several_devices(before) | _kinds_with_several_devices(after)
    old, new = _by_point(before, named), _by_point(after, named)
    shared = {key for key in old if key in new and old[key]["status"] == "pass"}
    return Comparison(
        pairs=[_judge(old[key], new[key], tolerance) for key in old if key in shared],
        only_before=[record for key, record in old.items() if key not in shared],
        only_after=[record for key, record in new.items() if key not in shared],
    )
