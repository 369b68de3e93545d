"""`offlab report` and analysis/figures.py, as a user runs them."""

import base64
import errno
import html
import json
import os
import re
import shutil
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import report_records as made
from offlab import program
from offlab.cli import main
from offlab.figures import style
from offlab.report import document, webpage
from offlab.words import with_prefix

FIGURE = re.compile(r"\]\(figures/([^)]+)\)")
README = "# Mine\n<!-- peers -->\nold table\n<!-- /peers -->\nThe end.\n"


def write_report(folder, records, *options):
    path = made.write(folder / "my records" / "all.jsonl", records)
    return main(["report", str(path), "--out", str(folder / "out"), *options])


def contents(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


@pytest.fixture(scope="module")
def full(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    other = [*made.size_sweep("Card B"), made.peer(card="Card B")]
    wrong = made.without_a_time(made.run("broken"), "fail", "y[3] is 1, not 2")
    assert write_report(folder, [*made.everything(), *other, wrong]) == 0
    return folder / "out"


def test_the_answer_comes_first_and_machines_stand_side_by_side(full):
    text = (full / "report.md").read_text()
    assert re.findall(r"^##+ (.*)", text, re.MULTILINE) == [
        "What matters most", "The other machines", "Against the peers", "Workloads",
        "graph", "stream", "tiles", "Findings", "How it was measured", "Failed and skipped",
    ]  # fmt: skip
    assert text.index("![") < text.index("\n|")
    assert re.search(r"Card A: GPU .* Card B: GPU", text)
    assert "| col | row | 0 | 2²⁴ | 32 | 1 | 16.5 ms |" in text


def test_a_workload_that_offlab_has_never_seen_gets_every_figure(full):
    linked = set(FIGURE.findall((full / "report.md").read_text()))
    assert linked == {file.name for file in (full / "figures").iterdir()}
    names = ("stream-size", "stream-block", "phases", "overview-card-a", "roofline-card-a-gpu")
    assert {f"{name}.{end}" for name in names for end in ("png", "pdf")} <= linked


def test_a_failed_record_is_named_only_as_failed(full):
    before, after = (full / "report.md").read_text().split("## Failed and skipped")
    assert re.findall(r"^\*\*(.*)\*\*.*broken", before, re.MULTILINE) == ["Wrong results."]
    assert before.count("broken") == 1
    assert "broken tuned" in after


def test_the_page_needs_no_other_file(full):
    page = (full / "report.html").read_text()
    sources = re.findall(r'src="([^"]*)"', page)
    embedded = {base64.b64decode(src.removeprefix("data:image/png;base64,")) for src in sources}
    assert embedded == {file.read_bytes() for file in (full / "figures").glob("*.png")}
    links = [link for link in re.findall(r'href="([^"]*)"', page) if not link.endswith(".c")]
    assert links
    assert all(link[0] == "#" and f'id="{link[1:]}"' in page for link in links)


def test_names_stay_text_and_files_stay_in_the_folder(tmp_path):
    name = "../<script>x</script> | *a* $b$ ![c](d)\n# e"
    records = [
        made.run(name, name, card=name, size=size, item=name, build={"flags": name})
        for size in (10, 100, 1000)
    ]
    assert write_report(tmp_path, records, "--title", name) == 0
    page = (tmp_path / "out" / "report.html").read_text()
    assert "<script" not in page
    assert (page.count("<h1"), page.count("<img")) == (1, 2)  # against size, and the phases
    assert f">{html.escape(' '.join(name.split()))}</td>" in page
    assert {file.name for file in tmp_path.iterdir()} == {"my records", "out"}


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.text("\\`*_[]<>|&~$#!()-+=.1:a;é \n", min_size=1, max_size=12))
def test_any_text_renders_as_itself(text):
    blocks = [document.Paragraph(text), document.Table(["h"], [[text]]), document.Heading(2, text)]
    page = webpage.render(document.markdown(blocks), "", Path())
    assert "<details" not in page
    shown = re.findall(r"<(?:p|td|h2)\b[^>]*>([^<]*)</(?:p|td|h2)>", page)
    wanted = " ".join(text.split())
    assert [html.unescape(part) for part in shown] == [wanted] * (3 if wanted else 2)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.text("\\`*_[]<>&!(/)a \n", min_size=1, max_size=14))
def test_code_spans_and_folds_let_no_markup_through(text):
    blocks = list(document.folded(f"a{text}", [document.Paragraph(f"a {text}", has_code=True)]))
    page = webpage.render(document.markdown(blocks), "", Path()).partition("<body>")[2]
    assert set(re.findall(r"</?(\w+)", page)) <= {"details", "summary", "p", "code", "body", "html"}


def test_records_with_only_the_required_fields_are_enough(tmp_path):
    least = ("schema", "workload", "variant", "params", "data", "status", "device", "seconds")
    records = [{key: record[key] for key in least} for record in made.block_sweep()]
    assert write_report(tmp_path, records) == 0
    assert "256 threads" in (tmp_path / "out" / "report.md").read_text()


def test_nothing_passed(tmp_path):
    assert write_report(tmp_path, [made.without_a_time(made.run(), "skipped", "too big")]) == 0
    text = (tmp_path / "out" / "report.md").read_text()
    assert not FIGURE.findall(text)
    assert "too big" in text


def test_no_records_is_an_error(tmp_path):
    assert write_report(tmp_path, []) == 2


def test_someone_elses_report_is_not_overwritten(tmp_path, capsys):
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / "report.md").write_text("my essay")
    assert write_report(tmp_path, [made.run()]) == 2
    assert "report.md" in capsys.readouterr().err
    assert contents(tmp_path / "out") == {Path("report.md"): b"my essay"}


def test_an_output_folder_that_cannot_be_made(tmp_path, capsys):
    (tmp_path / "out").write_text("a file")
    assert write_report(tmp_path, [made.run()]) == 2
    assert "Not a directory" in capsys.readouterr().err


def test_a_full_disk_leaves_the_earlier_report(tmp_path, monkeypatch, capsys):
    assert write_report(tmp_path, [made.run()]) == 0
    earlier = contents(tmp_path / "out")

    def save_half(figure, stem):
        stem.write_text("half")
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(style, "save", save_half)
    assert write_report(tmp_path, made.block_sweep()) == 2
    assert "No space left" in capsys.readouterr().err
    assert contents(tmp_path / "out") == earlier


def test_a_new_report_removes_only_its_own_stale_figures(tmp_path):
    assert write_report(tmp_path, made.block_sweep()) == 0
    figures = tmp_path / "out" / "figures"
    (figures / "drawing.png").write_text("mine")
    assert write_report(tmp_path, [made.run()]) == 0
    assert {file.stem for file in figures.iterdir()} == {"drawing", "phases"}


@pytest.fixture
def figures_script(tmp_path):
    """Runs a copy of analysis/figures.py on a few made-up records, and gives its exit status."""
    for name in ("gprof", "h200", "epyc", "pieces", "compilers"):
        made.write(tmp_path / "analysis/records" / name / "r.jsonl", [made.run(on="host")])
    made.write(tmp_path / "analysis/records/h100/r.jsonl", [made.peer()])
    root = Path(__file__).parents[2]
    shutil.copytree(root / "analysis/records/cuda", tmp_path / "analysis/records/cuda")
    (tmp_path / "docs/results").mkdir(parents=True)
    shutil.copy(root / "docs/results/cuda.md", tmp_path / "docs/results")
    script = shutil.copy(root / "analysis/figures.py", tmp_path / "analysis")
    return lambda **variables: subprocess.call([sys.executable, script], env=os.environ | variables)


def test_the_figures_script_gives_the_same_bytes_each_time(tmp_path, figures_script):
    (tmp_path / "README.md").write_text(README)
    assert figures_script() == 0
    first = contents(tmp_path)
    assert figures_script(PYTHONHASHSEED="7", TZ="UTC-9") == 0
    assert contents(tmp_path) == first
    readme = first[Path("README.md")].decode()
    assert readme.startswith("# Mine\n<!-- peers -->\n\n|")
    assert readme.endswith("| 1.25× |\n\n" + README[-25:])


def test_the_figures_script_leaves_a_page_without_its_marks(tmp_path, figures_script):
    (tmp_path / "README.md").write_text("<!-- peers -->\nprecious")
    assert figures_script() == 1
    assert (tmp_path / "README.md").read_text().endswith("precious")


def test_real_records_agree_with_their_report(tmp_path, capsys):
    asked = ("--variant", "all", "--size", "1000,4000", "--repeats", 3)
    records = [json.loads(run.text) for run in program.find("host").call("run", "saxpy", *asked)]
    assert write_report(tmp_path, records) == 0
    assert "No GPU was used" in " ".join(capsys.readouterr().out.split())
    text = (tmp_path / "out" / "report.md").read_text()
    for record in records:
        if record["params"]["size"] == 4000:
            assert with_prefix(record["rate"], record["rate_unit"]) in text
            assert record["variant"] == "reference" or record["about"]["idea"] in text


def memory_of_tree(pid):
    """Of a process and its descendants, with each page that they share counted once (PSS)."""
    try:
        own = re.search(r"^Pss: +(\d+) kB", Path(f"/proc/{pid}/smaps_rollup").read_text(), re.M)
        children = [
            int(status.parent.name)
            for status in Path("/proc").glob("[0-9]*/status")
            if f"\nPPid:\t{pid}\n" in text_if_alive(status)
        ]
    except (FileNotFoundError, ProcessLookupError):
        return 0
    return (1024 * int(own[1]) if own else 0) + sum(map(memory_of_tree, children))


def text_if_alive(path):
    with suppress(OSError):
        return path.read_text(errors="replace")
    return ""


def peak_memory(command, output):
    peak = 0
    with output.open("w") as file, subprocess.Popen(command, stdout=file) as process:
        while process.poll() is None:
            peak = max(peak, memory_of_tree(process.pid))
            time.sleep(0.1)
    assert process.returncode == 0
    return peak


def test_the_memory_that_is_measured_includes_child_processes(tmp_path):
    forking = "import os, time; os.wait() if os.fork() else (b'x' * 10**8, time.sleep(2))"
    assert peak_memory([sys.executable, "-c", forking], tmp_path / "printed") > 1e8


def test_a_hundred_thousand_records_fit_in_a_gigabyte(tmp_path):
    path = made.write_many(tmp_path / "many.jsonl", 100_000)
    on_many_cores = (
        "import os, sys; os.sched_getaffinity = lambda _: range(64);"
        "from offlab.cli import main; sys.exit(main(sys.argv[1:]))"
    )
    command = [sys.executable, "-c", on_many_cores, "report", path, "--out", tmp_path / "out"]
    peak = peak_memory(command, tmp_path / "printed")
    path.unlink()
    assert "100,000 passed" in (tmp_path / "printed").read_text()
    assert 1e8 < peak < 1e9
    assert (tmp_path / "out" / "report.html").stat().st_size < 2e6
