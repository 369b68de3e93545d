"""make dist and make install, as a user meets them."""

import json
import shutil
import tarfile

import pytest
from installs import FULL, QUICK_CFLAGS, ROOT, call, clone, head, needs_git, profile_own_program

from offlab import program, records


def make_dist(source, build):
    call("make", "dist", f"BUILD={build}", cwd=source)
    (tarball,) = build.glob("offbench-*.tar.gz")
    return tarball


def unpack(tarball, folder):
    folder.mkdir()
    call("tar", "-xf", tarball, cwd=folder)
    (source,) = folder.iterdir()
    return source


@pytest.fixture(scope="module")
def tarball(tmp_path_factory):
    if not ((ROOT / ".git").exists() or (ROOT / "MANIFEST").exists()):
        pytest.skip("this is neither a git checkout nor an unpacked release")
    return make_dist(ROOT, tmp_path_factory.mktemp("dist"))


@pytest.mark.timeout(1800)
def test_installed_it_works_without_its_source_and_the_installers_cache(tarball, tmp_path):
    source = unpack(tarball, tmp_path / "down loads")
    commit = (source / "COMMIT").read_text().strip()
    prefix, elsewhere = tmp_path / "Ada's tools", tmp_path / "some where"
    if FULL:
        call("make", "install", f"PREFIX={prefix}", "GPU_ARCH=sm_90", cwd=source)
    else:  # the host build chooses the compiler; the GPU build is then refused
        settings = (f"PREFIX={prefix}", f"CFLAGS={QUICK_CFLAGS}")
        call("make", "host", "GPU_ARCH=sm_90", *settings, cwd=source)
        call("make", "install", "GPU_ARCH=none", *settings, cwd=source)
    shutil.rmtree(source)
    elsewhere.mkdir()
    offbench, offlab = prefix / "bin" / "offbench", prefix / "bin" / "offlab"
    programs, own_cache = prefix / "libexec/offbench", {"XDG_CACHE_HOME": tmp_path / "a cache"}

    assert (programs / "gprof/offbench").exists()
    assert (programs / "offload/offbench").exists() == FULL
    leans_on = call("ldd", programs / "host/offbench", cwd=elsewhere).stdout
    for script in (programs / "bin/clang", *programs.glob("*/offbench.compile")):
        leans_on += script.read_text()
    assert "/offbench/toolchains/" not in leans_on

    saxpy = call(offbench, "run", "saxpy", "--size", 1000, "--repeats", 1, "--json", cwd=elsewhere)
    record = json.loads(saxpy.stdout)
    assert (record["status"], record["build"]["commit"]) == ("pass", commit)
    assert ("running on the CPU" in saxpy.stderr) == (record["device"]["kind"] == "host")

    shutil.copy(prefix / "share/offbench/docs/example/stencil.c", elsewhere)
    own = (offbench, "run", "stencil.c", "--size", 9, "--out", "own.jsonl")
    call(*own, cwd=elsewhere, **own_cache)
    assert [record.status for record in records.read([elsewhere / "own.jsonl"])] == ["pass"]
    call(offlab, "report", "own.jsonl", "--out", "report", cwd=elsewhere)
    assert (elsewhere / "report/report.html").is_file()
    call(offlab, "run", "quick", "--dry-run", cwd=elsewhere)
    profile_own_program(offlab, elsewhere, **own_cache)
    shutil.rmtree(prefix)  # it is large


@needs_git
def test_a_clone_and_its_tarball_hold_the_same_files(tmp_path):
    source = clone(tmp_path / "clone")
    unpacked = unpack(make_dist(source, tmp_path / "dist"), tmp_path / "unpacked")
    extra = ("-x", ".git", "-x", "COMMIT", "-x", "MANIFEST")
    call("diff", "-r", "--no-dereference", *extra, source, unpacked, cwd=tmp_path)
    assert (unpacked / "COMMIT").read_text() == head(source) + "\n"

    (source / "LICENSE").write_text("changed")
    changed = unpack(make_dist(source, tmp_path / "dist"), tmp_path / "changed")
    assert (changed / "COMMIT").read_text() == head(source) + "+changes\n"


def test_an_unpacked_tarball_packs_to_the_same_bytes(tarball, tmp_path):
    source = unpack(tarball, tmp_path / "unpacked")
    (source / "notes.txt").write_text("not part of the release")
    assert make_dist(source, tmp_path / "again").read_bytes() == tarball.read_bytes()
    with tarfile.open(tarball) as packed:
        assert f"{source.name}/LICENSE" in packed.getnames()


def test_a_prefix_that_cannot_be_written_is_refused(tmp_path):
    (tmp_path / "file").touch()
    build = program.find("host").path.parents[1]
    done = call("tools/install.sh", build, tmp_path / "file" / "prefix", cwd=ROOT, status=2)
    assert "cannot write to" in done.stderr


def launcher(prefix, **scripts):
    """The installed offbench, called through a link, with a shell script as each build."""
    for build, script in scripts.items():
        path = prefix / "libexec" / "offbench" / build / "offbench"
        path.parent.mkdir(parents=True)
        path.write_text(f"#!/bin/sh\n{script}\n")
        path.chmod(0o755)
    script = prefix / "libexec/offbench/bin/offbench"
    script.parent.mkdir()
    shutil.copy(ROOT / "tools/launchers/offbench.sh", script)
    (prefix / "link").symlink_to(script)
    return prefix / "link"


HOST = 'echo "host $2"; exit 1'
USABLE = """[ "$1" = info ] && echo '{"usable":true,"reason":null}' || echo "gpu $2"; exit 1"""
UNUSABLE = """echo '{"usable":false,"reason":"no driver","device":{"kind":"gpu"}}'"""
BROKEN = "echo libomptarget is missing >&2; exit 127"


@pytest.mark.parametrize(
    ("builds", "ran", "said"),
    [
        ({"offload": USABLE}, "gpu", None),
        ({"offload": UNUSABLE}, "host", "no GPU is usable: no driver"),
        ({"offload": BROKEN}, "host", "the GPU build does not start: libomptarget is missing"),
        ({}, "host", "no GPU build is installed"),
    ],
    ids=["usable", "unusable", "broken", "absent"],
)
def test_the_launcher_takes_a_usable_gpu_and_otherwise_says_why_not(tmp_path, builds, ran, said):
    done = call(launcher(tmp_path, host=HOST, **builds), "run", "a  b", cwd="/", status=1)
    assert done.stdout == f"{ran} a  b\n"
    assert done.stderr == (f"offbench: running on the CPU, as {said}\n" if said else "")


def test_the_launcher_obeys_a_choice_of_build(tmp_path):
    offbench = launcher(tmp_path, host=HOST, offload=USABLE)
    assert call(offbench, "run", cwd="/", status=1, OFFBENCH_PROGRAM="host").stdout == "host \n"
    done = call(offbench, "run", cwd="/", status=3, OFFBENCH_PROGRAM="likwid")
    assert "no likwid build is installed" in done.stderr
