"""The section on profiles and task graphs. `offlab graph` prints the graphs' part."""

from collections.abc import Iterator

from offlab.cpu_profilers.hotspots import profiled
from offlab.figures.graph import graph_figure, timeline_figure
from offlab.figures.profile import profile_figure
from offlab.model.taskgraph import Graph, graph_of_record, timeline_pairs
from offlab.records import Passed
from offlab.records.machines import plain_name
from offlab.records.points import place_of
from offlab.records.selection import group
from offlab.report.document import Block, Paragraph, Picture, Table
from offlab.report.results import Results
from offlab.words import NOTHING


def _profiles(results: Results) -> Iterator[Block]:
    by_series = profiled(point.record for point in results.profiles)
    several = len({subject for _, subject in by_series}) > 1
    for (cpu, subject), runs in by_series.items():
        caption = f"Time in each function of sequential {subject}, on {cpu}."
        name = f"profile-{plain_name(cpu)}" + (f"-{subject}" if several else "")
        yield Picture(name, caption, profile_figure(runs))


def graph_blocks(name: str, graph: Graph, workload: str) -> Iterator[Block]:
    caption = f"The task graph of {workload}. It is drawn from the declared dependencies."
    yield Picture(name, caption, graph_figure(graph, workload))

    def needs(node: str) -> str:
        return "; ".join(f"{n} ({', '.join(graph.edges[n, node])})" for n in graph.needs(node))

    yield Table(["node", "needs (for)"], [[node, needs(node) or NOTHING] for node in graph.nodes])
    pairs = "; ".join(f"{first} and {second}" for first, second in graph.independent())
    yield Paragraph(f"May run together: {pairs or 'none'}.")


def timeline(name: str, loop: Passed, tasks: Passed) -> Picture:
    caption = f"The timeline of {tasks.workload} on {tasks.device.name}, loop and tasks."
    return Picture(name, caption, timeline_figure(loop, tasks))


def functions_section(results: Results) -> Iterator[Block]:
    yield from _profiles(results)
    graphs = (point for points in results.task_graphs.values() for point in points)
    for workload, (first, *_) in group(graphs, lambda point: point.case.workload).items():
        yield from graph_blocks(f"{workload}-graph", graph_of_record(first.record), workload)
    pairs = [pair for runs in results.task_graphs.values() for pair in timeline_pairs(runs)]
    for workload, found in group(pairs, lambda pair: pair[1].workload).items():
        yield timeline(f"{workload}-timeline", *max(found, key=lambda pair: place_of(pair[1])))
