"""What to change in a program, by the time that it would save."""

from collections.abc import Iterator

from offlab.model import evidence
from offlab.profile import data_findings
from offlab.profile.pinning import Pinning
from offlab.profile.schema import Finding, Profile
from offlab.records.kernels import Kernel

OFFLOADING = "kernels", "copies", "allocation", "runtime", "fallback"


def _of_region(region: Kernel, fault: evidence.Fault) -> Finding:
    return Finding(
        file=region.file, line=region.line, function=region.function, kind=fault.kind,
        seconds_saved=fault.seconds, at_most=True, evidence=fault.evidence, advice=fault.advice,
    )  # fmt: skip


def _fallback(region: Kernel, why: str) -> Finding:
    times = "once" if region.launches == 1 else f"{region.launches:,} times"
    advice = "Set OMP_TARGET_OFFLOAD=mandatory to make this an error, with the runtime's reason."
    fault = evidence.Fault("host_fallback", region.seconds, f"It ran on the host {times}.", advice)
    return _of_region(region, fault._replace(advice=f"{why} {advice}"))


def _of_regions(profile: Profile, why_on_host: str, least: float) -> Iterator[Finding]:
    shares = {point.region: point.share for point in profile.roofline}
    for index, region in enumerate(profile.regions):
        if region.on_host:
            yield _fallback(region, why_on_host)
        else:
            faults = evidence.faults(region, shares.get(index))
            yield from (_of_region(region, fault) for fault in faults if fault.seconds > least)


def find(profile: Profile, why_on_host: str, pinning: Pinning | None) -> list[Finding]:
    least = evidence.WORTH_SAYING * sum(profile.time.get(part, 0) for part in OFFLOADING)
    found = [*data_findings.needless(profile, least), *_of_regions(profile, why_on_host, least)]
    if pinning:
        found += (f for f in data_findings.pageable(profile, pinning) if f.seconds_saved > least)
    return sorted(found, key=lambda finding: -finding.seconds_saved)
