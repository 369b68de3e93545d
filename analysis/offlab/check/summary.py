"""From a run's events to its result, and that in words."""

import signal
from collections.abc import Iterator

from offlab.check import array_sizes, faults
from offlab.check.log import Event, count_regions
from offlab.check.schema import Check, Unchecked
from offlab.profile.wording import wrapped
from offlab.words import counted, listed, place_text

REST = "the rest of the run"
REASONS = {
    "unwatched": (
        "races in most launches",
        "the region ran often, so after its first launches only numbers 1, 2, 4, 8… were watched",
    ),
    "narrow_team": (
        "a region's result",
        "its loop asked for a thread's number after it had been given fewer threads than it wanted",
    ),
    "on_host": ("a region", "it ran on the host"),
    "no_hooks": ("a region", "it was not compiled with the check's flags, or it touches no memory"),
    "no_archer": ("races between threads", "LLVM's Archer was not found beside clang"),
    "detached_task": ("dependences between tasks", "the program has a task with `detach`"),
    "memory": (REST, "there was too little memory"),
    "threads": (REST, "no more threads could be started"),
    "arguments": (REST, "a parallel region shares over 256 variables"),
    "device": (REST, "the runtime's device is not the emulated one"),
}


def _why_incomplete(events: list[Event], status: int) -> tuple[str, str] | None:
    kinds = {event.kind for event in events}
    if "started" not in kinds:
        return "the program", "it was not built with the flags of `offlab check --flags`"
    if status < 0:
        return REST, f"the program was ended by a signal: {signal.strsignal(-status)}"
    if not count_regions(events):
        return "the program", f"it ran no target region on a device, and its status was {status}"
    return None


def _unchecked(events: list[Event]) -> Iterator[Unchecked]:
    reasons = {(e.detail, e.at.place): None for e in events if e.kind not in faults.KINDS}
    for detail, place in reasons:
        if known := REASONS.get(detail):
            yield Unchecked(what=known[0], why=known[1], file=place.file, line=place.line)


def summarise(events: list[Event], command: list[str], status: int) -> Check:
    unchecked, incomplete = list(_unchecked(events)), _why_incomplete(events, status)
    if incomplete:
        unchecked.append(Unchecked(what=incomplete[0], why=incomplete[1]))
    return Check(
        command=command,
        status=status,
        regions=count_regions(events),
        is_complete=not incomplete,
        faults=faults.of_events([*array_sizes.too_long(events), *events]),
        unchecked=unchecked,
    )


def terminal_text(check: Check) -> str:
    found = counted(len(check.faults), "fault") if check.faults else "no faults"
    paragraphs = [f"offlab check: {found} in {counted(check.regions, 'target region')}"]
    for number, fault in enumerate(check.faults, 1):
        title = f"{fault.kind.replace('_', ' ')} at {place_text(fault.file, fault.line, None)}"
        lines = (wrapped(text, "   ") for text in (fault.what, fault.advice))
        paragraphs.append("\n".join([f"{number}. {title}", *lines]))
    places: dict[tuple[str, str], list[str]] = {}
    for each in check.unchecked:
        here = [place_text(each.file, each.line, None)] if each.line else []
        places.setdefault((each.what, each.why), []).extend(here)
    for (what, why), where in places.items():
        at = f" at {listed(where)}" if where else ""
        paragraphs.append(wrapped(f"Not checked: {what}{at}, because {why}."))
    if check.status > 0:
        paragraphs.append(f"The program itself ended with status {check.status}.")
    return "\n\n".join(paragraphs)
