"""offlab peers: its rows, its arithmetic, its checks, and what it does when a peer fails."""

import json
import os
import shutil
import signal
import sys
from dataclasses import replace

import numpy as np
import pytest

from made_up_records import run, typed
from offlab import cli, program, records
from offlab.errors import MachineError, UsageError
from offlab.run.peers import agreement, libraries, likwid_bench, numpy_matmul, ours, rows, timing
from offlab.run.peers.problem import Form


def peers(tmp_path, *arguments, build="host"):
    out = tmp_path / "new folder" / "peers.jsonl"
    status = cli.main(["peers", *arguments, "--program", build, "--small", "--out", str(out)])
    stored = (json.loads(record.text) for record in records.stream([out], keep_text=True))
    return status, {record["peer"]["row"]: record for record in stored}


def test_a_name_selects_the_rows_that_begin_with_its_words():
    def names(*given):
        return [row.name for row in rows.select(rows.GPU_ROWS, list(given))]

    assert names("matmul-f64") == ["matmul f64", "matmul f64 ozaki"]
    assert names("matmul-i8", "heat") == ["heat", "matmul i8"]
    assert names("sort", "crunch") == ["crunch", "sort"]
    assert names("small-sort") == ["small sort 2^16", "small sort 2^20", "small sort 2^24"]
    assert names("tasks-40960", "small-matmul-f32-1024") == ["small matmul f32 1024", "tasks 40960"]
    assert len(names()) == len(rows.GPU_ROWS)
    with pytest.raises(UsageError, match=r"no row 'mat'.*matmul-f64"):
        names("mat")


def test_the_numpy_row_is_a_full_record(tmp_path, capsys, monkeypatch, cgroup):
    for name, value in cgroup(40_000_000).items():  # with little memory, the ceilings are quick
        monkeypatch.setenv(name, str(value))
    status, found = peers(tmp_path, "matmul")
    record = found["matmul f64"]
    peer = record["peer"]
    assert status == 0
    assert (record["status"], record["variant"], peer["name"]) == ("pass", "tuned", "NumPy")
    assert (peer["agrees"], peer["agreed_at_size"]) == (True, rows.SMALL_SIZE)
    assert peer["seconds"] == pytest.approx(np.median(peer["samples"]))
    assert peer["ratio"] == pytest.approx(peer["seconds"] / record["seconds"])
    assert (peer["ours"]["rate"], peer["ours"]["unit"]) == (pytest.approx(record["rate"]), "flop/s")
    standard = peer["standard"]
    assert standard["variant"] in ("registers", "tuned")
    assert standard["ratio"] == pytest.approx(peer["seconds"] / standard["seconds"])
    work = record["bytes" if peer["ceiling"]["name"] == "memory" else "flops"]
    assert peer["ceiling"]["share"] == pytest.approx(
        work / record["seconds"] / peer["ceiling"]["value"]
    )
    assert f"{peer['ratio']:.3f}" in capsys.readouterr().out


@pytest.fixture
def no_ceilings(monkeypatch):
    """Measuring them takes longer than the rest of a small row."""
    monkeypatch.setattr(ours.Ours, "ceilings", [])


def test_quick_leaves_out_the_checks_and_the_reference_is_shared_among_cores(tmp_path, no_ceilings):
    status, found = peers(tmp_path, "matmul", "nbody", "--quick")
    assert status == 0
    quick = found["matmul f64"]["peer"]
    assert [quick[key] for key in ("agrees", "standard", "odd")] == [None] * 3
    one, many = found["nbody one core"], found["nbody per core"]
    assert one["device"]["threads"] == 1
    assert many["peer"]["seconds"] * many["device"]["threads"] == pytest.approx(
        one["peer"]["seconds"]
    )


def test_a_peer_that_disagrees_gets_no_ratio(tmp_path, monkeypatch, no_ceilings):
    def transposed(problem):
        data = problem.host_arrays()
        return {"wrong": lambda: Form(list, results=lambda: {"C": data["B"] @ data["A"]})}

    monkeypatch.setattr(numpy_matmul, "matmul", transposed)
    status, found = peers(tmp_path, "matmul")
    peer = found["matmul f64"]["peer"]
    assert (status, peer["agrees"], peer["ratio"]) == (1, False, None)
    assert peer["standard"]["ratio"] is None


def test_a_failing_form_does_not_stop_the_others(tmp_path, monkeypatch, capfd, no_ceilings):
    sound = numpy_matmul.matmul
    monkeypatch.setattr(numpy_matmul, "matmul", lambda p: {"bad": lambda: 1 / 0, **sound(p)})
    status, found = peers(tmp_path, "matmul", "--quick")
    assert (status, list(found["matmul f64"]["peer"]["forms"])) == (0, ["matmul"])
    assert "ZeroDivisionError" in capfd.readouterr().err


def test_a_peer_that_crashes_costs_only_its_row(tmp_path, monkeypatch):
    sound = numpy_matmul.matmul

    def crashes_in_float32(problem):
        if problem.inputs["A"].dtype == "float32":
            os.kill(os.getpid(), signal.SIGKILL)
        return sound(problem)

    (row,) = rows.select(rows.CPU_ROWS, ["matmul"])
    monkeypatch.setattr(rows, "CPU_ROWS", (replace(row, name="first", type="f32"), row))
    monkeypatch.setattr(numpy_matmul, "matmul", crashes_in_float32)
    status, found = peers(tmp_path, "--quick")
    assert (status, list(found)) == (3, ["matmul f64"])


def test_tasks_meet_our_own_loop_in_one_process_with_the_same_repeats(tmp_path, monkeypatch):
    calls, call = [], program.Program.call
    monkeypatch.setattr(program.Program, "call", lambda *a: calls.append(a[1:]) or call(*a))
    status, found = peers(tmp_path, "tasks", "--quick")
    record = found["tasks 10000"]
    peer = record["peer"]
    assert (status, record["variant"], peer["kind"], peer["goal"]) == (0, "tasks", "own", 0.97)
    assert len(peer["samples"]) == len(record["samples"]) == 3
    assert peer["ratio"] == pytest.approx(np.median(peer["samples"]) / record["seconds"])
    assert [arguments[arguments.index("--variant") + 1] for arguments in calls] == ["tuned,tasks"]


class Card:
    """A clock that only kernels move. They take a quarter longer after 40 ms without a rest."""

    def __init__(self, monkeypatch):
        self.now = self.busy = 0.0
        monkeypatch.setattr(timing, "time", self)
        self.perf_counter = self.monotonic = lambda: self.now

    def sleep(self, seconds):
        self.now, self.busy = self.now + seconds, 0

    def form(self, seconds, **fields):
        def run():
            taken = seconds * (1.25 if self.busy > 0.04 else 1)
            self.now, self.busy = self.now + taken, self.busy + taken

        return lambda: Form(run, **fields)


def test_the_best_form_wins_though_it_is_tried_throttled_and_is_timed_as_long_as_ours(monkeypatch):
    card = Card(monkeypatch)
    forms = {f"early {k}": card.form(1.1e-3) for k in range(3)} | {"slow": card.form(0.02)}
    won = timing.FormSearch(1, 0.3).outcome(forms | {"best": card.form(1e-3, peer="Rival")})
    assert (won.form, won.peer, len(won.forms)) == ("best", "Rival", 5)
    assert 0.3 <= sum(won.samples) < 0.302
    assert (won.samples[0], won.forms["best"]) == pytest.approx((1e-3, 1.25e-3))


def test_a_search_that_is_out_of_time_drops_only_optional_forms(monkeypatch, capsys):
    card = Card(monkeypatch)
    forms = {"slow": card.form(9), "spare": card.form(1, optional=True), "next": card.form(2)}
    assert list(timing.FormSearch(1, 0.3).outcome(forms).forms) == ["slow", "next"]
    assert "'spare'" in capsys.readouterr().err


def test_a_form_that_fails_late_gives_way_to_the_next(monkeypatch):
    card, runs = Card(monkeypatch), iter(range(30))
    forms = {"frail": card.form(1e-3, reset=runs.__next__), "sound": card.form(1e-2)}
    assert list(timing.FormSearch(1, 0.3).outcome(forms).forms) == ["sound"]


def test_a_failing_row_does_not_stop_the_others(tmp_path, monkeypatch, capsys, no_ceilings):
    monkeypatch.setattr(likwid_bench, "installed_kernels", lambda: 1 / 0)
    status, found = peers(tmp_path, "saxpy", "matmul", "--quick")
    assert (status, list(found)) == (3, ["matmul f64"])
    assert "ZeroDivisionError" in capsys.readouterr().err


def test_a_missing_peer_is_reported_and_is_no_error(tmp_path, monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "numpy", None)
    monkeypatch.delitem(sys.modules, numpy_matmul.__name__)
    monkeypatch.setenv("PATH", str(tmp_path))
    likwid_bench.installed_kernels.cache_clear()
    assert peers(tmp_path, "saxpy", "matmul", "--quick") == (0, {})
    said = capsys.readouterr().err
    assert "likwid-bench" in said
    assert "numpy" in said


@pytest.mark.skipif(not shutil.which("likwid-bench"), reason="likwid-bench is not installed")
def test_saxpy_runs_beside_the_real_likwid_bench(tmp_path, no_ceilings):
    status, found = peers(tmp_path, "saxpy", "--quick")
    peer = found["saxpy"]["peer"]
    assert (status, peer["agrees"]) == (0, None)
    assert peer["form"].startswith("daxpy_sp")
    assert peer["ratio"] > 0


def test_likwid_bench_gets_the_widest_kernel_that_the_cpu_has():
    kernels = frozenset({"load", "load_sse", "load_avx", "load_avx512", "peakflops_avx_fma"})
    assert likwid_bench.widest("load", kernels, {"sse2", "avx", "avx512f"}) == "load_avx512"
    assert likwid_bench.widest("load", kernels, {"sse2", "avx", "fma"}) == "load_avx"
    assert likwid_bench.widest("load", kernels, {"asimd"}) == "load"
    assert likwid_bench.rate_in("MFlops/s:\t\t2.50\nMByte/s:\t\t15.00\n", "MByte/s") == 15e6
    with pytest.raises(MachineError, match="no MByte/s"):
        likwid_bench.rate_in("MByte/s:\t\t0.00\n", "MByte/s")


def test_a_part_of_a_record_is_compared_by_its_own_time_and_bytes():
    function = {"name": "c", "seconds": 2, "bytes": 60, "start": 0, "end": 2}
    function |= {"reads": [], "writes": []}
    whole = {"seconds": 9, "bytes": 90, "rate": 10, "rate_unit": "B/s"}
    record = typed(run(**whole, upload_bytes=8, phases={"upload": 4}, functions=[function]))
    assert [ours.measure_of(record, part).rate for part in (None, "upload", "c")] == [10, 2, 30]


def test_a_peer_that_moves_other_bytes_is_scaled_to_ours(monkeypatch):
    monkeypatch.setattr(timing, "sample", lambda *_: [1.0, 2.0])
    forms = {"half": lambda: Form(list, amount=50), "same": lambda: Form(list)}
    timed = {name: timing.FormSearch(100, 0).outcome({name: forms[name]}).samples for name in forms}
    assert timed == {"half": [2, 4], "same": [1, 2]}


@pytest.mark.parametrize(
    "theirs",
    [[1, 2, np.nan], [1, 2, 3.001], [1, 2], np.float32([1, 2, 3])],
    ids=["NaN", "value", "shape", "precision"],
)
def test_results_that_differ_disagree(theirs):
    mine, allowed = {"y": np.array([1.0, 2, 3])}, rows.Agreement(3, 1e-6)
    assert agreement.difference(mine, {"y": mine["y"] + 1e-7}, allowed) is None
    assert agreement.difference(mine, {"y": np.array(theirs)}, allowed)


TORCH_ROWS = [row for row in rows.GPU_ROWS if row.odd and "torch" in row.peer.module]


@pytest.mark.parametrize("row", TORCH_ROWS, ids=lambda row: row.name)
def test_every_pytorch_form_agrees_with_the_host_build(row):
    pytest.importorskip("torch", reason="PyTorch is an optional peer")
    row = replace(row, steps=min(row.steps, 19))
    saved = agreement.our_results(program.find("host"), row, 96)
    problem = replace(ours.problem_of(program.find("host"), row, 96), given=saved.inputs)
    forms = libraries.load(row.peer)
    for name in forms(problem):
        theirs = timing.results_of(forms(problem)[name]())
        assert agreement.difference(saved.results, theirs, row.agreement) is None, name


def test_a_peer_gets_the_shapes_and_defaults_that_offbench_declares():
    def problem(name):
        return ours.problem_of(program.find("host"), rows.select(rows.GPU_ROWS, [name])[0], 24)

    shapes = {k: (a.shape, a.dtype.name) for k, a in problem("matmul-i8").host_arrays().items()}
    assert shapes == {"A": ((24, 24), "int8"), "B": ((24, 24), "int8")}
    assert list(problem("crunch").inputs) == ["u", "v", "A"]
    assert (problem("nbody").host_arrays()["bodies"][:, 4] > 0).all()
    assert (problem("heat").inputs, problem("fractal").options["iterations"]) == ({}, 500)
