"""Runs the user's program, and fills a folder of logs."""

import os
import shutil
import sys
import tempfile
from contextlib import nullcontext
from operator import attrgetter
from pathlib import Path

import msgspec

from offlab.errors import UsageError
from offlab.files import write_text
from offlab.profile import counting, data_findings, launch, log, nsight, pinning
from offlab.profile.same_input import repeatable_input
from offlab.profile.summary import summarise

RUN = "run.json"
REPEAT = "repeat-"  # and its number from 2, for the folder of a further run


class Run(msgspec.Struct):
    """What the processes' logs do not hold."""

    command: list[str]
    folder: str
    offload_setting: str | None = None
    status: int | None = None
    pinned: pinning.Pinning | None = None
    timing_only: bool = False
    wants_counters: bool = False
    no_counters: str | None = None
    pooled: int | None = None  # LIBOMPTARGET_MEMORY_MANAGER_THRESHOLD
    spins: bool = False
    library: str | None = None
    was_counted: bool = False  # the logs themselves are of the run under Nsight Compute
    modules: dict[str, int] = {}  # when each file with constructs was last changed
    failed_repeat: int | None = None  # the status that ended the repeats


def _text(word: str) -> str:
    return os.fsencode(word).decode(errors="replace")


def _save(run: Run, folder: Path) -> None:
    write_text(folder / RUN, msgspec.json.encode(run).decode())


def read_run(folder: Path) -> Run:
    try:
        return msgspec.json.decode((folder / RUN).read_bytes(), type=Run)
    except (FileNotFoundError, NotADirectoryError, msgspec.MsgspecError):
        raise UsageError(f"{folder}: not a folder of logs that `offlab profile` left") from None


def _changed_at(paths: set[str]) -> dict[str, int]:
    return {path: os.stat(path).st_mtime_ns for path in sorted(paths) if os.path.exists(path)}


def _new_run(command: list[str]) -> Run:
    pooled = os.environ.get("LIBOMPTARGET_MEMORY_MANAGER_THRESHOLD", "")
    return Run(
        list(map(_text, command)), _text(os.getcwd()), os.environ.get("OMP_TARGET_OFFLOAD"),
        pooled=int(pooled) if pooled.isdecimal() else None,
        spins=os.environ.get("OFFLAB_SPIN") == "1", library=_text(str(launch.find_library())),
    )  # fmt: skip


def is_timed_run_of(command: list[str], folder: Path) -> bool:
    """Whether these logs are of the same command, and of the same build of the program."""
    if not (folder / RUN).exists():
        return False
    old, call = (
        read_run(folder),
        attrgetter("command", "folder", "offload_setting", "pooled", "spins"),
    )
    unchanged = bool(old.modules) and old.modules == _changed_at(set(old.modules))
    return call(old) == call(_new_run(command)) and unchanged and not old.was_counted


def _first_run(command: list[str], folder: Path, run: Run, prefix: list[str]) -> None:
    _save(run, folder)
    variables = launch.environment(folder, timing_only=run.timing_only, counting=bool(prefix))
    run.status = launch.run([*prefix, *command], variables)
    _save(run, folder)
    logs = log.read(folder)
    run.modules = _changed_at(
        {t.module for each in logs for t in each.tallies.values() if t.module}
    )
    if data_findings.worth_pinning(summarise(logs, run.command, run.status)):
        run.pinned = pinning.measure()


def _counting_prefix(run: Run, folder: Path, timed: Path | None) -> list[str]:
    """For the longest regions in the logs of a timed run, or else for all.

    It is empty if there is nothing to count, or nothing to count it with; `run` then says why.
    """
    run.wants_counters, run.no_counters = True, None
    try:
        names = counting.countable(summarise(log.read(timed), [], 0).regions) if timed else []
        prefix = nsight.prefix(names, folder)
    except nsight.CountersDeniedError as reason:
        run.no_counters = str(reason)
        return []
    print("Counting with Nsight Compute, which replays some launches slowly", file=sys.stderr)
    return prefix


def _counted_run(command: list[str], prefix: list[str]) -> int:
    with tempfile.TemporaryDirectory() as scratch:
        variables = launch.environment(Path(scratch), timing_only=True, counting=True)
        return launch.run([*prefix, *command], variables)


def once(command: list[str], folder: Path, *, timing_only: bool, counters: bool) -> int:
    run = _new_run(command)
    run.timing_only = timing_only
    prefix = _counting_prefix(run, folder, timed=None) if counters else []
    run.was_counted = bool(prefix)
    _first_run(command, folder, run, prefix)
    _save(run, folder)
    return run.status or 0


def add_counters(command: list[str], earlier: Path, folder: Path) -> int | None:
    """Runs it once, to add to a copy of the earlier logs. None if it cannot, and has not run."""
    run = read_run(earlier)
    if not (prefix := _counting_prefix(run, folder, timed=earlier)):
        return None
    shutil.copytree(earlier, folder, dirs_exist_ok=True, ignore=shutil.ignore_patterns("nsight*"))
    _save(run, folder)
    return _counted_run(command, prefix)


def repeatedly(
    command: list[str], folder: Path, repeats: int, *, timing_only: bool, counters: bool
) -> int:
    """Times `repeats` runs, and counts in one more. A run with another status is the last."""
    with repeatable_input() if counters or repeats > 1 else nullcontext(lambda: None) as rewind:
        status = once(command, folder, timing_only=timing_only, counters=False)
        run = read_run(folder)
        for number in range(2, repeats + 1 if status >= 0 else 0):
            rewind()
            logs = folder / f"{REPEAT}{number}"
            logs.mkdir()
            later = launch.run(command, launch.environment(logs, timing_only=timing_only))
            if later != status:
                logs.rename(folder / "failed-repeat")
                run.failed_repeat, status = later, later
                break
        if counters and (status < 0 or run.failed_repeat is not None):
            run.wants_counters, run.no_counters = True, "The program was not run again for them."
        elif counters and (prefix := _counting_prefix(run, folder, timed=folder)):
            rewind()
            _counted_run(command, prefix)
    _save(run, folder)
    return status
