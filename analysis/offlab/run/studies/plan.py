"""Placing a study's sweeps on a machine's devices."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from offlab.errors import UsageError
from offlab.program import Program
from offlab.run.studies import variant_files
from offlab.run.studies.points import Batch, Point, points_of
from offlab.run.studies.study import Study, load
from offlab.run.studies.target import Target
from offlab.words import counted

# None of these changes what the sequential reference does.
NOT_FOR_REFERENCE = ("data", "memory", "block", "threads")


@dataclass(frozen=True)
class Plan:
    study: str
    batches: list[Batch]  # no point is in two of them
    not_run: list[str]  # sentences about the sweeps that this machine cannot serve


def make_all(names: list[str], target: Target) -> list[Plan]:
    """Reads every study before any is run, so that a slip in the last shows at once."""
    plans = [make(load(name, target), target) for name in dict.fromkeys(names)]
    for name, count in Counter(plan.study for plan in plans).items():
        if count > 1:
            raise UsageError(f"{count} studies are named {name!r}, and would share a folder")
    return plans


def make(study: Study, target: Target) -> Plan:
    batches: list[Batch] = []
    seen: set[Point] = set()
    for sweep in study.sweeps:
        for part in _placed(sweep, target.best):
            batches += part.without(seen)
            seen.update(part.points())
    not_run = []
    for kind in sorted({batch.kind for batch in batches} - set(target.programs)):
        count = len(points_of(batch for batch in batches if batch.kind == kind))
        not_run.append(f"{counted(count, f'{kind} point')} not run, as {target.why_not(kind)}")
    served = [
        _for_program(
            batch, study.own.get(batch.workload, target).programs[batch.kind], study.folder
        )
        for batch in batches
        if batch.kind in target.programs
    ]
    if without_mpi := [b for b in served if b.ranks and not target.programs[b.kind].has_mpi]:
        points = counted(len(points_of(without_mpi)))
        not_run.append(f"{points} over ranks not run, as there is no MPI build; run `make mpi`")
    return Plan(study.name, [batch for batch in served if batch not in without_mpi], not_run)


def _for_program(batch: Batch, program: Program, folder: Path) -> Batch:
    if batch.from_file:
        return variant_files.compiled(batch, program, folder)
    if program.library:
        digest = program.workloads[batch.workload].digest
        return replace(batch, digest=digest, library=program.library)
    return replace(batch, digest=program.info.build.digest)


def _placed(sweep: Batch, best: str) -> Iterator[Batch]:
    """The reference goes to the host, wherever the sweep's other variants run."""
    variants = sweep.axes.get("variant", [])
    if "reference" in variants:
        axes = {name: axis for name, axis in sweep.axes.items() if name not in NOT_FOR_REFERENCE}
        yield replace(sweep, kind="host", axes=axes | {"variant": ["reference"]}, ranks=None)
        sweep = replace(
            sweep, axes=sweep.axes | {"variant": [v for v in variants if v != "reference"]}
        )
    yield replace(sweep, kind=best if sweep.kind == "best" else sweep.kind)
