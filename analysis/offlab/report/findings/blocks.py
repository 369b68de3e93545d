"""Where the block size matters."""

from offlab.records.points import Point
from offlab.records.selection import fastest, gain, largest_block_sweeps
from offlab.report.findings import NOTABLE_FACTOR, Finding
from offlab.report.results import Results
from offlab.words import listed, size_text, times


def _extremes(sweep: list[Point]) -> tuple[Point, Point]:
    return fastest(sweep), min(sweep, key=lambda point: point.rate)


def effect(sweep: list[Point]) -> float:
    """The slowest block's time over the best one's, or 1 if that is noise."""
    best, worst = _extremes(sweep)
    change = gain(best, over=worst)
    return change.speed if change.differs else 1


def sentence(results: Results, sweep: list[Point]) -> str:
    best, worst = _extremes(sweep)
    how = best.with_copies(best.label)
    subject = f"{results.title(best.case)} ({how}, size {size_text(best.size)})"
    subject += results.on(best.machine)
    if effect(sweep) == 1:
        return f"In {subject}, no block beats another by more than the noise."
    ties = [str(p.block) for p in sweep if p is not best and not gain(best, over=p).differs]
    alike = f" (with no clear lead over {listed(ties)})" if ties else ""
    return (
        f"In {subject}, the best block is {best.block} threads{alike}; "
        f"{worst.block} take {times(effect(sweep))} its time."
    )


def best_block(results: Results) -> Finding | None:
    sweeps = [
        sweep for points in results.featured.values() for sweep in largest_block_sweeps(points)
    ]
    widest = max(sweeps, key=effect, default=None)
    if not widest or effect(widest) < NOTABLE_FACTOR:
        return None
    return Finding("Block size", sentence(results, widest), matters=True)
