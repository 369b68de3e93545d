"""Running offbench and Make from a test. GPU nodes may lack offlab, so nothing here imports it."""

import atexit
import json
import os
import re
import shutil
import subprocess
import time
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import pytest

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
BUILD = Path(os.environ.get("OFFBENCH_BUILD") or ROOT / "build").resolve()  # or a bundle
WRONG, USAGE, MACHINE = 1, 2, 3  # exit statuses

# Spinning threads make tiny kernels very slow on a busy machine.
QUIET = {"OMP_WAIT_POLICY": "passive"}

# Grants an emulated team no more than six threads, whatever it asks for.
NARROW_TEAMS = {"KMP_TEAMS_THREAD_LIMIT": 6}

# The offload build as the parameter of a test that needs a card.
GPU = pytest.param("offload", marks=pytest.mark.gpu)

# The programs that are not TARGET/offbench in a build folder or a bundle.
PLACES = {
    "gpu-tests": "offload/offbench-tests",
    "loopgpu": "offload/classic-tuned",
    "taskgpu": "offload/classic-tasks",
}


def environment(**extra):
    inherited = {k: v for k, v in os.environ.items() if k not in ("MAKEFLAGS", "MFLAGS")}
    return {**inherited, **QUIET, **{name: str(value) for name, value in extra.items()}}


def execute(*command, env=None, **popen):
    popen = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **popen}
    words = [str(word) for word in command]
    return subprocess.run(words, text=True, env=environment(**env or {}), check=False, **popen)


def as_options(options):
    """size=[1, 2], dry_run=True becomes --size 1,2 --dry-run."""
    words = []
    for name, value in options.items():
        words.append("--" + name.replace("_", "-"))
        if isinstance(value, list | tuple):
            words.append(",".join(map(str, value)))
        elif value is not True:
            words.append(str(value))
    return words


def parse_records(text):
    def reject(constant):
        raise AssertionError(f"{constant} is not JSON")

    return [json.loads(line, parse_constant=reject) for line in text.splitlines()]


def mpich_segments():
    return set(Path("/dev/shm").glob("mpich_shm_*"))


SEGMENTS_OF_OTHERS = mpich_segments()


@atexit.register
def remove_orphaned_segments():
    """An aborted job leaves its segment, and a later one with the same process id cannot start."""
    for path in mpich_segments() - SEGMENTS_OF_OTHERS:
        with suppress(OSError):  # a live job's may go at any moment
            is_old = time.time() - path.stat().st_mtime > 2
            if is_old and not any(path.name in maps for maps in memory_maps()):
                path.unlink()


def memory_maps():
    for path in Path("/proc").glob("[0-9]*/maps"):
        with suppress(OSError):
            yield path.read_text(errors="replace")


@dataclass(frozen=True)
class Offbench:
    path: Path
    ranks: int = 0  # under MPI, if any

    def over(self, ranks):
        return Offbench(self.path, ranks)

    def __call__(self, *arguments, status=0, **popen):
        if self.ranks:
            mpi = mpi_folder()
            remove_orphaned_segments()
            library = {"OFFBENCH_MPI": mpi / "liboffbench-mpi.so"}
            popen["env"] = library | (popen.get("env") or {})
            arguments = (mpi / "mpiexec", "-n", self.ranks, self.path, *arguments, "--mpi")
        else:
            arguments = (self.path, *arguments)
        done = execute(*arguments, **popen)
        assert status in (done.returncode, None), f"{' '.join(done.args)}\n{done.stderr}"
        return done

    def json(self, *arguments, **popen):
        return parse_records(self(*arguments, "--json", **popen).stdout)

    def run(self, workload, *, status=0, env=None, **options):
        """The records of a sweep, timed once unless the options say how."""
        timing = {} if "budget" in options else {"repeats": 1}
        return self.json("run", workload, *as_options(timing | options), status=status, env=env)

    def passes(self, workload, **options):
        records = self.run(workload, **options)
        assert records
        assert [record["reason"] for record in records if record["status"] != "pass"] == []
        return records

    def rejects(self, workload, **options):
        """The message for bad usage or input, which leaves no record."""
        done = self("run", workload, "--json", *as_options(options), status=USAGE)
        assert done.stdout == ""
        return done.stderr


@cache
def built(name):
    """The program of one Make target. Only the host build is a must, except in CI."""
    if (path := BUILD / PLACES.get(name, f"{name}/offbench")).is_file():
        return Offbench(path)
    is_a_must = name == "host" or os.environ.get("CI") == "true" or needs_gpu()
    give_up = pytest.fail if is_a_must else pytest.skip
    return give_up(f"no {name} build in {BUILD}: run `make {name}`, or set OFFBENCH_BUILD")


def mpi_folder():
    if not (BUILD / "mpi/mpiexec").is_file():
        give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        give_up(f"no MPI build in {BUILD}: run `make mpi`")
    return BUILD / "mpi"


def needs_gpu():
    return bool(os.environ.get("OFFBENCH_NEEDS_GPU"))


@cache
def usable(name):
    info = built(name).json("info")[0]
    if not info["usable"] and name == "offload":
        (pytest.fail if needs_gpu() else pytest.skip)(f"no usable GPU: {info['reason']}")
    return built(name)


@cache
def catalogue():
    return {workload["name"]: workload for workload in built("host").json("list")}


def variant_names(workload):
    return [variant["name"] for variant in catalogue()[workload]["variants"]]


def make(build, *arguments, env=None, root=ROOT):
    """Runs Make with its products in `build`. A test never installs anything."""
    env = {"INSTALL_PACKAGES": "no", **(env or {})}
    return execute("make", "-C", root, f"BUILD={build}", *arguments, env=env)


def copy_build(name, folder):
    """Starts a scratch build from the objects of the real one, so that little is compiled."""
    source = built(name).path.parent
    shutil.copytree(source, folder / name)
    (folder / "compiler.txt").write_text(configuration(name)["COMPILER"])
    for rules in (folder / name).rglob("*.d"):
        target = str(rules.with_suffix(".o"))
        rules.write_text(re.sub(r"^[^:]*", lambda _, to=target: to, rules.read_text(), count=1))


def configuration(name):
    """The variables in a build's config.mk."""
    lines = (built(name).path.parent / "config.mk").read_text().splitlines()
    return dict(line.partition(" := ")[::2] for line in lines)


def settings_of(name):
    """The Make variables with which a copy of a build needs no compiling again."""
    if name != "offload":
        return []
    config = configuration(name)
    cuda = re.findall(r"--cuda-path=(\S+)", config["FLAGS"])
    return [*(f"CUDA_HOME={each}" for each in cuda), f"GPU_ARCH={config['ARCHITECTURES']}"]


def c_compiler():
    """The system's, or else the one that Make fetched."""
    found = next(filter(shutil.which, ("cc", "gcc", "clang-19", "clang")), None)
    if not found and (BUILD / "host/config.mk").exists():
        return configuration("host")["COMPILER"]
    return found or pytest.skip("no C compiler")


def mock_library(source, library, *other_names):
    """The environment in which a program finds this mock of a GPU's driver."""
    done = execute(c_compiler(), "-shared", "-fPIC", "-D_GNU_SOURCE", HERE / source, "-o", library)
    assert done.returncode == 0, done.stderr
    for name in other_names:
        library.with_name(name).symlink_to(library)
    return {"LD_LIBRARY_PATH": library.parent}


def script(path, body):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
