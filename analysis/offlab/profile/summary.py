"""Sums the tallies of every process by source line and variable."""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator
from typing import NamedTuple

import msgspec

from offlab.profile.arrays import connected
from offlab.profile.costs import Costs
from offlab.profile.host_code import host_functions
from offlab.profile.log import INTACT, OVERWRITTEN, Kind, Log, Tally
from offlab.profile.places import place_of, section_of, variable_of
from offlab.profile.schema import Operations, Process, Profile, Repeat, Transfer
from offlab.records.kernels import Kernel
from offlab.records.selection import group

MODES = {1: "generic", 2: "SPMD", 3: "generic made SPMD", 6: "SPMD without a loop"}


class Costed(NamedTuple):
    tally: Tally
    costs: Costs

    @property
    def seconds(self) -> float:
        return self.costs.of(self.tally)

    @property
    def variable(self) -> str:
        return variable_of(self.tally, in_construct=bool(self.costs.beside(self.tally, Kind.CALL)))

    @property
    def name(self) -> Hashable:
        """One name in one function is taken for one array."""
        place = place_of(self.tally)
        return place.file, place.function, self.variable, not section_of(self.tally) and place.line

    @property
    def earlier(self) -> Tally | None:
        return self.costs.log.tallies.get(self.tally.earlier)


def _of_kind(processes: list[Costs], *kinds: Kind) -> Iterator[Costed]:
    for costs in processes:
        tallies = costs.log.tallies.values()
        yield from (Costed(each, costs) for each in tallies if each.kind in kinds and each.count)


def _overhead(launch: Costed) -> float:
    """Its share of its construct's, which may have served other devices too."""
    tally, costs = launch
    launches = sum(each.count for each in costs.beside(tally, Kind.LAUNCH))
    share = float(tally.count / (launches or 1))
    return share * sum(map(costs.overhead, costs.beside(tally, Kind.CALL)))


def _region(members: list[Costed]) -> Kernel:
    tallies = [each.tally for each in members]
    widest = max(members, key=lambda each: each.tally.teams * each.tally.threads)
    shape, on_host = widest.tally, widest.tally.kind == Kind.FALLBACK
    region = Kernel(
        **place_of(shape)._asdict(),
        name=shape.kernel,
        launches=sum(each.count for each in tallies),
        seconds=sum(each.seconds for each in members),
        clock="host" if on_host or any(c.lacks_clock(t) for t, c in members) else "device",
        overhead_seconds=0 if on_host else sum(map(_overhead, members)),
        devices=[] if on_host else sorted({each.device for each in tallies}),
        on_host=on_host,
        mode=MODES.get(shape.mode),
        teams=shape.teams or None,
        threads=shape.threads or None,
        trips=shape.trips or None,
        fewest_teams=min(each.fewest_teams for each in tallies) or None,
    )
    log = widest.costs.log
    if traits := next((each for each in log.traits if log.tallies.get(each.tally) is shape), None):
        region.mode = region.mode or ("bare" if shape.mode == 0 else None)
        region.unoptimised, region.reduces = bool(traits.unoptimised), traits.reduction_bytes > 0
    card = None if on_host else log.devices.get(shape.device)
    region.architecture = card.architecture if card else None
    if card and card.threads_each:
        region.card, region.multiprocessors = card.name, card.multiprocessors
    if shape.registers and card and card.threads_each:
        region.registers, region.thread_limit = shape.registers, shape.thread_limit
        region.local_bytes, region.shared_bytes = shape.local_bytes, shape.shared_bytes
        whole_warps = -(-shape.threads // 32) * 32
        region.occupancy = shape.resident_teams * whole_warps / card.threads_each or None
        region.fill = shape.teams * shape.threads / (card.multiprocessors * card.threads_each)
    return region


def _summed(parts: Iterable[tuple[int, int, float]]) -> Repeat:
    return Repeat(*map(sum, zip(*parts, strict=True)))


def _repeated(each: Costed) -> tuple[int, int, float]:
    """An allocation's time hardly depends on its size."""
    tally = each.tally
    by_count, by_size = (
        tally.repeated_count / tally.count,
        tally.repeated_bytes / (tally.bytes or 1),
    )
    share = by_count if tally.kind == Kind.ALLOCATION else by_size
    return tally.repeated_count, tally.repeated_bytes, share * each.seconds


def _returned(each: Costed) -> tuple[int, int, float]:
    tally, download = each.tally, each.earlier
    each_byte = each.seconds / (tally.bytes or 1)
    if download and download.kind == Kind.DOWNLOAD:
        each_byte += each.costs.of(download) / (download.bytes or 1)
    return tally.returned_count, tally.returned_bytes, tally.returned_bytes * each_byte


class Arrays(NamedTuple):
    """By Costed.name."""

    numbers: dict[Hashable, int]
    overlapping: set[Hashable]


def _arrays(processes: list[Costs]) -> Arrays:
    pairs, overlapping = [], set()
    for costs in processes:
        names = {at: Costed(tally, costs).name for at, tally in costs.log.tallies.items()}
        links = [link for link in costs.log.links if {link.tally, link.other} <= names.keys()]
        pairs += [(names[link.tally], names[link.other]) for link in links]
        pairs += [
            (names[at], names.get(t.earlier, names[at])) for at, t in costs.log.tallies.items()
        ]
        overlapping |= {names[link.tally] for link in links if link.in_part}
    return Arrays(connected(pairs), overlapping)


def _operations(members: list[Costed], arrays: Arrays) -> Operations:
    first = members[0]
    return Operations(
        **place_of(first.tally)._asdict(),
        variable=first.variable,
        section=section_of(first.tally),
        count=sum(each.tally.count for each in members),
        bytes=sum(each.tally.bytes for each in members),
        seconds=sum(each.seconds for each in members),
        repeated=_summed(map(_repeated, members)),
        devices=sorted({each.tally.device for each in members}),
        array=arrays.numbers[first.name],
        overlaps=first.name in arrays.overlapping,
        calls=sum(each.costs.calls(each.tally) for each in members),
        overhead_seconds=sum(each.costs.share_of_overhead(each.tally) for each in members),
    )


def _transfer(members: list[Costed], arrays: Arrays) -> Transfer:
    tallies = [each.tally for each in members]
    held = {tally.held for tally in tallies if tally.held}
    earlier = next(filter(None, (each.earlier for each in members)), None)
    return Transfer(
        **msgspec.structs.asdict(_operations(members, arrays)),
        direction="to" if tallies[0].kind == Kind.UPLOAD else "from",
        pageable_bytes=sum(t.bytes for t in tallies if t.device_timed and not t.pinned),
        distinct_bytes=sum(tally.fresh_bytes for tally in tallies),
        returned=_summed(map(_returned, members)),
        overwritten=True if OVERWRITTEN in held else False if held == {INTACT} else None,
        earlier_line=place_of(earlier).line if earlier else None,
    )


def _by_variable(each: Costed) -> Hashable:
    return place_of(each.tally), each.variable, each.tally.kind


def _devices(logs: list[Log]) -> list[str]:
    """Those that were used."""
    used = (
        log.devices[tally.device]
        for log in logs
        for tally in log.tallies.values()
        if tally.kind not in (Kind.CALL, Kind.FALLBACK) and tally.device in log.devices
    )
    return sorted({device.name or device.architecture for device in used})


def summarise(logs: list[Log], command: list[str], status: int | None) -> Profile:
    """Each list has its costliest first."""
    processes = [Costs(log) for log in logs]
    time: Counter[str] = Counter()
    for costs in processes:
        time.update(costs.breakdown())
    launches = group(
        _of_kind(processes, Kind.LAUNCH, Kind.FALLBACK),
        lambda each: (place_of(each.tally), each.tally.kernel, each.tally.kind),
    )
    copies = group(_of_kind(processes, Kind.UPLOAD, Kind.DOWNLOAD), _by_variable)
    allocations = group(_of_kind(processes, Kind.ALLOCATION), _by_variable)
    arrays = _arrays(processes)
    transfers = [_transfer(members, arrays) for members in copies.values()]
    allocated = [_operations(members, arrays) for members in allocations.values()]
    return Profile(
        command=command,
        status=status,
        seconds=sum(log.seconds for log in logs),
        time=dict(time),
        regions=sorted(map(_region, launches.values()), key=lambda each: -each.seconds),
        transfers=sorted(transfers, key=lambda each: -each.seconds),
        allocations=sorted(allocated, key=lambda each: -each.seconds),
        host_functions=host_functions(logs),
        processes=[
            Process(h.program, h.host, h.pid, h.rank, log.seconds, bool(h.finished))
            for log in logs
            for h in [log.header]
        ],
        devices=_devices(logs),
    )
