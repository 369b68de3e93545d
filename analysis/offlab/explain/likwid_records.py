"""Records with a `counters` field: measured here, imported, or modelled for want of counters."""

import json
import shutil
from pathlib import Path

from offlab import program, schema
from offlab.errors import MachineError, UsageError
from offlab.explain import likwid_run
from offlab.explain.counters import modelled_regions, observed_regions
from offlab.explain.formulas import CRUNCH_FUNCTIONS
from offlab.explain.likwid_output import Reading, parse
from offlab.program import Program
from offlab.records import SCHEMA, Record


class CountersUnavailableError(Exception):
    """Its message says why, and what to do."""


def embedded_records(text: str) -> list[Record]:
    """The lines that `offbench --json` printed among likwid's."""
    found = []
    for line in text.splitlines():
        try:
            found.append(json.loads(line) if line.startswith("{") else {})
        except ValueError:
            continue
    return [
        record for record in found if "schema" in record and not schema.fault(record, schema.RECORD)
    ]


def counters_field(source: str, regions: list[Record], groups: list[str], raw: list[str]) -> Record:
    return {"counters": {"source": source, "groups": groups, "raw": raw, "regions": regions}}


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
        runs, found = embedded_records(output), parse(output, str(path)).readings
        if runs and runs[0]["status"] != "pass":
            return runs[0]
        if not (runs and found):
            if not readings:
                raise CountersUnavailableError(denial(messages, ran=bool(runs)))
            raw = raw[: groups.index(group) + 1]
            break
        readings += found
        record = runs[0]
    regions = observed_regions(readings, record["params"]["size"])
    counted_groups = list(dict.fromkeys(reading.group for reading in readings))
    return record | counters_field("measured", regions, counted_groups, [p.name for p in raw])


def denial(messages: str, *, ran: bool) -> str:
    said = " ".join(messages.split())[-300:] or "nothing"
    remedy = "Check that the program is the build of `make likwid`. " if ran else ""
    return f"likwid-perfctr counted nothing, and said: “{said}”. {remedy}{likwid_run.what_to_ask()}"


def measure(choice: str, size: int, repeats: int, out: Path) -> Record:
    """Where counters cannot be had, the run is made without them and its counts are modelled."""
    arguments = f"run crunch --variant reference --size {size} --repeats {repeats}".split()
    markers = program.locate(choice) if choice == "likwid" else program.find(choice)
    offbench = markers or program.find("host")
    offbench.call(*arguments, "--dry-run")  # bad arguments must not look like denied counters
    try:
        if not markers:
            raise CountersUnavailableError("There is no marker build; `make likwid` makes it.")
        record = counted(markers, arguments, out, f"crunch-{size}")
    except CountersUnavailableError as reason:
        record = offbench.call(*arguments)[0]
        if record["status"] == "pass":
            record |= counters_field("modelled", modelled_regions(record, str(reason)), [], [])
    if record["status"] == "skipped":
        raise MachineError(record["reason"])
    return record


def unverified_record(cpu: str, size: int | None, regions: list[Record]) -> Record:
    """Stands for a run that offbench did not check, so it carries no time and no rate."""
    is_crunch = any(region["name"] in CRUNCH_FUNCTIONS for region in regions)
    return {
        "schema": SCHEMA,
        "workload": "crunch" if is_crunch else "imported",
        "variant": "imported",
        "params": {"size": size, "steps": 1},
        "data": "resident",
        "status": "skipped",
        "reason": "counters imported from a run that offbench did not check",
        "device": {"kind": "host", "name": cpu},
        "seconds": None,
    }


def only_one(values: set[object], what: str) -> None:
    if len(values) > 1:
        listed = ", ".join(sorted(map(str, values)))
        raise UsageError(f"more than one {what} ({listed}); import them apart")


def imported(paths: list[Path], size: int | None) -> Record:
    """One record from the files of one run's groups."""
    readings, cpus, runs = [], [], []
    for path in paths:
        text = path.read_text(encoding="utf-8-sig", errors="replace")
        output = parse(text, str(path))
        if not output.readings:
            raise UsageError(f"{path}: holds no table or comma-separated output of likwid-perfctr")
        readings += output.readings
        cpus += output.cpus
        runs += embedded_records(text)
    sizes = {run["params"]["size"] for run in runs} | ({size} if size else set())
    only_one(set(cpus), "CPU")
    only_one(sizes, "size")
    if failed := [run for run in runs if run["status"] == "fail"]:
        return failed[0]
    size = next(iter(sizes), None)
    regions = observed_regions(readings, size)
    record = (
        runs[0] if runs else unverified_record(cpus[0] if cpus else "unknown CPU", size, regions)
    )
    groups = list(dict.fromkeys(reading.group for reading in readings))
    return record | counters_field("imported", regions, groups, [path.name for path in paths])
