"""The sentences that follow from a point's time alone. Those on its causes are in evidence.py."""

import msgspec

from offlab.model.roofs import Roof
from offlab.records import Passed, noise
from offlab.words import percent, times, with_prefix

NEAR_THE_ROOF = 0.8
DISTURBED = 0.5  # a spread from which a time says more of the machine than of the kernel
PACKED_I8 = 4  # products that one 32-bit instruction can make


def why_it_can_exceed(record: Passed, roof: Roof, share: float) -> str | None:
    """Why the roof does not hold for this run, if that accounts for its share."""
    working_set, cache = record.working_set_bytes, record.device.cache_bytes
    if roof.name == "memory" and working_set and cache:
        sizes = f"its {with_prefix(working_set, 'B')} %s the {with_prefix(cache, 'B')} cache"
        if working_set <= cache:
            return sizes % "fit in"
        if share * (1 - cache / working_set) <= 1 and cache / working_set > noise.TOLERANCE:
            return sizes % "partly fit in"
    if record.precision == "i8" and roof.name == "i32" and share <= PACKED_I8:
        return f"the roof is for 32-bit integers, and an instruction can hold {PACKED_I8} of 8 bits"
    return None


def why_above(record: Passed, roof: Roof, share: float) -> str | None:
    """A reason that is enough to account for a share over 1, or None."""
    if reason := why_it_can_exceed(record, roof, share):
        return reason
    run = msgspec.structs.replace(record, data="resident")
    samples = tuple(share * sample for sample in run.samples)
    at_the_roof = msgspec.structs.replace(run, seconds=share * run.seconds, samples=samples)
    if noise.change([at_the_roof], [run]).differs:
        return None
    return "separate runs on this device can differ by that much"


def reached(roof: Roof, share: float) -> str:
    rate = with_prefix(share * roof.value, roof.unit)
    return f"{rate} is {percent(share)} of the {roof.label} roof, {roof}"


def unreliable(roof: Roof, share: float, reason: str | None) -> str:
    """The share itself is left out, since it would mislead."""
    rate, peak = (with_prefix(value, roof.unit) for value in (share * roof.value, roof.value))
    why = "fewer threads reached more" if roof.unreliable else "this run exceeds it"
    text = (
        f"It runs at {rate}. The {roof.label} roof, {peak}, is unreliable: {why}. Measure the "
        "ceilings again on an idle machine."
    )
    if not (roof.unreliable or reason):
        text += " If that changes nothing, check the workload's flops and bytes."
    return text


def _what_is_left(record: Passed, share: float) -> str:
    if (record.spread or 0) > DISTURBED:
        return (
            f"Its timed runs have a spread of {percent(record.spread)}, too wide to show what "
            "limits it: measure it again on an idle machine."
        )
    return f"At the roof it would be {times(1 / share)} as fast."


def memory(record: Passed, roof: Roof, share: float) -> str:
    start = reached(roof, share)
    if not record.flops:
        start = f"It does no floating-point work; {start}"
    if record.fits_in_cache:
        dram = "Global memory" if record.device.kind == "gpu" else "Main memory"
        return f"{start}, though its data fits in the cache. {dram} is not the limit at this size."
    if share >= NEAR_THE_ROOF:
        return f"{start}. It is memory-bound: to go faster, it must move less data."
    return f"{start}. {_what_is_left(record, share)}"


def arithmetic(record: Passed, roof: Roof, share: float) -> str:
    start = reached(roof, share)
    if share >= NEAR_THE_ROOF:
        return f"{start}. It is compute-bound: to go faster, it must do fewer operations."
    return f"{start}. {_what_is_left(record, share)}"


def launch(seconds: float, launches: int, latency: float, floor: float) -> str:
    count = "one launch" if launches == 1 else f"{launches:,} launches"
    return (
        f"It takes {with_prefix(seconds, 's')} and makes at least {count}, at "
        f"{with_prefix(latency, 's')} for an empty one; its work at the roof would take only "
        f"{with_prefix(floor, 's')}. Give each launch more work."
    )


def pcie(transfers: float, seconds: float) -> str:
    return (
        f"Copies take {with_prefix(transfers, 's')}, {times(transfers / seconds)} the compute "
        "time. Keep the data on the device between steps."
    )


def parallelism(teams: int, units: int, roof: Roof, share: float) -> str:
    return (
        f"{reached(roof, share)}. Its teams can fill only {teams} of {units} multiprocessors: "
        "split the work among more."
    )


def shared_memory(record: Passed, degree: float) -> str:
    start = "Its accesses stay in shared memory, which has no measured roof"
    if record.device.kind != "gpu":
        return f"{start}. On a CPU that is the cache, and the bank model does not apply."
    if degree > 1:
        return f"{start}. Its addresses predict a {degree:g}-way bank conflict."
    return f"{start}. Its addresses predict no bank conflict."


def unknown(roof: Roof, share: float, missing: str) -> str:
    return f"{reached(roof, share)}, but the {missing} roof was not measured and may be the lower."
