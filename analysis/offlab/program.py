"""Finding and calling offbench."""

import argparse
import json
import os
import shutil
import subprocess
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from offlab.errors import MachineError, UsageError
from offlab.records import Record

CHECKOUT = Path(__file__).resolve().parents[2]


def child_environment(**extra: str) -> dict[str, str]:
    """Child tools run in the C locale, so that their numbers have a decimal point."""
    return {**os.environ, "LC_ALL": "C", **extra}


@dataclass(frozen=True)
class Program:
    path: Path

    def call(self, *arguments: object, accept: tuple[int, ...] = (0, 1, 3)) -> list[Record]:
        """The JSON lines of a command. A wrong or refused point is a record, not an error."""
        done = subprocess.run(
            [self.path, *map(str, arguments), "--json"],
            capture_output=True,
            text=True,
            env=child_environment(),
            check=False,
        )
        if done.returncode not in accept or (done.returncode and not done.stdout):
            error = UsageError if done.returncode == 2 else MachineError
            raise error(done.stderr.strip() or f"{self.path} ended with status {done.returncode}")
        return [json.loads(line) for line in done.stdout.splitlines()]

    @cached_property
    def workloads(self) -> dict[str, Record]:
        return {workload["name"]: workload for workload in self.call("list")}

    @cached_property
    def info(self) -> Record:
        return self.call("info")[0]


def locate(build: str) -> Program | None:
    """The program of one build: host, offload, emulated, gprof or likwid.

    Looks for BUILD/offbench under $OFFBENCH_BUILD, beside an installed offbench, and in the
    checkout's build folder.
    """
    folders = [Path(folder)] if (folder := os.environ.get("OFFBENCH_BUILD")) else []
    if installed := shutil.which("offbench"):
        folders.append(Path(installed).resolve().parents[1] / "libexec" / "offbench")
    folders += [CHECKOUT / "build", Path("build")]
    paths = (folder / build / "offbench" for folder in folders)
    return next((Program(path.resolve()) for path in paths if path.is_file()), None)


def find(choice: str = "auto") -> Program:
    """`choice` is a build's name, a path, or auto: the GPU if one is usable, else the CPU."""
    if choice == "auto":
        offload = locate("offload")
        return offload if offload and offload.info["usable"] else find("host")
    if os.sep in choice:
        if not (Path(choice).is_file() and os.access(choice, os.X_OK)):
            raise UsageError(f"{choice}: not an executable file")
        return Program(Path(choice).resolve())
    program = locate(choice)
    if not program:
        raise MachineError(f"no {choice} build of offbench was found; run `make {choice}`")
    return program


def add_argument(parser: argparse.ArgumentParser, default: str = "auto") -> None:
    parser.add_argument(
        "--program",
        default=default,
        help=f"host, offload, emulated, auto, or the path of an offbench (default: {default})",
    )
