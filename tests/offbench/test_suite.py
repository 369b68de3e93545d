"""The tests can fail: where a build or a card is called for, its absence is no reason to skip."""

import sys

import pytest
from driver import BUILD, HERE, MACHINE, ROOT, built, execute, make

NO_GPU = {"OMP_TARGET_OFFLOAD": "disabled"}
GPU_TEST = f"{HERE}/test_known_values.py::test_crunch_on_ones[offload]"


def run_pytest(*arguments, **env):
    command = (sys.executable, "-m", "pytest", "-p", "no:cacheprovider", *arguments)
    return execute(*command, env={"CI": "", "OFFBENCH_NEEDS_GPU": "", **env}, cwd=ROOT)


@pytest.mark.parametrize(("ci", "outcome"), [("true", "1 failed"), ("", "1 skipped")])
def test_in_ci_a_missing_build_fails(tmp_path, ci, outcome):
    assert outcome in run_pytest(GPU_TEST, CI=ci, OFFBENCH_BUILD=tmp_path).stdout


@pytest.mark.parametrize("broken", ["gpu-tests", "emulated", "sanitized"])
@pytest.mark.parametrize("ci", ["true", ""])
def test_in_ci_a_build_that_does_not_compile_stops_make_test(tmp_path, broken, ci):
    pytest_program = tmp_path / "venv/bin/pytest"
    pytest_program.parent.mkdir(parents=True)
    pytest_program.symlink_to("/bin/true")
    (tmp_path / "venv/.with-test").touch()
    (tmp_path / "submake").write_text(f'[ "$1" != {broken} ]\n')
    done = make(tmp_path, "test", f"SUBMAKE=sh {tmp_path}/submake", env={"CI": ci})
    assert (done.returncode != 0) == (ci == "true"), done.stderr


def test_the_gpu_tests_fail_without_a_card():
    built("offload")
    done = execute(ROOT / "tools/test-gpu.sh", BUILD, env=NO_GPU)
    assert (done.returncode, "no usable GPU" in done.stderr) == (MACHINE, True)
    assert "1 failed" in run_pytest(GPU_TEST, OFFBENCH_NEEDS_GPU=1, **NO_GPU).stdout


def test_the_gpu_tests_are_found_with_a_bundle_and_without_offlab(host, tmp_path):
    (tmp_path / "host").symlink_to(host.path.parent)
    for absent in ("offlab", "msgspec", "matplotlib"):
        (tmp_path / f"{absent}.py").write_text("raise ImportError\n")
    arguments = (HERE, "-m", "gpu", "--collect-only", "-q", "-o", f"pythonpath={tmp_path}")
    done = run_pytest(*arguments, OFFBENCH_BUILD=tmp_path)
    assert done.returncode == 0, done.stdout
    assert "test_walk.py" in done.stdout
