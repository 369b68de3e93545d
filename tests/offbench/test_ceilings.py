"""offbench ceilings, on the CPU and in a moment."""

import pytest
from driver import NARROW_TEAMS, USAGE, mock_library, parse_records

UNITS = {"memory": "B/s", "f64": "flop/s", "f32": "flop/s", "i32": "flop/s", "launch": "s"}


@pytest.fixture(scope="module")
def measured(host, cgroup, tmp_path_factory):
    """The table, and the records of the same run."""
    out = tmp_path_factory.mktemp("ceilings") / "records.jsonl"
    # The arrays take a quarter of what is free, so this keeps them to a few times the cache.
    room = max(12 * host.json("info")[0]["device"]["cache_bytes"], 10**8)
    table = host("ceilings", "--budget", 0.001, "--out", out, env=cgroup(room)).stdout
    return table, parse_records(out.read_text())


def test_each_ceiling_is_measured_for_one_core_and_for_all(host, measured):
    table, records = measured
    threads = {1, host.json("info")[0]["host"]["threads"]}
    found = {(r["ceiling"]["name"], r["ceiling"]["unit"], r["device"]["threads"]) for r in records}
    assert found == {(name, unit, count) for name, unit in UNITS.items() for count in threads}
    assert all(record["variant"] in table for record in records)


def test_a_ceiling_is_the_rate_of_a_checked_run(measured):
    for record in measured[1]:
        assert (record["workload"], record["status"]) == ("ceilings", "pass")
        assert record["check"]["compared"] > 0
        work = {"B/s": record["bytes"], "flop/s": record["flops"]}.get(record["ceiling"]["unit"])
        if work:
            assert record["ceiling"]["value"] == pytest.approx(work / record["seconds"], rel=1e-5)
        else:
            assert 0 < record["ceiling"]["value"] <= record["seconds"]


def test_the_cache_never_sets_the_memory_roof(measured):
    memory = [record for record in measured[1] if record["ceiling"]["name"] == "memory"]
    assert {record["variant"] for record in memory} >= {"load", "copy", "update"}
    for record in memory:
        assert not record["fits_in_cache"]
        assert record["working_set_bytes"] > record["device"]["cache_bytes"]


def test_all_threads_below_one_thread_is_measured_again_and_then_marked(host, cgroup, tmp_path):
    """At 1.5 times the time, only the memory is slower: each thread adds arithmetic of its own."""
    if host.json("info")[0]["host"]["threads"] < 2:
        pytest.skip("it needs two threads")
    mock_library("mock_clock.c", tmp_path / "clock.so")
    env = cgroup(4 * 10**7) | {"LD_PRELOAD": tmp_path / "clock.so", "MOCK_SLOWDOWN": 1.5}
    for record in host.json("ceilings", "--budget", 0, env=env):
        ceiling = record["ceiling"]
        is_slower = ceiling["name"] == "memory" and record["device"]["threads"] > 1
        marks = ceiling.get("attempts"), ceiling.get("unreliable")
        assert marks == ((3, True) if is_slower else (None, None))


def test_a_device_with_its_own_memory_also_has_a_link(emulated):
    records = emulated.json("ceilings", "--budget", 0, env=NARROW_TEAMS)
    links = [record for record in records if record["variant"] in ("upload", "download")]
    assert len(links) == 2
    for record in links:
        way = record["ceiling"]["name"]
        rate = record[f"{way}_bytes"] / record["phases"][way]
        assert record["ceiling"]["value"] == pytest.approx(rate, rel=1e-5)


def test_an_unknown_option_is_named(host):
    assert "'--size'" in host("ceilings", "--size", 5, status=USAGE).stderr
