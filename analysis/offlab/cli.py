"""The offlab command line: finds the command's module and reports its errors."""

import argparse
import importlib
import sys
import textwrap
from types import ModuleType

from offlab import commands, installation, streams
from offlab.errors import OfflabError

COMMANDS_BY_JOB = {
    "measure this machine": ("run", "report", "compare", "export"),
    "build and examine your own program": ("env", "check", "profile"),
    "run on a cluster": ("submit", "status", "accept", "fleet"),
    "explain a workload": ("roofline", "model", "explain", "graph", "draw", "gprof", "likwid"),
    "other": ("calibrate", "peers"),
}
COMMANDS = [name for names in COMMANDS_BY_JOB.values() for name in names]


def _module(command: str) -> ModuleType:
    return importlib.import_module(f"{commands.__name__}.{command}")


def _command_list() -> str:
    lines = []
    for job, names in COMMANDS_BY_JOB.items():
        lines += ["", f"{job}:"]
        for name in names:
            summary = (_module(name).__doc__ or "").partition("\n")[0]
            lines += textwrap.wrap(
                summary, 100, initial_indent=f"  {name:<11}", subsequent_indent=" " * 13
            )
    return "\n".join(lines)


class _MainParser(argparse.ArgumentParser):
    def format_help(self) -> str:
        return f"{self.format_usage()}\n{self.description}\n{_command_list()}\n\n{self.epilog}\n"


def build_parser(argv: list[str]) -> argparse.ArgumentParser:
    parser = _MainParser(
        prog="offlab",
        description="Runs studies with offbench, explains its records, and profiles your programs.",
        usage="offlab [--help] [--version] COMMAND ...",
        epilog="`offlab COMMAND --help` explains one command.",
    )
    if "--version" in argv[:1]:  # a checkout that is merely on PYTHONPATH has none
        parser.add_argument(
            "--version", action="version", version=f"offlab {installation.version()}"
        )
    subparsers = parser.add_subparsers(
        prog="offlab",
        dest="command",
        required=True,
        metavar="COMMAND",
        parser_class=argparse.ArgumentParser,
    )
    for name in COMMANDS:
        command = subparsers.add_parser(name, formatter_class=argparse.RawDescriptionHelpFormatter)
        if argv[:1] == [name]:  # importing it alone keeps the plotting libraries out of quick ones
            module = _module(name)
            command.description = module.__doc__
            module.configure(command)
            command.set_defaults(main=module.main)
    return parser


def parse(argv: list[str]) -> argparse.Namespace:
    """A command may take the words after `--` for a program's."""
    split = getattr(_module(argv[0]), "split", None) if argv[:1] and argv[0] in COMMANDS else None
    if not split:
        return build_parser(argv).parse_args(argv)
    ours, words = split(argv)
    args = build_parser(ours).parse_args(ours)
    args.words = words
    return args


def _run(argv: list[str]) -> int:
    try:
        args = parse(argv)
        return int(args.main(args))
    finally:
        sys.stdout.flush()  # while an error can still be reported


def main(argv: list[str] | None = None) -> int:
    streams.prepare()
    try:
        return _run(sys.argv[1:] if argv is None else argv)
    except OfflabError as error:
        print(f"offlab: {error}", file=sys.stderr)
        return error.status
    except UnicodeEncodeError as error:  # a file's name, or an argument for offbench
        print(f"offlab: {error.object!r} cannot be written in this locale", file=sys.stderr)
        return 2
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        print(f"offlab: {place}{error.strerror or error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
