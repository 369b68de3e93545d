"""Choosing among points. Every figure and finding picks its runs with these."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import TypeVar

from offlab.records import noise
from offlab.records.cards import card_of
from offlab.records.points import Point, point_key
from offlab.records.record import PeerRun

Item = TypeVar("Item")
Key = TypeVar("Key", bound=Hashable)


def newest(items: Iterable[Point], key: Callable[[Point], Hashable]) -> list[Point]:
    """One point for each key, in the order in which the keys first came."""
    kept: dict[Hashable, Point] = {}
    for point in items:
        old = kept.setdefault(name := key(point), point)
        if point.record.date >= old.record.date:
            kept[name] = point
    return list(kept.values())


def typical(points: Iterable[Point], key: Callable[[Point], Hashable]) -> list[Point]:
    """One point for each key: of the newest build, the median card's newest run.

    Of two in the middle it is the faster, since a roof is the best card's. A study's run goes
    before one that met a peer, which would leave a gap in the study's figures.
    """
    chosen = []
    for runs in group(points, key).values():
        if len(runs) > 1:
            runs[:] = studied(runs) or runs
            latest = newest(runs, lambda point: None)[0].record.build.digest
            alike = (point for point in runs if point.record.build.digest == latest)
            cards = newest(alike, lambda point: card_of(point.record))
            runs[:] = sorted(cards, key=lambda point: point.rate)
        chosen.append(runs[len(runs) // 2])
    return chosen


def on_its_machine(point: Point) -> Hashable:
    return point.machine, point.place, point.record.device.units, point_key(point.record)


def preference(point: Point) -> tuple[bool, bool, int, int]:
    """Which run best shows a variant's speed: resident, not made in panels, large, and long."""
    return not point.copies, not point.record.phases.produce, point.size, point.case.steps


def group(items: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return dict(groups)


def fastest(points: Iterable[Point]) -> Point:
    return max(points, key=lambda point: point.work / point.seconds)


def fastest_by(points: Iterable[Point], key: Callable[[Point], Key]) -> dict[Key, Point]:
    return {name: fastest(members) for name, members in group(points, key).items()}


def resident(points: Iterable[Point]) -> list[Point]:
    return [point for point in points if not point.copies]


def studied(points: Iterable[Point]) -> list[Point]:
    """Without the runs made only to meet a peer, which have a section of their own."""
    return [point for point in points if not isinstance(point.record, PeerRun)]


def at_shared_size(
    points: Sequence[Point], breadth: Callable[[Point], Hashable] = lambda point: None
) -> list[Point]:
    """Those at the size with the most machines and values of `breadth`; of several, the largest."""
    by_size = group(points, lambda point: point.size)
    score = {
        size: len({(point.machine, breadth(point)) for point in members})
        for size, members in by_size.items()
    }
    return by_size[max(by_size, key=lambda size: (score[size], size))] if points else []


def gain(point: Point, over: Point) -> noise.Change:
    """For two points that solve the same problem."""
    return noise.change([over.record], [point.record])


def block_sweeps(points: list[Point]) -> list[list[Point]]:
    """The runs that differ only in their block, each by rising block."""
    runs = group(
        (point for point in points if point.block),
        lambda p: (p.machine, p.place, p.variant, p.copies, p.size),
    )
    sweeps = (fastest_by(members, lambda point: point.block or 0) for members in runs.values())
    return [[sweep[block] for block in sorted(sweep)] for sweep in sweeps if len(sweep) > 1]


def largest_block_sweeps(points: list[Point]) -> list[list[Point]]:
    """For each variant and place, the sweeps at the largest size; resident, if there are any."""
    sweeps = {sweep[0]: sweep for sweep in block_sweeps(points)}
    chosen = []
    for heads in group(sweeps, lambda point: (point.place.kind, point.variant)).values():
        chosen += at_shared_size([head for head in heads if not head.copies] or heads)
    return [
        sweeps[head]
        for head in fastest_by(chosen, lambda p: (p.machine, p.place.kind, p.variant)).values()
    ]
