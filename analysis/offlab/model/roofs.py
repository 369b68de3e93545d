"""The measured ceilings of each device, gathered from `offbench ceilings` records."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from offlab.records import Passed, Record, builds, noise, of_kind
from offlab.records.points import operations_unit
from offlab.records.record import CeilingRun
from offlab.words import slug, with_prefix

# Integers narrower than 32 bits are widened before they are multiplied.
ARITHMETIC_CEILING = {"i8": "i32"}


def roof_label(name: str) -> str:
    return name.replace("matrix_", "tensor-core ")


@dataclass(frozen=True)
class Roof:
    name: str
    value: float
    unit: str
    spread: float = 0.0
    unreliable: bool = False  # fewer threads of the same CPU reached more

    def __str__(self) -> str:
        return with_prefix(self.value, self.unit) + (" (unreliable)" if self.unreliable else "")

    @property
    def label(self) -> str:
        return roof_label(self.name)


@dataclass(frozen=True)
class Roofs:
    """One GPU, or one CPU at one number of threads."""

    kind: str
    name: str
    units: int | None
    threads: int | None
    ceilings: dict[str, Roof] = field(default_factory=dict, compare=False)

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
        return slug(self.title + suffix)[-120:]

    def arithmetic(self, precision: str | None, tensor_cores: bool) -> Roof | None:
        """The peak for that precision, on the tensor cores if they are used and measured."""
        matrix = self.ceilings.get(f"matrix_{precision}") if tensor_cores else None
        return matrix or self.ceilings.get(ARITHMETIC_CEILING.get(str(precision), str(precision)))

    def peak_for(self, record: Passed) -> Roof | None:
        return self.arithmetic(record.arithmetic[0], record.matrix_units)

    def least_times(self, record: Passed) -> dict[Roof, float]:
        """The time that the record's bytes and flops would each take at their roof."""
        work = (
            (self.ceilings.get("memory"), record.bytes),
            (self.peak_for(record), record.arithmetic[1]),
        )
        return {roof: amount / roof.value for roof, amount in work if roof and amount}


def device_of(record: Record) -> Roofs:
    """Where a record ran, as yet without ceilings."""
    device = record.device
    return Roofs(device.kind, device.name, device.units, device.threads)


def _mark_contradicted(roofs: Roofs, devices: Iterable[Roofs]) -> None:
    """More threads can always do what fewer did, so a lower rate shows a busy machine."""
    for fewer in devices:
        same_cpu = replace(fewer, threads=roofs.threads) == roofs
        if same_cpu and (fewer.threads or 0) < (roofs.threads or 0):
            for name, roof in roofs.ceilings.items():
                reached = fewer.ceilings.get(name, roof).value
                if roof.unit != "s" and reached > (1 + noise.TOLERANCE) * roof.value:
                    roofs.ceilings[name] = replace(roof, unreliable=True)


def measured_roofs(records: Iterable[Record]) -> list[Roofs]:
    """Every device with a measured ceiling: CPUs by rising thread count, then GPUs."""
    found: dict[Roofs, Roofs] = {}
    for record in of_kind(CeilingRun, builds.of_records(records).current):
        measured = record.ceiling
        if not measured.value:
            continue
        if measured.name == "memory" and record.fits_in_cache:
            continue  # that is the cache's bandwidth
        device = device_of(record)
        ceilings = found.setdefault(device, device).ceilings
        # A record gives an integer ceiling in flop/s too.
        unit = operations_unit(record) if measured.unit == "flop/s" else measured.unit
        new = Roof(measured.name, measured.value, unit, record.spread or 0.0)
        best = min if new.unit == "s" else max
        ceilings[new.name] = best(ceilings.get(new.name, new), new, key=lambda roof: roof.value)
    for roofs in found:
        _mark_contradicted(roofs, found)
    return sorted(found, key=lambda m: (m.kind != "host", m.name, m.units or 0, m.threads or 0))


def roofs_for(record: Record, candidates: Iterable[Roofs]) -> Roofs | None:
    return next((roofs for roofs in candidates if roofs == device_of(record)), None)
