"""pip install gives the whole product, with the source gone. It installs what is committed."""

import json
import os
import shutil
import sys
import sysconfig
import tomllib
import venv
import zipfile
from pathlib import Path

import pytest
from installs import FULL, QUICK_CFLAGS, ROOT, call, clone, head, needs_git, profile_own_program
from packaging.requirements import Requirement

from offlab import installation, records

pytestmark = [needs_git, pytest.mark.timeout(1800)]
OFFLINE = ("--quiet", "--no-deps", "--no-build-isolation", "--no-index", "--no-cache-dir")


def install(package, folder):
    """A fresh environment, which borrows only offlab's dependencies from that of the tests."""
    venv.create(folder, symlinks=True)
    (packages,) = folder.glob("lib/python*/site-packages")
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    pip = (folder / "bin/python", "-m", "pip", "install", "--ignore-installed", *OFFLINE)
    call(*pip, package, cwd=folder)
    return folder / "bin"


def wheel_of(source, folder):
    call(sys.executable, "-m", "pip", "wheel", *OFFLINE, "-w", folder, source, cwd=source)
    (wheel,) = folder.glob("*.whl")
    return wheel


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pip")
    source = clone(folder / "source")
    ways = {
        "wheel": install(wheel_of(source / "analysis", folder), folder / "from-wheel"),
        "git": install(f"git+{source.as_uri()}", folder / "from-git"),
    }
    shutil.rmtree(source)
    return ways


@pytest.fixture(scope="module")
def settings(tmp_path_factory):
    """The cache is new, but for the pinned tools."""
    toolchains = os.environ.get("TOOLCHAINS") or installation.cache_folder() / "toolchains"
    cache = tmp_path_factory.mktemp("user") / "my cache"
    chosen = {"XDG_CACHE_HOME": cache, "TOOLCHAINS": toolchains, "GPU_ARCH": "sm_90"}
    return chosen | {"CFLAGS": "" if FULL else QUICK_CFLAGS}


def test_a_report_compiles_nothing(installed, tmp_path):
    stored = ROOT / "analysis/records/h100/saxpy.jsonl"
    (tmp_path / "few.jsonl").write_text(stored.read_text().splitlines(keepends=True)[0])
    call(installed["wheel"] / "offlab", "report", "few.jsonl", "--out", "report",
         cwd=tmp_path, XDG_CACHE_HOME=tmp_path)  # fmt: skip
    assert (tmp_path / "report/report.html").is_file()
    assert not (tmp_path / "offbench").exists()


@pytest.mark.parametrize("way", ["wheel", "git"])
def test_it_builds_on_first_use_and_profiles_a_program(installed, way, settings, tmp_path):
    profile_own_program(installed[way] / "offlab", tmp_path, **settings)
    (workshop,) = (settings["XDG_CACHE_HOME"] / "offbench/builds").iterdir()  # serves both ways
    if not FULL:
        (workshop / "offload.failed").touch()
    saxpy = ("run", "saxpy", "--size", 99, "--repeats", 1, "--json")
    record = json.loads(call(installed[way] / "offbench", *saxpy, cwd=tmp_path, **settings).stdout)
    assert (record["status"], record["build"]["commit"]) == ("pass", head(ROOT))


def test_it_runs_the_quick_study_and_reports_it(installed, settings, cgroup, tmp_path):
    offlab, offbench = installed["git"] / "offlab", installed["git"] / "offbench"
    # As on a small machine, which skips the points that take longest.
    call(offlab, "run", "quick", cwd=tmp_path, **settings, **cgroup(100_000_000))
    call(offlab, "report", "results/quick", "--out", "report", cwd=tmp_path, **settings)
    listed = call(offbench, "list", "--json", cwd=tmp_path, **settings).stdout.splitlines()
    workloads = {json.loads(line)["name"] for line in listed}
    measured = records.passed(records.read([tmp_path / "results"]))
    assert {record.workload for record in measured} == workloads | {"ceilings"}
    page = (tmp_path / "report/report.html").read_text()
    assert all(workload in page for workload in workloads)
    assert list((tmp_path / "report").rglob("*.png"))


def test_a_wheel_holds_the_source_as_it_is_now(tmp_path):
    source = clone(tmp_path / "source")
    (source / "src/base/gone.c").touch()
    wheel_of(source, tmp_path / "before")
    (source / "src/base/gone.c").unlink()
    names = zipfile.ZipFile(wheel_of(source, tmp_path / "after")).namelist()
    packed = {Path(name) for name in names if name.startswith(("offlab/source/src", "offlab/jobs"))}
    places = {"src": "offlab/source", "jobs": "offlab"}
    files = (
        (place, path) for name, place in places.items() for path in (source / name).rglob("[!.]*.*")
    )
    assert packed == {place / path.relative_to(source) for place, path in files}


def test_the_lock_file_pins_every_requirement_within_its_range():
    project = tomllib.loads((ROOT / "analysis/pyproject.toml").read_text())
    extras = project["project"]["optional-dependencies"]
    wanted = [*project["build-system"]["requires"], *project["project"]["dependencies"]]
    lines = (ROOT / "analysis/requirements.lock").read_text().splitlines()
    pins = dict(line.split()[0].split("==") for line in lines if line[0].isalpha())
    for requirement in map(Requirement, [*wanted, *extras["test"], *extras["lint"]]):
        assert pins[requirement.name] in requirement.specifier
