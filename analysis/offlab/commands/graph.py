"""Draw a workload's task graph, and a timeline of its loop version beside its task version.

The graph comes from the depend clauses that the program declares. Without RECORDS the two
versions are run here first, and their records are stored beside the figures.

examples:
  offlab graph --size 20000
  offlab graph results/graph
"""

import argparse

from offlab import program, records, style
from offlab.errors import MachineError, UsageError
from offlab.explain import stored, terminal
from offlab.explain.advice import percent
from offlab.explain.ceilings import device_of
from offlab.explain.graph_figure import draw_graph, timeline_figures
from offlab.explain.taskgraph import (
    TASK_VARIANT,
    Graph,
    declares_graph,
    graph_of_record,
    graph_of_workload,
    overlaps,
    timeline_pairs,
)
from offlab.records import Record
from offlab.units import with_prefix


def configure(parser: argparse.ArgumentParser) -> None:
    terminal.add_records(parser, "stored records to draw from; nothing is run")
    terminal.add_out(parser, "results/graph")
    parser.add_argument("--workload", default="crunch", help="(default: crunch)")
    parser.add_argument("--size", help="of the runs (default: the workload's)")
    parser.add_argument("--no-run", action="store_true", help="draw the graph alone")
    program.add_argument(parser)


def from_records(args: argparse.Namespace) -> tuple[Graph, list[Record]]:
    if args.size:
        raise UsageError("--size is for a new run; leave it out with RECORDS")
    runs = [r for r in records.passed(stored.read(args.records)) if r["workload"] == args.workload]
    declaring = next(filter(declares_graph, runs), None)
    if not declaring:
        raise UsageError(f"no verified record of {args.workload!r} holds a task graph")
    return graph_of_record(declaring), runs


def from_program(args: argparse.Namespace) -> tuple[Graph, list[Record]]:
    offbench = program.find(args.program)
    with_tasks = {name: each for name, each in offbench.workloads.items() if each["tasks"]}
    if args.workload not in with_tasks:
        raise UsageError(f"{args.workload!r} declares no tasks; these do: {', '.join(with_tasks)}")
    workload = with_tasks[args.workload]
    graph = graph_of_workload(workload)
    if args.no_run or TASK_VARIANT not in (variant["name"] for variant in workload["variants"]):
        return graph, []
    terminal.prepare_folder(args.out)
    variants = f"{workload['default_variant']},{TASK_VARIANT}"
    size = ("--size", args.size) if args.size else ()
    runs = offbench.call("run", args.workload, "--variant", variants, *size)
    for run in runs:
        records.append(args.out / "records.jsonl", run)
    if not any(run["status"] != "skipped" for run in runs):
        raise MachineError(runs[0]["reason"])
    return graph, runs


def print_graph(graph: Graph) -> None:
    rows = [
        (
            node,
            "; ".join(f"{n} ({', '.join(graph.edges[n, node])})" for n in graph.needs(node)),
        )
        for node in graph.nodes
    ]
    print(terminal.table(rows, ("node", "needs (for)"), "ll"))
    pairs = "; ".join(f"{first} and {second}" for first, second in graph.independent())
    print(f"\nMay run together: {pairs or 'none'}.")


def print_comparison(loop: Record, tasks: Record) -> None:
    print(f"\n{device_of(tasks).title}, N = {tasks['params']['size']:,}")
    for run in (loop, tasks):
        together = [f"{a} and {b} for {with_prefix(s, 's')}" for (a, b), s in overlaps(run).items()]
        time = with_prefix(run["seconds"], "s")
        print(f"  {run['variant']}: {time}; overlap: {'; '.join(together) or 'none'}")
    change = tasks["seconds"] / loop["seconds"] - 1
    noise = (loop.get("spread") or 0) + (tasks.get("spread") or 0)
    longest = max(loop["functions"], key=lambda function: function["seconds"])
    share = longest["seconds"] * loop["params"].get("steps", 1) / loop["seconds"]
    print(
        f"  Tasks take {percent(abs(change))} {'more' if change > 0 else 'less'} time"
        f"{', which is within the spread' if abs(change) <= noise else ''}. "
        f"{longest['name']} alone is {100 * min(share, 1):.1f}% of the loop version."
    )


def main(args: argparse.Namespace) -> int:
    graph, runs = from_records(args) if args.records else from_program(args)
    print_graph(graph)
    pairs = timeline_pairs(runs)
    for loop, tasks in pairs:
        print_comparison(loop, tasks)
    terminal.wrote(style.save(draw_graph(graph, args.workload), args.out / "graph"))
    for name, figure in timeline_figures(runs).items():
        terminal.wrote(style.save(figure, args.out / name))
    if not pairs and not args.no_run:
        terminal.warn(f"no timeline: it needs `{TASK_VARIANT}` and a loop variant at the same size")
    return terminal.exit_status(runs)
