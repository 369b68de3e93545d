"""`offlab check` as it is typed: its statuses and streams, other build systems, and our kernels."""

import os
import re
import shlex
import shutil
import subprocess
from itertools import accumulate
from pathlib import Path

import numpy as np
import pytest

from checked_programs import check
from offlab import program
from offlab.check import building
from profiled_programs import built

ROOT = Path(__file__).parents[2]
MAIN = """#include <stdio.h>
void twice(int *cells);
int main(int argc, char **argv) {
    int cells[4] = {0};
    if (scanf("%d", &cells[1]) != 1) return 7;
    twice(cells);
    printf("%s %d\\n", argv[argc - 1], cells[1]);
}
"""
TWICE = """void twice(int *cells) {
#pragma omp target map(WAY : cells[0:4])
    cells[1] *= 2;
}
"""
STALE = [("stale_host_read", "cells", 7)]


@pytest.fixture
def folder(tmp_path):
    built("offload")
    made = tmp_path / "my <folder>"
    made.mkdir()
    (made / "main.c").write_text(MAIN)
    (made / "twice.c").write_text(TWICE)
    return made


def test_a_right_program_keeps_its_streams_and_leaves_no_files(folder):
    found = check(folder, "--cflags", "-DWAY=tofrom", "main.c", "twice.c", "--", "--x", given="21")
    assert (found.done.returncode, found.done.stdout) == (0, "--x 42\n")
    assert (found["schema"], found["regions"], found.faults, found["unchecked"]) == (1, 1, [], [])
    assert sorted(path.name for path in folder.iterdir()) == ["main.c", "out", "twice.c"]


def test_a_fault_is_named_in_the_summary_and_gives_status_1(folder):
    found = check(folder, "--cflags", "-DWAY=to", "main.c", "twice.c", given="21")
    assert (found.done.returncode, found.faults) == (1, STALE)
    assert all(text in found.done.stderr for text in ("main.c:7", "twice.c:3", "twice.c:2"))


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        ([], 2),
        (["absent.c"], 2),
        (["main.c"], 2),
        (["main.c", "--cflags", "'"], 2),
        (["--", "./absent"], 2),
        (["--", "true"], 3),
        (["--cflags", "-DWAY=to", "main.c", "twice.c"], 3),  # no input, so it reaches no region
    ],
)
def test_what_cannot_be_checked_does_not_pass(folder, arguments, status):
    found = check(folder, *arguments)
    assert found.done.returncode == status
    assert status == 2 or found["unchecked"]


def test_a_crash_keeps_the_faults_before_it(folder):
    (folder / "main.c").write_text(MAIN.replace("}\n", "__builtin_trap(); }\n"))
    found = check(folder, "--cflags", "-DWAY=to", "main.c", "twice.c", given="21")
    assert (found.done.returncode, found.faults, found["is_complete"]) == (1, STALE, False)


def test_a_region_from_a_file_without_the_flags_is_listed(folder):
    plain = [building.clang(), *building.flags()[:2], "-g", "-DWAY=tofrom", "-c", "twice.c"]
    subprocess.run(plain, cwd=folder, check=True)
    found = check(folder, "main.c", "twice.o", given="21")
    assert (found.done.returncode, found["unchecked"][0]["line"]) == (3, 2)


BUILDS = {
    "make": ("Makefile", "app: main.o twice.o\n\t$(CC) $(CFLAGS) $^ -o $@\n", "make"),
    "cmake": (
        "CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.13)\nproject(app C)\nadd_library(twice SHARED twice.c)\n"
        "add_executable(app main.c)\ntarget_link_libraries(app twice)\n",
        "cmake -DCMAKE_BUILD_TYPE=Release . && make",
    ),
}


@pytest.mark.parametrize("tool", BUILDS)
def test_a_programs_own_build_takes_the_flags(folder, tool):
    if not shutil.which(tool):
        pytest.skip(f"no {tool}")
    name, text, command = BUILDS[tool]
    (folder / name).write_text(text)
    flags = check(folder, "--flags").done.stdout.strip()
    variables = {"CC": str(building.clang()), "CFLAGS": f"{flags} -DWAY=to", "MAKEFLAGS": ""}
    subprocess.run(command, shell=True, cwd=folder, env=os.environ | variables, check=True)
    assert check(folder, "--", "./app", given="21").faults == STALE


def sources_of(workload):
    home = ROOT / "src/workloads" / workload
    return sorted(home.glob("*.c")) or [home.with_suffix(".c")]


@pytest.mark.parametrize(
    "workload",
    ["crunch", "fractal", "heat", "matmul", "nbody", "particles", "saxpy", "sort", "spmv", "tiles"],
)
def test_our_standard_variants_and_the_task_graph_pass(workload, tmp_path):
    listed = built("emulated").workloads[workload].variants[1:]
    variants = ",".join(each.name for each in listed if each.standard or each.name == "tasks")
    steps = "1" if workload == "sort" else "2"  # whose wide teams are slow on a few cores
    options = ("--variant", variants, "--steps", steps, "--block", "32")
    found = check(tmp_path, *sources_of(workload), "--", *options)
    assert (found.done.returncode, found.faults) == (0, [])


@pytest.mark.parametrize(
    ("old", "new", "fault"),
    [
        ("k < n; k++", "k < n; k++", None),
        ("k < n; k++", "k <= n; k++", "outside_section"),
        ("k < n; k++", "k < p->n; k++", "unmapped_pointer"),
        ("C[i * n + j] = sum", "C[i * n + j] += sum", "unwritten_read"),
        ("C[i * n + j] = sum", "C[i * n] = sum", "data_race"),
    ],
)
def test_a_variant_is_checked_with_its_workloads_arrays(old, new, fault, tmp_path):
    starter = program.run_tool([built("emulated").path, "starter", "matmul"]).stdout
    assert old in starter
    (tmp_path / "mine.c").write_text(starter.replace(old, new))
    found = check(tmp_path, *shlex.split("matmul mine.c -- --size 33"))
    assert {kind for kind, _, _ in found.faults} == ({fault} if fault else set())
    assert found.done.returncode == bool(fault)


def test_the_task_graph_of_the_examples_passes(folder):
    found = check(folder, ROOT / "docs/example/tasks.c", "--", "40")
    assert (found.done.returncode, found.faults, found["regions"]) == (0, [], 4)


def patched(source, diff):
    def side(dropped):
        return "".join(line[1:] for line in diff.splitlines(True) if line[0] != dropped)

    assert side("+") in source
    return source.replace(side("+"), side("-"))


def test_the_guide_takes_its_program_from_wrong_to_right(folder):
    guide = (ROOT / "docs/guide/mistakes.md").read_text()
    diffs = re.findall(r"```diff\n(.*?)```", guide, re.DOTALL)
    runs = []
    for source in accumulate(diffs, patched, initial=(ROOT / "docs/example/rod.c").read_text()):
        (folder / "rod.c").write_text(source)
        runs.append(check(folder, "rod.c", out=f"out{len(runs)}"))
    assert [[kind for kind, _, _ in run.faults] for run in runs] == [
        ["missing_dependence", "stale_device_read"], ["stale_host_read"], [],
    ]  # fmt: skip
    quote = re.search(r"```console\n(.*?)```", guide, re.DOTALL)[1]
    for entry in re.split(r"\n(?=\d)", quote):
        assert " ".join(entry.split()) in " ".join(runs[0].done.stderr.split())

    rod = np.zeros(1000)
    for step in range(1, 11):
        rod[0] = 10 * step
        rod[1:-1] = (rod[:-2] + rod[1:-1] + rod[2:]) / 3
    assert [run.done.stdout for run in runs] == ["0\n", "0\n", f"{rod[1]:g}\n"]
    assert f"{rod[1]:g}" in guide
