"""The section on what `offlab explain` measured of each variant's kernels."""

from collections.abc import Iterator

from offlab.model import evidence
from offlab.model.roofs import Roofs, roofs_for
from offlab.records.kernels import Kernel
from offlab.records.points import Point
from offlab.records.selection import group
from offlab.report.document import Block, Bullets, Paragraph, Table
from offlab.report.results import Results
from offlab.words import (
    NOTHING,
    duration,
    percent,
    quantity,
    size_text,
    three_digits,
    value_text,
)

LEGEND = (
    "The longest kernel of each variant. Its time is by the GPU's clock, for one launch; the last "
    "five columns are Nsight Compute's counts. The roof is the one that its counted DRAM bytes or "
    "flops come nearest to, and the tensor cores' work is in neither."
)
HEADER = [
    *("variant", "size", "kernel time", "registers", "occupancy"),
    *("DRAM", "of roof", "busiest unit", "leading stall", "sectors a load"),
]


def _name(point: Point, siblings: list[Point]) -> str:
    """With the options that tell it from the others of its workload."""
    others = {option for each in siblings for option in each.case.options}
    varied = [(k, v) for k, v in point.case.options if sum(name == k for name, _ in others) > 1]
    words = [f"{name.replace('-', ' ')} {value_text(value)}" for name, value in varied]
    return point.case.with_steps(", ".join([f"{point.case.workload} {point.variant}", *words]))


def _share(pair: tuple[str, float] | None) -> str:
    return f"{pair[0]} {percent(pair[1])}" if pair else NOTHING


def _counted_cells(kernel: Kernel, roofs: Roofs | None) -> list[str]:
    if not (counters := kernel.counters):
        return [NOTHING] * 5
    sectors = counters.loads.sectors_a_request
    return [
        quantity(counters.byte_rate, "B/s"),
        _share(evidence.under_roof(kernel, roofs)),
        _share(evidence.busiest_unit(counters)),
        _share(evidence.leading_stall(counters)),
        three_digits(sectors) if sectors else NOTHING,
    ]


def _row(name: str, point: Point, roofs: Roofs | None) -> list[str]:
    kernel = point.record.kernels[0]
    each = duration(kernel.seconds / (kernel.launches or 1))
    resources = [value_text(kernel.registers), percent(kernel.occupancy)]
    if point.record.conflict_degrees:  # it works in shared memory, which has no measured roof
        roofs = None
    return [name, size_text(point.size), each, *resources, *_counted_cells(kernel, roofs)]


def _of_machine(results: Results, points: list[Point]) -> Iterator[Block]:
    workloads = group(points, lambda point: point.case.workload)
    names = {p: _name(p, members) for members in workloads.values() for p in members}
    roofs = roofs_for(points[0].record, results.roofs[points[0].machine])
    yield Table(HEADER, [_row(name, point, roofs) for point, name in names.items()])
    advice = {name: evidence.faults_of_run(p.record.kernels, roofs) for p, name in names.items()}
    if any(advice.values()):
        yield Bullets([Paragraph(text, f"{name}:", True) for name, text in advice.items() if text])
    conflicts = {name: evidence.conflicts(point.record) for point, name in names.items()}
    if rows := [[name, *found] for name, found in conflicts.items() if found]:
        yield Paragraph(
            "Bank conflicts, as the turns that an access takes; the worse access first."
        )
        yield Table(["variant", "predicted", "counted"], rows)


def kernels_section(results: Results) -> Iterator[Block]:
    if results.explained:
        yield Paragraph(LEGEND)
    for machine, points in group(results.explained, lambda point: point.machine).items():
        if len(results.machines) > 1:
            yield Paragraph(f"On {machine.name}:")
        yield from _of_machine(results, points)
