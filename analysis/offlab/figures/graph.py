"""The task graph, and the timeline of a measured run."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import FancyArrowPatch, FancyBboxPatch
from matplotlib.path import Path
from numpy.typing import NDArray

from offlab.figures import style
from offlab.figures.style import colour
from offlab.model.roofs import device_of
from offlab.model.taskgraph import Graph
from offlab.records import Passed
from offlab.words import percent, time_unit, with_prefix

Points = NDArray[np.float64]

NODE = np.array((0.5, 0.19))  # half the width and height, in the graph's own units
SPACING = np.array((1.9, 1.9))
BENDS = (0, 0.5, -0.5, 0.9, -0.9, 1.3, -1.3, 1.8, -1.8, 2.4, -2.4)


def positions(graph: Graph) -> dict[str, Points]:
    depths = graph.depths()
    places = {}
    for node, depth in depths.items():
        column = [other for other in graph.nodes if depths[other] == depth]
        places[node] = SPACING * (depth, (len(column) - 1) / 2 - column.index(node))
    return places


def touches(curve: Points, centre: Points, margin: float) -> Points:
    return np.asarray((np.abs(curve - centre) < NODE + margin).all(axis=1))


def route(start: Points, end: Points, others: list[Points]) -> Points:
    """The least bent curve that clears the other nodes, cut at the borders of its own two."""
    t = np.linspace(0, 1, 200)[:, None]
    outwards = 1 if start[1] + end[1] >= 0 else -1
    arch = 0.9 * max((end[0] - start[0]) / SPACING[0] - 2, 0)  # long edges pass outside short ones
    for bend in BENDS:
        control = (start + end) / 2 + (0, outwards * (arch + bend))
        curve = (1 - t) ** 2 * start + 2 * t * (1 - t) * control + t**2 * end
        if not any(touches(curve, other, 0.14).any() for other in others):
            break
    return np.asarray(curve[~np.logical_or(touches(curve, start, 0.03), touches(curve, end, 0.03))])


def clearest_spot(curve: Points, others: list[Points]) -> Points:
    middle = curve[len(curve) * 3 // 10 : len(curve) * 6 // 10 + 1]
    if not others:
        return np.asarray(middle[len(middle) // 2])
    gaps = np.linalg.norm(middle[:, None] - np.vstack(others), axis=2).min(axis=1)
    return np.asarray(middle[gaps.argmax()])


def draw_node(axes: Axes, name: str, centre: Points, tint: str) -> None:
    corner, (width, height) = tuple(centre - NODE), 2 * NODE
    axes.add_patch(FancyBboxPatch(corner, width, height, boxstyle="round,pad=0,rounding_size=0.08",
                                  facecolor="white", edgecolor=tint, linewidth=2))  # fmt: skip
    axes.text(
        centre[0], centre[1], name, ha="center", va="center", fontsize=min(10, 110 / len(name))
    )


def graph_figure(graph: Graph, workload: str) -> Figure:
    places = positions(graph)
    curves = {
        edge: route(places[edge[0]], places[edge[1]], [places[n] for n in places if n not in edge])
        for edge in graph.edges
    }
    everything = np.vstack([*places.values(), *curves.values()])
    low, high = everything.min(axis=0) - NODE - 0.1, everything.max(axis=0) + NODE + 0.1
    figure = style.new_figure(max(high[0] - low[0], 7), high[1] - low[1] + 0.7)
    axes = figure.subplots()
    for index, node in enumerate(graph.nodes):
        is_task = 0 < index < len(graph.nodes) - 1
        draw_node(axes, node, places[node], colour(index - 1) if is_task else "0.5")
    for edge, curve in curves.items():
        axes.add_patch(FancyArrowPatch(path=Path(curve), arrowstyle="-|>", mutation_scale=12,
                                       color="0.3", fill=False))  # fmt: skip
        x, y = clearest_spot(curve, [other for key, other in curves.items() if key != edge])
        axes.text(x, y, ", ".join(graph.edges[edge]), ha="center", va="center", style="italic",
                  bbox={"facecolor": "white", "edgecolor": "none", "pad": 1.5})  # fmt: skip
    axes.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]), aspect="equal")
    axes.set_axis_off()
    axes.set_title(f"{workload}: declared dependencies, with the arrays that cause them")
    return figure


def opening_seconds(record: Passed) -> float:
    """Until the longest function has started, and those that start beside it have ended."""
    longest = max(record.functions, key=lambda f: f.end - f.start)
    halfway = (longest.start + longest.end) / 2
    ends = [f.end for f in record.functions if f is not longest and f.start < halfway]
    return max([longest.start, *ends])


def draw_spans(axes: Axes, record: Passed, until: float) -> str:
    scale, unit = time_unit(until)
    for row, function in enumerate(record.functions):
        tint, start, end = colour(row), function.start / scale, function.end / scale
        # The edge keeps a span visible when it is thinner than a pixel.
        axes.barh(row, end - start, 0.6, start, color=tint, edgecolor=tint, linewidth=1)
    names = [f"{f.name}, {with_prefix(f.seconds, 's')}" for f in record.functions]
    axes.set_yticks(range(len(names)), names)
    axes.set(xlim=(-0.01 * until / scale, until / scale), ylim=(len(names) - 0.4, -0.6))
    axes.grid(axis="y", visible=False)
    return unit


def version_title(version: str, record: Passed) -> str:
    spread = record.spread
    noise = "one run" if spread is None else f"spread {percent(spread)}"
    return f"{version} ({record.variant}): {with_prefix(record.seconds, 's')}, {noise}"


def timeline_figure(loop: Passed, tasks: Passed) -> Figure:
    """The two versions side by side: the whole run, and its opening where that is too small."""
    whole = 1.03 * max(f.end for run in (loop, tasks) for f in run.functions) or 1e-9
    opening = 1.4 * max(opening_seconds(loop), opening_seconds(tasks))
    views = {"time from the first start": whole}
    if 0 < opening < whole / 3:
        views["the opening, enlarged"] = opening
    figure = style.new_figure(11, 0.8 + 2.1 * len(views))
    grid = figure.subplots(len(views), 2, squeeze=False)
    for column, (version, record) in enumerate((("loop version", loop), ("task version", tasks))):
        grid[0][column].set_title(version_title(version, record), fontsize=10)
        for row, (name, until) in enumerate(views.items()):
            axes = grid[row][column]
            axes.set_xlabel(f"{name} ({draw_spans(axes, record, until)})")
    size, device = tasks.size, device_of(tasks).title
    figure.suptitle(f"{tasks.workload}, N = {size:,}: {device}")
    return figure
