"""What differs between Slurm and HTCondor."""

import getpass
import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from offlab.errors import MachineError, warn
from offlab.program import run_tool

PATIENCE_SECONDS = 120

Queue = dict[tuple[str, int], str]  # a job's name and a task's number: "running" or "queued"


@dataclass(frozen=True)
class Scheduler:
    templates: tuple[str, ...]  # the first one's file is what is submitted
    submit_command: tuple[str, ...]
    queue_command: tuple[str, ...]  # given a user, prints each task's job name, number and state
    running: tuple[str, ...]
    ended: tuple[str, ...]
    # Patterns for the lines of a site's request.
    line: str
    example: str
    reserved: str  # what offlab must set itself, for tasks to be told apart
    own_gpu: str
    whole_node: str
    sharing: str

    def submit(self, script: Path) -> str:
        """The job's id."""
        answer = _call([*self.submit_command, script.name], script.parent)
        found = re.search(r"^\d+", answer, re.MULTILINE)
        return found[0] if found else answer.strip()

    def queue(self) -> Queue:
        """Empty, with a warning, away from the cluster; but a queue that fails is an error."""
        if not shutil.which(self.queue_command[0]):
            warn(f"no {self.queue_command[0]} here, so tasks still in the queue count as missing")
            return {}
        command = [word.format(user=getpass.getuser()) for word in self.queue_command]
        rows = (line.split() for line in _call(command).splitlines())
        return {
            (row[0], int(row[1])): "running" if row[2] in self.running else "queued"
            for row in rows
            if len(row) == 3 and row[1].isdecimal() and row[2] not in self.ended
        }


def _call(command: list[str], folder: Path | None = None) -> str:
    try:
        done = run_tool(command, folder, PATIENCE_SECONDS)
    except FileNotFoundError:
        raise MachineError(f"{command[0]} was not found; run this on a login node") from None
    except subprocess.TimeoutExpired:
        raise MachineError(f"{command[0]} gave no answer in {PATIENCE_SECONDS} s") from None
    if done.returncode:
        raise MachineError(f"{command[0]} failed: {done.stderr.strip() or done.stdout.strip()}")
    return done.stdout


SCHEDULERS = {
    "slurm": Scheduler(
        templates=("slurm.sbatch.j2",),
        submit_command=("sbatch", "--parsable"),
        queue_command=("squeue", "--all", "--array", "-h", "--user={user}", "--format=%j %K %T"),
        running=("RUNNING", "COMPLETING"),
        ended=(),
        line=r"-",
        example="--partition=gpu",
        reserved=r"(^|\s)(--(array|output|error|job-name|chdir|wrap)\b|-[aoeJD])",
        own_gpu=r"(^|\s)(--gres[= ](\S*,)?gpu\b|--gpus\b|-G)(?!\S*[=:]0(\s|$))",
        whole_node=r"(^|\s)--exclusive(\s|$)",
        sharing=r"(^|\s)(--oversubscribe|-s(\s|$)|--gres[= ](\S*,)?(mps|shard)\b)",
    ),
    "htcondor": Scheduler(
        templates=("htcondor.sub.j2", "htcondor.sh.j2"),
        submit_command=("condor_submit", "-terse"),
        queue_command=("condor_q", "{user}", "-autoformat", "JobBatchName", "ProcId", "JobStatus"),
        running=("2", "6"),  # running, and sending its output back
        ended=("3", "4"),  # removed, and completed
        line=r"[+\w.]+\s*=",
        example="request_cpus = 4",
        reserved=r"(?i)^(executable|arguments|output|error|log|batch_name|initialdir)\s*=",
        own_gpu=r"(?i)^request_?gpus\s*=\s*[1-9]",
        whole_node=r"(?!)",
        sharing=r"(?!)",
    ),
}
