"""Whatever a login shell passes on, offbench works or names the cause, and its records are true."""

import os
import resource

import pytest
from driver import USAGE, parse_records

CPUS = len(os.sched_getaffinity(0))
needs_two_cpus = pytest.mark.skipif(CPUS < 2, reason="this machine has one CPU")
MATMUL = ("run", "matmul", "--size", 200, "--repeats", 1)  # the hungriest for stack


@pytest.mark.parametrize(
    "setting",
    [
        "OMP_NUM_THREADS=",
        "OMP_NUM_THREADS=2,1",
        "OMP_PROC_BIND= ",
        "OMP_STACKSIZE=64K",
        "OMP_DYNAMIC=true",
        "OMP_DISPLAY_ENV=verbose",
        "OMP_DISPLAY_AFFINITY=true",
        "OMP_SCHEDULE=abc",
    ],
)
def test_a_setting_that_does_no_harm_works(host, setting):
    [record] = host.passes("matmul", size=200, env=dict([setting.split("=")]))
    assert record["team"]["teams"] <= record["device"]["threads"]
    assert (setting in record["host"]["environment"]) == bool(setting.split("=")[1].strip())


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *(("OMP_NUM_THREADS", value) for value in ("abc", 0, -1, 2.5, "+2", ",2", 10**11)),
        ("OMP_STACKSIZE", "100000G"),
    ],
)
def test_a_setting_that_cannot_work_is_named(host, name, value):
    assert name in host(*MATMUL, env={name: value}, status=USAGE).stderr


def test_a_setting_in_another_encoding_leaves_the_record_readable(host):
    [record] = host.passes("saxpy", size=9, env={"OMP_AFFINITY_FORMAT": os.fsdecode(b"\xe9")})
    assert "OMP_AFFINITY_FORMAT=?" in record["host"]["environment"]


def test_a_small_stack_is_enlarged_or_named(host):
    def limit(hard):
        return lambda: resource.setrlimit(resource.RLIMIT_STACK, (2**17, hard))

    host(*MATMUL, preexec_fn=limit(resource.getrlimit(resource.RLIMIT_STACK)[1]))
    assert "ulimit -s" in host(*MATMUL, preexec_fn=limit(2**17), status=USAGE).stderr


@pytest.mark.parametrize(
    "setting",
    ["OMP_THREAD_LIMIT=1", "OMP_MAX_ACTIVE_LEVELS=0", "KMP_TEAMS_THREAD_LIMIT=1"],
)
def test_the_record_has_the_threads_that_were_granted(host, setting):
    env = dict([setting.split("=")])
    for record in host.passes("saxpy", variant=["naive", "tuned"], size=3000, env=env):
        assert (record["device"]["threads"], record["team"]["threads"]) == (1, 1)


@needs_two_cpus
def test_threads_get_their_own_cpus_and_a_single_one_gets_all(extended):
    both, single = extended.passes("unruly", threads=[2, 1])
    assert (both["device"]["binding"], both["facts"]["shared_cpus"]) == ("spread", 0)
    assert (single["device"]["binding"], single["facts"]["first_cpus"]) == ("none", CPUS)


@needs_two_cpus
@pytest.mark.parametrize(("policy", "binding"), [("false", "none"), ("close", "close")])
def test_the_binding_that_the_user_chose_stands(extended, policy, binding):
    place = "{" + ",".join(map(str, sorted(os.sched_getaffinity(0)))) + "}"
    env = {"OMP_PROC_BIND": policy} | ({"OMP_PLACES": place} if policy == "close" else {})
    [record] = extended.passes("unruly", threads=2, env=env)
    assert record["device"]["binding"] == binding
    assert record["facts"]["shared_cpus"] == record["facts"]["first_cpus"] == CPUS


def test_the_cpus_of_the_job_are_never_left(extended):
    def confine():
        os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])

    [record] = extended.json("run", "unruly", "--repeats", 1, preexec_fn=confine)
    assert (record["device"]["threads"], record["facts"]["first_cpus"]) == (1, 1)


def test_what_a_workload_prints_stays_out_of_the_records(extended_anywhere):
    run = ("run", "unruly", "--act", "print,none", "--repeats", 1, "--json")
    done = extended_anywhere(*run, env={"UNRULY_GREETS": 1})
    assert [record["status"] for record in parse_records(done.stdout)] == ["pass", "pass"]
    assert all(text in done.stderr for text in ("constructor", "debug", "no end of line", "raw"))


def test_a_closed_standard_output_is_named_and_spoils_no_file(host, tmp_path):
    out = tmp_path / "records.jsonl"
    done = host(*MATMUL, "--out", out, preexec_fn=lambda: os.close(1), status=USAGE)
    assert "standard output is closed" in done.stderr
    assert not out.exists()


def test_with_standard_error_closed_the_file_holds_only_records(host, tmp_path):
    out = tmp_path / "records.jsonl"
    host("run", "saxpy", "--size", "9,1e15", "--out", out, preexec_fn=lambda: os.close(2))
    assert len(parse_records(out.read_text())) == 2
