"""The ranking of users' variants, from made-up records and from a study of real files."""

import json

import report_records as made
from offlab import program, records
from offlab.report import health, ladders, ranking, results
from offlab.report.document import Table
from study_helpers import offlab, status_of, write_study


def handed_in(name, **fields):
    return made.run(variant=name, from_file=True, **fields)


def loaded(found):
    return results.of_folders([[records.parse(json.dumps(each)) for each in found]])


def places(found):
    (table,) = (each for each in ranking.ranking_section(found) if isinstance(each, Table))
    return [tuple(row[:2]) for row in table.rows]


def test_files_share_a_rank_where_the_noise_cannot_tell_them_apart():
    slowness = {"dee": 4, "ada": 2, "bob": 2.04, "cy": 0.5}
    found = [made.run(), *(handed_in(name, slowness=each) for name, each in slowness.items())]
    wanted = [("1", "cy"), ("built in", "tuned"), ("=2", "ada"), ("=2", "bob"), ("4", "dee")]
    assert places(loaded(found)) == wanted


def test_a_file_has_its_best_block_and_the_largest_size_that_most_ran():
    found = [handed_in("ada", block=32, slowness=9), handed_in("ada"), handed_in("bob", slowness=2)]
    found += [handed_in("ada", size=99, slowness=9), handed_in("bob", size=99)]
    assert places(loaded([*found, handed_in("bob", size=2**26)])) == [("1", "ada"), ("2", "bob")]


def test_a_file_that_is_wrong_at_any_size_has_no_rank_and_does_not_blame_the_card():
    wrong = made.without_a_time(handed_in("ada", size=7), "fail")
    hung = made.without_a_time(handed_in("cy"), "skipped", made.HUNG)
    found = loaded([made.run(), handed_in("ada"), wrong, hung, handed_in("bob", slowness=3)])
    assert places(found) == [("built in", "tuned"), ("1", "bob"), ("failed", "ada"), ("hung", "cy")]
    (shown,) = ladders.leading(found).values()
    assert [point.variant for point in shown[0].points] == ["tuned"]
    assert health.verdict(found, shown, health.NO_REFERENCE)[0].startswith("Every built-in")


def test_a_file_that_was_mended_is_ranked():
    wrong = made.named(made.without_a_time(handed_in("ada"), "fail"), digest="old")
    assert places(loaded([wrong, made.named(handed_in("ada"), second=1)])) == [("1", "ada")]


def test_a_study_of_a_class_measures_again_only_what_was_edited(tmp_path, capsys, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    starter = program.run_tool([program.find("host").path, "starter", "saxpy"]).stdout
    for name, text in {"ada": starter, "bob": starter, "cy": "no C at all"}.items():
        (tmp_path / name).mkdir()
        (tmp_path / name / "mine.c").write_text(text)
    study = write_study(tmp_path, {"variant": ["naive", "*/mine.c"], "size": 99})
    out = tmp_path / "out"
    command = ("run", study, "--program", "host", "--out", out)
    assert offlab(*command) == 1
    (tmp_path / "cy/mine.c").write_text(starter)
    (tmp_path / "bob/mine.c").write_text(f"// edited\n{starter}")
    assert offlab(*command) == 0
    ran = [record.variant for record in records.read([out])]
    assert ran == ["naive", "ada/mine", "bob/mine", "cy/mine", "bob/mine", "cy/mine"]
    assert status_of(capsys, out) == {"points": 4, "done": 4}
    assert offlab("report", out, "--out", tmp_path / "report") == 0
    assert len(places(results.load([out]))) == 4

    arguments = ("--site", "generic", "--program", "host", "--dry-run", "--out", tmp_path / "jobs")
    assert offlab("submit", study, *arguments) == 0
    (script,) = (tmp_path / "jobs").rglob("*.sbatch")
    assert "mine.c" not in script.read_text()
    assert len(list(script.parent.glob("*.so"))) == 2  # two of the three files are the same
