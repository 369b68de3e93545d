"""Run studies on this machine, measuring the points that this offbench has not measured yet.

  offlab run quick                      a first look at every workload
  offlab run saxpy heat --out results   records go to results/saxpy and results/heat
  offlab run my-study.toml --dry-run    list the points

It may be stopped at any moment: only the point in progress is lost.
Exit status: 1 if a point failed, 3 if a point is left without a record.
"""

import argparse
import time

from offlab.commands import _arguments
from offlab.records import Record
from offlab.records.selection import group
from offlab.run.studies import plan, shipped, target
from offlab.run.studies.plan import Plan
from offlab.run.studies.points import Point, describe, points_of, remaining
from offlab.run.studies.runner import Runner
from offlab.run.studies.study_folder import (
    StudyFolder,
    count_statuses,
    done_points,
    histories,
    runs_in,
)
from offlab.run.studies.target import Target
from offlab.words import counted, listed

OUTCOMES = {"pass": "passed", "skipped": "skipped", "fail": "FAILED", "missing": "MISSING"}


def configure(parser: argparse.ArgumentParser) -> None:
    _arguments.add_studies(parser)
    _arguments.add_program(parser)
    parser.add_argument(
        "--runs",
        type=_arguments.count,
        default=1,
        metavar="N",
        help="bring each point to N runs, each in a process of its own, for `offlab compare`",
    )
    parser.add_argument("--dry-run", action="store_true", help="list the points; run nothing")
    parser.epilog = f"shipped studies: {', '.join(shipped.names('studies'))}"


def main(args: argparse.Namespace) -> int:
    here = target.local(args.program)
    plans = plan.make_all(args.studies, here)
    print(introduction(here), flush=True)
    statuses = set()
    for each in plans:
        study_folder = StudyFolder(args.out / each.study, here.name)
        for sentence in each.not_run:
            print(f"{each.study}: {sentence}", flush=True)
        if args.dry_run:
            list_points(each, study_folder, args)
        elif not each.batches:
            statuses.add(3)
        else:
            with study_folder.locked():
                statuses.add(measure(each, here, study_folder, args))
    return min(statuses - {0}, default=0)


def introduction(here: Target) -> str:
    info = here.programs[here.best].info
    if here.best == "gpu":
        return f"Running on the GPU ({info.device.name}) and the CPU ({info.host.cpu})."
    where = "an emulated device on the CPU" if here.best == "emulated" else "the CPU"
    return f"Running on {where} ({info.host.cpu}), as {here.why_not('gpu').rstrip('.')}."


def finished(known: dict[Point, list[Record]], runs: int, retry_skipped: bool) -> set[Point]:
    done = done_points({point: found[-1] for point, found in known.items()}, retry_skipped)
    return {p for p in done if known[p][-1].status == "skipped" or runs_in(known[p]) >= runs}


def list_points(study: Plan, study_folder: StudyFolder, args: argparse.Namespace) -> None:
    done = finished(histories(study_folder.records(), study.batches), args.runs, args.retry_skipped)
    for batch in study.batches:
        for single in batch.one_by_one():
            print(f"  {'done  ' if single.points()[0] in done else 'to run'}  {describe(single)}")
    todo = remaining(study.batches, done)
    print(
        f"{study.study}: {counted(len(points_of(study.batches)))}, "
        f"{len(points_of(todo))} to run in {counted(len(todo), 'call')} of offbench"
    )


def explain_earlier_records(study: Plan, here: Target, stored: list[Record]) -> None:
    points, known = set(points_of(study.batches)), histories(stored, study.batches)
    if outdated := points & set(map(Point.of_record, stored)) - set(known):
        print(
            f"{study.study}: offbench has changed, so {counted(len(outdated))} will be measured "
            "again; the earlier records stay",
            flush=True,
        )
    node = here.programs[here.best].info.host.name
    kept = (known[point][-1] for point in points & set(known))
    if others := [r.host.name for r in kept if r.host.name and r.host.name != node]:
        print(
            f"{study.study}: keeping {counted(len(others))} measured on {listed(sorted(others))}; "
            "give another --out to measure this node",
            flush=True,
        )


def measure(study: Plan, here: Target, study_folder: StudyFolder, args: argparse.Namespace) -> int:
    start = time.monotonic()
    study_folder.save_plan(study.batches)
    stored = study_folder.records()
    explain_earlier_records(study, here, stored)
    known = histories(stored, study.batches)
    runner = Runner(here, study_folder, study.study)
    # Whole rounds, so that a point's runs lie minutes apart and show the drift over that time.
    given_up: set[Point] = set()
    for _ in range(args.runs):
        done = finished(known, args.runs, args.retry_skipped)
        todo = remaining(study.batches, done | given_up)
        found = group(runner.run(todo), Point.of_record)
        for point, history in found.items():
            known.setdefault(point, []).extend(history)
        passed = {point for point, history in found.items() if history[-1].status == "pass"}
        given_up |= set(points_of(todo)) - passed
    points = points_of(study.batches)
    counts = count_statuses(points, {point: history[-1] for point, history in known.items()})
    outcome = ", ".join(f"{counts[key]} {word}" for key, word in OUTCOMES.items() if counts[key])
    print(
        f"{study.study}: {counted(len(points))}: {outcome}; {len(runner.measured)} measured now, "
        f"in {time.monotonic() - start:.1f} s; records in {study_folder.root}",
        flush=True,
    )
    return 1 if counts["fail"] else 3 if counts["missing"] or runner.lost else 0
