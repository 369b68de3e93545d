"""The faults that a kernel's measurements can show. Each has its condition beside its sentences."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from offlab.model.advice import NEAR_THE_ROOF
from offlab.records.kernels import Access, Atomics, Kernel, KernelCounters
from offlab.words import counted, duration, listed, percent, place_text, three_digits

WARP = 32
WORTH_SAYING = 0.03  # of the whole, for what is a fault only by its cost
SHORTEST_JUDGED = 20e-6  # a shorter kernel's time is mostly that of starting it
MANY_LAUNCHES = 100
MANY_EMULATED_LAUNCHES = 10_000  # fewer could be slowed by one wait for a core
LEAST_FILL = 1 / 16  # of the card's threads: a warp for each scheduler
MOST_REGISTERS, REGISTER_FILE = 255, 65536
LEAST_SPILLED = 64  # bytes; the slow paths of sin and cos keep up to 40 there, and seldom run
SURELY_SPILLED = 512  # bytes; less may well be seldom used, which only counters show
CONTENDED = 0.2  # of one slice's cycles; a single address can take about 0.4 of them
SATURATED = 0.7
FAR_FROM_ROOF = 0.4
GLOBAL_STALLS = "long_scoreboard", "lg_throttle", "drain", "tex_throttle"
SHARED_STALLS = "short_scoreboard", "mio_throttle"
LATENCY_STALLS = "long_scoreboard", "short_scoreboard", "wait"
CHANGES_ROUNDING = "That changes the order of a floating-point sum, and so its last digits."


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


def _waiting(counters: KernelCounters, reasons: tuple[str, ...]) -> float:
    return min(sum(counters.stalls.get(reason, 0) for reason in reasons), 1)


def ways(counters: KernelCounters) -> dict[str, Access]:
    return {"loads": counters.loads, "stores": counters.stores}


def _both_ways(counters: KernelCounters, count: str) -> float:
    return float(sum(getattr(access, count) or 0 for access in ways(counters).values()))


def _spills(kernel: Kernel) -> Iterator[Fault]:
    counters = kernel.counters
    local = _both_ways(counters, "local_sectors") if counters else 0
    least = LEAST_SPILLED if counters else SURELY_SPILLED
    if (kernel.local_bytes or 0) < least and not (kernel.local_bytes is None and local):
        return
    size = f"{kernel.local_bytes} B of" if kernel.local_bytes else "some"
    evidence = f"A thread has {kernel.registers} registers and {size} local memory."
    share = 1.0
    if counters:
        share = local / ((local + _both_ways(counters, "sectors")) or 1)
        evidence += f" That memory takes {percent(share)} of its loads and stores."
        share *= _waiting(counters, GLOBAL_STALLS)
    limit = min(MOST_REGISTERS, REGISTER_FILE // (kernel.thread_limit or kernel.threads or 1))
    advice = (
        "It is out of registers: keep fewer values alive at once, or lower `thread_limit`."
        if (kernel.registers or 0) >= limit - 8
        else "Registers are left, so it is an array indexed at run time, or a call's frame: make "
        "the indices constant by unrolling, and inline the calls."
    )
    yield Fault("spills", kernel.seconds * share, evidence, advice)


def _is_scattered(access: Access, every_sector: float) -> bool:
    """Lanes that all read one word also use little of their sector, but need only that one."""
    few_used = access.used_share is not None and access.used_share <= 0.5
    many = (access.sectors_a_request or 0) > 8
    return few_used and many and (access.sectors or 0) > every_sector / 4


def _uncoalesced(kernel: Kernel, counters: KernelCounters) -> Iterator[Fault]:
    every = _both_ways(counters, "sectors")
    scattered = {way: a for way, a in ways(counters).items() if _is_scattered(a, every)}
    if scattered and _waiting(counters, GLOBAL_STALLS + SHARED_STALLS) > 0.5:
        wasted = sum((a.sectors or 0) * (1 - (a.used_share or 1)) for a in scattered.values())
        each = (
            f"a warp's {way} touch {three_digits(a.sectors_a_request or 0)} sectors of 32 B and "
            f"use {percent(a.used_share)} of them"
            for way, a in scattered.items()
        )
        yield Fault(
            "uncoalesced",
            kernel.seconds * wasted / every,
            f"In global memory, {'; '.join(each)}.",
            "Let neighbouring threads touch neighbouring elements: swap the loops, split "
            "structures into arrays, or pass the data through shared memory.",
        )


def _bank_conflicts(kernel: Kernel, counters: KernelCounters) -> Iterator[Fault]:
    degrees = {way: d for way, a in ways(counters).items() if (d := a.conflict_degree or 1) >= 1.5}
    if degrees and (busy := counters.busy.get("L1", 0)) > 0.5:
        share = _both_ways(counters, "conflicts") / _both_ways(counters, "wavefronts")
        each = (f"its {way} take {three_digits(degree)} turns" for way, degree in degrees.items())
        yield Fault(
            "bank_conflicts",
            kernel.seconds * min(busy, 1) * share,
            f"In shared memory, {listed(each)} where one would do.",
            "If the lanes walk down a column, pad the tile's rows by an element or two, so that it "
            "lies across the banks.",
        )


def _divergence(kernel: Kernel, counters: KernelCounters) -> Iterator[Fault]:
    """Idle lanes have other causes too: a narrow team, and generic mode."""
    lanes = counters.active_lanes
    has_other_cause = (kernel.threads or 0) < WARP or kernel.mode == "generic"
    if lanes and lanes < WARP / 2 and not has_other_cause:
        yield Fault(
            "divergence",
            kernel.seconds * (1 - lanes / WARP),
            f"In the mean instruction, {three_digits(lanes)} of a warp's {WARP} lanes are active: "
            "neighbouring iterations take different branches, or loop for different lengths.",
            "Let neighbouring iterations do like work: sort their indices by kind or by length, "
            "and loop over that array of indices.",
        )


def contended_atomics(kernel: Kernel) -> Atomics | None:
    atomics = kernel.counters.atomics if kernel.counters else None
    is_contended = atomics and atomics.busiest_slice > max(CONTENDED, 4 * atomics.mean_slice)
    return atomics if is_contended else None


def are_the_runtimes(atomics: Atomics, kernel: Kernel) -> bool:
    """In a reduction, each team makes a few while it waits for its turn."""
    return kernel.reduces and atomics.requests < WARP * (kernel.teams or 0)


def _atomics(kernel: Kernel) -> Iterator[Fault]:
    atomics = contended_atomics(kernel)
    if atomics and not are_the_runtimes(atomics, kernel):
        yield Fault(
            "atomics",
            kernel.seconds * (1 - atomics.mean_slice / atomics.busiest_slice),
            f"Its warps make {atomics.requests:,.0f} atomic requests a launch, on few addresses: "
            f"they keep one slice of the L2 cache {percent(atomics.busiest_slice)} busy, and the "
            f"mean slice {percent(atomics.mean_slice)}.",
            "For a sum, a count, a minimum or a maximum, replace `atomic` with a `reduction` "
            "clause. For a few bins, let each team add into bins of its own, and add those up "
            f"once. {CHANGES_ROUNDING}",
        )


def _registers(kernel: Kernel, counters: KernelCounters) -> Iterator[Fault]:
    """A team must fit into one multiprocessor's registers, so a wide one caps those of a thread."""
    width = 512
    registers, cap, threads = kernel.registers or 0, REGISTER_FILE // width, kernel.threads or width
    waits = _waiting(counters, LATENCY_STALLS)
    has_more_teams = (kernel.fill or 0) > 2 * (kernel.occupancy or 1)
    if registers > cap and has_more_teams and waits > 0.5:
        resident = REGISTER_FILE // (registers * threads) * threads
        yield Fault(
            "registers",
            kernel.seconds * (1 - resident / width),
            f"A thread has {registers} registers, which leaves room for {resident} threads on a "
            f"multiprocessor. Warps spend {percent(waits)} of their time waiting for results, "
            "which more warps would hide.",
            f"Try `thread_limit({width})`, which holds a thread to {cap} registers. They may then "
            "spill, so compare the two.",
        )


def of_kernel(kernel: Kernel, share_of_roof: float | None = None) -> list[Fault]:
    """Near its roof, a kernel can gain only from moving fewer bytes."""
    if kernel.unoptimised:
        return []  # whatever it shows may go with that
    found, counters = list(_generic_mode(kernel)), kernel.counters
    if not counters and kernel.clock != "device":
        return found
    each = kernel.seconds / kernel.launches if kernel.clock == "device" else 0
    if max(each, counters.seconds if counters else 0) < SHORTEST_JUDGED:
        return found
    found += _spills(kernel)
    has_room = (share_of_roof or 0) < NEAR_THE_ROOF
    if counters:
        found += (*_uncoalesced(kernel, counters), *_bank_conflicts(kernel, counters))
    if counters and has_room:
        found += (*_divergence(kernel, counters), *_atomics(kernel))
    if has_room and max(counters.busy.values() if counters else (), default=0) < SATURATED:
        found += _too_narrow(kernel)
        found += _registers(kernel, counters) if counters else ()
    return sorted(found, key=lambda fault: -fault.seconds)


def _places(kernels: Sequence[Kernel]) -> str:
    return listed(place_text(each.file, each.line, each.function) for each in kernels)


def unoptimised(kernels: Sequence[Kernel]) -> tuple[Kernel, Fault] | None:
    """With the longest of the kernels that have it, as for the next."""
    if not (found := [kernel for kernel in kernels if kernel.unoptimised]):
        return None
    return found[0], Fault(
        "unoptimised",
        sum(kernel.seconds for kernel in found),
        f"The code at {_places(found)} was compiled without optimisation, so its variables lie in "
        "memory and each step calls the runtime.",
        "Compile with `-O3`; with CMake, give `-DCMAKE_BUILD_TYPE=Release`. Fused multiply-adds "
        "can then change a result's last digits.",
    )


def launch_bound(kernels: Sequence[Kernel]) -> tuple[Kernel, Fault] | None:
    """Many regions may each cost too little to be seen alone."""
    found = [k for k in kernels if k.clock == "device" and k.overhead_seconds > k.seconds]
    found.sort(key=lambda kernel: -kernel.overhead_seconds)
    launches = sum(kernel.launches for kernel in found)
    if not found or launches < (MANY_LAUNCHES if found[0].card else MANY_EMULATED_LAUNCHES):
        return None
    work, around = sum(k.seconds for k in found), sum(k.overhead_seconds for k in found)
    whose = "its" if len(found) == 1 else "the"
    regions = "" if len(found) == 1 else f" of {len(found):,} regions, at {_places(found)},"
    return found[0], Fault(
        "launch_bound",
        around,
        f"Each of {whose} {launches:,} launches{regions} runs for {duration(work / launches)} in "
        f"the mean, and launching it and waiting for it take {duration(around / launches)} more.",
        "Give each launch more work: merge neighbouring regions whose iterations do not depend on "
        "each other's, or move the enclosing loop into the region.",
    )
