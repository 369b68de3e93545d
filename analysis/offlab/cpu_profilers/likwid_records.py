"""Records with a `counters` field: measured here, imported, or modelled for want of counters."""

import json
import shutil
from collections.abc import Set
from contextlib import suppress
from pathlib import Path

from offlab import program
from offlab.cpu_profilers import likwid_output, likwid_run
from offlab.cpu_profilers.likwid_counts import counts, observed_regions
from offlab.cpu_profilers.likwid_output import Reading
from offlab.errors import MachineError, UsageError, warn
from offlab.model.formulas import fit
from offlab.program import Program
from offlab.records import Passed, Record, extended, parse, passed
from offlab.records.listing import Cost, Workload
from offlab.records.record import SCHEMA, Counters, Counts, Function, Region


class CountersUnavailableError(Exception):
    """Its message says why, and what to do."""


def embedded_records(text: str) -> list[Record]:
    """The lines that `offbench --json` printed among likwid's."""
    found = []
    for line in text.splitlines():
        with suppress(UsageError):
            found.append(parse(line))
    return found


def regions_of(run: Passed) -> dict[str, Function | Passed]:
    """A workload without tasks is one region."""
    return {function.name: function for function in run.functions} or {run.workload: run}


def models_of(run: Passed) -> dict[str, Counts]:
    return {name: counts(part.flops, part.bytes) for name, part in regions_of(run).items()}


def listed_models(offbench: Program, workload: Workload, size: int | None) -> dict[str, Counts]:
    """Without a size only the intensity is known, as its limit for large N."""

    def costs_at(n: int) -> list[Cost]:
        return offbench.listing(workload.name, {"size": n}).costs

    if size:
        return {cost.name: counts(cost.flops, cost.bytes) for cost in costs_at(size)}
    limits = {name: found.get("limit") for name, found in fit(workload, costs_at).items()}
    return {name: Counts(intensity=float(x)) for name, x in limits.items() if x and x.is_finite}


def with_counters(
    record: Record, source: str, readings: list[Reading], models: dict[str, Counts], raw: list[Path]
) -> Record:
    groups = list(dict.fromkeys(reading.group for reading in readings))
    regions = observed_regions(readings, models)
    return extended(record, counters=Counters(source, groups, regions, [path.name for path in raw]))


def counted(offbench: Program, arguments: list[str], out: Path, stem: str) -> Record:
    if not shutil.which(likwid_run.PERFCTR):
        raise CountersUnavailableError(
            "likwid-perfctr is not on PATH. Load its module, or ask the administrator for likwid."
        )
    groups = likwid_run.choose_groups(likwid_run.available_groups())
    if not groups:
        raise CountersUnavailableError(
            "This likwid has no flop or memory group for this CPU. Ask the administrator for a "
            "newer one."
        )
    readings: list[Reading] = []
    raw = [out / f"{stem}-{group}.txt" for group in groups]
    for group, path in zip(groups, raw, strict=True):
        output, messages = likwid_run.run_group(offbench, group, arguments)
        path.write_text(output + messages, encoding="utf-8")
        runs, found = embedded_records(output), likwid_output.parse(output, str(path)).readings
        if runs and not passed(runs):
            return runs[0]
        if not (runs and found):
            # Memory counters are often denied alone, but half of the flops would be a wrong count.
            if not readings or group.startswith("FLOPS"):
                raise CountersUnavailableError(denial(messages, ran=bool(runs)))
            continue
        readings += found
        record = passed(runs)[0]
    return with_counters(record, "measured", readings, models_of(record), raw)


def denial(messages: str, *, ran: bool) -> str:
    said = " ".join(messages.split())[-300:] or "nothing"
    remedy = "Check that the program is the build of `make likwid`. " if ran else ""
    return f"likwid-perfctr counted nothing, and said: “{said}”. {remedy}{likwid_run.what_to_ask()}"


def measure(choice: str, arguments: list[str], out: Path) -> Record:
    """Where counters cannot be had, the run is made without them and its counts are modelled."""
    markers = program.locate(choice) if choice == "likwid" else program.find(choice)
    offbench = markers or program.find("host")
    # Bad arguments must not look like denied counters.
    planned, *more = offbench.call(*arguments, "--dry-run")
    if more:
        raise UsageError("likwid counts one point at a time; give each option one value")
    try:
        if not markers:
            raise CountersUnavailableError("There is no marker build; `make likwid` makes it.")
        record = counted(markers, arguments, out, f"{planned.workload}-{planned.size}")
    except CountersUnavailableError as reason:
        record = offbench.call(*arguments)[0]
        if isinstance(record, Passed):
            models = models_of(record)
            regions = [
                Region(name=name, seconds=part.seconds, unavailable=str(reason), model=models[name])
                for name, part in regions_of(record).items()
            ]
            record = extended(record, counters=Counters("modelled", [], regions))
    if record.status == "skipped":
        raise MachineError(record.reason)
    return record


def unverified_record(workload: str, cpu: str, size: int | None) -> Record:
    """Stands for a run that offbench did not check, so it carries no time and no rate."""
    fields = {
        "schema": SCHEMA,
        "workload": workload,
        "variant": "imported",
        "params": {"size": size, "steps": 1},
        "data": "resident",
        "status": "skipped",
        "reason": "counters imported from a run that offbench did not check",
        "device": {"kind": "host", "name": cpu},
        "seconds": None,
    }
    return parse(json.dumps(fields))


def only_one(values: Set[object], what: str) -> None:
    if len(values) > 1:
        listed = ", ".join(sorted(map(str, values)))
        raise UsageError(f"more than one {what} ({listed}); import them apart")


def imported(paths: list[Path], size: int | None, offbench: Program | None) -> Record:
    """One record from the files of one run's groups. `offbench` has the model if they do not."""
    readings, cpus, runs = [], [], []
    for path in paths:
        text = path.read_text(encoding="utf-8-sig", errors="replace")
        output = likwid_output.parse(text, str(path))
        if not output.readings:
            raise UsageError(f"{path}: holds no table or comma-separated output of likwid-perfctr")
        readings += output.readings
        cpus += output.cpus
        runs += embedded_records(text)
    sizes = {run.size for run in runs} | ({size} if size else set())
    only_one(set(cpus), "CPU")
    only_one(sizes, "size")
    only_one({f"{run.workload} {run.variant}" for run in runs}, "variant")
    if failed := [run for run in runs if run.status == "fail"]:
        return failed[0]
    if verified := passed(runs):
        return with_counters(verified[0], "imported", readings, models_of(verified[0]), paths)
    size, name, models = next(iter(sizes), None), "imported", {}
    if not offbench:
        warn("the files hold no record and there is no offbench to ask, so nothing is modelled")
    for workload in offbench.workloads.values() if offbench else ():
        if offbench and {task.name for task in workload.tasks} & {r.region for r in readings}:
            name, models = workload.name, listed_models(offbench, workload, size)
    record = runs[0] if runs else unverified_record(name, cpus[0] if cpus else "unknown CPU", size)
    return with_counters(record, "imported", readings, models, paths)
