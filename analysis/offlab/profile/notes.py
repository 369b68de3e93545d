"""What a profile lacks, and why."""

import signal
from collections.abc import Iterator

from offlab.profile.log import Kind, Log
from offlab.profile.places import place_of
from offlab.profile.schema import Profile
from offlab.words import counted, duration, listed, place_text

OTHER_COMPILERS = {
    "libgomp": "gcc",
    "libnvomp": "NVIDIA's",
    "libiomp5": "Intel's",
    "libcraymp": "Cray's",
}
CLANG = "clang -fopenmp --offload-arch=sm_90 (or your card's) -gline-tables-only"


def why_empty(libraries: set[str]) -> str:
    """For a run in which no process registered device code."""
    if "libomp" in libraries:
        return f"The program uses OpenMP, but has no code for a device. Build it with {CLANG}."
    if others := [
        f"{maker} ({name})" for name, maker in OTHER_COMPILERS.items() if name in libraries
    ]:
        return (
            f"The program uses the OpenMP runtime of another compiler: {listed(others)}. Only "
            f"clang's can be profiled; build it with {CLANG}."
        )
    if libraries:
        return f"The program makes no use of OpenMP offload. If it should, build it with {CLANG}."
    return "The profiler was not loaded: the program is static, or setuid, or for another machine."


def why_on_host(logs: list[Log], offload_setting: str | None) -> str:
    if (offload_setting or "").lower() == "disabled":
        return "OMP_TARGET_OFFLOAD is set to disabled: unset it."
    if any(log.devices for log in logs):
        return "Its device clause, or OMP_DEFAULT_DEVICE, names the host: give a device's number."
    return (
        "The runtime found no device that it has code for: check that nvidia-smi shows a card, "
        "that --offload-arch matches it, and that CUDA_VISIBLE_DEVICES does not hide it."
    )


def _ending(profile: Profile, logs: list[Log]) -> Iterator[str]:
    if profile.status and profile.status < 0:
        yield f"The program was ended by a signal: {signal.strsignal(-profile.status)}."
    elif profile.status:
        yield f"The program ended with status {profile.status}."
    if cut := [log for log in logs if not log.header.finished]:
        inside = (place_of(t) for log in cut for t in log.tallies.values() if t.unfinished)
        places = listed(place_text(*place) for place in inside)
        who = "It" if len(logs) == 1 else f"{len(cut):,} of the {len(logs):,} processes"
        where = f" It was inside the construct at {places}." if places else ""
        yield f"{who} did not reach its end, so this is what was gathered until then.{where}"


def _gaps(profile: Profile, logs: list[Log]) -> Iterator[str]:
    calls = [t for log in logs for t in log.tallies.values() if t.kind == Kind.CALL]
    if not any(log.tallies for log in logs):
        yield "The program has code for a device, but reached no target construct."
    if any(not call.source for call in calls):
        yield (
            "Some constructs have no debug information, and are named by their function. Compile "
            "with -gline-tables-only (or -g) for files, lines and the names of variables."
        )
    offloaded = any(call.kernel and call.count for call in calls) and not profile.regions
    if offloaded and not any(log.header.ompt for log in logs):
        yield "This libomptarget was built without OMPT, so it told of no launch and no copy."
    if any(region.clock == "host" and not region.on_host for region in profile.regions):
        why = listed(filter(None, (log.header.no_device_clock for log in logs)))
        yield (
            "Some kernels are timed from the host, with their launch and their downloads: "
            f"{why or 'the GPU had not yet reported them'}."
        )
    if any(log.header.full for log in logs):
        yield "A log met a full disk, or its limit of 64 MB: later places are missing."
    if ends := [
        log.header.timeline_end - log.header.started for log in logs if log.header.timeline_end
    ]:
        yield f"The timeline ends after {duration(min(ends) * 1e-9)}; the totals cover all."


def notes(profile: Profile, logs: list[Log], libraries: set[str]) -> list[str]:
    if not logs:
        return [why_empty(libraries), *_ending(profile, logs)]
    found = [*_ending(profile, logs), *_gaps(profile, logs)]
    if sum(profile.time.values()) > 1.02 * profile.seconds:
        found.append("Kernels and copies overlapped, so the parts add up to more than the whole.")
    if len(logs) > 1:
        found.append(f"Times are summed over {counted(len(logs), 'process')}.")
    return found
