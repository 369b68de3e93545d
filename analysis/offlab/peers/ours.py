"""Our side of a comparison: the runs of offbench, and the part of a record that is compared."""

from dataclasses import dataclass, field
from functools import cached_property

from offlab.errors import MachineError, WrongResultError
from offlab.peers.rows import Row
from offlab.program import Program
from offlab.records import Record, passed

TRANSFERS = ("upload", "download")
STREAMING = ("crunch", "saxpy")  # their rate is given in bytes
# Standard rungs that would take minutes at these sizes, and never win.
TOO_SLOW = {"matmul": ("naive", "blocked"), "sort": ("naive", "oddeven")}


@dataclass(frozen=True)
class Measure:
    """An amount of work from a record, and the time that it took."""

    record: Record
    seconds: float
    amount: float
    unit: str  # of the rate

    @property
    def rate(self) -> float:
        return self.amount / self.seconds


def measure_of(record: Record, part: str | None) -> Measure:
    if ceiling := record.get("ceiling"):
        if ceiling["unit"] == "s":
            return Measure(record, ceiling["value"], 1, "launch/s")
        seconds = record["seconds"]
        return Measure(record, seconds, ceiling["value"] * seconds, ceiling["unit"])
    if part in TRANSFERS:
        return Measure(record, record["phases"][part], record[f"{part}_bytes"], "B/s")
    if part:
        function = next(each for each in record["functions"] if each["name"] == part)
        return Measure(record, function["seconds"], function["bytes"], "B/s")
    if record["workload"] in STREAMING:
        return Measure(record, record["seconds"], record["bytes"], "B/s")
    return Measure(record, record["seconds"], record["items"], f"{record['item']}/s")


def verified(record: Record) -> Record:
    if record["status"] == "pass":
        return record
    name = f"{record['workload']} {record['variant']} at size {record['params']['size']}"
    if record["status"] == "fail":
        raise WrongResultError(f"{name} is wrong: {record['reason']}")
    raise MachineError(f"{name} was not run: {record['reason']}")


def run_arguments(row: Row) -> tuple[object, ...]:
    """All but the size and the variant."""
    # Pinning gigabytes takes longer than one upload saves, and resident data is timed without it.
    data = ("--data", "copy") if row.part in TRANSFERS else ("--memory", "pageable")
    kind = ("--type", row.type) if row.type else ()
    return ("run", row.workload, "--steps", row.steps, "--threads", row.threads, *data, *kind)


@dataclass
class Ours:
    """Makes each run once, however many rows read it."""

    program: Program
    budget: float
    done: dict[tuple[object, ...], Record] = field(default_factory=dict)

    @cached_property
    def ceilings(self) -> list[Record]:
        return self.program.call("ceilings", "--budget", min(self.budget, 0.1))

    def runs(self, row: Row, sizes: list[int], variants: list[str]) -> None:
        """One process for all the points, because starting one on a GPU takes a second."""
        common = run_arguments(row)
        missing = [v for v in variants if any((common, n, v) not in self.done for n in sizes)]
        if missing:
            lists = ("--size", ",".join(map(str, sizes)), "--variant", ",".join(missing))
            for record in self.program.call(*common, *lists, "--budget", self.budget):
                self.done[common, record["params"]["size"], record["variant"]] = record

    def run(self, row: Row, size: int, variant: str) -> Record:
        self.runs(row, [size], [variant])
        return self.done[run_arguments(row), size, variant]

    def standard_variants(self, row: Row) -> list[str]:
        variants = self.program.workloads[row.workload]["variants"]
        names = [variant["name"] for variant in variants if variant["standard"]]
        unwanted = ("reference", *TOO_SLOW.get(row.workload, ()))
        return [row.variant] if row.variant in names else [n for n in names if n not in unwanted]

    def best_ceiling(self, row: Row) -> Measure:
        found = [r for r in passed(self.ceilings) if r["ceiling"]["name"] == row.part]
        if not found:
            raise MachineError(f"offbench ceilings did not measure {row.part}")
        threads = row.threads or max(r["device"]["threads"] or 0 for r in found)
        measures = (measure_of(r, None) for r in found if (r["device"]["threads"] or 0) == threads)
        return max(measures, key=lambda measure: measure.rate)

    def measure(self, row: Row) -> Measure:
        if row.workload == "ceilings":
            return self.best_ceiling(row)
        return measure_of(verified(self.run(row, row.size, row.variant)), row.part)
