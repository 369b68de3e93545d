"""The checks reject broken kernels, which faulty.c supplies as a user's workloads."""

import re

import pytest
from driver import WRONG

METHODS = {
    "by_expect": "every element",
    "by_reference": "reference run",
    "by_samples": "sampled",
    "by_audit": "audit",
    "by_plain": "plain kernel",
}
LAST = 20010
BOTH_MODES = {"data": ["resident", "copy"], "block": 4}


def assert_failed(record, place):
    assert record["status"] == "fail"
    assert record["reason"].startswith(f"{place} is ")
    assert record["seconds"] is record["rates"] is record["samples"] is None


@pytest.mark.parametrize("workload", METHODS)
def test_the_sound_kernel_passes(extended_anywhere, workload):
    for record in extended_anywhere.passes(workload, **BOTH_MODES):
        check = record["check"]
        assert check["method"] == METHODS[workload]
        assert (check["compared"] < check["elements"]) == (workload == "by_samples")
        assert check["complete"] == (workload != "by_samples")


@pytest.mark.parametrize("workload", METHODS)
def test_one_bad_element_fails_wherever_it_is(extended_anywhere, workload):
    faults = {"fault": ["nan", "infinity", "gap"], "at": [0, 12345, LAST]}
    records = extended_anywhere.run(workload, **faults, **BOTH_MODES, status=WRONG)
    assert len(records) == 18
    for record in records:
        assert_failed(record, f"out[{record['params']['at']}]")


@pytest.mark.parametrize("workload", METHODS)
def test_doing_nothing_fails_even_after_a_right_result(extended_anywhere, workload):
    faults = ["none", "nothing"]
    records = extended_anywhere.run(workload, fault=faults, **BOTH_MODES, status=WRONG)
    assert [record["status"] for record in records] == ["pass", "pass", "fail", "fail"]


@pytest.mark.parametrize("workload", METHODS)
def test_two_swapped_elements_fail(extended_anywhere, workload):
    # Samples always hold both ends; elsewhere it takes --verify full to be sure of a swap.
    ends = extended_anywhere.run(workload, fault="swap", at=[0, LAST - 1], block=4, status=WRONG)
    verify = "full" if workload == "by_samples" else "auto"
    middle = extended_anywhere.run(
        workload, fault="swap", at=12345, verify=verify, block=4, status=WRONG
    )
    for record in ends + middle:
        assert_failed(record, f"out[{record['params']['at']}]")


@pytest.mark.parametrize("method", ["by_expect", "by_reference", "by_samples"])
def test_a_long_sum_passes_and_fails_when_zeroed(extended, method):
    right, zeroed = extended.run(f"sum_{method}", size=5e6, fault=["none", "nothing"], status=WRONG)
    assert right["status"] == "pass"
    assert right["check"]["method"] == METHODS[method]
    assert_failed(zeroed, "out[0]")


def test_a_mismatch_names_both_values_and_shows_no_rate(extended):
    done = extended("run", "by_expect", "--fault", "infinity", "--at", 5, status=WRONG)
    assert "out[5] is inf, but should be " in done.stderr
    assert "fail" in done.stdout
    assert "B/s" not in done.stdout


def test_the_table_says_where_only_samples_were_checked(extended):
    assert re.search(r"pass .*\[sampled: \d+ of 20011", extended("run", "by_samples").stdout)
    assert "sampled" not in extended("run", "by_plain").stdout


def test_an_unwritten_element_is_called_so(extended):
    [record] = extended.run("by_reference", fault="gap", at=3, status=WRONG)
    assert record["reason"].startswith("out[3] is unwritten, but should be ")


@pytest.mark.parametrize("memory", [10**9, 400_000])
def test_without_room_for_the_plain_kernel_the_check_is_sampled(extended, cgroup, memory):
    [record] = extended.passes("by_plain", env=cgroup(memory))
    assert record["check"]["method"] == ("plain kernel" if memory > 10**6 else "sampled")


def test_size_max_leaves_no_room_for_it_and_says_so(extended, cgroup):
    [record] = extended.passes("by_plain", size="max", env=cgroup(10**6))
    assert record["working_set_bytes"] > 0.85e6
    assert (record["check"]["method"], record["check"]["complete"]) == ("sampled", False)


def test_every_seed_size_and_step_count_has_its_own_reference(host):
    records = host.passes("saxpy", size=[97, 1000], seed=[0, 2, 2**53 - 1], steps=[1, 7])
    assert len(records) == 12
    for record in records:
        assert record["check"]["steps"] == record["params"]["steps"]
        assert record["check"]["compared"] == record["params"]["size"]
        assert record["check"]["max_share_of_bound"] <= 1
