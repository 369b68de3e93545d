"""Time per function against N, from the records of `offlab gprof`."""

import math
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, NullFormatter, StrMethodFormatter

from offlab.cpu_profilers.hotspots import sampling_error, seconds_a_run, subject, unsampled_factor
from offlab.figures import style
from offlab.figures.style import colour, marker
from offlab.records.record import CpuProfile


def draw_function(
    sampled: Axes, clocked: Axes, runs: list[CpuProfile], index: int, name: str
) -> None:
    sizes = [run.size for run in runs]
    look: dict[str, Any] = {"color": colour(index), "marker": marker(index), "mfc": "none"}
    seconds = [seconds_a_run(run).get(name, 0) for run in runs]
    errors = [sampling_error(run, value) for run, value in zip(runs, seconds, strict=True)]
    sampled.errorbar(sizes, seconds, errors, capsize=2, label=name, **look)
    clock = [{f.name: f.seconds for f in run.functions}.get(name) for run in runs]
    clocked.plot(sizes, [value or math.nan for value in clock], **look)


def draw_whole_run(clocked: Axes, runs: list[CpuProfile]) -> None:
    sizes, seconds = [run.size for run in runs], [run.seconds for run in runs]
    clocked.plot(sizes, seconds, "k:+", label="the whole run")
    clocked.legend(loc="upper left")


def profile_figure(runs: list[CpuProfile]) -> Figure:
    """`runs` are one series of `profiled`."""
    figure = style.new_figure(10, 4.4)
    sampled, clocked = figure.subplots(1, 2)
    for index, name in enumerate(seconds_a_run(runs[-1])):
        draw_function(sampled, clocked, runs, index, name)
    draw_whole_run(clocked, runs)
    sampled.set_title("gprof's CPU time, with its sampling error", fontsize=10)
    clocked.set_title("the program's clock, which resolves short times", fontsize=10)
    if factor := unsampled_factor(runs):
        clocked.set_title(f"{clocked.get_title()}\n({factor:.1f} times gprof's time)", fontsize=10)
    clocked.set_yscale("log")
    clocked.yaxis.set_major_formatter(EngFormatter(unit="s"))
    clocked.yaxis.set_minor_formatter(NullFormatter())
    for axes in (sampled, clocked):
        axes.set(xlabel="size, N", ylabel="time in one run (s)")
        axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    clocked.set_ylabel("time in one run")
    # Left to itself, the legend would pass over a name that begins with an underscore.
    sampled.legend(sampled.containers, seconds_a_run(runs[-1]), loc="upper left")
    figure.suptitle(f"Sequential {subject(runs[0])}, time per function: {runs[0].device.name}")
    return figure
