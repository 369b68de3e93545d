"""Adds Nsight Compute's counters to the regions of a profile."""

from offlab.model.faults import SHORTEST_JUDGED
from offlab.profile import nsight
from offlab.profile.log import Log
from offlab.profile.schema import Profile
from offlab.records.kernels import Kernel
from offlab.words import duration, place_text

MOST_COUNTED = 12  # regions, since each is replayed for a dozen passes


def countable(regions: list[Kernel]) -> list[str]:
    """The names of the longest that ran on an NVIDIA card."""
    names = [r.name for r in regions if r.name and (r.architecture or "").startswith("sm_")]
    if not names:
        raise nsight.CountersDeniedError("No region ran on an NVIDIA card.")
    return names[:MOST_COUNTED]


def attach(regions: list[Kernel], counted: dict[str, list[nsight.Launch]]) -> list[str]:
    """Returns a note for each region whose counted launches were too short to stand for it."""
    notes = []
    for region in regions:
        if region.on_host or region.name not in counted:
            continue
        counters = nsight.typical(counted[region.name]).counters
        mean = region.seconds / region.launches
        if region.clock == "device" and mean > 2 * counters.seconds + SHORTEST_JUDGED:
            notes.append(
                f"The counted launches at {place_text(region.file, region.line, region.function)} "
                f"took {duration(counters.seconds)} at most, and the mean one {duration(mean)}, "
                "so their counters are left out."
            )
        else:
            region.counters = counters
    return notes


def _take_shape(region: Kernel, shape: dict[str, float], threads_each: int) -> None:
    if shape.keys() != nsight.SHAPE.keys() or not region.multiprocessors:
        return
    region.teams, region.threads = int(shape["teams"]), int(shape["threads"])
    region.registers, region.fewest_teams = int(shape["registers"]), None
    region.shared_bytes = int(shape["static_bytes"] + shape["dynamic_bytes"])
    region.occupancy = shape["occupancy"] / 100
    region.fill = region.teams * region.threads / (region.multiprocessors * threads_each)


def complete(profile: Profile, logs: list[Log], counted: dict[str, list[nsight.Launch]]) -> None:
    """For a profile whose only run was the counted one, in which the library had no CUPTI.

    The library left the counted launches' time out, and timed the others from the host.
    """
    threads = {card.name: card.threads_each for log in logs for card in log.devices.values()}
    for region in profile.regions:
        if launches := counted.get(region.name or ""):
            seconds = sum(launch.counters.seconds for launch in launches)
            region.seconds += seconds
            profile.time["kernels"] += seconds
            profile.time["profiler"] = max(profile.time["profiler"] - seconds, 0)
            _take_shape(region, nsight.typical(launches).shape, threads.get(region.card, 0))
    profile.regions.sort(key=lambda region: -region.seconds)
