"""What a profile lacks, and why."""

import signal
from collections.abc import Iterator
from pathlib import Path

from offlab.profile.log import Kind, Log, count_begun, loaded_libraries
from offlab.profile.places import place_of
from offlab.profile.runs import Run
from offlab.profile.schema import Profile
from offlab.words import counted, duration, listed, place_text

OTHER_COMPILERS = {
    "libgomp": "gcc",
    "libnvomp": "NVIDIA's",
    "libiomp5": "Intel's",
    "libcraymp": "Cray's",
}
CLANG = "clang -fopenmp --offload-arch=sm_90 (or your card's) -gline-tables-only"


CRASHES = (signal.SIGABRT, signal.SIGSEGV, signal.SIGBUS)  # the runtime aborts at a GPU's fault
NOT_STARTED = 127  # the status that the dynamic loader ends with


def why_empty(libraries: set[str], status: int | None) -> str:
    """For a run in which no process registered device code."""
    if status == NOT_STARTED and "libomp" not in libraries:
        return (
            "The program seems not to have started. If the message above names a missing library, "
            "such as libomptarget.so, add its folder to LD_LIBRARY_PATH."
        )
    compiler = CLANG.replace("clang", "flang") if "libgfortran" in libraries else CLANG
    if "libomp" in libraries:
        return f"The program uses OpenMP, but has no code for a device. Build it with {compiler}."
    if others := [
        f"{maker} ({name})" for name, maker in OTHER_COMPILERS.items() if name in libraries
    ]:
        return (
            f"The program uses the OpenMP runtime of another compiler: {listed(others)}. Only "
            f"LLVM's can be profiled; build it with {compiler}."
        )
    if libraries:
        return (
            f"The program makes no use of OpenMP offload. If it should, build it with {compiler}."
        )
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
    if -(profile.status or 0) in CRASHES:
        yield "`offlab check` finds the wrong sections and pointers that make a kernel crash."


def _gaps(profile: Profile, logs: list[Log], libraries: set[str]) -> Iterator[str]:
    calls = [t for log in logs for t in log.tallies.values() if t.kind == Kind.CALL]
    if "old-runtime" in libraries:
        yield "The program's libomptarget is too old to be profiled. Build it with clang 19."
        return
    if not any(log.tallies for log in logs):
        yield "The program has code for a device, but reached no target construct."
    if any(not call.source for call in calls):
        yield (
            "Some constructs have no debug information, and are named by their function. Compile "
            "with -gline-tables-only (or -g) for files, lines and the names of variables."
        )
    offloaded = any(call.kernel and call.count for call in calls) and not profile.regions
    has_ompt = any(log.header.ompt for log in logs)
    if "other-tool" in libraries and not has_ompt:
        yield (
            "The program has an OMPT tool of its own (`ompt_start_tool`), and the runtime takes "
            "only one, so its launches and copies are not seen. Link it without that tool."
        )
    elif offloaded and not has_ompt:
        yield "This libomptarget was built without OMPT, so it told of no launch and no copy."
    if any(region.clock == "host" and not region.on_host for region in profile.regions):
        why = listed(filter(None, (log.header.no_device_clock for log in logs)))
        yield (
            "Some kernels are timed from the host, with their launch and their downloads: "
            f"{why or 'the GPU had not yet reported them'}."
        )
    if any(log.header.full for log in logs):
        yield "A log met a full disk or a limit on its size, so later places are missing."
    if ends := [
        log.header.timeline_end - log.header.started for log in logs if log.header.timeline_end
    ]:
        yield f"The timeline ends after {duration(min(ends) * 1e-9)}; the totals cover all."


def _of_run(run: Run) -> Iterator[str]:
    if run.timing_only:
        yield "With --timing-only, neither copies that repeat nor slow host functions are found."
    if run.failed_repeat is not None:
        yield f"A later run ended with status {run.failed_repeat}, and is not among the samples."
    if run.was_counted:
        yield (
            "For exact times, profile it without --counters, and then again with it: that adds the "
            "counters to the earlier profile."
        )


def notes(profile: Profile, logs: list[Log], folder: Path, run: Run) -> list[str]:
    libraries, found = loaded_libraries(folder), list(_ending(profile, logs))
    if unlogged := count_begun(folder) - len(logs):
        found.append(
            f"{counted(unlogged, 'process')} could write no log: the disk is full, or `ulimit` "
            "leaves no room."
        )
    if not logs:
        return found if unlogged else [why_empty(libraries, profile.status), *found]
    found += (*_gaps(profile, logs, libraries), *_of_run(run))
    if sum(profile.time.values()) > 1.02 * profile.seconds:
        found.append("Kernels and copies overlapped, so the parts add up to more than the whole.")
    if len(logs) > 1:
        found.append(f"Times are summed over {counted(len(logs), 'process')}.")
    return found
