"""The sections that `offlab.explain` draws: ceilings, rooflines, profiles and task graphs."""

from collections.abc import Iterator

from offlab.explain.ceilings import device_of
from offlab.explain.graph_figure import graph_figure, timeline_figure
from offlab.explain.profile_figure import profile_figure, profiled
from offlab.explain.roofline_figure import figure_of
from offlab.explain.roofs import Roofs, placements
from offlab.explain.taskgraph import declares_graph, timeline_pairs
from offlab.reporting.axes import MOST_PANELS
from offlab.reporting.document import Block, Heading, Paragraph, Picture
from offlab.reporting.machines import plain_name
from offlab.reporting.points import group, place_of
from offlab.reporting.results import Results, is_covered
from offlab.reporting.tables import Entry, side_by_side
from offlab.reporting.words import NOTHING, counted, quantity


def _column(roofs: Roofs) -> str:
    if roofs.kind != "host":
        return "GPU" if roofs.kind == "gpu" else "emulated GPU"
    return (
        "whole CPU"
        if roofs.threads == roofs.units != 1
        else f"CPU, {counted(roofs.threads or 0, 'thread')}"
    )


def _ceilings_table(results: Results) -> Block:
    devices = [roofs for found in results.roofs.values() for roofs in found]
    columns = list(dict.fromkeys(map(_column, devices)))
    entries: list[Entry] = []
    for name in dict.fromkeys(name for roofs in devices for name in roofs.ceilings):
        for machine, found in results.roofs.items():
            values = {_column(roofs): roofs.ceilings.get(name) for roofs in found}
            cells = [
                quantity(c.value, c.unit) if (c := values.get(each)) else NOTHING
                for each in columns
            ]
            entries += [((name,), machine, cells)] * bool(found)
    return side_by_side(["ceiling"], columns, entries)


def roofs_section(results: Results) -> Iterator[Block]:
    if not any(results.roofs.values()):
        return
    yield Heading(2, "Ceilings and rooflines")
    yield Paragraph("What each device delivered to the kernels of “offbench ceilings”.")
    yield _ceilings_table(results)
    machines = group(results.points, lambda point: point.machine)
    for machine in results.machines[:MOST_PANELS]:
        runs = group((point.record for point in machines.get(machine, [])), device_of)
        for roofs in reversed(results.roofs[machine]):
            covered = (run for run in runs.get(roofs, []) if is_covered(run, roofs))
            if points := placements(covered, roofs):
                caption = (
                    f"The roofline of {roofs.title}. Each variant is shown at its largest size."
                )
                figure = figure_of(points, roofs, f"Roofline: {roofs.title}")
                yield Picture(f"roofline-{machine.name}-{_column(roofs)}", caption, figure)


def _profiles(results: Results) -> Iterator[Block]:
    for cpu, runs in profiled(point.record for point in results.profiles).items():
        caption = f"Time in each function of sequential {runs[0]['workload']}, on {cpu}."
        yield Picture(f"profile-{plain_name(cpu)}", caption, profile_figure(runs))


def _graphs(results: Results) -> Iterator[Block]:
    declared = (run for runs in results.task_graphs.values() for run in runs if declares_graph(run))
    for workload, runs in group(declared, lambda run: str(run["workload"])).items():
        caption = f"The task graph of {workload}. It is drawn from the declared dependencies."
        yield Picture(f"{workload}-graph", caption, graph_figure(runs[:1]))
    for machine, runs in list(results.task_graphs.items())[:MOST_PANELS]:
        for workload, pairs in group(
            timeline_pairs(runs), lambda pair: str(pair[1]["workload"])
        ).items():
            loop, tasks = max(pairs, key=lambda pair: place_of(pair[1]))
            caption = f"The timeline of {workload} on {tasks['device']['name']}, loop and tasks."
            yield Picture(
                f"{workload}-timeline-{machine.name}", caption, timeline_figure(loop, tasks)
            )


def functions_section(results: Results) -> Iterator[Block]:
    if blocks := [*_profiles(results), *_graphs(results)]:
        yield Heading(2, "Profiles and task graphs")
        yield from blocks
