"""Measures the kernels of one of offbench's points, as those of any program are measured."""

import subprocess
import tempfile
from pathlib import Path

import msgspec

from offlab.model.faults import SHORTEST_JUDGED
from offlab.profile import counting, launch, log, nsight
from offlab.profile.summary import summarise
from offlab.program import Program, failure
from offlab.records.kernels import Kernel

MORE_RUNS = 4


def _profiled(command: list[object], repeats: int) -> dict[str, Kernel]:
    with tempfile.TemporaryDirectory() as folder:
        variables = launch.environment(Path(folder), timing_only=True)
        done = subprocess.run(
            [*map(str, command), f"--repeats={repeats}"], env=variables,
            capture_output=True, text=True, errors="replace", check=False,
        )  # fmt: skip
        if done.returncode:
            raise failure(done.returncode, done.stderr)
        regions = summarise(log.read(Path(folder)), [], 0).regions
    return {region.name: region for region in regions if region.name}


def _growth(many: dict[str, Kernel], one: dict[str, Kernel]) -> dict[str, float]:
    """For each kernel that a timed run launches, the added launches over the earlier ones."""
    added = {name: many[name].launches - one[name].launches for name in many if name in one}
    return {name: more / one[name].launches for name, more in added.items() if more >= MORE_RUNS}


def _of_one_run(many: Kernel, one: Kernel, is_shared: bool) -> Kernel:
    """A mean is steadier, but only a difference leaves out what the check launched."""
    launches = (many.launches - one.launches) // MORE_RUNS

    def part(in_many: float, in_one: float) -> float:
        if is_shared:
            return max(in_many - in_one, 0) / MORE_RUNS
        return in_many * launches / many.launches

    return msgspec.structs.replace(
        many,
        launches=launches,
        seconds=part(many.seconds, one.seconds),
        overhead_seconds=part(many.overhead_seconds, one.overhead_seconds),
    )


def _counted(command: list[object], kernels: list[Kernel]) -> dict[str, list[nsight.Launch]]:
    with tempfile.TemporaryDirectory() as folder:
        prefix = nsight.prefix(counting.countable(kernels), Path(folder))
        variables = launch.environment(Path(folder), timing_only=True, counting=True)
        words = [*prefix, *map(str, command), "--repeats=1"]
        subprocess.run(words, env=variables, capture_output=True, check=False)
        return nsight.read(Path(folder))


def measure(offbench: Program, arguments: list[object]) -> tuple[list[Kernel], str | None]:
    """The kernels of one timed run, longest first, and why they have no counters, if so.

    The harness has kernels too. The variant's are those whose launches grow with --repeats.
    The check runs another variant, which may share some of them and give them other work.
    """
    command = [offbench.path, *arguments, "--force"]  # or an estimate would launch them, smaller
    one, many = _profiled(command, 1), _profiled(command, 1 + MORE_RUNS)
    growth = _growth(many, one)
    # The check's launches do not grow, so a kernel that it shares grows less than the others.
    shared = {name for name in growth if growth[name] < max(growth.values())}
    own = {name: _of_one_run(many[name], one[name], name in shared) for name in growth}
    kernels = sorted(own.values(), key=lambda kernel: -kernel.seconds)
    try:
        counted = _counted(command, kernels)
    except nsight.CountersDeniedError as reason:
        return kernels, str(reason)
    for name in shared & counted.keys():  # a far longer launch was the check's
        longest = 2 * own[name].seconds / own[name].launches + SHORTEST_JUDGED
        counted[name] = [each for each in counted[name] if each.counters.seconds < longest]
    counting.attach(kernels, {name: found for name, found in counted.items() if found})
    return kernels, None
