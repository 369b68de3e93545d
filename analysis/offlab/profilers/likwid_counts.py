"""Flops and bytes for each region from likwid's metrics, beside the model's."""

from collections.abc import Iterable, Mapping

from offlab.errors import UsageError
from offlab.profilers.likwid_output import Reading, Values
from offlab.records.record import Counts, Region

# Exact names, best first: Intel's "AVX DP [MFLOP/s]" is only a part of "DP [MFLOP/s]".
FLOP_RATES = ("DP [MFLOP/s]", "DP MFLOP/s", "SP [MFLOP/s]", "SP MFLOP/s", "MFLOP/s")
# Each entry's metrics add up to all of the traffic.
VOLUMES = (
    ("Memory data volume [GBytes]",),
    (
        "Memory data volume (channels 0-3) [GBytes]",
        "Memory data volume (channels 4-7) [GBytes]",
    ),
    ("Memory read data volume [GBytes]", "Memory write data volume [GBytes]"),
)
Count = tuple[float | None, str | None]  # a number, or why there is none


def thread_seconds(reading: Reading) -> Values:
    """The more exact of likwid's two times: the metric has 4 decimals, unless it is under 1e-4."""
    metric = reading.rows.get("Runtime (RDTSC) [s]", [])
    region = reading.rows.get("RDTSC Runtime [s]", metric)
    return metric if metric and max(time or 0 for time in metric) < 1e-4 else region


def calls(reading: Reading) -> float:
    return max((count or 1 for count in reading.rows.get("call count", [])), default=1)


def positive(total: float, what: str) -> Count:
    """Counters that were denied read as zero or nan, so neither is a count."""
    return (total, None) if total > 0 else (None, f"the {what} counters read nothing")


def with_metric(readings: list[Reading], name: str) -> Reading | None:
    return next((reading for reading in readings if name in reading.rows), None)


def flops_a_call(readings: list[Reading]) -> Count:
    for name in FLOP_RATES:
        if reading := with_metric(readings, name):
            threads = zip(reading.rows[name], thread_seconds(reading), strict=False)
            total = sum((rate or 0) * (seconds or 0) for rate, seconds in threads)
            return positive(1e6 * total / calls(reading), "flop")
    return None, "no group counted flops"


def bytes_a_call(readings: list[Reading]) -> Count:
    reason = "no group counted main-memory traffic"
    for names in VOLUMES:
        found = {name: reading for name in names if (reading := with_metric(readings, name))}
        if len(found) == len(names):
            total = sum(sum(filter(None, r.rows[name])) / calls(r) for name, r in found.items())
            return positive(1e9 * total, "memory")
        if found:
            reason = f"part of the traffic is missing: no {(set(names) - set(found)).pop()!r}"
    return None, reason


def counts(flops: float | None, moved: float | None) -> Counts:
    return Counts(flops=flops, bytes=moved, intensity=flops / moved if flops and moved else None)


def observed_region(name: str, readings: list[Reading], model: Counts | None) -> Region:
    (flops, no_flops), (moved, no_bytes) = flops_a_call(readings), bytes_a_call(readings)
    seconds = max((time or 0 for time in thread_seconds(readings[0])), default=0)
    return Region(
        name=name,
        seconds=seconds / calls(readings[0]) or None,
        flops=flops,
        bytes=moved,
        intensity=counts(flops, moved).intensity,
        unavailable="; ".join(filter(None, (no_flops, no_bytes))) or None,
        model=model,
    )


def observed_regions(readings: Iterable[Reading], models: Mapping[str, Counts]) -> list[Region]:
    """Every count is for one call of the region, summed over its threads."""
    regions: dict[str, dict[str, Reading]] = {}
    for reading in readings:
        groups = regions.setdefault(reading.region, {})
        if first := groups.get(reading.group):
            raise UsageError(
                f"{reading.place}: group {reading.group} of {reading.region!r} was already read at "
                f"{first.place}; import one run of each group at a time"
            )
        groups[reading.group] = reading
    return [
        observed_region(r, list(groups.values()), models.get(r)) for r, groups in regions.items()
    ]
