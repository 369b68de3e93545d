"""Measure what limits a workload's kernels on the GPU, and keep that with its records.

Each point is timed as usual, then profiled as `offlab profile --counters` would. `offlab roofline`
and `offlab report` take their advice from the records that this adds to --out.

examples:
  offlab explain heat --variant naive,tuned
  offlab explain matmul mine.c --variant mine
  offlab explain my.c --size 4096 --set radius=2
"""

import argparse
import sys
import textwrap
from pathlib import Path

from offlab import program, records
from offlab.commands import _arguments, _roofs, _terminal
from offlab.errors import MachineError, warn
from offlab.model import evidence
from offlab.model.placement import label_of
from offlab.profile import wording, workload_kernels
from offlab.program import Program
from offlab.records import Passed, Record
from offlab.words import duration

SWEPT = "variant", "size", "steps", "block"


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "workload",
        nargs="+",
        metavar="WORKLOAD",
        help="its name and any variants' files, or its own C files",
    )
    for name in SWEPT:
        parser.add_argument(f"--{name}", help="as for `offbench run`")
    _arguments.add_set(parser)
    _arguments.add_out(parser, "results/explain")
    _roofs.add_ceilings(parser)
    _arguments.add_program(parser, "offload")


def explained(offbench: Program, arguments: list[object]) -> Record:
    record = offbench.call(*arguments)[0]
    if not isinstance(record, Passed):
        return record
    kernels, denial = workload_kernels.measure(offbench, arguments)
    if denial:
        warn(f"{label_of(record)} has no counters. {denial}")
    return records.extended(record, kernels=kernels)


def with_folder(value: object, given: object) -> object:
    """A record has only the name of a file that an option was given."""
    paths = [*str(given).split(","), str(given)]
    return next((path for path in paths if Path(path).name == value), value)


def show(record: Record, args: argparse.Namespace) -> None:
    title = f"{label_of(record)}, size {record.size:,}"
    if not isinstance(record, Passed):
        print(f"{title}: {record.status}: {record.reason}\n")
        return
    is_counted = any(kernel.counters for kernel in record.kernels)
    roofs = _roofs.of_card(record.device.name, args.ceilings, args.out) if is_counted else None
    print(f"{title}: {duration(record.seconds)} a run\n")
    if record.kernels:
        print(wording.table_text(wording.regions_table(record.kernels)), end="\n\n")
    if turns := evidence.conflicts(record):
        print("Bank conflicts, in turns an access: predicted {}; counted {}.\n".format(*turns))
    if sentences := evidence.of_run(record.kernels, roofs):
        print(textwrap.fill(sentences, 100), end="\n\n")


def main(args: argparse.Namespace) -> int:
    offbench = program.find(args.program)
    options = {name: value for name in SWEPT if (value := getattr(args, name))}
    options |= _arguments.options_set(args)

    def arguments(chosen: dict[str, object]) -> list[object]:
        return ["run", *args.workload, *(f"--{name}={value}" for name, value in chosen.items())]

    planned = offbench.call(*arguments(options), "--dry-run")
    on_device = [point for point in planned if point.device.kind != "host"]
    if not on_device:
        raise MachineError(
            "nothing there runs on a device; for a CPU, use `offlab gprof` or `likwid`"
        )
    _roofs.stored(args.ceilings)
    _terminal.prepare_folder(args.out)
    done = []
    for point in on_device:
        swept = {
            name: with_folder(value, options[name])
            for name, value in point.params.items()
            if name in options and value is not None
        }
        done.append(explained(offbench, arguments(options | swept | {"variant": point.variant})))
        records.append(args.out / "records.jsonl", done[-1])
        show(done[-1], args)
        sys.stdout.flush()  # the next point may take minutes
    return _terminal.exit_status(done)
