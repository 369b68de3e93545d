"""Passed records as points: what was computed, where and how, and how fast."""

import itertools
from collections.abc import Hashable
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

from offlab.records.listing import Workload
from offlab.records.machines import Machine
from offlab.records.record import COMMON_PARAMETERS, Passed, Record
from offlab.words import SAMPLED, counted, data_text, printable

USUAL_SETTINGS = {"steps": 1, "seed": 1, "threads": 0}


def point_key(record: Record) -> Hashable:
    """Two records are of the same point if this is the same, on whichever machine they ran."""
    how = record.device.kind, record.data, record.memory, record.loaded
    settings = itertools.chain.from_iterable(sorted(record.settings.items()))
    return record.workload, record.variant, *how, *settings


def point_text(record: Record) -> str:
    """The key in words, without what is usual."""
    words = [record.workload, record.variant, record.device.kind, record.data]
    if record.memory == "pageable":
        words.append("pageable")
    for name, value in record.settings.items():
        if value not in (None, USUAL_SETTINGS.get(name)):
            words.append(f"{name.removeprefix('--')}={value}")
    return printable(" ".join(words + data_text(record.loaded)))


class Case(NamedTuple):
    """One problem, at any size."""

    workload: str
    options: tuple[tuple[str, Any], ...]
    steps: int
    loaded: str | None = None

    def with_steps(self, name: str) -> str:
        return f"{name}, {counted(self.steps, 'step')}" if self.steps > 1 else name


class Place(NamedTuple):
    """What ran a point. Sorts from the sequential baseline up to the GPU."""

    rank: int
    threads: int
    name: str

    @property
    def kind(self) -> str:
        return self.name.partition(",")[0]


SEQUENTIAL = Place(0, 1, "sequential")
EMULATED = Place(2, 0, "emulated GPU")
GPU = Place(3, 0, "GPU")


@dataclass(slots=True, eq=False)
class Point:
    record: Passed
    machine: Machine
    case: Case
    place: Place
    variant: str
    copies: bool  # in every step
    pageable: bool
    size: int
    block: int | None
    work: float
    unit: str  # of the rate
    seconds: float  # computing alone, or with the transfers when it copies in every step

    @property
    def rate(self) -> float:
        return self.work / self.seconds

    @property
    def on_cpu(self) -> bool:
        return self.place < EMULATED

    @property
    def label(self) -> str:
        return "sequential" if self.place == SEQUENTIAL else f"{self.variant}, {self.place.name}"

    @property
    def mode(self) -> str:
        name = "copy every step" if self.copies else "copies at the ends"
        return f"{name}, pageable" if self.pageable else name

    def with_copies(self, name: str) -> str:
        return f"{name}, copy every step" if self.copies else name

    @property
    def mark(self) -> str:
        """What follows its rate in a table."""
        return SAMPLED if self.record.sampled else ""

    def rate_quartiles(self) -> tuple[float, float]:
        """Only the compute time has samples, so transfers count at their median."""
        transfers = self.seconds - self.record.seconds
        quick, slow = self.record.quartiles
        return self.work / (slow + transfers), self.work / (quick + transfers)


@cache
def _cpu(threads: int) -> Place:
    return Place(1, threads, f"CPU, {counted(threads, 'thread')}" if threads else "CPU")


def place_of(record: Record) -> Place:
    device = record.device
    if device.kind != "host":
        return GPU if device.kind == "gpu" else EMULATED
    return SEQUENTIAL if record.variant == "reference" else _cpu(device.threads or 0)


def operations_unit(record: Record | Workload) -> str:
    """Their `flops` count integer operations too."""
    return "op/s" if str(record.precision).startswith("i") else "flop/s"


def own_options(record: Record) -> tuple[tuple[str, Any], ...]:
    return tuple(item for item in record.params.items() if item[0] not in COMMON_PARAMETERS)


def to_point(record: Passed, machine: Machine) -> Point:
    params, place = record.params, place_of(record)
    pinned = record.memory != "pageable" if record.pinned is None else record.pinned
    return Point(
        record,
        machine,
        Case(record.workload, own_options(record), record.steps, record.loaded),
        place,
        record.variant,
        copies=record.data == "copy",
        pageable=place == GPU and not pinned,
        size=record.size or 1,
        block=int(params.get("block") or 0) or None,
        work=record.items or 1,
        unit=f"{record.item or 'item' if record.items else 'run'}/s",
        seconds=record.judged_seconds,
    )
