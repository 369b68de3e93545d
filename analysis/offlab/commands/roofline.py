"""Place every variant under its device's measured roofs, and say what to do about it.

RECORDS must hold the output of `offbench ceilings` as well as the runs. Each device gets a
figure: a CPU core, the whole CPU and a GPU are separate devices.

examples:
  offbench ceilings --out results/runs.jsonl
  offbench run crunch --variant all --out results/runs.jsonl
  offlab roofline results
"""

import argparse
import json
import textwrap
from collections import Counter
from dataclasses import asdict

from offlab import style
from offlab.errors import UsageError
from offlab.explain import stored, terminal
from offlab.explain.advice import percent
from offlab.explain.ceilings import device_of
from offlab.explain.roofline_figure import functions_figure, roofline_figure
from offlab.explain.roofs import (
    Placement,
    Roofs,
    function_placements,
    least_times,
    machines,
    placements,
    roofs_for,
    timed_runs,
)
from offlab.records import Record
from offlab.units import with_prefix


def configure(parser: argparse.ArgumentParser) -> None:
    terminal.add_records(parser, "files or folders of records", "+")
    terminal.add_out(parser, "results/roofline")
    parser.add_argument("--workload", help="show this workload alone")
    parser.add_argument("--json", action="store_true", help="print a JSON line for each point")
    parser.add_argument(
        "--strict",
        action="store_true",
        help="exit 1 if a point is above its roof unexplained",
    )


def print_points(points: list[Placement]) -> None:
    rows = [
        (
            point.label,
            f"{point.record['params']['size']:,}",
            with_prefix(point.record["seconds"], "s"),
            terminal.three_digits(point.intensity),
            point.ceiling.name,
            percent(point.share),
            "UNEXPLAINED" if point.unexplained else point.bound,
        )
        for point in points
    ]
    headers = ("point", "size", "time", "flop/byte", "roof", "share", "bound")
    print(terminal.table(rows, headers, "lrrrlrl"), end="\n\n")
    for point in points:
        print(textwrap.fill(f"{point.label}: {point.advice}", 100, subsequent_indent="    "))
    print()


def print_device(roofs: Roofs, *groups: list[Placement]) -> None:
    measured = (f"{c.name} {with_prefix(c.value, c.unit)}" for c in roofs.ceilings.values())
    print(f"== {roofs.title}\n{textwrap.fill('Ceilings: ' + ', '.join(measured), 100)}\n")
    for points in filter(None, groups):
        print_points(points)


def as_json(point: Placement, roofs: Roofs) -> str:
    fields = ("label", "share", "bound", "reason", "unexplained", "advice")
    return json.dumps(
        {
            "device": roofs.title,
            **{key: point.record[key] for key in ("params", "seconds", "flops", "bytes")},
            **{name: getattr(point, name) for name in fields},
            "ceiling": asdict(point.ceiling),
        }
    )


def warn_of_runs_without_roofs(runs: list[Record], devices: list[Roofs]) -> None:
    def covered(run: Record) -> bool:
        roofs = roofs_for(run, devices)
        return bool(roofs and least_times(run, roofs))

    for title, count in Counter(device_of(run).title for run in runs if not covered(run)).items():
        terminal.warn(f"no roof was measured for {count} of the runs on {title}; they are left out")


def main(args: argparse.Namespace) -> int:
    found = stored.read(args.records)
    devices = machines(found)
    if not devices:
        raise UsageError("no ceilings in these records; add some with `offbench ceilings --out F`")
    runs = [run for run in timed_runs(found) if args.workload in (None, run["workload"])]
    if args.workload and not runs:
        raise UsageError(f"no verified run of {args.workload!r} in these records")
    terminal.prepare_folder(args.out)
    warn_of_runs_without_roofs(runs, devices)
    unexplained = False
    for roofs in devices:
        variants, functions = placements(runs, roofs), function_placements(runs, roofs)
        unexplained |= any(point.unexplained for point in variants + functions)
        if args.json:
            for point in variants + functions:
                print(as_json(point, roofs))
        else:
            print_device(roofs, variants, functions)
        figures = {"roofline": roofline_figure} | (
            {"functions": functions_figure} if functions else {}
        )
        for name, draw in figures.items():
            terminal.wrote(style.save(draw(runs, roofs), args.out / f"{name}-{roofs.slug}"))
    return int(args.strict and unexplained)
