"""Reading records that were cut off, saved elsewhere, or damaged."""

import copy
import json
import math
import sys

import pytest

import report_records as made
from offlab import quick_reading, records, schema
from offlab.errors import UsageError
from offlab.reporting import comparison, report, results, spreadsheet

LINE = json.dumps(made.run())


def read_bytes(tmp_path, content):
    (tmp_path / "r.jsonl").write_bytes(content)
    return records.read([tmp_path])


def test_records_come_back_as_written_and_each_file_once(tmp_path):
    path = made.write(tmp_path / "r.jsonl", made.everything())
    assert records.read([tmp_path, path]) == made.everything()


def test_files_from_windows_joined_end_to_end(tmp_path):
    assert read_bytes(tmp_path, f"\ufeff{LINE}\r\n\r\n".encode() * 2) == [made.run()] * 2


def test_a_cut_line_warns_and_appending_still_works(tmp_path, capsys):
    assert len(read_bytes(tmp_path, f"{LINE}\n{LINE[:50]}".encode())) == 1
    assert "r.jsonl:2: not a whole record" in capsys.readouterr().err
    records.append(tmp_path / "r.jsonl", made.run(size=7))
    assert [record["params"]["size"] for record in records.read([tmp_path])] == [2**24, 7]


def test_a_file_of_something_else_warns_only_a_few_times(tmp_path, capsys):
    assert read_bytes(tmp_path, b"a,b\n" * 1000 + b"[" * 100_000) == []
    assert len(capsys.readouterr().err.splitlines()) == records.MOST_WARNINGS


def test_utf16_is_named(tmp_path):
    with pytest.raises(UsageError, match="UTF-16"):
        read_bytes(tmp_path, LINE.encode("utf-16"))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"schema": 2}, "needs a newer offlab"),
        ({"seconds": "1,5"}, "seconds is not a finite number"),
        ({"seconds": math.nan}, "seconds is not a finite number"),
        ({"seconds": -1}, "seconds is not a finite number"),
        ({"seconds": None}, "has no 'seconds'"),
        ({"status": "PASS"}, "is not one of pass, fail, skipped"),
        ({"samples": [1.0, math.nan]}, r"samples\[1\] is not"),
        ({"params": {"size": [1]}}, "params.size is not"),
        ({"device": {"kind": "gpu"}}, "device.name is missing"),
    ],
)
def test_a_damaged_field_names_its_file_and_line(tmp_path, changes, message):
    path = made.write(tmp_path / "r.jsonl", [made.run(), made.run() | changes])
    with pytest.raises(UsageError, match=f"r.jsonl:2: .*{message}"):
        records.read([path])


def places(value, path=()):
    items = enumerate(value[:1]) if type(value) is list else value.items()
    for key, item in items:
        yield (*path, key)
        if type(item) in (dict, list):
            yield from places(item, (*path, key))


@pytest.mark.parametrize("damage", [None, 0, "x", {"a": []}])
def test_any_damaged_field_is_refused_or_harmless(tmp_path, damage):
    sound = made.task_graph("tasks") | {"peer": made.peer()["peer"]}
    others = [*made.ceilings(), made.task_graph("tuned"), made.run("graph", "reference")]
    outcomes = set()
    for *parents, last in places(sound):
        part = damaged = copy.deepcopy(sound)
        for key in parents:
            part = part[key]
        part[last] = damage
        try:
            found = results.load([made.write(tmp_path / "r.jsonl", [*others, damaged])])
        except UsageError:
            outcomes.add("refused")
            continue
        assert report.find(found)
        assert comparison.compare(found.records, found.records, 0.03).pairs
        assert len(spreadsheet.to_rows(found.records)) == len(others) + 1
        outcomes.add("harmless")
    assert outcomes == {"refused", "harmless"}


AWKWARD = [
    None,
    True,
    0,
    1,
    -1,
    0.5,
    1e-200,
    1e101,
    -1e101,
    10**400,
    math.inf,
    "",
    [],
    ["x"],
    [-1],
    {},
]


def every_kind_of_field():
    profile = {"runs": 2, "sample_seconds": 0.01, "functions": [{"name": "f", "seconds": 1}]}
    extras = {"peer": made.peer()["peer"], "ceiling": made.ceilings()[0]["ceiling"]}
    record = made.task_graph("tasks") | extras | {"profile": profile, "facts": {"degree": 2}}
    return record | {"params": record["params"] | {"own": "choice"}}


@pytest.mark.parametrize("damage", AWKWARD, ids=lambda value: repr(value)[:8])
def test_the_quick_reader_accepts_only_what_the_schema_accepts(damage):
    sound = every_kind_of_field()
    assert quick_reading.parse(json.dumps(sound)) == sound
    for *parents, last in places(sound):
        part = damaged = copy.deepcopy(sound)
        for key in parents:
            part = part[key]
        part[last] = damage
        if (parsed := quick_reading.parse(json.dumps(damaged))) is not None:
            assert schema.fault(damaged, schema.RECORD) is None, (parents, last)
            assert parsed == damaged


def test_records_are_read_alike_without_msgspec(tmp_path, monkeypatch):
    path = made.write(tmp_path / "r.jsonl", made.everything())
    monkeypatch.setitem(sys.modules, "offlab.quick_reading", None)
    monkeypatch.setattr(records, "_quick_parser", records._quick_parser.__wrapped__)
    assert records._quick_parser()(LINE) is None
    assert records.read([path]) == made.everything()
