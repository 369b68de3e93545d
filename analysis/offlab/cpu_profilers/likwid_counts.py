"""Flops and bytes for each region from likwid's metrics, checked before they are believed."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from offlab.cpu_profilers.likwid_output import Reading, Values
from offlab.errors import UsageError
from offlab.records.record import Counts, Region
from offlab.words import counted, with_prefix

A64FX_RATES = ("DP (FP+SVE512) [MFLOP/s]", "SP (FP+SVE512) [MFLOP/s]")
GRACE_RATE = "FP rate [MFLOP/s]"
ZEN3_VOLUMES = tuple(f"Memory data volume (channels {part}) [GBytes]" for part in ("0-3", "4-7"))
# Exact names, best first: Intel's "AVX DP [MFLOP/s]" is only a part of "DP [MFLOP/s]".
FLOP_RATES = (
    *("DP [MFLOP/s]", "DP MFLOP/s", "SP [MFLOP/s]", "SP MFLOP/s", "MFLOP/s"),
    *(*A64FX_RATES, GRACE_RATE),
)
# Each entry's metrics add up to all of the traffic.
VOLUMES = (
    ("Memory data volume [GBytes]",),
    ZEN3_VOLUMES,
    ("Memory read data volume [GBytes]", "Memory write data volume [GBytes]"),
)
CAVEATS = {
    **dict.fromkeys(A64FX_RATES, "The flops assume vectors of 512 bits, with every lane active."),
    GRACE_RATE: "The flops are of all precisions together.",
    ZEN3_VOLUMES[0]: "Zen3's memory counts are approximate, and hold only if the node is in NPS1 "
    "mode, with one NUMA domain a socket.",
}

# Beyond any hardware, for one column: a thread's flops, a GPU's, and a socket's or a GPU's bytes.
MOST_THREAD_FLOPS, MOST_GPU_FLOPS, MOST_BYTES = 1e12, 1e16, 1e13
SAME_WORK = 1.5  # the factor within which two runs of it agree in time
SHORTEST_COMPARED = 1e-3  # seconds; under that, the markers' own cost rules


class UnavailableError(Exception):
    """Its message is the reason."""


@dataclass(frozen=True)
class Count:
    """For one call."""

    value: float
    sources: dict[str, Reading]  # by metric


def thread_seconds(reading: Reading) -> Values:
    """The more exact of likwid's two times: the metric has 4 decimals, unless it is under 1e-4."""
    metric = reading.rows.get("Runtime (RDTSC) [s]", [])
    region = reading.rows.get("RDTSC Runtime [s]", metric)
    return metric if metric and max(time or 0 for time in metric) < 1e-4 else region


def calls(reading: Reading) -> float:
    return max((count or 1 for count in reading.rows.get("call count", [])), default=1)


def seconds_a_call(reading: Reading) -> float:
    return max((time or 0 for time in thread_seconds(reading)), default=0) / calls(reading)


def require_possible(reading: Reading, rates: Iterable[float], most: float, unit: str) -> None:
    """A counter that wraps round gives a huge count, or a negative one."""
    for rate in rates:
        if not 0 <= rate <= most:
            raise UnavailableError(
                f"group {reading.group} gives {rate:.3g} {unit}, which no hardware does; a counter "
                "may have wrapped round"
            )


def require_same_work(first: Reading, *others: Reading) -> None:
    """Each group is a run of its own, and only its threads and time tell what it ran."""

    def shape(reading: Reading) -> str:
        threads = counted(len(thread_seconds(reading)), "thread")
        return f"{reading.group}, {with_prefix(seconds_a_call(reading), 's')} a call on {threads}"

    for other in others:
        quick, slow = sorted(map(seconds_a_call, (first, other)))
        same_threads = len(thread_seconds(first)) == len(thread_seconds(other))
        if not same_threads or slow > max(SAME_WORK * quick, SHORTEST_COMPARED):
            raise UnavailableError(
                f"two groups did not measure the same work ({shape(first)}; {shape(other)})"
            )


def with_metric(readings: list[Reading], name: str) -> Reading | None:
    return next((reading for reading in readings if name in reading.rows), None)


def nothing_known(readings: list[Reading], pattern: str, what: str) -> UnavailableError:
    names = [name for reading in readings for name in reading.rows if re.search(pattern, name)]
    if names:
        return UnavailableError(f"offlab cannot add up the {what} from metrics like {names[0]!r}")
    return UnavailableError(f"no group counted {what}")


def flops_a_call(readings: list[Reading]) -> Count:
    """Counters that were denied read as zero or nan, so neither is a count."""
    found = {name: reading for name in FLOP_RATES if (reading := with_metric(readings, name))}
    for name, reading in found.items():
        rates = [1e6 * (rate or 0) for rate in reading.rows[name]]
        most = MOST_GPU_FLOPS if reading.on_gpu else MOST_THREAD_FLOPS
        require_possible(reading, rates, most, "flop/s")
        threads = zip(rates, thread_seconds(reading), strict=False)
        if (total := sum(rate * (seconds or 0) for rate, seconds in threads)) > 0:
            return Count(total / calls(reading), {name: reading})
    if found:
        raise UnavailableError("the flop counters read nothing")
    raise nothing_known(readings, "FLOP/s", "flops")


def volume_a_call(name: str, reading: Reading) -> float:
    volumes = [1e9 * (volume or 0) / calls(reading) for volume in reading.rows[name]]
    seconds = max(seconds_a_call(reading), 1e-6)  # the least that likwid prints
    require_possible(reading, (volume / seconds for volume in volumes), MOST_BYTES, "B/s")
    return sum(volumes)


def bytes_a_call(readings: list[Reading]) -> Count:
    reason = nothing_known(readings, "(?i)^(memory|hbm|ddr) .*volume", "main-memory traffic")
    for names in VOLUMES:
        found = {name: reading for name in names if (reading := with_metric(readings, name))}
        if len(found) == len(names):
            require_same_work(*found.values())
            if total := sum(volume_a_call(name, reading) for name, reading in found.items()):
                return Count(total, found)
            raise UnavailableError("the memory counters read nothing")
        if found:
            absent = (set(names) - set(found)).pop()
            reason = UnavailableError(f"part of the traffic is missing: no {absent!r}")
    raise reason


def counts(flops: float | None, moved: float | None) -> Counts:
    return Counts(flops=flops, bytes=moved, intensity=flops / moved if flops and moved else None)


def observed_region(name: str, readings: list[Reading], model: Counts | None) -> Region:
    values: list[float | None] = []
    sources: dict[str, Reading] = {}
    reasons = []
    for count_a_call in (flops_a_call, bytes_a_call):
        try:
            count = count_a_call(readings)
            require_same_work(*sources.values(), *count.sources.values())
        except UnavailableError as reason:
            values.append(None)
            reasons.append(str(reason))
        else:
            values.append(count.value)
            sources |= count.sources
    observed = counts(*values)
    return Region(
        name=name,
        seconds=seconds_a_call(next(iter(sources.values()), readings[0])) or None,
        flops=observed.flops,
        bytes=observed.bytes,
        intensity=observed.intensity,
        unavailable="; ".join(reasons) or None,
        model=model,
        caveats=tuple(CAVEATS[metric] for metric in sources if metric in CAVEATS),
    )


def require_sound_times(reading: Reading) -> None:
    values = (*thread_seconds(reading), *reading.rows.get("call count", []))
    if not all(0 <= (value or 0) < 2**53 for value in values):
        raise UsageError(f"{reading.place}: group {reading.group} has an impossible time or count")


def observed_regions(readings: Iterable[Reading], models: Mapping[str, Counts]) -> list[Region]:
    """Every count is for one call of the region, summed over its threads, ranks or GPUs."""
    regions: dict[str, dict[str, Reading]] = {}
    for reading in readings:
        require_sound_times(reading)
        groups = regions.setdefault(reading.region + " (GPU)" * reading.on_gpu, {})
        if first := groups.get(reading.group):
            raise UsageError(
                f"{reading.place}: group {reading.group} of {reading.region!r} was already read at "
                f"{first.place}; import one run of each group at a time"
            )
        groups[reading.group] = reading
    return [
        observed_region(r, list(groups.values()), models.get(r)) for r, groups in regions.items()
    ]
