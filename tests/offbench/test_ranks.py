"""--mpi: one problem over several ranks, which talk through shared memory."""

import numpy as np
import oracle
import pytest
from driver import GPU, MACHINE, USAGE, WRONG, mpi_folder, usable, variant_names
from hypothesis import given, settings
from hypothesis import strategies as st
from test_oracle import bodies, reals

DEVICES = ["host", "emulated", GPU]
INPUTS = {
    "crunch": (37, 2, {"u": reals(37), "v": reals(37, seed=1), "A": reals((37, 37)).T}),
    "heat": (29, 14, {"grid": np.abs(reals((29, 29), scale=50))}),
    "nbody": (301, 2, {"bodies": bodies(301)}),
}


def kernels(workload):
    return [name for name in variant_names(workload) if name != "reference"]


@pytest.mark.parametrize("build", DEVICES)
@pytest.mark.parametrize("workload", INPUTS)
def test_loaded_arrays_give_numpys_results_whole(build, workload, tmp_path):
    """A is saved in Fortran's order, and heat's shares are thinner than its halos."""
    size, steps, arrays = INPUTS[workload]
    for name, values in arrays.items():
        np.save(tmp_path / name, values)
    options = {"load": tmp_path, "save": tmp_path / "out", "steps": steps, "block": 32}
    [record] = usable(build).over(3).passes(workload, **options)
    assert (record["ranks"], record["check"]["complete"]) == (3, True)
    for name, wanted in (arrays | getattr(oracle, workload)(arrays, size, steps)).items():
        found = np.load(tmp_path / "out" / f"{name}.npy")
        np.testing.assert_allclose(found, wanted, atol=1e-11 * np.abs(wanted).max())


@pytest.mark.parametrize("build", ["host", GPU])
@pytest.mark.parametrize(
    ("workload", "options"),
    [
        ("crunch", {"size": [2, 101], "panel_rows": [0, 7]}),
        ("heat", {"size": [8, 150], "steps": [1, 13], "data": ["resident", "copy"]}),
        ("nbody", {"size": [2, 1300], "steps": 2}),
        ("saxpy", {"size": [2, 1001]}),
        ("particles", {"size": 999, "steps": 3}),
        ("fractal", {"size": 50}),
    ],
)
def test_every_variant_is_checked_as_on_one_device(build, workload, options):
    """With three ranks, some sizes leave one without a row."""

    def facts(record):
        check = [record["check"][key] for key in ("method", "compared", "elements", "steps")]
        return record["params"], record["flops"], record["bytes"], record["items"], check

    options = {"variant": kernels(workload), **options}
    alone = usable(build).passes(workload, **options)
    spread = usable(build).over(3).passes(workload, **options)
    assert list(map(facts, spread)) == list(map(facts, alone))


@pytest.mark.parametrize("build", ["host", GPU])
def test_a_large_plate_is_checked_whole_by_the_plain_kernel(build):
    [record] = usable(build).over(2).passes("heat", size=1300, steps=13)
    assert (record["check"]["method"], record["check"]["complete"]) == ("plain kernel", True)


@settings(max_examples=8)
@given(ranks=st.integers(1, 5), size=st.integers(1, 30), steps=st.integers(1, 5))
def test_halos_reach_across_any_number_of_ranks(extended, ranks, size, steps):
    [record] = extended.over(ranks).passes("ripple", size=size, steps=steps)
    assert (record["ranks"], record["check"]["compared"]) == (ranks, size)


@pytest.mark.parametrize(("variant", "exchanges"), [("naive", 24), ("temporal", 3), ("tuned", 2)])
def test_halos_are_as_deep_as_a_pass_has_steps(host, variant, exchanges):
    [record] = host.over(2).passes("heat", variant=variant, size=1415, steps=24, threads=1)
    traffic = record["communication"]
    assert (traffic["exchanges"], traffic["bytes"]) == (exchanges, 2 * 24 * 1415 * 8)
    assert 0 < traffic["exposed_seconds"] <= traffic["seconds"] <= record["seconds"]


@pytest.mark.parametrize(("workload", "size"), [("crunch", 8000), ("heat", 8000), ("nbody", 10**6)])
def test_a_rank_holds_little_more_than_its_share(host, workload, size):
    def held(program):
        return program.run(workload, size=size, dry_run=True)[0]["working_set_bytes"]

    assert held(host) / 4 < held(host.over(4)) < 0.47 * held(host)
    assert workload == "nbody" or held(host.over(4)) < 0.26 * held(host)


def test_ranks_on_one_node_divide_its_memory(host, cgroup):
    [record] = host.over(2).run("heat", size=4000, env=cgroup(200_000_000), status=MACHINE)
    assert "100000000 available (100 MB), for each rank" in record["reason"]


def test_each_rank_takes_a_device_of_its_own(emulated):
    def devices(**options):
        return emulated.over(3).passes("saxpy", block=4, **options)[0]["mpi"]["devices"]

    assert (devices(), devices(device=1)) == (3, 1)


@pytest.mark.parametrize(
    ("workload", "fault", "cause"),
    [
        ("ripple", "last-row", "rank 2: line[49] is -1"),
        ("ripple", "no-halos", "rank 0: line[15] is"),
        ("ramp", "past-end", "rank 2: line is written past its end"),
    ],
)
def test_a_wrong_rank_fails_the_run(extended_anywhere, workload, fault, cause):
    options = {"size": 50, "block": 4, "fault": [fault, "none"], "status": WRONG}
    wrong, right = extended_anywhere.over(3).run(workload, **options)
    assert wrong["reason"].startswith(cause)
    assert (wrong["rate"], right["status"]) == (None, "pass")


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("crash", "ripple kernel did not end: the variant crashed: Segmentation fault"),
        ("exit", "the variant called exit"),
        ("hang", "hung or outlasted the limit"),
        ("killed", "another rank"),
    ],
)
def test_a_rank_that_dies_ends_the_run_with_the_cause(extended, fault, cause):
    arguments = ("run", "ripple", "--fault", fault, "--max-seconds", 0.5 if fault == "hang" else 99)
    done = extended.over(2)(*arguments, "--json", status=None, timeout=30)
    assert done.returncode != 0
    assert "{" not in done.stdout  # no record, though the launcher may say what happened
    assert cause in done.stderr


def test_a_file_that_only_one_rank_cannot_use_ends_all(host, tmp_path):
    grid = np.zeros((20, 20))
    grid[19, 3] = np.nan
    np.save(tmp_path / "grid", grid)
    done = host.over(2)("run", "heat", "--load", tmp_path, "--json", status=USAGE, timeout=30)
    assert "rank 1 on " in done.stderr
    assert "element 383 is NaN" in done.stderr


@pytest.mark.parametrize(
    ("workload", "options", "reason"),
    [
        ("sort", {}, "splits into pieces"),
        ("heat", {"variant": "reference"}, "sequential"),
        ("saxpy", {"data": "pipelined"}, "does not go with"),
    ],
)
def test_what_cannot_be_spread_is_skipped_once(host, workload, options, reason):
    [record] = host.over(2).run(workload, size=64, **options)
    assert record["reason"].count(reason) == 1
    assert not record["reason"].startswith("rank")


def test_separate_jobs_of_one_rank_are_noticed(host):
    env = {"SLURM_STEP_NUM_TASKS": 2, "UCX_TLS": "self,sm"}
    env["OFFBENCH_MPI"] = mpi_folder() / "liboffbench-mpi.so"
    done = host("run", "heat", "--size", 20, "--mpi", "--json", env=env, status=USAGE)
    assert "started 2 processes" in done.stderr
    assert done.stdout == ""
    assert "without --mpi" in host("run", "heat", "--size", 20, env={"PMI_SIZE": 2}).stderr


def test_without_the_mpi_build_the_message_says_how_to_make_it(host, tmp_path):
    done = host("run", "heat", "--mpi", env={"OFFBENCH_MPI": tmp_path / "no.so"}, status=MACHINE)
    assert "make mpi" in done.stderr
