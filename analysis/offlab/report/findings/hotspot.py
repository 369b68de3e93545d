"""The function that takes the time, and what overlapping the others gains."""

from collections.abc import Iterator
from typing import NamedTuple

from offlab.cpu_profilers.hotspots import longest, sampled_hotspot
from offlab.model.taskgraph import overlaps, timeline_pairs
from offlab.records import noise
from offlab.records.points import Point, place_of
from offlab.records.record import CpuProfile
from offlab.records.selection import at_shared_size, fastest_by, group, resident
from offlab.report.findings import Finding
from offlab.report.results import Results
from offlab.report.tables import Entry, side_by_side
from offlab.words import duration, percent, size_text, times


class Hotspot(NamedTuple):
    point: Point
    source: str
    function: str
    share: float


def _clocked(results: Results) -> Iterator[Hotspot]:
    for points in results.featured.values():
        graphs = [point for point in resident(points) if point.record.functions]
        for kind, members in group(
            sorted(graphs, key=lambda p: p.place), lambda p: p.place.kind
        ).items():
            for point in fastest_by(at_shared_size(members), lambda p: p.machine).values():
                seconds = {each.name: each.seconds for each in point.record.functions}
                if found := longest(seconds):
                    yield Hotspot(point, kind, *found)


def _sampled(results: Results) -> Iterator[Hotspot]:
    for members in group(
        results.profiles, lambda point: (point.machine, point.case.workload)
    ).values():
        point = max(members, key=lambda point: point.size)
        assert isinstance(point.record, CpuProfile)
        if found := sampled_hotspot(point.record):
            yield Hotspot(point, "sequential, by gprof", *found)


def hotspot(results: Results) -> Finding | None:
    found = [*_sampled(results), *_clocked(results)]
    if not found:
        return None
    workloads = group(found, lambda spot: spot.point.case.workload)
    largest = (
        max(spots, key=lambda s: (s.point.place, s.point.size)) for spots in workloads.values()
    )
    sentences = [
        f"In {point.case.workload}, {function} takes {percent(share)} of the functions' time "
        f"({source}, size {size_text(point.size)})."
        for point, source, function, share in largest
    ]
    entries: list[Entry] = [
        (
            (results.title(point.case), source, size_text(point.size)),
            point.machine,
            [name, percent(share)],
        )
        for point, source, name, share in found
    ]
    return Finding(
        "Hotspot",
        " ".join(sentences),
        "The longest function at the largest size, and its share of the time of all the functions.",
        side_by_side(["workload", "run", "size"], ["function", "share"], entries),
    )


def task_overlap(results: Results) -> Finding | None:
    entries: list[Entry] = []
    sentences = []
    for machine, graphs in results.task_graphs.items():
        for loop, tasks in timeline_pairs(graphs):
            gain, place = noise.change([loop], [tasks]), place_of(tasks)
            together = "; ".join(f"{a} with {b}" for a, b in overlaps(tasks)) or "none"
            row = (tasks.workload, place.name, size_text(tasks.size))
            cells = [duration(loop.seconds), duration(tasks.seconds), str(gain), together]
            entries.append((row, machine, cells))
            sentence = (
                f"As tasks, {row[0]} ({place.name}{results.on(machine)}) runs at "
                f"{times(gain.speed)} the speed of its loop version{gain.caveat}. "
                f"Functions that ran together: {together}."
            )
            sentences.append((place.rank, sentence))
    if not entries:
        return None
    return Finding(
        "Task overlap",
        max(sentences, key=lambda sentence: sentence[0])[1],
        "The same functions launched in turn and as dependent tasks.",
        side_by_side(
            ["workload", "on", "size"], ["loop", "tasks", "speed", "ran together"], entries
        ),
    )
