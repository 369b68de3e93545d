"""What the profiles of `offlab gprof` show."""

import math
from collections.abc import Iterable
from statistics import linear_regression

from offlab.model.placement import family_of
from offlab.records import Record, of_kind
from offlab.records.record import CpuProfile

MUCH_LONGER = 1.25


def profiled(records: Iterable[Record]) -> dict[tuple[str, str], list[CpuProfile]]:
    """For each CPU and variant of a workload, its latest profile at each size, by rising size."""
    latest: dict[tuple[str, str], dict[int, CpuProfile]] = {}
    for record in of_kind(CpuProfile, records):
        if record.size:
            series = record.device.name, subject(record)
            latest.setdefault(series, {})[record.size] = record
    return {series: [runs[size] for size in sorted(runs)] for series, runs in latest.items()}


def subject(record: Record) -> str:
    family = family_of(record)
    return family if record.variant == "reference" else f"{family} {record.variant}"


def seconds_a_run(record: CpuProfile) -> dict[str, float]:
    """gprof's own time for each of the workload's functions, over the runs that it saw."""
    return {each.name: each.seconds / record.profile.runs for each in record.profile.functions}


def resolution(record: CpuProfile) -> float:
    """The time of one run that one sample stands for."""
    return record.profile.sample_seconds / record.profile.runs


def sampling_error(record: CpuProfile, seconds: float) -> float:
    """A count of n samples is uncertain by √n of them, and by one at least."""
    return resolution(record) * math.sqrt(max(seconds / resolution(record), 1))


def longest(seconds: dict[str, float]) -> tuple[str, float] | None:
    """The function with the most time, and its share of all; None without any."""
    name = max(seconds, key=seconds.__getitem__)
    return (name, seconds[name] / sum(seconds.values())) if seconds[name] else None


def sampled_hotspot(run: CpuProfile) -> tuple[str, float] | None:
    """None also where the time that gprof did not see, as in shared libraries, could hide one."""
    sampled = seconds_a_run(run)
    if not (found := longest(sampled)):
        return None
    unseen, top = run.seconds - sum(sampled.values()), sampled[found[0]]
    by_clock = max(run.functions, key=lambda function: function.seconds, default=None)
    if by_clock and by_clock.name == found[0]:
        return found
    return found if unseen <= top else None


def growth_exponent(runs: list[CpuProfile], name: str) -> float | None:
    """The slope of log time against log N, over the sizes with enough samples to trust."""
    points = [
        (math.log(run.size), math.log(seconds))
        for run in runs
        if (seconds := seconds_a_run(run).get(name, 0)) > 3 * sampling_error(run, seconds)
    ]
    return linear_regression(*zip(*points, strict=True)).slope if len(points) > 1 else None


def unsampled_factor(runs: list[CpuProfile]) -> float | None:
    """The clock's time over gprof's, where shared libraries or a busy machine made it longer."""
    computing = sum(sum(seconds_a_run(run).values()) for run in runs)
    factor = sum(run.seconds for run in runs) / computing if computing > 1 else 1
    return factor if factor > MUCH_LONGER else None
