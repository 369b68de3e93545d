"""Reading what likwid-perfctr and likwid-mpirun print, as tables or as CSV (-O)."""

import math
import re
from dataclasses import dataclass, field
from pathlib import Path

from offlab.errors import UsageError

WHOLE_PROGRAM = "whole program"
TABLE_HEADING = re.compile(r"(?:Region (?P<region>.+), )?Group \d+: (?P<group>\S+)")
CSV_HEADING = re.compile(
    r"TABLE,(?:Region (?P<region>.+),)?Group \d+ (?P<table>Raw|Metric)(?P<stat> STAT)?,"
    r"(?P<group>[^,]+),(?P<rows>\d+)"
)
CPU_NAME = re.compile(r"CPU name:[,\s]*(.*?)[,\s]*")
MPI_HEADING = re.compile(r"Region: (?P<region>.+)|Group: (?P<number>\d+)")
COLUMN = re.compile(r"(HWThread|Core|GPU) \d+|\S+:\d+:\d+")  # the last is HOST:RANK:THREAD
FIRST_OF_STAT = "Sum"
NO_VALUE = ("-", "nil", "")

Values = list[float | None]  # one for each thread or GPU; None where likwid has no number


@dataclass
class Reading:
    """One group's measurement of one region."""

    region: str
    group: str
    place: str  # file and line
    rows: dict[str, Values] = field(default_factory=dict)  # region information and metrics
    events: set[str] = field(default_factory=set)
    metrics_due: int = 1  # rows that are still to come
    on_gpu: bool = False


@dataclass
class Output:
    cpus: list[str] = field(default_factory=list)
    readings: list[Reading] = field(default_factory=list)


def number(cell: str, place: str) -> float | None:
    try:
        value = math.nan if cell in NO_VALUE else float(cell)
    except ValueError:
        raise UsageError(f"{place}: {cell!r} is not a number with a decimal point") from None
    return None if math.isnan(value) else value


def cells_of(line: str) -> list[str]:
    row = line.strip("|").split("|") if line.startswith("|") else line.split(",")
    cells = [cell.strip() for cell in row]
    while cells and not cells[-1]:
        cells.pop()
    return cells


class Parser:
    """Keeps the per-thread tables. The STAT tables only repeat them, summing even times."""

    def __init__(self, source: str) -> None:
        self.source = source
        self.mpi: dict[str, str] = {}  # the headings that wait for a table
        self.output = Output()
        self.table = ""  # the first heading of the table that is open
        self.threads = 0
        self.is_csv = False

    def feed(self, line: str, place: str) -> None:
        if "number" in self.mpi:
            self.mpi_heading(line, place)
        if heading := TABLE_HEADING.fullmatch(line):
            self.begin(heading["region"], heading["group"], place, is_csv=False)
        elif heading := CSV_HEADING.match(line):
            self.csv_heading(heading, place)
        elif heading := MPI_HEADING.fullmatch(line):
            self.mpi |= {part: text for part, text in heading.groupdict().items() if text}
        elif cpu := CPU_NAME.fullmatch(line):
            self.output.cpus.append(cpu[1])
            self.table = ""
        elif self.output.readings and (self.is_csv or line.startswith("|")):
            self.row(line, place)
        elif self.table == "Metric" and line.startswith("+-") and self.has_metrics():
            self.output.readings[-1].metrics_due, self.table = 0, ""

    def has_metrics(self) -> bool:
        return any(name.startswith("Runtime") for name in self.output.readings[-1].rows)

    def begin(self, region: str | None, group: str, place: str, *, is_csv: bool) -> None:
        self.output.readings.append(Reading(region or WHOLE_PROGRAM, group, place))
        self.table, self.is_csv = "", is_csv

    def mpi_heading(self, line: str, place: str) -> None:
        """likwid-mpirun numbers its groups. A heading without a table is the program's own."""
        if line.startswith("+-"):
            group = f"{self.mpi['number']} of {self.source}"
            self.begin(self.mpi.get("region"), group, place, is_csv=False)
        self.mpi = {}

    def csv_heading(self, heading: re.Match[str], place: str) -> None:
        self.table = ""
        if heading["stat"]:
            return
        if heading["table"] == "Raw":
            self.begin(heading["region"], heading["group"], place, is_csv=True)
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
            self.open_table(name, cells[1:] if name == "Event" else cells, place)
        elif self.table == "Event":
            self.output.readings[-1].events.add(name)
            if name == "Region calls":  # likwid-mpirun has no table of region information
                self.store("call count", cells[1:], place)
        elif self.table and name:
            self.store(name, cells, place)

    def open_table(self, name: str, columns: list[str], place: str) -> None:
        self.table, self.threads = "", len(columns)
        if not columns or columns[0] == FIRST_OF_STAT or not self.output.readings[-1].metrics_due:
            return
        if unknown := [column for column in columns if not COLUMN.fullmatch(column)]:
            raise UsageError(f"{place}: column {unknown[0]!r} names no thread, GPU or MPI rank")
        self.table = name
        self.output.readings[-1].on_gpu = columns[0].startswith("GPU ")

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
    parser = Parser(Path(source).name)
    for count, line in enumerate(text.splitlines(), 1):
        # likwid never quotes; a spreadsheet that saved the file may have.
        parser.feed(line.replace('"', "").strip(), f"{source}:{count}")
    for reading in parser.output.readings:
        if reading.metrics_due:
            cause = f"the metrics of group {reading.group} are missing or cut short"
            if reading.group == "Custom":
                cause = "a list of events has no metrics; measure a group, such as MEM"
            raise UsageError(f"{reading.place}: {cause}")
    return parser.output
