"""What moving the data costs."""

from collections.abc import Callable, Iterator
from operator import attrgetter

from offlab.figures.phases import Run, phases_figure
from offlab.records.points import GPU, Point
from offlab.records.selection import at_shared_size, fastest, group, studied
from offlab.report.document import Picture
from offlab.report.findings import Finding
from offlab.report.results import Results
from offlab.words import percent, size_text, times

mode: Callable[[Point], str] = attrgetter("mode")
MOST_BARS = 12
KEEP_RESIDENT = "Keep arrays on the device across steps, with `#pragma omp target data`."
MORE_STEPS = "The GPU pays when it makes many steps for each copy."


def one_for_each_mode(points: list[Point]) -> list[Point]:
    """On each machine, one point for each data mode, of one variant and one size."""
    moving = [
        point
        for point in studied(points) or points
        if not point.on_cpu and point.record.phases.compute
    ]
    # Data that the device makes for itself, in panels, never crosses the link.
    moving = [point for point in moving if not point.record.phases.produce] or moving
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


def _rows(results: Results, modes: list[Point]) -> Iterator[Run]:
    """With one step, copies at the ends and in every step are the same; the latter is kept."""
    steps = modes[0].case.steps
    shown = modes if steps > 1 else list({point.pageable: point for point in modes}.values())
    for point in shown:
        words = [results.brief(point.case) + results.on(point.machine)]
        words.append(f"size {size_text(point.size)}")
        if point.pageable:
            words.append("pageable")
        if steps > 1:
            words.append(f"{steps:,} steps: {'every step' if point.copies else 'at the ends'}")
        yield Run(", ".join(words), point, point.record.whole_seconds / modes[0].record.seconds)


def _few_rows(results: Results, runs: list[list[Point]], quoted: Point) -> Iterator[Run]:
    """On the quoted run's machine, the form of each workload that ran in the most ways."""
    here = (modes for modes in runs if modes[0].machine == quoted.machine)
    for forms in group(here, lambda modes: modes[0].case.workload).values():
        yield from _rows(results, max(forms, key=lambda modes: (quoted in modes, len(modes))))


def data_movement(results: Results) -> Finding | None:
    runs = [
        modes
        for points in results.featured.values()
        for modes in group(one_for_each_mode(points), lambda point: point.machine).values()
        if any(point.record.phases.transfers for point in modes)
    ]
    runs = [modes for modes in runs if modes[0].place == GPU] or runs
    if not runs:
        return None
    rows = [row for modes in runs for row in _rows(results, modes)]
    _, point, slowdown = max(rows, key=lambda r: (r.point.copies, not r.point.pageable, r.slowdown))
    transfers = point.record.phases.transfers
    summary = (
        f"With copies {'in every step' if point.copies else 'at the ends'}"
        f"{' from pageable memory' if point.pageable else ''}, {results.brief(point.case)}"
        f"{results.on(point.machine)} takes {times(slowdown)} the time of computing alone; "
        f"{percent(transfers / point.record.whole_seconds)} of it goes to transfers."
    )
    caption = (
        "Whole runs, with copies at the ends or in every step. Each factor is over the time of "
        "computing on resident data."
    )
    if point.place != GPU:
        caption += " An emulated GPU's copies stay in the host's memory."
    drawn = rows if len(rows) <= MOST_BARS else list(_few_rows(results, runs, point))
    advice = KEEP_RESIDENT if point.copies else MORE_STEPS
    dominate = point.place == GPU and transfers > point.record.seconds
    return Finding(
        "Cost of data movement",
        summary,
        advice=advice if dominate else "",
        matters=dominate,
        picture=Picture("phases", caption, phases_figure(drawn)),
    )
