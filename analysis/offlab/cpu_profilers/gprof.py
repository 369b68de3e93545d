"""Running the gprof build, and reading gprof's flat profile."""

import re
import shutil
import struct
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from offlab.errors import MachineError, UsageError
from offlab.program import Program, run_tool
from offlab.records import Passed, Record, extended
from offlab.records.record import Profile, Sampled
from offlab.records.selection import group
from offlab.records.storage import read_file, record_files

SAMPLE = re.compile(r"Each sample counts as ([\d.e+-]+) seconds")
# % time, cumulative and self seconds; calls and two times a call, if it was compiled with -pg.
ROW = re.compile(r"\s*[\d.]+\s+[\d.]+\s+([\d.]+)\s+(?:(\d+)\s+[\d.]+\s+[\d.]+\s+)?(\S.*)")
# The file's mark and version, spare bytes, the histogram's tag, and the addresses that it covers.
GMON_START = struct.Struct("=4s16xBQQ")
COPYING_SECONDS = 2  # by which a program may be newer than the data that was copied with it


class Symbol(NamedTuple):
    address: int | None  # None if a shared library has it
    is_code: bool
    name: str


def flat_profile(text: str) -> tuple[float, dict[str, Sampled]]:
    """The seconds that a sample stands for, and each function's own seconds and calls."""
    flat = text.partition("Call graph")[0]
    if not (sample := SAMPLE.search(flat)):
        raise MachineError("gprof printed no flat profile")
    rows = filter(None, map(ROW.fullmatch, flat.splitlines()))
    parts = group(rows, lambda row: row[3].strip())
    return float(sample[1]), {
        name: Sampled(name, sum(float(r[1]) for r in of), sum(int(r[2] or 0) for r in of) or None)
        for name, of in parts.items()
    }


def profile_field(text: str, names: list[str], runs: int, raw: str) -> Profile | None:
    """Keeps the workload's tasks apart from any other function that was sampled.

    Of a workload with no tasks only the timed runs are sampled; None if they got no sample.
    """
    sample_seconds, functions = flat_profile(text)
    if missing := [name for name in names if name not in functions]:
        raise MachineError(f"{raw}: gprof did not see {missing[0]}; was it inlined?")
    others = [each for name, each in functions.items() if name not in names and each.seconds]
    if names:
        return Profile(runs, sample_seconds, [functions[name] for name in names], others, raw)
    return Profile(runs, sample_seconds, others, [], raw) if others else None


def find_tool(name: str) -> str:
    if not (path := shutil.which(name)):
        raise MachineError(f"{name} is not on PATH; it comes with binutils")
    return path


def symbols_of(executable: Path) -> list[Symbol]:
    listing = run_tool([find_tool("nm"), "--synthetic", executable.absolute()])
    rows = re.findall(r"^([0-9a-f]*) +(\S) (.+)$", listing.stdout, re.MULTILINE)
    symbols = [Symbol(int(at, 16) if at else None, kind in "TtW", name) for at, kind, name in rows]
    if not any(symbol.is_code and "@" not in symbol.name for symbol in symbols):
        raise UsageError(f"{executable}: not a program with symbols; was it stripped?")
    return symbols


def uses_shared_libraries(symbols: list[Symbol]) -> bool:
    return any(symbol.address is None and "@" in symbol.name for symbol in symbols)


def require_same_build(executable: Path, symbols: list[Symbol], data: Path) -> None:
    """gprof itself would give the samples to whichever functions are at their addresses now."""
    with data.open("rb") as file:
        start = file.read(GMON_START.size).ljust(GMON_START.size)
    mark, tag, _, sampled_end = GMON_START.unpack(start)
    if mark != b"gmon":
        raise UsageError(f"{data}: not a gmon.out")
    code_end = next((symbol.address for symbol in symbols if symbol.name == "etext"), None)
    if tag == 0 and code_end and not 0 <= sampled_end - code_end < 4:  # it is rounded up
        raise UsageError(f"{data}: written by another build than {executable}; run this one")
    if executable.stat().st_mtime > data.stat().st_mtime + COPYING_SECONDS:
        raise UsageError(
            f"{executable} is newer than {data}, so it may be another build. Run it again; or, if "
            f"it was only copied, touch {data}"
        )


def symbol_table(symbols: list[Symbol]) -> str:
    """Names each part that a compiler split off, such as f._omp_fn.0 or f.cold, as its function.

    Left to itself, gprof skips those names, and gives their time to the function before them.
    """
    code = [each for each in symbols if each.is_code and each.address is not None]
    named = [(each.address, each.name.lstrip(".").partition(".")[0]) for each in code]
    return "".join(f"{at:x} T {name}\n" for at, name in named if name and name[0] != "$")


def gprof_text(executable: Path, symbols: list[Symbol], data: list[Path]) -> str:
    """Several files, as of ranks, are summed."""
    with tempfile.NamedTemporaryFile("w") as table:
        print(symbol_table(symbols), end="", file=table, flush=True)
        command = [find_tool("gprof"), "--brief", f"--external-symbol-table={table.name}"]
        command += [str(path.absolute()) for path in (executable, *data)]
        report = run_tool(command)
        if report.returncode and "missing call-graph" in report.stderr:  # no call was counted
            report = run_tool([*command, "--flat-profile"])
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
    text = gprof_text(offbench.path, symbols_of(offbench.path), [raw.with_suffix(".gmon")])
    raw.write_text(text, encoding="utf-8")
    return _with_profile(record, text, raw.name)


def _with_profile(record: Passed, text: str, raw: str) -> Record:
    names = [function.name for function in record.functions]
    runs = len(record.samples) + bool(names)  # tasks are sampled in the checked run too
    return extended(record, profile=profile_field(text, names, runs, raw))


def read_stored(paths: Sequence[Path]) -> Iterator[Record]:
    """jobs/gprof.sbatch needs no Python, so it leaves gprof's text beside plain records."""
    for file in record_files(paths):
        for record in read_file(file, keep_text=True):
            raw = file.with_name(f"gprof-{record.size}.txt")
            if isinstance(record, Passed) and not record.profile and raw.is_file():
                yield _with_profile(record, raw.read_text("utf-8", "replace"), raw.name)
            else:
                yield record
