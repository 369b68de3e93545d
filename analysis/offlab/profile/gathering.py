"""A folder of logs: filling it from a run, and making a profile of what it holds."""

import os
from contextlib import nullcontext
from pathlib import Path

import msgspec

from offlab.errors import UsageError
from offlab.files import write_text
from offlab.model import evidence
from offlab.model.roofs import Roofs
from offlab.profile import data_findings, findings, launch, log, notes, nsight, pinning
from offlab.profile.log import Log
from offlab.profile.schema import Profile, Roofline
from offlab.profile.second_run import repeatable_input
from offlab.profile.summary import summarise
from offlab.records.kernels import Kernel

RUN = "run.json"
MOST_COUNTED = 12  # regions, since each is replayed for a dozen passes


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


def _text(word: str) -> str:
    return os.fsencode(word).decode(errors="replace")


def _save(run: Run, folder: Path) -> None:
    write_text(folder / RUN, msgspec.json.encode(run).decode())


def countable(regions: list[Kernel]) -> list[str]:
    """The names of the longest that ran on an NVIDIA card."""
    names = [each.name for each in regions if each.name and each.mode and not each.on_host]
    if not names:
        raise nsight.CountersDeniedError("No region ran on an NVIDIA card.")
    return names[:MOST_COUNTED]


def gather(command: list[str], folder: Path, *, counters: bool, timing_only: bool) -> int:
    """Runs the program, and for counters a second time. Returns its first status."""
    run = Run(list(map(_text, command)), _text(os.getcwd()), os.environ.get("OMP_TARGET_OFFLOAD"))
    _save(run, folder)
    run.timing_only, run.wants_counters = timing_only, counters
    with repeatable_input() if counters else nullcontext() as same_input:
        run.status = launch.run(command, launch.environment(folder, timing_only=timing_only))
        _save(run, folder)
        profile = summarise(log.read(folder), run.command, run.status)
        if data_findings.worth_pinning(profile):
            run.pinned = pinning.measure()
        try:
            if same_input and run.status < 0:
                raise nsight.CountersDeniedError("The program was not run again for them.")
            if same_input:
                nsight.run(command, countable(profile.regions), folder, same_input())
        except nsight.CountersDeniedError as reason:
            run.no_counters = str(reason)
    _save(run, folder)
    return run.status


def read_run(folder: Path) -> Run:
    try:
        return msgspec.json.decode((folder / RUN).read_bytes(), type=Run)
    except (FileNotFoundError, NotADirectoryError, msgspec.MsgspecError):
        raise UsageError(f"{folder}: not a folder of logs that `offlab profile` left") from None


def measured(folder: Path, logs: list[Log]) -> Profile:
    """With its counters, but as yet no roofs and no findings."""
    run = read_run(folder)
    profile = summarise(logs, run.command, run.status)
    profile.notes = notes.notes(profile, logs, folder)
    if run.timing_only:
        profile.notes.append("With --timing-only, copies that repeat are not found.")
    if run.wants_counters and logs:
        try:
            if run.no_counters:
                raise nsight.CountersDeniedError(run.no_counters)
            counted = nsight.read(folder)
            for region in profile.regions:
                region.counters = None if region.on_host else counted.get(region.name or "")
        except nsight.CountersDeniedError as reason:
            profile.notes.append(f"There are no counters. {reason}")
    return profile


def place_under_roofs(profile: Profile, roofs: Roofs) -> None:
    wanted = "memory", *nsight.FLOPS
    profile.ceilings = {name: roof.value for name, roof in roofs.ceilings.items() if name in wanted}
    for index, region in enumerate(profile.regions):
        counters = region.counters
        if counters and (placed := evidence.under_roof(region, roofs)):
            flops, seconds = sum(counters.flops.values()), counters.seconds
            profile.roofline.append(
                Roofline(index, flops / seconds, counters.bytes / seconds, *placed)
            )


def add_findings(profile: Profile, folder: Path, logs: list[Log]) -> None:
    run = read_run(folder)
    profile.findings = findings.find(
        profile, notes.why_on_host(logs, run.offload_setting), run.pinned
    )
