"""Our side of a comparison: the runs of offbench, and the part of a record that is compared."""

from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property

from offlab.errors import MachineError, WrongResultError
from offlab.program import Program
from offlab.records import Passed, Record, passed
from offlab.records.record import CEILINGS
from offlab.run.peers.problem import Problem, Uniform
from offlab.run.peers.rows import Row

TRANSFERS = ("upload", "download")
DTYPES = {"f64": "float64", "f32": "float32", "i64": "int64", "i32": "int32", "i8": "int8"}
BOUNDS = {"bodies": ((0, 0, -100, -100, 0.001), (1e3, 1e3, 100, 100, 0.01))}  # of random inputs
DEFINES_ITS_INPUTS = ("heat", "spmv")

Arguments = tuple[object, ...]


@dataclass(frozen=True)
class Measure:
    """An amount of work from a record, and the time that it took."""

    record: Passed
    seconds: float
    amount: float
    unit: str  # of the rate

    @property
    def rate(self) -> float:
        return self.amount / self.seconds

    @property
    def total_seconds(self) -> float:
        """The time that all the timed runs took."""
        return self.seconds * len(self.record.samples)


def measure_of(record: Passed, part: str | None) -> Measure:
    if (ceiling := record.ceiling) and ceiling.value:
        if ceiling.unit == "s":
            return Measure(record, ceiling.value, 1, "launch/s")
        return Measure(record, record.seconds, ceiling.value * record.seconds, ceiling.unit)
    if part in TRANSFERS:
        moved = getattr(record, f"{part}_bytes")
        return Measure(record, getattr(record.phases, part), moved, "B/s")
    if part:
        function = next(each for each in record.functions if each.name == part)
        return Measure(record, function.seconds, function.bytes or 0, "B/s")
    return Measure(
        record, record.seconds, (record.rate or 0) * record.seconds, str(record.rate_unit)
    )


def verified(record: Record) -> Passed:
    if isinstance(record, Passed):
        return record
    name = f"{record.workload} {record.variant} at size {record.size}"
    if record.status == "fail":
        raise WrongResultError(f"{name} is wrong: {record.reason}")
    raise MachineError(f"{name} was not run: {record.reason}")


def chosen_options(row: Row) -> dict[str, str]:
    return {name: value for name, value in (("type", row.type), ("matrix", row.matrix)) if value}


def problem_of(program: Program, row: Row, size: int, device: str = "cpu") -> Problem:
    """With the shapes and the options' defaults that offbench declares."""
    if row.workload == CEILINGS:
        return Problem(size, device=device)
    listed = program.listing(row.workload, {"size": size, **chosen_options(row)})
    inputs = {
        array.name: Uniform(array.shape, DTYPES[array.type], *BOUNDS.get(array.name, (-1, 1)))
        for array in listed.arrays
        if array.role in ("input", "updated") and row.workload not in DEFINES_ITS_INPUTS
    }
    options = {parameter.name: parameter.values[0] for parameter in listed.parameters}
    return Problem(size, row.steps, inputs, options, device)


def run_arguments(row: Row) -> Arguments:
    """All but the size, the variant and the repeats."""
    data = ("--data", "copy") if row.part in TRANSFERS else ()
    kind = (f"--{name}={value}" for name, value in chosen_options(row).items())
    return ("run", row.workload, "--steps", row.steps, "--threads", row.threads, *data, *kind)


def timed_arguments(row: Row) -> Arguments:
    return (*run_arguments(row), *(("--repeats", row.repeats) if row.repeats else ()))


@dataclass
class Ours:
    """Makes each run once, however many rows read it, and in as few processes as it can.

    Starting one on a GPU takes a second, and the variants of one size share its filled arrays.
    """

    program: Program
    budget: float
    wanted: defaultdict[Arguments, dict[int, list[str]]] = field(
        default_factory=lambda: defaultdict(dict)
    )
    done: dict[tuple[Arguments, int, str], Record] = field(default_factory=dict)

    @cached_property
    def ceilings(self) -> list[Record]:
        return self.program.call("ceilings", "--budget", min(self.budget, 0.1))

    def schedule(self, row: Row) -> None:
        """Announces a run, so that it may be made together with an earlier one."""
        variants = self.wanted[timed_arguments(row)].setdefault(row.size, [])
        if row.variant not in variants:
            variants.append(row.variant)

    def run(self, row: Row) -> Passed:
        common = timed_arguments(row)
        if (common, row.size, row.variant) not in self.done:
            self.schedule(row)
            wanted = self.wanted[common]
            variants = wanted[row.size]
            sizes = [size for size in wanted if wanted[size] == variants]
            self.wanted[common] = {size: wanted[size] for size in wanted if size not in sizes}
            lists = ("--size", ",".join(map(str, sizes)), "--variant", ",".join(variants))
            for record in self.program.call(*common, *lists, "--budget", self.budget):
                self.done[common, record.size, record.variant] = record
        if found := self.done.get((common, row.size, row.variant)):
            return verified(found)
        raise MachineError(f"offbench ended before {row.workload} {row.variant} had run")

    def best_standard(self, row: Row) -> str:
        """The row's own, or else the last: each variant improves on those before it."""
        names = [v.name for v in self.program.workloads[row.workload].variants if v.standard]
        return row.variant if row.variant in names else names[-1]

    def best_ceiling(self, row: Row) -> Measure:
        found = [r for r in passed(self.ceilings) if r.ceiling and r.ceiling.name == row.part]
        if not found:
            raise MachineError(f"offbench ceilings did not measure {row.part}")
        threads = row.threads or max(r.device.threads or 0 for r in found)
        measures = (measure_of(r, None) for r in found if (r.device.threads or 0) == threads)
        return max(measures, key=lambda measure: measure.rate)

    def measure(self, row: Row) -> Measure:
        if row.workload == CEILINGS:
            return self.best_ceiling(row)
        return measure_of(self.run(row), row.part)
