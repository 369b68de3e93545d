"""Each array's whole history: every place that copied or allocated it, under whatever name."""

import re
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field

from offlab.profile.places import UNNAMED
from offlab.profile.schema import Operations, Profile, Repeat, Transfer
from offlab.records.selection import group


def connected(pairs: Iterable[tuple[Hashable, Hashable]]) -> dict[Hashable, int]:
    """Numbers the sets that these pairs join, from 1 (union-find)."""
    parents: dict[Hashable, Hashable] = {}

    def root(node: Hashable) -> Hashable:
        while (parent := parents.setdefault(node, node)) != node:
            parents[node] = parents[parent]
            node = parents[parent]
        return node

    for first, second in pairs:
        parents[root(first)] = root(second)
    numbers: dict[Hashable, int] = {}
    return {node: numbers.setdefault(root(node), len(numbers) + 1) for node in list(parents)}


@dataclass
class Mapping:
    """One variable at one place."""

    upload: Transfer | None = None
    download: Transfer | None = None
    allocation: Operations | None = None

    @property
    def operations(self) -> list[Operations]:
        return [each for each in (self.upload, self.download, self.allocation) if each]

    @property
    def place(self) -> Operations:
        return self.operations[0]

    @property
    def allocated_again(self) -> Repeat:
        return self.allocation.repeated if self.allocation else Repeat()

    @property
    def struct(self) -> tuple[object, ...]:
        """The same for `v`, `v.cells` and `v->rows[i]` at one place."""
        place = self.place
        return place.file, place.line, place.function, re.split(r"\.|->|\[", place.variable)[0]


@dataclass
class Array:
    """Arrays that take turns under one name, as swapped pointers do, count as one."""

    mappings: list[Mapping]
    same_struct: list["Array"] = field(default_factory=list)  # with itself

    @property
    def operations(self) -> list[Operations]:
        return [each for mapping in self.mappings for each in mapping.operations]

    @property
    def uploads(self) -> list[Transfer]:
        return [mapping.upload for mapping in self.mappings if mapping.upload]

    @property
    def downloads(self) -> list[Transfer]:
        return [mapping.download for mapping in self.mappings if mapping.download]

    @property
    def is_allocated_again(self) -> bool:
        return any(mapping.allocated_again.count for mapping in self.mappings)


def _mappings(profile: Profile) -> list[Mapping]:
    found: dict[object, Mapping] = {}
    for each in (*profile.transfers, *profile.allocations):
        mapping = found.setdefault((each.file, each.line, each.function, each.variable), Mapping())
        if not isinstance(each, Transfer):
            mapping.allocation = each
        elif each.direction == "to":
            mapping.upload = each
        else:
            mapping.download = each
    return [mapping for mapping in found.values() if mapping.place.variable != UNNAMED]


def arrays_of(profile: Profile) -> list[Array]:
    mappings = _mappings(profile)
    arrays = list(map(Array, group(mappings, lambda mapping: mapping.place.array).values()))
    structs = connected((id(a), mapping.struct) for a in arrays for mapping in a.mappings)
    for members in group(arrays, lambda array: structs[id(array)]).values():
        for array in members:
            array.same_struct = members
    return arrays
