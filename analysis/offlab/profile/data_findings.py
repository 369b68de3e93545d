"""Transfers and allocations that the program could do without, and what they took."""

from collections.abc import Iterator
from typing import NamedTuple

from offlab.profile import data_advice, fortran
from offlab.profile.arrays import Array, Mapping, arrays_of, connected
from offlab.profile.pinning import Pinning
from offlab.profile.places import ROUTINE
from offlab.profile.schema import Finding, Located, Operations, Profile, Repeat, Transfer
from offlab.records.selection import group
from offlab.words import counted, listed, with_prefix

LOOP = 3  # allocations made again, from which they are a loop's
MOST_TOLD = 4  # parts of a finding, whose evidence it gives in full
LEAST_PINNED_COPY = 2**20  # a smaller copy's time is mostly latency, which pinning leaves


def _finding(kind: str, at: Operations, seconds: float, evidence: str, advice: str) -> Finding:
    return Finding(
        **{name: getattr(at, name) for name in Located.__struct_fields__},
        kind=kind, variable=at.variable, seconds_saved=seconds, at_most=False,
        evidence=evidence, advice=advice,
    )  # fmt: skip


def _how_often(part: Repeat, whole: Operations) -> str:
    return f"{part.count:,} of {counted(whole.count, 'time')} ({with_prefix(part.bytes, 'B')})"


def _earlier_line(transfer: Transfer) -> str:
    elsewhere = transfer.earlier_line not in (None, transfer.line)
    return f" at line {transfer.earlier_line}" if elsewhere else ""


def _repeated_upload(array: Array, mapping: Mapping, up: Transfer, allocating: float) -> Finding:
    evidence = (
        f"`{up.variable}` was uploaded with the same bytes as its last copy{_earlier_line(up)}, "
        f"{_how_often(up.repeated, up)}."
    )
    seconds = up.repeated.seconds + allocating
    if (down := mapping.download) and down.repeated.count:
        evidence += f" {counted(down.repeated.count, 'download')} brought them back unchanged."
        seconds += down.repeated.seconds
    advice = data_advice.for_upload(array, mapping, up)
    return _finding("repeated_upload", up, seconds, evidence, advice)


def _round_trip(array: Array, mapping: Mapping, up: Transfer, allocating: float) -> Finding:
    evidence = (
        f"`{up.variable}` was downloaded{_earlier_line(up)} and then uploaded again unchanged, "
        f"{_how_often(up.returned, up)}."
    )
    seconds = up.returned.seconds + allocating
    downloads = sum(each.count for each in array.downloads)
    if 0 < downloads <= sum(each.returned.count for each in array.uploads):
        seconds -= sum(each.seconds for each in array.downloads) / downloads  # the last one stays
    advice = data_advice.for_upload(array, mapping, up)
    return _finding("round_trip", up, max(seconds, 0), evidence, advice)


def _unchanged_download(mapping: Mapping, down: Transfer) -> Finding:
    evidence = (
        f"`{down.variable}` was downloaded with the same bytes as its last copy, "
        f"{_how_often(down.repeated, down)}."
    )
    advice = data_advice.for_download(mapping, down)
    return _finding("unchanged_download", down, down.repeated.seconds, evidence, advice)


def _repeated_allocation(array: Array, at: Operations) -> Finding:
    evidence = f"`{at.variable}` was freed and allocated again, {_how_often(at.repeated, at)}."
    if at.variable == ROUTINE:
        advice = "Call `omp_target_alloc` once, before the loop, and use the memory again."
    else:
        advice = data_advice.keep_on_device([array], at)
    return _finding("repeated_allocation", at, at.repeated.seconds, evidence, advice)


class Found(NamedTuple):
    finding: Finding
    array: Array
    at: Operations
    keeps: bool = False  # its cure is a `target data` directive


def _of_mapping(
    array: Array, mapping: Mapping, worth_saying: float, pooled: int
) -> Iterator[Found]:
    """Keeping a variable on the device also saves allocating it, so its finding counts that."""
    up, down, allocation = mapping.upload, mapping.download, mapping.allocation
    found = []
    if up and (needless := up.repeated.count + up.returned.count):
        each = mapping.allocated_again.seconds / needless
        if up.repeated.count:
            found.append(_repeated_upload(array, mapping, up, each * up.repeated.count))
        if up.returned.count:
            found.append(_round_trip(array, mapping, up, each * up.returned.count))
        keeps = data_advice.is_cured_by_keeping(array, mapping, up) and data_advice.can_keep(array)
        yield from (Found(finding, array, up, keeps) for finding in found)
    if down and down.repeated.seconds > worth_saying and not (up and up.repeated.count):
        yield Found(_unchanged_download(mapping, down), array, down)
    if allocation and allocation.repeated.count >= LOOP:
        is_cheap = _size(allocation) <= pooled and allocation.repeated.seconds < worth_saying
        finding = _repeated_allocation(array, allocation)
        finding.part_of = found[0].kind if found else None
        if found or not is_cheap:
            yield Found(finding, array, allocation)


def _size(allocation: Operations) -> float:
    return allocation.bytes / allocation.count


def _merge(members: list[Found], advice: str) -> None:
    """The largest becomes the finding for all, and the others its parts."""
    head, *rest = sorted((each.finding for each in members), key=lambda f: -f.seconds_saved)
    head.advice = advice
    head.evidence = " ".join(each.evidence for each in (head, *rest[: MOST_TOLD - 1]))
    if untold := rest[MOST_TOLD - 1 :]:
        head.evidence += f" So it was for {listed(f'`{each.variable}`' for each in untold)}."
    for part in rest:
        head.seconds_saved += part.seconds_saved
        part.part_of, part.advice = head.kind, advice


def _merge_directives(found: list[Found]) -> None:
    """Those for arrays that one construct maps, in one function and on one device."""
    keeping = [each for each in found if each.keeps]
    scope = {id(e): (e.at.file, e.at.function, *e.at.devices) for e in keeping}
    sets = connected(((scope[id(e)], id(e.array)), (scope[id(e)], e.at.line)) for e in keeping)
    for members in group(keeping, lambda e: sets[scope[id(e)], id(e.array)]).values():
        arrays = list({id(each.array): each.array for each in members}.values())
        _merge(members, data_advice.keep_on_device(arrays, members[0].at))


def _merge_allocations(found: list[Found], pooled: int) -> None:
    alone = [e for e in found if e.finding.kind == "repeated_allocation" and not e.finding.part_of]
    if members := [each for each in alone if _size(each.at) > pooled]:
        advice = data_advice.keep_freed_memory(max(_size(each.at) for each in members))
        _merge(members, f"{advice} {members[0].finding.advice}" if len(members) == 1 else advice)


def needless(profile: Profile, worth_saying: float, pooled: int) -> list[Finding]:
    """The runtime keeps allocations of up to `pooled` bytes for reuse."""
    found = [
        each
        for array in arrays_of(profile)
        for mapping in array.mappings
        for each in _of_mapping(array, mapping, worth_saying, pooled)
    ]
    _merge_directives(found)
    _merge_allocations(found, pooled)
    return [each.finding for each in found]


def _needed_share(transfer: Transfer, profile: Profile) -> float:
    """Of its bytes, those that no other finding would do away with."""
    returns = (t for t in profile.transfers if t.array == transfer.array)
    wasted = transfer.repeated.bytes + transfer.returned.bytes
    if transfer.direction == "from":
        wasted += sum(each.returned.bytes for each in returns)
    return max(1 - wasted / transfer.bytes, 0)


def worth_pinning(profile: Profile) -> list[Transfer]:
    """Pinning memory takes longer than one copy of it, so only memory that is used again pays."""
    large = [t for t in profile.transfers if t.pageable_bytes >= LEAST_PINNED_COPY * t.count]
    return [
        each
        for copies in group(large, lambda each: each.variable).values()
        if sum(t.bytes * _needed_share(t, profile) - 2 * t.distinct_bytes for t in copies) > 0
        for each in copies
    ]


def pageable(profile: Profile, pinning: Pinning) -> Iterator[Finding]:
    for name, copies in group(worth_pinning(profile), lambda each: each.variable).items():
        shares = [(each, _needed_share(each, profile) / each.bytes) for each in copies]
        size = sum(each.pageable_bytes * share * each.bytes for each, share in shares)
        taken = sum(each.pageable_bytes * share * each.seconds for each, share in shares)
        pinned = sum(t.pageable_bytes * s * t.bytes / pinning.rates[t.direction] for t, s in shares)
        distinct = sum(each.distinct_bytes for each in profile.transfers if each.variable == name)
        cost = distinct * pinning.seconds_a_byte
        if not size or taken <= pinned + cost:
            continue
        evidence = (
            f"{with_prefix(size, 'B')} of `{name}` crossed at {with_prefix(size / taken, 'B/s')}, "
            f"from pageable memory. Pinned, it gives {with_prefix(size / pinned, 'B/s')} here, and "
            f"pinning it would take {with_prefix(cost, 's')}."
        )
        advice = (
            "Allocate it once with `omp_alloc(bytes, llvm_omp_target_host_mem_alloc)`, and free "
            "it with `omp_free`."
        )
        if fortran.is_fortran(copies[0].file):
            advice = "No directive is known here that pins a Fortran array."
        yield _finding("pageable_copy", copies[0], taken - pinned - cost, evidence, advice)
