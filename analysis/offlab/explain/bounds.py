"""Lower bounds on time, for a machine that the user describes or that was measured."""

import argparse
import re
from collections.abc import Callable
from dataclasses import dataclass

from offlab.errors import UsageError
from offlab.explain.ceilings import Roofs
from offlab.records import Record
from offlab.units import with_prefix

PREFIX = {"": 1.0, "k": 1e3, "M": 1e6, "G": 1e9, "T": 1e12, "P": 1e15}
LEAST_RATE = 1e4  # a smaller one is a rate whose prefix was left out


@dataclass(frozen=True)
class Machine:
    name: str
    peak: float | None
    bandwidth: float | None
    team_bandwidth: float | None = None

    def __str__(self) -> str:
        rates = (
            ("arithmetic", self.peak, "flop/s"),
            ("memory", self.bandwidth, "B/s"),
            ("team memory", self.team_bandwidth, "B/s"),
        )
        known = (f"{name} {with_prefix(rate, unit)}" for name, rate, unit in rates if rate)
        return f"{self.name}: {', '.join(known)}"

    def least_seconds(self, work: Record) -> dict[str, float]:
        """The time that each resource needs if the others are free; the run needs the longest."""
        needs = (
            ("arithmetic", work["flops"], self.peak),
            ("memory", work["bytes"], self.bandwidth),
            ("team memory", work.get("team_bytes"), self.team_bandwidth),
        )
        return {name: amount / rate for name, amount, rate in needs if amount and rate}


def rate_in(unit: str) -> Callable[[str], float]:
    """An argument such as 100GB/s, 100G or 1e11."""

    def rate(text: str) -> float:
        digits = r"(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d{1,2})?"
        match = re.fullmatch(rf"({digits}) ?([kMGTP]?)(?:{unit})?", text.replace("FLOP", "flop"))
        if not match or not LEAST_RATE <= float(match[1]) * PREFIX[match[2]] < 1e100:
            raise argparse.ArgumentTypeError(f"{text!r} is not a rate such as 2.5G{unit} or 2.5e9")
        return float(match[1]) * PREFIX[match[2]]

    return rate


def described(args: argparse.Namespace) -> list[Machine]:
    if args.peak and (args.cores or args.clock or args.ops_per_cycle):
        raise UsageError("give --peak, or --cores and --clock, not both")
    if (args.cores or args.clock or args.ops_per_cycle) and not (args.cores and args.clock):
        raise UsageError("the arithmetic peak needs both --cores and --clock")
    peak = args.cores * args.clock * (args.ops_per_cycle or 1) if args.cores else args.peak
    rates = (peak, args.bandwidth, args.team_bandwidth)
    return [Machine("the machine described", *rates)] if any(rates) else []


def measured(roofs: Roofs, precision: str, *, matrix_units: bool) -> Machine:
    peak = roofs.arithmetic({"precision": precision, "matrix_units": matrix_units})
    memory = roofs.ceilings.get("memory")
    return Machine(roofs.title, peak.value if peak else None, memory.value if memory else None)
