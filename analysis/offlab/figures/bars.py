"""Figures with a row for each thing compared: variants, forms and phases."""

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import EngFormatter

from offlab.figures import style
from offlab.figures.axes import MOST_PANELS, by_machine, devices, margin_text, rate_scale, shorten
from offlab.figures.style import colour, marker
from offlab.records.noise import quartiles, whole_seconds
from offlab.records.points import Point
from offlab.words import duration, listed, percent, quantity, size_text

MOST_BARS = 32
PHASES = {"compute": 0, "upload": 1, "download": 4, "allocate": 2, "free": 3}  # and their colours


def _rows(figure: Figure, labels: list[str]) -> Axes:
    axes = figure.subplots()
    axes.set_yticks(range(len(labels)), [shorten(label, 60) for label in labels], fontsize=9)
    axes.set_ylim(len(labels) - 0.5, -0.5)
    axes.grid(axis="y", visible=False)
    axes.tick_params(axis="y", length=0)
    return axes


def _title(figure: Figure, title: str, points: list[Point]) -> None:
    figure.suptitle(f"{shorten(title, 80)}\n{listed(devices(points))}", fontsize=10.5, wrap=True)


def rates_figure(title: str, rows: dict[str, list[Point]]) -> Figure:
    """A dot for each machine in each row, with its value in the margin."""
    if len(rows) > MOST_BARS:
        title += f" ({MOST_BARS} of {len(rows):,})"
    rows = dict(list(rows.items())[:MOST_BARS])
    points = [point for row in rows.values() for point in row]
    machines = list(by_machine(points))[:MOST_PANELS]
    figure = style.new_figure(9.6, 1.5 + len(rows) * max(0.22, 0.15 * len(machines)))
    axes = _rows(figure, list(rows))
    for y, row in enumerate(rows.values()):
        if y % 2 == 0:
            axes.axhspan(y - 0.5, y + 0.5, color="0.955", linewidth=0, zorder=0)
        for point in (point for point in row if point.machine in machines):
            index = machines.index(point.machine)
            at = y + 0.9 * ((index + 0.5) / len(machines) - 0.5)
            label = shorten(point.machine.name)
            axes.plot(
                point.rate, at, marker(index), color=colour(index), markersize=5.5, label=label
            )
            axes.plot(point.rate_quartiles(), [at, at], color="black", linewidth=1, zorder=1.9)
            margin_text(
                axes,
                1,
                at,
                6,
                shorten(quantity(point.rate, point.unit)),
                color=colour(index),
                fontsize=8,
            )
    rate_scale(axes, axes.xaxis, [point.rate for point in points])
    axes.set_xlabel(
        f"rate ({shorten(points[0].unit)}); quartiles are drawn where wider than the marker"
    )
    if len(machines) > 1:
        entries = {
            str(line.get_label()): line for line in axes.get_lines() if line.get_marker() != "None"
        }
        figure.legend(entries.values(), entries, loc="outside lower center", ncols=3, fontsize=9)
    _title(figure, title, points)
    return figure


def phases_figure(title: str, points: list[Point]) -> Figure:
    """`points` are one case, in several data modes."""
    points = [point for found in by_machine(points).values() for point in found][:MOST_BARS]
    several = len(by_machine(points)) > 1
    sizes = {point.size: f", size {size_text(point.size)}" for point in points}
    labels = [
        f"{p.machine.name}: " * several
        + f"{p.variant}, {p.mode}"
        + sizes[p.size] * (len(sizes) > 1)
        for p in points
    ]
    figure = style.new_figure(9.6, 1.5 + 0.27 * len(points))
    axes = _rows(figure, labels)
    for y, point in enumerate(points):
        start, whole = 0.0, whole_seconds(point.record)
        for phase, index in PHASES.items():
            seconds = getattr(point.record.phases, phase)
            axes.barh(y, seconds, 0.7, start, color=colour(index))
            start += seconds
        compute = point.record.seconds
        axes.plot(quartiles(point.record), [y, y], color="black", linewidth=1)
        margin_text(
            axes, 1, y, 6, f"{duration(whole)}, {percent(compute / whole)} computing", fontsize=8.5
        )
    axes.xaxis.set_major_formatter(EngFormatter(unit="s"))
    axes.set_xlabel("time of all steps; black marks span the quartiles of computing")
    handles = [Patch(color=colour(index), label=phase) for phase, index in PHASES.items()]
    figure.legend(handles=handles, loc="outside lower center", ncols=len(PHASES), fontsize=9)
    _title(
        figure, f"{title}{sizes[points[0].size] * (len(sizes) == 1)}: where the time goes", points
    )
    return figure
