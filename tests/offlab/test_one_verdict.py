"""The same two sets of records get the same verdict from every command."""

import csv
import re

import pytest

import report_records as made
from offlab.cli import main
from offlab.figures import style
from offlab.model.placement import placements
from offlab.model.roofs import measured_roofs
from offlab.report import results
from offlab.report.findings.hotspot import task_overlap
from offlab.report.ladders import leading
from offlab.report.workload_section import variants_table
from offlab.words import times

SIZE = 2**30  # 5 ms on the card


def card(second, heat=None, ending=None, on="gpu"):
    """Three points, of which heat's may differ."""
    runs = [made.run(name, on=on, size=SIZE) for name in ("saxpy", "sort")]
    odd = made.run("heat", on=on, size=SIZE, **heat or {})
    runs.append(made.without_a_time(odd, *ending) if ending else odd)
    return [made.named(record, second=second) for record in runs]


@pytest.fixture
def offlab(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(style, "save", lambda figure, stem: stem.with_suffix(".png").touch())
    monkeypatch.chdir(tmp_path)
    return lambda line: (main(line.split()), capsys.readouterr().out)


@pytest.mark.parametrize(
    ("change", "by_compare", "by_fleet", "by_report"),
    [
        ({"heat": {"slowness": 1.04}}, "within noise", "sound", "Healthy"),
        ({"heat": {"slowness": 0.8}}, "faster", "sound", "Healthy"),
        ({"heat": {"slowness": 1.06}}, "slower", "slow", "Slower"),
        ({"heat": {"slowness": 1 / 0.88}}, "slower", "slow", "Slower"),
        ({"heat": {"slowness": 1.2, "spread": 0.5}}, "cannot tell", "sound", "Healthy"),
        ({"ending": ["fail"]}, "fails", "wrong", "Wrong"),
        ({"ending": ["skipped", made.HUNG]}, "hung", "missing", "A run hung"),
        ({"ending": ["skipped"]}, "skipped", "missing", "Some points are missing"),
        ({"heat": {"slowness": 1.2}, "on": "host"}, "cannot tell", "unjudged", "Every result"),
        ({"heat": {"slowness": 2}, "on": "host"}, "slower", "slow", "Slower"),
    ],
)
def test_compare_fleet_and_report_agree(offlab, tmp_path, change, by_compare, by_fleet, by_report):
    made.write(tmp_path / "a.jsonl", card(0, on=change.get("on", "gpu")))
    made.write(tmp_path / "b.jsonl", card(1, **change))
    is_fault = by_fleet in ("wrong", "slow", "missing")

    status, said = offlab("compare a.jsonl b.jsonl --fail-on-regression")
    assert (status, re.search("^heat .*  (.*)", said, re.MULTILINE)[1]) == (is_fault, by_compare)

    status, _ = offlab("fleet b.jsonl --against a.jsonl --out .")
    (row,) = csv.DictReader((tmp_path / "fleet.csv").read_text().splitlines())
    assert (status, row["verdict"]) == (is_fault, by_fleet)

    offlab("report b.jsonl --against a.jsonl --out .")
    assert (tmp_path / "report.md").read_text().split("**")[1].startswith(by_report)


@pytest.mark.parametrize(
    ("on", "speed", "verdict"),
    [
        ("gpu", 0.97, "within noise"),
        ("gpu", 0.88, "slower"),
        ("gpu", 1.25, "faster"),
        ("host", 0.88, "cannot tell"),
        ("host", 1.25, "cannot tell"),
        ("host", 2, "faster"),
    ],
)
def test_two_variants_get_the_verdict_that_compare_gives_their_times(
    offlab, tmp_path, on, speed, verdict
):
    def run(variant, seconds):
        functions = made.task_graph(variant)["functions"]
        about = {"order": int(variant == "tasks")}
        return made.run("graph", variant, on, seconds=seconds, functions=functions, about=about)

    made.write(tmp_path / "a.jsonl", [run("tasks", 0.01), *made.ceilings(on=on)])
    made.write(tmp_path / "b.jsonl", [run("tasks", 0.01 / speed)])
    assert re.search(f"^graph .*  {verdict}$", offlab("compare a.jsonl b.jsonl")[1], re.MULTILINE)

    both = [run("tuned", 0.01), run("tasks", 0.01 / speed), *made.ceilings(on=on)]
    found = results.load([made.write(tmp_path / "both.jsonl", both)])
    gain = times(speed) if verdict in ("faster", "slower") else f"{times(speed)} ({verdict})"
    assert f"  {gain}  " in offlab("graph both.jsonl --workload graph --out .")[1]
    (ladders,) = leading(found).values()
    assert gain in task_overlap(found).table.rows[0]
    _, second = variants_table(found, ladders).rows
    assert second[-1] == gain
    _, tuned = placements(found.points, measured_roofs(found.records)[0])
    assert ("tasks" in tuned.advice) == (verdict == "faster")
