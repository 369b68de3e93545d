"""Makes a profile of what a folder of logs holds."""

from pathlib import Path

from offlab.model import evidence
from offlab.model.roofs import Roofs
from offlab.profile import counting, findings, log, notes, nsight
from offlab.profile.log import Log
from offlab.profile.runs import REPEAT, Run, read_run
from offlab.profile.schema import Profile, Roofline
from offlab.profile.summary import summarise


def _add_counters(profile: Profile, run: Run, folder: Path, logs: list[Log]) -> list[str]:
    try:
        if run.no_counters:
            raise nsight.CountersDeniedError(run.no_counters)
        counted = nsight.read(folder)
    except nsight.CountersDeniedError as reason:
        return [f"There are no counters. {reason}"]
    if run.was_counted:
        counting.complete(profile, logs, counted)
    return counting.attach(profile.regions, counted)


def _add_samples(profile: Profile, folder: Path) -> None:
    further = [summarise(log.read(each), [], 0) for each in sorted(folder.glob(f"{REPEAT}*"))]
    if not further:
        return
    profile.samples = [dict(each.time) for each in (profile, *further)]
    for region in profile.regions:
        again = (r for each in further for r in each.regions if r.name == region.name)
        alike = (r for r in again if (r.line, r.on_host) == (region.line, region.on_host))
        region.samples = [each.seconds for each in (region, *alike)]


def measured(folder: Path, logs: list[Log]) -> Profile:
    """With its counters, but as yet no roofs and no findings."""
    run = read_run(folder)
    profile = summarise(logs, run.command, run.status)
    _add_samples(profile, folder)
    on_counters = _add_counters(profile, run, folder, logs) if run.wants_counters and logs else []
    profile.notes = notes.notes(profile, logs, folder, run) + on_counters
    return profile


def place_under_roofs(profile: Profile, roofs: Roofs) -> None:
    wanted = "memory", *nsight.FLOPS
    profile.ceilings = {name: roof.value for name, roof in roofs.ceilings.items() if name in wanted}
    for index, region in enumerate(profile.regions):
        counters = region.counters
        if counters and (placed := evidence.under_roof(region, roofs)):
            flop_rate = sum(counters.flops.values()) / counters.seconds
            profile.roofline.append(Roofline(index, flop_rate, counters.byte_rate, *placed))


def add_findings(profile: Profile, folder: Path, logs: list[Log]) -> None:
    run = read_run(folder)
    why_on_host = notes.why_on_host(logs, run.offload_setting)
    setting = findings.Setting(why_on_host, run.pinned, run.pooled, run.spins, run.library)
    profile.findings = findings.find(profile, setting)
    profile.unexplained = list(findings.unexplained(profile, could_count=not run.wants_counters))
