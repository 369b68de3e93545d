"""Draw the arrays that `offbench run --save DIR` wrote: fractal, heat, nbody or tiles.

If the run's record is in DIR too, the picture takes its device, the fractal's window and the
tile's layout from it. A saved tile does not show its layout, so without a record every layout that
fits is drawn, unless --write, --read and --pad say which it was. A tile's corner is also printed.

examples:
  offbench run heat --size 256 --steps 1000 --save plate
  offlab draw plate
  offlab draw tile --write col --read col --pad 1
"""

import argparse
from dataclasses import asdict
from datetime import UTC, datetime
from pathlib import Path

from offlab import records
from offlab.commands import _terminal
from offlab.errors import UsageError
from offlab.figures import pictures, style
from offlab.figures.pictures import Params
from offlab.model.banks import ORDERS, PADS, WIDTH, Array, Tile
from offlab.records import Record

ARRAYS = {"fractal": "counts.npy", "heat": "grid.npy", "nbody": "bodies.npy", "tiles": "out.npy"}
PICTURES = {"fractal": pictures.fractal, "heat": pictures.heat, "nbody": pictures.nbody}
TILE_OPTIONS = ("write", "read", "pad")
CORNER = 6


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folders", nargs="+", type=Path, metavar="DIR", help="saved arrays")
    parser.add_argument("--out", type=Path, metavar="DIR", help="(default: beside the arrays)")
    parser.add_argument("--write", choices=ORDERS, help="of a tile")
    parser.add_argument("--read", choices=ORDERS, help="of a tile")
    parser.add_argument("--pad", type=int, choices=PADS, help="of a tile")


def saving_runs(array: Path, workload: str) -> list[Record]:
    """The runs that may have saved it. offbench writes a run's record just after its arrays."""
    saved = array.stat().st_mtime
    files = sorted(path for path in array.parent.glob("*.jsonl") if path.stat().st_mtime >= saved)
    runs = [r for r in records.read(files) if r.workload == workload and r.status != "skipped"]
    dates = {f"{datetime.fromtimestamp(saved + late, UTC):%Y-%m-%dT%H:%M:%SZ}" for late in (0, 1)}
    return [run for run in runs if run.date in dates] or runs  # a copy has the time of copying


def shared_params(runs: list[Record]) -> Params:
    first = runs[0].params if runs else {}
    return {k: value for k, value in first.items() if all(r.params.get(k) == value for r in runs)}


def saved_layouts(array: Path, runs: list[Record], options: Params) -> list[Tile]:
    """Those that fit the array, the options, and one of the records if there are any."""

    def fits(tile: Tile, params: Params) -> bool:
        return all(params.get(name) in (None, getattr(tile, name)) for name in TILE_OPTIONS)

    layouts = [tile for tile in pictures.possible_tiles(array) if fits(tile, options)]
    if not layouts:
        raise UsageError(f"{array}: not the result of a tile with these --write and --read")
    recorded = [tile for tile in layouts if any(fits(tile, run.params) for run in runs)]
    if runs and not recorded:
        raise UsageError(f"{array}: the record beside it has another layout")
    return recorded or layouts


def print_corner(title: str, values: Array) -> None:
    rows = (" ".join(f"{value:5}" for value in row) for row in values[:CORNER, :CORNER])
    print(title, *rows, sep="\n", end="\n\n")


def print_tile(layouts: list[Tile]) -> None:
    print(f"The top left {CORNER} × {CORNER} of the tile. Thread (x, y) writes {WIDTH} y + x.\n")
    for order, tile in {tile.write: tile for tile in layouts}.items():
        print_corner(f"As written by {order}: what each cell holds", tile.written())
    print_corner("As read: what each thread got", layouts[0].result().reshape(-1, WIDTH))
    for tile in layouts:
        print(f"{tile.prediction('write')}; {tile.prediction('read')}")
    if len(layouts) > 1:
        print("The saved array fits each of these. Choose one with --write and --pad.")
        return
    options = " ".join(f"--set {name}={value}" for name, value in asdict(layouts[0]).items())
    print("Where counters are allowed, this counts the conflicts:")
    print(f"  offlab explain tiles {options}")


def draw(folder: Path, workload: str, args: argparse.Namespace) -> None:
    array = folder / ARRAYS[workload]
    runs = saving_runs(array, workload)
    if workload == "tiles":
        layouts = saved_layouts(array, runs, vars(args))
        print_tile(layouts)
        figure = pictures.tiles(layouts)
    else:
        figure = PICTURES[workload](array, shared_params(runs))
    if len({(run.device.name, run.status) for run in runs}) == 1:
        wrong = "; FAILED its check" if runs[0].status == "fail" else ""
        figure.suptitle(f"{figure.get_suptitle()}\n{runs[0].device.name}{wrong}")
    prefix = f"{folder.resolve().name}-" if args.out and len(args.folders) > 1 else ""
    _terminal.wrote(style.save(figure, (args.out or folder) / f"{prefix}{workload}"))


def main(args: argparse.Namespace) -> int:
    for folder in args.folders:
        if not folder.is_dir():
            raise UsageError(f"{folder}: not a folder; give the DIR of `offbench run --save DIR`")
        saved = [workload for workload, name in ARRAYS.items() if (folder / name).exists()]
        if not saved:
            known = ", ".join(f"{name} ({workload})" for workload, name in ARRAYS.items())
            raise UsageError(f"{folder}: holds none of {known}")
        for workload in saved:
            draw(folder, workload, args)
    return 0
