"""Files as a release stored them. Later releases must open them, so they are never edited."""

from pathlib import Path

from offlab import program, records
from offlab.report import outline, results
from offlab.run.clusters import site
from offlab.run.studies import study
from offlab.run.studies.target import Target

FORMAT_1 = Path(__file__).parent / "data" / "format-1"


def test_records_open_whole_and_give_findings():
    path = FORMAT_1 / "records.jsonl"
    assert [r.text for r in records.stream([path], keep_text=True)] == path.read_text().splitlines()
    titles = {finding.title for finding in outline.find(results.load([path]))}
    assert {"Speed-up", "Hotspot", "Cost of data movement"} <= titles


def test_a_study_keeps_its_points():
    loaded = study.load(
        str(FORMAT_1 / "study.toml"), Target("", {"host": program.find("host")}, {})
    )
    assert [len(sweep.points()) for sweep in loaded.sweeps] == [10, 8, 10, 6, 1]


def test_a_site_profile_keeps_its_requests():
    parts = site.load(str(FORMAT_1 / "site.toml")).parts
    assert {name: len(part.request) for name, part in parts.items()} == {"gpu": 6, "host": 5}
    assert "--gres=gpu:turing:1" in parts["gpu"].request
