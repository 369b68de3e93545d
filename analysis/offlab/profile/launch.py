"""Runs the user's program with the library loaded, and otherwise as a shell would."""

import os
import shutil
import signal
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from offlab import installation
from offlab.errors import OfflabError

LIBRARY = "libofflab-profile.so"
PASSED_ON = {
    *(signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT),
    *(signal.SIGUSR1, signal.SIGUSR2, signal.SIGALRM),
}
PROGRESS_SECONDS = 15
FROM_THE_TERMINAL = 0x80  # SI_KERNEL: the program has had that signal itself


class CannotStartError(OfflabError):
    status = 127  # as in a shell


def find_library() -> Path:
    return installation.require(f"host/{LIBRARY}", "host")


def find_cupti() -> Path | None:
    """The machine's own CUDA suits its driver best. NVIDIA's wheels serve where there is none."""
    nvcc = shutil.which("nvcc")
    homes = [
        os.environ.get("CUDA_HOME"),
        nvcc and Path(nvcc).resolve().parents[1],
        "/usr/local/cuda",
    ]
    places = [(home, f"{lib}/") for home in homes for lib in ("extras/CUPTI/lib64", "lib64", "lib")]
    places += [(folder, "nvidia/*/lib/") for folder in sys.path]
    found = (
        path
        for root, lib in places
        if root
        for path in sorted(Path(root).glob(f"{lib}libcupti.so*"))
    )
    return next(found, None)


def _before(first: object, variable: str) -> str:
    return ":".join(filter(None, [str(first), os.environ.get(variable)]))


def environment(logs: Path, *, timing_only: bool, counting: bool = False) -> dict[str, str]:
    """`counting` is for a run under Nsight Compute."""
    library = find_library()
    added = {"OFFLAB_PROFILE_FOLDER": str(logs.resolve()), "OMP_TOOL": "enabled"}
    if timing_only:
        added["OFFLAB_PROFILE_TIMING_ONLY"] = "1"
    if counting:
        added["OFFLAB_PROFILE_COUNTING"] = "1"
    if " " in str(library):  # LD_PRELOAD is split at spaces, and the library path is not
        added["LD_LIBRARY_PATH"] = _before(library.parent, "LD_LIBRARY_PATH")
    added["LD_PRELOAD"] = _before(library.name if " " in str(library) else library, "LD_PRELOAD")
    added["ASAN_OPTIONS"] = _before("verify_asan_link_order=0", "ASAN_OPTIONS")
    if cupti := os.environ.get("OFFLAB_PROFILE_CUPTI") or find_cupti():
        added["OFFLAB_PROFILE_CUPTI"] = str(cupti)
    return dict(os.environ) | added


def check_command(name: str) -> None:
    if shutil.which(name):
        return
    if os.sep not in name and Path(name).is_file():
        raise CannotStartError(f"{name}: not on PATH; for the file here, write ./{name}")
    raise CannotStartError(f"{name}: {'not executable' if Path(name).exists() else 'not found'}")


def run(
    command: Sequence[str], variables: dict[str, str], meanwhile: Callable[[], None] = lambda: None
) -> int:
    """Its exit status, or minus the signal that ended it. It has our streams and open files.

    A signal such as a scheduler's at the time limit is passed on to it, and does not end us.
    """
    awaited = PASSED_ON | {signal.SIGCHLD}
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    before = signal.pthread_sigmask(signal.SIG_BLOCK, awaited)
    try:
        python_ignores = signal.SIGPIPE, signal.SIGXFSZ
        pid = os.posix_spawnp(
            command[0], list(command), variables, setsigmask=before, setsigdef=python_ignores
        )
        while not (ended := os.waitpid(pid, os.WNOHANG))[0]:
            if not (sent := signal.sigtimedwait(awaited, PROGRESS_SECONDS)):
                meanwhile()
            elif sent.si_signo in PASSED_ON and sent.si_code != FROM_THE_TERMINAL:
                os.kill(pid, sent.si_signo)
        while signal.sigtimedwait(awaited, 0):
            pass
        return os.waitstatus_to_exitcode(ended[1])
    except OSError as error:
        raise CannotStartError(f"{command[0]}: {error.strerror}") from None
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def own_rank() -> str | None:
    """Where a launcher has started one offlab for each rank."""
    sizes = {
        "OMPI_COMM_WORLD_RANK": "OMPI_COMM_WORLD_SIZE",
        "PMI_RANK": "PMI_SIZE",
        "SLURM_PROCID": "SLURM_STEP_NUM_TASKS",
    }
    defaults = {"SLURM_STEP_NUM_TASKS": "1"}  # a batch script has a SLURM_PROCID, but is no step
    ranks = (
        os.environ.get(rank, "")
        for rank, size in sizes.items()
        if os.environ.get(size, defaults.get(size)) != "1"
    )
    return next(filter(str.isdigit, ranks), None)
