"""Finding and calling offbench, and running other tools."""

import os
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path
from typing import TypeVar

import msgspec

from offlab import installation
from offlab.errors import MachineError, OfflabError, UsageError
from offlab.records import Record, parse
from offlab.records.listing import Info, Variant, Workload

# These would send a profile elsewhere, or hide queued tasks, which would then be submitted twice.
MISLEADING = ("GMON_OUT_PREFIX", "SQUEUE_")

T = TypeVar("T")


def child_environment() -> dict[str, str]:
    """Child tools run in the C locale, so that their numbers have a decimal point."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith(MISLEADING)}
    return kept | {"LC_ALL": "C"}


def run_tool(
    command: Sequence[object], folder: Path | str | None = None, timeout: float | None = None
) -> subprocess.CompletedProcess[str]:
    """Runs another program to its end, and gives what it printed."""
    return subprocess.run(
        list(map(str, command)), cwd=folder, env=child_environment(), timeout=timeout,
        capture_output=True, encoding="utf-8", errors="replace", check=False,
    )  # fmt: skip


def failure(status: int, said: str) -> OfflabError:
    ending = signal.strsignal(-status) if status < 0 else f"status {status}"
    error = UsageError if status == 2 else MachineError
    return error(said.strip() or f"offbench ended early: {ending}")


@dataclass(frozen=True)
class Source:
    """A user's own workload."""

    files: tuple[str, ...]
    flags: str = ""
    folder: Path = Path()  # that paths among the flags start from


@dataclass(frozen=True)
class Program:
    path: Path
    library: str | None = None  # whose workloads are listed in place of the built-in ones

    @property
    def mpi_library(self) -> Path:
        """Where offbench looks for it."""
        beside = self.path.parent.parent / installation.MPI_LIBRARY
        return Path(os.environ.get("OFFBENCH_MPI") or beside)

    @property
    def has_mpi(self) -> bool:
        if not self.mpi_library.is_file():
            installation.provide(installation.MPI_LIBRARY, "mpi")
        return self.mpi_library.is_file()

    def launcher(self, ranks: int) -> list[str]:
        """`make mpi` leaves the one that fits beside its library."""
        mpiexec = self.mpi_library.with_name("mpiexec")
        if not mpiexec.is_file():
            raise UsageError(f"there is no {mpiexec}, as this MPI has none; use `offlab submit`")
        return [str(mpiexec), "-n", str(ranks)]

    def compiled(self, source: Source) -> "Program":
        """Shows what the compiler says."""
        flags = ("--cflags", source.flags) if source.flags else ()
        done = run_tool([self.path, "compile", *source.files, *flags], source.folder)
        lines = done.stderr.splitlines(keepends=True)
        sys.stderr.writelines(lines[:-1] if done.returncode else lines)
        if done.returncode:
            raise failure(done.returncode, "".join(lines[-1:]))
        printed = done.stdout.removesuffix("\n").rpartition("\n")[2]
        return replace(self, library=str(source.folder.absolute() / printed))

    def _lines(self, *arguments: object, folder: str | None = None) -> list[str]:
        done = run_tool([self.path, *arguments, "--json"], folder)
        # Status 1 and 3 may only repeat what a failed or skipped record says.
        if done.returncode not in (0, 1, 3) or not done.stdout:
            raise failure(done.returncode, done.stderr)
        return done.stdout.rstrip("\n").split("\n")

    def _ask(self, kind: type[T], *arguments: object) -> list[T]:
        try:
            return [msgspec.json.decode(line, type=kind) for line in self._lines(*arguments)]
        except msgspec.MsgspecError as error:
            raise MachineError(f"{self.path}: {error}; is it older than this offlab?") from None

    def call(self, *arguments: object, folder: str | None = None) -> list[Record]:
        """A wrong or refused point is a record, not an error."""
        return list(map(parse, self._lines(*arguments, folder=folder)))

    def _list(self, *arguments: object) -> list[Workload]:
        return self._ask(Workload, "list", *filter(None, [self.library]), *arguments)

    def listing(self, workload: str, options: Mapping[str, object]) -> Workload:
        """Its values, shapes and costs with these options, which offbench checks."""
        given = (f"--{name}={value}" for name, value in options.items())
        return self._list(workload, *given)[0]

    def variants_from(self, workload: str, files: Sequence[str], flags: str = "") -> list[Variant]:
        listed = self._list(workload, *files, *([f"--cflags={flags}"] if flags else []))
        return [variant for variant in listed[0].variants if variant.file]

    @cached_property
    def workloads(self) -> dict[str, Workload]:
        return {workload.name: workload for workload in self._list()}

    @cached_property
    def info(self) -> Info:
        return self._ask(Info, "info")[0]


def locate(build: str) -> Program | None:
    """The program of one of the builds, if it is there or can be made."""
    path = installation.provide(f"{build}/offbench", build)
    return Program(path) if path else None


def find(choice: str = "auto") -> Program:
    """`choice` is a build's name, a path, or auto: the GPU if one is usable, else the CPU."""
    if choice == "auto":
        offload = locate("offload")
        return offload if offload and offload.info.usable else find("host")
    if os.sep in choice:
        if not (Path(choice).is_file() and os.access(choice, os.X_OK)):
            raise UsageError(f"{choice}: not an executable file")
        return Program(Path(choice).resolve())
    if choice not in installation.BUILDS and not installation.existing(f"{choice}/offbench"):
        builds = ", ".join(installation.BUILDS)
        raise UsageError(f"--program {choice}: give a path, auto, or one of {builds}")
    return Program(installation.require(f"{choice}/offbench", choice))


@cache
def _built_in() -> dict[str, Workload]:
    with suppress(OfflabError, OSError):  # a report needs no offbench, and compiles none
        if host := installation.existing("host/offbench"):
            return Program(host).workloads
    return {}


def listing_of(record: Record) -> Workload | None:
    """Of a built-in workload, where an offbench is at hand."""
    return None if record.library else _built_in().get(record.workload)
