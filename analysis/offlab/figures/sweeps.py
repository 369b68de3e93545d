"""Rate against size, and rate against block."""

from dataclasses import replace

from matplotlib.figure import Figure

from offlab.figures import style
from offlab.figures.axes import draw_line, panels, plain_log, rate_scale, shared_legend, shorten
from offlab.figures.style import colour, marker
from offlab.records.noise import whole_seconds
from offlab.records.points import SEQUENTIAL, Point
from offlab.records.selection import block_sweeps, fastest_by, group, telling_sweeps
from offlab.words import size_text

Series = tuple[int, str, str]  # its order, and last its label

MOST_LINES = 8  # colours in the palette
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
    return ("copy every step" + ", pageable" * point.pageable) * point.copies


def _size_lines(points: list[Point]) -> dict[tuple[Series, str], list[Point]]:
    """The best block at each size, for each variant and data mode that was run at several."""
    lines = {}
    for key, members in group(points, lambda point: (_series(point), _mode(point))).items():
        best = fastest_by(members, lambda point: point.size)
        if len(best) > 1:
            line = [best[size] for size in sorted(best)]
            lines[key] = [*line[: -1 : 1 + len(line) // MOST_VERTICES], line[-1]]
    for (series, mode), line in list(lines.items()):
        if mode and (series, "") in lines and line[0].on_cpu:
            del lines[series, mode]  # nothing is copied on the host
        elif mode and (series, "") in lines and line[0].case.steps > 1:
            alike = [p for p in lines[series, ""] if p.pageable == line[0].pageable]
            if ends := [replace(p, seconds=whole_seconds(p.record)) for p in alike]:
                lines.setdefault((series, "copies at the ends"), ends)
    return dict(sorted(lines.items(), key=lambda item: item[0]))


def _looks(shown: list[Series]) -> dict[Series, int]:
    """The sequential baseline is black in every figure."""
    others = (index for index in range(MOST_LINES) if index != BLACK)
    return {
        series: BLACK if series[0] == -SEQUENTIAL.rank else next(others, BLACK) for series in shown
    }


def size_figure(title: str, points: list[Point]) -> Figure | None:
    lines = {m: _size_lines(found) for m, found in group(points, lambda p: p.machine).items()}
    drawn = [point for found in lines.values() for line in found.values() for point in line]
    if not drawn:
        return None
    shown = sorted({series for found in lines.values() for series, _ in found})
    if len(shown) > MOST_LINES:
        title += f" ({MOST_LINES} of {len(shown)} variants)"
        shown = [*shown[: MOST_LINES - 1], shown[-1]]
    looks = _looks(shown)
    figure = style.new_figure()
    for axes, members in panels(figure, drawn, 3.3):
        axes.set(
            xscale="log", yscale="log", xlabel="size", ylabel=f"rate ({shorten(drawn[0].unit)})"
        )
        for (series, mode), line in lines[members[0].machine].items():
            if series in shown:
                index, label = looks[series], ", ".join(filter(None, (shorten(series[2]), mode)))
                look = {"color": colour(index), "marker": marker(index), "linestyle": DASHES[mode]}
                face = "white" if mode else colour(index)
                draw_line(
                    axes, [p.size for p in line], line, label=label, markerfacecolor=face, **look
                )
        plain_log(axes.xaxis, (point.size for point in drawn))
        plain_log(axes.yaxis, (point.rate for point in drawn))
    shared_legend(figure)
    figure.suptitle(f"{shorten(title, 70)}: rate against size")
    return figure


def _block_lines(points: list[Point]) -> list[list[Point]]:
    """Each variant at its largest size; a lone variant at several sizes."""
    sweeps = telling_sweeps(points)
    ways = {(sweep[0].place, sweep[0].variant, sweep[0].copies) for sweep in sweeps}
    if len(ways) == 1:
        sweeps = [
            s for s in block_sweeps(points) if (s[0].place, s[0].variant, s[0].copies) in ways
        ]
        sizes = sorted({sweep[0].size for sweep in sweeps}, reverse=True)
        shown = sizes[:: 1 + (len(sizes) - 1) // MOST_SIZES]
        sweeps = [sweep for sweep in sweeps if sweep[0].size in shown]
    return sorted(sweeps, key=lambda sweep: (_series(sweep[0]), -sweep[0].size))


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
    blocks, rates = sorted({point.block or 0 for point in drawn}), [point.rate for point in drawn]
    ticks = blocks if len(blocks) <= 8 else [2**power for power in range(blocks[-1].bit_length())]
    figure = style.new_figure()
    for axes, members in panels(figure, drawn, 2.7):
        axes.set(
            xscale="log", xlabel="block (threads a team)", ylabel=f"rate ({shorten(drawn[0].unit)})"
        )
        for sweep in sweeps:
            if (
                sweep[0].machine == members[0].machine
                and (label := _block_label(sweep[0])) in labels
            ):
                look = {"color": colour(labels.index(label)), "marker": marker(labels.index(label))}
                draw_line(axes, [point.block or 0 for point in sweep], sweep, label=label, **look)
        axes.set_xticks(ticks, map(str, ticks))
        axes.set_xticks([], minor=True)
        rate_scale(axes, axes.yaxis, rates)
    shared_legend(figure)
    figure.suptitle(f"{shorten(title, 70)}: rate against block size")
    return figure
