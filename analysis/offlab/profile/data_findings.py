"""Transfers and allocations that the program could do without, and what they took."""

from collections.abc import Iterator
from dataclasses import dataclass

from offlab.profile.pinning import Pinning
from offlab.profile.places import ROUTINE, UNNAMED
from offlab.profile.schema import Finding, Located, Operations, Profile, Repeat, Transfer
from offlab.records.selection import group
from offlab.words import counted, with_prefix

LOOP = 3  # allocations made again, from which they are a loop's
LEAST_PINNED_COPY = 2**20  # a smaller copy's time is mostly latency, which pinning leaves


@dataclass
class Mapping:
    """One variable at one place."""

    up: Transfer | None = None
    down: Transfer | None = None
    room: Operations | None = None

    @property
    def place(self) -> Operations:
        found = self.up or self.down or self.room
        assert found
        return found

    @property
    def allocated_again(self) -> Repeat:
        return self.room.repeated if self.room else Repeat()

    def hoist(self, way: str) -> str:
        section = self.place.section or "…"
        return (
            f"Keep it on the device: put `#pragma omp target data map({way}: {section})` around "
            "the loop or the regions that use it."
        )


def _mappings(profile: Profile) -> list[Mapping]:
    found: dict[object, Mapping] = {}
    for each in (*profile.transfers, *profile.allocations):
        mapping = found.setdefault((each.file, each.line, each.function, each.variable), Mapping())
        if not isinstance(each, Transfer):
            mapping.room = each
        elif each.direction == "to":
            mapping.up = each
        else:
            mapping.down = each
    return [mapping for mapping in found.values() if mapping.place.variable != UNNAMED]


def _finding(kind: str, at: Operations, seconds: float, evidence: str, advice: str) -> Finding:
    return Finding(
        **{name: getattr(at, name) for name in Located.__struct_fields__},
        kind=kind, variable=at.variable, seconds_saved=seconds, at_most=False,
        evidence=evidence, advice=advice,
    )  # fmt: skip


def _some(part: Repeat, whole: Operations, noun: str) -> str:
    size = with_prefix(part.bytes, "B")
    return f"{part.count:,} of {counted(whole.count, noun)} of {whole.variable} ({size})"


def _since(transfer: Transfer) -> str:
    elsewhere = transfer.earlier_line not in (None, transfer.line)
    return f" at line {transfer.earlier_line}" if elsewhere else ""


def _upload_advice(mapping: Mapping, up: Transfer) -> str:
    down = mapping.down
    reset = "reset it in a region, from a second copy that stays on the device."
    if up.overwritten:
        return f"Do not send it again: {reset}"
    if mapping.allocated_again.count:
        advice = mapping.hoist("tofrom" if down and down.repeated.count < down.count else "to")
    else:
        advice = "Make this copy once, before the loop."
    if up.repeated.bytes + up.returned.bytes + up.distinct_bytes < up.bytes:
        advice += " Send it again only when the host has changed it."
    if up.overwritten is None and not down:
        advice += f" If a region overwrites it, {reset}"
    return advice


def _repeated_upload(mapping: Mapping, up: Transfer, room_share: float) -> Finding:
    evidence = (
        f"{_some(up.repeated, up, 'upload')} sent the same bytes as the last copy{_since(up)}."
    )
    seconds = up.repeated.seconds + room_share * mapping.allocated_again.seconds
    if (down := mapping.down) and down.repeated.count:
        evidence += f" {counted(down.repeated.count, 'download')} brought them back unchanged."
        seconds += down.repeated.seconds
    if up.overwritten is not None:
        state = "had been overwritten" if up.overwritten else "still held them"
        evidence += f" The device's copy, read back once, {state}."
    return _finding("repeated_upload", up, seconds, evidence, _upload_advice(mapping, up))


def _round_trip(mapping: Mapping, up: Transfer, room_share: float) -> Finding:
    evidence = (
        f"{_some(up.returned, up, 'upload')} sent back, unchanged, what the download{_since(up)} "
        "had just brought."
    )
    if mapping.allocated_again.count:
        advice = f"{mapping.hoist('tofrom')} Where the host reads it, add `target update from`."
    else:
        advice = "Drop this upload, and the download too unless the host reads the values."
    seconds = up.returned.seconds + room_share * mapping.allocated_again.seconds
    return _finding("round_trip", up, seconds, evidence, advice)


def _unchanged_download(down: Transfer) -> Finding:
    evidence = f"{_some(down.repeated, down, 'download')} brought the same bytes as the last copy."
    advice = "If the device only reads it, map it with `to`; otherwise fetch it once, at the end."
    return _finding("unchanged_download", down, down.repeated.seconds, evidence, advice)


def _repeated_allocation(mapping: Mapping, room: Operations) -> Finding:
    evidence = f"{_some(room.repeated, room, 'allocation')} took the place of one just freed."
    advice = (
        f"Allocate it once: put `#pragma omp target data map(alloc: "
        f"{room.section or '…'})` around the loop"
    )
    advice += ", and copy with `target update`." if mapping.up or mapping.down else "."
    if room.variable == ROUTINE:
        advice = "Call omp_target_alloc once, before the loop, and use the memory again."
    return _finding("repeated_allocation", room, room.repeated.seconds, evidence, advice)


def _of_mapping(mapping: Mapping, worth_saying: float) -> Iterator[Finding]:
    """Keeping a variable on the device also saves allocating it, so its finding counts that."""
    up, down, room = mapping.up, mapping.down, mapping.room
    found = []
    if up and (needless := up.repeated.count + up.returned.count):
        if up.repeated.count:
            found.append(_repeated_upload(mapping, up, up.repeated.count / needless))
        if up.returned.count:
            found.append(_round_trip(mapping, up, up.returned.count / needless))
    yield from found
    if down and down.repeated.seconds > worth_saying and not (up and up.repeated.count):
        yield _unchanged_download(down)
    if room and room.repeated.count >= LOOP:
        finding = _repeated_allocation(mapping, room)
        finding.part_of = found[0].kind if found else None
        yield finding


def needless(profile: Profile, worth_saying: float) -> Iterator[Finding]:
    for mapping in _mappings(profile):
        yield from _of_mapping(mapping, worth_saying)


def _needed_share(transfer: Transfer, profile: Profile) -> float:
    """Of its bytes, those that no other finding would do away with."""
    returns = (t for t in profile.transfers if t.variable == transfer.variable)
    wasted = transfer.repeated.bytes + transfer.returned.bytes
    if transfer.direction == "from":
        wasted += sum(each.returned.bytes for each in returns)
    return max(1 - wasted / transfer.bytes, 0)


def worth_pinning(profile: Profile) -> list[Transfer]:
    """Pinning memory takes longer than one copy of it, so only memory that is used again pays."""
    return [
        each
        for each in profile.transfers
        if each.pageable_bytes >= LEAST_PINNED_COPY * each.count
        and each.bytes * _needed_share(each, profile) > 2 * each.distinct_bytes
    ]


def pageable(profile: Profile, pinning: Pinning) -> Iterator[Finding]:
    for name, copies in group(worth_pinning(profile), lambda each: each.variable).items():
        shares = [(each, _needed_share(each, profile) / each.bytes) for each in copies]
        size = sum(each.pageable_bytes * share * each.bytes for each, share in shares)
        taken = sum(each.pageable_bytes * share * each.seconds for each, share in shares)
        pinned = sum(t.pageable_bytes * s * t.bytes / pinning.rates[t.direction] for t, s in shares)
        distinct = sum(each.distinct_bytes for each in profile.transfers if each.variable == name)
        cost = distinct * pinning.seconds_a_byte
        if taken <= pinned + cost:
            continue
        evidence = (
            f"{with_prefix(size, 'B')} of {name} crossed at {with_prefix(size / taken, 'B/s')}, "
            f"from pageable memory. Pinned, it gives {with_prefix(size / pinned, 'B/s')} here, and "
            f"pinning it would take {with_prefix(cost, 's')}."
        )
        advice = (
            "Allocate it once with `omp_alloc(bytes, llvm_omp_target_host_mem_alloc)`, and free "
            "it with `omp_free`."
        )
        yield _finding("pageable_copy", copies[0], taken - pinned - cost, evidence, advice)
