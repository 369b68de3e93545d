"""Stored records, checked for the fields that the analysis cannot do without."""

from collections.abc import Iterable
from pathlib import Path

from offlab import records
from offlab.errors import UsageError
from offlab.records import Record
from offlab.schema import AMOUNT, TEXT, Kind, fault


def having(names: str = "", **fields: Kind) -> Kind:
    return Kind("an object", (dict,), fields=fields, required=tuple(names.split()))


def list_of(each: Kind) -> Kind:
    return Kind("a list", (list,), each=each)


COUNTS = dict.fromkeys(("seconds", "flops", "bytes", "intensity"), AMOUNT)
REGION = having("name", name=TEXT, unavailable=TEXT, model=having("intensity", **COUNTS), **COUNTS)
ANY_RECORD = having(
    counters=having(
        "source groups regions", source=TEXT, groups=list_of(TEXT), regions=list_of(REGION)
    )
)
PASSED_RUN = having(
    "flops bytes",
    params=having("size steps"),
    ceiling=having("value"),
    functions=list_of(having("start end flops bytes")),
)


def read(paths: Iterable[Path]) -> list[Record]:
    found = []
    for path in records.record_files(paths):
        for record in records.read_file(path):
            wrong = fault(record, ANY_RECORD)
            if record["status"] == "pass":
                wrong = wrong or fault(record, PASSED_RUN)
            if wrong:
                raise UsageError(f"{path}: in a record of {record['workload']}, {wrong[1:]}")
            found.append(record)
    return found
