"""Pictures of saved arrays. `params` are the run's, as far as they are known."""

import itertools
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import PowerNorm
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from offlab.errors import UsageError
from offlab.figures import style
from offlab.figures.saved_arrays import Array, finite, open_matrix, stride_for
from offlab.model.banks import BANKS, ORDERS, PADS, WARP, WIDTH, Tile

Params = dict[str, Any]

MOST_PIXELS, MOST_BODIES = 1400, 20_000


def square_image(path: Path) -> tuple[Array, int]:
    """A sample of the array that is as fine as the picture, and the array's side."""
    array = open_matrix(path)
    if array.shape[0] != array.shape[1]:
        raise UsageError(f"{path}: its shape {array.shape} is not square")
    stride = stride_for(len(array), MOST_PIXELS)
    return finite(array[::stride, ::stride], path), len(array)


def canvas(title: str) -> tuple[Figure, Axes]:
    figure = style.new_figure(7, 6)
    axes = figure.subplots()
    axes.grid(visible=False)
    figure.suptitle(title)
    return figure, axes


def after_steps(params: Params) -> str:
    return f", after step {params['steps']:,}" if params.get("steps") else ""


def fractal(path: Path, params: Params) -> Figure:
    counts, n = square_image(path)
    figure, axes = canvas(f"fractal, {n:,} × {n:,}")
    left, bottom, span = (params.get(name) for name in ("left", "bottom", "span"))
    if left is None or bottom is None or not span:
        left, bottom, span = 0, 0, n
        axes.set(xlabel="real part (index i)", ylabel="imaginary part (index j)")
    else:
        axes.set(xlabel="real part of c", ylabel="imaginary part of c")
    image = axes.imshow(counts.T, origin="lower", cmap="magma", norm=PowerNorm(0.4),
                        extent=(left, left + span, bottom, bottom + span))  # fmt: skip
    figure.colorbar(image, label="iterations")
    return figure


def heat(path: Path, params: Params) -> Figure:
    grid, n = square_image(path)
    figure, axes = canvas(f"heat, {n:,} × {n:,}{after_steps(params)}")
    image = axes.imshow(grid, cmap="inferno", extent=(0, n, n, 0))
    axes.set(xlabel="column (cells)", ylabel="row (cells)")
    figure.colorbar(image, label="temperature (the source is 100)")
    return figure


def view_of(positions: Array) -> tuple[Array, Array]:
    """Corners that hold the crowd: a close encounter throws a few bodies very far."""
    low, high = np.percentile(positions, (10, 90), axis=0)
    reach = (high - low).max() or 1.0
    return (low + high) / 2 - 0.8 * reach, (low + high) / 2 + 0.8 * reach


def nbody(path: Path, params: Params) -> Figure:
    array = open_matrix(path)
    if array.shape[1] != 5:
        raise UsageError(f"{path}: its shape {array.shape} is not n × 5 (x, y, vx, vy, mass)")
    bodies = finite(array[:: stride_for(len(array), MOST_BODIES)], path)
    low, high = view_of(bodies[:, :2])
    x, y, vx, vy, mass = bodies[((bodies[:, :2] >= low) & (bodies[:, :2] <= high)).all(axis=1)].T
    shown = f"{len(x):,} of " if len(x) < len(array) else ""
    figure, axes = canvas(f"nbody, {shown}{len(array):,} bodies{after_steps(params)}")
    area = np.abs(mass) / (np.abs(mass).max() or 1) * np.clip(20_000 / len(x), 2, 90)
    speed = np.hypot(vx, vy)
    dots = axes.scatter(x, y, area, speed, cmap="viridis", vmax=np.percentile(speed, 98),
                        linewidths=0, rasterized=len(x) > 2000)  # fmt: skip
    axes.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]), aspect="equal")
    axes.set(xlabel="x (model units)", ylabel="y (model units)")
    axes.set_title("a dot's area shows its mass", fontsize=9)
    figure.colorbar(dots, label="speed (model units)", extend="max")
    return figure


def possible_tiles(path: Path) -> list[Tile]:
    """The array shows the rows, and whether reading and writing differ, but nothing else."""
    out = open_matrix(path)
    if out.shape[1] not in (16 * WIDTH, 32 * WIDTH):
        raise UsageError(f"{path}: its shape {out.shape} is not tiles × 512 or tiles × 1024")
    first = finite(out[0], path)
    layouts = (Tile(len(first) // WIDTH, *each) for each in itertools.product(ORDERS, ORDERS, PADS))
    return [tile for tile in layouts if (tile.result() == first).all()]


def draw_access(axes: Axes, tile: Tile, access: str) -> None:
    banks = tile.banks()
    axes.imshow(banks, cmap="cividis", vmin=0, vmax=BANKS - 1)
    if tile.pad:
        axes.add_patch(Rectangle((tile.shape[1] - 0.5, -0.5), tile.pad, len(banks), fill=False,
                                 hatch="////", edgecolor="white", linewidth=0))  # fmt: skip
    rows, columns = tile.cells(access)
    for row, column in zip(rows[:WARP], columns[:WARP], strict=True):
        axes.add_patch(Rectangle((column - 0.5, row - 0.5), 1, 1, facecolor="white", linewidth=0.8,
                                 edgecolor=style.PALETTE[1], clip_on=False, zorder=3))  # fmt: skip
        axes.text(column, row, str(banks[row, column]), ha="center", va="center", fontsize=6)
    axes.set_title(tile.prediction(access), fontsize=10)
    axes.set(xlabel="column (4-byte words)", ylabel="row")
    axes.grid(visible=False)


def tiles(layouts: list[Tile]) -> Figure:
    """A row for each layout."""
    width, height = max(tile.shape[1] for tile in layouts), sum(tile.shape[0] for tile in layouts)
    figure = style.new_figure(2.4 + 0.3 * width, 0.9 + 0.8 * len(layouts) + 0.145 * height)
    panels = figure.subplots(len(layouts), 2, squeeze=False)
    for tile, (written, read) in zip(layouts, panels, strict=True):
        draw_access(written, tile, "write")
        draw_access(read, tile, "read")
    figure.colorbar(panels[0, 0].images[0], ax=panels, label="bank", aspect=20 * len(layouts))
    title = f"tiles, {WIDTH} × {layouts[0].rows} threads"
    if len(layouts) > 1:
        title += f": the saved array fits each of these {len(layouts)} layouts"
    figure.suptitle(title)
    legend = "White cells are the first warp's, with their banks; padding is hatched."
    figure.supxlabel(legend, fontsize=8)
    return figure
