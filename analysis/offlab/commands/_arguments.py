"""The arguments that several commands share."""

import argparse
import math
import re
from collections.abc import Callable
from fractions import Fraction
from pathlib import Path

from offlab.errors import UsageError
from offlab.records import noise

DIGITS = r"((?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d{1,2})?)"
PREFIXES = {"": 1, "k": 10**3} | {p: 1000**power for power, p in enumerate("KMGTP", 1)}
PREFIXES |= {f"{p}i": 1024**power for power, p in enumerate("KMGT", 1)}
LONGEST_SECONDS = 1e7
LEAST_RATE = 1e4  # a smaller one is a rate whose prefix was left out


def add_out(parser: argparse.ArgumentParser, default: str, purpose: str = "") -> None:
    text = f"{purpose} (default: {default})"
    parser.add_argument("--out", type=Path, default=Path(default), metavar="DIR", help=text)


def add_records(parser: argparse.ArgumentParser, purpose: str, nargs: str = "*") -> None:
    parser.add_argument("records", nargs=nargs, type=Path, metavar="RECORDS", help=purpose)


def add_reference(
    parser: argparse.ArgumentParser,
    text: str = "published or earlier records, to judge the cards against as well",
) -> None:
    parser.add_argument(
        "--against", action="extend", nargs="+", type=Path, default=[], metavar="RECORDS", help=text
    )


def add_tolerance(parser: argparse.ArgumentParser) -> None:
    text = "a smaller difference is always noise (default: %(default)g)"
    default = 100 * noise.TOLERANCE
    parser.add_argument("--tolerance", type=float, default=default, metavar="PERCENT", help=text)


def tolerance(args: argparse.Namespace) -> float:
    if not 0 <= args.tolerance < math.inf:
        raise UsageError(f"--tolerance {args.tolerance}: give a percentage, 0 or more")
    return float(args.tolerance / 100)


def add_program(parser: argparse.ArgumentParser, default: str = "auto") -> None:
    text = f"host, offload, emulated, auto, or the path of an offbench (default: {default})"
    parser.add_argument("--program", default=default, help=text)


def add_studies(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("studies", nargs="+", metavar="STUDY", help="a shipped study's name, or a .toml file")
    add_out(parser, "results", "a study's records are under DIR/STUDY")
    add("--retry-skipped", action="store_true", help="try again the points that were skipped")


def add_set(parser: argparse.ArgumentParser) -> None:
    text = "a workload's own option"
    parser.add_argument("--set", action="append", default=[], metavar="NAME=VALUE", help=text)


def options_set(args: argparse.Namespace) -> dict[str, str]:
    for setting in args.set:
        if not all(setting.partition("=")):
            raise UsageError(f"--set {setting}: write it as NAME=VALUE")
    return dict(setting.split("=", 1) for setting in args.set)


def add_workload(parser: argparse.ArgumentParser) -> None:
    """What a CPU's profiler is to run."""
    parser.add_argument("--workload", default="crunch", help="(default: crunch)")
    parser.add_argument("--variant", default="reference", help="(default: reference)")
    parser.add_argument("--steps", type=count, help="as for `offbench run`")
    add_set(parser)


def run_of_workload(args: argparse.Namespace) -> list[str]:
    options = {"variant": args.variant} | ({"steps": args.steps} if args.steps else {})
    given = (f"--{name}={value}" for name, value in (options | options_set(args)).items())
    return ["run", args.workload, *given]


def count(text: str) -> int:
    """One whole number from 1 up, for arguments that must work without an offbench to ask."""
    match = re.fullmatch(rf"\+?{DIGITS}(?:\^(\d{{1,2}})|([KMGT]i?|k))?", text.strip())
    value = Fraction(match[1]) ** int(match[2] or 1) * PREFIXES[match[3] or ""] if match else 0
    if value % 1 or not 1 <= value < 2**63:
        raise argparse.ArgumentTypeError(
            f"{text!r} is not a whole number such as 1e4, 64Ki or 2^20"
        )
    return int(value)


def seconds(text: str) -> float:
    """A length of time such as 90, 90s, 10m or 1.5h."""
    match = re.fullmatch(rf"{DIGITS} ?(s|m|min|h|)", text.strip())
    value = float(match[1]) * {"m": 60, "h": 3600}.get(match[2][:1], 1) if match else 0
    if not 0 < value <= LONGEST_SECONDS:
        raise argparse.ArgumentTypeError(f"{text!r} is not a time such as 90s, 10m or 2h")
    return value


def rate_in(unit: str) -> Callable[[str], float]:
    """An argument such as 100GB/s, 100G or 1e11."""

    def rate(text: str) -> float:
        match = re.fullmatch(rf"{DIGITS} ?([kMGTP]?)(?:{unit})?", text.replace("FLOP", "flop"))
        value = float(match[1]) * PREFIXES[match[2]] if match else 0
        if not LEAST_RATE <= value < 1e100:
            raise argparse.ArgumentTypeError(f"{text!r} is not a rate such as 2.5G{unit} or 2.5e9")
        return value

    return rate
