"""The time that each tally of one process cost it.

A call's time on the host misleads both ways. A launch returns before its kernel runs, and the
download after it then waits for the kernel too.
"""

from collections import defaultdict
from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property

from offlab.profile.log import NANOSECOND, Kind, Log, Tally

COPIES = Kind.UPLOAD, Kind.DOWNLOAD, Kind.EXCHANGE
EMULATED = "generic-64bit"


def site_of(tally: Tally) -> Hashable:
    return tally.source, tally.kernel, tally.module, tally.offset


def _on_device(tally: Tally) -> float:
    """Those whose record was lost, as the program died, count at the others' mean."""
    return float(tally.device_time * tally.count / (tally.device_timed or 1) * NANOSECOND)


def _on_host(tally: Tally) -> float:
    return float((tally.host_time + tally.release_time) * NANOSECOND)


@dataclass
class Costs:
    log: Log

    @cached_property
    def sites(self) -> dict[Hashable, list[Tally]]:
        found = defaultdict(list)
        for tally in self.log.tallies.values():
            found[site_of(tally)].append(tally)
        return found

    def beside(self, tally: Tally, *kinds: Kind) -> list[Tally]:
        return [each for each in self.sites[site_of(tally)] if each.kind in kinds]

    def is_gpu(self, tally: Tally) -> bool:
        device = self.log.devices.get(tally.device)
        return bool(device and device.architecture != EMULATED)

    def lacks_clock(self, launch: Tally) -> bool:
        return launch.kind == Kind.LAUNCH and self.is_gpu(launch) and not launch.device_timed

    def _launch(self, tally: Tally) -> float:
        if not self.lacks_clock(tally):
            return _on_device(tally) or _on_host(tally)
        calls = self.beside(tally, Kind.CALL)
        others = self.beside(tally, Kind.UPLOAD, Kind.ALLOCATION)
        launches = sum(each.count for each in self.beside(tally, Kind.LAUNCH))
        rest = sum(map(_on_host, calls)) - sum(map(_on_host, others))
        return max(rest, 0) * float(tally.count / (launches or 1))

    def _download(self, tally: Tally) -> float:
        downloads, kernels = self.beside(tally, Kind.DOWNLOAD), self.beside(tally, Kind.LAUNCH)
        if not (self.is_gpu(tally) and kernels):
            return max(_on_host(tally), _on_device(tally))
        copying = sum(map(_on_device, downloads))
        excess = sum(map(_on_host, downloads)) - sum(map(self._launch, kernels)) - copying
        return _on_device(tally) * (1 + max(excess, 0) / (copying or 1))

    def of(self, tally: Tally) -> float:
        match tally.kind:
            case Kind.LAUNCH:
                return self._launch(tally)
            case Kind.DOWNLOAD:
                return self._download(tally)
            case _:
                return max(_on_host(tally), _on_device(tally))

    def overhead(self, call: Tally) -> float:
        """What a construct took beyond its kernels, copies and allocations."""
        parts = self.beside(call, Kind.LAUNCH, Kind.ALLOCATION, *COPIES)
        return max(self.of(call) - sum(map(self.of, parts)), 0)

    def calls(self, operation: Tally) -> int:
        return int(sum(each.count for each in self.beside(operation, Kind.CALL)) or operation.count)

    def share_of_overhead(self, operation: Tally) -> float:
        """By the number of operations, with each launch as one."""
        every = self.beside(operation, Kind.LAUNCH, Kind.ALLOCATION, *COPIES)
        share = operation.count / (sum(each.count for each in every) or 1)
        return float(share * sum(map(self.overhead, self.beside(operation, Kind.CALL))))

    def total(self, *kinds: Kind) -> float:
        return sum(self.of(tally) for tally in self.log.tallies.values() if tally.kind in kinds)

    def _occupied(self) -> float:
        """While a thread was in the runtime or, after nowait, the device worked on."""
        header, beyond, reached = self.log.header, 0, 0
        spans = [(e.start, e.end, e.stream) for e in self.log.events() if e.kind != Kind.FALLBACK]
        spans.sort()
        for on_device in (True, False):
            reached = 0
            for start, end, stream in spans:
                if (on_device or not stream) and end > reached:
                    beyond += (end - max(start, reached)) * (1 if on_device else -1)
                    reached = end
        return float((header.in_calls + beyond) * NANOSECOND)

    def breakdown(self) -> dict[str, float]:
        """The parts add up to the process's time, or to more where they overlapped."""
        header = self.log.header
        parts = {
            "kernels": self.total(Kind.LAUNCH),
            "copies": self.total(*COPIES),
            "allocation": self.total(Kind.ALLOCATION),
        }
        start_up, fallback = header.start_up * NANOSECOND, self.total(Kind.FALLBACK)
        own, occupied = header.own * NANOSECOND, self._occupied()
        return parts | {
            "runtime": max(occupied - own - sum(parts.values()), 0),
            "fallback": fallback,
            "host": max(self.log.seconds - start_up - occupied - fallback, 0),
            "start_up": start_up,
            "profiler": own,
        }
