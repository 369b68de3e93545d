"""What the records show. Each module computes one kind of finding, or None without the data."""

from dataclasses import dataclass, field

from offlab.report.document import Picture, Table

NOTABLE_FACTOR = 1.25  # a smaller factor in time is no headline


@dataclass(frozen=True)
class Finding:
    title: str
    summary: str
    legend: str = ""  # how to read the table
    table: Table | None = None
    advice: str = ""  # what to try
    matters: bool = False  # enough for the first screen
    picture: Picture | None = field(default=None, compare=False)
