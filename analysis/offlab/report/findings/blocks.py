"""The best block size."""

from collections import Counter

from offlab.records.points import Point
from offlab.records.selection import differ, fastest, telling_sweeps
from offlab.report.findings import Finding
from offlab.report.results import Results
from offlab.report.tables import Entry, side_by_side
from offlab.words import NOTHING, counted, listed, size_text, times


def _extremes(sweep: list[Point]) -> tuple[Point, Point]:
    return fastest(sweep), min(sweep, key=lambda point: point.rate)


def _entry(results: Results, sweep: list[Point]) -> Entry:
    best, worst = _extremes(sweep)
    ties = [str(point.block) for point in sweep if point is not best and not differ(point, best)]
    how = f"{best.variant}, {best.place.kind}" + ", copy every step" * best.copies
    cells = [
        str(best.block),
        "all"
        if len(ties) == len(sweep) - 1
        else ", ".join(ties[:8]) + "…" * (len(ties) > 8) or NOTHING,
        f"{worst.block}: {times(best.rate / worst.rate)}",
    ]
    return (results.title(best.case), how, size_text(best.size)), best.machine, cells


def _summary(results: Results, sweeps: list[list[Point]]) -> str:
    decisive = [pair for pair in map(_extremes, sweeps) if differ(*pair)]
    if not decisive:
        return f"In {counted(len(sweeps), 'sweep')}, no block beat another by more than the noise."
    best, worst = max(decisive, key=lambda pair: pair[0].rate / pair[1].rate)
    largest = (
        f"{results.title(best.case)} ({best.label}){results.on(best.machine)}, where {best.block} "
        f"threads run at {times(best.rate / worst.rate)} the speed of {worst.block}"
    )
    if len(decisive) == 1:
        return f"The block matters for {largest}."
    wins = Counter(point.block for point, _ in decisive)
    most = max(wins.values())
    winners = [str(block) for block, count in wins.items() if count == most]
    return (
        f"The block matters in {len(decisive)} of {len(sweeps)} sweeps, and {listed(winners)} "
        f"{'each win' if len(winners) > 1 else 'wins'} {most} of those. "
        f"It matters most for {largest}."
    )


def best_block(results: Results) -> Finding | None:
    sweeps = [sweep for points in results.featured.values() for sweep in telling_sweeps(points)]
    if not sweeps:
        return None
    return Finding(
        "Best block size",
        _summary(results, sweeps),
        "Threads a team, as asked for, at the largest size that was swept. The last column has "
        "the slowest block, and its time over the best one's.",
        side_by_side(
            ["workload", "variant", "size"],
            ["best", "within noise", "slowest"],
            (_entry(results, sweep) for sweep in sweeps),
        ),
    )
