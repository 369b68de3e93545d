"""Running the gprof build, and reading gprof's flat profile."""

import re
import shutil
import tempfile
from pathlib import Path

from offlab.errors import MachineError, UsageError
from offlab.program import Program, run_tool
from offlab.records import Passed, Record, extended
from offlab.records.record import Profile, Sampled
from offlab.records.selection import group

SAMPLE = re.compile(r"Each sample counts as ([\d.e+-]+) seconds")
# % time, cumulative and self seconds; calls and two times a call, if it was compiled with -pg.
ROW = re.compile(r"\s*[\d.]+\s+[\d.]+\s+([\d.]+)\s+(?:(\d+)\s+[\d.]+\s+[\d.]+\s+)?(\S.*)")


def flat_profile(text: str) -> tuple[float, dict[str, Sampled]]:
    """The seconds that a sample stands for, and each function's own seconds and calls."""
    flat = text.partition("Call graph")[0]
    if not (sample := SAMPLE.search(flat)):
        raise MachineError("gprof printed no flat profile")
    rows = filter(None, map(ROW.fullmatch, flat.splitlines()))
    clones = group(rows, lambda row: row[3].strip().partition(".")[0] or row[3])  # f.constprop.0
    return float(sample[1]), {
        name: Sampled(name, sum(float(r[1]) for r in of), sum(int(r[2] or 0) for r in of) or None)
        for name, of in clones.items()
    }


def profile_field(text: str, names: list[str], runs: int, raw: str) -> Profile | None:
    """Keeps the workload's tasks apart from the harness's functions, which fill, produce and check.

    Of a workload with no tasks only the timed runs are sampled; None if they got no sample.
    """
    sample_seconds, functions = flat_profile(text)
    if missing := [name for name in names if name not in functions]:
        raise MachineError(f"{raw}: gprof did not see {missing[0]}; was it inlined?")
    others = [each for name, each in functions.items() if name not in names and each.seconds]
    if names:
        return Profile(runs, sample_seconds, [functions[name] for name in names], others, raw)
    return Profile(runs, sample_seconds, others, [], raw) if others else None


def find_gprof() -> str:
    if not (gprof := shutil.which("gprof")):
        raise MachineError("gprof is not on PATH; it comes with binutils")
    return gprof


def gprof_text(executable: Path, data: list[Path]) -> str:
    """Several files, as of ranks, are summed."""
    paths = [path.absolute() for path in (executable, *data)]
    report = run_tool([find_gprof(), "--brief", *paths])
    if report.returncode and "missing call-graph" in report.stderr:  # no call was counted
        report = run_tool([find_gprof(), "--brief", "--flat-profile", *paths])
    if report.returncode:
        raise UsageError(f"gprof failed: {report.stderr.strip()}")
    return report.stdout


def profile_point(offbench: Program, arguments: list[object], out: Path) -> Record:
    """One run's record, with `profile` if it passed. gprof's text and gmon.out go to `out`."""
    with tempfile.TemporaryDirectory() as folder:
        record = offbench.call(*arguments, folder=folder)[0]
        if not isinstance(record, Passed):
            return record
        if not Path(folder, "gmon.out").exists():
            raise UsageError(f"{offbench.path} wrote no profile; use the build of `make gprof`")
        raw = out / f"{record.workload}-{record.size}.txt"
        shutil.copyfile(Path(folder, "gmon.out"), raw.with_suffix(".gmon"))
    text = gprof_text(offbench.path, [raw.with_suffix(".gmon")])
    raw.write_text(text, encoding="utf-8")
    names = [function.name for function in record.functions]
    runs = len(record.samples) + bool(names)  # tasks are sampled in the checked run too
    return extended(record, profile=profile_field(text, names, runs, raw.name))
