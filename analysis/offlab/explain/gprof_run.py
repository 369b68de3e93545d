"""Running the gprof build, and reading gprof's flat profile."""

import json
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from offlab.errors import MachineError, UsageError
from offlab.program import Program, child_environment
from offlab.records import Record

SAMPLE = re.compile(r"Each sample counts as ([\d.e+-]+) seconds")
# % time, cumulative and self seconds; calls and two times a call, if it was compiled with -pg.
ROW = re.compile(r"\s*[\d.]+\s+[\d.]+\s+([\d.]+)\s+(?:(\d+)\s+[\d.]+\s+[\d.]+\s+)?(\S.*)")


def flat_profile(text: str) -> tuple[float, dict[str, Record]]:
    """The seconds that a sample stands for, and each function's own `seconds` and `calls`."""
    flat = text.partition("Call graph")[0]
    if not (sample := SAMPLE.search(flat)):
        raise MachineError("gprof printed no flat profile")
    functions: dict[str, Record] = {}
    for row in filter(None, map(ROW.fullmatch, flat.splitlines())):
        name = row[3].strip().partition(".")[0] or row[3]  # gcc's clones end in .constprop.0
        entry = functions.setdefault(name, {"name": name, "seconds": 0.0, "calls": None})
        entry["seconds"] += float(row[1])
        if row[2]:
            entry["calls"] = (entry["calls"] or 0) + int(row[2])
    return float(sample[1]), functions


def profile_field(text: str, names: list[str], runs: int, raw: str) -> Record:
    """Keeps the workload's functions apart from the harness's, which fill, produce and check."""
    sample_seconds, functions = flat_profile(text)
    if missing := [name for name in names if name not in functions]:
        raise MachineError(f"{raw}: gprof did not see {missing[0]}; was it inlined?")
    return {
        "runs": runs,
        "sample_seconds": sample_seconds,
        "functions": [functions[name] for name in names],
        "harness": [f for name, f in functions.items() if name not in names and f["seconds"]],
        "raw": raw,
    }


def find_gprof() -> str:
    if not (gprof := shutil.which("gprof")):
        raise MachineError("gprof is not on PATH; it comes with binutils")
    return gprof


def run_in(folder: str, command: list[str]) -> subprocess.CompletedProcess[str]:
    environment = child_environment()
    environment.pop("GMON_OUT_PREFIX", None)  # it would send the profile elsewhere
    return subprocess.run(
        command,
        cwd=folder,
        env=environment,
        capture_output=True,
        text=True,
        check=False,
    )


def profile_point(offbench: Program, params: Record, repeats: int, out: Path) -> Record:
    """One run's record, with `profile` if it passed. gprof's text and gmon.out go to `out`."""
    size = params["size"]
    arguments = (
        f"run crunch --variant reference --size {size} --panel-rows {params['panel-rows']} "
        f"--repeats {repeats} --json"
    )
    with tempfile.TemporaryDirectory() as folder:
        run = run_in(folder, [str(offbench.path), *arguments.split()])
        if not run.stdout:
            error = UsageError if run.returncode == 2 else MachineError
            raise error(run.stderr.strip() or f"offbench ended with status {run.returncode}")
        record: Record = json.loads(run.stdout)
        if record["status"] != "pass":
            return record
        if not Path(folder, "gmon.out").exists():
            raise UsageError(f"{offbench.path} wrote no profile; use the build of `make gprof`")
        report = run_in(folder, [find_gprof(), "--brief", str(offbench.path), "gmon.out"])
        shutil.copyfile(Path(folder, "gmon.out"), out / f"crunch-{size}.gmon")
    if report.returncode:
        raise MachineError(f"gprof failed: {report.stderr.strip()}")
    raw = out / f"crunch-{size}.txt"
    raw.write_text(report.stdout, encoding="utf-8")
    names = [function["name"] for function in record["functions"]]
    return record | {"profile": profile_field(report.stdout, names, repeats + 1, raw.name)}
