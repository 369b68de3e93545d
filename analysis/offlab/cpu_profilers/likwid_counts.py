"""Flops and bytes for each region from likwid's metrics, checked before they are believed."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from operator import attrgetter

from offlab.cpu_profilers.likwid_output import Reading, Values
from offlab.errors import UsageError
from offlab.records.record import Counts, Region
from offlab.words import counted, with_prefix

PRECISIONS = ("DP", "SP", "HP", "X87")
ALL_PRECISIONS = "all"
A64FX_RATES = tuple(f"{precision} (FP+SVE512) [MFLOP/s]" for precision in PRECISIONS)
GRACE_RATE = "FP rate [MFLOP/s]"
ZEN3_VOLUMES = tuple(f"Memory data volume (channels {part}) [GBytes]" for part in ("0-3", "4-7"))
# Exact names, best first: Intel's "AVX DP [MFLOP/s]" is only a part of "DP [MFLOP/s]".
FLOP_RATES = (
    *(f"{precision} {unit}" for precision in PRECISIONS for unit in ("[MFLOP/s]", "MFLOP/s")),
    *("MFLOP/s", *A64FX_RATES, GRACE_RATE),
)
PART_OF_A_RATE = re.compile(r"(AVX\w*|Packed|Scalar) ")
FLOP_EVENT = re.compile(r"FLOP|FP_|ASE_SPEC")
OTHER_MEMORY = re.compile(r"(?i)(hbm|mcdram|pmem) .*volume")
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
SAME_COUNT = 0.25  # the share of the whole within which two runs of it agree in a count
SHORTEST_COMPARED = 1e-3  # seconds; under that, the markers' own cost rules


class UnavailableError(Exception):
    """Its message is the reason."""


@dataclass(frozen=True)
class Count:
    """For one call."""

    value: float
    sources: tuple[tuple[str, Reading], ...]  # each metric that went into it, and its group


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


def require_same_work(*counts: Count) -> None:
    """Each group is a run of its own, and only its threads and time tell what it ran."""
    first, *others = (reading for count in counts for _, reading in count.sources)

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


def added(parts: list[Count]) -> Count:
    require_same_work(*parts)
    return Count(sum(part.value for part in parts), tuple(s for p in parts for s in p.sources))


def agreed(repeats: list[Count], unit: str, whole: float = 0) -> Count:
    """Of several counts of the same thing, the first, if the others bear it out."""
    require_same_work(*repeats)
    least, most = min(repeats, key=attrgetter("value")), max(repeats, key=attrgetter("value"))
    if most.value - least.value > SAME_COUNT * max(most.value, whole):
        both = (f"{c.sources[0][1].group}, {with_prefix(c.value, unit)}" for c in (least, most))
        raise UnavailableError(f"two groups disagree ({'; '.join(both)})")
    return repeats[0]


def require_nothing_left_out(readings: list[Reading], is_unknown: Callable[[str], object]) -> None:
    for reading in readings:
        for name, values in reading.rows.items():
            if is_unknown(name) and any(values):
                raise UnavailableError(f"offlab cannot add {name!r} to the other groups' counts")


def nothing_known(readings: list[Reading], pattern: str, what: str) -> UnavailableError:
    names = [name for reading in readings for name in reading.rows if re.search(pattern, name)]
    if names:
        return UnavailableError(f"offlab cannot add up the {what} from metrics like {names[0]!r}")
    return UnavailableError(f"no group counted {what}")


def flops_of(reading: Reading) -> dict[str, Count]:
    """By precision. An old likwid names that only in the group."""
    found: dict[str, Count] = {}
    for name in (name for name in FLOP_RATES if name in reading.rows):
        rates = [1e6 * (rate or 0) for rate in reading.rows[name]]
        most = MOST_GPU_FLOPS if reading.on_gpu else MOST_THREAD_FLOPS
        require_possible(reading, rates, most, "flop/s")
        if all(rate is None for rate in reading.rows[name]):
            raise UnavailableError(f"the flop counters of group {reading.group} read nothing")
        threads = zip(rates, thread_seconds(reading), strict=False)
        total = sum(rate * (seconds or 0) for rate, seconds in threads)
        word = reading.group.rpartition("_")[2] if name == "MFLOP/s" else name.split()[0]
        precision = word if word in PRECISIONS else ALL_PRECISIONS
        found.setdefault(precision, Count(total / calls(reading), ((name, reading),)))
    return found


def flops_by_precision(readings: list[Reading]) -> dict[str, list[Count]]:
    """AMD's FLOPS_DP and FLOPS_SP read one event, which counts all precisions: they are repeats."""
    found: dict[str, list[Count]] = {}
    precision_of_events: dict[frozenset[str], str] = {}
    for reading in readings:
        of_reading = flops_of(reading)
        events = frozenset(filter(FLOP_EVENT.search, reading.events))
        for precision, count in of_reading.items():
            if events and len(of_reading) == 1:
                precision = precision_of_events.setdefault(events, precision)
            if count.value:
                found.setdefault(precision, []).append(count)
    return found


def flops_a_call(readings: list[Reading]) -> Count:
    """The sum over the precisions. Counters that were denied read as zero, so that is no count."""
    others = [reading for reading in readings if reading.rows.keys().isdisjoint(FLOP_RATES)]
    if len(others) == len(readings):
        raise nothing_known(readings, "FLOP/s", "flops")
    require_nothing_left_out(others, lambda n: "FLOP/s" in n and not PART_OF_A_RATE.match(n))
    found = flops_by_precision(readings)
    if ALL_PRECISIONS in found:
        return agreed(found[ALL_PRECISIONS], "flop")
    if not found:
        raise UnavailableError("the flop counters read nothing")
    whole = sum(repeats[0].value for repeats in found.values())
    return added([agreed(repeats, "flop", whole) for repeats in found.values()])


def volume_a_call(name: str, reading: Reading) -> Count:
    volumes = [1e9 * (volume or 0) / calls(reading) for volume in reading.rows[name]]
    seconds = max(seconds_a_call(reading), 1e-6)  # the least that likwid prints
    require_possible(reading, (volume / seconds for volume in volumes), MOST_BYTES, "B/s")
    if all(volume is None for volume in reading.rows[name]):
        raise UnavailableError(f"the memory counters of group {reading.group} read nothing")
    return Count(sum(volumes), ((name, reading),))


def bytes_a_call(readings: list[Reading]) -> Count:
    reason = nothing_known(readings, "(?i)^(memory|hbm|ddr) .*volume", "main-memory traffic")
    totals = []
    for names in VOLUMES:
        parts = {n: [volume_a_call(n, r) for r in readings if n in r.rows] for n in names}
        if all(parts.values()):
            whole = sum(repeats[0].value for repeats in parts.values())
            totals.append(added([agreed(repeats, "B", whole) for repeats in parts.values()]))
        elif any(parts.values()):
            absent = next(name for name in names if not parts[name])
            reason = UnavailableError(f"part of the traffic is missing: no {absent!r}")
    if not totals:
        raise reason
    require_nothing_left_out(readings, OTHER_MEMORY.match)
    if not (total := agreed(totals, "B")).value:
        raise UnavailableError("the memory counters read nothing")
    return total


def counts(flops: float | None, moved: float | None) -> Counts:
    return Counts(flops=flops, bytes=moved, intensity=flops / moved if flops and moved else None)


def observed_region(name: str, readings: list[Reading], model: Counts | None) -> Region:
    values: list[float | None] = []
    found: list[Count] = []
    reasons = []
    for count_a_call in (flops_a_call, bytes_a_call):
        try:
            count = count_a_call(readings)
            require_same_work(*found, count)
        except UnavailableError as reason:
            values.append(None)
            reasons.append(str(reason))
        else:
            values.append(count.value)
            found.append(count)
    observed = counts(*values)
    sources = dict(source for count in found for source in count.sources)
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
        name = f"{reading.region} (GPU)" if reading.on_gpu else reading.region
        groups = regions.setdefault(name, {})
        if first := groups.get(reading.group):
            raise UsageError(
                f"{reading.place}: group {reading.group} of {reading.region!r} was already read at "
                f"{first.place}; import one run of each group at a time"
            )
        groups[reading.group] = reading
    return [
        observed_region(r, list(groups.values()), models.get(r)) for r, groups in regions.items()
    ]
