"""Draw a workload's task graph, and a timeline of its loop version beside its task version.

The graph comes from the depend clauses that the program declares. Without RECORDS the two
versions are run here first, and their records are stored beside the figures.

examples:
  offlab graph --size 20000
  offlab graph results/graph
"""

import argparse
from collections.abc import Sequence

from offlab import program, records
from offlab.commands import _arguments, _terminal
from offlab.errors import MachineError, UsageError, warn
from offlab.figures import style
from offlab.figures.graph import graph_figure, timeline_figure
from offlab.model.roofs import device_of
from offlab.model.taskgraph import (
    TASK_VARIANT,
    Graph,
    graph_of_record,
    graph_of_workload,
    overlaps,
    timeline_pairs,
)
from offlab.records import Passed, Record
from offlab.records.selection import timed_runs
from offlab.words import percent, with_prefix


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


def print_graph(graph: Graph) -> None:
    rows = [
        (
            node,
            "; ".join(f"{n} ({', '.join(graph.edges[n, node])})" for n in graph.needs(node)),
        )
        for node in graph.nodes
    ]
    print(_terminal.table(rows, ("node", "needs (for)"), "ll"))
    pairs = "; ".join(f"{first} and {second}" for first, second in graph.independent())
    print(f"\nMay run together: {pairs or 'none'}.")


def print_comparison(loop: Passed, tasks: Passed) -> None:
    print(f"\n{device_of(tasks).title}, N = {tasks.size:,}")
    for run in (loop, tasks):
        together = [f"{a} and {b} for {with_prefix(s, 's')}" for (a, b), s in overlaps(run).items()]
        time = with_prefix(run.seconds, "s")
        print(f"  {run.variant}: {time}; overlap: {'; '.join(together) or 'none'}")
    change = tasks.seconds / loop.seconds - 1
    noise = (loop.spread or 0) + (tasks.spread or 0)
    longest = max(loop.functions, key=lambda function: function.seconds)
    share = longest.seconds * loop.steps / loop.seconds
    print(
        f"  Tasks take {percent(abs(change))} {'more' if change > 0 else 'less'} time"
        f"{', which is within the spread' if abs(change) <= noise else ''}. "
        f"{longest.name} alone is {100 * min(share, 1):.1f}% of the loop version."
    )


def main(args: argparse.Namespace) -> int:
    graph, runs = from_records(args) if args.records else from_program(args)
    print_graph(graph)
    pairs = timeline_pairs(timed_runs(runs))
    for loop, tasks in pairs:
        print_comparison(loop, tasks)
    _terminal.wrote(style.save(graph_figure(graph, args.workload), args.out / "graph"))
    for loop, tasks in pairs:
        stem = args.out / f"timeline-{device_of(tasks).slug}"
        _terminal.wrote(style.save(timeline_figure(loop, tasks), stem))
    if not pairs and not args.no_run:
        warn(f"no timeline: it needs `{TASK_VARIANT}` and a loop variant at the same size")
    return _terminal.exit_status(runs)
