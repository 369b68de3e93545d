"""The functions that the host runs between the constructs of a loop, from samples of its time."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from offlab.profile.log import NANOSECOND, Log, Sample
from offlab.profile.places import Place, places_of_code
from offlab.profile.schema import Finding, HostFunction, Profile
from offlab.records.selection import group
from offlab.words import duration, percent

MOST_PLACES = 4000  # of a module, the hottest
LOOP = 3  # gaps between constructs, from which they are a loop's
LEAST_SECONDS = 0.05  # the kernel takes a sample every 1 to 10 ms
LEAST_SHARE = 0.25  # of the time in offloading and in that function
# Time in any other library, such as MPI or the runtime, is no loop of the program's to port.
ARITHMETIC = ("libm.", "libm-", "libmvec")


def _function(members: list[tuple[Place, Sample]]) -> HostFunction:
    lines: Counter[Place] = Counter()
    libraries: Counter[str] = Counter()
    for place, sample in members:
        lines[place] += sample.time
        if sample.library:
            libraries[Path(sample.library).name] += sample.time
    return HostFunction(
        **lines.most_common(1)[0][0]._asdict(),
        seconds=lines.total() * NANOSECOND,
        gaps=max(sample.gaps for _, sample in members),
        libraries={name: time * NANOSECOND for name, time in libraries.most_common()},
    )


def host_functions(logs: list[Log]) -> list[HostFunction]:
    samples = sorted((s for log in logs for s in log.samples if s.module), key=lambda s: -s.time)
    located: list[tuple[Place, Sample]] = []
    for module, found in group(samples, lambda sample: sample.module).items():
        hottest = found[:MOST_PLACES]
        located += zip(places_of_code(module, [s.offset for s in hottest]), hottest, strict=False)
    functions = group(located, lambda pair: (pair[0].file, pair[0].function)).values()
    return sorted(map(_function, functions), key=lambda function: -function.seconds)


def _portable_seconds(function: HostFunction) -> float:
    others = (s for name, s in function.libraries.items() if not name.startswith(ARITHMETIC))
    return function.seconds - sum(others)


def findings(profile: Profile) -> Iterator[Finding]:
    for function in profile.host_functions:
        seconds = _portable_seconds(function)
        least = max(LEAST_SECONDS, LEAST_SHARE * (seconds + profile.offloading_seconds))
        if function.gaps >= LOOP and seconds >= least:
            yield Finding(
                file=function.file, line=function.line, function=function.function,
                kind="host_code", seconds_saved=seconds, at_most=True,
                evidence=f"Between the constructs of a loop, the host computes in "
                f"`{function.function}` for {duration(seconds)}, which is "
                f"{percent(seconds / profile.seconds)} of the run.",
                advice="If the iterations of its loop are independent, offload that too, with "
                "`target teams distribute parallel for`; a copy that only it needs can then go. A "
                "sum takes a `reduction` clause, which changes the order of its roundings.",
            )  # fmt: skip
