"""Our speed over each peer's, a row a comparison."""

from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FixedLocator, FuncFormatter, NullLocator

from offlab.figures import style
from offlab.figures.axes import MUTED, margin_text, shorten
from offlab.figures.style import colour, marker
from offlab.records import peer_rows
from offlab.records.machines import Machine, order
from offlab.records.points import Point
from offlab.words import listed, size_text

BAND = 0.8  # of a row, shared among the machines
DECADES = [10.0**power for power in range(-6, 7)]


def _draw_point(axes: Axes, point: Point, y: float, index: int, height: float) -> None:
    ratio, standard, tint = peer_rows.ratio(point), peer_rows.standard_ratio(point), colour(index)
    if not ratio:
        margin_text(axes, 1, y, 8, "results disagree", color=tint, fontsize=9)
        return
    axes.barh(y, ratio - 1, height, 1, color=tint, alpha=0.3, linewidth=0)
    if standard and standard < ratio:
        axes.plot([standard, ratio], [y, y], color=tint, linewidth=0.9, linestyle=":")
        axes.plot(
            standard, y, marker=marker(index), color=tint, markerfacecolor="white", markersize=6
        )
    low, high = (ratio * quartile / point.rate for quartile in point.rate_quartiles())
    axes.plot([low, high], [y, y], color="black", linewidth=1, zorder=3)
    axes.plot(ratio, y, marker=marker(index), color=tint, markersize=7, zorder=4)
    text = peer_rows.ratio_text(point)
    margin_text(axes, 1, y, 48, text, color=tint, weight="bold", ha="right", fontsize=9.5)
    margin_text(axes, 1, y, 58, peer_rows.rate_text(point), color="0.2", fontsize=9)


def _draw_row(axes: Axes, y: int, name: str, row: list[Point], machines: list[Machine]) -> None:
    if y % 2 == 0:
        axes.axhspan(y - 0.5, y + 0.5, color="0.955", linewidth=0, zorder=0)
    against = listed(peer_rows.peer(point).name for point in row)
    sizes = row[0].case.with_steps(listed(size_text(point.size) for point in row))
    if advantage := peer_rows.peer(row[0]).advantage:
        name += f": {advantage}"
    margin_text(axes, 0, y - 0.19, -8, shorten(name, 44), ha="right", weight="bold", fontsize=10)
    detail = shorten(f"size {sizes}, against {against}", 56)
    margin_text(axes, 0, y + 0.22, -8, detail, ha="right", color=MUTED, fontsize=8.5)
    height = min(0.5, 0.85 * BAND / len(machines))
    for point in row:
        index = machines.index(point.machine)
        _draw_point(axes, point, y + BAND * ((index + 0.5) / len(machines) - 0.5), index, height)


def _draw_scale(axes: Axes, points: list[Point], rows: int) -> None:
    ratios = [r for p in points for r in (peer_rows.ratio(p), peer_rows.standard_ratio(p)) if r]
    left, right = min([*ratios, 0.6]) / 1.35, max([*ratios, 1.7]) * 1.35
    axes.set(xscale="log", xlim=(left, right), ylim=(rows - 0.5, -0.5), yticks=[])
    steps = (1, 2, 5) if right / left < 1000 else (1, 3) if right / left < 1e5 else (1,)
    axes.xaxis.set_major_locator(
        FixedLocator([step * decade for decade in DECADES for step in steps])
    )
    axes.xaxis.set_minor_locator(NullLocator())
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}×"))
    axes.set_xlabel(
        "our speed ÷ the peer's (log scale; quartiles show where wider than the marker)", fontsize=9
    )
    axes.spines["left"].set_visible(False)
    axes.axvline(1, color="0.15", linewidth=1.2)
    above: dict[str, Any] = {"textcoords": "offset points", "color": MUTED, "fontsize": 8.5}
    for text, shift, side in (("← peer is faster", -5, "right"), ("ours is faster →", 5, "left")):
        axes.annotate(text, (1, 1), (shift, 4), ("data", "axes fraction"), ha=side, **above)
    for text, shift, side in (("ratio", 48, "right"), ("our rate", 58, "left")):
        axes.annotate(text, (1, 1), (shift, 4), "axes fraction", ha=side, **above)


def _legend(figure: Figure, points: list[Point], machines: list[Machine]) -> None:
    def entry(label: str, **look: Any) -> Line2D:
        return Line2D([], [], linestyle="", label=label, **look)

    handles = [
        entry(shorten(each.name), color=colour(index), marker=marker(index), markersize=7)
        for index, each in enumerate(machines)
    ]
    if any(map(peer_rows.standard_ratio, points)):
        label = "hollow: standard OpenMP alone, where that is slower"
        handles.append(entry(label, color=MUTED, marker="o", markerfacecolor="white"))
    figure.legend(handles=handles, loc="outside lower center", ncols=3, handletextpad=0.2)


def _draw_heading(axes: Axes, y: int, kind: str) -> None:
    text = f"against {peer_rows.kind_title(kind)}"
    margin_text(axes, 0, y + 0.1, -8, shorten(text), ha="right", style="italic", fontsize=10.5)
    if y:
        axes.axhline(y - 0.5, color="0.5", linewidth=0.7)


def drawn_rows(points: list[Point]) -> dict[str, list[Point]]:
    """Whole workloads at their largest size, by the kind of peer."""
    return peer_rows.by_peer_kind([p for p in points if not peer_rows.is_small(p)] or points)


def peers_figure(points: list[Point]) -> Figure:
    kinds = drawn_rows(points)
    points = [point for found in kinds.values() for point in found]
    lines: list[tuple[str, list[Point]]] = []  # a heading has no points
    for kind, found in kinds.items():
        lines += [(kind, []), *peer_rows.rows_of(found).items()]
    machines = sorted({point.machine for point in points}, key=order)
    figure = style.new_figure(9.6, 1.5 + len(lines) * max(0.42, 0.2 * len(machines)))
    axes = figure.subplots()
    figure.set_layout_engine("constrained", w_pad=0.12, h_pad=0.07)
    _draw_scale(axes, points, len(lines))
    for y, (name, row) in enumerate(lines):
        if row:
            _draw_row(axes, y, name, row, machines)
        else:
            _draw_heading(axes, y, name)
    _legend(figure, points, machines)
    devices = listed(
        shorten(point.record.device.name)
        for point in sorted(points, key=lambda p: order(p.machine))
    )
    figure.suptitle(f"C with OpenMP against its peers, on {devices}", weight="bold", wrap=True)
    return figure
