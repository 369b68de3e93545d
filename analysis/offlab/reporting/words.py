"""Numbers as a report writes them."""

from collections.abc import Iterable

from offlab.units import with_prefix

NOTHING = "–"
SUPERSCRIPTS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
LEAST_AS_POWER = 2**16
MOST_LISTED = 8


def size_text(size: int) -> str:
    if size >= LEAST_AS_POWER and size.bit_count() == 1:
        return "2" + str(size.bit_length() - 1).translate(SUPERSCRIPTS)
    return f"{size:,}"


def three_digits(value: float) -> str:
    rounded = float(f"{value:.3g}")
    if 0 < rounded < 0.1:
        return f"{value:.2g}"
    return (
        f"{rounded:,.{0 if rounded >= 100 else 1 if rounded >= 10 else 2 if rounded >= 1 else 3}f}"
    )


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
    return NOTHING if value is None else with_prefix(value, unit)


def duration(seconds: float | None) -> str:
    return f"{seconds:,.0f} s" if seconds and seconds >= 999.5 else quantity(seconds, "s")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def value_text(value: object) -> str:
    return NOTHING if value is None else str(value).removesuffix(".0")


def option_text(name: str, value: object) -> str:
    return f"{name} {value_text(value)}"


def listed(items: Iterable[str]) -> str:
    words = list(dict.fromkeys(items))
    if len(words) > MOST_LISTED:
        words[MOST_LISTED - 1 :] = [f"{len(words) - MOST_LISTED + 1:,} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def span(texts_in_order: list[str]) -> str:
    """'3× to 40×', or the one value."""
    return " to ".join(dict.fromkeys([texts_in_order[0], texts_in_order[-1]]))
