"""Help, hello, and the messages for bad usage."""

import shlex

import pytest
from driver import GPU, USAGE, catalogue, usable


@pytest.mark.parametrize("request_", ["--help", "-h", "help", "list --help", "ceilings --help"])
def test_help_names_every_command(host, request_):
    text = host(*request_.split()).stdout
    for command in ("list", "info", "hello", "run", "ceilings"):
        assert f"offbench {command}" in text


@pytest.mark.parametrize("workload", catalogue())
def test_a_workloads_help_and_listing_name_its_options_and_variants(host, workload):
    text = host("run", workload, "--help").stdout
    entry = catalogue()[workload]
    assert all(f"--{each['name']} " in text for each in entry["parameters"])
    assert all(each["name"] in text for each in entry["variants"])
    listing = host("list").stdout
    assert all(each["idea"] in listing for each in entry["variants"])


@pytest.mark.parametrize("request_", ["--help", "run --help", "run heat --help"])
def test_the_examples_in_the_help_are_accepted(host, request_, tmp_path):
    examples = host(*request_.split()).stdout.split("Examples:\n")[1].split("\n\n")[0]
    assert examples.strip()
    for example in examples.splitlines():
        assert "dry run" in host(*shlex.split(example)[1:], "--dry-run", cwd=tmp_path).stdout


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("", "usage"),
        ("walk", "unknown command 'walk'"),
        ("list --jsn", "unknown option '--jsn'"),
        ("info extra", "'extra'"),
        ("hello --block 0", "too small"),
        ("hello --block 2048", "at most 1024"),
        ("run", "needs a workload"),
        ("run saxby", "saxpy"),
        ("run saxpy --sizes 3", "unknown option '--sizes'"),
        ("run saxpy --size", "--size needs a value"),
        ("run saxpy --size --json", "--size needs a value"),
        ("run saxpy --size 1 --size 2", "given twice"),
        ("run saxpy --size 0", "the least is 1"),
        ("run saxpy --size -5", "the least is 1"),
        ("run saxpy --size 1.5", "not a whole number"),
        ("run saxpy --size 12MB", "'12MB' is not a number"),
        ("run saxpy --size nan", "not a number"),
        ("run saxpy --size 1e999", "not a number"),
        ("run saxpy --size 1,,2", "not a number"),
        ("run saxpy --size 9:1", "ends before it starts"),
        ("run saxpy --size 1:9:0", "does not advance"),
        ("run saxpy --size 1:9:x1", "does not advance"),
        ("run saxpy --size 1:1e12", "at most"),
        ("run saxpy --size 1:2000 --seed 1:2000", "4000000 points"),
        ("run saxpy --size 1,2 --save unused", "--save takes one point"),
        ("run saxpy --steps 0", "--steps"),
        ("run saxpy --repeats 0", "--repeats"),
        ("run saxpy --budget -1", "--budget"),
        ("run saxpy --variant fast", "reference|naive|tuned"),
        ("run saxpy --data sometimes", "resident|copy"),
        ("run heat --size 7", "the least is 8"),
    ],
)
def test_bad_usage_names_its_cause(host, arguments, cause):
    done = host(*arguments.split(), status=USAGE)
    assert cause in done.stderr
    assert done.stdout == ""


@pytest.mark.parametrize("build", ["host", "emulated", GPU])
@pytest.mark.parametrize(("options", "threads"), [((), 256), (("--block", 33), 33)])
def test_hello_prints_each_thread_once(build, options, threads):
    lines = usable(build)("hello", *options).stdout.splitlines()
    assert sorted(lines) == sorted(f"Hello World! My threadId is {k}" for k in range(threads))


def test_hello_says_when_it_got_fewer_threads(host):
    done = host("hello", env={"OMP_THREAD_LIMIT": 4})
    assert len(done.stdout.splitlines()) == 4
    assert "granted 4 of the 256" in done.stderr
