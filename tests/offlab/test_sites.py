"""Site profiles, and the scripts written for them, without a scheduler's daemons."""

import json
import os
import re
import shutil
import subprocess

import pytest

from offlab.errors import UsageError
from offlab.run.clusters import site
from offlab.run.studies import shipped
from study_helpers import fake_gpu, offlab, sizes_in, stand_in, status_of, write_script, write_study

CONDOR = 'format = 1\nscheduler = "htcondor"\n[gpu]\nrequest = ["request_gpus = 1"]\n[host]\n'


@pytest.fixture(autouse=True)
def commands(tmp_path, monkeypatch):
    """A folder of mock commands, first on the path, so that no real scheduler is reached."""
    stand_in(tmp_path / "build")
    fake_gpu(tmp_path / "build")
    for name in ("squeue", "condor_q", "nvidia-smi"):
        write_script(tmp_path / "bin" / name, "")
    monkeypatch.setenv("OFFBENCH_BUILD", str(tmp_path / "build"))
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}:{os.environ['PATH']}")
    monkeypatch.chdir(tmp_path)
    return tmp_path / "bin"


def profile(folder, text, **how):
    (folder / "mine.toml").write_text(text, **how)
    return str(folder / "mine.toml")


def written(folder, study, name, *more):
    assert offlab("submit", study, "--site", name, "--dry-run", *more) == 0
    (submission,) = folder.glob("results/*/*/1")
    return submission


@pytest.mark.parametrize("name", shipped.names("sites"))
def test_a_shipped_site_gives_sound_scripts(tmp_path, capsys, name):
    study = write_study(tmp_path, {"on": ["gpu", "host"], "workload": ["saxpy", "ceilings"]})
    folder = written(tmp_path, study, name, "--account", "abc-1")
    assert ("has not been tried" in capsys.readouterr().out) == (name != "generic")
    everything = "".join(path.read_text() for path in folder.iterdir())
    assert "abc-1" in everything
    assert all(
        line in everything for p in site.load(name, "a").parts.values() for line in p.request
    )
    scripts = [*folder.glob("*.sbatch"), *folder.glob("*.sh")]
    assert len(scripts) == 2
    check = ["shellcheck"] if shutil.which("shellcheck") else ["bash", "-n"]
    for script in scripts:
        subprocess.run([*check, script], check=True)


def test_a_profile_saved_on_windows(tmp_path):
    text = shipped.find("sites", "discovery").read_text()
    path = profile(tmp_path, text, encoding="utf-8-sig", newline="\r\n")
    assert site.load(path).parts == site.load("discovery").parts


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("module = []\n[host]", "'modules'"),
        ("[host]\nreqest = []", "'request'"),
        ("scheduler = 'condor'\n[host]", "'htcondor'"),
        ("", "[gpu]"),
        ("gpu = true", "gpu: "),
        ("needs_account = true\n[host]", "--account"),
        ("[host]\nmax_tasks = 1001", "max_tasks: "),
        ("[host]\nrequest = ['partition=a']", "partition=a"),
        ("[host]\nrequest = ['--output=all.log']", "--output"),
        ('[host]\nrequest = ["--time=1\\nfalse"]', "request: "),
    ],
)
def test_a_bad_profile_names_the_file_and_the_cause(tmp_path, text, message):
    with pytest.raises(UsageError, match=f"mine.toml.*{re.escape(message)}"):
        site.load(profile(tmp_path, f"format = 1\n{text}"))


@pytest.mark.parametrize(
    "request_lines",
    [
        ["--partition=gpu"],
        ["--gres=gpu:0"],
        ["--gres=shard:1"],
        ["--exclusive=user"],
        ["--gres=gpu:1", "--oversubscribe"],
    ],
)
def test_a_gpu_is_shared_only_on_request(tmp_path, request_lines):
    text = f"format = 1\n[gpu]\nrequest = {json.dumps(request_lines)}\n"
    with pytest.raises(UsageError, match="shared_gpu"):
        site.load(profile(tmp_path, text))
    assert site.load(profile(tmp_path, text + "shared_gpu = true")).parts["gpu"].max_tasks == 1


KEPT = ["--nodes=1", "--nodes 1", "-N 1", "-N1-1", "--nodelist=a", "--ntasks=16 # not -N 2"]


@pytest.mark.parametrize(
    ("scheduler", "given", "kept"),
    [
        ("slurm", ["--nodes=32", "--nodes 2-4", "-N16", "--exclusive"], ["--exclusive"]),
        ("slurm", ["--time=5 -N 10", "-N 2 --mem=0"], ["--time=5", "--mem=0"]),
        ("slurm", KEPT, KEPT),
        ("htcondor", ["machine_count = 2", '+JobBatchName = "a"', "rank = 1"], ["rank = 1"]),
    ],
)
def test_what_an_earlier_release_took_is_left_out_with_a_warning(
    tmp_path, capsys, scheduler, given, kept
):
    text = f"format = 1\nscheduler = '{scheduler}'\n[host]\nrequest = {json.dumps(given)}"
    assert site.load(profile(tmp_path, text)).parts["host"].request == kept
    assert len(capsys.readouterr().err.splitlines()) == len(set(given) - set(kept))


def test_a_site_without_gpus_reports_gpu_sweeps_as_not_run(tmp_path, capsys):
    study = write_study(tmp_path, {"on": "gpu"}, {"on": "best"})
    folder = written(tmp_path, study, profile(tmp_path, "format = 1\n[host]"))
    assert "[gpu]" in capsys.readouterr().out
    assert [path.name for path in folder.glob("*.sbatch")] == ["host.sbatch"]


def test_many_sweeps_are_packed_into_few_tasks(tmp_path):
    study = write_study(tmp_path, *({"on": "host", "size": size} for size in range(1, 6)))
    script = (written(tmp_path, study, "generic", "--max-tasks", 2) / "host.sbatch").read_text()
    assert "#SBATCH --array=0-1\n" in script
    assert sorted(re.findall(r"--size (\d)", script)) == list("12345")


def test_a_path_that_slurm_would_misread_is_refused(tmp_path):
    assert offlab("submit", write_study(tmp_path, {}), "--site", "generic", "--out", "a\\b") == 2
    assert not list(tmp_path.rglob("*.sbatch"))


def test_a_queue_that_cannot_be_read_stops_a_second_submission(tmp_path, commands, capsys):
    study = write_study(tmp_path, {})
    written(tmp_path, study, "generic")
    write_script(commands / "squeue", "echo Socket timed out >&2; exit 1")
    assert offlab("submit", study, "--site", "generic", "--dry-run") == 3
    assert "Socket timed out" in capsys.readouterr().err
    assert offlab("status", "--json") == 3
    assert json.loads(capsys.readouterr().out)["missing"] == 1


def test_a_task_needs_an_idle_gpu_of_its_own(tmp_path, commands):
    study = write_study(tmp_path, {"on": "gpu", "size": 100})
    script = written(tmp_path, study, profile(tmp_path, CONDOR)) / "gpu.sh"
    for assigned, others, status, sizes in (("", "", 3, []), ("0", 42, 3, []), ("0", "", 0, [100])):
        write_script(commands / "nvidia-smi", f"echo {others}")
        environment = os.environ | {"_CONDOR_AssignedGPUs": assigned}
        assert subprocess.run([script, "7", "0"], env=environment, check=False).returncode == status
        assert sizes_in(tmp_path / "results") == sizes


# Each node has cards whose CUDA numbers are not nvidia-smi's. $BUSY names one with a process on it.
CARDS = """[[ $1 == info ]] && { echo '{"uuid":"GPU-'"$NODE-${4:-0}"'","count":2}'; exit; }"""
SMI = """[[ ,${1#--id=}, != *,"$BUSY",* ]] || echo 4242"""
SRUN = """[[ $* == *--ntasks-per-node=1* ]] || { touch launched; exit; }
while [[ $1 == -* ]]; do shift; done
NODE=a "$@" && NODE=b "$@"
"""


@pytest.mark.parametrize(
    ("ranks", "busy", "status"),
    [(2, "GPU-a-1", 3), (2, "GPU-b-1", 0), (4, "GPU-b-1", 3), (4, "0", 0)],
)
def test_every_card_on_every_node_of_a_task_must_be_idle(tmp_path, commands, ranks, busy, status):
    write_script(tmp_path / "build/mpi/liboffbench-mpi.so", "")
    study = write_study(tmp_path, {"on": "gpu", "workload": "heat", "ranks": ranks})
    text = "format = 1\n[gpu]\nrequest = ['--gres=gpu:1']\ndevices_per_node = 2"
    (script,) = written(tmp_path, study, profile(tmp_path, text)).glob("*.sbatch")
    fake_gpu(tmp_path / "build", before=CARDS)
    write_script(commands / "nvidia-smi", SMI)
    write_script(commands / "srun", SRUN)
    task = ("SLURM_ARRAY_JOB_ID", "SLURM_ARRAY_TASK_ID", "SLURM_JOB_GPUS", "CUDA_VISIBLE_DEVICES")
    variables = dict.fromkeys(task, "0") | {"SLURM_CPUS_ON_NODE": "2", "NODE": "a", "BUSY": busy}
    assert subprocess.run([script], env=os.environ | variables).returncode == status
    assert (tmp_path / "launched").exists() == (status == 0)


def test_a_task_keeps_ceilings_whole_or_not_at_all(tmp_path):
    study = write_study(tmp_path, {"on": "host", "workload": "ceilings"})
    script = written(tmp_path, study, profile(tmp_path, CONDOR)) / "host.sh"
    for status, sizes in ((137, []), (0, [1, 2])):
        stand_in(tmp_path / "build", "set -- run saxpy --size 1,2 --json", f"cat; exit {status}")
        assert subprocess.run([script, "7", "0"], check=False).returncode == status
        assert sizes_in(tmp_path / "results") == sizes


def test_htcondor_is_asked_what_it_holds(tmp_path, commands, capsys):
    study = write_study(tmp_path, *({"on": "host", "size": size} for size in (1, 2, 3)))
    write_script(commands / "condor_submit", 'test -f "$2" && echo "81.0 - 81.2"')
    assert offlab("submit", study, "--site", profile(tmp_path, CONDOR)) == 0
    assert "job 81" in capsys.readouterr().out
    (description,) = tmp_path.rglob("host.sub")
    name = re.search(r"batch_name = (\S+)", description.read_text())[1]
    write_script(commands / "condor_q", f"printf '{name} %s\\n' '0 2' '1 1' '2 3'; echo other 2 2")
    counts = {"points": 3, "running": 1, "queued": 1, "missing": 1}
    assert status_of(capsys, tmp_path / "results") == counts


@pytest.mark.skipif(not shutil.which("condor_submit"), reason="needs HTCondor's condor_submit")
def test_condor_submit_accepts_the_submit_file(tmp_path):
    folder = written(tmp_path, write_study(tmp_path, {"on": "gpu"}), "crc", "--account", "abc")
    alone = {"CONDOR_CONFIG": "/dev/null", "_CONDOR_NETWORK_INTERFACE": "127.0.0.1"}
    command = ["condor_submit", "-dry-run", "ad.txt", "gpu.sub"]
    subprocess.run(command, cwd=folder, env=os.environ | alone, check=True)
    assert re.search(r"(?im)^RequestGPUs\s*=\s*1$", (folder / "ad.txt").read_text())
