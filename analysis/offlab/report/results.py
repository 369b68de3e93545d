"""All the records of a report, sorted into their uses."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from offlab import records
from offlab.errors import UsageError
from offlab.model.placement import Placement, place
from offlab.model.roofs import Roofs, measured_roofs, roofs_for
from offlab.records import Passed, Record, builds
from offlab.records.machines import Machine, machine_of, owners, with_names
from offlab.records.peer_rows import peer
from offlab.records.points import Case, Point, operations_unit, to_point
from offlab.records.record import CpuProfile, KernelProfile, PeerRun, Run
from offlab.records.selection import group, on_its_machine, studied, typical
from offlab.records.storage import read_file, record_files
from offlab.words import data_text, value_text

MOST_CASES = 4


def is_covered(record: Passed, roofs: Roofs) -> bool:
    """With one of its two roofs unmeasured, a point's share of the other could mislead."""
    if record.flops is None or record.bytes is None:
        return False
    return len(roofs.least_times(record)) == max(1, bool(record.flops) + bool(record.bytes))


@dataclass(eq=False)
class Results:
    records: list[Record]  # the current ones, failed and skipped too
    passed: dict[Machine, list[Passed]]
    points: list[Point]  # one record of each
    peers: list[Point]
    profiles: list[Point]
    explained: list[Point]  # with their kernels' measurements
    in_pieces: list[Point]  # pipelined, or spread over ranks
    outdated: str  # a note on the records from before a rebuild
    from_files: list[Record]  # of users' variants, which say nothing of the machine or the workload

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
                usual = len(self.cases[ranked[MOST_CASES]])
                cases = [c for c in ranked[:MOST_CASES] if len(self.cases[c]) > usual] or ranked[:1]
            chosen += cases
        return {case: self.cases[case] for case in chosen}

    @cached_property
    def roofs(self) -> dict[Machine, list[Roofs]]:
        return {machine: measured_roofs(found) for machine, found in self.passed.items()}

    @cached_property
    def task_graphs(self) -> dict[Machine, list[Point]]:
        return group((p for p in self.points if p.record.functions), lambda point: point.machine)

    def placement(self, point: Point) -> Placement | None:
        roofs = roofs_for(point.record, self.roofs[point.machine])
        return place(point.record, roofs) if roofs and is_covered(point.record, roofs) else None

    def on(self, machine: Machine) -> str:
        """For sentences, which name the machine only when there are several."""
        return f" on {machine.name}" if len(self.passed) > 1 else ""

    def form(self, case: Case) -> list[str]:
        """The options that tell a case from the others of its workload."""
        varied = [(k, v) for k, v in case.options if k in self.varied[case.workload]]
        if len(varied) == 1 and str(varied[0][1])[:1].isalpha():
            return [str(varied[0][1])]
        return [f"{name.replace('-', ' ')} {value_text(value)}" for name, value in varied]

    def name(self, case: Case) -> str:
        """Such as 'matmul f32'."""
        named = f"{case.workload} {', '.join(self.form(case))}".strip()
        return ", ".join([named, *data_text(case.loaded)])

    def brief(self, case: Case) -> str:
        """With no options, where its workload has no other form on show."""
        forms = {self.name(each) for each in self.featured if each.workload == case.workload}
        return self.name(case) if len(forms) > 1 or case.loaded else case.workload

    def title(self, case: Case) -> str:
        return case.with_steps(self.name(case))


def _as_asked(point: Point) -> None:
    """An option that offbench changed to make a size fit does not make it another problem."""
    if asked := point.record.asked:
        options = tuple((name, asked.get(name, value)) for name, value in point.case.options)
        point.case = point.case._replace(options=options)


def quote_as_offbench_does(points: list[Point]) -> None:
    """One workload's rates, in flop/s or B/s if it says so and its variants do equal work.

    The records' own `rate` cannot serve: older ones, which may stand beside these, have none.
    """
    units = {point.record.rate_unit for point in points}
    if not (in_bytes := "B/s" in units) and not units & {"flop/s", "op/s"}:
        return
    amounts = [(p.record.bytes if in_bytes else p.record.flops) or 0 for p in points]
    problems = [(point.case, point.size) for point in points]
    if all(amounts) and len(set(zip(problems, amounts, strict=True))) == len(set(problems)):
        for point, amount in zip(points, amounts, strict=True):
            point.work, point.unit = amount, "B/s" if in_bytes else operations_unit(point.record)


def _by_machine(folders: Iterable[list[Record]]) -> dict[Machine, list[Passed]]:
    # A study labels its records with their machine, which tells apart two nodes in one folder.
    batches = (
        batch
        for found in folders
        for batch in group(records.passed(found), lambda r: r.machine).values()
    )
    sorted_out = [group(batch, machine_of) for batch in batches]
    anywhere = {each for batch in sorted_out for each in batch}
    owned: dict[Machine, list[Passed]] = defaultdict(list)
    for batch in sorted_out:
        for each, found in batch.items():
            for owner in owners(each, set(batch), anywhere):
                owned[owner] += found
    return {machine: owned[each] for each, machine in with_names(owned).items()}


def of_folders(folders: list[list[Record]]) -> Results:
    """A CPU's records join the card whose records lie in the same folder."""
    current, outdated = builds.of_records(record for found in folders for record in found)
    from_files = [record for record in current if record.from_file and not record.kernels]
    current = [record for record in current if not record.from_file or record.kernels]
    kept = set(map(id, current))
    passed = _by_machine([record for record in found if id(record) in kept] for found in folders)
    points = [to_point(r, machine) for machine, found in passed.items() for r in found if r.seconds]
    for point in points:
        _as_asked(point)
    for members in group(points, lambda point: point.case.workload).values():
        quote_as_offbench_does(members)

    def of_kind(kind: type[Passed]) -> list[Point]:
        return [point for point in points if isinstance(point.record, kind)]

    runs = typical(of_kind(Run), on_its_machine)
    return Results(
        current,
        passed,
        points=[point for point in runs if not point.record.in_pieces],
        peers=typical(of_kind(PeerRun), lambda p: (p.machine, p.place, peer(p).row)),
        profiles=typical(of_kind(CpuProfile), on_its_machine),
        explained=typical(of_kind(KernelProfile), on_its_machine),
        in_pieces=[point for point in runs if point.record.in_pieces],
        outdated=outdated,
        from_files=from_files,
    )


@records.in_bulk()
def load(paths: Sequence[Path]) -> Results:
    folders: dict[Path, list[Record]] = defaultdict(list)
    for file in record_files(paths):
        folders[file.parent] += read_file(file)
    if not any(folders.values()):
        raise UsageError(f"no records in {', '.join(map(str, paths))}")
    return of_folders(list(folders.values()))
