"""Time and rate against size, and rate against block."""

from dataclasses import replace
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from offlab.figures import style
from offlab.figures.axes import (
    FEWEST_FOR_LINE,
    MOST_PANELS,
    by_machine,
    devices,
    draw_line,
    panels,
    plain_log,
    rate_scale,
    shared_legend,
    shorten,
)
from offlab.figures.style import colour, marker
from offlab.records.points import SEQUENTIAL, Point
from offlab.records.selection import block_sweeps, fastest_by, group, largest_block_sweeps
from offlab.words import size_text

Series = tuple[int, str, str]  # its order, and last its label
Lines = dict[tuple[Series, str], list[Point]]  # by series and data mode

MOST_LINES = 8  # colours in the palette
UNCROWDED = 6  # lines in a panel
BLACK = style.PALETTE.index("#000000")
MOST_VERTICES = 400
MOST_SIZES = 5
DASHES = {
    "": "-",
    "copies at the ends": ":",
    "copy every step": "--",
    "copy every step, pageable": "-.",
}


def _series(point: Point) -> Series:
    """Sorts the GPU first. Machines share a line's look, whatever their number of threads."""
    whole_cpu = point.place.threads == point.record.device.units
    name = f"{point.variant}, CPU" if point.place.kind == "CPU" and whole_cpu else point.label
    return -point.place.rank, point.variant, name


def _mode(point: Point) -> str:
    return point.mode if point.copies else ""


def _size_lines(points: list[Point]) -> Lines:
    """The best block at each size, for each variant and data mode that was run at several."""
    lines = {}
    for key, members in group(points, lambda point: (_series(point), _mode(point))).items():
        best = fastest_by(members, lambda point: point.size)
        if len(best) > 1:
            line = [best[size] for size in sorted(best)]
            lines[key] = [*line[: -1 : 1 + len(line) // MOST_VERTICES], line[-1]]
    for series, mode in list(lines):
        if mode and (series, "") in lines and lines[series, mode][0].on_cpu:
            del lines[series, mode]  # nothing is copied on the host
    lines |= _with_copies_at_the_ends(lines)
    return dict(sorted(_thinned(lines).items(), key=lambda item: item[0]))


def _thinned(lines: Lines) -> Lines:
    """In a crowded panel, the CPU and each way of copying keep only their fastest variant."""
    if len(lines) <= UNCROWDED or all(line[0].on_cpu for line in lines.values()):
        return lines
    fastest_first = sorted(lines, key=lambda key: (-lines[key][-1].size, -lines[key][-1].rate))
    rivals = group(fastest_first, lambda key: (lines[key][0].place.kind, key[1]))
    kept = (keys[:1] if mode or kind == "CPU" else keys for (kind, mode), keys in rivals.items())
    return {key: lines[key] for keys in kept for key in keys}


def _with_copies_at_the_ends(lines: Lines) -> Lines:
    """Of the device's best variant. With one step, a copy in every step is the same."""
    moved = {s: line for (s, mode), line in lines.items() if not mode and not line[0].on_cpu}
    if not moved:
        return {}
    series = max(moved, key=lambda each: (len(moved[each]), moved[each][-1].rate))
    first = moved[series][0]
    if first.case.steps == 1 and (series, "copy every step") in lines:
        return {}
    # Pageable memory, or data that the device makes for itself, would put a false bend in the line.
    ends = [
        replace(point, seconds=point.record.whole_seconds)
        for point in moved[series]
        if point.record.phases.transfers and not point.record.phases.produce
        if point.pageable == first.pageable
    ]
    return {(series, "copies at the ends"): ends} if ends else {}


def _looks(shown: list[Series]) -> dict[Series, int]:
    """The sequential baseline is black in every figure."""
    others = (index for index in range(MOST_LINES) if index != BLACK)
    return {
        series: BLACK if series[0] == -SEQUENTIAL.rank else next(others, BLACK) for series in shown
    }


def _fastest_on_each_device(points: list[Point]) -> list[Series]:
    """As many as have colours: the fastest on each kind of device, then the second fastest…"""
    by_rate = dict.fromkeys(map(_series, sorted(points, key=lambda point: -point.rate)))
    kinds = group(by_rate, lambda series: series[0])
    ranks = {series: rank for rivals in kinds.values() for rank, series in enumerate(rivals)}
    return sorted(sorted(ranks, key=ranks.__getitem__)[:MOST_LINES])


def _draw_sizes(timed: Axes, rated: Axes, lines: Lines, looks: dict[Series, int]) -> None:
    for (series, mode), line in lines.items():
        if series in looks:
            index, sizes = looks[series], [point.size for point in line]
            look: dict[str, Any] = {
                "label": ", ".join(filter(None, (shorten(series[2]), mode))),
                "color": colour(index),
                "marker": marker(index),
                "markerfacecolor": "white" if mode else colour(index),
                "linestyle": DASHES[mode] if len(line) >= FEWEST_FOR_LINE else "none",
            }
            draw_line(timed, sizes, line, as_times=True, **look)
            draw_line(rated, sizes, line, **look)


def size_figure(title: str, points: list[Point]) -> Figure | None:
    """A row for each machine: time, and beside it rate."""
    every = map(_size_lines, by_machine(points).values())
    rows = [lines for lines in every if max(map(len, lines.values()), default=0) >= FEWEST_FOR_LINE]
    if not (rows := rows[:MOST_PANELS]):
        return None
    drawn = [[point for line in lines.values() for point in line] for lines in rows]
    everything = [point for row in drawn for point in row]
    shown = sorted({series for lines in rows for series, _ in lines})
    if len(shown) > MOST_LINES:
        title += f" ({MOST_LINES} of {len(shown)} variants)"
        shown = _fastest_on_each_device(everything)
    figure = style.new_figure(9.6, 1.2 + 3.1 * len(rows))
    grid = figure.subplots(len(rows), 2, sharex=True, sharey="col", squeeze=False)
    for (timed, rated), lines, members in zip(grid, rows, drawn, strict=True):
        _draw_sizes(timed, rated, lines, _looks(shown))
        timed.set_title(" and ".join(devices(members)), fontsize=9.5, wrap=True)
        timed.set(xscale="log", yscale="log", xlabel="size", ylabel="time")
        rated.set(yscale="log", xlabel="size", ylabel=f"rate ({shorten(members[0].unit)})")
        plain_log(timed.xaxis, (point.size for point in everything))
        plain_log(timed.yaxis, (point.seconds for point in everything), "s")
        plain_log(rated.yaxis, (point.rate for point in everything))
    shared_legend(figure)
    figure.suptitle(f"{shorten(title, 70)}: time and rate against size")
    return figure


def _block_lines(points: list[Point]) -> list[list[Point]]:
    """Each variant at its largest size, in each data mode; a lone line at several sizes."""
    ways = {
        (sweep[0].place, sweep[0].variant, sweep[0].size) for sweep in largest_block_sweeps(points)
    }
    every = [sweep for sweep in block_sweeps(points) if len(sweep) >= FEWEST_FOR_LINE]
    sweeps = [s for s in every if (s[0].place, s[0].variant, s[0].size) in ways]
    if len({_block_label(sweep[0]) for sweep in sweeps}) == 1:
        first = sweeps[0][0]
        sweeps = [s for s in every if (s[0].label, s[0].copies) == (first.label, first.copies)]
        sizes = sorted({sweep[0].size for sweep in sweeps}, reverse=True)
        shown = sizes[:: 1 + (len(sizes) - 1) // MOST_SIZES]
        sweeps = [sweep for sweep in sweeps if sweep[0].size in shown]
    return sorted(sweeps, key=lambda sweep: (_series(sweep[0]), sweep[0].copies, -sweep[0].size))


def _block_label(point: Point) -> str:
    return ", ".join(
        filter(None, (shorten(_series(point)[2]), _mode(point), f"size {size_text(point.size)}"))
    )


def block_figure(title: str, points: list[Point]) -> Figure | None:
    sweeps = _block_lines(points)
    if not sweeps:
        return None
    labels = list(dict.fromkeys(_block_label(sweep[0]) for sweep in sweeps))[:MOST_LINES]
    drawn = [point for sweep in sweeps for point in sweep]
    blocks = sorted({point.block or 0 for point in drawn})
    ticks = blocks if len(blocks) <= 8 else [2**power for power in range(blocks[-1].bit_length())]
    figure = style.new_figure()
    for axes, members in panels(figure, drawn, 2.7):
        axes.set(
            xscale="log", xlabel="block (threads a team)", ylabel=f"rate ({shorten(drawn[0].unit)})"
        )
        for sweep in sweeps:
            if sweep[0] in members and (label := _block_label(sweep[0])) in labels:
                index = labels.index(label)
                look: dict[str, Any] = {"color": colour(index), "marker": marker(index)}
                look["linestyle"] = DASHES[_mode(sweep[0])]
                draw_line(axes, [point.block or 0 for point in sweep], sweep, label=label, **look)
        axes.set_xticks(ticks, map(str, ticks))
        axes.set_xticks([], minor=True)
        rate_scale(axes, axes.yaxis, [p.rate for p in drawn if p.copies == members[0].copies])
    shared_legend(figure)
    figure.suptitle(f"{shorten(title, 70)}: rate against block size")
    return figure


def size_by_block_figure(title: str, points: list[Point]) -> Figure | None:
    """A panel for each variant that ran several sizes with each of several blocks, on one card."""
    moved = [p for p in points if p.block and not p.copies and p.record.phases.transfers]
    grids = {}
    for variant, runs in group(
        next(iter(by_machine(moved).values()), []), lambda p: p.variant
    ).items():
        lines = (
            fastest_by(each, lambda p: p.size) for each in group(runs, lambda p: p.block).values()
        )
        grid = [
            [line[size] for size in sorted(line)] for line in lines if len(line) >= FEWEST_FOR_LINE
        ]
        if len(grid) >= FEWEST_FOR_LINE:
            grids[variant] = sorted(grid, key=lambda line: line[0].block or 0)[:MOST_LINES]
    if not (shown := list(grids.items())[:2]):
        return None
    drawn = [point for _, grid in shown for line in grid for point in line]
    blocks = sorted({point.block or 0 for point in drawn})
    figure = style.new_figure(9.6 if len(shown) > 1 else 7.6, 4.3)
    for axes, (variant, grid) in zip(
        figure.subplots(1, len(shown), sharey=True, squeeze=False)[0], shown, strict=True
    ):
        for line in grid:
            index = blocks.index(line[0].block or 0)
            sizes, seconds = [p.size for p in line], [p.record.whole_seconds for p in line]
            look: dict[str, Any] = {"color": colour(index), "marker": marker(index)}
            axes.plot(sizes, seconds, markersize=4, label=f"block {line[0].block}", **look)
        axes.set(xscale="log", yscale="log", xlabel="size", ylabel="time, with copies")
        axes.set_title(f"{shorten(variant)} on {devices(drawn)[0]}", fontsize=9.5)
        plain_log(axes.xaxis, (point.size for point in drawn))
        plain_log(axes.yaxis, (point.record.whole_seconds for point in drawn), "s")
    shared_legend(figure)
    figure.suptitle(f"{shorten(title, 70)}: time against size, for each block")
    return figure
