"""Each workload's variants, from the plain loop to the best, on a machine's strongest device."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache

from offlab.model.placement import Placement
from offlab.records.machines import Machine
from offlab.records.noise import Verdict
from offlab.records.points import SEQUENTIAL, Case, Point
from offlab.records.selection import fastest, gain, group, preference, resident, studied
from offlab.report.descriptions import about
from offlab.report.results import Results

NAIVE = "naive"
YARDSTICKS = (NAIVE, "tuned")


@dataclass(frozen=True)
class Ladder:
    points: list[Point]  # of one case on one device, at every size and block
    tuned: Point  # the best of the variants beyond the naive one, if there are any
    best: Point  # the same, unless the plain loop beats it: what suits a GPU can slow a CPU
    placement: Placement | None  # of the best

    @property
    def case(self) -> Case:
        return self.best.case

    @property
    def naive(self) -> Point | None:
        runs = [point for point in self.points if point.variant == NAIVE]
        return sustained(runs) if runs else None

    @property
    def share(self) -> float | None:
        """No roof is measured for shared memory, and DRAM's says nothing of a kernel there."""
        if not self.placement or self.placement.contradicted or self.best.record.conflict_degrees:
            return None
        return self.placement.share

    def share_at(self, rate: float) -> float | None:
        """The limit is the best variant's, so that shares compare as speeds do."""
        return self.share and self.share * (rate / self.best.rate)

    @property
    def variants(self) -> list[Point]:
        """Each at its best block, at one size as far as possible, in the workload's own order."""
        sizes = Counter(size for size, _ in {(p.size, p.variant) for p in self.points})
        common = max(sizes, key=lambda size: (sizes[size], size))
        chosen = []
        for runs in group(self.points, lambda point: point.variant).values():
            size = nearest({point.size for point in runs}, common)
            chosen.append(fastest(point for point in runs if point.size == size))
        return sorted(chosen, key=lambda point: (about(point.record).order or 0, point.rate))


def nearest(sizes: Iterable[int], wanted: int) -> int:
    return min(sizes, key=lambda size: (abs(math.log(size / wanted)), -size))


def sustained(points: list[Point]) -> Point:
    """The fastest variant at its largest size; one that is in the cache, only if all are."""
    chosen: list[Point] = []
    for runs in group(points, lambda point: point.variant).values():
        highest = max(map(preference, runs))
        chosen += (point for point in runs if preference(point) == highest)
    return fastest([point for point in chosen if not point.record.fits_in_cache] or chosen)


def ladder(results: Results, points: list[Point]) -> Ladder:
    best = tuned = sustained([point for point in points if point.variant != NAIVE] or points)
    naive = sustained([point for point in points if point.variant == NAIVE] or [tuned])
    if naive.size == tuned.size and gain(naive, over=tuned).verdict != Verdict.WITHIN_NOISE:
        best = fastest([tuned, naive])
    return Ladder(points, tuned, best, results.placement(best))


def on_each_device(results: Results, points: list[Point]) -> Iterator[Ladder]:
    """`points` are one case's. Runs that copy in every step count only where there is no other."""
    for runs in group(points, lambda point: (point.machine, point.place)).values():
        yield ladder(results, resident(runs) or runs)


def _breadth(found: Ladder) -> tuple[object, ...]:
    variants = len({point.variant for point in found.points})
    return found.best.place, not found.best.copies, variants, len(found.points), found.best.rate


@lru_cache(maxsize=1)
def leading(results: Results) -> dict[Machine, list[Ladder]]:
    """A ladder for each form of each workload: of its numbers of steps, the one studied most.

    The machine with the strongest device, and then with the most ladders, comes first.
    """
    anything_studied = any(map(studied, results.featured.values()))
    every = [
        each
        for points in results.featured.values()
        for each in on_each_device(results, studied(points) if anything_studied else points)
    ]
    forms = group(every, lambda each: (each.best.machine, each.case._replace(steps=0)))
    machines = group((max(rivals, key=_breadth) for rivals in forms.values()), _machine)
    ranked = sorted(
        machines.values(),
        key=lambda found: (-max(each.best.place.rank for each in found), -len(found)),
    )
    return {_machine(found[0]): found for found in ranked}


def _machine(found: Ladder) -> Machine:
    return found.best.machine


def on_strongest_device(ladders: list[Ladder]) -> list[Ladder]:
    """The sequential reference is a baseline, and has nothing to be judged by."""
    top = max((each.best.place.rank for each in ladders), default=0)
    return [each for each in ladders if each.best.place.rank == top > SEQUENTIAL.rank]
