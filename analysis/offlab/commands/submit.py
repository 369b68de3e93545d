"""Submit the missing points of studies to a cluster, as job arrays.

  offlab submit saxpy --site generic
  offlab submit heat --site my-site.toml --dry-run    only write the scripts
  offlab submit heat --site anvil --account abc123

Points that have a record, or whose task is still in the queue, are left out. So after a task
is cancelled or runs out of time, give the same command again. `offlab status` shows progress.
"""

import argparse
import functools
import shlex
from pathlib import Path

from offlab.commands import _arguments
from offlab.records.selection import group
from offlab.run.clusters import jobs, nodes, schedulers, site
from offlab.run.clusters.site import Site
from offlab.run.studies import plan, shipped
from offlab.run.studies.plan import Plan
from offlab.run.studies.points import Batch, points_of, remaining
from offlab.run.studies.study_folder import StudyFolder, done_points
from offlab.run.studies.target import Target
from offlab.words import counted


def configure(parser: argparse.ArgumentParser) -> None:
    _arguments.add_studies(parser)
    sites = ", ".join(shipped.names("sites"))
    parser.add_argument("--site", required=True, help=f"{sites}, or a .toml file")
    parser.add_argument("--account", help="the account to charge")
    parser.add_argument(
        "--max-tasks",
        type=int,
        metavar="N",
        help="the most tasks in an array (default: the site's)",
    )
    _arguments.add_program(parser)
    parser.add_argument("--dry-run", action="store_true", help="write the scripts; submit nothing")


def main(args: argparse.Namespace) -> int:
    profile = site.load(args.site, args.account, args.max_tasks)
    target = nodes.of_site(profile, args.program)
    plans = plan.make_all(args.studies, target)
    if any(batch.ranks for study in plans for batch in study.batches):
        jobs.require_slurm(profile, "a study over ranks")
    if profile.note:
        print(f"{profile.name}: {profile.note}")
    if "gpu" in target.programs and profile.parts["gpu"].shared_gpu:
        print(f"{profile.name}: other jobs may share the GPU, and slow it (shared_gpu is set)")
    if inherited := schedulers.SCHEDULERS[profile.scheduler].inherited():
        print(f"{profile.name}: where the profile is silent, these apply: {', '.join(inherited)}")
    for study in plans:
        for sentence in study.not_run:
            print(f"{study.study}: {sentence}")
        study_folder = StudyFolder(args.out / study.study, target.name)
        with jobs.submitting(study_folder):
            if missing := find_missing(study, study_folder, args.retry_skipped):
                folder = jobs.next_folder(study_folder.path())
                send(study.study, missing, profile, target, folder, args.dry_run)
    return 0 if all(study.batches for study in plans) else 3


def find_missing(study: Plan, study_folder: StudyFolder, retry_skipped: bool) -> list[Batch]:
    waiting = jobs.in_queue(study_folder, functools.cache(jobs.queue_at))
    done = done_points(study_folder.latest(study.batches), retry_skipped)
    study_folder.save_plan(study.batches)
    points = set(points_of(study.batches))
    missing = points - done - set(waiting)
    print(
        f"{study.study}: {counted(len(points))}: {len(points & done)} done, "
        f"{len(points - done - missing)} in the queue, {len(missing)} to submit"
    )
    return remaining(study.batches, points - missing)


def send(
    study: str, missing: list[Batch], profile: Site, target: Target, folder: Path, dry_run: bool
) -> None:
    scheduler = schedulers.SCHEDULERS[profile.scheduler]
    for (kind, ranks), alike in group(missing, lambda batch: (batch.kind, batch.ranks)).items():
        batches = [jobs.with_own_library(folder, batch) for batch in alike]
        part = profile.parts[nodes.part_for(kind)]
        script = jobs.write(folder, study, profile, part, target.programs[kind], batches)
        tasks = counted(jobs.task_count(part, batches), "task")
        tasks += f" of {counted(ranks, 'rank')}" if ranks else ""
        what = f"{study}: {counted(len(points_of(batches)), f'{kind} point')} in {tasks}"
        if dry_run:
            command = shlex.join(scheduler.command_for(script))
            command = f"cd {shlex.quote(str(folder))} && {command}"
            print(f"{what}: wrote {script}; to submit it: {command}")
        else:
            print(f"{what}: job {scheduler.submit(script)}, from {script}", flush=True)
