"""Lower bounds on time, for a machine that the user describes or that was measured."""

from offlab.model.roofs import Roofs
from offlab.records.listing import Cost, Workload

Rates = dict[str, float | None]  # by limit; None where it is not known
UNITS = {"arithmetic": "flop/s", "memory": "B/s", "shared memory": "B/s"}


def measured_rates(roofs: Roofs, workload: Workload) -> Rates:
    peak = roofs.arithmetic(workload.precision, any(v.matrix_units for v in workload.variants))
    found = {"arithmetic": peak, "memory": roofs.ceilings.get("memory")}
    return {limit: roof.value for limit, roof in found.items() if roof}


def least_seconds(cost: Cost, rates: Rates) -> dict[str, float]:
    """The time that each resource needs if the others are free; the run needs the longest."""
    work = zip(UNITS, (cost.flops, cost.bytes, cost.shared_bytes), strict=True)
    return {limit: amount / rate for limit, amount in work if amount and (rate := rates.get(limit))}
