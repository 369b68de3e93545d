"""The offlab command line: finds the command's module and reports its errors."""

import argparse
import importlib
import pkgutil
import sys

from offlab import commands, streams
from offlab.errors import OfflabError


def build_parser(argv: list[str]) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="offlab", description="Runs studies with offbench, and explains its records."
    )
    subparsers = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    names = [m.name for m in pkgutil.iter_modules(commands.__path__) if m.name[0] != "_"]
    # Importing one command alone keeps the plotting libraries out of the quick ones.
    for name in argv[:1] if argv and argv[0] in names else names:
        module = importlib.import_module(f"{commands.__name__}.{name}")
        text = module.__doc__ or ""
        command = subparsers.add_parser(
            name,
            help=text.partition("\n")[0],
            description=text,
            formatter_class=argparse.RawDescriptionHelpFormatter,
        )
        module.configure(command)
        command.set_defaults(main=module.main)
    return parser


def _run(argv: list[str]) -> int:
    try:
        args = build_parser(argv).parse_args(argv)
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
