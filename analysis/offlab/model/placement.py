"""Places runs under their device's roofs: the bound, the distance and the advice."""

import math
import re
import shlex
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, replace

import msgspec

from offlab import program
from offlab.errors import UsageError
from offlab.model import advice, evidence
from offlab.model.roofs import Roof, Roofs, device_of
from offlab.records import Passed, Record, noise
from offlab.records.points import Point, own_options
from offlab.records.record import Function, Phases
from offlab.records.selection import group, preference
from offlab.words import data_text, size_text

LAUNCH_SHARE = 0.25  # of a run's time, from which launches count as its bound
WORTH_SWITCHING = 1.2


@dataclass(frozen=True)
class Placement:
    record: Passed
    ceiling: Roof  # the roof over the point: memory, or an arithmetic peak
    share: float  # of that roof
    bound: str  # memory, arithmetic, cache, launch, PCIe, parallelism, shared memory or unknown
    reason: str | None  # why the share is over 1
    advice: str
    contradicted: bool = False  # by this run or by another ceiling, so the share means nothing

    @property
    def label(self) -> str:
        return label_of(self.record)

    @property
    def intensity(self) -> float:
        """In flop/byte; infinite for a run that declares no traffic."""
        return self.record.arithmetic[1] / self.record.bytes if self.record.bytes else math.inf

    @property
    def flop_rate(self) -> float:
        return self.record.arithmetic[1] / self.record.seconds

    @property
    def unexplained(self) -> bool:
        return self.share > 1 and self.reason is None


def family_of(record: Record) -> str:
    """The workload, with its type where an option chooses that, and any loaded data."""
    name = f"{record.workload} {record.chosen_type}" if record.chosen_type else record.workload
    return " ".join([name, *(f"({words})" for words in data_text(record.loaded))])


def label_of(record: Record) -> str:
    return f"{family_of(record)} {record.variant}"


def least_launches(record: Passed, latency: float) -> int:
    """A launch for each function, or for each pass that reads and writes the working set."""
    passes = int((record.bytes or 0) / (2 * (record.working_set_bytes or math.inf)))
    launches = max(1, passes, len(record.functions))
    # A run that is quicker than those launches did not make them one after another.
    return launches if launches * latency <= 1.25 * record.seconds else 1


def bound_beside_the_roof(
    record: Passed, roofs: Roofs, roof: Roof, share: float
) -> tuple[str, str] | None:
    """A limit that the roofline does not draw, with its advice."""
    seconds = record.seconds
    if record.data == "copy" and record.phases.transfers > seconds:
        return "PCIe", advice.pcie(record.phases.transfers, seconds)
    if (launch := roofs.ceilings.get("launch")) and record.variant != "reference":
        launches = least_launches(record, launch.value)
        if launches * launch.value > max(share, LAUNCH_SHARE) * seconds:
            return "launch", advice.launch(seconds, launches, launch.value, share * seconds)
    if share >= advice.NEAR_THE_ROOF:
        return None
    if degrees := record.conflict_degrees:
        return "shared memory", advice.shared_memory(record, degrees[0])
    teams = record.team.teams if record.team else None
    if roofs.kind == "gpu" and teams and teams < (roofs.units or 0):
        return "parallelism", advice.parallelism(int(teams), roofs.units or 0, roof, share)
    if record.flops and not roofs.peak_for(record):
        return "unknown", advice.unknown(roof, share, str(record.arithmetic[0]))
    if record.bytes and "memory" not in roofs.ceilings:
        return "unknown", advice.unknown(roof, share, "memory")
    return None


def place(record: Record, roofs: Roofs) -> Placement:
    """Raises UsageError for a record that did not pass, or that no measured roof covers."""
    if not (isinstance(record, Passed) and record.seconds):
        raise UsageError(f"{label_of(record)} has no verified time")
    floors = roofs.least_times(record)
    if not floors:
        raise UsageError(f"{roofs.title} has no measured roof for {label_of(record)}")
    roof = max(floors, key=floors.__getitem__)
    share = floors[roof] / record.seconds
    bound = "memory" if roof.name == "memory" else "arithmetic"
    if bound == "memory" and record.fits_in_cache:
        bound = "cache"
    reason = advice.why_above(record, roof, share) if share > 1 else None
    beyond = share > 1 + noise.TOLERANCE and not advice.why_it_can_exceed(record, roof, share)
    if beyond or roof.unreliable:
        return Placement(
            record, roof, share, bound, reason, advice.unreliable(roof, share, reason), True
        )
    if reason:
        text = f"{advice.reached(roof, share)}. It lies above because {reason}."
        return Placement(record, roof, share, bound, reason, text)
    advise = advice.memory if roof.name == "memory" else advice.arithmetic
    other = bound_beside_the_roof(record, roofs, roof, share)
    bound, text = other or (bound, advise(record, roof, share))
    return Placement(record, roof, share, bound, None, text)


def speed(record: Passed) -> float:
    return (record.items or 1) / record.seconds


def representatives(points: Iterable[Point], roofs: Roofs) -> list[Passed]:
    """For each variant on this device: its preferred run, at its best block."""
    runs = group((p for p in points if device_of(p.record) == roofs), lambda p: label_of(p.record))
    best = (
        max(runs[name], key=lambda p: (preference(p), speed(p.record))) for name in sorted(runs)
    )
    return [point.record for point in best]


def conditions(run: Passed) -> Hashable:
    """What two variants must share, if the gap between their times is to be their own."""
    problem = frozenset(item for item in run.params.items() if item[0] not in ("block", "seed"))
    return run.workload, problem, run.loaded, run.data, run.build.digest


def with_faster_variant(point: Placement, rivals: list[Passed]) -> Placement:
    fastest = max(rivals, key=speed)
    gain = noise.change([point.record], [fastest])
    if gain.speed < WORTH_SWITCHING or not gain.differs:
        return point
    more = f" At this size, {fastest.variant} runs at {gain} this rate."
    return replace(point, advice=point.advice + more)


def explain_command(run: Passed) -> str:
    """For this very point: it sets every option that is not known to be at its default."""
    files = re.split(r"(?<=\.c) ", run.build.source or run.workload)
    if run.from_file:
        files = [run.workload, f"{run.variant}={run.build.source}"]
    words = [*files, "--variant", run.variant, "--size", str(run.size)]
    if run.steps > 1:
        words += ["--steps", str(run.steps)]
    listed = program.listing_of(run)
    defaults = [(each.name, each.default) for each in listed.parameters] if listed else []
    for name, value in own_options(run):
        if (name, value) not in defaults:
            words += ["--set", f"{name}={value}"]
    return f"`offlab explain {shlex.join(words)}`"


def _same_kernels(run: Passed) -> Hashable:
    """Another build, or another matrix, would count otherwise."""
    return device_of(run), label_of(run), own_options(run), run.build.digest


def with_evidence(point: Placement, explained: Iterable[Passed], roofs: Roofs) -> Placement:
    """Only what was measured of the same variant and form, at the nearest size."""
    run = point.record
    if same := group(explained, _same_kernels).get(_same_kernels(run)):
        nearest = min(
            reversed(same), key=lambda each: abs(math.log((each.size or 1) / (run.size or 1)))
        )
        found = evidence.of_run(nearest.kernels, roofs)
        more = found and f" Measured at size {size_text(nearest.size)}: {found}"
    elif roofs.kind == "gpu" and point.share < advice.NEAR_THE_ROOF:
        purpose = "counts the conflicts" if run.conflict_degrees else "measures why"
        more = f" {explain_command(run)} {purpose}."
    else:
        more = ""
    return replace(point, advice=point.advice + more)


def placements(points: Iterable[Point], roofs: Roofs) -> list[Placement]:
    """One for each variant that ran on this device and has a roof there."""
    here = [point for point in points if device_of(point.record) == roofs]
    rivals = group((point.record for point in here), conditions)
    placed = [place(run, roofs) for run in representatives(here, roofs) if roofs.least_times(run)]
    return [with_faster_variant(point, rivals[conditions(point.record)]) for point in placed]


def as_run(function: Function, record: Passed) -> Passed:
    """One function of a task graph, as if it were a workload that had made one step."""
    working_set = min(record.working_set_bytes or math.inf, function.bytes or 0)
    in_cache = working_set <= (record.device.cache_bytes or 0)
    return msgspec.structs.replace(
        record, workload=function.name,
        flops=function.flops, bytes=function.bytes, seconds=function.seconds,
        task_graph=None, samples=(), spread=None, team=None, phases=Phases(), items=None,
        working_set_bytes=working_set, fits_in_cache=in_cache,
    )  # fmt: skip


def function_placements(points: Iterable[Point], roofs: Roofs) -> list[Placement]:
    """One for each function of each variant of a task graph."""
    chosen = representatives((point for point in points if point.record.functions), roofs)
    parts = sorted((as_run(each, run) for run in chosen for each in run.functions), key=label_of)
    return [place(part, roofs) for part in parts if part.seconds and roofs.least_times(part)]
