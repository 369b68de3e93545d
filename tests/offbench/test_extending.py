"""The example of docs/guide/extending.md, built from outside the checkout."""

import re
import sys

import numpy as np
import pytest
from driver import ROOT, USAGE, WRONG, Offbench, copy_build, execute, make, parse_records

EXAMPLE = ROOT / "docs/example/smooth.c"


@pytest.mark.parametrize("page", ["extending.md", "tuning.md"])
def test_the_page_quotes_the_code_as_it_is(page):
    quoted = re.findall(r"```c\n(.*?)```", (ROOT / "docs/guide" / page).read_text(), re.DOTALL)
    files = *EXAMPLE.parent.rglob("*.c"), ROOT / "src/workloads/crunch/tuned.c"
    code = "".join(path.read_text() for path in files)
    assert quoted
    assert [block for block in quoted if block not in code] == []


def test_it_is_listed_and_has_help(extended):
    assert "smooth: A three-point moving average." in extended("list").stdout
    assert "reference|naive" in extended("run", "smooth", "--help").stdout


def test_it_is_swept_and_checked_in_every_build(extended_anywhere):
    sweep = {"variant": "all", "size": [1, 2, 101], "data": ["resident", "copy"], "block": 12}
    records = extended_anywhere.passes("smooth", steps=2, **sweep)
    assert len(records) == 12
    assert {record["check"]["method"] for record in records} == {"every element"}


def test_it_loads_and_saves(extended, tmp_path):
    np.save(tmp_path / "in.npy", [3, 6, 0, 9])
    extended.passes("smooth", load=tmp_path, save=tmp_path)
    np.testing.assert_allclose(np.load(tmp_path / "out.npy"), [3, 3, 5, 9])


def test_its_records_become_figures_and_a_wrong_kernel_does_not(extended, tmp_path):
    records, report = tmp_path / "records.jsonl", tmp_path / "report"
    extended.passes("smooth", variant="all", size="1Ki:16Ki:x4", repeats=3, out=records)
    extended.run("by_expect", fault="nan", size=[100, 200], out=records, status=WRONG)
    assert len(parse_records(records.read_text())) == 8
    command = (sys.executable, "-m", "offlab", "report", records, "--out", report)
    done = execute(*command, env={"PYTHONPATH": ROOT / "analysis"})
    assert done.returncode == 0, done.stderr
    assert {path.suffix for path in report.rglob("*smooth*")} == {".png", ".pdf"}
    assert not list(report.rglob("*by?expect*"))
    assert "smooth" in (report / "report.html").read_text()


@pytest.fixture(scope="module")
def scratch(tmp_path_factory):
    folder = tmp_path_factory.mktemp("mistakes")
    copy_build("host", folder)
    return folder


@pytest.mark.parametrize(
    ("right", "mistake", "complaint"),
    [
        (".cost = cost,", "", "smooth does not set cost"),
        ('.name = "smooth"', '.name = "spmv"', "two workloads are named spmv"),
        (
            ".fill = fill,",
            '.fill = fill, .options = {{"pieces"}},',
            "cannot have an option --pieces",
        ),
    ],
)
def test_a_mistake_in_the_record_is_named(scratch, tmp_path, right, mistake, complaint):
    source = tmp_path / "mine.c"
    source.write_text(EXAMPLE.read_text().replace(right, mistake))
    assert make(scratch, f"WORKLOADS={source}", "host").returncode == 0
    assert complaint in Offbench(scratch / "host/offbench")("list", status=USAGE).stderr


def test_the_mistake_that_the_page_suggests_is_caught(scratch, tmp_path):
    source = tmp_path / "mine.c"
    source.write_text(EXAMPLE.read_text().replace("in[i + 1]) *", "in[i]) *"))
    assert make(scratch, f"WORKLOADS={source}", "host").returncode == 0
    [record] = Offbench(scratch / "host/offbench").run("smooth", size=100, status=WRONG)
    assert record["reason"].startswith("out[1] is ")


def test_the_digest_follows_the_code(scratch, tmp_path):
    def digest(text):
        (tmp_path / "mine.c").write_text(text)
        assert make(scratch, f"WORKLOADS={tmp_path}/mine.c", "host").returncode == 0
        offbench = Offbench(scratch / "host/offbench")
        [record] = offbench.run("smooth", size=9)
        assert record["build"]["digest"] == offbench.json("info")[0]["build"]["digest"]
        return record["build"]["digest"]

    text = EXAMPLE.read_text()
    assert digest(text) != digest(text.replace("* (1.0 / 3)", "/ 3"))
    assert digest(text) == digest(text + "// A comment.\n")


def test_a_missing_file_is_named(scratch):
    done = make(scratch, f"WORKLOADS={scratch}/absent.c", "host")
    assert done.returncode != 0
    assert f"there is no file {scratch}/absent.c" in done.stderr
