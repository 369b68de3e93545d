"""Show a workload's data accesses, flops and operational intensity, and lower bounds on its time.

The costs are those that the workload declares to offbench; nothing is run. Where they are
polynomials in the size, the formulas are shown too.

examples:
  offlab model crunch --size 1e4
  offlab model heat --size 16384 --steps 100 --ceilings results/ceilings.jsonl
  offlab model matmul --size 1024 --element-bytes 1 \\
      --cores 1024 --clock 1GHz --bandwidth 100GB/s --shared-bandwidth 1TB/s
"""

import argparse
import json
import math
import textwrap
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from offlab import program, records
from offlab.commands import _arguments, _terminal
from offlab.commands._arguments import count, rate_in
from offlab.errors import UsageError
from offlab.model.bounds import UNITS, Rates, least_seconds, measured_rates
from offlab.model.formulas import AMOUNTS, fit, formula_text
from offlab.model.roofs import measured_roofs
from offlab.records.listing import Cost, Workload
from offlab.records.points import operations_unit
from offlab.words import counted, three_digits, time_unit, with_prefix

Formulas = dict[str, dict[str, str]]


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("workload")
    add("--size", type=count, help="N (default: the workload's)")
    add("--steps", type=count, default=1)
    _arguments.add_set(parser)
    add("--type", help="short for --set type=TYPE")
    add("--tile", help="short for --set tile=TILE")
    add("--element-bytes", type=count, help="give every element this size")
    add("--json", action="store_true", help="print one JSON object")
    _arguments.add_program(parser, "host")
    add = parser.add_argument_group("a machine, for lower bounds on time").add_argument
    add("--cores", type=count)
    add("--clock", type=rate_in("Hz"), help="such as 1GHz")
    add("--ops-per-cycle", type=count, help="of one core (default: 1)")
    add("--peak", type=rate_in("flop/s"), help="instead of those three")
    add("--bandwidth", type=rate_in("B/s"), help="such as 100GB/s")
    add("--shared-bandwidth", "--team-bandwidth", type=rate_in("B/s"), help="of shared memory")
    add("--ceilings", type=Path, nargs="+", metavar="RECORDS", help="from `offbench ceilings`")


def ask(args: argparse.Namespace) -> tuple[Workload, Formulas]:
    """The workload at the chosen point, and the formulas of one step."""
    offbench = program.find(args.program)
    given = {name: getattr(args, name) for name in ("size", "steps", "type", "tile")}
    options = _arguments.options_set(args) | {name: value for name, value in given.items() if value}

    def listing(**changes: int) -> Workload:
        workload = offbench.listing(args.workload, options | changes)
        for cost in workload.costs if args.element_bytes else ():
            cost.bytes = args.element_bytes * cost.accesses
            cost.shared_bytes = args.element_bytes * cost.shared_accesses
        return workload

    workload = listing()
    if workload.parameter("size").values == ["max"]:
        raise UsageError("only a run can settle a size of max; give a number")
    if any(len(each.values) > 1 for each in workload.parameters + workload.modes):
        raise UsageError("--set takes one value for an option, not a list or a range")
    fitted = fit(workload, lambda n: listing(size=n, steps=1).costs).items()
    return workload, {name: {k: formula_text(f) for k, f in of.items()} for name, of in fitted}


def machines(args: argparse.Namespace, workload: Workload) -> dict[str, Rates]:
    by_cores = args.cores or args.clock or args.ops_per_cycle
    if args.peak and by_cores:
        raise UsageError("give --peak, or --cores and --clock, not both")
    if by_cores and not (args.cores and args.clock):
        raise UsageError("the arithmetic peak needs both --cores and --clock")
    devices = measured_roofs(records.read(args.ceilings or []))
    if args.ceilings and not devices:
        raise UsageError("--ceilings: these records hold none; make some with `offbench ceilings`")
    peak = args.cores * args.clock * (args.ops_per_cycle or 1) if by_cores else args.peak
    rates = dict(zip(UNITS, (peak, args.bandwidth, args.shared_bandwidth), strict=True))
    described = {"the machine described": rates} if any(rates.values()) else {}
    return described | {roofs.title: measured_rates(roofs, workload) for roofs in devices}


def intensity(cost: Cost) -> float | None:
    return cost.flops / cost.bytes if cost.bytes else None


def as_json(cost: Cost, amounts: Sequence[str], targets: dict[str, Rates]) -> dict[str, Any]:
    least = {name: least_seconds(cost, rates) for name, rates in targets.items()}
    found = {key: getattr(cost, key) for key in ("name", *amounts)}
    return found | {"intensity": intensity(cost), "least_seconds": least}


def print_json(
    workload: Workload, variants: list[Cost], formulas: Formulas, targets: dict[str, Rates]
) -> None:
    parts: list[dict[str, Any]] = [
        as_json(c, AMOUNTS, targets) | {"formulas": formulas[c.name]} for c in workload.costs
    ]
    found = {name: workload.parameter(name).values[0] for name in ("size", "steps")}
    print(json.dumps({
        "workload": workload.name, **found, "precision": workload.precision,
        "matrix_units": any(variant.matrix_units for variant in workload.variants),
        "parts": parts, "notes": workload.cost_notes,
        "variants": [as_json(variant, ("flops", "bytes"), targets) for variant in variants],
    }))  # fmt: skip


def print_formulas(formulas: Formulas, flop: str) -> None:
    keys = ("accesses", "flops", "bytes", "intensity", "limit")
    rows = [[name, *(found.get(key, "-") for key in keys)] for name, found in formulas.items()]
    headers = ("one step", "accesses", f"{flop}s", "bytes", f"{flop}/byte", "for large N")
    print(_terminal.table(rows, headers, "llllll"), end="\n\n")


def print_numbers(heading: str, costs: list[Cost], keys: Sequence[str], flop: str) -> None:
    rows = []
    for cost in costs:
        amounts = (getattr(cost, key) for key in keys)
        exact = (f"{value:,.0f}" if value < 1e15 else f"{value:.4g}" for value in amounts)
        ratio = "-" if (found := intensity(cost)) is None else three_digits(found)
        rows.append([cost.name, *exact, with_prefix(cost.bytes, "B"), ratio])
    headers = (heading, *(key.replace("flop", flop) for key in keys), "", f"{flop}/byte")
    print(_terminal.table(rows, headers, "l" + "r" * (len(keys) + 2)), end="\n\n")


def bound_cells(times: dict[str, float], limits: list[str]) -> list[str]:
    """In one unit, so that they can be compared at a glance."""
    bound = max(times, key=times.__getitem__)
    scale, unit = time_unit(times[bound])
    shown = {k: f"{s / scale:.{4 if s >= scale else 3}g} {unit}" for k, s in times.items()}
    return [*(shown.get(limit, "-") for limit in limits), shown[bound], bound]


def print_bounds(name: str, rates: Rates, costs: list[Cost], flop: str) -> None:
    units = {limit: unit.replace("flop", flop) for limit, unit in UNITS.items()}
    known = (f"{limit} {with_prefix(rate, units[limit])}" for limit, rate in rates.items() if rate)
    print(f"Lower bounds on {name}: {', '.join(known)}\n")
    floors = {cost.name: times for cost in costs if (times := least_seconds(cost, rates))}
    if not floors:
        print("The workload uses none of these.\n")
        return
    limits = list(dict.fromkeys(limit for times in floors.values() for limit in times))
    rows = [[cost, *bound_cells(times, limits)] for cost, times in floors.items()]
    headers = ("", *limits, "at least", "bound")
    print(_terminal.table(rows, headers, "l" + "r" * (len(limits) + 1) + "l"), end="\n\n")


def main(args: argparse.Namespace) -> int:
    workload, formulas = ask(args)
    targets = machines(args, workload)
    variants: list[Cost] = [] if args.element_bytes else [*workload.variants]
    if args.json:
        print_json(workload, variants, formulas, targets)
        return 0
    size = workload.parameter("size").values[0]
    print(f"{args.workload}, N = {size:,}, {counted(args.steps, 'step')}\n")
    flop = operations_unit(workload).removesuffix("/s")
    print_formulas(formulas, flop)
    if workload.cost_notes:
        print(textwrap.fill(workload.cost_notes, 100), end="\n\n")
    print_numbers("at this size", workload.costs, ("accesses", "flops", "bytes"), flop)
    if variants:
        print_numbers("as each variant declares", variants, ("flops", "bytes"), flop)
    # A variant may move less than any of those counts, by making several steps in one pass.
    least = min((cost.bytes for cost in workload.costs), default=math.inf)
    for name, rates in targets.items():
        print_bounds(name, rates, workload.costs + [v for v in variants if v.bytes < least], flop)
    return 0
