"""What changed between two profiles, region by region and variable by variable."""

from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from pathlib import Path
from typing import NamedTuple

import msgspec

from offlab.errors import UsageError
from offlab.profile.places import UNNAMED
from offlab.profile.schema import OFFLOADING, SCHEMA, Profile
from offlab.records import Passed, noise
from offlab.records.kernels import Kernel
from offlab.records.noise import Change, Verdict
from offlab.records.record import Device
from offlab.records.selection import group

FILE = "profile.json"
NOT_THE_PROGRAMS = "profiler", "start_up"  # parts of the time


def find(path: Path) -> Path | None:
    file = path if path.name == FILE else path / FILE
    return file if file.is_file() else None


def read(file: Path) -> Profile:
    try:
        profile = msgspec.json.decode(file.read_text(encoding="utf-8-sig"), type=Profile)
    except (msgspec.MsgspecError, UnicodeError) as error:
        raise UsageError(f"{file}: not a profile: {error}") from None
    if profile.schema != SCHEMA:
        raise UsageError(f"{file}: schema {profile.schema} needs a newer offlab")
    if not (profile.regions or profile.transfers):
        raise UsageError(f"{file}: its program ran no region and copied nothing")
    return profile


def _change(
    before: Sequence[float], after: Sequence[float], clock: str, tolerance: float
) -> Change | None:
    """By the rule for records. What a GPU timed drifts as its kernels do, and the rest as a CPU."""
    if min(*before, *after) <= 0:
        return None

    def as_runs(times: Sequence[float]) -> list[Passed]:
        device = Device(clock, name="")
        return [
            Passed(
                schema=1, workload="", variant="", params={}, data="", device=device, seconds=each
            )
            for each in times
        ]

    return noise.change(as_runs(before), as_runs(after), tolerance)


class RegionChange(NamedTuple):
    before: Kernel | None
    after: Kernel | None
    change: Change | None = None

    @property
    def falls_back(self) -> bool:
        return bool(self.after and self.after.on_host and not (self.before and self.before.on_host))


def _paired(before: list[Kernel], after: list[Kernel]) -> Iterator[RegionChange]:
    """Those of one function, in the order of their lines, which may all have moved.

    Where regions were added or taken away, the others are known by their launches and trips.
    """
    old, new = ([(r.launches, r.trips) for r in side] for side in (before, after))
    blocks = SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
    for _, *bounds in [("", 0, None, 0, None)] if len(old) == len(new) else blocks:
        earlier, later = before[bounds[0] : bounds[1]], after[bounds[2] : bounds[3]]
        if len(earlier) == len(later):
            yield from map(RegionChange, earlier, later)
        else:
            yield from (RegionChange(each, None) for each in earlier)
            yield from (RegionChange(None, each) for each in later)


def _judged(pair: RegionChange, tolerance: float) -> RegionChange:
    if not (pair.before and pair.after):
        return pair
    sides = pair.before, pair.after
    clock = "gpu" if all(side.card and side.clock == "device" for side in sides) else "host"
    before, after = (side.samples or [side.seconds] for side in sides)
    return pair._replace(change=_change(before, after, clock, tolerance))


def _by_function(profile: Profile, *, with_files: bool) -> dict[object, list[Kernel]]:
    in_order = sorted(profile.regions, key=lambda region: (region.line or 0, region.on_host))
    return group(in_order, lambda r: (with_files and Path(r.file or "").name, r.function))


def _regions(before: Profile, after: Profile, tolerance: float) -> list[RegionChange]:
    # A file may have been renamed, or built without its name. So functions decide, if they can.
    places = [{(r.file, r.function) for r in side.regions} for side in (before, after)]
    with_files = any(len(found) > len({function for _, function in found}) for found in places)
    old, new = (_by_function(side, with_files=with_files) for side in (before, after))
    pairs = (pair for key in old | new for pair in _paired(old.get(key, []), new.get(key, [])))
    judged = (_judged(pair, tolerance) for pair in pairs)
    return sorted(judged, key=lambda p: -max(side.seconds for side in (p.before, p.after) if side))


class Traffic(NamedTuple):
    uploaded: int = 0
    downloaded: int = 0
    copies: int = 0
    allocations: int = 0

    @property
    def bytes(self) -> int:
        return self.uploaded + self.downloaded


def _traffic(profile: Profile, name: str | None) -> Traffic:
    """Of one variable at all its places, or else of all."""
    copies = [each for each in profile.transfers if name in (None, each.variable)]
    return Traffic(
        sum(each.bytes for each in copies if each.direction == "to"),
        sum(each.bytes for each in copies if each.direction == "from"),
        sum(each.count for each in copies),
        sum(each.count for each in profile.allocations if name in (None, each.variable)),
    )


def _times(profile: Profile, parts: Sequence[str]) -> list[float]:
    return [sum(time.get(part, 0) for part in parts) for time in profile.samples or [profile.time]]


class Total(NamedTuple):
    before: list[float]
    after: list[float]
    change: Change | None


class Comparison(NamedTuple):
    totals: dict[str, Total]
    regions: list[RegionChange]
    variables: dict[str, tuple[Traffic, Traffic]]
    traffic: tuple[Traffic, Traffic]
    now_fails: bool

    @property
    def changes(self) -> list[Change]:
        timed: list[Total | RegionChange] = [*self.totals.values(), *self.regions]
        return [each.change for each in timed if each.change]

    @property
    def copies_more(self) -> bool:
        """In all, so that a variable may get another name."""
        return self.traffic[1].bytes > self.traffic[0].bytes

    @property
    def is_regression(self) -> bool:
        is_slower = any(change.verdict == Verdict.SLOWER for change in self.changes)
        falls_back = any(each.falls_back for each in self.regions)
        return is_slower or falls_back or self.copies_more or self.now_fails


def compare(before: Profile, after: Profile, tolerance: float) -> Comparison:
    own = [part for part in before.time | after.time if part not in NOT_THE_PROGRAMS]
    totals = {}
    for name, parts in (("offloading", OFFLOADING), ("with the host's code", own)):
        old, new = _times(before, parts), _times(after, parts)
        totals[name] = Total(old, new, _change(old, new, "host", tolerance))
    every = (*before.transfers, *after.transfers, *before.allocations, *after.allocations)
    names = sorted(dict.fromkeys(each.variable for each in every), key=lambda name: name == UNNAMED)
    return Comparison(
        totals,
        _regions(before, after, tolerance),
        {name: (_traffic(before, name), _traffic(after, name)) for name in names},
        (_traffic(before, None), _traffic(after, None)),
        now_fails=after.status != 0 and before.status == 0,
    )
