"""offlab run and status on this machine, with the real host program."""

import os
import re
import subprocess
import sys
from collections import Counter

import pytest

from offlab import records
from offlab.report import results
from offlab.run.studies import plan, shipped, target
from offlab.run.studies.points import Point, points_of
from study_helpers import (
    fake_gpu,
    no_gpu,
    offlab,
    sizes_in,
    stalling,
    stand_in,
    status_of,
    wait_until,
    write_study,
)

SIZES = [100, 200, 300, 400, 500]


@pytest.fixture(autouse=True)
def build(tmp_path, monkeypatch):
    """A build folder whose machine has no GPU, whatever the real one has."""
    folder = tmp_path / "build"
    stand_in(folder)
    no_gpu(folder)
    monkeypatch.setenv("OFFBENCH_BUILD", str(folder))
    return folder


@pytest.fixture
def out(tmp_path):
    return tmp_path / "my results"


def test_several_studies_are_labelled_and_not_measured_twice(tmp_path, out):
    first = write_study(tmp_path, {"size": SIZES[:2], "alpha": [0.1, -3]}, name="it's $mine")
    second = write_study(tmp_path, {"workload": "crunch", "variant": "all", "size": 20})
    for _ in range(2):
        assert offlab("run", first, second, "--out", out) == 0
    for name in ("it's $mine", "tiny"):
        assert [record.study for record in records.read([out / name])] == [name] * 4


def test_a_longer_study_measures_only_what_is_new(tmp_path, out):
    for sizes in (SIZES[1:3], SIZES):
        assert offlab("run", write_study(tmp_path, {"size": sizes}), "--out", out) == 0
    assert sizes_in(out) == SIZES


def test_a_kill_loses_only_the_point_in_progress(tmp_path, build, out, capsys):
    study, flag = write_study(tmp_path, {"size": SIZES}), tmp_path / "stall"
    stalling(build, flag)
    flag.touch()
    with subprocess.Popen([sys.executable, "-m", "offlab", "run", study, "--out", out]) as running:
        try:
            wait_until(lambda: out.exists() and sizes_in(out) == SIZES[:3])
            assert status_of(capsys, out) == {"points": 5, "done": 3, "running": 2}
            assert offlab("run", study, "--out", out) == 2
        finally:
            running.kill()
            running.wait()
            flag.unlink()
    assert status_of(capsys, out) == {"points": 5, "done": 3, "missing": 2}
    assert offlab("status", "tiny", "--out", out, "--missing") == 0
    assert "host saxpy variant=tuned size=400" in capsys.readouterr().out
    assert offlab("run", study, "--out", out) == 0
    assert sizes_in(out) == SIZES


def test_a_record_that_was_cut_off_is_measured_again(tmp_path, out):
    study = write_study(tmp_path, {"size": SIZES})
    offlab("run", study, "--out", out)
    (file,) = out.glob("tiny/*.jsonl")
    os.truncate(file, file.stat().st_size - 50)
    assert offlab("run", study, "--out", out) == 0
    assert sizes_in(out) == SIZES


def test_gpu_sweeps_are_not_run_without_a_gpu(tmp_path, out, capsys):
    study = write_study(tmp_path, {"on": "gpu", "size": [100, 200]}, {"size": 300})
    assert offlab("run", study, "--out", out) == 0
    assert "no driver" in capsys.readouterr().out
    assert sizes_in(out) == [300]
    assert offlab("run", study, "--out", out, "--program", "offload") == 3
    assert offlab("run", write_study(tmp_path, {"on": "gpu"}), "--out", out) == 3


def test_two_machines_with_one_model_of_cpu_do_not_share_records(tmp_path, build, out):
    study = write_study(tmp_path, {"variant": ["reference", "tuned"], "size": 100})
    for card in ("Card A", "Card B", "Card A"):
        fake_gpu(build, card)
        assert offlab("run", study, "--out", out) == 0
    found = [(r.machine[-6:], r.device.kind) for r in records.read([out])]
    assert sorted(found) == [(c, k) for c in ("Card A", "Card B") for k in ("gpu", "host")]


def test_the_host_part_alone_counts_towards_the_whole(tmp_path, build, out):
    study = write_study(tmp_path, {"on": ["gpu", "host"], "size": 100})
    fake_gpu(build)
    for choice, kinds in (("host", ["host"]), ("auto", ["host", "gpu"])):
        assert offlab("run", study, "--out", out, "--program", choice) == 0
        assert [record.device.kind for record in records.read([out])] == kinds


def test_values_that_offbench_settles_are_not_measured_again(tmp_path, build, out):
    stand_in(build, before='[ "$1" != run ] || set -- "$@" --max-seconds 1e-9')
    study = write_study(tmp_path, {"workload": "crunch", "size": [1e7, "max"]})  # 800 TB
    for _ in range(2):
        assert offlab("run", study, "--out", out) == 0
        in_panels, largest = records.read([out])
        assert in_panels.params["panel-rows"] > 0
        assert 0 < largest.size < 1e7


def test_a_skipped_point_is_tried_again_only_on_request(tmp_path, out, capsys):
    study = write_study(tmp_path, {"size": "1e15"})
    for flags, count in (([], 1), ([], 1), (["--retry-skipped"], 2)):
        assert offlab("run", study, "--out", out, *flags) == 0
        assert len(sizes_in(out)) == count
    assert status_of(capsys, out) == {"points": 1, "skipped": 1}


def test_a_wrong_result_gives_status_1_and_is_measured_again(tmp_path, build, out, capsys):
    study = write_study(tmp_path, {"size": 100})
    stand_in(build, through="""sed 's/"status":"pass"/"status":"fail"/'""")
    assert offlab("run", study, "--out", out) == 1
    assert status_of(capsys, out) == {"points": 1, "failed": 1}
    stand_in(build)
    assert offlab("run", study, "--out", out) == 0
    assert status_of(capsys, out) == {"points": 1, "done": 1}


def test_a_crash_costs_only_its_own_point(tmp_path, build, out, capsys):
    stand_in(build, before="[[ $* != run*200* ]] || kill -KILL $$")
    assert offlab("run", write_study(tmp_path, {"size": SIZES}), "--out", out) == 3
    assert "size=200" in capsys.readouterr().err
    assert sizes_in(out) == [100, 300, 400, 500]


def test_ceilings_are_kept_whole_or_not_at_all(tmp_path, build, out):
    study = write_study(tmp_path, {"workload": "ceilings"})
    two = '[ "$1" != ceilings ] || { set -- run saxpy --size 1,2 --repeats 1 "${@:2}"; cut=$CUT; }'
    rename = """sed 's/"workload":"saxpy"/"workload":"ceilings"/'; exit ${cut:-0}"""
    for ending, status, sizes in ((9, 3, []), (0, 0, [1, 2]), (0, 0, [1, 2])):
        stand_in(build, f"CUT={ending}; {two}", rename)
        assert offlab("run", study, "--out", out) == status
        assert sizes_in(out) == sizes


def test_one_wrong_ceiling_fails_them_all(tmp_path, build, out, capsys):
    two = '[ "$1" != ceilings ] || set -- run saxpy --size 1,2 --repeats 1 "${@:2}"'
    early_failure = '1s/"pass"/"fail"/; 1s/"date":"2/"date":"1/'
    stand_in(build, two, f"""sed 's/"workload":"saxpy"/"workload":"ceilings"/; {early_failure}'""")
    assert offlab("run", write_study(tmp_path, {"workload": "ceilings"}), "--out", out) == 1
    assert status_of(capsys, out) == {"points": 1, "failed": 1}


def test_offbench_answers_each_point_of_the_shipped_studies_once(build, out):
    measure_nothing = """[ "$1" != ceilings ] || exit 0; [ "$1" != run ] || set -- "$@" --dry-run"""
    stand_in(build, measure_nothing)
    fake_gpu(build, before=measure_nothing)
    here = target.local("auto")
    offlab("run", *shipped.names("studies"), "--out", out)
    for each in plan.make_all(shipped.names("studies"), here):
        wanted = [point for point in points_of(each.batches) if point.workload != "ceilings"]
        found = records.read([out / each.study] if each.batches else [])  # these have no MPI
        assert Counter(map(Point.of_record, found)) == Counter(wanted)


def rebuilt(build, field, prefix):
    stand_in(build, through=f"""sed 's/"{field}":"/&{prefix}/'""")


def test_a_changed_program_measures_again_and_the_earlier_records_stay(build, tmp_path, out):
    command = ("run", write_study(tmp_path, {"size": SIZES[:2]}), "--out", out)
    # Built again unchanged, at another commit, with an edit, and with that edit undone.
    steps = [("", "", 2), ("", "", 2), ("commit", "x", 2), ("digest", "x", 4), ("", "", 6)]
    for field, prefix, total in steps:
        rebuilt(build, field, prefix)
        assert offlab(*command) == 0
        assert len(stored := records.read([out])) == total
    assert [point.record for point in results.load([out]).points] == stored[-2:]


def test_records_that_name_no_program_stay_but_are_not_taken_for_this_ones(build, tmp_path, out):
    command = ("run", write_study(tmp_path, {"size": 100}), "--out", out)
    stand_in(build, through="""sed 's/"digest":"[^"]*",//'""")
    assert offlab(*command) == offlab(*command) == 0
    stand_in(build)
    assert offlab(*command) == offlab(*command) == 0
    assert [bool(record.build.digest) for record in records.read([out])] == [False, True]


def test_status_does_not_count_what_an_earlier_program_measured(build, tmp_path, out, capsys):
    command = ("run", write_study(tmp_path, {"size": SIZES[:2]}), "--out", out)
    assert offlab(*command) == 0
    stand_in(build, "[[ $1 != run ]] || exit 9", """sed 's/"digest":"/&x/'""")
    assert offlab(*command) == 3
    assert status_of(capsys, out) == {"points": 2, "missing": 2}


def test_a_run_on_loaded_data_does_not_stand_for_a_point_of_the_study(build, tmp_path, out):
    command = ("run", write_study(tmp_path, {"size": 100}), "--out", out)
    stand_in(build, through="""sed 's/"loaded":null/"loaded":"0123"/'""")
    offlab(*command)
    stand_in(build)
    assert offlab(*command) == 0
    assert [record.loaded for record in records.read([out])] == ["0123", None]


def test_points_kept_from_a_like_node_are_pointed_out(build, tmp_path, out, capsys):
    command = ("run", write_study(tmp_path, {"size": 100}), "--out", out)
    stand_in(build, through="""sed 's/"host":{"name":"[^"]*"/"host":{"name":"node7"/'""")
    assert offlab(*command) == offlab(*command) == 0
    assert "node7" not in capsys.readouterr().out
    stand_in(build)
    assert offlab(*command) == 0
    assert "node7" in capsys.readouterr().out


def test_following_the_advice_of_compare_decides(build, tmp_path, capsys):
    """The times are made up: about 1 ms for A, and 1.3 ms for B."""
    study = write_study(tmp_path, {"size": SIZES[:2]}, {"size": "1e15"})

    def compared(*options):
        for side, digits in (("a", "100"), ("b", "130")):
            times = r's/"seconds":[^,]*,"samples":\[[^]]*\]/"seconds":T,"samples":[T]/'
            stand_in(build, through=f"sed '/\"pass\"/{times}'".replace("T", f"0.00{digits}'$$'"))
            assert offlab("run", study, "--out", tmp_path / side, *options) == 0
        capsys.readouterr()
        assert offlab("compare", tmp_path / "a", tmp_path / "b") == 0
        return " ".join(capsys.readouterr().out.split())

    first = compared()
    assert "2 cannot tell" in first
    assert "0 faster, 2 slower" in compared(*re.search(r"--runs \d+", first)[0].split())
    assert sizes_in(tmp_path / "b") == [100] * 5 + [200] * 5 + [10**15]
    assert [r.size for r in records.read([tmp_path / "b"])][-4:] == SIZES[:2] * 2


def test_a_point_that_fails_is_not_repeated_for_more_runs(tmp_path, build, out):
    stand_in(build, through="""sed '/"size":100,/s/"status":"pass"/"status":"fail"/'""")
    study = write_study(tmp_path, {"size": SIZES[:2]})
    assert offlab("run", study, "--out", out, "--runs", 3) == 1
    assert sizes_in(out) == [100, 200, 200, 200]


def test_leaving_with_status_0_costs_only_that_point(tmp_path, build, out, capsys):
    stand_in(build, before="[[ $* != run*200* ]] || exit 0")
    assert offlab("run", write_study(tmp_path, {"size": SIZES[:3]}), "--out", out) == 3
    assert "size=200" in capsys.readouterr().err
    assert sizes_in(out) == [100, 300]


def test_a_dry_run_lists_the_points_and_writes_nothing(tmp_path, out, capsys):
    assert offlab("run", write_study(tmp_path, {"size": SIZES}), "--out", out, "--dry-run") == 0
    said = capsys.readouterr().out
    assert all(f"host saxpy variant=tuned size={size}\n" in said for size in SIZES)
    assert not out.exists()


def test_a_slip_in_the_last_study_stops_the_first(tmp_path, out):
    good, bad = write_study(tmp_path, {"size": 9}), write_study(tmp_path, {"sise": 9}, name="bad")
    assert offlab("run", good, bad, "--out", out) == 2
    assert not out.exists()


def test_an_output_that_cannot_be_written_is_an_error(tmp_path, out, capsys):
    out.write_text("a file")
    assert offlab("run", write_study(tmp_path, {"size": 9}), "--out", out) == 2
    assert str(out) in capsys.readouterr().err


def test_status_says_when_there_is_nothing_to_show(out, capsys):
    assert offlab("status", "heat", "--out", out) == 2
    assert "'heat'" in capsys.readouterr().err
