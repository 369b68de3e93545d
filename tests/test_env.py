"""`offlab env`, and the command line's own options."""

import pkgutil
import sys
import tomllib
from pathlib import Path

import pytest
from installs import EMULATED, ROOT, after_env, call

from offlab import cli, commands, installation

OFFLAB = Path(sys.executable).with_name("offlab")
GPU = "-fopenmp -fopenmp-targets=nvptx64-nvidia-cuda --offload-arch=sm_90"
KERNEL = """
    double sum = 0;
    int on_device = 0;
#pragma omp target teams distribute parallel for map(to: p[0:100]) reduction(+: sum, on_device)
    for (int i = 0; i < 100; i++) {
        sum += sqrt(p[i]) + sin(p[i] - 4);
        on_device += !omp_is_initial_device();
    }
"""
PROGRAMS = {
    "clang": (
        "app.c",
        "#include <stdio.h>\n"
        "int main(void) { double p[100]; for (int i = 0; i < 100; i++) p[i] = 4;"
        + KERNEL
        + 'printf("%g %d", sum, on_device); }',
    ),
    "clang++": (
        "app.cpp",
        "#include <iostream>\n#include <vector>\n"
        "int main() { std::vector<double> v(100, 4); double *p = v.data();"
        + KERNEL
        + "std::cout << sum << ' ' << on_device; }",
    ),
}


@pytest.fixture
def shell(tmp_path):
    def run(script, build=None):
        build = build or installation.existing("host/offbench").parents[1]
        cache = tmp_path / "Ada's $cache"
        return after_env(OFFLAB, script, cwd=tmp_path, XDG_CACHE_HOME=cache, OFFBENCH_BUILD=build)

    return run


@pytest.fixture
def has_clang():
    if not installation.existing("offload/offbench"):
        pytest.skip("no clang can offload here")


@pytest.mark.usefixtures("has_clang")
@pytest.mark.parametrize("compiler", PROGRAMS)
@pytest.mark.parametrize(("flags", "on_device"), [(EMULATED, 100), (GPU, 0)], ids=["cpu", "gpu"])
def test_the_textbook_command_builds_and_runs(shell, compiler, flags, on_device, tmp_path):
    name, text = PROGRAMS[compiler]
    (tmp_path / name).write_text(f"#include <math.h>\n#include <omp.h>\n{text}\n")
    compile_then_link = f"{compiler} -Werror -O3 {flags} -c {name}; {compiler} {flags} app.o -lm"
    done = shell(f"{compile_then_link}; env -i CUDA_VISIBLE_DEVICES= ./a.out")
    assert (done.stdout, done.stderr) == (f"200 {on_device}", "")


@pytest.mark.usefixtures("has_clang")
def test_that_clang_answers_the_questions_of_a_build_system(shell):
    shell("clang -v; clang++ --version; clang -Werror -E -x c /dev/null")


def test_it_may_be_run_twice_and_leaves_python_alone(shell):
    where = "type -P offbench offlab python3 || true"
    first, second = shell(f'{where}; echo; eval "$(offlab env)"; {where}').stdout.split("\n\n")
    assert first.splitlines() == second.splitlines()
    assert ["/offbench/env/" in path for path in first.splitlines()[:3]] in (
        [True, True, False],
        [True, True],
    )


def test_the_version_is_the_projects(tmp_path):
    version = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    assert call(OFFLAB, "--version", cwd=tmp_path).stdout == f"offlab {version}\n"


def test_the_help_lists_every_command_once():
    modules = [each.name for each in pkgutil.iter_modules(commands.__path__) if each.name[0] != "_"]
    lines = cli.build_parser([]).format_help().splitlines()
    listed = [line.split()[0] for line in lines if line.startswith("  ") and line[2] != " "]
    assert sorted(listed) == sorted(modules)
