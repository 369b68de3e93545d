"""The task graph that follows from what each task declares it reads and writes."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from offlab.model.roofs import device_of
from offlab.records import Passed
from offlab.records.listing import Workload
from offlab.records.points import Point
from offlab.records.record import Task
from offlab.records.selection import group, preference

TASK_VARIANT = "tasks"


@dataclass(frozen=True)
class Graph:
    nodes: list[str]  # in the program's order, so every edge points forwards
    edges: dict[tuple[str, str], list[str]]  # with the arrays that cause each

    def needs(self, node: str) -> list[str]:
        return [source for source in self.nodes if (source, node) in self.edges]

    def depths(self) -> dict[str, int]:
        depth: dict[str, int] = {}
        for node in self.nodes:
            depth[node] = 1 + max((depth[source] for source in self.needs(node)), default=-1)
        return depth

    def independent(self) -> list[tuple[str, str]]:
        """The pairs of nodes that may run at the same time."""
        before: dict[str, set[str]] = {}
        for node in self.nodes:
            before[node] = set(self.needs(node)).union(*(before[n] for n in self.needs(node)))
        return [
            (first, second)
            for index, first in enumerate(self.nodes)
            for second in self.nodes[index + 1 :]
            if first not in before[second]
        ]


def connect(tasks: Sequence[Task]) -> Graph:
    """OpenMP's rule: a task waits for an array's last writer, and a writer for its readers too."""
    edges: dict[tuple[str, str], list[str]] = {}
    writer: dict[str, str] = {}
    readers: dict[str, list[str]] = {}
    for task in tasks:
        for array in dict.fromkeys([*task.reads, *task.writes]):
            sources = [writer[array]] if array in writer else []
            if array in task.writes:
                sources += readers.pop(array, [])
                writer[array] = task.name
            else:
                readers.setdefault(array, []).append(task.name)
            for source in sources:
                edges.setdefault((source, task.name), []).append(array)
    return Graph([task.name for task in tasks], edges)


def between_init_and_print(tasks: Sequence[Task], inputs: list[str], outputs: list[str]) -> Graph:
    init = Task(name="init", reads=(), writes=tuple(inputs))
    return connect([init, *tasks, Task(name="print", reads=tuple(outputs), writes=())])


def graph_of_workload(workload: Workload) -> Graph:
    def arrays(*roles: str) -> list[str]:
        return [array.name for array in workload.arrays if array.role in roles]

    inputs, outputs = arrays("input", "updated", "table"), arrays("output", "updated")
    return between_init_and_print(workload.tasks, inputs, outputs)


def graph_of_record(record: Passed) -> Graph:
    """Inputs are the arrays that are read before they are written; all that is written is shown."""
    inputs: list[str] = []
    written: list[str] = []
    for task in record.functions:
        inputs += [array for array in task.reads if array not in written + inputs]
        written += [array for array in task.writes if array not in written]
    return between_init_and_print(record.functions, inputs, written)


def overlaps(record: Passed) -> dict[tuple[str, str], float]:
    """The seconds for which each pair of functions really ran together."""
    functions = record.functions
    together = {
        (a.name, b.name): min(a.end, b.end) - max(a.start, b.start)
        for index, a in enumerate(functions)
        for b in functions[index + 1 :]
    }
    return {pair: seconds for pair, seconds in together.items() if seconds > 0}


def timeline_pairs(points: Iterable[Point]) -> list[tuple[Passed, Passed]]:
    """For each device and workload, the loop and task versions of the preferred run that has both.

    The loop version is `tuned`, whose kernels the tasks run, or else the fastest other variant.
    """
    graphs = (p for p in points if p.record.functions and p.variant != "reference")
    pairs = []
    for members in group(graphs, lambda p: (device_of(p.record), p.case.workload)).values():
        runs = group(members, lambda p: (not p.case.loaded, preference(p), p.case.loaded or ""))
        found = (loop_and_tasks(runs[key]) for key in sorted(runs, reverse=True))
        if pair := next(filter(None, found), None):
            pairs.append(pair)
    return pairs


def loop_and_tasks(points: list[Point]) -> tuple[Passed, Passed] | None:
    ranked = sorted((p.record for p in points), key=lambda r: (r.variant != "tuned", r.seconds))
    loop = next((run for run in ranked if run.variant != TASK_VARIANT), None)
    tasks = next((run for run in ranked if run.variant == TASK_VARIANT), None)
    return (loop, tasks) if loop and tasks else None
