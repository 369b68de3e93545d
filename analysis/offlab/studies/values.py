"""Numbers, lists and ranges, written as on offbench's command line."""

import math
import re
from collections.abc import Iterator
from fractions import Fraction

NUMBER = re.compile(
    r"(?P<digits>[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,2})?)(\^(?P<power>\d{1,2})|(?P<unit>[KMGT]i?|k))?",
    re.ASCII,
)
UNITS = {None: 1, "k": 10**3, "K": 10**3, "M": 10**6, "G": 10**9, "T": 10**12}
UNITS |= {"Ki": 2**10, "Mi": 2**20, "Gi": 2**30, "Ti": 2**40}
LARGEST = 10**300


def exact(text: str) -> Fraction:
    """Exact, so that 0.1:0.3:0.1 ends at 0.3."""
    match = NUMBER.fullmatch(text.strip())
    if not match:
        raise ValueError(f"{text!r} is not a number such as 4096, 1e4, 64Ki or 2^20")
    value = Fraction(match["digits"]) ** int(match["power"] or 1) * UNITS[match["unit"]]
    if abs(value) > LARGEST:
        raise ValueError(f"{text!r} is too large")
    return value


def plain(value: Fraction) -> float:
    return int(value) if value.denominator == 1 else float(value)


def number(text: str) -> float:
    return plain(exact(text))


def numbers(text: str, whole: bool) -> Iterator[float]:
    """One number, FIRST:LAST, FIRST:LAST:STEP or FIRST:LAST:xFACTOR; lazily, as it may be huge."""
    parts = [part.strip() for part in text.split(":")]
    if len(parts) == 1:
        yield number(text)
        return
    if len(parts) > 3:
        raise ValueError(f"{text!r} is not a range such as 1e4:1e5:1e4 or 1Ki:1Mi:x4")
    first, last, stride = exact(parts[0]), exact(parts[1]), [*parts, "1"][2]
    step = exact(stride.removeprefix("x"))
    if stride.startswith("x") and 0 < first <= last and float(step) > 1:
        yield from _geometric(float(first), float(last), float(step), whole)
    elif not stride.startswith("x") and first <= last and step > 0:
        yield from (plain(first + i * step) for i in range((last - first) // step + 1))
    else:
        raise ValueError(f"the range {text!r} does not rise from its first value to its last")


def _geometric(first: float, last: float, factor: float, whole: bool) -> Iterator[float]:
    rungs = (math.log(last) - math.log(first)) / math.log(factor)
    for rung in range(math.floor(rungs + 1e-9) + 1):
        value = first * factor**rung
        yield math.floor(value + 0.5) if whole else float(f"{value:.12g}")
