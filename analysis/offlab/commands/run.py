"""Run studies on this machine, measuring only the points that have no record yet.

  offlab run quick                      a first look at every workload
  offlab run saxpy heat --out results   records go to results/saxpy and results/heat
  offlab run my-study.toml --dry-run    list the points

It may be stopped at any moment: only the point in progress is lost.
Exit status: 1 if a result was wrong, 3 if a point is left without a record.
"""

import argparse
import time
from collections import Counter
from collections.abc import Iterable

from offlab.commands import _arguments
from offlab.records import Record
from offlab.studies import plan, shipped, target
from offlab.studies.logbook import Logbook, settled, tally
from offlab.studies.plan import Plan
from offlab.studies.points import describe, points_of, remaining
from offlab.studies.runner import Runner
from offlab.studies.target import Target
from offlab.words import counted

OUTCOMES = {"pass": "passed", "skipped": "skipped", "fail": "FAILED", "missing": "MISSING"}


def configure(parser: argparse.ArgumentParser) -> None:
    _arguments.add_studies(parser)
    _arguments.add_program(parser)
    parser.add_argument("--dry-run", action="store_true", help="list the points; run nothing")
    parser.epilog = f"shipped studies: {', '.join(shipped.names('studies'))}"


def main(args: argparse.Namespace) -> int:
    here = target.local(args.program)
    plans = plan.make_all(args.studies, here)
    print(introduction(here), flush=True)
    statuses = set()
    for each in plans:
        logbook = Logbook(args.out / each.study, here.name)
        for sentence in each.not_run:
            print(f"{each.study}: {sentence}", flush=True)
        if args.dry_run:
            list_points(each, logbook, args.retry_skipped)
        elif not each.batches:
            statuses.add(3)
        else:
            with logbook.held():
                statuses.add(measure(each, here, logbook, args.retry_skipped))
    return min(statuses - {0}, default=0)


def introduction(here: Target) -> str:
    info = here.programs[here.best].info
    if here.best == "gpu":
        return f"Running on the GPU ({info.device.name}) and the CPU ({info.host.cpu})."
    where = "an emulated device on the CPU" if here.best == "emulated" else "the CPU"
    return f"Running on {where} ({info.host.cpu}), as {here.why_not('gpu').rstrip('.')}."


def list_points(study: Plan, logbook: Logbook, retry_skipped: bool) -> None:
    done = settled(logbook.latest(), retry_skipped)
    for batch in study.batches:
        for single in batch.one_by_one():
            print(f"  {'done  ' if single.points()[0] in done else 'to run'}  {describe(single)}")
    todo = remaining(study.batches, done)
    print(
        f"{study.study}: {counted(len(points_of(study.batches)))}, "
        f"{len(points_of(todo))} to run in {counted(len(todo), 'call')} of offbench"
    )


def measure(study: Plan, here: Target, logbook: Logbook, retry_skipped: bool) -> int:
    start = time.monotonic()
    logbook.save_plan(study.batches)
    points, earlier = points_of(study.batches), logbook.latest()
    done = settled(earlier, retry_skipped)
    warn_of_other_builds(study.study, here, (earlier[point] for point in points if point in done))
    runner = Runner(here, logbook, study.study)
    runner.run(remaining(study.batches, done))
    counts = tally(points, earlier | runner.measured)
    outcome = ", ".join(f"{counts[key]} {word}" for key, word in OUTCOMES.items() if counts[key])
    print(
        f"{study.study}: {counted(len(points))}: {outcome}; {len(runner.measured)} measured now, "
        f"in {time.monotonic() - start:.1f} s; records in {logbook.folder}",
        flush=True,
    )
    return 1 if counts["fail"] else 3 if counts["missing"] else 0


def warn_of_other_builds(study: str, here: Target, kept: Iterable[Record]) -> None:
    current = here.programs[here.best]
    # A second uncommitted edit, or one to a workload of your own, shows only in the program's age.
    built = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(current.path.stat().st_mtime))
    stale: Counter[str] = Counter()
    for record in kept:
        if record.build.commit != current.info.build.commit:
            stale["at another commit of offbench"] += 1
        elif (record.date or built) < built:
            stale["before offbench was last built or copied"] += 1
    for when, count in stale.items():
        print(
            f"{study}: keeping {counted(count)} measured {when}; "
            "give another --out (for make run, another RESULTS) to measure afresh"
        )
