"""Numbers and lists for people, in terminals, figures and pages. GB means 10⁹ bytes."""

import re
from collections.abc import Iterable

NOTHING = "–"
PREFIXES = ("n", "µ", "m", "", "k", "M", "G", "T", "P", "E")
SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
LEAST_AS_POWER = 2**16
MOST_LISTED = 8
SAMPLED = "§"
SAMPLED_LEGEND = f"{SAMPLED} marks a run where only samples were checked, not every element."


def with_prefix(value: float, unit: str) -> str:
    """Three digits and a decimal prefix: '4.80 TB/s', '900 ns'."""
    place, last = PREFIXES.index(""), len(PREFIXES) - 1
    if unit == "op/s":  # as the makers of cards write it
        unit, last = "OP/s", PREFIXES.index("T")
    while abs(value) >= 999.5 and place < last:
        value, place = value / 1000, place + 1
    while 0 < abs(value) < 0.9995 and place > 0:
        value, place = value * 1000, place - 1
    decimals = 0 if abs(value) >= 99.95 or value == 0 else 1 if abs(value) >= 9.995 else 2
    return f"{value:,.{decimals}f} {PREFIXES[place]}{unit}"


def time_unit(seconds: float) -> tuple[float, str]:
    """The seconds in the unit in which this time is 1 or more, and that unit."""
    units = ((1.0, "s"), (1e-3, "ms"), (1e-6, "µs"), (1e-9, "ns"))
    return next((unit for unit in units if seconds >= unit[0]), units[-1])


def printable(text: str) -> str:
    if not text.isprintable():
        text = "".join(letter if letter.isprintable() else " " for letter in text)
    return " ".join(text.split())


def slug(text: str) -> str:
    """For the name of a file."""
    return re.sub(r"[^a-z0-9]+", "-", text.lower()).strip("-")


def size_text(size: int) -> str:
    if size >= LEAST_AS_POWER and size.bit_count() == 1:
        return "2" + str(size.bit_length() - 1).translate(SUPERSCRIPTS)
    return f"{size:,}"


def three_digits(value: float) -> str:
    rounded = float(f"{value:.3g}")
    decimals = 0 if rounded >= 100 else 1 if rounded >= 10 else 2 if rounded >= 1 else 3
    return f"{value:.3g}" if rounded < 0.1 else f"{rounded:,.{decimals}f}"


def times(ratio: float | None) -> str:
    return NOTHING if ratio is None else f"{three_digits(ratio)}×"


def percent(share: float | None) -> str:
    """Never rounds a part to all or to nothing."""
    if share is None:
        return NOTHING
    if 0 < share < 0.001:
        return "<0.1%"
    if 0.999 < share < 1:
        return ">99.9%"
    return f"{share:.1%}" if 0 < share < 0.0995 or 0.99 < share < 1 else f"{share:.0%}"


def quantity(value: float | None, unit: str) -> str:
    """A prefix goes only with bytes, seconds and operations: '3.36×10¹² iterations/s'."""
    if value is None:
        return NOTHING
    item = unit.removesuffix("/s")
    if item in (unit, "B", "flop", "op"):
        return with_prefix(value, unit)
    digits, _, prefix = with_prefix(value, "").partition(" ")
    power = 3 * (PREFIXES.index(prefix) - PREFIXES.index(""))
    scale = f"×10{str(power).translate(SUPERSCRIPTS)}" if power else ""
    return f"{digits}{scale} {plural(item)}/s"


def duration(seconds: float | None) -> str:
    return f"{seconds:,.0f} s" if seconds and seconds >= 999.5 else quantity(seconds, "s")


def plural(noun: str) -> str:
    return re.sub(r"(?<=[^aeiou])y$", "ie", noun) + ("es" if noun.endswith(("s", "ch")) else "s")


def counted(count: int, noun: str = "point") -> str:
    return f"{count:,} {noun if count == 1 else plural(noun)}"


def place_text(file: str | None, line: int | None, function: str | None) -> str:
    """'heat.c:12', or as much of that as is known."""
    if file:
        return file.rpartition("/")[2] + (f":{line}" if line else "")
    return (function or "an unknown place") + (f", line {line}" if line else "")


def value_text(value: object) -> str:
    return NOTHING if value is None else str(value).removesuffix(".0")


def data_text(loaded: str | None) -> list[str]:
    """No words for generated inputs."""
    return [f"loaded data {loaded[:8]}"] if loaded else []


def listed(items: Iterable[str]) -> str:
    words = list(dict.fromkeys(items))
    if len(words) > MOST_LISTED:
        words[MOST_LISTED - 1 :] = [f"{len(words) - MOST_LISTED + 1:,} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def span(texts_in_order: list[str]) -> str:
    """'3× to 40×', or the one value."""
    return " to ".join(dict.fromkeys([texts_in_order[0], texts_in_order[-1]]))
