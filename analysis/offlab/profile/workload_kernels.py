"""Measures the kernels of one of offbench's points, as those of any program are measured."""

import subprocess
import tempfile
from pathlib import Path

import msgspec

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


def _of_one_run(many: Kernel, one: Kernel) -> Kernel:
    launches = (many.launches - one.launches) // MORE_RUNS
    share = launches / many.launches
    seconds, overhead = many.seconds * share, many.overhead_seconds * share
    return msgspec.structs.replace(
        many, launches=launches, seconds=seconds, overhead_seconds=overhead
    )


def _count(command: list[object], kernels: list[Kernel]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        prefix = nsight.prefix(counting.countable(kernels), Path(folder))
        variables = launch.environment(Path(folder), timing_only=True, counting=True)
        words = [*prefix, *map(str, command), "--repeats=1"]
        subprocess.run(words, env=variables, capture_output=True, check=False)
        counting.attach(kernels, nsight.read(Path(folder)))


def measure(offbench: Program, arguments: list[object]) -> tuple[list[Kernel], str | None]:
    """The kernels of one timed run, longest first, and why they have no counters, if so.

    The harness has kernels too. The variant's are those whose launches grow with --repeats.
    """
    command = [offbench.path, *arguments, "--force"]  # or an estimate would launch them, smaller
    one, many = _profiled(command, 1), _profiled(command, 1 + MORE_RUNS)
    each = (_of_one_run(region, one[name]) for name, region in many.items() if name in one)
    kernels = sorted((k for k in each if k.launches > 0), key=lambda kernel: -kernel.seconds)
    try:
        _count(command, kernels)
    except nsight.CountersDeniedError as reason:
        return kernels, str(reason)
    return kernels, None
