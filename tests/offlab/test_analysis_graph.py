import pytest

from made_up_records import crunch, points, run, typed, write
from offlab import program, records
from offlab.cli import main
from offlab.model.taskgraph import (
    connect,
    graph_of_record,
    graph_of_workload,
    overlaps,
    timeline_pairs,
)
from offlab.records.record import Task

A, B, C, D = (f"function_{letter}" for letter in "abcd")
NEEDS = {
    "init": [],
    A: ["init"],
    B: ["init"],
    C: ["init", B],
    D: [A, B, C],
    "print": [A, B, C, D],
}
IN_TURN, TOGETHER = (0, 20, 36, 4550), (0, 2, 12, 4520)


def needs(graph):
    return {node: graph.needs(node) for node in graph.nodes}


def test_the_program_declares_the_six_node_graph():
    graph = graph_of_workload(program.find("host").workloads["crunch"])
    assert needs(graph) == NEEDS
    assert graph.independent() == [(A, B), (A, C)]


def test_other_declarations_give_another_graph():
    tasks = [
        {"name": "make", "reads": [], "writes": ["x"]},
        {"name": "use", "reads": ["x"], "writes": ["y"]},
        {"name": "update", "reads": ["x"], "writes": ["x"]},
        {"name": "last", "reads": ["x"], "writes": []},
    ]
    expected = {
        "make": [],
        "use": ["make"],
        "update": ["make", "use"],
        "last": ["update"],
    }
    assert needs(connect([Task(**task) for task in tasks])) == expected


def test_overlap_is_read_from_the_stamps():
    assert overlaps(typed(crunch("tuned", IN_TURN))) == {}
    assert overlaps(typed(crunch("tasks", TOGETHER))) == {(A, B): pytest.approx(4e-6)}


def test_the_timeline_pairs_verified_runs_of_one_size():
    stored = [
        crunch("tuned", IN_TURN),
        crunch("tasks", TOGETHER),
        crunch("naive", IN_TURN),
        crunch("tuned", IN_TURN, size=50000),
        crunch("tasks", TOGETHER, size=50000, status="fail"),
    ]
    assert timeline_pairs(points(stored)) == [(typed(stored[0]), typed(stored[1]))]


def test_stored_records_are_enough(tmp_path, capsys):
    path = write(tmp_path / "runs.jsonl", [crunch("tuned", IN_TURN), crunch("tasks", TOGETHER)])
    assert main(["graph", path, "--out", str(tmp_path), "--program", "no/such/program"]) == 0
    assert "1.01× (within noise)" in capsys.readouterr().out
    assert {file.stem for file in tmp_path.glob("*.pdf")} == {
        "graph",
        "timeline-test-gpu",
    }


def test_a_real_run_stores_records_that_give_the_same_graph(tmp_path):
    assert main(["graph", "--program", "host", "--size", "300", "--out", str(tmp_path)]) == 0
    stored = records.read([tmp_path])
    assert [record.variant for record in stored] == ["tuned", "tasks"]
    assert needs(graph_of_record(stored[1])) == NEEDS
    assert len(list(tmp_path.glob("*.png"))) == 2


def test_no_tasks_is_an_error(tmp_path, capsys):
    assert main(["graph", write(tmp_path / "runs.jsonl", [run()])]) == 2
    assert main(["graph", "--program", "host", "--workload", "saxpy"]) == 2
    assert "these do: crunch" in capsys.readouterr().err
