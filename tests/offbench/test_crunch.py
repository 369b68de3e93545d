"""What is particular to crunch: panels, the task graph and the three classic programs."""

from functools import cache

import numpy as np
import pytest
from driver import (
    BUILD,
    GPU,
    NARROW_TEAMS,
    ROOT,
    USAGE,
    Offbench,
    built,
    copy_build,
    execute,
    make,
    settings_of,
    usable,
)


@pytest.fixture(params=["host", "emulated", GPU])
def offbench(request):
    return usable(request.param)


def test_panels_pass_and_their_production_is_timed_apart(offbench):
    sweep = {"variant": "all", "panel_rows": [1, 7, 22], "data": ["resident", "copy"]}
    for record in offbench.passes("crunch", size=23, steps=2, env=NARROW_TEAMS, **sweep):
        assert record["phases"]["produce"] > 0
        assert record["seconds"] == record["phases"]["compute"]


def test_panels_give_the_results_of_the_whole_matrix(host, tmp_path):
    host.passes("crunch", size=53, save=tmp_path / "whole")
    host.passes("crunch", size=53, panel_rows=5, save=tmp_path / "panels")
    whole, panels = (np.load(tmp_path / each / "z.npy") for each in ("whole", "panels"))
    np.testing.assert_allclose(panels, whole, rtol=1e-13)


def test_a_loaded_matrix_is_never_replaced_by_generated_panels(host, tmp_path):
    host.passes("crunch", size=20, save=tmp_path)
    assert "A.npy" in host.rejects("crunch", load=tmp_path, panel_rows=[0, 5])


def test_the_costs_of_the_four_functions(host):
    n = 101
    [record] = host.passes("crunch", size=n)
    assert {each["name"]: (each["flops"], each["bytes"] / 8) for each in record["functions"]} == {
        "function_a": (2 * n, 2 * n),
        "function_b": (n, 3 * n),
        "function_c": (2 * n * n, n * n + 2 * n),
        "function_d": (n + 51, 3 * n),
    }


@pytest.mark.parametrize(
    ("build", "times"),
    [("host", 200), pytest.param("offload", 200, marks=GPU.marks), ("emulated", 40)],
)
def test_the_task_graph_many_times(build, times):
    seeds = [5] * times
    records = usable(build).passes("crunch", variant="tasks", size=9, seed=seeds, env=NARROW_TEAMS)
    assert len(records) == times
    assert len({record["check"]["max_error"] for record in records}) == 1
    for record in records:
        a, b, c, d = record["functions"]
        assert b["end"] <= c["start"] <= c["end"] <= d["start"]
        assert a["start"] <= a["end"] <= d["start"]


def test_the_task_graph_starts_and_ends_cleanly_again_and_again(host):
    # A fault of the OpenMP runtime's helper threads showed in about one process of 30.
    for _ in range(100):
        host.passes("crunch", variant="tasks", size=64)


@pytest.fixture(scope="module")
def classic_program(tmp_path_factory):
    """Makes one of the three in the root of a mirror of the checkout."""
    root = tmp_path_factory.mktemp("classic")
    for part in ("Makefile", "analysis", "host", "offload", "src", "tools", "build"):
        (root / part).symlink_to(ROOT / part)

    @cache
    def build(name):
        config = "host" if name == "number_crunching" else "offload"
        if not (root / "copy" / config).exists():
            copy_build(config, root / "copy")
        done = make("copy", *settings_of(config), name, root=root)
        assert done.returncode == 0, done.stderr
        return Offbench(root / name)

    return build


def classic_text(n):
    shown = min(n, 30)
    vectors = {"x": [2] * shown, "y": [2 * n] * shown, "z": ([4 * n, 2 * n + 2] * 15)[:shown]}
    text = f"N: \n{n}\ns: \n{n:g}\n"
    for name, values in vectors.items():
        text += f"{name}: \n" + "".join(f"{value:g} " for value in values) + "\n"
    return text


@pytest.mark.parametrize("name", ["number_crunching", "loopgpu", "taskgpu"])
def test_the_classic_programs_print_the_same_text(classic_program, name):
    for n in (1, 5, 30, 1001):
        assert classic_program(name)(n).stdout == classic_text(n)


def test_the_stand_alone_example_prints_it_too(tmp_path):
    built("emulated")
    flags = ("-O3", "-fopenmp", "-fopenmp-targets=x86_64-pc-linux-gnu", "-o", tmp_path / "tasks")
    done = execute(BUILD / "bin/clang", ROOT / "docs/example/tasks.c", *flags)
    assert (done.returncode, done.stderr) == (0, "")
    for n in (1, 30, 301):
        assert Offbench(tmp_path / "tasks")(n).stdout == classic_text(n)


@pytest.mark.gpu
@pytest.mark.parametrize("name", ["loopgpu", "taskgpu"])
def test_the_gpu_programs_print_it_from_the_gpu(name):
    usable("offload")
    done = built(name)(1001)
    assert (done.stdout, done.stderr) == (classic_text(1001), "")


@pytest.mark.parametrize("name", ["loopgpu", "taskgpu"])
def test_without_a_gpu_the_gpu_programs_say_so(classic_program, name):
    done = classic_program(name)(7, env={"OMP_TARGET_OFFLOAD": "disabled"})
    assert done.stdout == classic_text(7)
    assert "running on the CPU" in done.stderr


@pytest.mark.parametrize("arguments", [[], ["0"], ["-3"], ["2.5"], ["ten"], ["1", "2"], ["1e30"]])
def test_a_classic_program_wants_one_whole_number(classic_program, arguments):
    assert "usage" in classic_program("number_crunching")(*arguments, status=USAGE).stderr


@pytest.mark.gpu
@pytest.mark.parametrize("panel_rows", [0, 3000])
def test_function_a_runs_beside_the_other_branch(panel_rows):
    """In some run, since the other tests share the card."""
    options = {"size": 20000, "panel_rows": panel_rows, "seed": [1, 2, 3], "repeats": 5}
    records = usable("offload").passes("crunch", variant="tasks", **options)
    spans = [record["functions"] for record in records]
    assert any(b["start"] < a["end"] and a["start"] < c["end"] for a, b, c, _ in spans)
    assert all(max(a["end"], c["end"]) <= d["start"] for a, _, c, d in spans)
