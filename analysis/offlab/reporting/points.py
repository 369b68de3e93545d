"""Passed records as points: what was computed, where and how, and how fast."""

import statistics
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple, TypeVar

from offlab.records import Record
from offlab.reporting import noise
from offlab.reporting.machines import Machine

Item = TypeVar("Item")
Key = TypeVar("Key", bound=Hashable)

COMMON_PARAMETERS = frozenset(("size", "steps", "block", "seed", "threads"))


class Case(NamedTuple):
    """One problem, at any size."""

    workload: str
    options: tuple[tuple[str, Any], ...]
    steps: int


class Place(NamedTuple):
    """What ran a point. Sorts from the sequential baseline up to the GPU."""

    rank: int
    threads: int
    name: str

    @property
    def kind(self) -> str:
        return self.name.partition(",")[0]


SEQUENTIAL = Place(0, 1, "sequential")
EMULATED = Place(2, 0, "emulated GPU")
GPU = Place(3, 0, "GPU")


@dataclass(slots=True, eq=False)
class Point:
    record: Record
    machine: Machine
    case: Case
    place: Place
    variant: str
    copies: bool  # in every step
    pageable: bool
    size: int
    block: int | None
    work: float
    seconds: float  # computing alone, or with the transfers when it copies in every step

    @property
    def rate(self) -> float:
        return self.work / self.seconds

    @property
    def unit(self) -> str:
        return f"{self.record.get('item') or 'item' if self.record.get('items') else 'run'}/s"

    @property
    def on_cpu(self) -> bool:
        return self.place < EMULATED

    @property
    def rung(self) -> str:
        return "sequential" if self.place == SEQUENTIAL else f"{self.variant}, {self.place.name}"

    def compute_quartiles(self) -> tuple[float, float]:
        samples = self.record.get("samples") or ()
        if len(samples) < 2 or min(samples) <= 0:
            return self.record["seconds"], self.record["seconds"]
        quick, _, slow = statistics.quantiles(samples, method="inclusive")
        return quick, slow

    def rate_quartiles(self) -> tuple[float, float]:
        """Only the compute time has samples, so transfers count at their median."""
        transfers = self.seconds - self.record["seconds"]
        quick, slow = self.compute_quartiles()
        return self.work / (slow + transfers), self.work / (quick + transfers)


def is_profile(record: Record) -> bool:
    """Instrumented runs explain a time; they do not measure a speed."""
    return "profile" in record or "counters" in record


@cache
def _cpu(threads: int) -> Place:
    return Place(1, threads, f"CPU, {threads} thread{'s' * (threads > 1)}" if threads else "CPU")


def place_of(record: Record) -> Place:
    device = record["device"]
    if device["kind"] != "host":
        return GPU if device["kind"] == "gpu" else EMULATED
    return SEQUENTIAL if record["variant"] == "reference" else _cpu(int(device.get("threads") or 0))


def to_point(record: Record, machine: Machine) -> Point:
    params, place = record["params"], place_of(record)
    options = tuple(item for item in params.items() if item[0] not in COMMON_PARAMETERS)
    pinned = record.get("pinned", record.get("memory") != "pageable")
    return Point(
        record,
        machine,
        Case(record["workload"], options, int(params.get("steps") or 1)),
        place,
        record["variant"],
        copies=record["data"] == "copy",
        pageable=place == GPU and not pinned,
        size=max(1, int(params.get("size") or 1)),
        block=int(params.get("block") or 0) or None,
        work=record.get("items") or 1,
        seconds=noise.judged_seconds(record),
    )


def newest(items: Iterable[Point], key: Callable[[Point], Hashable]) -> list[Point]:
    """One point for each key, in the order in which the keys first came."""
    kept: dict[Hashable, Point] = {}
    for point in items:
        old = kept.setdefault(name := key(point), point)
        if (point.record.get("date") or "") >= (old.record.get("date") or ""):
            kept[name] = point
    return list(kept.values())


def identity(p: Point) -> Hashable:
    return p.machine, p.case, p.place, p.variant, p.copies, p.pageable, p.size, p.block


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
    return [point for point in points if not point.record.get("peer")]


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


def differ(first: Point, second: Point) -> bool:
    ratio = first.rate / second.rate
    return max(ratio, 1 / ratio) > 1 + noise.margin(first.record, second.record)
