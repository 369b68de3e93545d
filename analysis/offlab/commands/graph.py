"""Draw a workload's task graph, and a timeline of its loop version beside its task version.

The graph comes from the depend clauses that the program declares. Without RECORDS the two
versions are run here first, and their records are stored beside the figures.

examples:
  offlab graph --size 20000
  offlab graph results/graph
"""

import argparse
from collections.abc import Iterator, Sequence

from offlab import program, records
from offlab.commands import _arguments, _blocks, _terminal
from offlab.errors import MachineError, UsageError, warn
from offlab.model.roofs import device_of
from offlab.model.taskgraph import (
    TASK_VARIANT,
    Graph,
    graph_of_record,
    graph_of_workload,
    timeline_pairs,
)
from offlab.records import Record
from offlab.report import results
from offlab.report.document import Block, Paragraph
from offlab.report.findings.hotspot import hotspot, task_overlap
from offlab.report.functions_section import graph_blocks, timeline


def configure(parser: argparse.ArgumentParser) -> None:
    _arguments.add_records(parser, "stored records to draw from; nothing is run")
    _arguments.add_out(parser, "results/graph")
    parser.add_argument("--workload", default="crunch", help="(default: crunch)")
    parser.add_argument("--size", help="of the runs (default: the workload's)")
    parser.add_argument("--no-run", action="store_true", help="draw the graph alone")
    _arguments.add_program(parser)


def from_records(args: argparse.Namespace) -> tuple[Graph, Sequence[Record]]:
    if args.size:
        raise UsageError("--size is for a new run; leave it out with RECORDS")
    runs = [r for r in records.passed(records.read(args.records)) if r.workload == args.workload]
    declaring = next((run for run in runs if run.functions), None)
    if not declaring:
        raise UsageError(f"no verified record of {args.workload!r} holds a task graph")
    return graph_of_record(declaring), runs


def from_program(args: argparse.Namespace) -> tuple[Graph, Sequence[Record]]:
    offbench = program.find(args.program)
    with_tasks = {name: each for name, each in offbench.workloads.items() if each.tasks}
    if args.workload not in with_tasks:
        raise UsageError(f"{args.workload!r} declares no tasks; these do: {', '.join(with_tasks)}")
    workload = with_tasks[args.workload]
    graph = graph_of_workload(workload)
    if args.no_run or TASK_VARIANT not in (variant.name for variant in workload.variants):
        return graph, []
    _terminal.prepare_folder(args.out)
    variants = f"{workload.default_variant},{TASK_VARIANT}"
    size = ("--size", args.size) if args.size else ()
    runs = offbench.call("run", args.workload, "--variant", variants, *size)
    for run in runs:
        records.append(args.out / "records.jsonl", run)
    if not any(run.status != "skipped" for run in runs):
        raise MachineError(runs[0].reason)
    return graph, runs


def measured_blocks(found: results.Results) -> Iterator[Block]:
    for finding in filter(None, (task_overlap(found), hotspot(found))):
        yield from filter(None, (finding.table, Paragraph(finding.summary)))
    for loop, tasks in timeline_pairs(found.points):
        yield timeline(f"timeline-{device_of(tasks).slug}", loop, tasks)


def main(args: argparse.Namespace) -> int:
    graph, runs = from_records(args) if args.records else from_program(args)
    found = results.of_folders([list(runs)])
    _blocks.show([*graph_blocks("graph", graph, args.workload), *measured_blocks(found)], args.out)
    if not (timeline_pairs(found.points) or args.no_run):
        warn(f"no timeline: it needs `{TASK_VARIANT}` and a loop variant at the same size")
    return _terminal.exit_status(runs)
