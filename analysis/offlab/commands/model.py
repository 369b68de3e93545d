"""Show a workload's data accesses, flops and operational intensity, and lower bounds on its time.

The formulas need no offbench. With one, what each variant declares is shown too; that is all
there is for a workload of your own.

examples:
  offlab model crunch --size 1e4
  offlab model heat --size 16384 --steps 100 --ceilings results/ceilings.jsonl
  offlab model matmul --size 1024 --element-bytes 1 \\
      --cores 1024 --clock 1GHz --bandwidth 100GB/s --team-bandwidth 1TB/s
"""

import argparse
import json
import math
import textwrap
from pathlib import Path

from offlab import program
from offlab.errors import UsageError
from offlab.explain import bounds, stored, terminal
from offlab.explain.ceilings import machines
from offlab.explain.formulas import TYPE_BYTES
from offlab.explain.workload_model import evaluate
from offlab.records import Record
from offlab.units import with_prefix


def configure(parser: argparse.ArgumentParser) -> None:
    count = terminal.count
    parser.add_argument("workload")
    parser.add_argument("--size", type=count, help="N (default: the workload's)")
    parser.add_argument("--steps", type=count, default=1)
    parser.add_argument("--type", choices=TYPE_BYTES, help="of matmul (default: f64)")
    parser.add_argument("--tile", type=count, help="the side of matmul's blocks (default: 32)")
    parser.add_argument(
        "--set",
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="a workload's own option",
    )
    parser.add_argument("--element-bytes", type=count, help="give every element this size")
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    program.add_argument(parser, "host")
    machine = parser.add_argument_group("a machine, for lower bounds on time")
    machine.add_argument("--cores", type=count)
    machine.add_argument("--clock", type=bounds.rate_in("Hz"), help="such as 1GHz")
    machine.add_argument("--ops-per-cycle", type=count, help="of one core (default: 1)")
    machine.add_argument("--peak", type=bounds.rate_in("flop/s"), help="instead of those three")
    machine.add_argument("--bandwidth", type=bounds.rate_in("B/s"), help="such as 100GB/s")
    machine.add_argument("--team-bandwidth", type=bounds.rate_in("B/s"), help="of team memory")
    machine.add_argument(
        "--ceilings",
        type=Path,
        nargs="+",
        metavar="RECORDS",
        help="from `offbench ceilings`",
    )


def chosen_options(args: argparse.Namespace) -> dict[str, str]:
    options = {}
    for setting in args.set:
        name, _, value = setting.partition("=")
        if not (name and value):
            raise UsageError(f"--set {setting}: write it as NAME=VALUE")
        options[name] = value
    return options | {
        name: str(value) for name in ("type", "tile") if (value := getattr(args, name))
    }


def chosen_machines(args: argparse.Namespace, model: Record) -> list[bounds.Machine]:
    devices = machines(stored.read(args.ceilings or []))
    if args.ceilings and not devices:
        raise UsageError("--ceilings: these records hold none; make some with `offbench ceilings`")
    precision, matrix_units = model["precision"], model["matrix_units"]
    measured = [bounds.measured(roofs, precision, matrix_units=matrix_units) for roofs in devices]
    return bounds.described(args) + measured


def amount(value: float | None) -> str:
    if value is None:
        return "-"
    return f"{value:,.0f}" if value < 1e15 else f"{value:.4g}"


def print_formulas(model: Record) -> None:
    keys = ("accesses", "flops", "bytes", "intensity", "limit")
    rows = [[part["name"], *(part["formulas"][key] for key in keys)] for part in model["parts"]]
    headers = ("one step", "accesses", "flops", "bytes", "flop/byte", "for large N")
    print(terminal.table(rows, headers, "llllll"))
    print(f"\n{textwrap.fill(model['notes'], 100)}\n")


def print_numbers(heading: str, parts: list[Record]) -> None:
    keys = [key for key in ("accesses", "flops", "bytes") if key in parts[0]]
    rows = [
        [
            part["name"],
            *(amount(part[key]) for key in keys),
            with_prefix(part["bytes"], "B"),
            terminal.three_digits(part["flops"] / part["bytes"]) if part["bytes"] else "-",
        ]
        for part in parts
    ]
    headers = (heading, *keys, "", "flop/byte")
    print(terminal.table(rows, headers, "l" + "r" * (len(keys) + 2)), end="\n\n")


def bound_cells(times: dict[str, float], limits: list[str]) -> list[str]:
    """In one unit, so that they can be compared at a glance."""
    bound = max(times, key=times.__getitem__)
    scale, unit = terminal.time_unit(times[bound])
    shown = {
        limit: f"{seconds / scale:.{4 if seconds >= scale else 3}g} {unit}"
        for limit, seconds in times.items()
    }
    return [*(shown.get(limit, "-") for limit in limits), shown[bound], bound]


def parts_to_bound(model: Record) -> list[Record]:
    """With the variants that move less than the formulas, by making several steps a pass."""
    least = min((part["bytes"] for part in model["parts"]), default=math.inf)
    return [*model["parts"], *(each for each in model["variants"] if each["bytes"] < least)]


def print_bounds(machine: bounds.Machine, parts: list[Record]) -> None:
    floors = {part["name"]: times for part in parts if (times := machine.least_seconds(part))}
    print(f"Lower bounds on {machine}\n")
    if not floors:
        print("The workload uses none of these.\n")
        return
    limits = list(dict.fromkeys(name for times in floors.values() for name in times))
    rows = [[name, *bound_cells(times, limits)] for name, times in floors.items()]
    headers = ("", *limits, "at least", "bound")
    print(terminal.table(rows, headers, "l" + "r" * (len(limits) + 1) + "l"), end="\n\n")


def main(args: argparse.Namespace) -> int:
    model = evaluate(args, chosen_options(args))
    parts, targets = parts_to_bound(model), chosen_machines(args, model)
    if args.json:
        for part in parts:
            part["least_seconds"] = {each.name: each.least_seconds(part) for each in targets}
        print(json.dumps(model))
        return 0
    steps = f"{args.steps:,} steps" if args.steps > 1 else "one step"
    print(f"{args.workload}, N = {model['size']:,}, {steps}\n")
    if model["parts"]:
        print_formulas(model)
        print_numbers("at this size", model["parts"])
    if model["variants"]:
        print_numbers("as offbench declares", model["variants"])
    for machine in targets:
        print_bounds(machine, parts)
    return 0
