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
from collections import Counter

from offlab.commands import _arguments, _blocks, _terminal
from offlab.errors import UsageError, warn
from offlab.model.placement import (
    Placement,
    function_placements,
    label_of,
    placements,
    with_evidence,
)
from offlab.model.roofs import Roofs, device_of, measured_roofs, roofs_for
from offlab.records.points import Point
from offlab.records.selection import group
from offlab.report import results
from offlab.report.document import Heading
from offlab.report.findings.cards import cards
from offlab.report.roofs_section import ceilings_table, placement_blocks, roofline_pictures
from offlab.words import counted


def configure(parser: argparse.ArgumentParser) -> None:
    _arguments.add_records(parser, "files or folders of records", "+")
    _arguments.add_out(parser, "results/roofline")
    parser.add_argument("--workload", help="show this workload alone")
    parser.add_argument("--json", action="store_true", help="print a JSON line for each point")
    parser.add_argument(
        "--strict",
        action="store_true",
        help="exit 1 if a point is above its roof unexplained",
    )


def as_json(point: Placement, roofs: Roofs) -> str:
    def fields(source: object, names: str) -> dict[str, object]:
        return {name: getattr(source, name) for name in names.split()}

    return json.dumps(
        {"device": roofs.title}
        | fields(point.record, "params seconds flops bytes loaded sampled")
        | fields(point, "label share reason unexplained advice bound")
        | {"ceiling": fields(point.ceiling, "name value unit spread unreliable")}
    )


def runs_to_place(found: results.Results, workload: str | None) -> list[Point]:
    """`offlab explain` times its points unprofiled, so they serve where a variant has no other."""
    known = {(device_of(point.record), label_of(point.record)) for point in found.points}
    others = [p for p in found.explained if (device_of(p.record), label_of(p.record)) not in known]
    runs = [point for point in found.points + others if workload in (None, point.case.workload)]
    if workload and not runs:
        raise UsageError(f"no verified run of {workload!r} in these records")
    for run in (point.record for point in runs):
        if run.flops is None or run.bytes is None:
            raise UsageError(f"a record of {run.workload} {run.variant} lacks its flops or bytes")
    return runs


def name_what_is_left_out(found: results.Results, runs: list[Point], devices: list[Roofs]) -> None:
    if found.outdated:
        warn(found.outdated)
    if like_cards := cards(found):
        warn(like_cards.summary)
    for label, failed in group((r for r in found.records if r.status == "fail"), label_of).items():
        warn(f"{label}: left out {counted(len(failed), 'failed record')}: {failed[0].reason}")
    without_roofs = Counter(
        device_of(point.record).title
        for point in runs
        if not ((roofs := roofs_for(point.record, devices)) and roofs.least_times(point.record))
    )
    for title, count in without_roofs.items():
        warn(f"no roof was measured for {count} of the runs on {title}; they are left out")


def main(args: argparse.Namespace) -> int:
    found = results.load(args.records)
    devices = measured_roofs(found.records)
    if not devices:
        raise UsageError("no ceilings in these records; add some with `offbench ceilings --out F`")
    runs, explained = runs_to_place(found, args.workload), [p.record for p in found.explained]
    name_what_is_left_out(found, runs, devices)
    _terminal.prepare_folder(args.out)
    if not args.json:
        _blocks.show([ceilings_table(found)], args.out)
    unexplained = False
    for roofs in devices:
        variants = [with_evidence(point, explained, roofs) for point in placements(runs, roofs)]
        functions = function_placements(runs, roofs)
        unexplained |= any(point.unexplained for point in variants + functions)
        if args.json:
            for point in variants + functions:
                print(as_json(point, roofs))
        elif variants:
            blocks = Heading(2, roofs.title), *placement_blocks(variants + functions)
            _blocks.show(blocks, args.out)
        _blocks.show(roofline_pictures(variants, functions, roofs), args.out)
    return int(args.strict and unexplained)
