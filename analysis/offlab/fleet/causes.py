"""What a card's telemetry says of why it is slow or wrong."""

from collections.abc import Iterator, Sequence

from offlab.records import Record
from offlab.records.comparison import Outcome
from offlab.words import counted, listed

LOW_CLOCK = 0.97  # of the usual card's
HOT = 10  # degrees over the usual card's


def _below(found: float | None, usual: float | None, share: float = 1) -> bool:
    return bool(found and usual and found < share * usual)


def _of_copies(run: Record, usual_run: Record) -> Iterator[str]:
    own, usual = run.telemetry, usual_run.telemetry
    widest = usual.pcie_width or own.max_pcie_width
    if _below(own.pcie_width, widest):
        yield f"PCIe runs at x{own.pcie_width:g}, not x{widest:g}"
    if _below(own.pcie_generation, usual.pcie_generation):
        yield f"PCIe runs at generation {own.pcie_generation:g}, not {usual.pcie_generation:g}"
    if run.pinned is False and usual_run.pinned:
        yield "the host's memory could not be pinned"


def _of_kernels(run: Record, usual_run: Record) -> Iterator[str]:
    own, usual = run.telemetry, usual_run.telemetry
    if reasons := [reason for reason in own.throttled if reason not in usual.throttled]:
        yield f"throttled ({listed(reasons)})"
    full_power = usual.power_limit_watts or own.default_power_limit_watts
    if _below(own.power_limit_watts, full_power):
        yield f"its power limit is {own.power_limit_watts:g} W, not {full_power:g}"
    if _below(own.sm_mhz, usual.sm_mhz, LOW_CLOCK):
        yield f"its cores run at {own.sm_mhz:g} MHz, not {usual.sm_mhz:g}"
    if _below(own.memory_mhz, usual.memory_mhz, LOW_CLOCK):
        yield f"its memory runs at {own.memory_mhz:g} MHz, not {usual.memory_mhz:g}"
    if own.celsius and usual.celsius and own.celsius >= usual.celsius + HOT:
        yield f"it is at {own.celsius:g} °C, against {usual.celsius:g}"
    if _below(run.device.units, usual_run.device.units):
        yield f"it has {run.device.units} multiprocessors, not {usual_run.device.units}"


def of_slowness(slower: Outcome) -> list[str]:
    """The link is to blame only where data is copied."""
    assert slower.before
    runs = slower.record, slower.before.record
    return [*(_of_copies(*runs) if slower.record.data != "resident" else ()), *_of_kernels(*runs)]


def memory_errors(records: Sequence[Record], kind: str) -> list[str]:
    """`kind` is corrected or uncorrected."""
    count = int(max(getattr(record.telemetry, f"{kind}_errors") or 0 for record in records))
    return [f"{counted(count, f'{kind} memory error')} since the driver started"] if count else []


def memory_damage(records: Sequence[Record]) -> list[str]:
    """What makes a card's results doubtful, though they passed."""
    found = memory_errors(records, "uncorrected")
    if any(record.telemetry.row_remapping_failed for record in records):
        found.append("a bad row of memory that it failed to remap")
    return found
