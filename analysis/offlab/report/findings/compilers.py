"""The same points on the same hardware, built by different compilers."""

from collections import Counter
from collections.abc import Hashable

from offlab.records.points import SEQUENTIAL, Point
from offlab.records.selection import fastest_by, gain, group, preference
from offlab.report.document import Table
from offlab.report.findings import NOTABLE_FACTOR, Finding
from offlab.report.results import Results
from offlab.words import NOTHING, counted, listed, quantity, size_text, times

Row = dict[str, Point]  # by compiler


def _variant_on_hardware(point: Point) -> Hashable:
    return point.machine.gpu, point.machine.cpu, point.place, point.case, point.variant


def _rows(results: Results) -> list[Row]:
    """For each variant, the largest size that most compilers ran, each at its best block."""
    rows = []
    built = (p for p in results.points if p.machine.compiler and p.place != SEQUENTIAL)
    for points in group(built, _variant_on_hardware).values():
        runs = [
            fastest_by(run, lambda p: p.machine.compiler)
            for run in group(points, preference).values()
        ]
        row = max(runs, key=lambda row: (len(row), max(map(preference, row.values()))))
        # A CPU's records are listed under every card that shares it, but have one compiler.
        if len({point.record.build.compiler for point in row.values()}) > 1:
            rows.append(row)
    return rows


def _widest_gap(row: Row) -> float:
    worst, *_, best = sorted(row.values(), key=lambda point: point.rate)
    change = gain(best, over=worst)
    return change.speed if change.differs else 1


def _summary(rows: list[Row]) -> str:
    ranked = [sorted(row.values(), key=lambda point: -point.rate) for row in rows]
    wins = Counter(
        best.machine.compiler for best, second, *_ in ranked if gain(best, over=second).differs
    )
    if not wins:
        return f"Of {counted(len(rows), 'variant')}, no compiler wins one beyond the noise."
    best, *_, worst = max(ranked, key=lambda points: points[0].rate / points[-1].rate)
    return (
        f"Of {counted(len(rows), 'variant')}, "
        f"{listed(f'{name} is fastest in {count}' for name, count in wins.most_common())}. "
        f"The widest gap is in {best.case.workload} ({best.label}), where {best.machine.compiler} "
        f"runs at {times(best.rate / worst.rate)} the speed of {worst.machine.compiler}."
    )


def _cell(row: Row, compiler: str) -> str:
    if compiler not in row:
        return NOTHING
    point, best = row[compiler], max(point.rate for point in row.values())
    return f"{quantity(point.rate, point.unit)}{point.mark} ({times(point.rate / best)})"


def compilers(results: Results) -> Finding | None:
    rows = _rows(results)
    if not rows:
        return None
    names = sorted({name for row in rows for name in row})
    lines = []
    for row in rows:
        point = next(iter(row.values()))
        hardware = point.machine.name.removesuffix(f" ({point.machine.compiler})")
        where = f"{hardware}, {point.place.name}" if point.on_cpu else hardware
        variant = point.with_copies(point.variant)
        cells = (_cell(row, name) for name in names)
        lines.append([results.title(point.case), variant, size_text(point.size), where, *cells])
    return Finding(
        "Compilers",
        _summary(rows),
        "Each compiler's rate at its best block, and in brackets its share of the fastest one's.",
        Table(["workload", "variant", "size", "on", *names], lines),
        matters=any(_widest_gap(row) >= NOTABLE_FACTOR for row in rows),
    )
