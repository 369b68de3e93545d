"""`offbench starter`, and `offbench run WORKLOAD FILE.c...` for one student or a class."""

from pathlib import Path

import pytest
from driver import GPU, MACHINE, USAGE, WRONG, built, catalogue, usable

WORKLOADS = [
    "crunch",
    "fractal",
    "heat",
    "matmul",
    "nbody",
    "particles",
    "saxpy",
    "sort",
    "spmv",
    "tiles",
]
FIRST_LINE = "const int64_t n = p->n;"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    (here := tmp_path / "Ada's $class; here").mkdir()
    monkeypatch.chdir(here)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


def hand_in(path, workload="saxpy", old="", new=""):
    text = built("host")("starter", workload).stdout
    assert old in text
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text.replace(old, new) if old else text)
    return path


def run(*arguments, build="host", status=0):
    records = built(build).json("run", *arguments, "--repeats", 1, status=status)
    return {record["variant"]: record for record in records}


def test_every_workload_has_a_starter():
    assert sorted(catalogue()) == WORKLOADS


@pytest.mark.parametrize("build", ["host", "emulated", GPU])
@pytest.mark.parametrize("workload", WORKLOADS)
def test_a_starter_is_short_and_passes(workload, build):
    assert len(Path(hand_in("mine.c", workload)).read_text().splitlines()) < 45
    if "is not on this machine" in usable(build)("compile", "mine.c", status=None).stderr:
        pytest.skip("this machine has a bundle, but not the compiler that built it")
    options = ("--size", catalogue()[workload]["small_size"], "--steps", 3, "--block", 8)
    for data in ("resident", "copy"):
        found = run(workload, "mine.c", "--variant", "mine", "--data", data, *options, build=build)
        assert (found["mine"]["status"], found["mine"]["from_file"]) == ("pass", True)
        assert found["mine"]["functions"] is None


def test_a_file_runs_beside_naive_and_tuned_and_has_its_own_digest():
    first = run("saxpy", hand_in("mine.c"), "--size", 99)
    assert list(first) == ["naive", "tuned", "mine"]
    hand_in("mine.c", old="alpha * x[i]", new="x[i] * FACTOR")
    second = run("saxpy", "mine.c", "--size", 99, "--cflags", "-DFACTOR=alpha")
    same = [first[name]["build"]["digest"] == second[name]["build"]["digest"] for name in first]
    assert same == [True, True, False]


def test_in_a_class_each_fault_costs_only_its_own_row():
    edits = {
        "wrong": ("i < n", "i < n - 1"),
        "unparsed": (FIRST_LINE, "const int64_t n = p->n"),
        "unlinked": (FIRST_LINE, "int absent(void); const int64_t n = absent();"),
        "unregistered": ("REGISTER_VARIANT(saxpy, kernel)", ""),
        "elsewhere": ("REGISTER_VARIANT(saxpy", "REGISTER_VARIANT(heat"),
        "crashes": (FIRST_LINE, f"{FIRST_LINE} __builtin_trap();"),
        "early": (
            "static void",
            "__attribute__((constructor)) void f(void) { __builtin_trap(); }\nstatic void",
        ),
        "hangs": (FIRST_LINE, f"{FIRST_LINE} for (volatile int on = 1; on;);"),
        "meddles": (FIRST_LINE, f'{FIRST_LINE} int putenv(char *); putenv("MEDDLED=1");'),
        "right": (
            FIRST_LINE,
            'char *getenv(const char *); const int64_t n = getenv("MEDDLED") ? 0 : p->n;',
        ),
    }
    files = [hand_in(f"all/{name}/mine.c", "saxpy", *edit) for name, edit in edits.items()]
    found = run("saxpy", *files, "--size", 99, "--max-seconds", 0.2, status=WRONG)
    others = {"hangs": "skipped", "meddles": "pass", "right": "pass"}
    wanted = {f"{name}/mine": others.get(name, "fail") for name in edits}
    assert {name: each["status"] for name, each in found.items()} == {
        "naive": "pass",
        "tuned": "pass",
    } | wanted


@pytest.mark.parametrize(
    ("files", "names"),
    [
        (["a/x.c", "b/y.c"], ["x", "y"]),
        (
            ["s/ada/hw/mine.c", "s/bob/hw/mine.c", "s/cy/mine.c"],
            ["ada/hw/mine", "bob/hw/mine", "cy/mine"],
        ),
        (["Lovelace, Ada/v1.2.c", "Ōno/v1.2.c"], ["Lovelace_ Ada/v1.2", "Ōno/v1.2"]),
        (["mine.c", "old/mine.c"], ["mine", "old/mine"]),
        (["tuned.c", "all.c"], ["./tuned", "./all"]),
        (["a=b.c", "x.c"], ["a=b", "x"]),
    ],
)
def test_files_are_named_after_as_much_of_their_paths_as_tells_them_apart(files, names):
    [listed] = built("host").json("list", "saxpy", *map(hand_in, files))
    assert [each["name"] for each in listed["variants"] if "file" in each] == names


def test_a_file_declines_what_it_was_not_written_for():
    hand_in("mine.c", "matmul")
    for options in (["--type", "f32"], ["--data", "pipelined"]):
        assert run("matmul", "mine.c", "--size", 9, *options)["mine"]["status"] == "skipped"


def test_a_compiled_variant_runs_under_a_name_of_choice():
    built("host")("compile", hand_in("mine.c"), "--out", "a.so")
    assert run("saxpy", "ada=a.so", "--size", 9)["ada"]["status"] == "pass"


@pytest.mark.parametrize(
    "arguments",
    [
        ["starter"],
        ["starter", "gemm"],
        ["run", "mine.c"],
        ["run", "saxpy", "mine.c", "absent/*/mine.c"],
        ["run", "saxpy", "mine.c", "mine.c"],
        ["run", "saxpy", "naive=mine.c"],
        ["run", "saxpy", "broken.c"],
    ],
)
def test_bad_usage_is_refused_before_anything_runs(host, arguments):
    hand_in("mine.c")
    hand_in("broken.c", old=";", new="")
    assert host(*arguments, status=USAGE).stdout == ""


def test_a_hang_is_stopped_by_default_long_before_the_usual_limit(host):
    hand_in("mine.c", "matmul")
    found = run(
        "matmul", "mine.c", "--variant", "mine", "--size", 256, "--steps", "1e6", status=MACHINE
    )
    assert "limit of 60" in found["mine"]["reason"]
