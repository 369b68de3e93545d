"""Where a run's time goes, when its data has to be moved."""

from typing import NamedTuple

from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import PercentFormatter

from offlab.figures import style
from offlab.figures.axes import devices, labelled_rows, margin_text
from offlab.figures.style import colour
from offlab.records.points import Point
from offlab.words import duration, listed, quantity, times

MOST_ROWS = 40
PHASES = {"compute": 0, "upload": 1, "download": 4, "allocate": 2, "free": 3}  # and their colours


class Run(NamedTuple):
    label: str
    point: Point
    slowdown: float  # its whole time, over that of computing on resident data


def _figures(run: Run) -> str:
    record = run.point.record
    text = f"{duration(record.whole_seconds)}, {times(run.slowdown)}"
    if (moved := record.upload_bytes + record.download_bytes) and record.phases.transfers:
        text += f"; copies at {quantity(moved / record.phases.transfers, 'B/s')}"
    return text


def phases_figure(rows: list[Run]) -> Figure:
    title = f"Where the time goes: {listed(devices(run.point for run in rows))}"
    if len(rows) > MOST_ROWS:
        title += f" ({MOST_ROWS} of {len(rows):,} runs)"
    rows = rows[:MOST_ROWS]
    figure = style.new_figure(10.4, 1.3 + 0.23 * len(rows))
    axes = labelled_rows(figure, [run.label for run in rows])
    for y, run in enumerate(rows):
        seconds = [getattr(run.point.record.phases, phase) for phase in PHASES]
        shares = [each / sum(seconds) for each in seconds]
        starts = [sum(shares[:index]) for index in range(len(shares))]
        axes.barh([y] * len(shares), shares, 0.7, starts, color=list(map(colour, PHASES.values())))
        margin_text(axes, 1, y, 6, _figures(run), fontsize=8.5)
    axes.set(xlim=(0, 1), xlabel="share of the whole run")
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    handles = [Patch(color=colour(index), label=phase) for phase, index in PHASES.items()]
    figure.legend(handles=handles, loc="outside lower center", ncols=len(PHASES), fontsize=9)
    figure.suptitle(title, fontsize=10.5, wrap=True)
    return figure
