"""Reading what likwid-perfctr prints, as tables or as CSV (-O)."""

import math
import re
from dataclasses import dataclass, field

from offlab.errors import UsageError

WHOLE_PROGRAM = "whole program"
TABLE_HEADING = re.compile(r"(?:Region (?P<region>.+), )?Group \d+: (?P<group>\S+)")
CSV_HEADING = re.compile(
    r"TABLE,(?:Region (?P<region>.+),)?Group \d+ (?P<table>Raw|Metric)(?P<stat> STAT)?,"
    r"(?P<group>[^,]+),(?P<rows>\d+)"
)
CPU_NAME = re.compile(r"CPU name:[,\s]*(.*?)[,\s]*")
THREAD = re.compile(r"(HWThread|Core) \d+")
NO_VALUE = ("-", "nil", "")

Values = list[float | None]  # one for each thread; None where likwid has no number


@dataclass
class Reading:
    """One group's measurement of one region."""

    region: str
    group: str
    place: str  # file and line
    rows: dict[str, Values] = field(default_factory=dict)  # region information and metrics
    metrics_due: int = 1  # rows that are still to come


@dataclass
class Output:
    cpus: list[str] = field(default_factory=list)
    readings: list[Reading] = field(default_factory=list)


def number(cell: str, place: str) -> float | None:
    try:
        value = math.nan if cell in NO_VALUE else float(cell)
    except ValueError:
        raise UsageError(f"{place}: {cell!r} is not a number with a decimal point") from None
    return value if math.isfinite(value) and value >= 0 else None


def cells_of(line: str) -> list[str]:
    row = line.strip("|").split("|") if line.startswith("|") else line.split(",")
    cells = [cell.strip() for cell in row]
    while cells and not cells[-1]:
        cells.pop()
    return cells


class Parser:
    """Keeps the per-thread tables. The STAT tables only repeat them, summing even times."""

    def __init__(self) -> None:
        self.output = Output()
        self.table = ""  # the first heading of the table that is open
        self.threads = 0
        self.is_csv = False

    def feed(self, line: str, place: str) -> None:
        if heading := TABLE_HEADING.fullmatch(line):
            self.begin(heading, place, is_csv=False)
        elif heading := CSV_HEADING.match(line):
            self.csv_heading(heading, place)
        elif cpu := CPU_NAME.fullmatch(line):
            self.output.cpus.append(cpu[1])
            self.table = ""
        elif self.output.readings and (self.is_csv or line.startswith("|")):
            self.row(line, place)
        elif self.table == "Metric" and line.startswith("+-") and self.has_metrics():
            self.output.readings[-1].metrics_due, self.table = 0, ""

    def has_metrics(self) -> bool:
        return any(name.startswith("Runtime") for name in self.output.readings[-1].rows)

    def begin(self, heading: re.Match[str], place: str, *, is_csv: bool) -> None:
        region = heading["region"] or WHOLE_PROGRAM
        self.output.readings.append(Reading(region, heading["group"], place))
        self.table, self.is_csv = "", is_csv

    def csv_heading(self, heading: re.Match[str], place: str) -> None:
        self.table = ""
        if heading["stat"]:
            return
        if heading["table"] == "Raw":
            self.begin(heading, place, is_csv=True)
            return
        # The Raw table before it holds the region's call count.
        last = self.output.readings[-1] if self.output.readings else None
        wanted = (heading["region"] or WHOLE_PROGRAM, heading["group"])
        if not last or (last.region, last.group) != wanted or not last.metrics_due:
            raise UsageError(f"{place}: these metrics have no Raw table before them")
        last.metrics_due = int(heading["rows"])

    def row(self, line: str, place: str) -> None:
        if not line.startswith(("|", "Region Info,", "Event,", "Metric,")) and not self.table:
            return  # the program's own output
        name, *cells = cells_of(line) or [""]
        if name in ("Region Info", "Event", "Metric"):
            self.threads = sum(bool(THREAD.fullmatch(cell)) for cell in cells)
            self.table = name if self.threads and name != "Event" else ""
        elif self.table and name:
            self.store(name, cells, place)

    def store(self, name: str, cells: list[str], place: str) -> None:
        if len(cells) != self.threads:
            raise UsageError(
                f"{place}: {name!r} has {len(cells)} values for {self.threads} threads"
            )
        reading = self.output.readings[-1]
        reading.rows[name] = [number(cell, place) for cell in cells]
        if self.is_csv and self.table == "Metric":
            reading.metrics_due -= 1
            self.table = self.table if reading.metrics_due else ""


def parse(text: str, source: str) -> Output:
    """Lines that are not likwid's, such as a job script's or the program's, are passed over."""
    parser = Parser()
    for count, line in enumerate(text.splitlines(), 1):
        # likwid never quotes; a spreadsheet that saved the file may have.
        parser.feed(line.replace('"', "").strip(), f"{source}:{count}")
    for reading in parser.output.readings:
        if reading.metrics_due:
            raise UsageError(
                f"{reading.place}: the metrics of group {reading.group} are missing or cut short"
            )
    return parser.output
