"""Runs that are too large or too long are refused, and the rest stay within their memory."""

import re
import resource
import sys

import pytest
from driver import MACHINE, as_options, built, catalogue, execute, parse_records

MB = 10**6


def needed_and_available(reason):
    found = re.search(r"(\d+) bytes needed .*, (\d+) available", reason)
    assert found, reason
    return int(found[1]), int(found[2])


@pytest.mark.parametrize("workload", catalogue())
def test_a_size_whose_bytes_overflow_is_refused(sanitized, workload):
    most = catalogue()[workload]["parameters"][0]["max"]
    if most and most < 2**40:
        assert "too large" in sanitized.rejects(workload, size=2**61)
        return
    sizes = [size for size in (2**40, 2**61, 2**63 - 2**10) if size <= (most or size)]
    for record in sanitized.run(workload, size=sizes, variant="all", status=MACHINE):
        needed, available = needed_and_available(record["reason"])
        assert needed > available
        assert needed >= 2**40


def test_saxpy_past_two_to_the_31_is_refused_with_its_bytes(host, cgroup):
    [record] = host.run("saxpy", size=2**31 + 1, env=cgroup(100 * MB), status=MACHINE)
    assert record["status"] == "skipped"
    assert record["working_set_bytes"] == 8 * (2**31 + 1)
    assert needed_and_available(record["reason"])[0] >= record["working_set_bytes"]


def test_crunch_at_46341_counts_past_two_to_the_31(host, cgroup, tmp_path):
    # Saving A rules panels out.
    [record] = host.run("crunch", size=46341, save=tmp_path, env=cgroup(100 * MB), status=MACHINE)
    assert needed_and_available(record["reason"])[0] == 8 * (46341**2 + 5 * 46341 + 1)


def test_the_cgroup_limit_counts_what_is_used_but_not_the_page_cache(host, cgroup):
    env = cgroup(100 * MB, used=70 * MB, cached=20 * MB)
    done = host("run", "saxpy", "--size", "1e7", env=env, status=MACHINE)
    assert "cgroup limit" in done.stderr
    assert needed_and_available(done.stderr)[1] == 50 * MB
    assert host.json("info", env=env)[0]["host"]["free_bytes"] == 50 * MB


def test_a_cgroup_without_a_limit_sets_none(host, cgroup):
    assert host.json("info", env=cgroup("max"))[0]["host"]["limited_by"] == "host memory"


def test_an_address_space_limit_is_heeded(host):
    def limit():
        resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30))

    done = host("run", "saxpy", "--size", "2e8", preexec_fn=limit, status=MACHINE)
    assert "address-space limit" in done.stderr


def test_the_device_can_be_what_is_short(emulated, cgroup):
    [record] = emulated.run("saxpy", size=7e6, env=cgroup(100 * MB), status=MACHINE)
    assert "device memory" in record["reason"]
    assert needed_and_available(record["reason"]) == (56 * MB, 50 * MB)


def test_a_sweep_goes_on_past_a_point_that_does_not_fit(host):
    records = host.run("saxpy", size=[10, 1e15, 20])
    assert [record["status"] for record in records] == ["pass", "skipped", "pass"]


@pytest.mark.parametrize("workload", catalogue())
def test_size_max_fills_the_memory_and_passes(host, cgroup, workload):
    [record] = host.passes(workload, size="max", env=cgroup(MB // 2))
    assert MB / 10 < record["working_set_bytes"] <= MB / 2


def peak_memory(workload, env=None, **options):
    """Measured from a fresh, small parent, since a child starts with its parent's peak."""
    watcher = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True);"
        "print(1024 * resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    command = [built("host").path, "run", workload, "--json", "--repeats=1", *as_options(options)]
    done = execute(sys.executable, "-S", "-c", watcher, *command, env=env)
    assert done.returncode == 0, done.stderr
    *records, peak = parse_records(done.stdout)
    assert {record["status"] for record in records} == {"pass"}
    return peak


@pytest.mark.parametrize(
    ("workload", "size"), [("crunch", 3500), ("saxpy", 8e6), ("particles", 2e6), ("heat", 1400)]
)
def test_a_sweep_stays_within_the_bytes_that_it_says_it_needs(host, cgroup, workload, size):
    [refused] = host.run(workload, size=size, save="unused", env=cgroup(1), status=MACHINE)
    needed = needed_and_available(refused["reason"])[0]
    assert needed <= 4.1 * refused["working_set_bytes"]
    peak = peak_memory(workload, size=size, seed=[1, 2], data=["resident", "copy"])
    assert refused["working_set_bytes"] < peak < needed + 20 * MB


def test_crunch_in_panels_stays_under_the_limit(cgroup):
    assert peak_memory("crunch", size=4000, env=cgroup(40 * MB)) < 40 * MB  # A is 128 MB


def test_a_run_of_years_is_refused_with_an_estimate(host):
    [record] = host.run("saxpy", size=1e6, steps=1e14, status=MACHINE)
    assert record["status"] == "skipped"
    assert re.search(r"about \S+ years by estimate.*--force", record["reason"])


def test_work_in_team_memory_counts_in_the_estimate(host):
    options = {"variant": "reference", "accesses": 2**14, "steps": 2, "max_seconds": 1}
    [record] = host.run("tiles", size=10000, **options, status=MACHINE)
    assert "estimate" in record["reason"]


def test_force_overrides_the_estimate(host):
    [refused] = host.run("saxpy", size=1000, max_seconds=1e-9, status=MACHINE)
    assert "estimate" in refused["reason"]
    host.passes("saxpy", size=1000, max_seconds=1e-9, force=True)


def test_a_dry_run_gives_the_cost_of_any_size(host):
    [record] = host.run("saxpy", size=1e12, steps=3, dry_run=True)
    assert (record["status"], record["check"]) == ("skipped", None)
    assert (record["flops"], record["bytes"], record["working_set_bytes"]) == (6e12, 36e12, 8e12)
