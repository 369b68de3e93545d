"""The sentences that follow from a point's numbers."""

from offlab.explain.ceilings import Ceiling
from offlab.records import Record
from offlab.units import with_prefix

NEAR_THE_ROOF = 0.8
CEILING_ACCURACY = 0.05
PACKED_I8 = 4  # products that one 32-bit instruction can make


def percent(share: float) -> str:
    return f"{100 * share:.0f}%" if share >= 0.095 else f"{100 * share:.2g}%"


def times(factor: float) -> str:
    return f"{factor:,.0f}×" if factor >= 9.95 else f"{factor:.1f}×"


def why_above(record: Record, roof: Ceiling, share: float) -> str | None:
    """A reason that is enough to account for a share over 1, or None."""
    working_set, cache = (
        record.get("working_set_bytes"),
        record["device"].get("cache_bytes"),
    )
    if roof.name == "memory" and working_set and cache:
        sizes = f"its {with_prefix(working_set, 'B')} %s the {with_prefix(cache, 'B')} cache"
        if working_set <= cache:
            return sizes % "fit in"
        if share * (1 - cache / working_set) <= 1 and cache / working_set > CEILING_ACCURACY:
            return sizes % "partly fit in"
    noise = (record.get("spread") or 0) + roof.spread
    if share <= 1 + noise:
        return f"the excess is within the {percent(noise)} spread of the two measurements"
    if share <= 1 + CEILING_ACCURACY:
        return f"the excess is within the {percent(CEILING_ACCURACY)} that a ceiling may read low"
    if record.get("precision") == "i8" and roof.name == "i32" and share <= PACKED_I8:
        return f"the roof is for 32-bit integers, and an instruction can hold {PACKED_I8} of 8 bits"
    return None


def reached(roof: Ceiling, share: float) -> str:
    rate, peak = (
        with_prefix(share * roof.value, roof.unit),
        with_prefix(roof.value, roof.unit),
    )
    return f"{rate} is {percent(share)} of the {roof.name} roof, {peak}"


def above(roof: Ceiling, share: float, reason: str | None) -> str:
    if reason:
        return f"{reached(roof, share)}. It lies above because {reason}."
    return (
        f"{reached(roof, share)}, and nothing in the record accounts for that. Measure the "
        "ceilings again on an idle machine, and check the workload's flops and bytes."
    )


def memory(record: Record, roof: Ceiling, share: float) -> str:
    start = reached(roof, share)
    if not record["flops"]:
        start = f"It does no floating-point work; {start}"
    if record.get("fits_in_cache"):
        return (
            f"{start}, though its data fits in the cache. Main memory is not the limit at this "
            "size: look at the instructions and their waits, or measure a larger size."
        )
    if share >= NEAR_THE_ROOF:
        return f"{start}. Only moving fewer bytes gains much: fuse passes, or reuse loaded data."
    return (
        f"{start}. Up to {times(1 / share)} is left: make accesses contiguous and wide, keep more "
        "of them in flight, and read nothing twice."
    )


def arithmetic(record: Record, roof: Ceiling, share: float) -> str:
    start = reached(roof, share)
    if share >= NEAR_THE_ROOF:
        return f"{start}. Only doing fewer operations gains much."
    means = "use the vector units" if record["device"]["kind"] == "host" else "fuse multiply-adds"
    return (
        f"{start}. Up to {times(1 / share)} is left: {means}, keep operands in registers, and "
        "give each thread independent chains of work."
    )


def launch(seconds: float, launches: int, latency: float, floor: float) -> str:
    count = "one launch" if launches == 1 else f"{launches:,} launches"
    return (
        f"It takes {with_prefix(seconds, 's')} and makes at least {count}, at "
        f"{with_prefix(latency, 's')} for an empty one; its work at the roof would take only "
        f"{with_prefix(floor, 's')}. Give each launch more work."
    )


def link(transfers: float, seconds: float) -> str:
    return (
        f"Copies take {with_prefix(transfers, 's')}, {times(transfers / seconds)} the compute "
        "time. Keep the data on the device between steps."
    )


def parallelism(teams: int, units: int, roof: Ceiling, share: float) -> str:
    return (
        f"{reached(roof, share)}. Its teams can fill only {teams} of {units} multiprocessors: "
        "split the work among more."
    )


def team_memory(record: Record, degree: float, roof: Ceiling, share: float) -> str:
    start = f"Its accesses stay in team memory, so {reached(roof, share)}"
    if record["device"]["kind"] != "gpu":
        return f"{start}. On a CPU that is the cache, and the bank model does not apply."
    if degree > 1:
        return f"{start}. A {degree:g}-way bank conflict serialises them: pad the tile."
    return f"{start}. No bank conflict is predicted, so only fewer accesses gain time."


def unknown(roof: Ceiling, share: float, missing: str) -> str:
    return f"{reached(roof, share)}, but the {missing} roof was not measured and may be the lower."
