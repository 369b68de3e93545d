"""What the records say about the machines and the methods, and what was left out."""

from collections import Counter
from collections.abc import Iterator
from statistics import median

from offlab.records import Passed, noise
from offlab.records.points import place_of
from offlab.records.record import Device
from offlab.records.selection import group
from offlab.report.document import MOST_ROWS, Block, Bullets, Paragraph, Table
from offlab.report.results import Results
from offlab.words import (
    NOTHING,
    SAMPLED_LEGEND,
    counted,
    listed,
    percent,
    quantity,
    size_text,
    span,
)


def _device_text(device: Device, units: str) -> str:
    details = [
        device.name,
        device.architecture,
        device.generation if device.kind == "gpu" else None,
        device.units and counted(device.units, units),
        device.cores and counted(device.cores, "core"),
        device.memory_bytes and f"{quantity(device.memory_bytes, 'B')} of memory",
        device.cache_bytes and f"{quantity(device.cache_bytes, 'B')} of cache",
    ]
    return ", ".join(str(detail) for detail in details if detail)


def _description(found: list[Passed]) -> dict[str, list[str]]:
    devices = group(dict.fromkeys(record.device for record in found), lambda device: device.kind)
    builds = dict.fromkeys(record.build for record in found)
    dates = sorted({record.date[:10] for record in found if record.date})
    gpus, hosts = devices.get("gpu", []), devices.get("host", [])
    waits = (device.spin for device in gpus if device.spin is not None)
    return {
        "GPU": [_device_text(device, "multiprocessor") for device in gpus],
        "driver": [device.driver for device in gpus if device.driver],
        "waiting for the GPU": ["spinning" if spin else "sleeping" for spin in waits],
        "CPU": [_device_text(device, "thread") for device in hosts],
        "thread binding": [device.binding for device in hosts if device.binding],
        "compiler": [build.compiler for build in builds if build.compiler],
        "version": [build.version for build in builds if build.version],
        "commit": [build.commit for build in builds if build.commit],
        "program's digest": [build.digest for build in builds if build.digest],
        "measured": [span(dates)] if dates else [],
        "records that passed": [f"{len(found):,}"],
    }


def setup_section(results: Results) -> Iterator[Block]:
    if not results.machines:
        return
    described = {machine: _description(found) for machine, found in results.passed.items()}
    for machine, facts in described.items():
        if machine.cpu and not facts["CPU"]:
            facts["CPU"] = [machine.cpu]
    rows = [
        [name, *(listed(facts[name]) or NOTHING for facts in described.values())]
        for name in described[results.machines[0]]
        if any(facts[name] for facts in described.values())
    ]
    yield Table(["", *(machine.name for machine in described)], rows)
    flags = dict.fromkeys(r.build.flags for found in results.passed.values() for r in found)
    if rows := [[text] for text in flags if text]:
        yield Table(["compiler flags, for each build"], rows)


def _timing(runs: list[Passed]) -> str:
    counts = sorted(len(run.samples) or 1 for run in runs)
    text = f"A time is the median of {span([f'{count:,}' for count in counts])} timed runs."
    if spreads := sorted(run.spread for run in runs if run.spread is not None):
        text += (
            " The spread is their interquartile range over the median: "
            f"{percent(median(spreads))} for the middle point, and {percent(spreads[-1])} at worst."
        )
    if single := counts.count(1):
        text += f" Timed once, and so with no spread: {counted(single, 'point')}."
    return text


def _checking(runs: list[Passed]) -> str:
    methods = Counter((run.check and run.check.method) or "not recorded" for run in runs)
    ways = listed(f"{method} ({count:,})" for method, count in methods.most_common())
    text = f"Only results that passed their check are used. Points by method: {ways}."
    if any(run.sampled for run in runs):
        text += f" {SAMPLED_LEGEND} A wrong element may lie between them."
    warned = {run.workload: run.check.warning for run in runs if run.check and run.check.warning}
    return text + "".join(f" A warning for {name}: {words}." for name, words in warned.items())


def methods_section(results: Results) -> Iterator[Block]:
    runs = [point.record for point in results.points]
    if not runs:
        return
    data = (
        "A rate with resident data counts computing alone. “Copies at the ends” adds one "
        "allocation, upload and download, each timed once. “Copy every step” allocates, uploads, "
        "computes, downloads and frees in each step, and its rate counts all of that."
    )
    differences = (
        f"Two times differ when they are more than {noise.TOLERANCE:.0%} apart, and further apart "
        "than separate runs drift on such a device. “Within noise” means that no change of "
        f"{noise.RESOLUTION:.0%} can be hidden, and “cannot tell” that one can. “offlab compare” "
        "and “offlab fleet” use the same rule."
    )
    selection = (
        "Of several records of one point, the newest is used; of like cards, the median one's. "
        "Runs under a profiler set no rate. GB means 10⁹ bytes."
    )
    leads = ("Checks.", "Timing.", "Data.", "Noise.", "Records.")
    texts = (_checking(runs), _timing(runs), data, differences, selection)
    yield Bullets([Paragraph(text, lead) for lead, text in zip(leads, texts, strict=True)])


def left_out_section(results: Results) -> Iterator[Block]:
    rest = group(
        (record for record in results.records if record.status != "pass"),
        lambda r: (r.status, r.workload, r.variant, place_of(r).kind, r.device.name),
    )
    if not rest:
        return
    yield Paragraph("No figure or finding uses these.")
    rows = []
    for (status, workload, variant, _, device), found in sorted(rest.items()):
        sizes = sorted({record.size for record in found if record.size})
        sizes_text = span([size_text(size) for size in sizes]) if sizes else NOTHING
        reason = found[0].reason or NOTHING
        rows.append(
            [status, f"{workload} {variant}", device, f"{len(found):,}", sizes_text, reason]
        )
    header = ["status", "variant", "device", "records", "sizes", "the first one's reason"]
    yield Table(header, rows, max(MOST_ROWS, sum(row[0] == "fail" for row in rows)))
