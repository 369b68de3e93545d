"""Where the compiled programs are, and compiling them on first use if pip installed offlab.

A build folder has the layout of the Makefile's BUILD: NAME/offbench for each build, and bin/.
A checkout, `make install` and a bundle each bring one. pip brings the C source instead.
"""

import fcntl
import hashlib
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from offlab.errors import MachineError

SOURCE = Path(__file__).resolve().with_name("source")  # links in a checkout, else copies
IN_CHECKOUT = (SOURCE / "src").is_symlink()
BUILDS = ("host", "offload", "emulated", "gprof", "likwid", "sanitized")
MPI_LIBRARY = "mpi/liboffbench-mpi.so"
MAKE_SETTINGS = ("CC", "CFLAGS", "GPU_ARCH", "HOST_ARCH", "MPICC")


def version() -> str:
    from importlib import metadata  # slow to load, and seldom needed

    return metadata.version("offlab")


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").absolute() / "offbench"


def digest(parts: Iterable[bytes]) -> str:
    return hashlib.sha256(b"\0".join(parts)).hexdigest()[:16]


def _given_folders() -> list[Path]:
    folders = [Path(named)] if (named := os.environ.get("OFFBENCH_BUILD")) else []
    if IN_CHECKOUT:  # the virtual environment is BUILD/venv
        folders += [Path(sys.prefix).parent, SOURCE.parents[2] / "build"]
    if launcher := shutil.which("offbench"):
        folders.append(Path(launcher).resolve().parents[1])
    return [*folders, Path("build")]


def builds_on_first_use() -> bool:
    if IN_CHECKOUT or os.environ.get("OFFBENCH_BUILD"):
        return False
    return not any((folder / "host/offbench").is_file() for folder in _given_folders())


def _hardware() -> list[bytes]:
    """The builds are made for it, and a cluster's nodes share one cache."""
    cards = Path("/proc/driver/nvidia/gpus").glob("*/information")
    text = b"".join(path.read_bytes() for path in (Path("/proc/cpuinfo"), *cards))
    return sorted(set(re.findall(rb"(?m)^(?:model name|CPU part|Model)\s*:.*", text)))


@cache
def _workshop() -> Path:
    """Holds a copy of the source, and its build folder."""
    source = (path.read_bytes() for path in sorted(SOURCE.rglob("*")) if _is_source(path))
    settings = (os.fsencode(os.environ.get(name, "")) for name in MAKE_SETTINGS)
    return cache_folder() / "builds" / digest([*source, *settings, *_hardware()])


def _is_source(path: Path) -> bool:
    return path.is_file() and path.suffix != ".pyc"


def _make(target: str, *, again: bool) -> None:
    """Its output goes to stderr. Of several processes one builds, and the others wait for it."""
    workshop = _workshop()
    succeeded, failed = workshop / f"{target}.made", workshop / f"{target}.failed"
    if succeeded.exists():
        return
    if not shutil.which("make"):
        raise MachineError("offbench is compiled on first use, which needs `make`; install it")
    workshop.mkdir(parents=True, exist_ok=True)
    with (workshop / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if succeeded.exists() or (failed.exists() and not again):
            return
        if not (workshop / "copied").exists():
            print(f"Compiling offbench on first use, in {workshop}", file=sys.stderr, flush=True)
            shutil.copytree(SOURCE, workshop, dirs_exist_ok=True)
            (workshop / "copied").touch()
        # These belong to a Make that may have called us, or to another project.
        foreign = ("MAKEFLAGS", "MFLAGS", "MAKELEVEL", "WORKLOADS", "CONFIG", "BUNDLE")
        variables = {name: value for name, value in os.environ.items() if name not in foreign}
        command = ["make", target, "BUILD=build", f"VERSION={version()}"]
        done = subprocess.run(
            command, cwd=workshop, env=variables, stdin=subprocess.DEVNULL, stdout=2, check=False
        )
        (failed if done.returncode else succeeded).touch()


def existing(file: str) -> Path | None:
    """A file of the first build folder that has it. Nothing is compiled."""
    folders = [_workshop() / "build"] if builds_on_first_use() else _given_folders()
    return next((path.resolve() for f in folders if (path := f / file).is_file()), None)


def provide(file: str, target: str, *, again: bool = False) -> Path | None:
    """The same, after `make TARGET` on first use. `again` repeats an attempt that failed."""
    if builds_on_first_use():
        _make(target, again=again)
    return existing(file)


def require(file: str, target: str) -> Path:
    if found := provide(file, target, again=True):
        return found
    raise MachineError(why_missing(target))


def why_missing(target: str) -> str:
    if builds_on_first_use():
        return f"the {target} build of offbench failed; delete {_workshop()} to start afresh"
    return f"no {target} build of offbench was found; run `make {target}`"
