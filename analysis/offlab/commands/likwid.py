"""Count each crunch function's flops and memory traffic with likwid, beside the model's.

It needs `make likwid`. Where the counters are denied it says why, and goes on with modelled
counts. likwid's raw output, the record and the figure go to --out. With RECORDS nothing is run.

examples:
  offlab likwid --size 20000
  offlab likwid --import FLOPS_DP.csv MEM.csv --size 10000
  offlab likwid results/likwid
"""

import argparse
import textwrap
from pathlib import Path

from offlab import program, records, style
from offlab.errors import UsageError
from offlab.explain import likwid_records, stored, terminal
from offlab.explain.advice import times
from offlab.explain.counters_figure import counters_figure, intensities
from offlab.explain.roofs import in_panels
from offlab.records import Record
from offlab.units import with_prefix

SIZE = 10_000
AGREEMENT = 1.25  # the factor within which observed traffic matches the model


def configure(parser: argparse.ArgumentParser) -> None:
    terminal.add_records(parser, "stored counts to show again")
    terminal.add_out(parser, "results/likwid")
    parser.add_argument("--size", type=terminal.count, help=f"N (default for a run: {SIZE})")
    parser.add_argument("--repeats", type=int, default=3, help="timed runs a group (default: 3)")
    parser.add_argument(
        "--import", dest="files", type=Path, nargs="+", action="extend", metavar="FILE",
        help="likwid-perfctr's table or CSV output, made elsewhere",
    )  # fmt: skip
    program.add_argument(parser, "likwid")


def cell(value: float | None, unit: str, absent: str = "unavailable") -> str:
    if value is None:
        return absent
    return with_prefix(value, unit) if unit else terminal.three_digits(value)


def table_rows(region: Record) -> list[list[str]]:
    columns = (("flops", "flop"), ("bytes", "B"), ("intensity", ""))
    observed = [cell(region.get(key), unit) for key, unit in columns]
    rows = [[region["name"], cell(region.get("seconds"), "s"), "observed", *observed]]
    if model := region.get("model"):
        rows.append(
            [
                "",
                "",
                "modelled",
                *(cell(model.get(k), u, "needs --size") for k, u in columns),
            ]
        )
    return rows


def traffic_note(region: Record) -> str | None:
    least = (region.get("model") or {}).get("bytes")
    if not (least and region.get("bytes")):
        return None
    ratio = region["bytes"] / least
    start = f"{region['name']} moved {ratio:.2f} times the model's least traffic"
    if ratio > AGREEMENT:
        return (
            f"{start}: up to {times(ratio)} could be saved, unless the counters, which cover the "
            "whole socket, saw other work."
        )
    if ratio < 1 / AGREEMENT:
        return f"{start}: the rest came from the cache."
    return f"{start}, so the model holds."


def notes(record: Record) -> list[str]:
    regions = record["counters"]["regions"]
    missing = dict.fromkeys(
        region.get("unavailable") for region in regions if region.get("unavailable")
    )
    found = [f"Unavailable: {reason}" for reason in missing]
    if record["counters"]["source"] == "modelled":
        return [
            *found,
            "The times are measured. The counts are modelled, not observed.",
        ]
    if in_panels(record):
        return [
            *found,
            "A was made in panels, and function_c's counts include making them.",
        ]
    return found + list(filter(None, map(traffic_note, regions)))


def show(record: Record, stem: Path) -> None:
    counters, size = record["counters"], record["params"].get("size")
    groups = f" from {', '.join(counters['groups'])}" if counters["groups"] else ""
    where = record["device"]["name"] + (f", N = {size:,}" if size else "")
    print(f"{where}: {counters['source']} counts{groups}, for one call of each region\n")
    rows = [row for region in counters["regions"] for row in table_rows(region)]
    headers = ("region", "time", "counts", "flops", "memory traffic", "flop/byte")
    print(terminal.table(rows, headers, "lrlrrr"), end="\n\n")
    for note in notes(record):
        print(textwrap.fill(note, 100))
    if any(any(intensities(region).values()) for region in counters["regions"]):
        terminal.wrote(style.save(counters_figure(record), stem))


def show_stored(args: argparse.Namespace) -> int:
    if args.files or args.size:
        raise UsageError("--import and --size make a new record; leave them out with RECORDS")
    found = [record for record in stored.read(args.records) if record.get("counters")]
    if not found:
        raise UsageError("no record holds counters; make some with `offlab likwid`")
    for number, record in enumerate(found, 1):
        show(
            record,
            args.out / (f"intensity-{number}" if len(found) > 1 else "intensity"),
        )
    return 0


def main(args: argparse.Namespace) -> int:
    if args.records:
        return show_stored(args)
    terminal.prepare_folder(args.out)
    if args.files:
        record = likwid_records.imported(args.files, args.size)
    else:
        record = likwid_records.measure(args.program, args.size or SIZE, args.repeats, args.out)
    records.append(args.out / "records.jsonl", record)
    if "counters" in record:
        show(record, args.out / "intensity")
    return terminal.exit_status([record])
