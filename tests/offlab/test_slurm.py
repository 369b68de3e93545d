"""offlab submit, offlab status and the plain scripts, against a real slurmctld and slurmd."""

import csv
import os
import re
import shutil
import subprocess
from contextlib import ExitStack

import pytest

from loopback_slurm import CannotStartError, is_slurm_setting, running_cluster
from offlab import program, records
from offlab.cli import main
from offlab.cpu_profilers.gprof import flat_profile
from offlab.run.studies.shipped import JOBS
from study_helpers import (
    fake_gpu,
    no_gpu,
    offlab,
    sizes_in,
    stalling,
    stand_in,
    status_of,
    wait_until,
    write_script,
    write_study,
)

SITE = 'format = 1\n[gpu]\nrequest = ["--gres=gpu:1"]\n[host]\nrequest = ["--time=5"]\n'


@pytest.fixture(scope="module")
def started():
    with ExitStack() as stack:
        try:
            cluster = stack.enter_context(running_cluster())
        except CannotStartError as error:
            give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
            give_up(f"Slurm cannot start here: {error}")
        yield cluster


@pytest.fixture
def slurm(started, tmp_path, monkeypatch):
    for name in list(filter(is_slurm_setting, os.environ)):
        monkeypatch.delenv(name)
    monkeypatch.setenv("SLURM_CONF", str(started.conf))
    # The dummy GPU is idle, whatever this machine's real one is doing.
    write_script(tmp_path / "bin" / "nvidia-smi", "")
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}:{os.environ['PATH']}")
    yield started
    started.cancel_all()


@pytest.fixture
def build(tmp_path, monkeypatch):
    folder = tmp_path / "my build"
    stand_in(folder)
    no_gpu(folder)
    monkeypatch.setenv("OFFBENCH_BUILD", str(folder))
    return folder


@pytest.fixture
def out(tmp_path):
    return tmp_path / "it's my $HOME; #100%j"


@pytest.fixture
def submit(slurm, build, out, tmp_path):
    (tmp_path / "here.toml").write_text(SITE)

    def submit_study(study, *more):
        assert offlab("submit", study, "--site", tmp_path / "here.toml", "--out", out, *more) == 0

    return submit_study


def test_an_array_measures_each_point_once_into_files_of_its_own(
    slurm, build, out, tmp_path, capsys
):
    fake_gpu(build)
    sweeps = (
        {"on": "gpu", "size": [100, 200]},
        {"on": "gpu", "size": 9},
        {"on": "host", "size": 8},
    )
    study = write_study(tmp_path, *sweeps, name='a "b" `c`')
    for _ in range(2):
        assert offlab("submit", study, "--site", "generic", "--out", out) == 0
    wait_until(slurm.is_empty)
    assert status_of(capsys, out) == {"points": 4, "done": 4}
    assert sorted(map(sizes_in, out.rglob("*.jsonl"))) == [[8], [9], [100, 200]]
    labels = {(record.study, record.machine) for record in records.read([out])}
    assert labels == {('a "b" `c`', "generic")}


def test_a_job_takes_a_users_workload_along_compiled(slurm, submit, out, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    shutil.copy(JOBS.resolve().parent / "docs/example/smooth.c", tmp_path / "it's mine.c")
    submit(write_study(tmp_path, {"workload": "it's mine.c", "on": "host", "size": 9}))
    shutil.rmtree(tmp_path / "cache")
    (tmp_path / "it's mine.c").unlink()
    wait_until(slurm.is_empty)
    [record] = records.passed(records.read([out]))
    assert (record.workload, record.build.source) == ("smooth", "it's mine.c")


def test_after_a_rebuild_a_study_is_submitted_again_but_only_once(
    slurm, submit, build, out, tmp_path, capsys
):
    study = write_study(tmp_path, {"on": "host", "size": 100})
    for digest in ("old", "new"):
        stand_in(build, through=f"""sed -u 's/"digest":"[^"]*"/"digest":"{digest}"/'""")
        submit(study)
        submit(study)
        wait_until(slurm.is_empty)
        assert status_of(capsys, out) == {"points": 1, "done": 1}
    assert [record.build.digest for record in records.read([out])] == ["old", "new"]


def test_a_cancelled_task_is_missing_and_only_it_runs_again(
    slurm, submit, build, out, tmp_path, capsys
):
    flag = tmp_path / "stall"
    flag.touch()
    stalling(build, flag)
    study = write_study(
        tmp_path, {"on": "host", "size": 100}, {"on": "host", "size": "200:500:100"}
    )
    submit(study)
    wait_until(lambda: sizes_in(out) == [100, 200, 300])
    assert status_of(capsys, out) == {"points": 5, "done": 3, "running": 2}
    submit(study)
    assert len(list(out.rglob("*.sbatch"))) == 1

    slurm.cancel_all()
    flag.unlink()
    assert status_of(capsys, out) == {"points": 5, "done": 3, "missing": 2}
    submit(study)
    wait_until(slurm.is_empty)
    assert sizes_in(out / "tiny" / "here" / "2") == [400, 500]
    assert status_of(capsys, out) == {"points": 5, "done": 5}


def test_a_dry_run_submitted_by_hand_and_cancelled_while_pending(
    slurm, submit, out, tmp_path, capsys
):
    submit(write_study(tmp_path, {"on": "host", "size": [100, 200]}), "--dry-run")
    assert slurm.is_empty()
    (script,) = out.rglob("host.sbatch")
    subprocess.run(["sbatch", "--hold", script.name], cwd=script.parent, check=True)
    assert status_of(capsys, out) == {"points": 2, "queued": 2}
    slurm.cancel_all()
    assert status_of(capsys, out) == {"points": 2, "missing": 2}


def test_a_job_that_was_given_another_name_is_found_by_its_script(
    slurm, submit, out, tmp_path, capsys
):
    submit(write_study(tmp_path, {"on": "host", "size": 100}), "--dry-run")
    (script,) = out.rglob("host.sbatch")
    subprocess.run(["sbatch", "--hold", "-J", "my job", script.name], cwd=script.parent, check=True)
    assert status_of(capsys, out) == {"points": 1, "queued": 1}


def test_the_shells_settings_neither_change_the_job_nor_hide_it(
    slurm, submit, build, out, tmp_path, monkeypatch
):
    shell = {
        "SBATCH_JOB_NAME": "mine", "SBATCH_ARRAY_INX": "5-9", "SBATCH_TIMELIMIT": "99",
        "SBATCH_OUTPUT": "/dev/null", "SBATCH_WAIT": "1", "SQUEUE_STATES": "failed",
        "SQUEUE_FORMAT2": "jobid", "USER": "nobody", "LOGNAME": "nobody", "LC_ALL": "de_DE.UTF-8",
    }  # fmt: skip
    for name, value in shell.items():
        monkeypatch.setenv(name, value)
    (tmp_path / "stall").touch()
    stalling(build, tmp_path / "stall")
    study = write_study(tmp_path, {"on": "host", "size": [300, 400]})
    submit(study)
    wait_until(lambda: sizes_in(out) == [300])
    submit(study)
    assert slurm.ask("squeue", "--array", "-h", "--format=%.6j %K %l") == "offlab 0 5:00"
    assert len(list(out.rglob("host-*-0.log"))) == 1


def test_tasks_that_end_without_records_are_missing(slurm, submit, build, out, tmp_path, capsys):
    stand_in(build, before='[ "$1" != run ] || exit 0')
    submit(write_study(tmp_path, {"on": ["gpu", "host"], "size": 100}))
    wait_until(slurm.is_empty)
    assert status_of(capsys, out) == {"points": 2, "missing": 2}


def test_a_refusal_by_slurm_is_passed_on(slurm, build, out, tmp_path, capsys):
    study = write_study(tmp_path, {"on": "host", "size": 100})
    assert offlab("submit", study, "--site", "hamilton", "--out", out) == 3
    assert "invalid partition" in capsys.readouterr().err.lower()
    assert status_of(capsys, out) == {"points": 1, "missing": 1}


@pytest.fixture
def sbatch(slurm, tmp_path, monkeypatch):
    def run_script(name, offbench, *arguments):
        """The job's folder of results, and its log."""
        monkeypatch.setenv("OFFBENCH", str(offbench))
        monkeypatch.delenv("RESULTS", raising=False)
        subprocess.run(["sbatch", JOBS / f"{name}.sbatch", *arguments], cwd=tmp_path, check=True)
        wait_until(slurm.is_empty)
        return tmp_path / "results", max(tmp_path.glob("offbench-*.log")).read_text()

    return run_script


def test_the_plain_gpu_script(sbatch, tmp_path):
    results, _ = sbatch("gpu", stand_in(tmp_path), "saxpy", "--size", "10,20", "--repeats", "1")
    assert sizes_in(results) == [10, 20]


def test_the_plain_gprof_script(sbatch):
    profiled = program.locate("gprof")
    if not (profiled and shutil.which("gprof")):
        pytest.skip("needs gprof, and `make gprof`")
    results, _ = sbatch("gprof", profiled.path, "10000", "12000")
    assert sizes_in(results) == [10000, 12000]
    (folder,) = results.iterdir()
    leaders = [next(iter(flat_profile(raw.read_text())[1])) for raw in folder.glob("*.txt")]
    assert leaders == ["function_c"] * 2
    assert main(["gprof", str(folder), "--out", str(results / "plot")]) == 0
    assert (results / "plot/profile.png").exists()


def test_the_plain_likwid_script_picks_the_cpus_groups(sbatch, tmp_path):
    zen3 = '[ "$1" = -a ] && printf "%s x\\n" MEM1 MEM2 FLOPS_DP L3 || "${@:6}"'
    write_script(tmp_path / "bin" / "likwid-perfctr", zen3)
    results, _ = sbatch("likwid", stand_in(tmp_path / "a b"), "100")
    tables = {path.stem: path.read_text() for path in results.rglob("*.txt")}
    assert set(tables) == {"FLOPS_DP", "MEM1", "MEM2"}
    assert all("reference" in table for table in tables.values())


def test_a_likwid_job_that_would_run_out_of_time_says_so_at_once(sbatch, tmp_path):
    write_script(tmp_path / "bin" / "likwid-perfctr", '[ "$1" = -a ] && echo MEM x')
    results, log = sbatch("likwid", stand_in(tmp_path), "1e6")
    needed, asked = re.search(r"about (\d+) minutes .* has 1[45]\. .* --time=(\d+)", log).groups()
    assert 15 < int(needed) < int(asked)
    assert not list(results.rglob("*.txt"))


def test_the_likwid_job_for_a_million_has_the_time(sbatch, tmp_path):
    """The pilot's runs stand for an hour in all; its check, scaled too, would make it 13."""
    write_script(tmp_path / "bin" / "likwid-perfctr", '[ "$1" = -a ] && echo MEM x || echo "$@"')
    write_script(tmp_path / "slow", '[[ "$*" = *"--repeats 5"* ]] && sleep 2.7 || sleep 2.3')
    (tmp_path / "jobs").symlink_to(JOBS)
    results, _ = sbatch("likwid-million", tmp_path / "slow")
    assert ["--size 1000000" in path.read_text() for path in results.rglob("*.txt")] == [True] * 2


def test_the_plain_likwid_script_says_when_counters_are_denied(sbatch, tmp_path):
    denied = '[ "$1" = -a ] || { echo Cannot get access to MSRs; exit 1; }'
    write_script(tmp_path / "bin" / "likwid-perfctr", denied)
    results, log = sbatch("likwid", stand_in(tmp_path))
    assert "Cannot get access to MSRs" in log
    assert "unavailable" in log
    assert not list(results.rglob("*.txt"))


def test_a_study_over_ranks_runs_under_srun(slurm, out, tmp_path, monkeypatch, capsys):
    if not program.find("emulated").has_mpi:
        pytest.skip("run `make mpi`")
    monkeypatch.setenv("UCX_TLS", "self,sm")
    study = write_study(tmp_path, {"workload": "heat", "steps": 3, "block": 4, "ranks": 2})
    site = tmp_path / "here.toml"
    for mpi, state in (("none", "missing"), ("pmi2", "done")):
        site.write_text(f'format = 1\nmpi = "{mpi}"\n[host]\ndevices_per_node = 2\n')
        assert offlab("submit", study, "--site", site, "--program", "emulated", "--out", out) == 0
        wait_until(slurm.is_empty)
        assert status_of(capsys, out) == {"points": 1, state: 1}
    assert "as a job of one rank" in next(out.glob("*/*/1/*.log")).read_text()
    [record] = records.read([out])
    assert (record.ranks, record.mpi.devices) == (2, 2)


def test_accept_runs_on_each_node_and_names_one_that_cannot(slurm, out, tmp_path, capsys):
    (tmp_path / "here.toml").write_text(SITE)
    node = slurm.ask("sinfo", "--noheader", "--format=%N")
    arguments = ("--site", tmp_path / "here.toml", "--nodes", f"{node},absent[1-2]", "--out", out)
    study = write_study(tmp_path, {"block": 4})
    assert offlab("accept", "--study", study, "--program", "emulated", *arguments) == 3
    wait_until(slurm.is_empty)
    assert offlab("fleet", out, "--out", tmp_path) == 1
    said = capsys.readouterr().out
    cards = list(csv.DictReader((tmp_path / "fleet.csv").read_text().splitlines()))
    assert sum(card["verdict"] != "missing" for card in cards) == 4
    assert "absent1: 0 of 1 card left records" in said
    assert "absent2: 0 of 1 card left records" in said
