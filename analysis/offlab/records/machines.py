"""Which machine made a record, and what to call it."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from offlab.records import Record
from offlab.words import printable

TRADE_WORDS = re.compile(r"\((R|TM)\)|^NVIDIA | CPU @.*| (\d+-Core )?Processor$")
MEMORY_WORDS = re.compile(r" \d+GB( HBM\w*)?$")


class Machine(NamedTuple):
    gpu: str  # empty for none
    cpu: str
    name: str = ""  # from `with_names`: short, and different for each machine of a report


def order(machine: Machine) -> tuple[bool, str]:
    return not machine.gpu, machine.name


def machine_of(record: Record) -> Machine:
    host, device = record.host, record.device
    if device.kind == "gpu":
        return Machine(device.name, host.cpu or "")
    return Machine(host.gpu or "", host.cpu or device.name)


def owners(machine: Machine, beside: set[Machine], anywhere: set[Machine]) -> list[Machine]:
    """The host build names no card, so its records join the machines that have their CPU.

    Those in the same folder come first, since two nodes may differ only in the card.
    """
    if not machine.gpu:
        for candidates in (beside, anywhere):
            if found := [other for other in candidates if other.gpu and other.cpu == machine.cpu]:
                return sorted(found)
    return [machine]


def plain_name(name: str) -> str:
    return printable(TRADE_WORDS.sub("", name)) or "unnamed"


def with_names(machines: Iterable[Machine]) -> dict[Machine, Machine]:
    """Each gets the shortest name that tells it from the others. Those with a card come first."""
    choices = {
        each: (
            MEMORY_WORDS.sub("", plain_name(each.gpu or each.cpu)),
            plain_name(each.gpu or each.cpu),
            printable(" with ".join(filter(None, each))),
        )
        for each in sorted(set(machines), key=lambda each: (not each.gpu, each))
    }
    uses = Counter(name for names in choices.values() for name in set(names))
    return {
        each: each._replace(name=next((name for name in names if uses[name] == 1), names[-1]))
        for each, names in choices.items()
    }
