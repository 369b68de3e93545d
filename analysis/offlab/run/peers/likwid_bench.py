"""likwid-bench's assembly kernels, on the threads and the working set of one of our records."""

import math
import re
import shutil
from functools import cache
from pathlib import Path

from offlab.errors import MachineError, warn
from offlab.program import run_tool
from offlab.run.peers.libraries import MissingPeerError
from offlab.run.peers.ours import Measure
from offlab.run.peers.rows import Likwid

# A kernel's ending and the CPU flags that it needs, the widest first.
INSTRUCTION_SETS: tuple[tuple[str, set[str]], ...] = (
    ("_avx512_fma", {"avx512f"}),
    ("_avx512", {"avx512f"}),
    ("_avx_fma", {"avx", "fma"}),
    ("_avx", {"avx"}),
    ("_sse", {"sse2"}),
    ("", set()),
)
CACHED_BYTES = 16_000  # for each thread of a peakflops kernel: inside any first-level cache
PEAK_FLOPS_PER_BYTE = 30 / 8  # of the FMA kernels; it only sets the length of the run


def bench(*arguments: object) -> str:
    if not shutil.which("likwid-bench"):
        raise MissingPeerError("likwid-bench is not on PATH")
    done = run_tool(["likwid-bench", *arguments])
    if done.returncode:
        raise MachineError(f"likwid-bench ended with {done.returncode}: {done.stderr.strip()}")
    return done.stdout


@cache
def installed_kernels() -> frozenset[str]:
    return frozenset(line.partition(" ")[0] for line in bench("-a").splitlines())


def widest(family: str, kernels: frozenset[str], cpu_flags: set[str]) -> str:
    usable = (family + ending for ending, needs in INSTRUCTION_SETS if needs <= cpu_flags)
    return next((kernel for kernel in usable if kernel in kernels), family)


def rate_in(output: str, label: str) -> float:
    found = re.search(rf"^{label}:\s+(\d+\.?\d*)$", output, re.MULTILINE)
    if not found or not float(found[1]):
        raise MachineError(f"likwid-bench printed no {label}")
    return float(found[1]) * 1e6


def seconds_for(kernel: str, ours: Measure, budget: float) -> float:
    """How long the kernel takes over our amount of work; likwid-bench gives only a mean."""
    threads = ours.record.device.threads or 1
    if ours.unit == "flop/s":
        label, size = "MFlops/s", CACHED_BYTES * threads
        each_pass = size * PEAK_FLOPS_PER_BYTE
    else:
        label, size = "MByte/s", max(int(ours.record.working_set_bytes), CACHED_BYTES * threads)
        each_pass = size
    passes = max(5, math.ceil(budget * ours.rate / each_pass))
    output = bench("-t", kernel, "-W", f"N:{round(size / 1000)}kB:{threads}", "-i", passes)
    return ours.amount / rate_in(output, label)


def time_kernels(peer: Likwid, ours: Measure, budget: float) -> dict[str, list[float]]:
    cpu_flags = set(Path("/proc/cpuinfo").read_text().split())
    timed = {}
    for kernel in (widest(family, installed_kernels(), cpu_flags) for family in peer.kernels):
        try:
            timed[kernel] = [seconds_for(kernel, ours, budget)]
        except MachineError as error:
            warn(f"the peer's form {kernel!r} failed: {error}")
    return timed
