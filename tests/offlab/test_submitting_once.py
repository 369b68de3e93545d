"""A job is never queued twice, and gets what its profile asks for. Slurm's clients are mocks."""

import fcntl
import json
import os
import shutil
import subprocess
import sys

import pytest

from loopback_slurm import is_slurm_setting
from offlab.run.clusters import schedulers
from study_helpers import fake_gpu, offlab, sizes_in, stand_in, status_of, write_script, write_study

# Each array waits for ever in a file, as one task. Like Slurm, it reads the script, then the
# variables, then the command line, and the last one counts.
MOCK = """
import json, os, shlex, sys
from pathlib import Path

def settled(words):
    words = "\\n".join(words).replace("-M\\n", "-M").replace("-M", "--clusters=").split("\\n")
    return dict(word[2:].partition("=")[::2] for word in words if word.startswith("--"))

def from_variables(**names):
    return {option: os.environ[name] for name, option in names.items() if name in os.environ}

queue = Path(os.environ["MOCK_QUEUE"])
home = {"clusters": os.environ.get("SLURM_CONF", "home")}
if sys.argv[1] == "sbatch":
    lines = Path(sys.argv[-1]).read_text().splitlines()
    words = [word for line in lines if line[:7] == "#SBATCH" for word in shlex.split(line[7:])]
    job = home | settled(words) | from_variables(
        SBATCH_CLUSTERS="clusters", SLURM_CLUSTERS="clusters", SBATCH_JOB_NAME="job-name",
        SBATCH_PARTITION="partition", SBATCH_TIMELIMIT="time",
    ) | settled(sys.argv[2:])
    with queue.open("a") as file:
        print(json.dumps(job), file=file)
    print(7)
else:
    asked = home | from_variables(SLURM_CLUSTERS="clusters") | settled(sys.argv[2:])
    for job in map(json.loads, queue.read_text().splitlines()):
        if job["clusters"] in asked["clusters"].split(",") and asked["user"] != "someone-else":
            print(f"CLUSTER: {job['clusters']}\\n{job['job-name']} 0 PENDING")
"""


@pytest.fixture(autouse=True)
def commands(tmp_path, monkeypatch):
    for name in list(filter(is_slurm_setting, os.environ)):
        monkeypatch.delenv(name)
    stand_in(tmp_path / "build")
    fake_gpu(tmp_path / "build")
    (tmp_path / "mock.py").write_text(MOCK)
    (tmp_path / "queue").touch()
    (tmp_path / "other.conf").touch()
    for name in ("sbatch", "squeue"):
        write_script(
            tmp_path / "bin" / name, f'"{sys.executable}" "{tmp_path}/mock.py" {name} "$@"'
        )
    monkeypatch.setenv("MOCK_QUEUE", str(tmp_path / "queue"))
    monkeypatch.setenv("OFFBENCH_BUILD", str(tmp_path / "build"))
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}:{os.environ['PATH']}")
    monkeypatch.chdir(tmp_path)
    return tmp_path / "bin"


@pytest.fixture
def submit(tmp_path, monkeypatch):
    def with_settings(*request, on="host", **variables):
        (tmp_path / "mine.toml").write_text(f"format = 1\n[{on}]\nrequest = {json.dumps(request)}")
        study = write_study(tmp_path, {"on": on, "size": 100})
        with monkeypatch.context() as shell:
            for name, value in variables.items():
                shell.setenv(name, value.format(here=tmp_path))
            return offlab("submit", study, "--site", "mine.toml")

    return with_settings


def queued(tmp_path):
    return [json.loads(line) for line in (tmp_path / "queue").read_text().splitlines()]


@pytest.mark.parametrize(
    ("lines", "first", "second"),
    [
        (["--clusters=far"], {}, {}),
        (["--time=5 -M far"], {"SBATCH_CLUSTERS": "near"}, {}),
        ([], {"SBATCH_CLUSTERS": "far"}, {}),
        ([], {"SBATCH_CLUSTERS": "near", "SLURM_CLUSTERS": "far"}, {}),
        ([], {}, {"SLURM_CLUSTERS": "far"}),
        ([], {"SLURM_CONF": "{here}/other.conf"}, {}),
        ([], {}, {"SLURM_CONF": "{here}/other.conf"}),
        ([], {"SBATCH_JOB_NAME": "mine"}, {}),
        ([], {}, dict.fromkeys(["USER", "LOGNAME"], "someone-else")),
    ],
    ids=str,
)
def test_the_queue_is_asked_where_the_job_went(submit, tmp_path, capsys, lines, first, second):
    assert (submit(*lines, **first), submit(*lines, **second)) == (0, 0)
    assert len(queued(tmp_path)) == 1
    assert status_of(capsys, tmp_path / "results") == {"points": 1, "queued": 1}


def test_the_profile_beats_the_shell_which_fills_its_gaps(submit, tmp_path, capsys):
    assert submit("--time=5", SBATCH_TIMELIMIT="99", SBATCH_PARTITION="debug") == 0
    (job,) = queued(tmp_path)
    assert (job["time"], job["partition"]) == ("5", "debug")
    assert "SBATCH_PARTITION, SBATCH_TIMELIMIT" in capsys.readouterr().out


def test_a_submission_of_the_release_is_found_on_its_cluster(submit, tmp_path):
    submit("--clusters=far")
    (tasks,) = tmp_path.rglob("host.tasks")
    saved = json.loads(tasks.read_text())
    tasks.write_text(json.dumps({k: v for k, v in saved.items() if k not in ("user", "settings")}))
    assert (submit("--clusters=far"), len(queued(tmp_path))) == (0, 1)


def test_a_job_that_sbatch_took_before_it_failed_is_not_sent_again(submit, commands, tmp_path):
    with (commands / "sbatch").open("a") as script:
        script.write("echo Socket timed out >&2; exit 1\n")
    assert (submit(), submit(), len(queued(tmp_path))) == (3, 0, 1)


def test_without_squeue_nothing_is_sent_again(submit, tmp_path, monkeypatch):
    submit()
    which = shutil.which
    monkeypatch.setattr(shutil, "which", lambda name: None if name == "squeue" else which(name))
    assert (submit(), len(queued(tmp_path))) == (3, 1)


def test_two_submits_at_once_on_a_file_system_without_locks(submit, tmp_path, monkeypatch):
    monkeypatch.setattr(fcntl, "flock", lambda *_: None)
    send, meanwhile = schedulers.Scheduler.submit, []

    def interrupted(scheduler, script):
        monkeypatch.setattr(schedulers.Scheduler, "submit", send)
        meanwhile.append(submit())
        return send(scheduler, script)

    monkeypatch.setattr(schedulers.Scheduler, "submit", interrupted)
    assert (submit(), meanwhile, submit(), len(queued(tmp_path))) == (0, [2], 0, 1)


@pytest.mark.parametrize(
    ("body", "status", "said"),
    [
        ("echo No devices were found; exit 6", 0, "No devices were found"),
        ("exit 127", 0, "127"),
        ("echo 4242; echo infoROM is corrupted; exit 14", 3, ""),
        ("", 0, ""),
    ],
)
def test_a_guard_that_cannot_see_the_gpu_says_so(
    submit, commands, tmp_path, capsys, body, status, said
):
    submit("--gres=gpu:1", on="gpu")
    write_script(commands / "nvidia-smi", body)
    (script,) = tmp_path.rglob("gpu.sbatch")
    task = ("SLURM_ARRAY_JOB_ID", "SLURM_ARRAY_TASK_ID", "SLURM_JOB_GPUS")
    environment = os.environ | dict.fromkeys(task, "0") | {"SLURM_CPUS_ON_NODE": "1"}
    with script.with_name("gpu-0-0.log").open("w") as log:
        assert subprocess.run([script], env=environment, stderr=log).returncode == status
    assert sizes_in(tmp_path / "results") == ([] if status else [100])
    assert offlab("status") == 0
    warned = capsys.readouterr().err
    assert said in warned
    assert bool(warned) == bool(said)
