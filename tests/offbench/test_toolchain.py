"""The build picks tools that work together, and names what it lacks."""

import shutil

import pytest
from driver import ROOT, Offbench, built, catalogue, execute, make


def script(path, body):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)


def mock_cuda(folder, release):
    for tool in ("ptxas", "nvlink"):
        script(folder / "bin" / tool, f"echo 'Cuda compilation tools, release {release}, V0'")
    for part in ("include", "nvvm/libdevice"):
        (folder / part).mkdir(parents=True)
    return folder


def refusal(build, *arguments, env=None):
    done = make(build, *arguments, env=env)
    assert done.returncode != 0
    assert not list(build.glob("*/offbench"))
    return done.stderr


@pytest.fixture
def clang_19():
    built("emulated")  # so its offload runtime is there too
    if not shutil.which("clang-19"):
        pytest.skip("no clang-19")
    return "CC=clang-19"


@pytest.mark.parametrize(
    ("release", "cause"), [("13.0", "clang 19 with CUDA 13.0"), ("10.2", "too old")]
)
def test_a_cuda_that_is_known_to_fail_is_refused(clang_19, release, cause, tmp_path):
    cuda = mock_cuda(tmp_path / "toolkit", release)
    message = refusal(tmp_path, "offload", clang_19, f"CUDA_HOME={cuda}")
    assert cause in message
    assert "CUDA 12" in message


def test_the_missing_part_of_a_cuda_is_named(clang_19, tmp_path):
    cuda = mock_cuda(tmp_path / "toolkit", "12.4")
    (cuda / "bin/nvlink").unlink()
    message = refusal(tmp_path, "offload", clang_19, f"CUDA_HOME={cuda}")
    assert f"{cuda}/bin/nvlink is missing" in message


@pytest.mark.parametrize("architecture", ["hopper", "sm_12"])
def test_an_unknown_architecture_is_named(clang_19, architecture, tmp_path):
    cuda = mock_cuda(tmp_path / "toolkit", "12.4")
    settings = (clang_19, f"CUDA_HOME={cuda}", f"GPU_ARCH={architecture}")
    message = refusal(tmp_path, "offload", *settings)
    assert "GPU_ARCH" in message
    assert architecture in message


def test_a_compiler_that_is_absent_or_unfit_is_named(tmp_path):
    assert "CC=no-such-cc was not found" in refusal(tmp_path, "host", "CC=no-such-cc")
    assert "CC=false cannot build an OpenMP program" in refusal(tmp_path, "host", "CC=false")
    assert "CC=false is not a recent clang" in refusal(tmp_path, "offload", "CC=false")


@pytest.fixture
def bare_machine(tmp_path):
    """A PATH on which no compiler works, no package is installed, and apt-get leaves a mark."""
    tools = tmp_path / "bin"
    for name in ("cc", "gcc", "clang", "dpkg-query", *(f"clang-{v}" for v in range(18, 23))):
        script(tools / name, "exit 1")
    for name in ("apt-get", "sudo"):
        script(tools / name, f"touch '{tmp_path}/installed'")
    return {"PATH": f"{tools}:/usr/bin:/bin", "CC": ""}


@pytest.mark.parametrize(
    ("target", "missing"),
    [("host", "missing a C compiler with OpenMP"), ("offload", "missing clang 19")],
)
def test_what_is_missing_is_named_and_not_installed(bare_machine, target, missing, tmp_path):
    message = refusal(tmp_path, target, "INSTALL_PACKAGES=no", env=bare_machine)
    assert missing in message
    assert "libomp-19-dev" in message
    assert not (tmp_path / "installed").exists()


def test_packages_that_are_present_are_left_alone(bare_machine, tmp_path):
    script(tmp_path / "bin/dpkg-query", "printf installed")
    env = bare_machine | {"INSTALL_PACKAGES": "yes"}
    assert execute(ROOT / "tools/packages.sh", "clang-19", env=env).returncode == 0
    assert not (tmp_path / "installed").exists()


QUICK_TO_COMPILE = "CFLAGS=-O1 -DOFFBENCH_ROLLED_LOOPS"


@pytest.mark.skipif(not shutil.which("gcc"), reason="no gcc")
def test_gcc_builds_the_host_program_and_a_bad_cuda_does_not_stop_it(tmp_path):
    done = make(tmp_path, "all", "CC=gcc", QUICK_TO_COMPILE, f"CUDA_HOME={tmp_path}/absent")
    assert done.returncode == 0, done.stderr
    assert "No offload build" in done.stdout
    offbench = Offbench(tmp_path / "host/offbench")
    assert "gcc" in offbench.json("info")[0]["build"]["compiler"]
    for workload in catalogue():
        offbench.passes(workload, variant="all", size=[17, 67], steps=2)
    for _ in range(10):  # GCC's runtime has hung after a nowait kernel, in one run of three
        offbench("run", "crunch", "--size", "17,67", "--repeats", 1, timeout=60)


@pytest.mark.skipif(not shutil.which("gcc"), reason="no gcc")
def test_with_gcc_each_team_runs_once_and_every_thread_takes_some(tmp_path):
    sources = (ROOT / "tests/offbench/teams_side_by_side.c", ROOT / "host/gcc_teams.c")
    flags = ("-fopenmp", "-foffload=disable", "-D_GNU_SOURCE", f"-I{ROOT}/src/include")
    folders = (f"-I{ROOT}/host", f"-I{ROOT}/src")
    done = execute("gcc", *flags, *folders, *sources, "-ldl", "-o", tmp_path / "teams")
    assert done.returncode == 0, done.stderr
    assert execute(tmp_path / "teams").stdout.split() == [str(sum(range(10))), "3"]
