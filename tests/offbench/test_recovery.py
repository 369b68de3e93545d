"""A point that crashes, leaves or hangs costs only itself. workloads/unruly.c does all three."""

import pytest
from driver import MACHINE, WRONG, parse_records

CAUSES = {
    "exit": "the variant called exit",
    "segfault": "the variant crashed: Segmentation fault",
    "abort": "the variant crashed: Aborted",
    "trap": "the variant crashed: ",
    "overflow": "the variant crashed: Segmentation fault",
    "bad-fill": "the code that fills or checks its arrays crashed: Aborted",
}


def statuses(records):
    return [record["status"] for record in records]


def test_the_sweep_goes_on_and_each_loss_is_named(extended, tmp_path):
    out = tmp_path / "records.jsonl"
    first, *lost, last = extended.run(
        "unruly", act=["none", *CAUSES, "none"], out=out, status=WRONG
    )
    assert parse_records(out.read_text()) == [first, *lost, last]
    for record, (act, cause) in zip(lost, CAUSES.items(), strict=True):
        assert (record["params"]["act"], record["status"], record["rates"]) == (act, "fail", None)
        assert record["reason"].startswith(cause)
        assert record.keys() == first.keys()
    for field in ("status", "device", "host", "facts"):
        assert last[field] == first[field]


def test_a_kernel_that_faults_on_the_device(extended_anywhere):
    records = extended_anywhere.run("unruly", act=["bad-kernel", "none"], status=WRONG)
    assert statuses(records) == ["fail", "pass"]
    assert "the variant crashed" in records[0]["reason"]


def test_a_kernel_that_never_ends_is_stopped(extended_anywhere):
    run = ("run", "unruly", "--act", "spin,none", "--max-seconds", 0.5, "--repeats", 1)
    records = extended_anywhere.json(*run, status=MACHINE, timeout=60)
    assert statuses(records) == ["skipped", "pass"]
    assert "the variant hung or outlasted the limit of 500 ms" in records[0]["reason"]


@pytest.mark.parametrize(("acts", "status"), [("none,hang", MACHINE), ("hang,abort", WRONG)])
def test_a_sweep_with_a_hang_is_no_success(extended, acts, status):
    extended("run", "unruly", "--act", acts, "--max-seconds=0.1", status=status, timeout=60)


def test_the_table_goes_on_under_one_heading_and_keeps_what_was_printed(extended):
    run = ("run", "unruly", "--act", "none,segfault,exit,none", "--repeats", 1)
    table = extended(*run, status=WRONG).stdout
    assert [table.count(text) for text in ("status", " pass ", " fail ", "last words")] == [
        1,
        2,
        2,
        2,
    ]


@pytest.mark.parametrize("fault", ["overrun", "underrun"])
def test_the_sanitizer_sees_a_guard_zone_and_costs_one_point(with_test_workloads, fault):
    run = ("run", "planted_saxpy", "--size", 99, "--fault", f"{fault},none", "--json")
    done = with_test_workloads("sanitized")(*run, status=WRONG)
    assert "AddressSanitizer" in done.stderr
    assert statuses(parse_records(done.stdout)) == ["fail", "pass"]
