"""Profile sequential code with gprof, name the hotspot, and plot each function's time against N.

A workload needs `make gprof`. gprof's raw output, the records and the figure go to --out. crunch's
default sizes take some minutes. With RECORDS or --import nothing is run.

examples:
  offlab gprof --size 5000,10000 --repeats 9
  offlab gprof --workload heat --size 1024,2048 --steps 50
  offlab gprof --import gmon.out --program ./app
  offlab gprof results/gprof
"""

import argparse
from pathlib import Path

from tqdm import tqdm

from offlab import program, records
from offlab.commands import _arguments, _terminal
from offlab.cpu_profilers import gprof
from offlab.cpu_profilers.hotspots import (
    growth_exponent,
    profiled,
    resolution,
    sampled_hotspot,
    seconds_a_run,
    unsampled_factor,
)
from offlab.errors import MachineError, UsageError, warn
from offlab.figures import style
from offlab.figures.profile import profile_figure
from offlab.model.roofs import device_of
from offlab.records import Passed, Record
from offlab.records.record import CpuProfile
from offlab.words import percent, printable, slug, with_prefix

CRUNCH_SIZES = "1e4:1e5:1e4"
MOST_ROWS = 15
UNSAMPLED = "It does not sample shared libraries, or the time that a busy machine gives to others."


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    _arguments.add_records(parser, "stored profiles to show again")
    _arguments.add_out(parser, "results/gprof")
    _arguments.add_workload(parser)
    add("--size", help=f"a size, a list or a range (default: its own; for crunch, {CRUNCH_SIZES})")
    add("--repeats", type=int, default=1, help="timed runs a size (default: 1)")
    add("--panel-rows", type=int, help="keep only this many rows of crunch's A in memory")
    add(
        "--import", dest="files", type=Path, nargs="+", action="extend", metavar="FILE",
        help="the gmon.out of your own program, which --program names",
    )  # fmt: skip
    _arguments.add_program(parser, "gprof")


def show_imported(files: list[Path], executable: Path) -> None:
    if not executable.is_file():
        raise UsageError("--import needs the program that wrote it, as in --program ./app")
    symbols = gprof.symbols_of(executable)
    for data in files:
        gprof.require_same_build(executable, symbols, data)
    sample, functions = gprof.flat_profile(gprof.gprof_text(executable, symbols, files))
    longest_first = sorted(functions.values(), key=lambda each: -each.seconds)
    if not (whole := sum(each.seconds for each in longest_first)):
        print(f"gprof took no sample: the program's own code ran under {with_prefix(sample, 's')}.")
        return
    rows = [
        (
            printable(f.name),
            with_prefix(f.seconds, "s"),
            percent(f.seconds / whole),
            f"{f.calls:,}" if f.calls else "",
        )
        for f in longest_first[:MOST_ROWS]
    ]
    print(_terminal.table(rows, ("function", "own time", "share", "calls"), "lrrr"))
    seen = with_prefix(whole, "s")
    print(f"\nHotspot: {rows[0][0]}, with {rows[0][2]} of the {seen} in the program's own code.")
    if gprof.uses_shared_libraries(symbols):
        print(
            f"gprof does not sample shared libraries. If the run took much more than {seen}, the "
            "true hotspot\nmay be in one: link with -static to see it."
        )


def measure(args: argparse.Namespace) -> list[Record]:
    if args.workload.endswith(".c"):
        raise UsageError(
            f"gprof samples no library that is loaded later; build the file in with `make gprof "
            f"WORKLOADS={args.workload}`, and give the workload's name"
        )
    gprof.find_tool("gprof")
    offbench = program.find(args.program)
    run = [*_arguments.run_of_workload(args), "--repeats", args.repeats]
    if args.panel_rows is not None:
        run += ["--panel-rows", args.panel_rows]
    sizes = args.size or (CRUNCH_SIZES if args.workload == "crunch" else None)
    planned = offbench.call(*run, *(["--size", sizes] if sizes else []), "--dry-run")
    if len({point.size for point in planned}) < len(planned):
        raise UsageError("only --size may have several values")
    _terminal.prepare_folder(args.out)
    runs, work = [], [point.flops or point.bytes or 0 for point in planned]
    with tqdm(total=sum(work), bar_format="{l_bar}{bar}| {remaining} left", disable=None) as bar:
        for point, amount in zip(planned, work, strict=True):
            runs.append(gprof.profile_point(offbench, [*run, "--size", point.size], args.out))
            records.append(args.out / "records.jsonl", runs[-1])
            bar.update(amount)
    skipped = [f"N = {r.size}: {r.reason}" for r in runs if r.status == "skipped"]
    if len(skipped) == len(runs):
        raise MachineError(skipped[0])
    for reason in skipped:
        warn(reason)
    for short in (run for run in runs if isinstance(run, Passed) and not run.profile):
        warn(f"N = {short.size}: too short for gprof to sample; raise --size or --repeats")
    return runs


def table_row(run: CpuProfile, names: list[str]) -> list[str]:
    unseen = "< " + with_prefix(resolution(run), "s")
    times = [with_prefix(s, "s") if s else unseen for s in map(seconds_a_run(run).get, names)]
    found = sampled_hotspot(run)
    verdict = f"{found[0]}, {found[1]:.1%}" if found else "too few samples"
    return [f"{run.size:,}", *times, with_prefix(run.seconds, "s"), verdict]


def conclusion(runs: list[CpuProfile]) -> str:
    if not any(seconds_a_run(runs[-1]).values()):
        return "The runs were too short for gprof to sample; raise --size or --repeats."
    if not (found := sampled_hotspot(runs[-1])):
        return f"No hotspot can be named, since gprof missed too much of the run.\n{UNSAMPLED}"
    name, share = found
    text = f"Hotspot: {name}, with {share:.1%} of the functions' samples at N = {runs[-1].size:,}."
    if growth := growth_exponent(runs, name):
        text += f" Its time grows as N^{growth:.2f}."
    if factor := unsampled_factor(runs):
        text += f"\nThe runs took {factor:.1f} times what gprof sampled.\n{UNSAMPLED}"
    return text


def main(args: argparse.Namespace) -> int:
    if args.files:
        show_imported(args.files, Path(args.program))
        return 0
    if args.records and args.size:
        raise UsageError("--size is for a new run; leave it out with RECORDS")
    if data := next((path for path in args.records if path.name.startswith("gmon.")), None):
        raise UsageError(f"for gprof's own data, write --import {data} --program ./app")
    runs = list(gprof.read_stored(args.records)) if args.records else measure(args)
    series = profiled(runs)
    if args.records and not series:
        raise UsageError("no verified record holds a profile; make some with `offlab gprof`")
    cpus, subjects = ({key[part] for key in series} for part in (0, 1))
    for (cpu, subject), profiles in series.items():
        names = list(seconds_a_run(profiles[-1]))
        print(f"{cpu}: gprof's time for each function of {subject}, in one run\n")
        rows = (table_row(run, names) for run in profiles)
        header = ["N", *names, "whole run", "hotspot"]
        print(_terminal.table(rows, header, "r" * (2 + len(names)) + "l"))
        print(f"\n{conclusion(profiles)}")
        suffix = f"-{device_of(profiles[0]).slug}" if len(cpus) > 1 else ""
        suffix += f"-{slug(subject)}" if len(subjects) > 1 else ""
        _terminal.wrote(style.save(profile_figure(profiles), args.out / f"profile{suffix}"))
    return 0 if args.records else _terminal.exit_status(runs)
