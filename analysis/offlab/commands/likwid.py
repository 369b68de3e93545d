"""Count a workload's flops and memory traffic with likwid, beside the model's.

It needs `make likwid`. Where the counters are denied it says why, and goes on with modelled
counts. likwid's raw output, the record and the figure go to --out. With RECORDS nothing is run.

examples:
  offlab likwid --size 20000
  offlab likwid --workload heat --steps 10
  offlab likwid --import FLOPS_DP.csv MEM.csv --size 10000
  offlab likwid results/likwid
"""

import argparse
import textwrap
from collections.abc import Iterator
from pathlib import Path

from offlab import program, records
from offlab.commands import _arguments, _terminal
from offlab.cpu_profilers import likwid_advice, likwid_records
from offlab.errors import UsageError
from offlab.figures import style
from offlab.figures.counters import counters_figure, intensities
from offlab.records import Record
from offlab.records.record import Counts, Region
from offlab.words import three_digits, with_prefix


def configure(parser: argparse.ArgumentParser) -> None:
    _arguments.add_records(parser, "stored counts to show again")
    _arguments.add_out(parser, "results/likwid")
    parser.add_argument("--size", type=_arguments.count, help="N (default for a run: its own)")
    _arguments.add_workload(parser)
    parser.add_argument("--repeats", type=int, default=3, help="timed runs a group (default: 3)")
    parser.add_argument(
        "--import", dest="files", type=Path, nargs="+", action="extend", metavar="FILE",
        help="tables or CSV of likwid-perfctr or likwid-mpirun, made elsewhere",
    )  # fmt: skip
    _arguments.add_program(parser, "likwid")


def cell(value: float | None, unit: str, absent: str = "unavailable") -> str:
    if value is None:
        return absent
    return with_prefix(value, unit) if unit else three_digits(value)


def cells(counts: Counts, absent: str) -> list[str]:
    columns = ((counts.flops, "flop"), (counts.bytes, "B"), (counts.intensity, ""))
    return [cell(value, unit, absent) for value, unit in columns]


def table_rows(region: Region) -> Iterator[list[str]]:
    yield [region.name, cell(region.seconds, "s"), "observed", *cells(region, "unavailable")]
    if region.model:
        yield ["", "", "modelled", *cells(region.model, "needs --size")]


def show(record: Record, stem: Path) -> None:
    if not (counters := record.counters):
        return
    groups = f" from {', '.join(counters.groups)}" if counters.groups else ""
    where = f"{record.device.name}, N = {record.size:,}" if record.size else record.device.name
    print(f"{where}: {counters.source} counts{groups}, for one call of each region\n")
    rows = [row for region in counters.regions for row in table_rows(region)]
    headers = ("region", "time", "counts", "flops", "memory traffic", "flop/byte")
    print(_terminal.table(rows, headers, "lrlrrr"), end="\n\n")
    for note in likwid_advice.notes(record, counters):
        print(textwrap.fill(note, 100))
    if any(any(intensities(region).values()) for region in counters.regions):
        _terminal.wrote(style.save(counters_figure(record, counters), stem))


def show_stored(args: argparse.Namespace) -> int:
    if args.files or args.size:
        raise UsageError("--import and --size make a new record; leave them out with RECORDS")
    found = [record for record in records.read(args.records) if record.counters]
    if not found:
        raise UsageError("no record holds counters; make some with `offlab likwid`")
    for number, record in enumerate(found, 1):
        show(record, args.out / (f"intensity-{number}" if len(found) > 1 else "intensity"))
    return 0


def main(args: argparse.Namespace) -> int:
    if args.records:
        return show_stored(args)
    _terminal.prepare_folder(args.out)
    if args.files:
        offbench = (
            program.locate("host") if args.program == "likwid" else program.find(args.program)
        )
        record = likwid_records.imported(args.files, args.size, offbench)
    else:
        run = [*_arguments.run_of_workload(args), f"--repeats={args.repeats}"]
        if args.size:
            run.append(f"--size={args.size}")
        if args.variant != "reference":
            run.append("--threads=1")
        record = likwid_records.measure(args.program, run, args.out)
    records.append(args.out / "records.jsonl", record)
    show(record, args.out / "intensity")
    return _terminal.exit_status([record])
