"""The roofline of one device: in full, or with only where each workload starts and ends."""

import math
import textwrap
from collections.abc import Sequence

import numpy as np
import textalloc
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, NullFormatter
from numpy.typing import ArrayLike

from offlab.figures import style
from offlab.figures.style import colour, marker
from offlab.model.placement import Placement
from offlab.model.roofs import Roof, Roofs
from offlab.words import percent

GIGA = 1e9
MANY_LABELS = 12
PLAIN = FuncFormatter(lambda value, _: f"{value:,.0f}" if value >= 1 else f"{value:g}")
Dashes = str | tuple[int, tuple[int, ...]]


def quartile_bars(point: Placement, value: float) -> list[list[float]]:
    """How far `value`, a rate, moves between the quartiles of the timed runs."""
    high, low = (value * point.record.seconds / time for time in point.record.quartiles)
    return [[max(value - low, 0)], [max(high - value, 0)]]


def peaks_to_draw(roofs: Roofs, points: Sequence[Placement]) -> list[Roof]:
    used = {peak for point in points if (peak := roofs.peak_for(point.record))}
    measured = {peak for peak in roofs.ceilings.values() if peak.unit == "flop/s"}
    return sorted(used or measured, key=lambda peak: (peak.value, peak.name))


def set_limits(
    axes: Axes, intensities: list[float], rates: list[float], peaks: list[Roof], memory: Roof | None
) -> None:
    ridges = [peak.value / memory.value for peak in peaks] if memory else []
    xs = intensities + ridges or [1.0]
    left, right = min(*xs, 0.1) / 6, max(xs) * 12
    ys = rates + [peak.value for peak in peaks]
    ys += [left * memory.value] if memory else []
    axes.set(xscale="log", yscale="log", xlim=(left, right))
    axes.set_ylim(min(ys, default=GIGA) / GIGA / 2.5, max(ys, default=GIGA) / GIGA * 3)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(PLAIN)
        axis.set_minor_formatter(NullFormatter())
    unit = "flop" if all(peak.unit == "flop/s" for peak in peaks) else "op"
    axes.set(xlabel=f"operational intensity ({unit}/byte)", ylabel=f"arithmetic rate (G{unit}/s)")


def draw_roof(axes: Axes, roof: Roof, x: ArrayLike, rates: list[float], dashes: Dashes) -> None:
    label = f"{roof.label}: {roof}"
    y, half = np.divide(rates, GIGA), min(roof.spread / 2, 0.9)
    axes.plot(x, y, color="0.2", linewidth=1.3, linestyle=dashes, label=label)
    axes.fill_between(x, y * (1 - half), y * (1 + half), color="0.2", alpha=0.15, linewidth=0)


def draw_roofs(axes: Axes, peaks: list[Roof], memory: Roof | None) -> None:
    left, right = axes.get_xlim()
    if memory:
        x = [left, peaks[-1].value / memory.value if peaks else right]
        draw_roof(axes, memory, x, [end * memory.value for end in x], "-")
    patterns = ("--", "-.", ":", (0, (8, 2)), (0, (5, 1, 1, 1, 1, 1)))
    for index, peak in enumerate(reversed(peaks)):
        x = [peak.value / memory.value if memory else left, right]
        draw_roof(axes, peak, x, [peak.value] * 2, patterns[index % len(patterns)])


def draw_points(axes: Axes, points: Sequence[Placement], workloads: list[str]) -> None:
    for point in points:
        index, rate = workloads.index(point.record.workload), point.flop_rate / GIGA
        axes.errorbar(
            point.intensity, rate, yerr=quartile_bars(point, rate), color=colour(index), zorder=3,
            marker=marker(index), markersize=6, mfc="white" if point.share > 1 else colour(index),
        )  # fmt: skip


def label_points(axes: Axes, labels: list[tuple[Placement, str]], roofs: list[Line2D]) -> None:
    """Each label where it covers no other, no point and no roof. The layout must be final."""
    labels = sorted(labels, key=lambda pair: -pair[0].flop_rate)  # under the roofs, room is scarce
    points = [point for point, _ in labels]
    x, y = [point.intensity for point in points], [point.flop_rate / GIGA for point in points]
    textalloc.allocate(
        axes, x, y, [text for _, text in labels], x_scatter=x, y_scatter=y,
        x_lines=[roof.get_xdata() for roof in roofs], y_lines=[roof.get_ydata() for roof in roofs],
        textsize=7.5 if len(labels) > MANY_LABELS else 9, linecolor="0.45", linewidth=0.5,
        avoid_label_lines_overlap=True,
        margin=0.003, min_distance=0.02, max_distance=0.35, nbr_candidates=1000,
        direction=["east", "west", "northeast", "southeast", "northwest", "southwest"],
    )  # fmt: skip


def verdict(point: Placement) -> str:
    if point.ceiling.unreliable:
        return "unreliable roof"
    return f"{percent(point.share)}, {'UNEXPLAINED' if point.unexplained else point.bound}"


def draw_shares(axes: Axes, points: Sequence[Placement], workloads: list[str]) -> None:
    for row, point in enumerate(points):
        share, tint = 100 * point.share, colour(workloads.index(point.record.workload))
        axes.barh(row, share, 0.7, xerr=quartile_bars(point, share), color=tint,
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
    notes = [
        "Each workload has its own colour and marker.",
        "Bars and bands span the quartiles of the timed runs.",
    ]
    if len(drawn) < len(points):
        notes.append("Variants with no floating-point work appear only on the right.")
    above: dict[str, list[str]] = {}
    for point in points:
        if point.share > 1:
            reason = "the data fits in the cache" if point.bound == "cache" else point.reason
            above.setdefault(reason or "no known reason", []).append(point.label)
    notes += [f"Above the roof (hollow), {why}: {', '.join(who)}." for why, who in above.items()]
    return textwrap.fill(" ".join(notes), 190)


def draw_chart(chart: Axes, drawn: Sequence[Placement], roofs: Roofs) -> list[Line2D]:
    """Gives the roofs' lines."""
    peaks, memory = peaks_to_draw(roofs, drawn), roofs.ceilings.get("memory")
    set_limits(chart, [p.intensity for p in drawn], [p.flop_rate for p in drawn], peaks, memory)
    draw_roofs(chart, peaks, memory)
    if lines := list(chart.lines):
        chart.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=3, fontsize=8, handlelength=3.5)
    return lines


def settle_and_label(
    figure: Figure, labels: list[tuple[Placement, str]], lines: list[Line2D]
) -> None:
    figure.draw_without_rendering()
    figure.set_layout_engine("none")
    if labels:
        label_points(figure.axes[0], labels, lines)


def roofline_figure(points: Sequence[Placement], roofs: Roofs, title: str = "Roofline") -> Figure:
    figure = style.new_figure(12, max(6.2, 1.8 + 0.17 * len(points)))
    chart, shares = figure.subplots(1, 2, width_ratios=(4.4, 1))
    drawn = [point for point in points if 0 < point.intensity < math.inf]
    workloads = list(dict.fromkeys(point.record.workload for point in points))
    lines = draw_chart(chart, drawn, roofs)
    draw_points(chart, drawn, workloads)
    draw_shares(shares, points, workloads)
    figure.suptitle(f"{title}: {roofs.title}")
    figure.supxlabel(footnote(points, drawn), fontsize=7.5, x=0.01, ha="left")
    settle_and_label(figure, [(point, point.label) for point in drawn], lines)
    return figure


def gains_figure(workloads: dict[str, list[Placement]], roofs: Roofs) -> Figure:
    """A line for each workload, from its naive variant, if that ran, to its best."""
    figure = style.new_figure(8.6, 5.4)
    chart = figure.subplots()
    lines = draw_chart(chart, [point for each in workloads.values() for point in each], roofs)
    for index, ends in enumerate(workloads.values()):
        x, y = [p.intensity for p in ends], [p.flop_rate / GIGA for p in ends]
        lines += chart.plot(
            x, y, "o-", color=colour(index), linewidth=0.8, markersize=5, mfc="white"
        )
        chart.plot(x[-1], y[-1], "o", color=colour(index), markersize=7)
    keys = [
        Line2D([], [], linestyle="", marker="o", color="0.3", mfc=face, markersize=size, label=name)
        for name, face, size in (("naive", "white", 5), ("best variant", "0.3", 7))
    ]
    figure.legend(handles=keys, loc="outside lower center", ncols=2, fontsize=8.5)
    figure.suptitle(f"Roofline: {roofs.title}")
    settle_and_label(figure, [(each[-1], name) for name, each in workloads.items()], lines)
    return figure
