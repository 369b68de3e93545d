"""Points, and the batches of them that one offbench process measures."""

import itertools
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from offlab.records import Record
from offlab.records.record import CEILINGS

Value = str | float | None
Values = dict[str, Value]
Axes = dict[str, list[Value]]


class Point(NamedTuple):
    """What makes two measurements the same one."""

    kind: str  # of device
    workload: str
    values: frozenset[tuple[str, Value]]

    @classmethod
    def of(cls, kind: str, workload: str, values: Values) -> "Point":
        # As doubles, which is how offbench holds them.
        held = {k: float(v) if isinstance(v, int) else v for k, v in values.items()}
        return cls(kind, workload, frozenset(held.items()))

    @classmethod
    def of_record(cls, record: Record) -> "Point":
        values: Values = {}
        if record.workload != CEILINGS:
            values = {"variant": record.variant, "data": record.data, "memory": record.memory}
            values |= record.params | (record.asked or {})
            values |= {"--ranks": record.ranks} if record.ranks else {}
            values |= {"--load": record.loaded} if record.loaded else {}
        return cls.of(record.device.kind, record.workload, values)


@dataclass(frozen=True)
class Batch:
    """The product of its axes: one call of offbench."""

    kind: str
    workload: str
    axes: Axes
    flags: list[str]  # how to measure: the budget, the limit and so on
    fixed_teams: list[str]  # variants to which the block does not apply
    defaults: Values  # of the axes that the command line need not name
    digest: str | None = None  # of the program that is to measure it
    library: str | None = None  # that holds a user's workload, compiled for this kind of device
    from_file: str | None = None  # the name of its one variant, if `library` holds only that
    files: dict[str, str] = field(default_factory=dict)  # the paths that options are given
    ranks: int | None = None  # that MPI's launcher is to start

    def combinations(self) -> list[Values]:
        rows = itertools.product(*self.axes.values())
        return [dict(zip(self.axes, row, strict=True)) for row in rows]

    def point(self, values: Values) -> Point:
        fixed: Values = {"block": None} if values.get("variant") in self.fixed_teams else {}
        whole = self.defaults | values | fixed
        unseeded: Values = {"seed": None} if self.files and whole.get("seed") == 1 else {}
        spread: Values = {"--ranks": self.ranks} if self.ranks else {}
        return Point.of(self.kind, self.workload, whole | unseeded | spread)

    def points(self) -> list[Point]:
        return list(dict.fromkeys(map(self.point, self.combinations())))

    def arguments(self) -> list[str]:
        words = [CEILINGS] if self.workload == CEILINGS else ["run", self.workload]
        if self.from_file:
            words.append(f"{self.from_file}={self.library}")
        elif self.library:
            words.insert(1, self.library)
        words += [f"--{option}={path}" for option, path in self.files.items()]
        for name, values in self.axes.items():
            words += [f"--{name}", ",".join(map(str, values))]
        words += self.flags
        return [*words, "--mpi"] if self.ranks else words

    def without(self, points: set[Point]) -> list["Batch"]:
        """Few batches that together measure exactly the rest."""
        rest = [values for values in self.combinations() if self.point(values) not in points]
        return [replace(self, axes=axes) for axes in products_covering(rest)]

    def one_by_one(self) -> list["Batch"]:
        distinct = {self.point(values): values for values in self.combinations()}
        return [replace(self, axes={k: [v] for k, v in row.items()}) for row in distinct.values()]


def labels(study: str, machine: str) -> list[str]:
    """The options with which offbench labels a study's records."""
    return [f"--study-label={study}", f"--machine-label={machine}"]


def products_covering(rows: list[Values]) -> list[Axes]:
    """Joins rows that differ along one axis, axis by axis. A whole product becomes one."""
    products: list[Axes] = [{name: [value] for name, value in row.items()} for row in rows]
    # The block first, so that a fixed team's one point is never spread over two calls.
    for name in sorted(rows[0] if rows else [], key=lambda name: name != "block"):
        alike: dict[Any, list[Axes]] = defaultdict(list)
        for axes in products:
            others = tuple(tuple(values) for other, values in axes.items() if other != name)
            alike[others].append(axes)
        products = [
            group[0] | {name: [value for axes in group for value in axes[name]]}
            for group in alike.values()
        ]
    return products


def points_of(batches: Iterable[Batch]) -> list[Point]:
    return [point for batch in batches for point in batch.points()]


def remaining(batches: Iterable[Batch], points: set[Point]) -> list[Batch]:
    return [rest for batch in batches for rest in batch.without(points)]


def describe(batch: Batch) -> str:
    """One line, such as 'gpu saxpy variant=tuned size=1024'."""
    shown = batch.axes | {option: [batch.defaults[option]] for option in batch.files}
    if "block" in shown and set(shown["variant"]) <= set(batch.fixed_teams):
        del shown["block"]
    settings = [f"{name}={','.join(map(str, values))}" for name, values in shown.items()]
    if batch.ranks:
        settings.append(f"ranks={batch.ranks}")
    return " ".join([batch.kind, batch.workload, *settings])
