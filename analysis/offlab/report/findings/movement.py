"""What moving the data costs."""

from collections.abc import Callable
from operator import attrgetter

from offlab.records import Passed
from offlab.records.noise import whole_seconds
from offlab.records.points import GPU, Point
from offlab.records.selection import at_shared_size, fastest, group, studied
from offlab.report.findings import Finding
from offlab.report.results import Results
from offlab.report.tables import Entry, side_by_side
from offlab.words import NOTHING, duration, percent, quantity, size_text, times

mode: Callable[[Point], str] = attrgetter("mode")


def movers(points: list[Point]) -> list[Point]:
    """On each machine, one point for each data mode, of one variant and one size."""
    moving = [
        point
        for point in studied(points) or points
        if not point.on_cpu and point.record.phases.compute
    ]
    chosen = []
    shared = group(at_shared_size(moving, mode), lambda point: point.machine)
    for machine, runs in group(moving, lambda point: point.machine).items():
        members = shared.get(machine) or at_shared_size(runs, mode)  # --size max differs by card
        rivals = max(
            group(members, lambda point: (point.place, point.variant)).values(),
            key=lambda found: (found[0].place, len(set(map(mode, found))), fastest(found).rate),
        )
        best = map(fastest, group(rivals, mode).values())
        chosen += sorted(best, key=lambda point: (point.copies, point.pageable))
    return chosen


def pcie_rate(record: Passed) -> float | None:
    moved, seconds = record.upload_bytes + record.download_bytes, record.phases.transfers
    return moved / seconds if moved and seconds else None


def _entry(results: Results, modes: list[Point]) -> Entry:
    first = modes[0]
    ends = next((point for point in modes if not point.copies), None)
    every = next((point for point in modes if point.copies), None)
    pageable = next((p for p in modes if p.copies and p.pageable and p is not every), None)
    cells = [
        duration(first.record.seconds),
        *(
            times(whole_seconds(point.record) / first.record.seconds)
            + " pageable" * (point.pageable and point is not pageable)
            if point
            else NOTHING
            for point in (ends, every, pageable)
        ),
        quantity(pcie_rate((every or first).record), "B/s")
        + " pageable" * (every or first).pageable,
    ]
    return (results.title(first.case), size_text(first.size)), first.machine, cells


def _summary(results: Results, runs: list[list[Point]]) -> str:
    copying = any(point.copies for modes in runs for point in modes)
    costs = []
    for modes in runs:
        if point := next((point for point in modes if point.copies == copying), None):
            whole = whole_seconds(point.record)
            name = (
                results.title(point.case)
                + results.on(point.machine)
                + ", pageable" * point.pageable
            )
            costs.append(
                (whole / modes[0].record.seconds, point.record.phases.transfers / whole, name)
            )
    ends = dict.fromkeys(
        f"{times(ratio)} ({name}; {percent(share)} of it in transfers)"
        for ratio, share, name in (min(costs), max(costs))
    )
    how = "in every step" if copying else "at the ends"
    return (
        f"With copies {how}, a run on the {runs[0][0].place.name} takes {' to '.join(ends)} "
        "the time of computing alone."
    )


def data_movement(results: Results) -> Finding | None:
    runs = [
        modes
        for points in results.featured.values()
        for modes in group(movers(points), lambda point: point.machine).values()
        if any(point.record.phases.transfers for point in modes)
    ]
    runs = [modes for modes in runs if modes[0].place == GPU] or runs
    if not runs:
        return None
    columns = [
        "compute",
        "copies at the ends",
        "copy every step",
        "the same, pageable",
        "PCIe rate",
    ]
    legend = (
        "The whole run, with allocation and transfers, as a multiple of its compute time. The PCIe "
        "rate is the bytes copied both ways over the time that the copies took."
    )
    if runs[0][0].place != GPU:
        legend += " An emulated GPU's copies stay in the host's memory."
    table = side_by_side(["workload", "size"], columns, (_entry(results, run) for run in runs))
    return Finding("Cost of data movement", _summary(results, runs), legend, table)
