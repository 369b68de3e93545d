"""Say where an OpenMP offload program's time goes, and what to change.

PROGRAM is any program that clang or flang built with offload; with -gline-tables-only or -g the
answers are in its own lines and names. It runs once, unless you give --repeats. Its input, output
and exit status pass through. The summary goes to stderr, and --out gets report.html, trace.json
(for Perfetto) and profile.json.

examples:
  offlab profile -- ./app input.dat
  offlab profile --counters -- ./app input.dat      adds the GPU's counters to that profile
  offlab profile --repeats 5 --out after -- ./app   for `offlab compare before after`
  offlab profile -- mpiexec -n 4 ./app
"""

import argparse
import os
import resource
import signal
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec

from offlab.commands import _arguments, _roofs, _terminal
from offlab.errors import OfflabError, UsageError, warn
from offlab.files import numbered_folder, replacing, write_text
from offlab.profile import gathering, launch, log, page, runs, timeline, wording
from offlab.profile.places import SourceFolders

LOGS = "offlab-logs"
OUTPUTS = ("profile.json", "trace.json", "report.html", LOGS)


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    _arguments.add_out(parser, "profile")
    add("--counters", action="store_true", help="run it under Nsight Compute, to see into kernels")
    add("--repeats", type=_arguments.count, metavar="N", help="time N runs; --counters adds one")
    add("--timing-only", action="store_true", help="look neither at the copies nor at host code")
    _roofs.add_ceilings(parser)
    add("--source", type=Path, action="append", default=[], metavar="DIR", help="holds its sources")
    add("--from", dest="logs", type=Path, metavar="LOGS", help=f"run nothing; read DIR/{LOGS}")
    add("words", nargs=argparse.REMAINDER, metavar="-- PROGRAM [ARGUMENTS]")


def tell(text: str) -> None:
    """Of many ranks' summaries, which would be shuffled together, only the first is shown."""
    if launch.own_rank() in (None, "0"):
        print(f"\n{text}", file=sys.stderr)


def keep_earlier(out: Path, logs: Path) -> None:
    """Moves the profile of another run to OUT/earlier/1, then 2."""
    earlier = [out / name for name in OUTPUTS if (out / name).exists()]
    if earlier and not logs.resolve().is_relative_to((out / LOGS).resolve()):
        folder = numbered_folder(out / "earlier")
        for path in earlier:
            path.rename(folder / path.name)
        tell(f"The earlier profile is now in {folder}")


@contextmanager
def private_files() -> Iterator[None]:
    """A profile holds the command's arguments and lines of the source."""
    before = os.umask(0o077)
    try:
        yield
    finally:
        os.umask(before)


@private_files()
def write_outputs(folder: Path, out: Path, args: argparse.Namespace) -> None:
    logs = log.read(folder)
    profile = gathering.measured(folder, logs)
    if counted := next((region for region in profile.regions if region.counters), None):
        roofs = _roofs.of_card(counted.card, args.ceilings, out)
        if roofs:
            gathering.place_under_roofs(profile, roofs)
        else:
            profile.notes.append(_roofs.MISSING)
    gathering.add_findings(profile, folder, logs)
    tell(wording.terminal_text(profile))

    keep_earlier(out, folder)
    write_text(
        out / "profile.json", msgspec.json.format(msgspec.json.encode(profile)).decode() + "\n"
    )
    spans = timeline.spans(logs)
    with replacing(out / "trace.json") as file:
        timeline.write_trace(file, logs, spans)
    modules = {Path(t.module) for each in logs for t in each.tallies.values() if t.module}
    near_programs = [parent for module in sorted(modules) for parent in module.parents]
    folders = SourceFolders(args.source, [Path(runs.read_run(folder).folder), *near_programs])
    write_text(out / "report.html", page.page(profile, spans, folders))
    tell(f"Wrote {out / 'report.html'}, trace.json and profile.json")


def end_as(status: int) -> int:
    """A program that a signal ended is followed by the same signal, without a core file."""
    if status < 0:
        sys.stderr.flush()
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        if status != -signal.SIGKILL:
            signal.signal(-status, signal.SIG_DFL)
        os.kill(os.getpid(), -status)
    return status if status >= 0 else 128 - status


def gather(command: list[str], folder: Path, earlier: Path, args: argparse.Namespace) -> int:
    """Returns the program's status."""
    how = {"timing_only": args.timing_only, "counters": args.counters}
    if args.repeats:
        return runs.repeatedly(command, folder, args.repeats, **how)
    adds = args.counters and runs.is_timed_run_of(command, earlier)
    status = runs.add_counters(command, earlier, folder) if adds else None
    return runs.once(command, folder, **how) if status is None else status


def main(args: argparse.Namespace) -> int:
    command = args.words[args.words[:1] == ["--"] :]
    if bool(command) == bool(args.logs):
        raise UsageError("give a program, as in `offlab profile -- ./app`, or else --from")
    if args.logs:
        runs.read_run(args.logs)
        _terminal.prepare_folder(args.out)
        write_outputs(args.logs, args.out, args)
        return 0
    launch.check_command(command[0])
    launch.find_library()
    _roofs.stored(args.ceilings)  # a wrong name should not wait for the end of a long run
    out = args.out / f"rank-{rank}" if (rank := launch.own_rank()) else args.out
    _terminal.prepare_folder(out)
    folder = Path(tempfile.mkdtemp(prefix=f"{LOGS}-", dir=out))
    status = gather(command, folder, out / LOGS, args)
    try:
        write_outputs(folder, out, args)
        folder.rename(out / LOGS)
    except (OfflabError, OSError) as error:
        warn(f"{error}; `offlab profile --from {folder}` tries again")
        return end_as(status) or 2
    return end_as(status)
