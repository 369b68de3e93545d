"""Time per function against N, from the records of `offlab gprof`."""

import math
from collections.abc import Iterable
from statistics import linear_regression

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, NullFormatter, StrMethodFormatter

from offlab import style
from offlab.errors import UsageError
from offlab.records import Record, passed

BUSY = 1.25


def profiled(records: Iterable[Record]) -> dict[str, list[Record]]:
    """For each CPU, its latest profile at each size, by rising size."""
    latest: dict[str, dict[int, Record]] = {}
    for record in passed(records):
        profile = record.get("profile") or {}
        needed = [profile.get(key) for key in ("runs", "sample_seconds", "functions")]
        if all(needed) and record["params"].get("size"):
            latest.setdefault(record["device"]["name"], {})[record["params"]["size"]] = record
    return {cpu: [runs[size] for size in sorted(runs)] for cpu, runs in latest.items()}


def seconds_a_run(record: Record) -> dict[str, float]:
    """gprof's own time for each of the workload's functions, over the runs that it saw."""
    profile = record["profile"]
    return {each["name"]: each["seconds"] / profile["runs"] for each in profile["functions"]}


def sampling_error(record: Record, seconds: float) -> float:
    """A count of n samples is uncertain by √n of them, and by one at least."""
    period = record["profile"]["sample_seconds"] / record["profile"]["runs"]
    return float(period * math.sqrt(max(seconds / period, 1)))


def hotspot(record: Record) -> tuple[str, float] | None:
    """The function with the most samples and its share of the workload's; None without any."""
    seconds = seconds_a_run(record)
    total = sum(seconds.values())
    name = max(seconds, key=seconds.__getitem__)
    return (name, seconds[name] / total) if total else None


def growth_exponent(runs: list[Record], name: str) -> float | None:
    """The slope of log time against log N, over the sizes with enough samples to trust."""
    points = [
        (math.log(run["params"]["size"]), math.log(seconds))
        for run in runs
        if (seconds := seconds_a_run(run).get(name, 0)) > 3 * sampling_error(run, seconds)
    ]
    return linear_regression(*zip(*points, strict=True)).slope if len(points) > 1 else None


def waiting_factor(runs: list[Record]) -> float | None:
    """How much longer the runs took than they computed, if other programs shared the core."""
    computing = sum(sum(seconds_a_run(run).values()) for run in runs)
    factor = sum(run["seconds"] for run in runs) / computing if computing > 1 else 1
    return factor if factor > BUSY else None


def draw_function(sampled: Axes, clocked: Axes, runs: list[Record], index: int, name: str) -> None:
    sizes = [run["params"]["size"] for run in runs]
    colour = style.PALETTE[index % len(style.PALETTE)]
    marker = style.MARKERS[index % len(style.MARKERS)]
    seconds = [seconds_a_run(run).get(name, 0) for run in runs]
    errors = [sampling_error(run, value) for run, value in zip(runs, seconds, strict=True)]
    sampled.errorbar(sizes, seconds, errors, color=colour, marker=marker, markerfacecolor="none",
                     capsize=2, label=name)  # fmt: skip
    clock = [
        {f["name"]: f["seconds"] for f in run.get("functions") or ()}.get(name) for run in runs
    ]
    clocked.plot(sizes, [value or math.nan for value in clock], color=colour, marker=marker,
                 markerfacecolor="none")  # fmt: skip


def profile_figure(records: Iterable[Record]) -> Figure:
    """Of the first CPU among the records; `profiled` separates several."""
    by_cpu = profiled(records)
    if not by_cpu:
        raise UsageError("no verified record holds a profile; run `offlab gprof`")
    cpu, runs = next(iter(by_cpu.items()))
    figure = style.new_figure(10, 4.4)
    sampled, clocked = figure.subplots(1, 2)
    for index, name in enumerate(seconds_a_run(runs[-1])):
        draw_function(sampled, clocked, runs, index, name)
    sampled.set_title("gprof's CPU time, with its sampling error", fontsize=10)
    clocked.set_title("the program's clock, which resolves the short functions", fontsize=10)
    if factor := waiting_factor(runs):
        busy = f"on a busy machine: {factor:.1f} times the CPU time"
        clocked.set_title(f"{clocked.get_title()}\n({busy})", fontsize=10)
    clocked.set_yscale("log")
    clocked.yaxis.set_major_formatter(EngFormatter(unit="s"))
    clocked.yaxis.set_minor_formatter(NullFormatter())
    for axes in (sampled, clocked):
        axes.set(xlabel="N (elements of a vector)", ylabel="time in one run (s)")
        axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    clocked.set_ylabel("time in one run")
    sampled.legend(loc="upper left")
    figure.suptitle(f"Sequential {runs[0]['workload']}, time per function: {cpu}")
    return figure
