"""Pairing the points of two sets of records, and judging each pair."""

import itertools
from collections.abc import Iterable
from typing import NamedTuple

from offlab.records import noise
from offlab.records.record import Device, Failed, Passed, Record, Values

VERDICTS = ("faster", "slower", "within noise", "fails")


class Outcome(NamedTuple):
    """Two large sets fit in memory when only this is kept of a record."""

    labels: tuple[str, str, str, str, str | None]  # workload, variant, device's kind, data, memory
    params: Values
    device: Device
    date: str
    seconds: float  # 0 for a run that failed
    noise: float


class Pair(NamedTuple):
    before: Outcome
    after: Outcome
    verdict: str
    speed: float | None = None  # after's over before's
    margin: float | None = None


class Comparison(NamedTuple):
    pairs: list[Pair]
    only_before: list[Outcome]
    only_after: list[Outcome]


def _outcomes(records: Iterable[Record]) -> Iterable[Outcome]:
    for r in (record for record in records if not record.is_profile):
        point = (r.workload, r.variant, r.device.kind, r.data, r.memory), r.params, r.device, r.date
        if isinstance(r, Passed) and r.seconds:
            yield Outcome(*point, noise.judged_seconds(r), noise.uncertainty(r))
        elif isinstance(r, Failed):
            yield Outcome(*point, 0, 0)


def _kinds_with_several_devices(outcomes: list[Outcome]) -> set[str]:
    kinds = [kind for kind, _ in {(each.device.kind, each.device.name) for each in outcomes}]
    return {kind for kind in kinds if kinds.count(kind) > 1}


def _by_point(outcomes: list[Outcome], named_kinds: set[str]) -> dict[object, Outcome]:
    """The newest of each point."""

    def key(each: Outcome) -> object:
        name = each.device.name if each.device.kind in named_kinds else None
        return each.labels, name, *itertools.chain.from_iterable(sorted(each.params.items()))

    return {key(each): each for each in sorted(outcomes, key=lambda each: each.date)}


def _judge(before: Outcome, after: Outcome, tolerance: float) -> Pair:
    if not after.seconds:
        return Pair(before, after, "fails")
    speed = before.seconds / after.seconds
    margin = noise.combine(before.noise, after.noise, tolerance)
    if max(speed, 1 / speed) <= 1 + margin:
        return Pair(before, after, "within noise", speed, margin)
    return Pair(before, after, "faster" if speed > 1 else "slower", speed, margin)


def compare(before: Iterable[Record], after: Iterable[Record], tolerance: float) -> Comparison:
    """A device's name is part of a point only where a set has several devices of its kind."""
    first, second = list(_outcomes(before)), list(_outcomes(after))
    named = _kinds_with_several_devices(first) | _kinds_with_several_devices(second)
    old, new = _by_point(first, named), _by_point(second, named)
    shared = {key for key in old if key in new and old[key].seconds}
    return Comparison(
        pairs=[_judge(old[key], new[key], tolerance) for key in old if key in shared],
        only_before=[each for key, each in old.items() if key not in shared],
        only_after=[each for key, each in new.items() if key not in shared],
    )
