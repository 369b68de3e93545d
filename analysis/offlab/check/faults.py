"""Puts each kind of event into words, with the change to make."""

import math
import re
from collections.abc import Callable
from typing import NamedTuple

from offlab.check.log import IMPLICIT, MAP_FROM, MAP_TO, Construct, Event, Site
from offlab.check.schema import Fault
from offlab.records.selection import group
from offlab.words import place_text

SCALAR_BYTES = 16
KERNEL = re.compile(r"__omp_offloading_\w+?_l\d+")


class Words(NamedTuple):
    what: str
    advice: str
    cause: object  # events that agree in this are one mistake


def _at(site: Site) -> str:
    return place_text(site.place.file, site.place.line, None)


def _region(site: Site) -> str:
    """Its kernel, or else its function."""
    return next(filter(None, map(KERNEL.match, site.functions)), site.functions or [""])[0]


def _variable(event: Event) -> str | None:
    named = (site.variable for site in (event.clause, event.other, event.at))
    return next(filter(None, named), None) or event.at.name_in_source


def _name(event: Event) -> str:
    return f"`{name}`" if (name := _variable(event)) else "memory"


def _section(event: Event) -> str:
    return event.clause.section or _variable(event) or "…"


def _side(site: Site) -> str:
    return "A kernel" if site.is_on_device else "The host" if site.frames else "A copy"


def _mapping(clause: Site) -> str:
    if clause.frames:
        return f"It was allocated at {_at(clause)}."
    if clause.section and not clause.source:
        return "It is a `declare target` variable, which a `map` clause does not copy."
    if not clause.place.line:
        return ""
    kind = ("alloc", "to", "from", "tofrom")[clause.type & (MAP_TO | MAP_FROM)]
    how = "no clause names it" if clause.type & IMPLICIT else f"as `{kind}`"
    return f"`{clause.section}` was mapped at {_at(clause)}, {how}."


def _lost_write(event: Event) -> Words:
    """The mapping ended with no download."""
    mapped = event.other if event.other.section else event.clause
    section = mapped.section or _section(event)
    kind = "tofrom" if mapped.type & MAP_TO else "from"
    where = place_text(mapped.mapped.file, mapped.mapped.line, None)
    advice = f"Map it with `map({kind}: {section})` at {where}"
    if mapped.construct == Construct.DATA_BEGIN:
        advice += f", or end an `enter data` with `exit data map(from: {section})`"
    return Words(
        f"{_side(event.at)} reads an old value of {_name(event)}. A kernel wrote a newer one at "
        f"{_at(event.other)}, and the mapping ended without copying that back.",
        f"{advice}. If the old values are meant to stay, give the kernel an array of its own: "
        "where host and device share memory, they would not stay.",
        ("lost", mapped.mapped, section),
    )


def _stale_host_read(event: Event) -> Words:
    if not event.other.is_on_device:
        return Words(
            f"The host reads an old value of {_name(event)}. It wrote a newer one at "
            f"{_at(event.other)}, but the end of the mapping copied the device's over that.",
            "Add `#pragma omp target update to` after that write, or move the write out of the "
            "data region.",
            ("overwritten", _variable(event)),
        )
    if event.detail == "unmapped":
        return _lost_write(event)
    return Words(
        f"The host reads an old value of {_name(event)}. A kernel wrote a newer one at "
        f"{_at(event.other)}. {_mapping(event.clause)}",
        f"Put `#pragma omp target update from({_section(event)})` before this line. While an array "
        "is mapped, a further `map` clause copies nothing.",
        ("host", event.clause.place, _variable(event)),
    )


def _stale_device_read(event: Event) -> Words:
    if event.detail == "unmapped" and event.other.is_on_device:
        return _lost_write(event)
    writer = "another device" if event.other.is_on_device else "the host"
    return Words(
        f"A kernel reads an old value of {_name(event)}, after {writer} wrote a newer one at "
        f"{_at(event.other)}. {_mapping(event.clause)}",
        f"Put `#pragma omp target update to({_section(event)})` before the kernel. While an array "
        "is mapped, a further `map` clause copies nothing.",
        ("device", event.clause.place, _variable(event)),
    )


def _unwritten_read(event: Event) -> Words:
    origin = event.other
    what = (
        f"{_side(event.at)} reads a part of {_name(event)} that nothing wrote. {_mapping(origin)}"
    )
    if origin.frames:
        advice = "Write it before this read. `malloc` and `omp_target_alloc` do not clear memory."
    else:
        kind = "tofrom" if origin.type & MAP_FROM else "to"
        advice = (
            f"For it to start with the host's values, use `map({kind}: {origin.section})` at "
            f"{_at(origin)}. Otherwise let a kernel write every element that is read."
        )
    return Words(what, advice, ("unwritten", origin.place, origin.section))


def _outside_section(event: Event) -> Words:
    (offset, size), clause, side = event.numbers, event.clause, _side(event.at)
    if event.detail == "unmapped":
        return Words(
            f"{side} uses {_name(event)} after the device's copy was freed. {_mapping(clause)}",
            "Keep it mapped for as long as a pointer to it is used on the device.",
            ("freed", clause.place, clause.section),
        )
    if event.detail == "far":
        what = f"{side} uses an address far from every mapped section."
        return Words(what, "Check the index, and the sections' bounds.", event.at.place)
    where = f"{-offset:,} bytes before the start" if offset < 0 else "past the end"
    return Words(
        f"{side} reaches {where} of {_name(event)}, of which the device has {size:,} bytes. "
        f"{_mapping(clause)}",
        "Make the section hold every element that is used, or mend the index. A section is "
        "written [first:length], in elements.",
        ("outside", clause.place, clause.section),
    )


def _section_too_long(event: Event) -> Words:
    return Words(
        f"`{_section(event)}` is {event.numbers[0]:,} bytes long, but its array ends after "
        f"{event.numbers[1]:,}.",
        "Shorten the section. It is written [first:length], in elements.",
        ("too long", _variable(event)),
    )


def _unmapped_pointer(event: Event) -> Words:
    name = _variable(event) or "pointer"
    if event.detail == "on_host":
        return Words(
            f"The host follows a pointer into the device's memory. {_mapping(event.clause)}",
            "Copy the data with `omp_target_memcpy` or `target update`, and use the host's copy.",
            ("device pointer", event.clause.place),
        )
    if event.detail == "member":
        return Words(
            f"A kernel follows a pointer inside `{name}` into the host's memory. Mapping a struct "
            "or a container copies its pointers, and not what they point to.",
            f"Map that too, as in `map({name}.member[0:length])`. For a container, take its "
            "`data()` into a pointer, map that, and use it in the kernel.",
            ("pointer", event.clause.place, name),
        )
    return Words(
        f"A kernel follows `{name}`, which points to nothing on the device. A GPU would crash.",
        f"Add `map({name}[0:length])` to the region at {_at(event.clause)}, or to a data region "
        "around it. For a single value, a local copy of it will do.",
        ("pointer", event.clause.place, name),
    )


def _data_race(event: Event) -> Words:
    other = "writes" if event.detail == "write" else "reads"
    if _is_local_race(event):
        advice = (
            "If each thread needs its own, declare it inside the loop or name it in `private`. If "
            "the team shares it, put `#pragma omp barrier` between the two. For a sum, add a "
            "`reduction` clause."
        )
    elif event.numbers[0] <= SCALAR_BYTES:
        advice = (
            "For a sum, a minimum or a maximum, add a `reduction` clause, on `teams` too. For a "
            "temporary, use `private`. Otherwise use `atomic`: `critical` holds only within a team."
        )
    else:
        advice = (
            "If iterations update one element, use `atomic`. If one needs what another writes, "
            "write to a second array, or split the loop into two regions."
        )
    return Words(
        f"A thread writes {_name(event)} here while another {other} it at {_at(event.other)}, and "
        "nothing orders the two.",
        advice,
        ("race", _region(event.at), _variable(event)),
    )


def _missing_dependence(event: Event) -> Words:
    first, second = (way + "s" for way in event.detail.split("_"))
    task, name = _at(event.clause), _variable(event) or "array"
    if event.numbers[0]:
        ways = {"reads": "in", "writes": "inout"}
        advice = (
            f"Give the task at {task} `depend({ways[first]}: {name}[0])`, and this one "
            f"`depend({ways[second]}: {name}[0])`. Both must name the same element or scalar."
        )
        cause: object = event.clause.place, _region(event.at)
    else:
        ends = event.at.construct == Construct.DATA_END and not event.at.frames
        where = "the mapping ends" if ends else "this"
        advice = f"Put `#pragma omp taskwait` before {where}, or take `nowait` away at {task}."
        cause = _region(event.at) if event.at.is_on_device else event.clause.place
    return Words(
        f"{_side(event.at)} {second} {_name(event)} while the task at {task}, which "
        f"{first} it, may still be running.",
        advice,
        ("task", cause),
    )


KINDS: dict[str, Callable[[Event], Words]] = {
    "section_too_long": _section_too_long,
    "stale_device_read": _stale_device_read,
    "stale_host_read": _stale_host_read,
    "unwritten_read": _unwritten_read,
    "outside_section": _outside_section,
    "unmapped_pointer": _unmapped_pointer,
    "data_race": _data_race,
    "missing_dependence": _missing_dependence,
}


def _distance(event: Event) -> float:
    offset, size = event.numbers
    return math.inf if event.detail == "far" else max(-offset, offset - size)


def _is_local_race(event: Event) -> bool:
    return event.kind == "data_race" and not (event.clause.source or event.clause.frames)


def _without_sequels(events: list[Event]) -> list[Event]:
    """An access that runs far past its array comes near others too, which are not its own. And
    threads that share an index or a pointer go anywhere.
    """
    outside = [event for event in events if event.kind == "outside_section"]
    accesses = group(outside, lambda event: (event.at.place, event.at.column)).values()
    sequels = [event for each in accesses for event in sorted(each, key=_distance)[1:]]
    astray = {_region(event.at) for event in events if _is_local_race(event)}
    sequels += [event for event in outside if _region(event.at) in astray]
    return [event for event in events if event.kind in KINDS and event not in sequels]


def of_events(events: list[Event]) -> list[Fault]:
    """One for each mistake, at its first access."""
    found: dict[object, Fault] = {}
    for event in _without_sequels(events):
        words, variable, clause = KINDS[event.kind](event), _variable(event), event.clause
        fault = Fault(
            kind=event.kind, file=event.at.place.file, line=event.at.place.line, variable=variable,
            what=words.what, advice=words.advice, section=clause.section,
            other=event.other.place if event.other.place.line else None,
            mapped=clause.place if clause.section and clause.place.line else None,
        )  # fmt: skip
        found.setdefault(words.cause, fault)
    # The instances of a template share their lines.
    alike = group(
        found.values(), lambda fault: (fault.kind, fault.variable, fault.file, fault.line)
    )
    return [first for first, *_ in alike.values()]
