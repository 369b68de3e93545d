"""What to change in a program, by the time that it would save."""

import shlex
from collections.abc import Iterator
from typing import NamedTuple

from offlab.model import faults
from offlab.model.faults import Fault
from offlab.profile import data_findings, fortran, host_code, reductions, small_copies
from offlab.profile.pinning import Pinning
from offlab.profile.schema import Finding, Profile
from offlab.records.kernels import Kernel
from offlab.words import duration, percent, place_text

# Launches are no fault until there are thousands, or they take this share of the whole run.
THOUSANDS, LAUNCH_SHARE = 2000, 0.1
POOLED = 8192  # bytes, unless LIBOMPTARGET_MEMORY_MANAGER_THRESHOLD says otherwise
MAIN_REGION = 0.2  # of the time in offloading

MOVES_A_COPY = ("repeated_upload", "unchanged_download", "round_trip", "small_copies")

# Our own variants that run without a finding's cure and with it, and the cure's source.
RESIDENT = "saxpy --data copy,resident --steps 10", "src/run/execute.c"
EXAMPLES = {
    "repeated_upload": RESIDENT,
    "round_trip": RESIDENT,
    "repeated_allocation": RESIDENT,
    "pageable_copy": ("saxpy --data copy --memory pageable,pinned", "src/run/storage.c"),
    "launch_bound": (
        "particles --size 1e4 --steps 100 --variant tuned,queued,fused",
        "src/workloads/particles.c",
    ),
    "uncoalesced": ("crunch --variant naive,tuned", "src/workloads/crunch/tuned.c"),
    "slow_reduction": ("crunch --variant naive,tuned", "src/workloads/crunch/tuned.c"),
    "few_teams": ("nbody --size 1024 --variant naive,fused", "src/workloads/nbody/fused.c"),
    "few_threads": ("saxpy --variant naive --block 4,128", "src/workloads/saxpy.c"),
    "divergence": (
        "spmv --matrix power-law --variant naive,tuned",
        "src/workloads/spmv/tiling.h",
    ),
    "bank_conflicts": ("tiles --write col --read col --pad 0,1", "src/workloads/tiles.c"),
}


class Setting(NamedTuple):
    """What is known of the run beyond its profile."""

    why_on_host: str = ""
    pinning: Pinning | None = None
    pooled: int | None = None
    spins: bool = False
    library: str | None = None  # the path of ours


def _of_region(region: Kernel, fault: Fault) -> Finding:
    return Finding(
        file=region.file, line=region.line, function=region.function, kind=fault.kind,
        seconds_saved=fault.seconds, at_most=True, evidence=fault.evidence, advice=fault.advice,
    )  # fmt: skip


def _fallback(region: Kernel, why: str) -> Fault:
    times = "once" if region.launches == 1 else f"{region.launches:,} times"
    advice = "Set OMP_TARGET_OFFLOAD=mandatory to make this an error, with the runtime's reason."
    return Fault("host_fallback", region.seconds, f"It ran on the host {times}.", f"{why} {advice}")


def _shares(profile: Profile) -> dict[int, float]:
    return {point.region: point.share for point in profile.roofline}


def _with_spinning(fault: Fault, region: Kernel, setting: Setting) -> Fault:
    if setting.spins or not (region.card and setting.library):
        return fault
    advice = (
        "LLVM's runtime sleeps while it waits, and wakes late. With no edit, "
        f"`OFFLAB_SPIN=1 LD_PRELOAD={shlex.quote(setting.library)}` before your command makes it "
        f"spin, which keeps a core busy. For more: {fault.advice[0].lower()}{fault.advice[1:]}"
    )
    return fault._replace(advice=advice)


def _of_regions(
    profile: Profile, copying: set[object], setting: Setting
) -> Iterator[tuple[Kernel, Fault]]:
    """A region's overhead is not that of its launch where it reduces, or walks many mappings."""
    shares, launching = _shares(profile), []
    for index, region in enumerate(profile.regions):
        if region.on_host:
            continue
        yield from ((region, fault) for fault in faults.of_kernel(region, shares.get(index)))
        if fault := reductions.slow_reduction(region, shares.get(index), profile):
            yield region, fault
        elif (region.file, region.line) not in copying:
            launching.append(region)
    if found := faults.unoptimised(profile.regions):
        yield found
    many = sum(region.launches for region in launching) >= THOUSANDS
    found = faults.launch_bound(launching)
    if found and (many or found[1].seconds > LAUNCH_SHARE * profile.seconds):
        yield found[0], _with_spinning(found[1], found[0], setting)


def _finished(finding: Finding) -> Finding:
    if fortran.is_fortran(finding.file):
        finding.advice = fortran.translated(finding.advice)
    elif finding.kind in MOVES_A_COPY and finding.advice:
        finding.advice += (
            " Afterwards, `offlab check` shows whether either side reads an old value."
        )
    if example := EXAMPLES.get(finding.kind):
        finding.example, finding.example_source = f"offbench run {example[0]}", example[1]
    return finding


def find(profile: Profile, setting: Setting) -> list[Finding]:
    pinning, why_on_host = setting.pinning, setting.why_on_host
    least = faults.WORTH_SAYING * profile.offloading_seconds
    in_pieces = [each for each in small_copies.findings(profile) if each.seconds_saved > least]
    copying: set[object] = {(each.file, each.line) for each in in_pieces}
    by_cost = [
        *(_of_region(*pair) for pair in _of_regions(profile, copying, setting)),
        *(data_findings.pageable(profile, pinning) if pinning else ()),
    ]
    found = [
        *in_pieces,
        *data_findings.needless(profile, least, setting.pooled or POOLED),
        *(_of_region(r, _fallback(r, why_on_host)) for r in profile.regions if r.on_host),
        *host_code.findings(profile),
        *(finding for finding in by_cost if finding.seconds_saved > least),
    ]
    return sorted(map(_finished, found), key=lambda f: (bool(f.part_of), -f.seconds_saved))


def unexplained(profile: Profile, *, could_count: bool) -> Iterator[str]:
    """Notes on the main regions that have no finding, and are not known to be fast."""
    explained = {(f.file, f.line, f.function) for f in profile.findings if not f.variable}
    for index, region in enumerate(profile.regions):
        place = region.file, region.line, region.function
        is_main = region.seconds > MAIN_REGION * profile.offloading_seconds
        is_long = region.seconds > faults.SHORTEST_JUDGED * region.launches
        if not (is_main and is_long and region.card) or region.unoptimised or place in explained:
            continue
        share, counters = _shares(profile).get(index), region.counters
        if could_count:
            yield (
                f"The region at {place_text(*place)} takes {duration(region.seconds)}. To see into "
                "it, give the same command again with --counters."
            )
        elif counters and share is not None and share < faults.FAR_FROM_ROOF:
            busiest = max(counters.busy.values(), default=0)
            if busiest < faults.SATURATED:
                yield (
                    f"The region at {place_text(*place)} reaches {percent(share)} of its nearest "
                    f"roof, and its busiest unit {percent(busiest)}, so it could be faster. No "
                    "rule here names the cause: start from what its warps wait for."
                )
