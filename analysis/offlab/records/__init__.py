"""Records: their type, their files, and choosing and comparing the runs that they hold."""

from offlab.records.record import Passed, Record
from offlab.records.storage import append, extended, in_bulk, of_kind, parse, passed, read, stream

__all__ = [
    "Passed",
    "Record",
    "append",
    "extended",
    "in_bulk",
    "of_kind",
    "parse",
    "passed",
    "read",
    "stream",
]
