"""A pipeline's timeline, and scaling over ranks."""

from collections.abc import Callable

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import NullLocator, PercentFormatter, StrMethodFormatter

from offlab.figures import style
from offlab.figures.axes import MUTED, shorten
from offlab.model.scaling import Series, ranks, shares_device
from offlab.records import Passed
from offlab.records.record import Pipeline
from offlab.words import time_unit

STAGES = ("upload", "compute", "download")


def _lanes(axes: Axes, pipeline: Pipeline, start: float, unit: float) -> None:
    for lane, stage in enumerate(STAGES):
        spans = [((start + a) / unit, (b - a) / unit) for a, b in getattr(pipeline, stage)]
        for shade, alpha in enumerate((1, 0.6)):  # so that neighbouring pieces can be told apart
            axes.broken_barh(
                spans[shade::2], (lane + 0.6, 0.8), facecolors=style.colour(lane), alpha=alpha
            )


def _in_turn(axes: Axes, copy: Passed, unit: float) -> None:
    start = copy.phases.allocate
    axes.broken_barh([(0, copy.total_seconds / unit)], (-0.4, 0.8), facecolors="0.85")
    for lane, stage in enumerate(STAGES):
        seconds = getattr(copy.phases, stage)
        axes.broken_barh([(start / unit, seconds / unit)], (-0.4, 0.8), color=style.colour(lane))
        start += seconds


def pipeline_figure(runs: list[tuple[str, Passed, Passed | None]]) -> Figure:
    """For each title, the pipelined run under the one that copies, computes and copies in turn."""
    figure = style.new_figure(8, 0.6 + 1.8 * len(runs))
    for place, (title, piped, copy) in enumerate(runs, 1):
        axes = figure.add_subplot(len(runs), 1, place)
        longest = max(piped.total_seconds, copy.total_seconds if copy else 0, piped.seconds)
        unit, name = time_unit(longest)
        if copy:
            _in_turn(axes, copy, unit)
        _lanes(axes, piped.pipeline or Pipeline(0), piped.phases.allocate, unit)
        axes.axvline(piped.total_seconds / unit, color="black", linewidth=0.8)
        axes.set_yticks(range(4), ["in turn" if copy else "", *STAGES])
        axes.set(xlim=(0, 1.02 * longest / unit), ylim=(3.6, -0.6), xlabel=name)
        axes.set_title(shorten(title, 80), fontsize=9.5)
        axes.grid(False, axis="y")
    keys: list[Patch | Line2D] = [
        Patch(color=style.colour(at), label=s) for at, s in enumerate(STAGES)
    ]
    keys.append(Patch(color="0.85", label="allocate and free"))
    keys.append(Line2D([], [], color="black", linewidth=0.8, label="the pipeline's end"))
    figure.legend(handles=keys, loc="outside lower center", ncols=len(keys), fontsize=8.5)
    return figure


def _draw(axes: Axes, series: Series, number: int) -> None:
    height = series.efficiency if series.weak else series.speed_up
    colour, marker = style.colour(number), style.marker(number)
    axes.plot(list(map(ranks, series.points)), list(map(height, series.points)), color=colour)
    for point in series.points:
        face = "white" if shares_device(point) else colour
        axes.plot(ranks(point), height(point), marker, color=colour, markerfacecolor=face)
    if model := series.model():
        axes.plot([1, *model], [1, *model.values()], ":", color=colour)


def _panel(axes: Axes, found: list[tuple[Series, int]], weak: bool) -> None:
    for series, number in found:
        _draw(axes, series, number)
    axes.set_xscale("log", base=2)
    axes.set(xlabel="ranks", title="weak scaling" if weak else "strong scaling")
    if weak:
        axes.axhline(1, color=MUTED, linewidth=0.8)
        axes.set(ylabel="efficiency", ylim=(0, 1.08 * max(1, axes.get_ylim()[1])))
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    else:
        least = min(ranks(series.first) for series, _ in found)
        most = max(max([*series.model(), ranks(series.points[-1])]) for series, _ in found)
        axes.plot([least, most], [1, most / least], color=MUTED, linewidth=0.8)
        axes.set_yscale("log", base=2)
        axes.set_ylabel("speed-up")
        axes.yaxis.set(major_formatter=StrMethodFormatter("{x:g}"), minor_locator=NullLocator())
    axes.xaxis.set(major_formatter=StrMethodFormatter("{x:g}"), minor_locator=NullLocator())


def scaling_figure(found: list[Series], name: Callable[[Series], str]) -> Figure:
    names = list(dict.fromkeys(map(name, found)))
    kinds = sorted({series.weak for series in found})
    figure = style.new_figure(2.4 + 3.6 * len(kinds), 4.4)
    for place, weak in enumerate(kinds, 1):
        members = [(each, names.index(name(each))) for each in found if each.weak == weak]
        _panel(figure.add_subplot(1, len(kinds), place), members, weak)
    keys = {
        shorten(text, 50): Line2D([], [], color=style.colour(number), marker=style.marker(number))
        for number, text in enumerate(names)
    }
    keys["ideal"] = Line2D([], [], color=MUTED, linewidth=0.8)
    if any(shares_device(point) for series in found for point in series.points):
        keys["ranks shared a device"] = Line2D(
            [], [], linestyle="", color="black", marker="o", mfc="white"
        )
    if any(series.model() for series in found):
        keys["a model, not measured"] = Line2D([], [], color="black", linestyle=":")
    figure.legend(
        keys.values(), keys, loc="outside lower center", ncols=len(kinds) + 1, fontsize=8.5
    )
    return figure
