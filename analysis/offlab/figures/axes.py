"""What the report's figures share: panels for machines, scales and labels."""

import math
from collections.abc import Iterable, Iterator
from typing import Any

from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, LogLocator, NullLocator

from offlab.records.machines import Machine, order, plain_name
from offlab.records.points import Point
from offlab.records.selection import group
from offlab.words import printable

MUTED = "0.4"
MOST_PANELS = 6
MOST_MARKERS = 40  # on one line
FEWEST_FOR_LINE = 3  # two points show no shape
WIDEST_LINEAR = 30


def shorten(text: str, width: int = 40) -> str:
    text = printable(text)
    return text if len(text) <= width else f"{text[: width - 1]}…"


def devices(points: Iterable[Point]) -> list[str]:
    """Their names, cards first."""
    ranked = sorted({(p.on_cpu, order(p.machine), p.record.device.name) for p in points})
    return list(dict.fromkeys(shorten(plain_name(name)) for _, _, name in ranked))


def by_machine(points: Iterable[Point]) -> dict[Machine, list[Point]]:
    machines = group(points, lambda point: point.machine)
    return {machine: machines[machine] for machine in sorted(machines, key=order)}


def panels(
    figure: Figure, points: list[Point], height: float
) -> Iterator[tuple[Axes, list[Point]]]:
    """A panel for each machine, titled with its devices.

    Runs that copy in every step have panels of their own, or they would flatten the rest.
    """
    modes = group(points, lambda point: point.copies)
    shown = [each for _, runs in sorted(modes.items()) for each in by_machine(runs).values()]
    shown = shown[:MOST_PANELS]
    columns = min(len(shown), 2)
    rows = math.ceil(len(shown) / columns)
    figure.set_size_inches(9.6 if columns > 1 else 7.6, 1 + rows * height)
    firsts: dict[bool, Axes] = {}
    for index, members in enumerate(shown, 1):
        first = firsts.get(copies := members[0].copies)
        axes = figure.add_subplot(rows, columns, index, sharex=first, sharey=first)
        firsts.setdefault(copies, axes)
        title = " and ".join(devices(members)) + (", copy every step" if copies else "")
        axes.set_title(title, fontsize=9.5, wrap=True)
        yield axes, members


def plain_log(axis: Axis, values: Iterable[float], unit: str = "") -> None:
    """Ticks with decimal prefixes, and enough of them over a narrow range."""
    found = list(values)
    decades = math.log10(max(found) / min(found))
    steps = (1,) if decades > 2.2 else (1, 2, 5) if decades > 0.8 else (1, 1.5, 2, 3, 5, 7)
    axis.set_major_locator(LogLocator(subs=tuple(steps), numticks=12))
    axis.set_minor_locator(NullLocator())
    axis.set_major_formatter(EngFormatter(unit))


def labelled_rows(figure: Figure, labels: list[str]) -> Axes:
    axes = figure.subplots()
    axes.set_yticks(range(len(labels)), [shorten(label, 60) for label in labels], fontsize=9.5)
    axes.set_ylim(len(labels) - 0.5, -0.5)
    axes.grid(axis="y", visible=False)
    axes.tick_params(axis="y", length=0)
    return axes


def margin_text(axes: Axes, side: int, y: float, shift: float, text: str, **look: Any) -> None:
    """Text left (0) or right (1) of the axes, where it cannot cover a point."""
    axes.annotate(
        text, (side, y), (shift, 0), ("axes fraction", "data"), "offset points", va="center", **look
    )


def draw_line(
    axes: Axes, xs: list[int], points: list[Point], *, as_times: bool = False, **look: Any
) -> None:
    """Rates, or times, over a band between their quartiles."""

    def heights(rates: Iterable[float]) -> list[float]:
        return [p.work / rate if as_times else rate for p, rate in zip(points, rates, strict=True)]

    every = math.ceil(len(xs) / MOST_MARKERS)
    axes.plot(xs, heights(point.rate for point in points), markersize=4, markevery=every, **look)
    if len(xs) >= FEWEST_FOR_LINE:
        low, high = map(heights, zip(*(point.rate_quartiles() for point in points), strict=True))
        axes.fill_between(xs, low, high, color=look["color"], alpha=0.2, linewidth=0)


def shared_legend(figure: Figure) -> None:
    entries = {str(line.get_label()): line for axes in figure.axes for line in axes.get_lines()}
    widest = max(map(len, entries))
    columns = max(1, min(4, int(figure.get_figwidth() * 14 / (widest + 10))))
    figure.legend(
        entries.values(),
        entries,
        loc="outside lower center",
        ncols=columns,
        fontsize=8.5,
        handlelength=3.2,
    )


def rate_scale(axes: Axes, axis: Axis, rates: list[float]) -> None:
    """From zero, unless the slow points would vanish there."""
    name = "x" if axis is axes.xaxis else "y"
    if max(rates) > WIDEST_LINEAR * min(rates):
        axes.set(**{f"{name}scale": "log"})
        plain_log(axis, rates)
    else:
        axes.set(**{f"{name}lim": (0, 1.08 * max(rates))})
        axis.set_major_formatter(EngFormatter())
