"""Profile sequential crunch with gprof, name the hotspot, and plot each function's time against N.

It needs `make gprof`. gprof's raw output, the records and the figure go to --out. The default
sizes take some minutes. With RECORDS nothing is run.

examples:
  offlab gprof
  offlab gprof --size 5000,10000 --repeats 9
  offlab gprof results/gprof
"""

import argparse

from tqdm import tqdm

from offlab import program, records
from offlab.commands import _arguments, _terminal
from offlab.errors import MachineError, UsageError, warn
from offlab.figures import style
from offlab.figures.profile import profile_figure
from offlab.model.roofs import device_of
from offlab.profilers.gprof import find_gprof, profile_point
from offlab.profilers.hotspots import (
    growth_exponent,
    longest,
    profiled,
    resolution,
    seconds_a_run,
    waiting_factor,
)
from offlab.records import Passed, Record
from offlab.words import with_prefix

SIZES = "1e4:1e5:1e4"


def configure(parser: argparse.ArgumentParser) -> None:
    _arguments.add_records(parser, "stored profiles to show again")
    _arguments.add_out(parser, "results/gprof")
    parser.add_argument("--size", help=f"a size, a list or a range (default: {SIZES})")
    parser.add_argument("--repeats", type=int, default=1, help="timed runs a size (default: 1)")
    parser.add_argument(
        "--panel-rows",
        type=int,
        default=0,
        help="keep only this many rows of A in memory",
    )
    _arguments.add_program(parser, "gprof")


def measure(args: argparse.Namespace) -> list[Record]:
    find_gprof()
    offbench = program.find(args.program)
    run = ["run", "crunch", "--variant", "reference", "--repeats", args.repeats]
    run += ["--panel-rows", args.panel_rows]
    planned = offbench.call(*run, "--size", args.size or SIZES, "--dry-run")
    _terminal.prepare_folder(args.out)
    runs, work = [], sum(point.flops or 0 for point in planned)
    with tqdm(total=work, unit="flop", unit_scale=True, disable=None) as bar:
        for point in planned:
            runs.append(profile_point(offbench, [*run, "--size", point.size], args.out))
            records.append(args.out / "records.jsonl", runs[-1])
            bar.update(point.flops)
    skipped = [f"N = {r.size}: {r.reason}" for r in runs if r.status == "skipped"]
    if len(skipped) == len(runs):
        raise MachineError(skipped[0])
    for reason in skipped:
        warn(reason)
    return runs


def table_row(run: Passed) -> list[str]:
    unseen = "< " + with_prefix(resolution(run), "s")
    times = [with_prefix(s, "s") if s else unseen for s in seconds_a_run(run).values()]
    found = longest(seconds_a_run(run))
    verdict = f"{found[0]}, {found[1]:.1%}" if found else "no samples"
    return [f"{run.size:,}", *times, verdict]


def conclusion(runs: list[Passed]) -> str:
    found = longest(seconds_a_run(runs[-1]))
    if not found:
        return "The runs were too short for gprof to sample; raise --size or --repeats."
    name, share = found
    text = f"Hotspot: {name}, with {share:.1%} of the functions' samples at N = {runs[-1].size:,}."
    if growth := growth_exponent(runs, name):
        text += f" Its time grows as N^{growth:.2f}."
    if factor := waiting_factor(runs):
        text += f"\nThe machine was busy: the runs took {factor:.1f} times gprof's CPU time."
    return text


def main(args: argparse.Namespace) -> int:
    if args.records and args.size:
        raise UsageError("--size is for a new run; leave it out with RECORDS")
    runs = records.read(args.records) if args.records else measure(args)
    by_cpu = profiled(runs)
    if args.records and not by_cpu:
        raise UsageError("no verified record holds a profile; make some with `offlab gprof`")
    for cpu, profiles in by_cpu.items():
        names = list(seconds_a_run(profiles[-1]))
        print(f"{cpu}: gprof's time for each function, in one run\n")
        align = "r" * (1 + len(names)) + "l"
        print(_terminal.table(map(table_row, profiles), ["N", *names, "hotspot"], align))
        print(f"\n{conclusion(profiles)}")
        suffix = f"-{device_of(profiles[0]).slug}" if len(by_cpu) > 1 else ""
        _terminal.wrote(style.save(profile_figure(profiles), args.out / f"profile{suffix}"))
    return 0 if args.records else _terminal.exit_status(runs)
