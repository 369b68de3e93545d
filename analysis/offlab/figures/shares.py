"""Every workload, naive and tuned, as a share of the machine's limit."""

from typing import NamedTuple

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import PercentFormatter

from offlab.figures import style
from offlab.figures.axes import MUTED, labelled_rows, margin_text, shorten
from offlab.words import percent

MOST_ROWS = 24
LONGEST_BAR = 1.1
TUNED, NAIVE = style.colour(0), style.colour(4)


class Row(NamedTuple):
    name: str
    rate: str
    limit: str  # its name, or why there is no share
    share: float | None  # of the best variant
    tuned: float | None = None
    naive: float | None = None
    reference: float | None = None


def _draw(axes: Axes, y: int, row: Row) -> None:
    margin_text(axes, 1, y, 6, shorten(row.rate, 48), fontsize=9)
    if not row.share:
        axes.text(0.01, y, row.limit, va="center", fontsize=9, color=MUTED)
        return
    long_bar = row.tuned or row.share
    axes.barh(y - 0.12, min(long_bar, LONGEST_BAR), 0.56, color=TUNED if row.tuned else NAIVE)
    if row.tuned and row.naive:
        axes.barh(y + 0.29, min(row.naive, LONGEST_BAR), 0.26, color=NAIVE)
    if row.reference:
        at = min(row.reference, LONGEST_BAR)
        axes.plot([at, at], [y - 0.46, y + 0.22], color="black", linewidth=2, clip_on=False)
    inside = long_bar > 0.5
    start = 0.012 if inside else max(long_bar, min(row.reference or 0, 0.55)) + 0.015
    tint = "white" if inside and row.tuned else "black"
    text = f"{percent(row.share)} of {row.limit}"
    if long_bar < row.share:
        text += ", by naive"
    axes.text(start, y - 0.1, text, va="center", fontsize=8.5, color=tint)


def shares_figure(title: str, rows: list[Row], reference: str) -> Figure:
    """`reference` is what to call the marks."""
    if len(rows) > MOST_ROWS:
        title += f" ({MOST_ROWS} of {len(rows):,})"
    rows = rows[:MOST_ROWS]
    figure = style.new_figure(7.8, 1.05 + 0.29 * len(rows))
    axes = labelled_rows(figure, [shorten(row.name, 24) for row in rows])
    for y, row in enumerate(rows):
        _draw(axes, y, row)
    axes.axvline(1, color=MUTED, linewidth=1)
    axes.set_xlim(0, LONGEST_BAR)
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    handles: list[Patch | Line2D] = []
    if any(row.tuned for row in rows):
        handles.append(Patch(color=TUNED, label="best tuned variant"))
    if any(row.naive for row in rows):
        handles.append(Patch(color=NAIVE, label="naive"))
    if any(row.reference for row in rows):
        handles.append(
            Line2D([], [], color="black", marker="|", ms=11, mew=2, lw=0, label=reference)
        )
    figure.legend(handles=handles, loc="outside lower center", ncols=3, fontsize=9.5)
    figure.suptitle(shorten(title, 70), fontsize=11)
    return figure
