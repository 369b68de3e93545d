"""Studies over ranks, their jobs, and what reports make of ranks and pipelines."""

import os

import pytest

from made_up_records import run, write
from offlab import program, records
from offlab.model import scaling
from offlab.records.comparison import compare
from offlab.report import results
from offlab.report.pieces_section import overlap, pieces_section
from offlab.run.clusters.schedulers import with_gpus
from study_helpers import fake_gpu, offlab, stand_in, status_of, write_study


@pytest.fixture
def mpi_library():
    found = program.find("host")
    if not found.has_mpi:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("run `make mpi`")
    return found.mpi_library


def over_ranks(ranks, size, seconds, devices=None):
    traffic = {"seconds": 1e-4, "exposed_seconds": 0, "exchanges": 8, "bytes": 1e6 * ranks}
    return run(
        "heat", params={"size": size}, items=size**2, seconds=seconds, ranks=ranks,
        mpi={"nodes": 1, "devices": devices or ranks}, communication=traffic if ranks > 1 else {},
    )  # fmt: skip


def test_a_study_sweeps_ranks_and_does_not_repeat_itself(mpi_library, tmp_path, capsys):
    sweep = {"workload": "heat", "size": 40, "variant": ["reference", "naive"], "ranks": [1, 2]}
    study = write_study(tmp_path, sweep, {"workload": "heat", "size": 40, "variant": "naive"})
    for _ in range(2):
        assert offlab("run", study, "--program", "host", "--out", tmp_path) == 0
    found = sorted((r.variant, r.ranks or 0) for r in records.read([tmp_path]))
    assert found == [("naive", 0), ("naive", 1), ("naive", 2), ("reference", 0)]
    assert status_of(capsys, tmp_path) == {"points": 4, "done": 4}


def test_without_mpi_the_rest_of_a_study_runs(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("OFFBENCH_MPI", str(tmp_path / "none.so"))
    study = write_study(tmp_path, {"size": 40, "ranks": [2, 4]}, {"size": 40})
    assert offlab("run", study, "--program", "host", "--out", tmp_path) == 0
    assert [record.ranks for record in records.read([tmp_path])] == [None]
    assert "make mpi" in capsys.readouterr().out


@pytest.mark.parametrize("ranks", [0, 1.5, "2", True, []])
def test_ranks_are_whole_numbers(ranks, tmp_path, capsys):
    study = write_study(tmp_path, {"ranks": ranks})
    assert offlab("run", study, "--program", "host", "--out", tmp_path) == 2
    assert "sweep 1: ranks: " in capsys.readouterr().err


@pytest.mark.parametrize(
    ("line", "wanted"),
    [
        ("--gres=gpu:1", "--gres=gpu:4"),
        ("--gres=gpu", "--gres=gpu:4"),
        ("--gres=gpu:a100:1", "--gres=gpu:a100:4"),
        ("--gres=gpu:2080ti:1", "--gres=gpu:2080ti:4"),
        ("--gres=scratch:1,gpu:h100", "--gres=scratch:1,gpu:h100:4"),
        ("--gpus=1", "--gpus-per-node=4"),
        ("-G a100:1", "--gpus-per-node=a100:4"),
        ("--gpus-per-node=1", "--gpus-per-node=4"),
        ("--partition=gpu", "--partition=gpu"),
    ],
)
def test_a_request_for_one_gpu_becomes_one_for_several(line, wanted):
    assert with_gpus([line], 4) == [wanted]


def test_submit_writes_a_job_for_each_number_of_ranks(mpi_library, tmp_path, monkeypatch):
    stand_in(tmp_path)
    fake_gpu(tmp_path)
    monkeypatch.setenv("OFFBENCH_BUILD", str(tmp_path))
    monkeypatch.setenv("OFFBENCH_MPI", str(mpi_library))
    site = tmp_path / "four.toml"
    site.write_text('format = 1\n[gpu]\nrequest = ["--gres=gpu:1"]\ndevices_per_node = 4\n')
    study = write_study(tmp_path, {"workload": "heat", "ranks": [2, 6]})
    assert offlab("submit", study, "--site", site, "--out", tmp_path, "--dry-run") == 0
    for ranks, nodes, cards in ((2, 1, 2), (6, 2, 3)):
        lines = next(tmp_path.rglob(f"gpu-{ranks}-ranks.sbatch")).read_text().splitlines()
        asked = [f"--gres=gpu:{cards}", f"--nodes={nodes}", f"--ntasks={ranks}"]
        assert {f"#SBATCH {option}" for option in asked} <= set(lines)


def test_strong_and_weak_series_are_found_and_the_model_is_labelled(tmp_path):
    made = [over_ranks(1, 2000, 0.4), over_ranks(2, 2000, 0.25), over_ranks(4, 2000, 0.125, 1)]
    made += [over_ranks(1, 1000, 0.1), over_ranks(2, 1414, 0.11), run("heat", seconds=9)]
    write(tmp_path / "r.jsonl", made)
    found = results.load([tmp_path])
    assert [point.seconds for point in found.points] == [9]
    strong, weak = scaling.series(found.in_pieces)
    assert [strong.efficiency(p) for p in strong.points] == pytest.approx([1, 0.8, 0.8])
    assert [weak.efficiency(p) for p in weak.points] == pytest.approx([1, 0.909, 0.8], rel=1e-3)
    assert list(map(scaling.shares_device, strong.points)) == [False, False, True]
    assert strong.model()[64] == pytest.approx(0.4 / (0.4 / 64 + 8 * 50e-6 + 2e6 / 10e9))
    assert offlab("report", tmp_path, "--out", tmp_path / "report") == 0
    assert "a model, not a measurement" in (tmp_path / "report/report.md").read_text()


def test_one_rank_is_set_beside_the_same_run_without_mpi(tmp_path):
    plain = run("heat", params={"size": 2000}, seconds=0.32)
    write(tmp_path / "r.jsonl", [over_ranks(1, 2000, 0.4), over_ranks(2, 2000, 0.25), plain])
    *_, table = pieces_section(results.load([tmp_path]))
    column = table.header.index("÷ without MPI")
    assert [row[column] for row in table.rows] == ["1.25×", "–"]


def test_compare_keeps_numbers_of_ranks_apart(tmp_path):
    write(tmp_path / "a", [over_ranks(1, 2000, 0.4), over_ranks(2, 2000, 0.2)])
    write(tmp_path / "b", [over_ranks(2, 2000, 0.4), over_ranks(1, 2000, 0.4)])
    sides = (records.read([tmp_path / name]) for name in "ab")
    assert [each.change.speed for each in compare(*sides)] == [1, 0.5]


def test_a_pipeline_is_set_against_the_same_copies_in_turn(tmp_path):
    phases = {"upload": 0.04, "compute": 0.001, "download": 0.039}
    spans = {stage: [[0, 0.02], [0.02, 0.04]] for stage in phases}
    made = [
        run(data="pipelined", total_seconds=0.06, pipeline={"pieces": 2, **spans}),
        run(data="copy", total_seconds=0.08, phases=phases),
        run(total_seconds=0.5, phases=phases),
    ]
    write(tmp_path / "r.jsonl", made)
    found = results.load([tmp_path])
    assert [point.record.data for point in found.points] == ["copy", "resident"]
    assert overlap(found).table.rows[0][-1] == "0.750×"
    assert offlab("report", tmp_path, "--out", tmp_path / "report") == 0
    assert list((tmp_path / "report").rglob("pipelines.png"))
