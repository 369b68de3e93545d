"""Studies that name files: a user's own workload, and matrices."""

import shutil
from pathlib import Path

import pytest

from offlab import records
from study_helpers import offlab, write_study

EXAMPLES = Path(__file__).resolve().parents[2] / "docs/example"
LOOKUP = {"workload": "lookup/lookup.c", "sources": "lookup/bisect.c", "cflags": "-O1", "size": 99}
MATRIX = "%%MatrixMarket matrix coordinate real general\n3 2 1\n1 1 {}\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """The study's paths start from here, which is not the working folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return shutil.copytree(EXAMPLES, tmp_path / "my work")


def measured_by(study):
    before = len(records.read([Path("out")])) if Path("out").exists() else 0
    assert offlab("run", study, "--program", "host", "--out", "out") == 0
    return records.read([Path("out")])[before:]


def test_an_edit_measures_again_only_the_workload_that_it_changed(folder):
    study = write_study(folder, LOOKUP, {"size": 99})
    assert [record.workload for record in measured_by(study)] == ["lookup", "saxpy"]
    assert measured_by(study) == []
    kernel = folder / "lookup/bisect.c"
    kernel.write_text(kernel.read_text().replace("low < high", "low != high"))
    assert [record.workload for record in measured_by(study)] == ["lookup"]
    assert offlab("report", "out", "--out", "report") == 0
    page = Path("report/report.md").read_text()
    assert "## lookup" in page
    assert "## saxpy" in page
    assert "earlier build" not in page


def test_a_matrix_is_measured_once_and_again_when_its_file_changes(folder):
    (folder / "a.mtx").write_text(MATRIX.format(1))
    study = write_study(
        folder, {"workload": "spmv", "matrix": ["stencil", "a.mtx"], "size": [4, 5]}
    )
    points = [(record.params["matrix"], record.size) for record in measured_by(study)]
    assert points == [("stencil", 4), ("stencil", 5), ("a.mtx", 3)]
    assert measured_by(study) == []
    (folder / "a.mtx").write_text(MATRIX.format(2))
    assert [record.params["matrix"] for record in measured_by(study)] == ["a.mtx"]


@pytest.mark.parametrize(
    ("sweep", "complaint"),
    [
        ({"workload": "absent.c"}, "absent.c"),
        ({"workload": "spmv", "matrix": "smooth.c"}, "smooth.c, line 1"),
        ({"cflags": "-O1"}, "cflags"),
    ],
)
def test_a_bad_file_is_named_before_anything_runs(folder, capsys, sweep, complaint):
    study = write_study(folder, {"size": 99}, sweep)
    assert offlab("run", study, "--program", "host", "--out", "out") == 2
    assert complaint in capsys.readouterr().err
    assert not Path("out").exists()
