"""All the records of a report, sorted into their uses."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from offlab import records
from offlab.errors import UsageError
from offlab.explain.roofs import Placement, Roofs, least_times, machines, place, roofs_for
from offlab.records import Record
from offlab.reporting.machines import Hardware, Machine, hardware_of, name_machines, owners
from offlab.reporting.points import (
    Case,
    Point,
    group,
    identity,
    is_profile,
    newest,
    studied,
    to_point,
)
from offlab.reporting.words import counted, option_text

MOST_CASES = 4


def has_cost(record: Record) -> bool:
    """Whether it has what `offlab.explain` counts on."""
    params = record["params"]
    needed = (record.get("flops"), record.get("bytes"), params.get("size"), params.get("steps"))
    return None not in needed


def is_covered(record: Record, roofs: Roofs) -> bool:
    """With one of its two roofs unmeasured, a point's share of the other could mislead."""
    if not has_cost(record):
        return False
    return len(least_times(record, roofs)) == max(1, bool(record["flops"]) + bool(record["bytes"]))


def has_timeline(point: Point) -> bool:
    functions = point.record.get("functions") or []
    stamped = all(each.get("start") is not None and each.get("end") for each in functions)
    return bool(functions) and stamped and has_cost(point.record)


@dataclass
class Results:
    records: list[Record]  # all of them, failed and skipped too
    passed: dict[Machine, list[Record]]
    points: list[Point] = field(default_factory=list)  # the newest record of each
    peers: list[Point] = field(default_factory=list)
    profiles: list[Point] = field(default_factory=list)

    @property
    def machines(self) -> list[Machine]:
        return list(self.passed)

    @cached_property
    def cases(self) -> dict[Case, list[Point]]:
        """By workload, then in the order measured."""
        by_case = group(self.points, lambda point: point.case)
        return {case: by_case[case] for case in sorted(by_case, key=lambda case: case.workload)}

    @cached_property
    def varied(self) -> dict[str, set[str]]:
        """For each workload, the options that were given more than one value."""
        values = defaultdict(set)
        for case in self.cases:
            for name, value in case.options:
                values[case.workload, name].add(value)
        varied = defaultdict(set)
        for (workload, name), found in values.items():
            if len(found) > 1:
                varied[workload].add(name)
        return varied

    @cached_property
    def workloads(self) -> dict[str, list[Case]]:
        return group(self.cases, lambda case: case.workload)

    @cached_property
    def featured(self) -> dict[Case, list[Point]]:
        """The cases that get findings and figures: of many, those that were studied most."""
        chosen = []
        for cases in self.workloads.values():
            cases = [case for case in cases if studied(self.cases[case])] or cases
            if len(cases) > MOST_CASES:
                ranked = sorted(cases, key=lambda case: -len(self.cases[case]))
                usual = len(self.cases[ranked[len(ranked) // 2]])
                cases = [c for c in ranked[:MOST_CASES] if len(self.cases[c]) > usual] or ranked[:1]
            chosen += cases
        return {case: self.cases[case] for case in chosen}

    @cached_property
    def roofs(self) -> dict[Machine, list[Roofs]]:
        return {machine: machines(found) for machine, found in self.passed.items()}

    @cached_property
    def task_graphs(self) -> dict[Machine, list[Record]]:
        """The runs that stamped each function's start and end."""
        graphs = group(filter(has_timeline, self.points), lambda point: point.machine)
        return {machine: [point.record for point in found] for machine, found in graphs.items()}

    def placement(self, point: Point) -> Placement | None:
        roofs = roofs_for(point.record, self.roofs[point.machine])
        return place(point.record, roofs) if roofs and is_covered(point.record, roofs) else None

    def on(self, machine: Machine) -> str:
        """For sentences, which name the machine only when there are several."""
        return f" on {machine.name}" * (len(self.passed) > 1)

    def settings(self, case: Case) -> list[str]:
        """What tells a case from the others of its workload."""
        words = [option_text(*o) for o in case.options if o[0] in self.varied[case.workload]]
        return words + [counted(case.steps, "step")] * (case.steps > 1)

    def title(self, case: Case) -> str:
        return ", ".join([case.workload, *self.settings(case)])


def _by_machine(folders: dict[Path, list[Record]]) -> dict[Machine, list[Record]]:
    # A study labels its records with their machine, which tells apart two nodes in one folder.
    batches = (
        batch
        for found in folders.values()
        for batch in group(records.passed(found), lambda r: str(r.get("machine"))).values()
    )
    sorted_out = [group(batch, hardware_of) for batch in batches]
    anywhere = {hardware for batch in sorted_out for hardware in batch}
    owned: dict[Hardware, list[Record]] = defaultdict(list)
    for batch in sorted_out:
        for hardware, found in batch.items():
            for owner in owners(hardware, set(batch), anywhere):
                owned[owner] += found
    return {machine: owned[hardware] for hardware, machine in name_machines(owned).items()}


def _timed(passed: dict[Machine, list[Record]]) -> Iterable[Point]:
    for machine, found in passed.items():
        for record in found:
            if record["seconds"] > 0:
                yield to_point(record, machine)


@records.in_bulk()
def load(paths: Sequence[Path]) -> Results:
    folders: dict[Path, list[Record]] = defaultdict(list)
    for file in records.record_files(paths):
        folders[file.parent] += records.read_file(file)
    everything = [record for found in folders.values() for record in found]
    if not everything:
        raise UsageError(f"no records in {', '.join(map(str, paths))}")
    results = Results(everything, _by_machine(folders))
    kinds = group(_timed(results.passed), lambda point: is_profile(point.record))
    results.profiles = newest((p for p in kinds.get(True, []) if p.record.get("profile")), identity)
    results.points = newest(
        (p for p in kinds.get(False, []) if not p.record.get("ceiling")), identity
    )
    results.peers = newest(
        (point for point in kinds.get(False, []) if point.record.get("peer")),
        lambda point: (point.machine, point.place, point.record["peer"]["row"]),
    )
    return results
