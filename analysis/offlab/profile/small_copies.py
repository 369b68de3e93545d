"""Data that crosses in many small pieces: rows by their pointers, mappers and strided sections."""

import re
from collections.abc import Iterator

from offlab.profile.places import UNNAMED
from offlab.profile.schema import Finding, Operations, Profile, Transfer
from offlab.records.selection import group
from offlab.words import counted, duration, listed, place_text, with_prefix

SMALL = 16384  # bytes, which cross in a tenth of the time that starting a copy takes
MANY = 1000  # copies
MANY_PIECES = 30  # of one variable, as opposed to one scalar that crosses in every step
INDEXED = re.compile(r"\[[A-Za-z_]")  # as row[i] is


def _pieces(copy: Transfer) -> float:
    """In one call, or in the host's memory. The log does not tell the tiniest apart by address."""
    if not copy.distinct_bytes and INDEXED.search(copy.variable):
        return copy.count
    return max(copy.count / (copy.calls or 1), copy.distinct_bytes * copy.count / (copy.bytes or 1))


def _advice(copies: list[Transfer]) -> str:
    first = copies[0]
    if first.count < MANY_PIECES * first.calls:
        return (
            "Keep the pieces in one block, map that with one clause, and find a piece in it by its "
            "index, not through a pointer of its own."
        )
    if (first.section or "").count(":") > 1:
        return (
            "A strided section is copied an element at a time. Gather it into a contiguous array "
            "in a region, copy that, and scatter it on the other side."
        )
    return (
        "A mapper is applied to each element, at every construct that names the array. If the "
        "elements hold no pointers, do without the mapper. Otherwise keep what they point to in "
        "one array, and let them hold indices into it."
    )


def _place(each: Operations) -> tuple[str | None, int | None, str | None]:
    return each.file, each.line, each.function


def findings(profile: Profile) -> Iterator[Finding]:
    small = (t for t in profile.transfers if t.bytes < SMALL * t.count and t.variable != UNNAMED)
    for name, copies in group(small, lambda each: each.variable).items():
        if sum(each.count for each in copies) < MANY or max(map(_pieces, copies)) < MANY_PIECES:
            continue
        places = set(map(_place, copies))
        # With the runtime's own copies there, which set each piece's pointer on the device.
        every = [
            each
            for each in (*profile.transfers, *profile.allocations)
            if each.variable in (name, UNNAMED) and _place(each) in places
        ]
        moved = [each for each in every if isinstance(each, Transfer)]
        count, size = sum(each.count for each in moved), sum(each.bytes for each in moved)
        seconds = sum(each.seconds + each.overhead_seconds for each in every)
        allocations = sum(each.count for each in every) - count
        yield Finding(
            file=copies[0].file, line=copies[0].line, function=copies[0].function,
            kind="small_copies", variable=name, seconds_saved=seconds, at_most=True,
            evidence=f"`{name}` crossed in {count:,} copies of {with_prefix(size / count, 'B')} in "
            f"the mean, with {counted(allocations, 'allocation')}, at "
            f"{listed(place_text(*_place(each)) for each in copies)}. Each copy took "
            f"{duration(seconds / count)}, which makes {with_prefix(size / seconds, 'B/s')}.",
            advice=_advice(copies),
        )  # fmt: skip
