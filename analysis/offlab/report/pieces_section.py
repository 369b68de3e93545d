"""Problems that were cut into pieces: pipelines through one device, and ranks."""

from collections.abc import Iterator

from offlab.figures.axes import FEWEST_FOR_LINE, MOST_PANELS
from offlab.figures.pieces import pipeline_figure, scaling_figure
from offlab.model import scaling
from offlab.model.scaling import Series, ranks, shares_device
from offlab.records import Passed
from offlab.records.points import Point
from offlab.records.selection import group
from offlab.report.document import Block, Heading, Paragraph, Picture, Table
from offlab.report.findings import Finding
from offlab.report.results import Results
from offlab.report.tables import without_empty_columns
from offlab.words import NOTHING, counted, duration, percent, quantity, size_text, span, times

MOST_SERIES = 16  # in the figure


def _title(results: Results, point: Point) -> str:
    """These points are apart from the rest, so it names the options that differ among them."""
    others = [p for p in results.in_pieces if p.case.workload == point.case.workload]
    words = [
        f"{k} {v}"
        for k, v in point.case.options
        if any((k, v) not in p.case.options for p in others)
    ]
    name = f"{point.case.workload} {point.variant}"
    where = results.on(point.machine)
    if point.on_cpu and (point.machine.gpu or not where):
        where = f" on the CPU{where}"
    return point.case.with_steps(", ".join([name, *words])) + where


def _setting(p: Point) -> object:
    return p.machine, p.place, p.case, p.variant, p.size, p.block, p.pageable


def _pipelines(results: Results) -> list[tuple[Point, Passed | None]]:
    """Each with a run that moves the same bytes in turn. That of --data copy is timed best."""
    fitting = (p for p in results.points if p.case.steps == 1 or not p.copies)
    in_turn = {_setting(p): p.record for p in sorted(fitting, key=lambda point: point.copies)}
    return [(p, in_turn.get(_setting(p))) for p in results.in_pieces if p.record.pipeline]


def overlap(results: Results) -> Finding | None:
    pairs = _pipelines(results)
    if not pairs:
        return None
    rows = [
        [
            _title(results, piped) + (", pageable" if piped.pageable else ""),
            size_text(piped.size),
            f"{piped.record.pipeline.pieces if piped.record.pipeline else 0:,}",
            duration(plain.seconds) if plain else NOTHING,
            duration(plain.phases.transfers) if plain else NOTHING,
            duration(plain.whole_seconds) if plain else NOTHING,
            duration(piped.seconds) + piped.mark,
            times(piped.seconds / plain.whole_seconds) if plain else NOTHING,
        ]
        for piped, plain in pairs
    ]
    ratios = sorted(piped.seconds / plain.whole_seconds for piped, plain in pairs if plain)
    summary = ratios and (
        "With uploads, kernels and downloads overlapped, a run takes "
        f"{span(list(map(times, ratios)))} the time of doing them in turn."
    )
    header = ["workload", "size", "pieces", "compute", "transfers", "in turn", "pipelined", "ratio"]
    legend = "Whole runs, with allocation. Compute and transfers are the parts of the run in turn."
    return Finding("Pipelines", summary or "", legend, without_empty_columns(header, rows))


def _pipeline_blocks(results: Results) -> Iterator[Block]:
    by_case = group(_pipelines(results), lambda pair: (pair[0].machine, pair[0].case))
    largest = [max(pairs, key=lambda pair: pair[0].size) for pairs in by_case.values()]
    runs = [
        (f"{_title(results, p)}, size {size_text(p.size)}", p.record, plain)
        for p, plain in largest[:MOST_PANELS]
    ]
    if runs:
        caption = (
            "Pieces flowing through the device. The top bar does the same in turn, with allocation "
            "in grey; the line marks the end of the pipelined run."
        )
        yield Picture("pipelines", caption, pipeline_figure(runs))


def _ranks_table(results: Results, spread: list[Point], found: list[Series]) -> Table:
    efficiency = {(s.weak, id(p)): s.efficiency(p) for s in found for p in s.points[1:]}
    without_mpi = {(_setting(p), p.copies): p for p in results.points}
    rows = []
    for point in sorted(spread, key=lambda p: (p.on_cpu, _title(results, p), p.size, ranks(p))):
        traffic, mpi = point.record.communication, point.record.mpi
        alone = without_mpi.get((_setting(point), point.copies)) if ranks(point) == 1 else None
        where = counted(mpi.nodes, "node") if point.on_cpu else counted(mpi.devices, "device")
        rows.append(
            [
                point.with_copies(_title(results, point)),
                size_text(point.size),
                f"{ranks(point):,} on {where}",
                duration(point.seconds) + point.mark,
                times(point.seconds / alone.seconds) if alone else NOTHING,
                duration(traffic.seconds) if traffic.exchanges else NOTHING,
                duration(traffic.exposed_seconds) if traffic.exchanges else NOTHING,
                *(percent(efficiency.get((weak, id(point)))) for weak in (False, True)),
            ]
        )
    header = ["workload", "size", "ranks", "time", "÷ without MPI", "communication", "not hidden"]
    return without_empty_columns([*header, "strong efficiency", "weak efficiency"], rows)


def _rank_blocks(results: Results) -> Iterator[Block]:
    spread = [point for point in results.in_pieces if point.record.ranks]
    found = scaling.series(spread)
    if drawn := [each for each in found if len(each.points) >= FEWEST_FOR_LINE or each.model()]:
        caption = "Scaling over MPI ranks."
        if any(map(shares_device, spread)):
            caption += " Ranks that share a device take turns on it, so they show no scaling."
        if any(series.model() for series in found):
            caption += (
                " Dotted lines are a model, not a measurement: one GPU's time divided evenly, plus "
                f"{duration(scaling.EXCHANGE_SECONDS)} for each exchange and its bytes at an "
                f"assumed {quantity(scaling.EXCHANGE_RATE, 'B/s')}, none of it hidden."
            )
        figure = scaling_figure(drawn[:MOST_SERIES], lambda series: _title(results, series.first))
        yield Picture("scaling", caption, figure)
    if spread:
        yield Paragraph(
            "Times are the slowest rank's, and include communication, which includes waiting for "
            "other ranks."
        )
        yield _ranks_table(results, spread, found)


def pieces_section(results: Results) -> Iterator[Block]:
    if blocks := [*_pipeline_blocks(results), *_rank_blocks(results)]:
        yield Heading(2, "Pipelines and ranks")
        yield from blocks
