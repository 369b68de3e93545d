"""The build picks tools that work together, and names what it lacks."""

import re
import shutil

import pytest
from driver import (
    BUILD,
    ROOT,
    Offbench,
    catalogue,
    configuration,
    execute,
    make,
    script,
    settings_of,
)


def mock_cuda(folder, complaint="exit 0"):
    version = '[ "$1" != --version ] || exec echo "Cuda compilation tools, release 12.4, V0"'
    for tool in ("ptxas", "nvlink"):
        script(folder / "bin" / tool, f"{version}\n{complaint}")
    for part in ("include", "nvvm/libdevice"):
        (folder / part).mkdir(parents=True)
    return folder


def refusal(build, *arguments, env=None):
    done = make(build, *arguments, env=env)
    assert done.returncode != 0
    assert not list(build.glob("*/offbench"))
    return done.stderr


@pytest.fixture
def clang():
    return f"CC={configuration('emulated')['COMPILER']}"


def test_a_toolchain_that_fails_the_trial_is_refused_in_its_own_words(clang, tmp_path):
    cuda = mock_cuda(tmp_path / "toolkit", "echo 'ptxas fatal : not today' >&2; exit 1")
    (cuda / "nvvm/libdevice/libdevice.10.bc").symlink_to(empty_bitcode(clang, tmp_path))
    message = refusal(tmp_path, "offload", clang, f"CUDA_HOME={cuda}", "GPU_ARCH=sm_80")
    assert f"with CUDA 12.4 ({cuda}), ptxas fatal : not today" in message


def empty_bitcode(clang, folder):
    flags = ("--target=nvptx64-nvidia-cuda", "-march=sm_80", "-emit-llvm", "-c", "-xc", "/dev/null")
    execute(*clang.removeprefix("CC=").split(), *flags, "-o", folder / "empty.bc")
    return folder / "empty.bc"


def test_the_missing_part_of_a_cuda_is_named(clang, tmp_path):
    cuda = mock_cuda(tmp_path / "toolkit")
    (cuda / "bin/nvlink").unlink()
    message = refusal(tmp_path, "offload", clang, f"CUDA_HOME={cuda}", "GPU_ARCH=sm_80")
    assert f"{cuda}/bin/nvlink is missing" in message


@pytest.mark.parametrize("architecture", ["hopper", "sm_12", "sm_52", "gfx1100", "gfx90a,sm_80"])
def test_an_unknown_architecture_is_named(architecture, tmp_path):
    assert f"GPU_ARCH: '{architecture}'" in refusal(tmp_path, "offload", f"GPU_ARCH={architecture}")


def test_a_compiler_that_is_absent_or_unfit_is_named(tmp_path):
    assert "CC=no-such-cc was not found" in refusal(tmp_path, "host", "CC=no-such-cc")
    assert "CC=false is not a C compiler with OpenMP" in refusal(tmp_path, "host", "CC=false")
    assert "CC=false is not a compiler that can offload" in refusal(tmp_path, "offload", "CC=false")


@pytest.fixture
def bare_machine(tmp_path):
    """A PATH on which no compiler works and nothing can be fetched. apt-get notes its calls."""
    tools = tmp_path / "bin"
    compilers = ("cc", "gcc", "clang", *(f"clang-{v}" for v in range(18, 23)))
    for name in (*compilers, "dpkg-query", "micromamba", "curl"):
        script(tools / name, "exit 1")
    script(tools / "sudo", 'exec "$@"')
    script(tools / "apt-get", f'echo "$*" >>{tmp_path}/apt')
    return {"PATH": f"{tools}:/usr/bin:/bin", "CC": "", "TOOLCHAINS": tmp_path / "toolchains"}


@pytest.mark.parametrize("allowed", ["", "yes", "no"])
@pytest.mark.parametrize("target", ["host", "offload"])
def test_a_missing_compiler_never_comes_from_the_system(bare_machine, target, allowed, tmp_path):
    settings = (f"INSTALL_PACKAGES={allowed}", "GPU_ARCH=sm_80")
    assert "cannot get llvm-19" in refusal(tmp_path, target, *settings, env=bare_machine)
    assert not (tmp_path / "apt").exists()


@pytest.mark.parametrize("allowed", ["", "yes", "no"])
def test_packages_are_installed_only_when_asked_and_remove_none(bare_machine, allowed, tmp_path):
    script(tmp_path / "venv/bin/pytest", "true")
    (tmp_path / "venv/.with-test").touch()
    (tmp_path / "apt").touch()
    done = make(tmp_path, "test", "SUBMAKE=true", env=bare_machine | {"INSTALL_PACKAGES": allowed})
    assert done.returncode == 0, done.stderr
    calls = [line.split() for line in (tmp_path / "apt").read_text().splitlines()]
    installs = [call for call in calls if "install" in call]
    assert ["--no-remove" in call for call in installs] == ([True] if allowed == "yes" else [])


def test_packages_that_are_present_are_left_alone(bare_machine, tmp_path):
    script(tmp_path / "bin/dpkg-query", "printf installed")
    assert execute(ROOT / "tools/packages.sh", "likwid", env=bare_machine).returncode == 0
    assert not (tmp_path / "apt").exists()


def test_every_build_takes_the_first_clang_that_can_offload(bare_machine, tmp_path):
    real = configuration("offload")["COMPILER"]
    cuda = [setting for setting in settings_of("offload") if "CUDA_HOME" in setting]

    def chosen(build):
        env = bare_machine | {"INSTALL_PACKAGES": "no", "GPU_ARCH": "sm_80"}
        env |= dict(setting.split("=") for setting in cuda)
        for name in ("host", "emulated"):
            done = execute("tools/configure.sh", name, build, env=env, cwd=ROOT)
            assert done.returncode == 0, done.stderr
        configs = [path.read_text() for path in build.glob("*/config.mk")]
        assert len(configs) == 3
        return {re.search("COMPILER := (.*)", config)[1] for config in configs}

    cpu_only = f'case "$*" in *--offload-arch*) exit 1 ;; esac; exec {real} "$@"'
    script(tmp_path / "bin/clang", cpu_only)
    pinned = tmp_path / "toolchains/llvm-19"
    script(pinned / "bin/clang", f'exec {real} "$@"')
    (pinned / "complete").touch()
    assert chosen(tmp_path / "first") == {f"{pinned}/bin/clang"}
    script(tmp_path / "bin/clang-21", f'exec {real} "$@"')
    assert chosen(tmp_path / "second") == {f"{tmp_path}/bin/clang-21"}


def test_clean_removes_only_the_folders_that_make_created(tmp_path):
    script(tmp_path / "mpi/my-own-file", "")
    make(tmp_path, "host", "CC=false")
    assert (tmp_path / "host").is_dir()
    assert make(tmp_path, "clean").returncode != 0
    assert [path.name for path in tmp_path.rglob("*")] == ["mpi", "my-own-file"]


@pytest.mark.parametrize("status", [0, 7])
def test_a_step_takes_one_line_and_shows_its_log_only_if_it_fails(status, tmp_path):
    command = ("sh", "-c", f"echo detail; echo noise >&2; exit {status}")
    done = execute(ROOT / "tools/step.sh", tmp_path / "log", "Working", *command)
    assert (done.returncode, done.stdout) == (status, "")
    assert (tmp_path / "log").read_text() == "detail\nnoise\n"
    first, *rest = done.stderr.splitlines()
    assert first.startswith("Working ...")
    assert rest[:2] == (["detail", "noise"] if status else [])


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


@pytest.mark.parametrize("setting", ["PATH={0}:{1}", "CC={0}/clang"])
@pytest.mark.parametrize("folder", ["build/bin", "other/bin", "offbench/env/0"])
def test_the_clang_that_we_offer_is_never_chosen(folder, setting, tmp_path):
    real = configuration("emulated")["COMPILER"]
    (tmp_path / folder).mkdir(parents=True)
    shutil.copy(BUILD / "bin/clang", tmp_path / folder)
    name, value = setting.format(tmp_path / folder, "/usr/bin:/bin").split("=")
    (tmp_path / "build").mkdir(exist_ok=True)
    (tmp_path / "build/compiler.txt").write_text("" if name == "PATH" else real)
    done = execute("tools/configure.sh", "host", tmp_path / "build", env={name: value}, cwd=ROOT)
    assert done.returncode == 0, done.stderr
    assert str(tmp_path / folder) not in (tmp_path / "build/host/config.mk").read_text()
