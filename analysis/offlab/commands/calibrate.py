"""Find the size or step count at which the sequential baseline takes a given time.

  offlab calibrate matmul --set type=f32       the size that takes 60 s
  offlab calibrate heat --size 1024 --seconds 10    the steps that take 10 s at that size

The size is varied unless --size is given. If no size that fits in memory would take long enough,
the steps are varied instead. The answer has been run and checked, not only predicted.
"""

import argparse
import functools
import json
import math
import shlex
import sys
from dataclasses import dataclass, replace

from offlab import program
from offlab.commands import _arguments
from offlab.errors import MachineError, UsageError, WrongResultError
from offlab.program import Program, Source
from offlab.records import Passed, Record
from offlab.run.studies import inputs, study, toml_table
from offlab.run.studies.calibration import OutOfRangeError, Trial, search
from offlab.run.studies.points import Batch, Value
from offlab.run.studies.target import Target
from offlab.words import with_prefix

LONGEST_SECONDS = 86_400
SHORTEST_SECONDS = 1e-9  # a coarse clock may read 0


@dataclass(frozen=True)
class Baseline:
    """A workload's reference, with everything fixed but `axis`."""

    offbench: Program
    batch: Batch
    axis: str

    def arguments(self, value: Value) -> list[str]:
        return replace(self.batch, axes=self.batch.axes | {self.axis: [value]}).arguments()

    def preview(self, value: Value) -> Record:
        return self.offbench.call(*self.arguments(value), "--dry-run")[0]

    def values(self) -> range:
        axis = self.offbench.workloads[self.batch.workload].parameter(self.axis)
        most = self.preview("max").size if self.axis == "size" else int(axis.max or 1)
        return range(int(axis.min or 1), most + 1)

    def work(self, value: int) -> float:
        record = self.preview(value)
        return (record.flops or 0) + (record.bytes or 0) or value

    def seconds(self, value: int) -> float:
        record = self.offbench.call(*self.arguments(value), "--budget", 0.05, "--force")[0]
        if not isinstance(record, Passed):
            error = WrongResultError if record.status == "fail" else MachineError
            raise error(f"{self.batch.workload} at {self.axis} {value}: {record.reason}")
        seconds = max(record.seconds, SHORTEST_SECONDS)
        print(f"  {self.axis} {value}: {with_prefix(seconds, 's')}", file=sys.stderr, flush=True)
        return seconds

    def calibrate(self, target: float, tolerance: float) -> Trial:
        return search(self.seconds, functools.cache(self.work), self.values(), target, tolerance)


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("workload", help="a name, or a .c file")
    parser.add_argument("--seconds", type=float, default=60, help="the time (default: 60)")
    fixed = parser.add_mutually_exclusive_group()
    fixed.add_argument("--size", help="keep this size, and vary the steps")
    fixed.add_argument("--steps", help="keep these steps, and vary the size")
    _arguments.add_set(parser)
    parser.add_argument(
        "--tolerance", type=float, default=0.05, help="a share of the time (default: 0.05)"
    )
    parser.add_argument("--json", action="store_true", help="print the answer as JSON")
    _arguments.add_program(parser, default="host")


def main(args: argparse.Namespace) -> int:
    if not 0 < args.seconds <= LONGEST_SECONDS:
        raise UsageError(f"--seconds must be above 0 and at most {LONGEST_SECONDS}")
    if not 0 < args.tolerance < 1:
        raise UsageError("--tolerance must lie between 0 and 1")
    baseline, found = solve(baseline_of(args), args)
    within = abs(found.seconds / args.seconds - 1) <= args.tolerance
    fixed = (
        baseline.batch.defaults | baseline.batch.combinations()[0] | {baseline.axis: found.value}
    )
    command = shlex.join(["offbench", *baseline.arguments(found.value)])
    if args.json:
        answer = {"workload": args.workload, "size": fixed["size"], "steps": fixed["steps"]}
        answer |= {"seconds": found.seconds, "within_tolerance": within, "command": command}
        print(json.dumps(answer))
        return 0
    print(
        f"Sequential {args.workload} takes {with_prefix(found.seconds, 's')} at size "
        f"{fixed['size']}, steps {fixed['steps']}, on {baseline.offbench.info.host.cpu}:\n"
        f"  {command}"
    )
    if not within:
        print(f"No trial came within {args.tolerance:.0%} of {args.seconds:g} s; this was nearest.")
    return 0


def baseline_of(args: argparse.Namespace) -> Baseline:
    offbench = program.find(args.program)
    given = {name: value for name in ("size", "steps") if (value := getattr(args, name))}
    options = toml_table.table_of("--set", _arguments.options_set(args))
    table = toml_table.Table("calibrate", options.entries | given | {"variant": "reference"})
    name = args.workload
    if inputs.names_a_file(name, Target("here", {"host": offbench}, {})):
        offbench = offbench.compiled(Source((name,)))
        name = next(iter(offbench.workloads))
    workload = offbench.workloads[table.choice("workload", name, offbench.workloads)]
    own = [each.name for each in workload.parameters if each.own]
    options.allow_only([toml_table.key_of(name) for name in [*own, "seed"]])
    batch = study.sweep_of(table, Target("here", {"host": offbench}, {}), workload.name, "host")
    if math.prod(map(len, batch.axes.values())) > 1:
        raise UsageError("calibrate takes one value for each option, not a list or a range")
    batch = replace(batch, library=args.workload if offbench.library else None)
    return Baseline(offbench, batch, "steps" if args.size else "size")


def solve(baseline: Baseline, args: argparse.Namespace) -> tuple[Baseline, Trial]:
    try:
        return baseline, baseline.calibrate(args.seconds, args.tolerance)
    except OutOfRangeError as error:
        problem = (
            f"the most that is possible here, {baseline.axis} {error.largest.value}, would take "
            f"only about {with_prefix(error.largest.seconds, 's')}"
        )
        if args.steps or baseline.axis == "steps":
            raise MachineError(problem) from None
    print(f"offlab: {problem}; varying the steps at the default size", file=sys.stderr)
    return solve(replace(baseline, axis="steps"), args)
