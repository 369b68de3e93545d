"""A reduction across teams that takes far longer than reading its data would."""

from offlab.model import faults
from offlab.model.faults import CHANGES_ROUNDING, Fault
from offlab.profile.places import UNNAMED
from offlab.profile.schema import Profile
from offlab.records.kernels import Kernel
from offlab.words import duration, percent

LOOP = 20  # launches
SHARE_IN_A_LOOP, SHARE_ALONE = 0.1, 0.5  # of the time in offloading, from which it is a finding
RESULT_BYTES = 64  # a copy of no more is taken for that of a result
SHORT = 100e-6  # seconds; LLVM 19 takes 40 µs to combine 3,000 teams' sums on an H100


def _around(region: Kernel, profile: Profile) -> float:
    """Launching it, and moving its result and the runtime's buffers."""
    here = (
        each
        for each in (*profile.transfers, *profile.allocations)
        if (each.file, each.line, each.function) == (region.file, region.line, region.function)
    )
    small = (e for e in here if e.variable == UNNAMED or e.bytes <= RESULT_BYTES * e.count)
    return region.overhead_seconds + sum(each.seconds for each in small)


def _only_reads(region: Kernel, share_of_roof: float) -> bool:
    """It has the threads to fill the card and little arithmetic, and yet no unit is busy."""
    if not (counters := region.counters) or (region.fill or 0) < (region.occupancy or 1):
        return False
    is_light = sum(counters.flops.values()) < (counters.bytes or 0)
    return is_light and max(share_of_roof, *counters.busy.values()) < faults.FAR_FROM_ROOF


def slow_reduction(region: Kernel, share_of_roof: float | None, profile: Profile) -> Fault | None:
    """Without counters the loop's own work is unknown, so then only a short region is judged."""
    if not (region.reduces and region.clock == "device") or region.unoptimised:
        return None
    around, each = _around(region, profile), region.seconds / region.launches
    evidence = (
        f"Its reduction across teams runs for {duration(each)} a launch. Launching it and copying "
        f"its result take {duration(around / region.launches)} more."
    )
    atomics = faults.contended_atomics(region)
    if atomics and faults.are_the_runtimes(atomics, region):
        seconds = around + region.seconds
        evidence += (
            f" Its {region.teams:,} teams take turns to add their sums, which keeps one slice of "
            f"the L2 cache {percent(atomics.busiest_slice)} busy."
        )
    elif share_of_roof is not None and _only_reads(region, share_of_roof):
        seconds = around + region.seconds * (1 - share_of_roof)
        evidence += f" It reaches {percent(share_of_roof)} of the memory roof."
    elif each < SHORT and around > region.seconds / 3:
        seconds = around + region.seconds
    else:
        return None
    least = SHARE_IN_A_LOOP if region.launches >= LOOP else SHARE_ALONE
    if seconds < least * profile.offloading_seconds or (region.launches < LOOP and each < SHORT):
        return None
    advice = (
        "Give a few teams for each multiprocessor a stretch of the loop each, with `parallel for "
        "reduction` inside, and let each add its part to the result with `atomic`. Map the result "
        "once, and download it only when the host reads it. In a long loop, take four elements in "
        f"each iteration. {CHANGES_ROUNDING}"
    )
    return Fault("slow_reduction", seconds, evidence, advice)
