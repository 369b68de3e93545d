"""`offlab check` names each planted mistake by kind, variable and line, and nothing else."""

import functools

import pytest

from checked_programs import PROGRAMS, cases_of
from offlab.check import building, log, summary
from offlab.commands import check
from profiled_programs import built

SOURCES = ("wrong_data.c", "wrong_order.c", "wrong_containers.cpp")
CASES = [(name, *case) for name in SOURCES for case in cases_of(name).items()]


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    built("offload")

    @functools.cache
    def build(name):
        path = tmp_path_factory.mktemp("check") / "cases"
        building.build([PROGRAMS / name], ["-w"], path)
        return path

    return build


def checked(program, case, folder):
    command = [str(program), case]
    status = check.run(command, folder)
    return summary.summarise(log.read(folder), command, status)


@pytest.mark.parametrize(("source", "case", "marked"), CASES, ids=[case[1] for case in CASES])
def test_a_case_gives_its_marked_faults(program, source, case, marked, tmp_path):
    found = checked(program(source), case, tmp_path)
    assert [(fault.kind, fault.variable, fault.line) for fault in found.faults] == marked
    assert all(fault.file.endswith(source) for fault in found.faults)
    if not marked:
        assert (found.status, found.is_complete) == (0, True)


def test_a_fault_has_the_newer_write_the_clause_and_the_directive(program, tmp_path):
    (fault,) = checked(program("wrong_data.c"), "update_to_is_missing", tmp_path).faults
    assert (fault.other.line, fault.mapped.line) == (fault.line - 3, fault.line - 5)
    assert fault.section == "a[0:N]"
    assert "target update to(a[0:N])" in fault.advice


@pytest.mark.parametrize("case", ["depend_is_missing", "iterations_depend"])
def test_a_race_is_found_in_every_run(program, case, tmp_path_factory):
    runs = [
        checked(program("wrong_order.c"), case, tmp_path_factory.mktemp("r")) for _ in range(10)
    ]
    assert [len(run.faults) for run in runs] == [1] * 10
