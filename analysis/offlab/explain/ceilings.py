"""The measured ceilings of each device, gathered from `offbench ceilings` records."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from offlab.records import Record, passed

# Integers narrower than 32 bits are widened before they are multiplied.
ARITHMETIC_CEILING = {"i8": "i32"}


@dataclass(frozen=True)
class Ceiling:
    name: str
    value: float
    unit: str
    spread: float = 0.0


@dataclass(frozen=True)
class Roofs:
    """One GPU, or one CPU at one number of threads."""

    kind: str
    name: str
    units: int | None
    threads: int | None
    ceilings: dict[str, Ceiling] = field(default_factory=dict, compare=False)

    @property
    def title(self) -> str:
        if self.kind != "host":
            return self.name if self.kind == "gpu" else f"{self.name} ({self.kind})"
        if self.threads == 1:
            return f"{self.name}, one core"
        whole = self.threads == self.units
        return f"{self.name}, {'all' if whole else f'{self.threads} of'} {self.units} threads"

    @property
    def slug(self) -> str:
        """For file names; it tells apart two machines with more or fewer of the same cores."""
        suffix = f" of {self.units}" if self.kind == "host" and self.threads == 1 else ""
        return re.sub(r"[^a-z0-9]+", "-", (self.title + suffix).lower()).strip("-")[-120:]

    def ran(self, record: Record) -> bool:
        return device_of(record) == self

    def arithmetic(self, record: Record) -> Ceiling | None:
        """The peak for the record's precision, on the matrix units if it uses them."""
        precision = str(record.get("precision"))
        matrix = self.ceilings.get(f"matrix_{precision}") if record.get("matrix_units") else None
        return matrix or self.ceilings.get(ARITHMETIC_CEILING.get(precision, precision))


def device_of(record: Record) -> Roofs:
    """Where a record ran, as yet without ceilings."""
    device = record["device"]
    return Roofs(device["kind"], device["name"], device.get("units"), device.get("threads"))


def machines(records: Iterable[Record]) -> list[Roofs]:
    """Every device with a measured ceiling: CPUs by rising thread count, then GPUs."""
    found: dict[Roofs, Roofs] = {}
    for record in passed(records):
        measured = record.get("ceiling")
        if not measured or not measured["value"]:
            continue
        name = measured["name"]
        if name == "memory" and record.get("fits_in_cache"):
            continue  # that is the cache's bandwidth
        device = device_of(record)
        ceilings = found.setdefault(device, device).ceilings
        new = Ceiling(name, measured["value"], measured["unit"], record.get("spread") or 0.0)
        best = min if new.unit == "s" else max
        ceilings[name] = best(ceilings.get(name, new), new, key=lambda ceiling: ceiling.value)
    return sorted(found, key=lambda m: (m.kind != "host", m.name, m.units or 0, m.threads or 0))


def roofs_for(record: Record, candidates: Iterable[Roofs]) -> Roofs | None:
    return next((roofs for roofs in candidates if roofs.ran(record)), None)
