"""Whether the predicted bank conflicts show in the times."""

from statistics import median

from offlab.records.points import GPU
from offlab.records.selection import at_shared_size, fastest_by, group, resident
from offlab.report.findings import NOTABLE_FACTOR, Finding
from offlab.report.results import Results
from offlab.report.tables import Entry, side_by_side
from offlab.words import quantity, times


def _name(degree: tuple[float, ...]) -> str:
    return " and ".join(f"{each:g}-way" for each in degree if each > 1) or "none"


def bank_conflicts(results: Results) -> Finding | None:
    entries: list[Entry] = []
    sentences, costs = [], []
    predicted = (
        p for p in resident(results.points) if p.place == GPU and p.record.conflict_degrees
    )
    for workload, points in group(predicted, lambda point: point.case.workload).items():
        forms = fastest_by(at_shared_size(points, lambda p: p.case), lambda p: (p.machine, p.case))
        for machine, members in group(forms.values(), lambda point: point.machine).items():
            by_degree = sorted(group(members, lambda p: p.record.conflict_degrees).items())
            if len(by_degree) < 2:
                continue
            rates = [median(point.rate for point in found) for _, found in by_degree]
            for (degree, found), rate in zip(by_degree, rates, strict=True):
                cells = [str(len(found)), quantity(rate, found[0].unit), times(rates[0] / rate)]
                entries.append(((workload, _name(degree)), machine, cells))
            costs.append(rates[0] / rates[-1])
            sentences.append(
                f"In {workload}{results.on(machine)}, the worst predicted conflicts "
                f"({_name(by_degree[-1][0])}) take {times(rates[0] / rates[-1])} the time of "
                f"the fewest ({_name(by_degree[0][0])})."
            )
    if not entries:
        return None
    return Finding(
        "Bank conflicts",
        sentences[0],
        "The forms, grouped by the conflicts predicted from their addresses, with each group's "
        "median. The workload's section lists every form.",
        side_by_side(["workload", "conflicts"], ["forms", "rate", "relative time"], entries),
        matters=costs[0] >= NOTABLE_FACTOR,
    )
