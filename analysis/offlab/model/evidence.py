"""What the counters of a kernel show, in words."""

from collections.abc import Sequence

from offlab.model import faults
from offlab.model.roofs import Roofs
from offlab.records import Passed
from offlab.records.kernels import Kernel, KernelCounters
from offlab.words import percent, three_digits, with_prefix

ON_TENSOR_CORES = 0.1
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
UNITS = {
    "issue": "instruction issue",
    "f64": "the float64 units",
    "tensor": "the tensor cores",
    "L1": "L1 with shared memory",
    "L2": "the L2 cache",
}


def under_roof(kernel: Kernel, roofs: Roofs | None) -> tuple[str, float] | None:
    """The roof that its counted bytes or flops come nearest to, and their share of it."""
    if not ((counters := kernel.counters) and roofs):
        return None
    work = counters.flops | ({} if counters.bytes is None else {"memory": counters.bytes})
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
    rate = counters.byte_rate
    moved = "an uncounted amount" if rate is None else with_prefix(rate, "B/s")
    text = f"It moves {moved} of DRAM"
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
    degrees = sorted((a.conflict_degree or 1 for a in faults.ways(counters).values()), reverse=True)
    predicted = ", ".join(f"{degree:g}" for degree in record.conflict_degrees)
    return predicted, ", ".join(map(three_digits, degrees))


def faults_of_run(kernels: Sequence[Kernel], roofs: Roofs | None) -> str:
    """Those of a workload's kernels, with their remedies."""
    least = faults.WORTH_SAYING * sum(k.seconds + k.overhead_seconds for k in kernels)
    shared = filter(None, (faults.unoptimised(kernels), faults.launch_bound(kernels)))
    sentences = [f"{f.evidence} {f.advice}" for _, f in shared if f.seconds > least]
    for kernel in kernels:
        placed = under_roof(kernel, roofs)
        found = faults.of_kernel(kernel, placed[1] if placed else None)
        found = [fault for fault in found if fault.seconds > least]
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
