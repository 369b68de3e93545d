"""What the measurements of one kernel show. Each sentence here has its condition beside it."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from offlab.model.advice import NEAR_THE_ROOF
from offlab.model.roofs import Roofs
from offlab.records import Passed
from offlab.records.kernels import Access, Kernel, KernelCounters
from offlab.words import counted, duration, listed, percent, three_digits, with_prefix

WARP = 32
WORTH_SAYING = 0.03  # of the whole, for what is a fault only by its cost
SHORTEST_JUDGED = 20e-6  # a shorter kernel's time is mostly that of starting it
MANY_LAUNCHES = 100
MANY_EMULATED_LAUNCHES = 10_000  # fewer could be slowed by one wait for a core
LEAST_FILL = 1 / 16  # of the card's threads: a warp for each scheduler
MOST_REGISTERS, REGISTER_FILE = 255, 65536
LEAST_SPILLED = 64  # bytes; the slow paths of sin and cos keep up to 40 there, and seldom run
ON_TENSOR_CORES = 0.1
SATURATED = 0.7
STALLS = {
    "long_scoreboard": "for loads from global or local memory",
    "short_scoreboard": "for shared memory or special functions",
    "lg_throttle": "for room in the queue of global and local accesses",
    "mio_throttle": "for room in the queue of shared memory and special functions",
    "math_pipe_throttle": "for a busy arithmetic unit",
    "barrier": "at barriers",
    "membar": "at memory fences",
    "wait": "for the result of the instruction before",
    "not_selected": "for their turn, ready to run",
    "no_instruction": "for instructions to be fetched",
    "branch_resolving": "for branches",
    "drain": "for their last stores",
    "gmma": "for the tensor cores",
    "sleeping": "asleep",
}
GLOBAL_STALLS = "long_scoreboard", "lg_throttle", "drain", "tex_throttle"
SHARED_STALLS = "short_scoreboard", "mio_throttle"
UNITS = {
    "issue": "instruction issue",
    "f64": "the float64 units",
    "tensor": "the tensor cores",
    "L1": "L1 with shared memory",
    "L2": "the L2 cache",
}


class Fault(NamedTuple):
    kind: str
    seconds: float  # the most that mending it could save
    evidence: str
    advice: str


def _generic_mode(kernel: Kernel) -> Iterator[Fault]:
    if kernel.mode == "generic":
        yield Fault(
            "generic_mode",
            kernel.seconds,
            "It runs in generic mode: one thread of each team runs the code outside `parallel`, "
            "and the others wait for it.",
            "Use the combined `target teams distribute parallel for`, with `collapse` for nested "
            "loops. `-Rpass-analysis=openmp-opt` names what kept it from SPMD mode.",
        )


def _launch_bound(kernel: Kernel) -> Iterator[Fault]:
    many = MANY_LAUNCHES if kernel.card else MANY_EMULATED_LAUNCHES
    if kernel.launches >= many and kernel.overhead_seconds > kernel.seconds:
        each, around = (s / kernel.launches for s in (kernel.seconds, kernel.overhead_seconds))
        yield Fault(
            "launch_bound",
            kernel.overhead_seconds,
            f"Each of its {kernel.launches:,} launches runs for {duration(each)}, and launching it "
            f"and waiting for it take {duration(around)} more.",
            "Give each launch more work: move the enclosing loop into the region, or merge it with "
            "its neighbours.",
        )


def _too_narrow(kernel: Kernel) -> Iterator[Fault]:
    teams, threads, units = kernel.teams, kernel.threads, kernel.multiprocessors
    if not (teams and threads and units and kernel.fill and kernel.occupancy):
        return
    shape = f"It launches {counted(teams, 'team')} of {counted(threads, 'thread')}"
    if threads < WARP and kernel.mode != "generic":
        yield Fault(
            "few_threads",
            kernel.seconds * (1 - threads / WARP),
            f"{shape}, which leaves {WARP - threads} of each warp's {WARP} lanes idle.",
            "Raise `thread_limit` or `num_threads` to a multiple of 32, such as 128, or drop it.",
        )
    elif teams < SATURATED * units or kernel.fill <= min(LEAST_FILL, kernel.occupancy / 2):
        trips = f" Its loop has {kernel.trips:,} trips." if kernel.trips else ""
        was_limited = (kernel.trips or 0) > teams * threads
        yield Fault(
            "few_teams",
            kernel.seconds * (1 - min(kernel.fill / kernel.occupancy, teams / units)),
            f"{shape} on {units} multiprocessors: {percent(kernel.fill)} of the threads that the "
            f"card can hold.{trips}",
            "Drop `num_teams`, or raise it to several for each multiprocessor."
            if was_limited
            else "Share out more iterations: `teams distribute parallel for`, with `collapse` over "
            "the inner loops.",
        )


def _spills(kernel: Kernel) -> Iterator[Fault]:
    if (kernel.local_bytes or 0) < LEAST_SPILLED:
        return
    evidence = (
        f"A thread has {kernel.registers} registers and {kernel.local_bytes} B of local memory."
    )
    share = 1.0
    if counters := kernel.counters:
        local = counters.loads.local_sectors + counters.stores.local_sectors
        share = local / ((local + counters.loads.sectors + counters.stores.sectors) or 1)
        evidence += f" That memory takes {percent(share)} of its loads and stores."
        share *= _waiting(counters, GLOBAL_STALLS)
    limit = min(MOST_REGISTERS, REGISTER_FILE // (kernel.thread_limit or 1))
    advice = (
        "It is out of registers: keep fewer values alive at once, or lower `thread_limit`."
        if (kernel.registers or 0) >= limit - 8
        else "Registers are left, so it is an array indexed at run time, or a call's frame: make "
        "the indices constant by unrolling, and inline the calls."
    )
    yield Fault("spills", kernel.seconds * share, evidence, advice)


def _waiting(counters: KernelCounters, reasons: tuple[str, ...]) -> float:
    return min(sum(counters.stalls.get(reason, 0) for reason in reasons), 1)


def _ways(counters: KernelCounters) -> dict[str, Access]:
    return {"loads": counters.loads, "stores": counters.stores}


def _is_scattered(access: Access, every_sector: float) -> bool:
    """Lanes that all read one word also use little of their sector, but need only that one."""
    few_used = access.used_share is not None and access.used_share <= 0.5
    return few_used and access.sectors > 8 * access.requests and access.sectors > every_sector / 4


def _uncoalesced(kernel: Kernel, counters: KernelCounters) -> Iterator[Fault]:
    every = counters.loads.sectors + counters.stores.sectors
    scattered = {way: a for way, a in _ways(counters).items() if _is_scattered(a, every)}
    if scattered and _waiting(counters, GLOBAL_STALLS + SHARED_STALLS) > 0.5:
        wasted = sum(a.sectors * (1 - (a.used_share or 1)) for a in scattered.values()) / every
        each = (
            f"a warp's {way} touch {three_digits(a.sectors / a.requests)} sectors of 32 B and use "
            f"{percent(a.used_share)} of them"
            for way, a in scattered.items()
        )
        yield Fault(
            "uncoalesced",
            kernel.seconds * wasted,
            f"In global memory, {'; '.join(each)}.",
            "Let neighbouring threads touch neighbouring elements: swap the loops, split "
            "structures into arrays, or pass the data through shared memory.",
        )


def _bank_conflicts(kernel: Kernel, counters: KernelCounters) -> Iterator[Fault]:
    degrees = {way: d for way, a in _ways(counters).items() if (d := a.conflict_degree or 1) >= 1.5}
    if degrees and (busy := counters.busy.get("L1", 0)) > 0.5:
        conflicts, wavefronts = (
            sum(getattr(access, name) for access in _ways(counters).values())
            for name in ("conflicts", "wavefronts")
        )
        each = (f"its {way} take {three_digits(degree)} turns" for way, degree in degrees.items())
        yield Fault(
            "bank_conflicts",
            kernel.seconds * min(busy, 1) * conflicts / wavefronts,
            f"In shared memory, {listed(each)} where one would do.",
            "If the lanes walk down a column, pad the tile's rows by an element or two, so that it "
            "lies across the banks.",
        )


def faults(kernel: Kernel, share_of_roof: float | None = None) -> list[Fault]:
    """Near its roof, a kernel can gain only from moving fewer bytes."""
    found = list(_generic_mode(kernel))
    if kernel.clock != "device":
        return found
    found += _launch_bound(kernel)
    if kernel.seconds < SHORTEST_JUDGED * kernel.launches:
        return found
    found += _spills(kernel)
    if counters := kernel.counters:
        found += (*_uncoalesced(kernel, counters), *_bank_conflicts(kernel, counters))
    busiest = max(counters.busy.values(), default=0) if counters else 0
    if (share_of_roof or 0) < NEAR_THE_ROOF and busiest < SATURATED:
        found += _too_narrow(kernel)
    return sorted(found, key=lambda fault: -fault.seconds)


def under_roof(kernel: Kernel, roofs: Roofs | None) -> tuple[str, float] | None:
    """The roof that its counted bytes or flops come nearest to, and their share of it."""
    if not ((counters := kernel.counters) and roofs):
        return None
    work = {"memory": counters.bytes} | counters.flops
    rates = {name: n / counters.seconds for name, n in work.items() if name in roofs.ceilings}
    shares = {name: rate / roofs.ceilings[name].value for name, rate in rates.items()}
    return max(shares.items(), key=lambda pair: pair[1], default=None)


def leading_stall(counters: KernelCounters) -> tuple[str, float] | None:
    stalls = (pair for pair in counters.stalls.items() if pair[0] != "selected")
    return max(stalls, key=lambda pair: pair[1], default=None)


def busiest_unit(counters: KernelCounters) -> tuple[str, float] | None:
    units = ((UNITS.get(unit, unit), share) for unit, share in counters.busy.items())
    return max(units, key=lambda pair: pair[1], default=None)


def what_was_counted(counters: KernelCounters, placed: tuple[str, float] | None) -> str:
    """`placed` is a roof's name, and the kernel's share of it."""
    text = f"It moves {with_prefix(counters.bytes / counters.seconds, 'B/s')} of DRAM"
    on_tensor_cores = counters.busy.get("tensor", 0) >= ON_TENSOR_CORES
    if not on_tensor_cores and (flops := sum(counters.flops.values())):
        text += f" and makes {with_prefix(flops / counters.seconds, 'flop/s')}"
    text += f": {percent(placed[1])} of the {placed[0]} roof." if placed else "."
    if on_tensor_cores:
        text += " The tensor cores' flops are not counted."
    if unit := busiest_unit(counters):
        text += f" On the chip the busiest is {unit[0]}, at {percent(unit[1])}."
    if stall := leading_stall(counters):
        reason = STALLS.get(stall[0], "")
        text += f" Warps spend {percent(stall[1])} of their time waiting {reason} ({stall[0]})."
    return " ".join(text.split())


def conflicts(record: Passed) -> tuple[str, str] | None:
    """The turns that accesses to shared memory take, the worse first: predicted, and counted."""
    counters = record.kernels[0].counters if record.kernels else None
    if not (counters and record.conflict_degrees):
        return None
    degrees = sorted((a.conflict_degree or 1 for a in _ways(counters).values()), reverse=True)
    predicted = ", ".join(f"{degree:g}" for degree in record.conflict_degrees)
    return predicted, ", ".join(map(three_digits, degrees))


def faults_of_run(kernels: Sequence[Kernel], roofs: Roofs | None) -> str:
    """Those of a workload's kernels, with their remedies."""
    whole = sum(kernel.seconds + kernel.overhead_seconds for kernel in kernels)
    sentences = []
    for kernel in kernels:
        placed = under_roof(kernel, roofs)
        found = [
            f
            for f in faults(kernel, placed[1] if placed else None)
            if f.seconds > WORTH_SAYING * whole
        ]
        if found and len(kernels) > 1:
            sentences.append(f"In {kernel.function}:")
        sentences += (f"{fault.evidence} {fault.advice}" for fault in found)
    return " ".join(sentences)


def of_run(kernels: Sequence[Kernel], roofs: Roofs | None) -> str:
    """What was counted of a workload's longest kernel, and then the faults of all."""
    sentences = []
    if kernels and (counters := kernels[0].counters):
        if len(kernels) > 1:
            sentences.append(f"The longest kernel is {kernels[0].function}.")
        sentences.append(what_was_counted(counters, under_roof(kernels[0], roofs)))
    return " ".join([*sentences, faults_of_run(kernels, roofs)]).strip()
