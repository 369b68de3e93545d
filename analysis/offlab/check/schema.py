"""The type of check.json, which docs/reference/check.md defines."""

from msgspec import Struct

SCHEMA = 1


class Place(Struct, frozen=True):
    file: str | None = None
    line: int | None = None


class Fault(Struct, kw_only=True):
    kind: str
    file: str | None
    line: int | None
    variable: str | None
    what: str
    advice: str
    other: Place | None = None  # the newer write, the other side of a race, or the allocation
    mapped: Place | None = None
    section: str | None = None


class Unchecked(Struct, kw_only=True):
    what: str
    why: str
    file: str | None = None
    line: int | None = None


class Check(Struct, kw_only=True):
    schema: int = SCHEMA
    command: list[str]
    status: int  # the program's, or minus the signal that ended it
    regions: int
    is_complete: bool  # the program ran to its end, and some region on the device
    faults: list[Fault]
    unchecked: list[Unchecked]
