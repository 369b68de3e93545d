"""Run an acceptance study on every card of this node, or of the nodes of a cluster.

  offlab accept                                      this node, and its verdict
  offlab accept --burn-in 30m --against published/   with every card under load at once
  offlab accept --site my-site.toml --nodes 'gpu[001-128]'

Each call has a folder of its own, DIR/STUDY/1, then 2. With --site it submits a job for each node
and ends; `offlab fleet` then gives the verdicts, and names the nodes that have not answered.
"""

import argparse
import math
import shlex
import socket
import subprocess
from dataclasses import replace
from pathlib import Path

from offlab import records
from offlab.commands import _arguments, fleet
from offlab.errors import MachineError, UsageError, warn
from offlab.fleet import roster
from offlab.program import child_environment
from offlab.records import noise
from offlab.records.record import CEILINGS
from offlab.run.clusters import jobs, nodes, schedulers, site
from offlab.run.studies import plan, shipped, target
from offlab.run.studies.points import labels, points_of
from offlab.run.studies.target import Target
from offlab.words import counted

MINUTES_A_CARD = 5  # that a job asks for, beside the burn-in


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--study", default="acceptance", help="a shipped study, or a file (default: acceptance)")
    add("--burn-in", type=_arguments.seconds, metavar="TIME", help="such as 90s, 10m or 2h")
    _arguments.add_reference(parser)
    _arguments.add_out(parser, "results", "the records go under DIR/STUDY")
    _arguments.add_program(parser)
    add("--site", help=f"{', '.join(shipped.names('sites'))}, or a .toml file")
    add("--nodes", help="with --site: a list in Slurm's form, such as 'gpu[01-16],big1'")
    add("--account", help="the account to charge")
    add("--dry-run", action="store_true", help="write the script; run and submit nothing")


def prepare(
    args: argparse.Namespace, where: Target, names: list[str], cards: int, **site_values: object
) -> Path:
    """Writes the script that a node runs, and the roster."""
    [study] = plan.make_all([args.study], where)
    chosen = [batch for batch in study.batches if batch.kind == where.best and not batch.ranks]
    if not chosen:
        raise UsageError(f"{args.study} has no point for one {where.best} device")
    folder = jobs.next_folder(args.out / study.study)
    batches = [jobs.with_own_library(folder, batch) for batch in chosen]
    burned = [batch for batch in batches if args.burn_in and batch.workload != CEILINGS]
    jobs.write_script(
        folder / "accept.sh",
        "accept.sh.j2",
        program=where.programs[where.best].path,
        folder=folder.resolve(),
        labels=labels(study.study, where.name),
        batches=batches,
        burned=burned,
        seconds_each=(args.burn_in or 0) / max(1, len(points_of(burned))),
        minutes=math.ceil(MINUTES_A_CARD * (cards + 1) + (args.burn_in or 0) / 60),
        **site_values,
    )
    roster.write(folder, roster.Roster(names, cards, len(points_of(batches + burned))))
    return folder / "accept.sh"


def on_this_node(args: argparse.Namespace) -> int:
    here = target.local(args.program)
    if args.program == "auto" and here.best != "gpu":
        raise MachineError(f"{here.why_not('gpu').rstrip('.')}; --program host judges the CPU")
    records.read(args.against)  # so that a slip shows before the long run
    script = prepare(args, here, [socket.gethostname()], 1, part=None)
    if args.dry_run:
        print(f"Wrote {script}")
        return 0
    unnamed = {"SLURMD_NODENAME": "", "HOSTNAME": socket.gethostname()}
    subprocess.run(["bash", script], env=child_environment() | unnamed, check=False)
    return fleet.judge([script.parent], args.against, script.parent, noise.TOLERANCE)


def through_scheduler(args: argparse.Namespace) -> int:
    profile = site.load(args.site, args.account)
    jobs.require_slurm(profile, "choosing nodes")
    where = nodes.of_site(profile, args.program)
    if args.program == "auto" and where.best != "gpu":
        raise MachineError(f"{where.why_not('gpu')}; --program host judges the CPUs")
    slurm, names = schedulers.SCHEDULERS["slurm"], schedulers.node_names(args.nodes)
    part = profile.parts[nodes.part_for(where.best)]
    cards = part.devices_per_node if where.best == "gpu" else 1
    whole = replace(part, request=schedulers.with_gpus(part.request, cards))
    script = prepare(args, where, names, cards, part=whole, account=profile.account)
    if args.dry_run:
        print(f"Wrote {script}; submit it to each node with sbatch --nodelist=NODE")
        return 0
    refused = 0
    for name in names:
        try:
            slurm.submit(script, f"--nodelist={name}")
        except MachineError as error:  # a node that is down must not keep the rest from their jobs
            warn(f"{name}: {error}")
            refused += 1
    verdicts = ["offlab", "fleet", script.parent]
    if args.against:
        verdicts += ["--against", *args.against]
    print(f"Submitted {counted(len(names) - refused, 'job')}, one for each node.")
    print(f"When they have ended: {shlex.join(map(str, verdicts))}")
    return 3 if refused else 0


def main(args: argparse.Namespace) -> int:
    if bool(args.site) != bool(args.nodes):
        raise UsageError("--site and --nodes go together; with neither, it runs on this node")
    return through_scheduler(args) if args.site else on_this_node(args)
