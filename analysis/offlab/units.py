"""Quantities for people, as offbench prints them. GB means 10⁹ bytes."""

PREFIXES = ("n", "µ", "m", "", "k", "M", "G", "T", "P", "E")


def with_prefix(value: float, unit: str) -> str:
    """Three digits and a decimal prefix: '4.80 TB/s', '900 ns'."""
    place = PREFIXES.index("")
    while abs(value) >= 999.5 and place < len(PREFIXES) - 1:
        value, place = value / 1000, place + 1
    while 0 < abs(value) < 0.9995 and place > 0:
        value, place = value * 1000, place - 1
    decimals = 0 if abs(value) >= 99.95 or value == 0 else 1 if abs(value) >= 9.995 else 2
    return f"{value:.{decimals}f} {PREFIXES[place]}{unit}"
