"""Show which points of the studies that were run or submitted are done, running and missing.

  offlab status                     every study under results/
  offlab status heat --missing      and list the points that are missing

A point is done when it has a record. What the scheduler says of a finished job is not used.
"""

import argparse
import functools
import json
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from tabulate import tabulate

from offlab.commands import _arguments
from offlab.errors import MachineError, UsageError, warn
from offlab.run.clusters import jobs
from offlab.run.clusters.schedulers import Address, Queue
from offlab.run.studies.points import describe
from offlab.run.studies.study_folder import StudyFolder, load_batches

STATES = ("done", "skipped", "failed", "running", "queued", "missing")
OF_RECORD = {"pass": "done", "skipped": "skipped", "fail": "failed"}


@dataclass(frozen=True)
class Progress:
    study: str
    machine: str
    points: list[tuple[str, str]]  # each one's state and description
    warnings: dict[str, Path]

    def row(self) -> dict[str, object]:
        counts = Counter(state for state, _ in self.points)
        names = {"study": self.study, "machine": self.machine, "points": len(self.points)}
        return names | {state: counts[state] for state in STATES}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("studies", nargs="*", metavar="STUDY", help="(default: all under DIR)")
    _arguments.add_out(parser, "results", "a study's records are under DIR/STUDY")
    parser.add_argument("--site", help="only what was submitted to this site")
    shape = parser.add_mutually_exclusive_group()
    shape.add_argument("--missing", action="store_true", help="list the missing and failed points")
    shape.add_argument("--json", action="store_true", help="print a JSON line for each row")


def main(args: argparse.Namespace) -> int:
    silent: list[str] = []

    @functools.cache
    def queue_of(address: Address) -> Queue:
        try:
            return jobs.queue_at(address)
        except MachineError as error:
            silent.append(f"{error}\nSo tasks that are still in the queue are shown as missing.")
            return {}

    found = [progress(path, queue_of) for path in plan_files(args.out, args.studies)]
    if args.site:
        found = [each for each in found if each.machine == bare_name(args.site)]
        if not found:
            raise UsageError(f"{args.out}: nothing was submitted to {args.site}")
    if args.json:
        print("\n".join(json.dumps(each.row()) for each in found))
    else:
        show(found, args.missing)
    for each in found:
        for text, log in each.warnings.items():
            warn(f"{log}: {text}")
    if silent:
        raise MachineError(silent[0])
    return 0


def show(found: list[Progress], list_missing: bool) -> None:
    print(tabulate([each.row() for each in found], headers="keys", disable_numparse=[0, 1]))
    lacking = [
        f"{state}: {each.study} on {each.machine}: {text}"
        for each in found
        for state, text in each.points
        if state in ("missing", "failed")
    ]
    if lacking:
        advice = "Run or submit the study again to measure the missing and failed points."
        print("", *(lacking if list_missing else []), advice, sep="\n")


def bare_name(name: str) -> str:
    return Path(name).stem if "/" in name or name.lower().endswith(".toml") else name


def plan_files(out: Path, studies: list[str]) -> list[Path]:
    files = sorted(out.glob("*/*.plan"))
    names = [bare_name(study) for study in studies]
    for name in names:
        if not any(path.parent.name == name for path in files):
            raise UsageError(f"{out}: no study named {name!r} was run or submitted; check --out")
    if not files:
        raise UsageError(f"{out}: no study was run or submitted; check --out")
    return [path for path in files if not names or path.parent.name in names]


def progress(plan_file: Path, queue_of: Callable[[Address], Queue]) -> Progress:
    batches, (machine,) = load_batches(plan_file, "machine")
    study_folder = StudyFolder(plan_file.parent, machine)
    otherwise = "running" if study_folder.is_locked() else "missing"
    waiting = jobs.in_queue(study_folder, queue_of)
    states = {point: OF_RECORD[r.status] for point, r in study_folder.latest(batches).items()}
    # A failed point that was submitted again is on its way.
    states |= {p: state for p, state in waiting.items() if states.get(p, "failed") == "failed"}
    singles = (single for batch in batches for single in batch.one_by_one())
    points = [(states.get(single.points()[0], otherwise), describe(single)) for single in singles]
    return Progress(plan_file.parent.name, machine, points, jobs.warnings_in_logs(study_folder))
