"""The tables and sentences of a comparison of two profiles."""

from collections.abc import Iterator, Sequence
from statistics import median

from tabulate import tabulate

from offlab.profile.comparison import Comparison, RegionChange, Traffic
from offlab.profile.wording import bytes_text, where
from offlab.records import noise
from offlab.records.kernels import Kernel
from offlab.records.noise import Change, Verdict
from offlab.words import NOTHING, duration, listed, printable, times


def _table(header: list[str], rows: list[list[str]]) -> str:
    cells = [list(map(printable, row)) for row in rows]
    sides = ["left", *["right"] * (len(header) - 2), "left"]
    return tabulate(cells, header, disable_numparse=True, colalign=sides)


def _arrow(before: str, after: str) -> str:
    return before if before == after else f"{before} → {after}"


def _time_cells(
    before: Sequence[float], after: Sequence[float], change: Change | None
) -> list[str]:
    medians = (duration(median(side)) if side else NOTHING for side in (before, after))
    return [*medians, times(change.speed) if change else NOTHING]


def _samples(region: Kernel | None) -> list[float]:
    return (region.samples or [region.seconds]) if region else []


def _region_row(pair: RegionChange) -> list[str]:
    sides = [side for side in (pair.before, pair.after) if side]
    if pair.falls_back:
        verdict = "on the host"
    elif len(sides) == 1:
        verdict = "new" if pair.after else "gone"
    else:
        verdict = pair.change.verdict if pair.change else Verdict.CANNOT_TELL
    return [
        _arrow(where(sides[0]), where(sides[-1])),
        _arrow(f"{sides[0].launches:,}", f"{sides[-1].launches:,}"),
        *_time_cells(_samples(pair.before), _samples(pair.after), pair.change),
        verdict,
    ]


def _traffic_row(name: str, before: Traffic, after: Traffic) -> list[str]:
    more = after.bytes - before.bytes
    return [
        name,
        *(
            _arrow(bytes_text(old), bytes_text(new))
            for old, new in zip(before[:2], after[:2], strict=True)
        ),
        *(_arrow(f"{old:,}", f"{new:,}") for old, new in zip(before[2:], after[2:], strict=True)),
        f"{bytes_text(abs(more))} {'more' if more > 0 else 'less'}" if more else "the same",
    ]


def _regressions(found: Comparison) -> Iterator[str]:
    if found.now_fails:
        yield "the program fails"
    if found.copies_more:
        yield "it copies more bytes"
    for pair in found.regions:
        if pair.after and pair.falls_back:
            yield f"{where(pair.after)} runs on the host"
        elif pair.after and pair.change and pair.change.verdict == Verdict.SLOWER:
            yield f"{where(pair.after)} is slower"
    if any(each.change and each.change.verdict == Verdict.SLOWER for each in found.totals.values()):
        yield "the run is slower"


def paragraphs(found: Comparison) -> Iterator[str]:
    totals = [
        [name, "", *_time_cells(*total), total.change.verdict if total.change else NOTHING]
        for name, total in found.totals.items()
    ]
    header = ["time", "launches", "A", "B", "B's speed / A's", "B is"]
    yield _table(header, [*totals, *map(_region_row, found.regions)])
    if found.variables:
        rows = [_traffic_row(name, *sides) for name, sides in found.variables.items()]
        header = ["variable", "uploaded", "downloaded", "copies", "allocations", "B copies"]
        yield _table(header, [_traffic_row("all", *found.traffic), *rows])
    runs = min(len(side) for total in found.totals.values() for side in total[:2])
    if runs < noise.ENOUGH_RUNS and Verdict.CANNOT_TELL in (c.verdict for c in found.changes):
        yield f"Where it cannot tell, profile both with --repeats {noise.ENOUGH_RUNS}."
    yield (
        f"Worse in B: {listed(_regressions(found))}."
        if found.is_regression
        else "Nothing is known to be worse in B."
    )
