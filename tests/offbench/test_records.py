"""Records hold what docs/reference/records.md says, and their numbers agree with each other."""

import re
import socket
from datetime import UTC, datetime

import numpy as np
import pytest
from driver import GPU, ROOT, WRONG, usable

PAGE = (ROOT / "docs/reference/records.md").read_text()


def section(title):
    return PAGE.split(f"## {title}\n")[1].split("\n## ")[0]


def quoted(text):
    return set(re.findall(r"`([\w.]+)`", text))


def first_column(text):
    return quoted(" ".join(re.findall(r"^\| (.*?) \|", text, re.MULTILINE)))


def keys_within(value):
    if isinstance(value, list):
        return set().union(*map(keys_within, value))
    return set(value) | keys_within(list(value.values())) if isinstance(value, dict) else set()


@pytest.fixture(scope="module")
def by_status(extended):
    passed, skipped = extended.run("crunch", size=[20, 1e15], repeats=2)
    [failed] = extended.run("by_expect", fault="nan", status=WRONG)
    return {"pass": passed, "skipped": skipped, "fail": failed}


@pytest.mark.parametrize("status", ["pass", "fail", "skipped"])
def test_a_record_has_the_documented_fields(by_status, status):
    record = by_status[status]
    always, timed = section("A run").split("null unless the status is `pass`")
    assert (record["schema"], record["status"]) == (1, status)
    assert record.keys() == by_status["pass"].keys()
    assert first_column(always) <= record.keys()
    assert (record["reason"] is None) == (status == "pass")
    for field in first_column(timed) & record.keys():
        assert (record[field] is None) == (status != "pass"), field
    assert datetime.fromisoformat(record["date"]).tzinfo == UTC


@pytest.mark.parametrize("build", ["host", GPU])
def test_a_record_names_its_node_and_card(build):
    [record] = usable(build).passes("saxpy", size=9)
    assert record["host"]["name"] == socket.gethostname()
    if build == "host":
        assert record["device"]["uuid"] is record["device"]["pci"] is None
    else:
        assert re.fullmatch(r"GPU-\w{8}(-\w{4}){3}-\w{12}", record["device"]["uuid"])
        assert re.fullmatch(r"\w+:\w\w:\w\w\.\w", record["device"]["pci"])


def test_every_field_is_documented(by_status):
    assert keys_within(by_status["pass"] | {"params": None}) - quoted(section("A run")) == set()


def test_list_and_info_are_documented(host):
    printed = keys_within(host.json("list") + host.json("info"))
    assert printed - quoted(section("The list of workloads") + section("A run")) == set()


@pytest.mark.parametrize("build", ["host", "emulated", GPU])
def test_the_statistics_follow_from_the_samples(build):
    sweep = {"size": 1000, "steps": 3, "block": 4, "data": ["resident", "copy"]}
    for record in usable(build).passes("saxpy", repeats=8, **sweep):
        low, median, high = np.percentile(record["samples"], [25, 50, 75])
        assert (len(record["samples"]), record["warmups"]) == (8, 1)
        assert record["seconds"] == record["phases"]["compute"] == pytest.approx(median, rel=1e-5)
        assert record["spread"] == pytest.approx((high - low) / median, rel=1e-4, abs=1e-5)
        assert record["total_seconds"] == pytest.approx(sum(record["phases"].values()), rel=1e-5)
        for work, amount in {"flops": 6000, "bytes": 36000, "items": 3000}.items():
            assert record[work] == amount
            assert record["rates"][f"{work}_per_second"] == pytest.approx(amount / median, rel=1e-5)


def test_without_repeats_the_budget_or_steadiness_ends_the_timing(host):
    [brief] = host.passes("saxpy", size=1000, budget=0)
    assert (len(brief["samples"]), brief["spread"], brief["steady"]) == (1, None, False)
    [ample] = host.passes("saxpy", size=1000, budget=1000)
    assert len(ample["samples"]) >= 7


@pytest.mark.parametrize("build", ["emulated", GPU])
def test_copying_moves_the_arrays_in_every_step(build):
    modes = {"data": ["resident", "copy"], "memory": "pageable"}
    resident, copy = usable(build).passes("saxpy", size=100, steps=5, block=4, **modes)
    assert (resident["upload_bytes"], resident["download_bytes"]) == (800, 400)
    assert (copy["upload_bytes"], copy["download_bytes"]) == (4000, 2000)
    assert all(copy["phases"][phase] > 0 for phase in ("allocate", "upload", "download", "free"))
    assert not copy["pinned"]


def test_the_host_moves_nothing(host):
    [record] = host.passes("saxpy", size=100, data="copy")
    assert record["upload_bytes"] == record["phases"]["upload"] == 0
    assert record["total_seconds"] == record["seconds"]


def test_a_working_set_that_fits_in_cache_is_flagged(host):
    cache = host.json("info")[0]["device"]["cache_bytes"]
    if not cache:
        pytest.skip("this machine does not report its cache")
    records = host.run("saxpy", size=[cache // 8, cache // 8 + 1], dry_run=True)
    assert [record["fits_in_cache"] for record in records] == [True, False]
    assert "fits in cache" in host("run", "saxpy", "--size", 100, "--repeats", 1).stdout


def test_large_panels_do_not_count_as_fitting_in_cache(host):
    [record] = host.run("crunch", size=1e5, panel_rows=5e4, dry_run=True)
    assert not record["fits_in_cache"]


@pytest.mark.parametrize("timing", [{"repeats": 3}, {"budget": 0.05}])
def test_start_up_is_outside_the_clock(extended, timing):
    """A point's first run is never one of its samples, whether it comes first or last."""
    calls = 0
    for record in extended.passes("by_expect", size=[100, 5000, 100], **timing):
        assert record["warmups"] >= 1
        calls += record["warmups"] + len(record["samples"]) + 1  # the check's run after them
        assert record["facts"]["calls_so_far"] == calls
