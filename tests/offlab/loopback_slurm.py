"""A real one-node Slurm cluster, with one dummy GPU, that listens on loopback alone."""

import getpass
import ipaddress
import os
import secrets
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

SEARCH_PATH = f"{os.environ['PATH']}:/usr/sbin"
PROGRAMS = ("munged", "slurmctld", "slurmd", "sbatch", "squeue", "scancel", "sinfo")


class CannotStartError(Exception):
    pass


def loopback_address():
    """The daemons bind to whatever the machine's name resolves to, so that must be loopback."""
    name = socket.gethostname()
    try:
        address = socket.gethostbyname(name)
    except OSError as error:
        raise CannotStartError(f"{name} does not resolve: {error}") from None
    if not ipaddress.ip_address(address).is_loopback:
        raise CannotStartError(f"{name} resolves to {address}, which is not loopback")
    return address


def two_free_ports(address):
    with socket.create_server((address, 0)) as first, socket.create_server((address, 0)) as second:
        return first.getsockname()[1], second.getsockname()[1]


def configure(folder):
    address, node, user = loopback_address(), socket.gethostname().split(".")[0], getpass.getuser()
    controller_port, node_port = two_free_ports(address)
    settings = {
        "ClusterName": "loopback",
        "SlurmctldHost": f"{node}({address})",
        "SlurmctldPort": controller_port,
        "SlurmdPort": node_port,
        "CommunicationParameters": "NoCtldInAddrAny,NoInAddrAny",
        "SlurmUser": user,
        "SlurmdUser": user,
        "AuthInfo": f"socket={folder}/munge.socket",
        "StateSaveLocation": folder / "state",
        "SlurmdSpoolDir": folder / "spool",
        "SlurmctldPidFile": folder / "slurmctld.pid",
        "SlurmdPidFile": folder / "slurmd.pid",
        "PlugStackConfig": folder / "no-plugins.conf",
        "ProctrackType": "proctrack/linuxproc",  # needs no cgroups
        "MailProg": "/bin/true",
        "SelectType": "select/cons_tres",
        "SelectTypeParameters": "CR_CPU",
        "SlurmdParameters": "config_overrides",  # believe the node's line below
        "SchedulerParameters": "sched_interval=1,batch_sched_delay=0,sched_min_interval=0",
        "KillWait": 2,
        "GresTypes": "gpu",
        "NodeName": f"{node} NodeAddr={address} CPUs=4 RealMemory=64000 Gres=gpu:1",
        "PartitionName": "all Nodes=ALL Default=YES",
    }
    (folder / "slurm.conf").write_text("".join(f"{k}={v}\n" for k, v in settings.items()))
    (folder / "gpu0").symlink_to("/dev/null")  # Slurm wants a character device
    (folder / "gres.conf").write_text(f"Name=gpu File={folder}/gpu0\n")
    (folder / "munge.key").touch(0o600)
    (folder / "munge.key").write_bytes(secrets.token_bytes(64))
    for name in ("state", "spool"):
        (folder / name).mkdir()


class Cluster:
    def __init__(self, folder):
        self.folder = folder
        self.conf = folder / "slurm.conf"
        # Settings from a surrounding job or shell must not lead a command to a real cluster.
        inherited = {k: v for k, v in os.environ.items() if not is_slurm_setting(k)}
        self.environment = inherited | {"SLURM_CONF": str(self.conf), "PATH": SEARCH_PATH}
        self.daemons = []

    def ask(self, *command):
        done = subprocess.run(
            command, env=self.environment, capture_output=True, text=True, timeout=60, check=False
        )
        return done.stdout.strip()

    def is_empty(self):
        return not self.ask("squeue", "--noheader")

    def cancel_all(self):
        self.ask("scancel", "--partition=all")
        self.wait_for(self.is_empty, "the queue to empty")

    def wait_for(self, condition, what):
        deadline = time.monotonic() + 45
        while not condition():
            if time.monotonic() > deadline or any(d.poll() is not None for d in self.daemons):
                log = (self.folder / "daemons.log").read_text()[-2000:]
                raise CannotStartError(f"waited in vain for {what}:\n{log}")
            time.sleep(0.1)

    @contextmanager
    def daemon(self, *command):
        with (self.folder / "daemons.log").open("a") as log:
            process = subprocess.Popen(command, env=self.environment, stdout=log, stderr=log)
        self.daemons.append(process)
        try:
            yield
        finally:
            process.terminate()
            try:
                process.wait(10)
            except subprocess.TimeoutExpired:
                process.kill()
                process.wait()


def is_slurm_setting(name):
    return name.startswith(("SLURM_", "SBATCH_", "SQUEUE_", "SCANCEL_", "SINFO_"))


@contextmanager
def running_cluster():
    if missing := [name for name in PROGRAMS if not shutil.which(name, path=SEARCH_PATH)]:
        raise CannotStartError(f"no {', '.join(missing)}; install slurm-wlm and munge")
    with ExitStack() as stack:
        # Not pytest's folder: a socket's path must be short, and munged wants it open to all.
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(dir="/tmp", prefix="slurm")))
        folder.chmod(0o755)
        configure(folder)
        cluster = Cluster(folder)
        files = [f"--{kind}-file={folder}/munge.{kind}" for kind in ("key", "pid", "seed")]
        stack.enter_context(
            cluster.daemon("munged", "-F", f"--socket={folder}/munge.socket", *files)
        )
        cluster.wait_for((folder / "munge.socket").exists, "munged")
        stack.enter_context(cluster.daemon("slurmctld", "-D"))
        stack.enter_context(cluster.daemon("slurmd", "-D"))
        cluster.wait_for(lambda: cluster.ask("sinfo", "-h", "-o", "%t") == "idle", "the node")
        yield cluster
