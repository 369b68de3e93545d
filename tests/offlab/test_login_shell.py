"""offlab under odd locales, without a reader or a disk, and with names that look like markup."""

import os
import subprocess
import sys

import pytest
from matplotlib.text import Text

import report_records as made
from offlab import installation, records
from offlab.figures import style
from offlab.figures.counters import counters_figure
from offlab.report import document, outline, results
from study_helpers import offlab, sizes_in, write_study

LOCALES = {
    "C": {"LC_ALL": "C", "PYTHONUTF8": "0"},
    "Latin-1": {"PYTHONIOENCODING": "latin-1"},  # what that locale sets; few machines have it
}


def shell(redirection, *arguments, stdout=subprocess.PIPE, **variables):
    command = ["sh", "-c", f'"$@" {redirection}', "-", sys.executable, "-m", "offlab", *arguments]
    done = subprocess.run(
        command, stdout=stdout, stderr=subprocess.PIPE, env=os.environ | variables
    )
    return done.returncode, done.stdout, done.stderr.decode("latin-1")


@pytest.fixture
def regression(tmp_path):
    before = made.write(tmp_path / "a.jsonl", [made.run()])
    after = made.write(tmp_path / "b.jsonl", [made.run(card="卡 B", slowness=2)])
    return "compare", before, after, "--fail-on-regression"


@pytest.fixture
def no_reader():
    reading, writing = os.pipe()
    os.close(reading)
    yield writing
    os.close(writing)


@pytest.mark.parametrize("locale", LOCALES)
def test_a_narrow_locale_loses_nothing(regression, locale):
    status, out, err = shell("", *regression, **LOCALES[locale])
    assert (status, err) == (1, "")
    assert out.startswith(rb"Card A \u2192 \u5361 B")
    assert "卡 B".encode() in shell("", "export", regression[2], **LOCALES[locale])[1]


def test_text_that_the_locale_cannot_pass_on_is_bad_usage(tmp_path):
    study = write_study(tmp_path, {"size": "2²⁴"})
    assert shell("", "run", study, "--out", tmp_path, **LOCALES["C"])[0] == 2


def test_the_exit_status_holds_without_a_reader(regression, no_reader):
    assert shell(">&-", *regression) == (1, b"", "")
    assert shell("", *regression, stdout=no_reader) == (1, None, "")
    assert shell("", "compare", "--help", stdout=no_reader) == (0, None, "")


def test_a_study_goes_on_without_a_reader(tmp_path, no_reader):
    study = write_study(tmp_path, {"size": [100, "1e15"]})
    for folder, redirection in (("piped", "2>&1"), ("closed", ">&- 2>&-")):
        command = ("run", study, "--program", "host", "--out", tmp_path / folder)
        assert shell(redirection, *command, stdout=no_reader)[0] == 0
        assert sizes_in(tmp_path / folder) == [100, 10**15]


def test_output_that_goes_nowhere_is_an_error_that_names_it(regression):
    full = "offlab: standard output: No space left on device\n"
    assert shell(">/dev/full", *regression) == (2, b"", full)
    assert shell(">&-", "export", regression[1])[0] == 2


@pytest.mark.parametrize("name", ["graph.png", "graph.pdf", "records.jsonl"])
def test_a_full_disk_names_the_file(tmp_path, capsys, name):
    (full := tmp_path / name).symlink_to("/dev/full")
    assert offlab("graph", "--size", 9, "--program", "host", "--out", tmp_path) == 2
    assert f"{full}: No space left on device" in capsys.readouterr().err


def test_a_name_that_looks_like_a_formula_stays_text_in_every_figure(tmp_path):
    name = "_$A_$B"
    named = {"workload": name, "variant": name, "card": name, "item": name}
    graphs = [made.task_graph(variant, name) for variant in ("tuned", "tasks")]
    for graph in graphs:
        graph["functions"][0] |= {"name": name, "writes": [name]}
    profile = {"runs": 1, "sample_seconds": 0.01, "functions": [{"name": name, "seconds": 1}]}
    counters = {"source": name, "groups": [], "regions": [{"name": name, "intensity": 1}]}
    stored = [
        *made.ceilings(name), *graphs, made.peer(name, card=name, name=name),
        *made.block_sweep(**named), made.run(data="copy", **named),
        *(made.run(size=size, **named) for size in (9, 99)),
        made.run(name, card=name), graphs[0] | {"variant": "reference", "profile": profile},
        made.run(counters=counters, **named),
    ]  # fmt: skip
    path = made.write(tmp_path / "r.jsonl", stored)
    found, counted = results.load([path]), records.read([path])[-1]
    blocks = outline.blocks(found, outline.find(found))
    figures = {b.name: b.figure for b in blocks if isinstance(b, document.Picture)}
    figures["counters"] = counters_figure(counted, counted.counters)
    kinds = ["peers", "overview", "size", "block", "phases", "roofline", "profile", "graph"]
    kinds += ["timeline", "counters"]
    assert all(any(kind in title for title in figures) for kind in kinds)
    for title, figure in figures.items():
        style.save(figure, tmp_path / "figure")
        texts = [text for text in figure.findobj(Text) if "$" in text.get_text()]
        assert texts, title
        assert all(name in text.get_text() and not text.get_parse_math() for text in texts), title
        legends = [*figure.legends, *filter(None, (axes.get_legend() for axes in figure.axes))]
        assert all(legend.get_texts() for legend in legends), title


def test_a_missing_build_names_its_target_and_a_misspelt_one_the_choices(monkeypatch, capsys):
    monkeypatch.setattr(installation, "existing", lambda file: None)
    assert offlab("explain", "heat") == 3
    assert "run `make offload`" in capsys.readouterr().err
    assert offlab("explain", "heat", "--program", "gpu") == 2
    assert "one of host, offload" in capsys.readouterr().err
