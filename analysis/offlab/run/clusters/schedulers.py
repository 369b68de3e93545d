"""What differs between Slurm and HTCondor."""

import os
import pwd
import re
import shlex
import shutil
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, NamedTuple

from offlab.errors import MachineError, UsageError, warn
from offlab.program import run_tool

TIMEOUT_SECONDS = 120
TASK = re.compile(r"(?P<name>.*?) +(?P<number>\d+) +(?P<state>\w+)(?: (?P<script>.*))?")

# A job's name or its script's path, and a task's number: "running" or "queued".
Queue = dict[tuple[str, int], str]
Settings = Mapping[str, str | None]  # environment variables; None for one that is unset


class Address(NamedTuple):
    """Whose queue holds a submission, and where."""

    scheduler: str
    user: str
    clusters: str = ""
    settings: tuple[tuple[str, str | None], ...] = ()


def this_user() -> str:
    """Not $USER, which su and containers leave wrong."""
    try:
        return pwd.getpwuid(os.getuid()).pw_name
    except KeyError:
        return str(os.getuid())


@dataclass(frozen=True)
class Scheduler:
    templates: tuple[str, ...]  # the first one's file is what is submitted
    submit_command: tuple[str, ...]
    queue_command: tuple[str, ...]  # given a user, prints a line like TASK for each task
    running: tuple[str, ...]
    ended: tuple[str, ...]
    queue_variables: tuple[str, ...]  # the variables that choose which queue a command reaches
    # Patterns for the lines of a site's request.
    line: str
    example: str
    reserved: str  # what offlab must set itself, for tasks to be told apart
    ignored: str  # the same, but a release has taken it; group 1 is the line up to there
    own_gpu: str
    whole_node: str
    sharing: str

    WITHHELD: ClassVar[tuple[str, ...]] = ()  # variables that a submission does not get

    def inherited(self) -> list[str]:
        """The shell's variables that add to a request."""
        return []

    def command_for(self, script: Path) -> list[str]:
        """Submits it, from its folder."""
        return [*self.submit_command, script.name]

    def clusters_of(self, script: Path, settings: Settings) -> str:
        """Where the script was sent, if that is not the default."""
        return ""

    def submit(self, script: Path, *options: str) -> str:
        """The job's id."""
        *command, name = self.command_for(script)
        answer = _call([*command, *options, name], dict.fromkeys(self.WITHHELD), script.parent)
        found = re.search(r"^\d+", answer, re.MULTILINE)
        return found[0] if found else answer.strip()

    def ask(self, address: Address) -> str:
        command = [word.format(user=address.user) for word in self.queue_command]
        return _call(command, dict(address.settings))

    def queue(self, address: Address) -> Queue:
        """Empty, with a warning, away from the cluster; but a queue that fails is an error."""
        if not (shutil.which(self.queue_command[0]) or shutil.which(self.submit_command[0])):
            warn(f"no {self.queue_command[0]} here, so tasks still in the queue count as missing")
            return {}
        return {
            (key, int(task["number"])): "running" if task["state"] in self.running else "queued"
            for task in map(TASK.fullmatch, self.ask(address).splitlines())
            if task and task["state"] not in self.ended
            for key in filter(None, (task["name"], task["script"]))
        }


class Slurm(Scheduler):
    """sbatch takes an option from its command line, else from a variable, else from the script."""

    CLUSTERS = ("SBATCH_CLUSTERS", "SLURM_CLUSTERS")
    # These would make sbatch wait for the job; take a task's messages out of its log; and, from a
    # surrounding job, pass for a GPU of the task's own.
    WITHHELD = ("SBATCH_WAIT", "SBATCH_ERROR", "SLURM_JOB_GPUS")

    def inherited(self) -> list[str]:
        options = ("SBATCH_", "SLURM_CLUSTERS", "SLURM_HINT")
        return sorted(n for n in os.environ if n.startswith(options) and n not in self.WITHHELD)

    def directives(self, script: Path) -> list[str]:
        if not script.exists():
            return []
        text = script.read_text(encoding="utf-8", errors="surrogateescape")
        lines = re.findall(r"^#SBATCH (.*)", text, re.MULTILINE)
        try:
            return [word for line in lines for word in shlex.split(line, comments=True)]
        except ValueError as error:
            raise UsageError(f"{script}: in an #SBATCH line: {error}") from None

    def command_for(self, script: Path) -> list[str]:
        repeated = self.directives(script) if self.inherited() else []
        return [*self.submit_command, *repeated, script.name]

    def clusters_of(self, script: Path, settings: Settings) -> str:
        words = " ".join(self.directives(script))
        named = re.findall(r"(?<!\S)(?:--clusters?[= ]|-M ?)(\S+)", words)[-1:]
        return ",".join(dict.fromkeys(named or filter(None, map(settings.get, self.CLUSTERS))))

    def ask(self, address: Address) -> str:
        where = f"--clusters={address.clusters}" if address.clusters else "--federation"
        command = [word.format(user=address.user) for word in self.queue_command]
        settings = dict(address.settings) | dict.fromkeys(self.CLUSTERS)
        # Within a job it may name a copy that only the compute node has.
        if (conf := settings.get("SLURM_CONF")) and not Path(conf).exists():
            settings["SLURM_CONF"] = None
        return _call([*command, where], settings)


def _call(command: list[str], settings: Settings, folder: Path | None = None) -> str:
    if not shutil.which(command[0]):
        raise MachineError(f"{command[0]} was not found; run this on a login node")
    unset = [f"-u{name}" for name, value in settings.items() if value is None]
    given = [f"{name}={value}" for name, value in settings.items() if value is not None]
    try:
        done = run_tool(["/usr/bin/env", *unset, *given, *command], folder, TIMEOUT_SECONDS)
    except subprocess.TimeoutExpired:
        raise MachineError(f"{command[0]} gave no answer in {TIMEOUT_SECONDS} s") from None
    if done.returncode:
        raise MachineError(f"{command[0]} failed: {done.stderr.strip() or done.stdout.strip()}")
    return done.stdout


def node_names(hostlist: str) -> list[str]:
    """Slurm itself expands a list such as gpu[01-16],big1."""
    is_list = re.fullmatch(r"\w[\w.,\[\]-]*", hostlist)
    names = _call(["scontrol", "show", "hostnames", hostlist], {}).split() if is_list else []
    if not names:
        raise UsageError(f"{hostlist!r} is not a list of nodes, such as 'gpu[01-16],big1'")
    return list(dict.fromkeys(names))


def with_gpus(request: list[str], count: int) -> list[str]:
    """Slurm's request for one GPU, turned into one for `count` on each node."""
    gres = r"(--gres[= ](?:\S*,)?gpu(?::\d*[A-Za-z][\w.-]*)?)(?::\d+)?(?![\w:])"
    gpus = r"(?<!\S)(?:--gpus(?:-per-\w+)?[= ]|-G ?)((?:[\w.-]+:)?)\d+\b"
    return [
        re.sub(gpus, rf"--gpus-per-node=\g<1>{count}", re.sub(gres, rf"\1:{count}", line))
        for line in request
    ]


SCHEDULERS = {
    "slurm": Slurm(
        templates=("slurm.sbatch.j2",),
        submit_command=("sbatch", "--parsable"),
        queue_command=("squeue", "--all", "--array", "-h", "--user={user}", "--format=%j %K %T %o"),
        running=("RUNNING", "COMPLETING"),
        ended=(),
        queue_variables=("SLURM_CONF", "SLURM_CONF_SERVER", *Slurm.CLUSTERS),
        line=r"-",
        example="--partition=gpu",
        reserved=r"(^|\s)(--(array|output|error|job-name|chdir|wrap)\b|-[aoeJD])",
        ignored=r"""^([^#]*?)(?<!\S)(--nodes(=|\s+)|-N\s*)(?!["']?1\b)\S+""",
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
        queue_variables=("CONDOR_CONFIG", "_CONDOR_SCHEDD_HOST", "_CONDOR_SCHEDD_NAME"),
        line=r"[+\w.]+\s*=",
        example="request_cpus = 4",
        reserved=r"(?i)^(executable|arguments|output|error|log|initialdir|batch_name)\s*=",
        ignored=r"(?i)^()(machine_count\s*=\s*(?!1$)\S|\S*batch_?name\s*=).*",
        own_gpu=r"(?i)^request_?gpus\s*=\s*[1-9]",
        whole_node=r"(?!)",
        sharing=r"(?!)",
    ),
}
