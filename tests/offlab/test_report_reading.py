"""Reading records that were cut off, saved elsewhere, or damaged."""

import copy
import csv
import json
import math
from contextlib import suppress

import pytest

import report_records as made
from offlab import records
from offlab.cli import main
from offlab.errors import UsageError
from offlab.records import comparison, spreadsheet, storage
from offlab.records.record import CeilingRun, CpuProfile, PeerRun, Run
from offlab.report import outline, results

LINE = json.dumps(made.run())


def as_written(paths):
    return [json.loads(record.text) for record in records.stream(paths, keep_text=True)]


def read_bytes(tmp_path, content):
    (tmp_path / "r.jsonl").write_bytes(content)
    return as_written([tmp_path])


def test_records_come_back_as_written_and_each_file_once(tmp_path):
    path = made.write(tmp_path / "r.jsonl", made.everything())
    assert as_written([tmp_path, path]) == made.everything()


def test_files_from_windows_joined_end_to_end(tmp_path):
    assert read_bytes(tmp_path, f"\ufeff{LINE}\r\n\r\n".encode() * 2) == [made.run()] * 2


def test_a_cut_line_warns_and_appending_still_works(tmp_path, capsys):
    assert len(read_bytes(tmp_path, f"{LINE}\n{LINE[:50]}".encode())) == 1
    assert "r.jsonl:2:" in capsys.readouterr().err
    records.append(tmp_path / "r.jsonl", records.parse(json.dumps(made.run(size=7))))
    assert [record.size for record in records.read([tmp_path])] == [2**24, 7]


def test_a_file_of_something_else_warns_only_a_few_times(tmp_path, capsys):
    assert read_bytes(tmp_path, b"a,b\n" * 1000 + b"[" * 100_000) == []
    assert len(capsys.readouterr().err.splitlines()) == storage.MOST_WARNINGS


def test_utf16_is_named(tmp_path):
    with pytest.raises(UsageError, match="UTF-16"):
        read_bytes(tmp_path, LINE.encode("utf-16"))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"schema": 2}, "needs a newer offlab"),
        ({"seconds": "1,5"}, "Expected `float`, got `str` - at `seconds`"),
        ({"seconds": math.nan}, "Expected `float` >= 0.0 - at `seconds`"),
        ({"seconds": -1}, "Expected `float` >= 0.0 - at `seconds`"),
        ({"seconds": None}, "missing required field `seconds`"),
        ({"status": "PASS"}, "'PASS' - at `status`"),
        ({"samples": [1.0, math.nan]}, r"at `samples\[1\]`"),
        ({"params": {"size": [1]}}, "got `array` - at `params"),
        ({"params": {"size": "big"}}, "Expected a number, not negative - at `params.size`"),
        ({"device": {"kind": "gpu"}}, "missing required field `name` - at `device`"),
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
        assert outline.find(found)
        assert comparison.compare(found.records, found.records)
        assert (
            len(spreadsheet.to_rows(records.stream([tmp_path], keep_text=True))) == len(others) + 1
        )
        outcomes.add("harmless")
    assert outcomes == {"refused", "harmless"}


AWKWARD = [True, 1, -1, 0.5, 1e-200, 1e101, -1e101, 10**400, math.inf, "", [], ["x"], [-1], {}]


def every_kind_of_field():
    profile = {"runs": 2, "sample_seconds": 0.01, "functions": [{"name": "f", "seconds": 1}]}
    extras = {"peer": made.peer()["peer"], "ceiling": made.ceilings()[0]["ceiling"]}
    record = made.task_graph("tasks") | extras | {"profile": profile, "facts": {"degree": 2}}
    return record | {"params": record["params"] | {"own": "choice"}}


@pytest.mark.parametrize("damage", AWKWARD, ids=lambda value: repr(value)[:8])
def test_an_awkward_value_is_refused_or_exported_as_it_is(damage):
    sound = every_kind_of_field()
    for *parents, last in places(sound):
        part = damaged = copy.deepcopy(sound)
        for key in parents:
            part = part[key]
        part[last] = damage
        with suppress(UsageError):
            ((names, cells),) = spreadsheet.to_rows([records.parse(json.dumps(damaged))])
            assert dict(zip(names, cells, strict=True)) == spreadsheet.flatten(damaged)


def test_each_record_gets_the_type_of_its_kind():
    ceiling, peer = made.ceilings()[0], made.peer()
    profile = every_kind_of_field()["profile"]
    stored = [
        made.run(),
        ceiling,
        peer,
        ceiling | {"peer": peer["peer"]},
        made.run(profile=profile),
    ]
    found = made.typed([*stored, made.run() | {"seconds": 0}, made.without_a_time(ceiling, "fail")])
    places = {
        kind: [found.index(record) for record in records.of_kind(kind, found)]
        for kind in (Run, CeilingRun, PeerRun, CpuProfile)
    }
    assert places == {Run: [0, 2], CeilingRun: [1, 3], PeerRun: [2, 3], CpuProfile: [4]}


def test_null_stands_for_an_absent_field():
    nulls = dict.fromkeys(("host", "build", "date", "samples", "phases", "fits_in_cache", "asked"))
    record = records.parse(json.dumps(made.run() | nulls))
    assert (record.samples, record.date, record.host.cpu) == ((), "", None)


def test_sizes_beyond_any_integer_type_are_read():
    for size in (2**64 + 2**12, 1e30):
        assert records.parse(json.dumps(made.run(size=size))).size == size


def test_fields_of_later_releases_survive_being_stored_again_and_exported(tmp_path, capsys):
    later = made.run(joules=[1, {"a": 2}])
    later["device"]["uuid"] = "GPU-1"
    path = tmp_path / "r.jsonl"
    records.append(path, records.extended(records.parse(json.dumps(later)), study="mine"))
    assert json.loads(path.read_text()) == later | {"study": "mine"}
    assert main(["export", str(path)]) == 0
    (row,) = csv.DictReader(capsys.readouterr().out.splitlines())
    assert (row["device.uuid"], row["joules"]) == ("GPU-1", '[1,{"a":2}]')
