"""What the records show. Each module computes one kind of finding, or None without the data."""

from dataclasses import dataclass

from offlab.report.document import Table


@dataclass(frozen=True)
class Finding:
    title: str
    summary: str
    legend: str = ""  # how to read the table
    table: Table | None = None
