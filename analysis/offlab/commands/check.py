"""Say why an OpenMP offload program is wrong: stale data, wrong sections and races.

It builds a C or C++ program with instrumentation, runs it once on the emulated device, and names
each mistake by line and variable. It needs no GPU. The program's input and output pass through; the
summary goes to stderr, and to check.json in --out.

examples:
  offlab check app.c -- input.dat
  offlab check --cflags "-Iinclude -DN=100" main.cpp solver.cpp
  offlab check matmul mine.c -- --size 64
  make CC=clang CFLAGS="$(offlab check --flags)" && offlab check -- ./app input.dat

Exit status: 0 for no fault, 1 for a fault, 2 for bad usage or a build that fails, and 3 if the
program could not be checked.
"""

import argparse
import os
import shlex
import sys
import tempfile
import time
from pathlib import Path

import msgspec

from offlab.check import building, kernels, log, summary
from offlab.commands import _arguments, _terminal
from offlab.errors import UsageError
from offlab.files import write_text
from offlab.profile import launch
from offlab.words import counted, printable

SETTINGS = {
    "LIBOMPTARGET_MEMORY_MANAGER_THRESHOLD": "0",  # each mapping is an allocation of its own
    "OMP_TOOL": "enabled",
    "OMP_WAIT_POLICY": "passive",  # there are far more threads than cores
    "KMP_BLOCKTIME": "0",
    "OMP_DYNAMIC": "false",
}


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    _arguments.add_out(parser, "check")
    add("--cflags", default="", metavar="FLAGS", help="more flags for the compiler and the linker")
    add("--flags", action="store_true", help="print the flags for your own build system")
    add("sources", type=Path, nargs="*", metavar="SOURCE")
    parser.usage = (
        "offlab check [--out DIR] [--cflags FLAGS] SOURCE... [-- ARGUMENTS...]\n"
        "       offlab check [--out DIR] -- PROGRAM [ARGUMENTS...]\n"
        "       offlab check --flags"
    )


def split(argv: list[str]) -> tuple[list[str], list[str]]:
    """What is ours, and what is the program's. argparse would take -DN=1 for an option."""
    end = argv.index("--") if "--" in argv else len(argv)
    ours = argv[:end]
    while "--cflags" in ours[:-1]:
        at = ours.index("--cflags")
        ours[at : at + 2] = [f"--cflags={ours[at + 1]}"]
    return ours, argv[end + 1 :]


def run(command: list[str], logs: Path, more: dict[str, str] | None = None) -> int:
    started = time.monotonic()

    def show_progress() -> None:
        found = log.count_regions(log.events_so_far(logs))
        print(
            f"offlab check: running for {time.monotonic() - started:.0f} s, and has reached "
            f"{counted(found, 'target region')}. A smaller input is quicker.",
            file=sys.stderr,
        )

    variables = {
        "OFFLAB_CHECK_FOLDER": str(logs),
        "OFFLAB_CHECK_ARCHER": str(building.archer() or "none"),
        "TSAN_OPTIONS": f'ignore_noninstrumented_modules=1 log_path="{logs}/thread-sanitizer"',
    }
    return launch.run(
        command, dict(os.environ) | SETTINGS | variables | (more or {}), show_progress
    )


def main(args: argparse.Namespace) -> int:
    if args.flags:
        print(shlex.join(building.flags()))
        return 0
    if not (args.sources or args.words):
        raise UsageError("give source files, or else `-- PROGRAM` if you built it with --flags")
    try:
        own_flags = shlex.split(args.cflags)
    except ValueError as error:
        raise UsageError(f"--cflags: {str(error).lower()}") from None
    out = args.out / f"rank-{rank}" if (rank := launch.own_rank()) else args.out
    _terminal.prepare_folder(out)
    with tempfile.TemporaryDirectory(prefix="offlab-check-") as scratch:
        command = args.words
        if registration := kernels.registration(args.sources):
            command = kernels.command(registration, args.sources, own_flags, args.words)
        elif args.sources:
            command = [str(Path(scratch, args.sources[0].stem)), *args.words]
            building.build(args.sources, own_flags, Path(command[0]))
        try:
            launch.check_command(command[0])
            logs = Path(tempfile.mkdtemp(dir=scratch))
            status = run(command, logs, kernels.variables() if registration else None)
        except launch.CannotStartError as error:
            raise UsageError(str(error)) from None
        if registration and status == UsageError.status:  # offbench has said why
            return status
        shown = [printable(str(word)) for word in (*args.sources, *args.words)]
        events = log.read(logs)
        if registration:  # its own regions have no places, and are not the user's
            events = [e for e in events if e.at.place.line or e.kind not in ("region", "unchecked")]
        check = summary.summarise(events, shown, status)
    write_text(out / "check.json", msgspec.json.format(msgspec.json.encode(check)).decode() + "\n")
    print(f"\n{summary.terminal_text(check)}", file=sys.stderr)
    return 1 if check.faults else 0 if check.is_complete else 3
