"""The roofline of one device, beside each point's share of its roof."""

import math
import textwrap
from collections.abc import Iterable, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, NullFormatter

from offlab import style
from offlab.explain.advice import percent
from offlab.explain.labels import Label, Points, label_points
from offlab.explain.roofs import (
    Ceiling,
    Placement,
    Roofs,
    function_placements,
    placements,
)
from offlab.records import Record
from offlab.units import with_prefix

GIGA = 1e9
PLAIN = FuncFormatter(lambda value, _: f"{value:,.0f}" if value >= 1 else f"{value:g}")
Look = tuple[str, str]  # colour and marker
Dashes = str | tuple[int, tuple[int, ...]]


def family(point: Placement) -> str:
    return str(point.record.get("function") or point.record["workload"])


def looks(points: Sequence[Placement]) -> dict[str, Look]:
    """Past the palette's end colours repeat, each with another marker."""
    colours, markers = style.PALETTE, style.MARKERS
    return {
        name: (
            colours[i % len(colours)],
            markers[(i + i // len(colours)) % len(markers)],
        )
        for i, name in enumerate(dict.fromkeys(map(family, points)))
    }


def quartile_bars(point: Placement, value: float) -> list[list[float]] | None:
    """How far `value`, a rate, moves between the quartiles of the timed runs."""
    samples = point.record.get("samples") or ()
    if len(samples) < 2 or min(samples) <= 0:
        return None
    low, high = value * point.record["seconds"] / np.percentile(samples, (75, 25))
    return [[max(value - low, 0)], [max(high - value, 0)]]


def peaks_to_draw(roofs: Roofs, points: Sequence[Placement]) -> list[Ceiling]:
    used = {peak for point in points if (peak := roofs.arithmetic(point.record))}
    measured = {peak for peak in roofs.ceilings.values() if peak.unit == "flop/s"}
    return sorted(used or measured, key=lambda peak: (peak.value, peak.name))


def set_limits(
    axes: Axes,
    points: Sequence[Placement],
    peaks: list[Ceiling],
    memory: Ceiling | None,
) -> None:
    ridges = [peak.value / memory.value for peak in peaks] if memory else []
    xs = [point.intensity for point in points] + ridges or [1.0]
    left, right = min(*xs, 0.1) / 6, max(xs) * 12
    ys = [point.flop_rate for point in points] + [peak.value for peak in peaks]
    ys += [left * memory.value] if memory else []
    axes.set(xscale="log", yscale="log", xlim=(left, right))
    axes.set_ylim(min(ys, default=GIGA) / GIGA / 2.5, max(ys, default=GIGA) / GIGA * 3)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(PLAIN)
        axis.set_minor_formatter(NullFormatter())
    axes.set(xlabel="operational intensity (flop/byte)", ylabel="arithmetic rate (Gflop/s)")


def draw_roof(axes: Axes, roof: Ceiling, x: Points, y: Points, dashes: Dashes) -> Points:
    label = f"{roof.name.replace('_', ' ')}: {with_prefix(roof.value, roof.unit)}"
    axes.plot(x, y, color="0.2", linewidth=1.3, linestyle=dashes, label=label)
    half = min(roof.spread / 2, 0.9)
    axes.fill_between(x, y * (1 - half), y * (1 + half), color="0.2", alpha=0.15, linewidth=0)
    return np.column_stack((x, y))


def draw_roofs(axes: Axes, peaks: list[Ceiling], memory: Ceiling | None) -> Points:
    """Returns points along the roofs, for the labels to avoid."""
    left, right = axes.get_xlim()
    lines = [np.empty((0, 2))]
    if memory:
        x = np.geomspace(left, peaks[-1].value / memory.value if peaks else right, 300)
        lines.append(draw_roof(axes, memory, x, x * memory.value / GIGA, "-"))
    patterns = ("--", "-.", ":", (0, (8, 2)), (0, (5, 1, 1, 1, 1, 1)))
    for index, peak in enumerate(reversed(peaks)):
        x = np.geomspace(peak.value / memory.value if memory else left, right, 300)
        y = np.full_like(x, peak.value / GIGA)
        lines.append(draw_roof(axes, peak, x, y, patterns[index % len(patterns)]))
    return np.vstack(lines)


def draw_points(axes: Axes, points: Sequence[Placement], look: dict[str, Look]) -> Points:
    """Returns points along the bars, for the labels to avoid."""
    bars = [np.empty((0, 2))]
    for point in points:
        colour, marker = look[family(point)]
        rate = point.flop_rate / GIGA
        if reach := quartile_bars(point, rate):
            span = np.linspace(rate - reach[0][0], rate + reach[1][0], 16)
            bars.append(np.column_stack((np.full_like(span, point.intensity), span)))
        axes.errorbar(
            point.intensity, rate, yerr=reach, color=colour, marker=marker,
            markersize=6, markerfacecolor="white" if point.share > 1 else colour, zorder=3,
        )  # fmt: skip
    return np.vstack(bars)


def verdict(point: Placement) -> str:
    return f"{percent(point.share)}, {'UNEXPLAINED' if point.unexplained else point.bound}"


def draw_shares(axes: Axes, points: Sequence[Placement], look: dict[str, Look]) -> None:
    for row, point in enumerate(points):
        share = 100 * point.share
        axes.barh(row, share, 0.7, xerr=quartile_bars(point, share), color=look[family(point)][0],
                  error_kw={"linewidth": 0.8, "ecolor": "0.3"})  # fmt: skip
        axes.annotate(verdict(point), (1, row), (4, 0), xycoords=("axes fraction", "data"),
                      textcoords="offset points", va="center", fontsize=8)  # fmt: skip
    axes.axvline(100, color="0.2", linewidth=1)
    axes.set_yticks(range(len(points)), [point.label for point in points], fontsize=8)
    axes.set(
        xlim=(0, 115),
        ylim=(max(len(points), 8) - 0.4, -0.6),
        xlabel="share of its roof (%)",
    )
    axes.grid(axis="y", visible=False)


def footnote(points: Sequence[Placement], drawn: Sequence[Placement]) -> str:
    notes = ["Bars and bands span the quartiles of the timed runs."]
    if len(drawn) < len(points):
        notes.append("Variants with no floating-point work appear only on the right.")
    above: dict[str, list[str]] = {}
    for point in points:
        if point.share > 1:
            reason = "the data fits in the cache" if point.bound == "cache" else point.reason
            above.setdefault(reason or "no known reason", []).append(point.label)
    notes += [f"Above the roof (hollow), {why}: {', '.join(who)}." for why, who in above.items()]
    return textwrap.fill(" ".join(notes), 190)


def figure_of(points: Sequence[Placement], roofs: Roofs, title: str) -> Figure:
    figure = style.new_figure(12, max(6.2, 1.8 + 0.17 * len(points)))
    chart, shares = figure.subplots(1, 2, width_ratios=(4.4, 1))
    drawn = [point for point in points if 0 < point.intensity < math.inf]
    peaks, memory, look = (
        peaks_to_draw(roofs, drawn),
        roofs.ceilings.get("memory"),
        looks(points),
    )
    set_limits(chart, drawn, peaks, memory)
    lines = draw_roofs(chart, peaks, memory)
    bars = draw_points(chart, drawn, look)
    draw_shares(shares, points, look)
    if len(lines):
        chart.legend(
            loc="lower left",
            bbox_to_anchor=(0, 1),
            ncols=3,
            fontsize=8,
            handlelength=3.5,
        )
    figure.suptitle(title)
    figure.supxlabel(footnote(points, drawn), fontsize=7.5, x=0.01, ha="left")
    figure.draw_without_rendering()
    figure.set_layout_engine("none")
    labels = [Label(p.label, p.intensity, p.flop_rate / GIGA) for p in drawn]
    label_points(chart, labels, np.vstack((lines, bars)))
    return figure


def roofline_figure(records: Iterable[Record], roofs: Roofs) -> Figure:
    """Every variant that ran on the device of `roofs`, one of `machines(records)`."""
    return figure_of(placements(records, roofs), roofs, f"Roofline: {roofs.title}")


def functions_figure(records: Iterable[Record], roofs: Roofs) -> Figure:
    """The functions of the task graphs that ran on that device."""
    title = f"Roofline by function: {roofs.title}"
    return figure_of(function_placements(records, roofs), roofs, title)
