"""The size from which the GPU beats the CPU."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from offlab.records.points import GPU, SEQUENTIAL, Place, Point
from offlab.records.selection import group
from offlab.report.findings import Finding
from offlab.report.results import Results
from offlab.report.tables import Entry, side_by_side
from offlab.words import NOTHING, counted, size_text

WAYS = ("compute alone", "copies at the ends", "copy every step")
PHRASES = ("on compute alone", "with copies at the ends", "with copies in every step")


@dataclass(frozen=True)
class Crossing:
    behind: int | None  # the largest size at which the GPU is not ahead
    ahead: int | None  # the next one; it is ahead there and at every larger size

    def cell(self) -> str:
        if self.ahead is None:
            return f"not by {size_text(self.behind or 0)}"
        if self.behind is None:
            return f"below {size_text(self.ahead)}"
        return f"{size_text(self.behind)} to {size_text(self.ahead)}"

    def phrase(self) -> str:
        if self.ahead is None:
            return f"is behind at {size_text(self.behind or 0)}, the largest size measured"
        if self.behind is None:
            return f"is already ahead at {size_text(self.ahead)}, the least size measured"
        return f"gets ahead between sizes {size_text(self.behind)} and {size_text(self.ahead)}"


def crossing(cpu: dict[int, float], gpu: dict[int, float]) -> Crossing | None:
    """From seconds by size. One shared size is not a sweep."""
    sizes = sorted(cpu.keys() & gpu.keys())
    if len(sizes) < 2:
        return None
    behind = max((size for size in sizes if gpu[size] >= cpu[size]), default=None)
    return Crossing(behind, next((size for size in sizes if size > (behind or 0)), None))


def _least(points: Iterable[Point], seconds: Callable[[Point], float]) -> dict[int, float]:
    return {
        size: min(map(seconds, found)) for size, found in group(points, lambda p: p.size).items()
    }


def _crossings(points: list[Point]) -> Iterator[tuple[Place, list[Crossing | None]]]:
    """Against the most threads that were measured, and against sequential C."""
    places = group(points, lambda point: point.place)
    stays = [point for point in places.get(GPU, []) if not point.copies]
    gpu_times = (
        _least(stays, lambda point: point.seconds),
        _least(stays, lambda point: point.record.whole_seconds),
        _least((point for point in places.get(GPU, []) if point.copies), lambda p: p.seconds),
    )
    widest = max((point.place for point in points if point.on_cpu), default=SEQUENTIAL)
    for place in dict.fromkeys((widest, SEQUENTIAL)):
        cpu = _least(places.get(place, []), lambda point: point.seconds)
        found = [crossing(cpu, gpu) for gpu in gpu_times]
        if any(found):
            yield place, found


def _sentence(subject: str, place: Place, found: list[Crossing | None]) -> str:
    rival = "sequential C" if place == SEQUENTIAL else counted(place.threads, "CPU thread")
    known = [(way, each.phrase()) for way, each in zip(PHRASES, found, strict=True) if each]
    (way, phrase), *rest = known
    text = f"For {subject}, against {rival}, the GPU {phrase} ({way})."
    return text + "".join(f" {way.capitalize()} it {phrase}." for way, phrase in rest[-1:])


def break_even(results: Results) -> Finding | None:
    entries: list[Entry] = []
    told: dict[tuple[int, int], tuple[str, Crossing]] = {}  # the finest sweep is the summary
    for case, points in results.featured.items():
        title = results.title(case)
        for machine, members in group(points, lambda point: point.machine).items():
            for place, found in _crossings(members):
                cells = [each.cell() if each else NOTHING for each in found]
                entries.append(((title, place.kind), machine, cells))
                breadth = (place.rank, len({point.size for point in members}))
                sentence = _sentence(title + results.on(machine), place, found)
                told.setdefault(breadth, (sentence, next(filter(None, found))))
    if not entries:
        return None
    summary, first = told[max(told)]
    return Finding(
        "Break-even size",
        summary,
        "The two measured sizes between which the GPU gets ahead for good, with the best variant "
        "and block on each side. “Below” means that it was ahead at every size that both ran, and "
        "“not by” that it was behind at the largest. Copies at the ends are timed once, with no "
        "warm-up, so for a short run they can cost more than a copy in every step.",
        side_by_side(["workload", "against"], WAYS, entries),
        matters=first.behind is not None,
    )
