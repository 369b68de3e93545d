"""The task graph that follows from what each task declares it reads and writes."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from offlab.explain.ceilings import Roofs, device_of
from offlab.explain.roofs import in_panels, timed_runs
from offlab.records import Record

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


def connect(tasks: Sequence[Record]) -> Graph:
    """OpenMP's rule: a task waits for an array's last writer, and a writer for its readers too."""
    edges: dict[tuple[str, str], list[str]] = {}
    writer: dict[str, str] = {}
    readers: dict[str, list[str]] = {}
    for task in tasks:
        for array in dict.fromkeys([*task["reads"], *task["writes"]]):
            sources = [writer[array]] if array in writer else []
            if array in task["writes"]:
                sources += readers.pop(array, [])
                writer[array] = task["name"]
            else:
                readers.setdefault(array, []).append(task["name"])
            for source in sources:
                edges.setdefault((source, task["name"]), []).append(array)
    return Graph([task["name"] for task in tasks], edges)


def between_init_and_print(tasks: Sequence[Record], inputs: list[str], outputs: list[str]) -> Graph:
    init = {"name": "init", "reads": [], "writes": inputs}
    return connect([init, *tasks, {"name": "print", "reads": outputs, "writes": []}])


def graph_of_workload(workload: Record) -> Graph:
    """From a line of `offbench list --json`."""

    def arrays(*roles: str) -> list[str]:
        return [array["name"] for array in workload["arrays"] if array["role"] in roles]

    inputs, outputs = arrays("input", "updated", "table"), arrays("output", "updated")
    return between_init_and_print(workload["tasks"], inputs, outputs)


def graph_of_record(record: Record) -> Graph:
    """Inputs are the arrays that are read before they are written; all that is written is shown."""
    inputs: list[str] = []
    written: list[str] = []
    for task in record["functions"]:
        inputs += [array for array in task["reads"] if array not in written + inputs]
        written += [array for array in task["writes"] if array not in written]
    return between_init_and_print(record["functions"], inputs, written)


def declares_graph(record: Record) -> bool:
    tasks = record.get("functions") or [{}]
    return all(None not in (task.get("reads"), task.get("writes")) for task in tasks)


def overlaps(record: Record) -> dict[tuple[str, str], float]:
    """The seconds for which each pair of functions really ran together."""
    functions = record["functions"]
    together = {
        (a["name"], b["name"]): min(a["end"], b["end"]) - max(a["start"], b["start"])
        for index, a in enumerate(functions)
        for b in functions[index + 1 :]
    }
    return {pair: seconds for pair, seconds in together.items() if seconds > 0}


def timeline_pairs(records: Iterable[Record]) -> list[tuple[Record, Record]]:
    """For each device and workload, the loop and task versions at the largest size with both.

    The loop version is `tuned`, whose kernels the tasks run, or else the fastest other variant.
    Runs in panels come last: making the panels fills their timeline.
    """
    points: dict[tuple[Roofs, str], dict[tuple[object, ...], list[Record]]] = {}
    for record in timed_runs(records):
        if record.get("functions") and record["variant"] != "reference":
            whole = not in_panels(record)
            params = record["params"]
            key = (
                whole,
                record["data"] == "resident",
                params["size"],
                params.get("steps", 1),
            )
            device = points.setdefault((device_of(record), record["workload"]), {})
            device.setdefault(key, []).append(record)
    pairs = []
    for runs in points.values():
        found = (loop_and_tasks(runs[key]) for key in sorted(runs, reverse=True))
        if pair := next(filter(None, found), None):
            pairs.append(pair)
    return pairs


def loop_and_tasks(runs: list[Record]) -> tuple[Record, Record] | None:
    ranked = sorted(runs, key=lambda run: (run["variant"] != "tuned", run["seconds"]))
    loop = next((run for run in ranked if run["variant"] != TASK_VARIANT), None)
    tasks = next((run for run in ranked if run["variant"] == TASK_VARIANT), None)
    return (loop, tasks) if loop and tasks else None
