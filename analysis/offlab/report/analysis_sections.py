"""The sections on ceilings, rooflines, profiles and task graphs."""

import math
from collections.abc import Iterator

from offlab.cpu_profilers.hotspots import profiled
from offlab.figures.axes import MOST_PANELS
from offlab.figures.graph import graph_figure, timeline_figure
from offlab.figures.profile import profile_figure
from offlab.figures.roofline import journeys_figure
from offlab.model.placement import Placement
from offlab.model.roofs import Roofs, roof_label, roofs_for
from offlab.model.taskgraph import graph_of_record, timeline_pairs
from offlab.records.machines import Machine, plain_name
from offlab.records.points import operations_unit, place_of
from offlab.records.selection import group
from offlab.report.document import Block, Paragraph, Picture
from offlab.report.ladders import Ladder, on_strongest_device
from offlab.report.results import Results
from offlab.report.tables import Entry, side_by_side
from offlab.words import NOTHING, counted, quantity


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
            entries += [((roof_label(name),), machine, cells)] * any(values.values())
    return side_by_side(["ceiling"], columns, entries)


def _journey(results: Results, ladder: Ladder) -> list[Placement]:
    ends = dict.fromkeys(filter(None, (ladder.naive, ladder.best)))
    placed = [each for each in map(results.placement, ends) if each]
    in_flops = operations_unit(ladder.best.record) == "flop/s"
    drawable = in_flops and ladder.share and all(0 < p.intensity < math.inf for p in placed)
    return placed if drawable else []


def _rooflines(results: Results, ladders: list[Ladder]) -> Iterator[Block]:
    strongest = on_strongest_device(ladders) or ladders
    first = strongest[0].best
    here = (each for each in strongest if each.best.place == first.place)
    journeys = {
        results.name(each.case): found for each in here if (found := _journey(results, each))
    }
    if journeys and (roofs := roofs_for(first.record, results.roofs[first.machine])):
        caption = (
            f"The roofline of {roofs.title}. Each line runs from a workload's naive variant "
            "(hollow) to its best. Integer work is not drawn; “offlab roofline” draws every "
            "variant on every device."
        )
        name = f"roofline-{first.machine.name}-{_column(roofs)}"
        yield Picture(name, caption, journeys_figure(journeys, roofs))


def roofs_section(results: Results, machines: dict[Machine, list[Ladder]]) -> Iterator[Block]:
    if any(results.roofs.values()):
        yield Paragraph("What each device delivered to the kernels of “offbench ceilings”.")
        yield _ceilings_table(results)
        for ladders in list(machines.values())[:MOST_PANELS]:
            yield from _rooflines(results, ladders)


def _profiles(results: Results) -> Iterator[Block]:
    by_series = profiled(point.record for point in results.profiles)
    several = len({subject for _, subject in by_series}) > 1
    for (cpu, subject), runs in by_series.items():
        caption = f"Time in each function of sequential {subject}, on {cpu}."
        name = f"profile-{plain_name(cpu)}" + f"-{subject}" * several
        yield Picture(name, caption, profile_figure(runs))


def _graphs(results: Results) -> Iterator[Block]:
    graphs = (point for points in results.task_graphs.values() for point in points)
    for workload, (first, *_) in group(graphs, lambda point: point.case.workload).items():
        caption = f"The task graph of {workload}. It is drawn from the declared dependencies."
        figure = graph_figure(graph_of_record(first.record), workload)
        yield Picture(f"{workload}-graph", caption, figure)
    pairs = [pair for runs in results.task_graphs.values() for pair in timeline_pairs(runs)]
    for workload, found in group(pairs, lambda pair: pair[1].workload).items():
        loop, tasks = max(found, key=lambda pair: place_of(pair[1]))
        caption = f"The timeline of {workload} on {tasks.device.name}, loop and tasks."
        yield Picture(f"{workload}-timeline", caption, timeline_figure(loop, tasks))


def functions_section(results: Results) -> Iterator[Block]:
    yield from _profiles(results)
    yield from _graphs(results)
