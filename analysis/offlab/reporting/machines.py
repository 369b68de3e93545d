"""Which machine made a record, and what to call it."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from offlab.records import Record
from offlab.reporting.document import printable

TRADE_WORDS = re.compile(r"\((R|TM)\)|^NVIDIA | CPU @.*| (\d+-Core )?Processor$")
MEMORY_WORDS = re.compile(r" \d+GB( HBM\w*)?$")


class Hardware(NamedTuple):
    gpu: str  # empty for none
    cpu: str


class Machine(NamedTuple):
    name: str  # short, and different for each machine of a report
    gpu: str
    cpu: str


def hardware_of(record: Record) -> Hardware:
    host, device = record.get("host") or {}, record["device"]
    on_gpu = device["kind"] == "gpu"
    return Hardware(
        device["name"] if on_gpu else host.get("gpu") or "",
        host.get("cpu") or ("" if on_gpu else device["name"]),
    )


def owners(hardware: Hardware, beside: set[Hardware], anywhere: set[Hardware]) -> list[Hardware]:
    """The host build names no card, so its records join the machines that have their CPU.

    Those in the same folder come first, since two nodes may differ only in the card.
    """
    if not hardware.gpu:
        for candidates in (beside, anywhere):
            if found := [other for other in candidates if other.gpu and other.cpu == hardware.cpu]:
                return sorted(found)
    return [hardware]


def plain_name(name: str) -> str:
    return printable(TRADE_WORDS.sub("", name)) or "unnamed"


def name_machines(hardware: Iterable[Hardware]) -> dict[Hardware, Machine]:
    """Each gets the shortest name that tells it from the others. Those with a card come first."""
    choices = {
        each: (
            MEMORY_WORDS.sub("", plain_name(each.gpu or each.cpu)),
            plain_name(each.gpu or each.cpu),
            printable(" with ".join(filter(None, each))),
        )
        for each in sorted(set(hardware), key=lambda each: (not each.gpu, each))
    }
    uses = Counter(name for names in choices.values() for name in set(names))
    return {
        each: Machine(next((name for name in names if uses[name] == 1), names[-1]), *each)
        for each, names in choices.items()
    }
