"""What follows from measurements that only a GPU gives: recorded ones, and made-up ones."""

import csv
import json
from argparse import Namespace
from pathlib import Path

import msgspec
import pytest

from made_up_records import ceiling, run, typed, write
from offlab import records
from offlab.commands import explain
from offlab.model import evidence, faults
from offlab.model.roofs import measured_roofs
from offlab.profile import counting, findings, fortran, gathering, nsight, workload_kernels
from offlab.profile import page as profile_page
from offlab.profile.log import Device, Header, Kind, Log, Tally
from offlab.profile.pinning import Pinning
from offlab.profile.places import SourceFolders, variable_of
from offlab.profile.schema import Profile
from offlab.profile.summary import summarise
from offlab.records.kernels import Kernel, KernelCounters
from profiled_programs import built
from study_helpers import offlab

RECORDED = Path(__file__).parent / "data" / "h100-kernel-faults"
SLOW = Path(__file__).parent / "data" / "h100-slow-programs"
ROOT = Path(__file__).parents[2]
H100 = ROOT / "analysis/records/h100"
CEILINGS = [ceiling("memory", 3.1e12), ceiling("f32", 6.57e13)]
(ROOFS,) = measured_roofs(map(typed, CEILINGS))
MS = 1_000_000


def recorded(*, counters=True):
    lines = (RECORDED / "regions.jsonl").read_text().splitlines()
    kernels = [msgspec.json.decode(line, type=Kernel) for line in lines]
    assert counting.attach(kernels, nsight.read(RECORDED) if counters else {}) == []
    return {kernel.function: kernel for kernel in kernels}


@pytest.mark.parametrize("counters", [True, False])
def test_each_kernel_gets_its_own_fault_and_no_other(counters):
    need_counters = {"uncoalesced", "bank_conflicts"}
    for name, kernel in recorded(counters=counters).items():
        unseen = name.startswith(("sound", "launch")) or (name in need_counters and not counters)
        assert [fault.kind for fault in faults.of_kernel(kernel)] == [name] * (not unseen)
    assert faults.launch_bound([recorded()["launch_bound"]])[1].kind == "launch_bound"


def found_in(name):
    profile = msgspec.json.decode((SLOW / f"{name}.json").read_bytes(), type=Profile)
    profile.findings = findings.find(profile, findings.Setting(library="/lib.so"))
    return profile


@pytest.mark.parametrize(
    "kind",
    [
        *("divergence", "atomics", "small_copies", "launch_bound", "unoptimised"),
        *("slow_reduction", "host_code"),
    ],
)
def test_a_slow_program_gets_its_cause_first_and_its_cured_form_nothing(kind):
    slow, cured = found_in(kind), found_in(f"{kind}-cured")
    assert ([each.kind for each in slow.findings], cured.findings) == ([kind], [])
    assert slow.findings[0].seconds_saved < slow.seconds


def test_every_example_of_a_cure_is_a_command_that_runs():
    for arguments, source in findings.EXAMPLES.values():
        assert (ROOT / source).is_file()
        assert len(built("host").call("run", *arguments.split(), "--dry-run")) > 1


def test_registers_are_blamed_where_they_keep_out_the_warps_that_would_hide_waits():
    (kernel,) = found_in("divergence-cured").regions
    waiting = {"stalls": {"wait": 0.6}, "busy": {"issue": 0.4}}
    kernel.counters = msgspec.structs.replace(kernel.counters, **waiting)
    kernel.registers, kernel.occupancy = 159, 0.1875
    (fault,) = faults.of_kernel(kernel)
    assert (fault.kind, fault.seconds) == ("registers", pytest.approx(kernel.seconds / 4))
    kernel.registers = 128
    assert faults.of_kernel(kernel) == []


def test_a_kernel_far_from_every_roof_is_not_called_sound():
    profile = found_in("atomics")
    profile.regions[0].counters = msgspec.structs.replace(profile.regions[0].counters, atomics=None)
    profile.findings = findings.find(profile, findings.Setting())
    assert (profile.findings, len(list(findings.unexplained(profile, could_count=False)))) == (
        [],
        1,
    )


def counted_in(folder, *rows):
    header = ["Kernel Name", nsight.TIME, nsight.LANES, nsight.DRAM]
    with (folder / nsight.OUTPUT).open("w") as file:
        csv.writer(file, quoting=csv.QUOTE_ALL).writerows([header, *(["k", *row] for row in rows)])
    return nsight.read(folder)


@pytest.mark.parametrize(
    "row",
    [
        ("89,856", "31.50", "25,172,480"),
        ("89.856", "31,50", "25.172.480"),
        ("89\u202f856", "31,50", "25\u202f172\u202f480"),
        ("89'856", "31.50", "25'172'480"),
    ],
)
def test_counts_are_read_in_any_locale(row, tmp_path):
    ((counters, _),) = counted_in(tmp_path, row)["k"]
    assert (counters.seconds, counters.bytes) == (pytest.approx(89856e-9), 25172480)
    assert counters.active_lanes == 31.5


def test_what_a_card_cannot_count_is_null(tmp_path):
    ((counters, _),) = counted_in(tmp_path, ("5,000", "32.00", "n/a"))["k"]
    assert (counters.bytes, counters.loads.sectors, counters.atomics) == (None, None, None)
    assert evidence.under_roof(Kernel(launches=1, seconds=1, counters=counters), ROOFS) is None


def test_only_a_typical_launch_stands_for_a_region(tmp_path):
    region = Kernel(name="k", launches=100, seconds=100 * 70e-6)
    short = [("3,000", "32.00", "1")] * 2
    assert len(counting.attach([region], counted_in(tmp_path, *short))) == 1
    assert region.counters is None
    counting.attach([region], counted_in(tmp_path, *short, ("600,000", "32.00", "2"), short[0]))
    assert region.counters.bytes == 2


def test_flangs_arrays_have_their_own_names_and_advice_in_fortran(tmp_path):
    """As flang 22 maps an allocatable: its descriptor, the address in that, and its elements."""
    here = {"source": None, "kernel": "__omp_offloading_1_2__QMphysicsPpush_l10", "count": 20}
    array = {"variable": ";a.f90;unknown;5;27;;", "argument": 3, "bytes": 2000, "host_time": MS}
    again = {"repeated_count": 19, "repeated_bytes": 1900, "fresh_bytes": 100}
    fields = [
        {"kind": Kind.CALL, "variable": None},
        {"kind": Kind.UPLOAD, "variable": ";a.f90;x;5;27;;", "argument": 1, "bytes": 800},
        {"kind": Kind.UPLOAD, "variable": ";a.f90;unknown;5;27;;", "argument": 2, "bytes": 160},
        {"kind": Kind.ALLOCATION, **array, **again},
        {"kind": Kind.UPLOAD, **array, **again},
    ]
    tallies = {at: filled(Tally, **here | each) for at, each in enumerate(fields)}
    profile = on_gpu(tmp_path, *(t._asdict() for t in fortran.as_clang_writes(tallies).values()))
    first = findings.find(profile, findings.Setting())[0]
    assert (first.file, first.function, first.line, first.variable) == ("a.f90", "push", 10, "x")
    assert "`!$omp target data map(to: x)`" in first.advice


def test_the_counts_are_those_of_the_source():
    kernels, n = recorded(), 4096**2
    stream = kernels["sound_stream"].counters
    assert stream.flops == {"f32": 2 * n}
    assert stream.bytes == pytest.approx(12 * n, rel=0.1)
    assert stream.loads.sectors / stream.loads.requests == 4
    assert evidence.leading_stall(stream)[0] == "long_scoreboard"
    assert kernels["bank_conflicts"].counters.stores.conflict_degree == 32
    assert evidence.under_roof(kernels["sound_arithmetic"], ROOFS) == (
        "f32",
        pytest.approx(0.83, 0.01),
    )


def test_counted_regions_are_drawn_under_the_roofs():
    profile = summarise([], ["app"], 0)
    profile.regions, profile.seconds = list(recorded().values()), 1
    gathering.place_under_roofs(profile, ROOFS)
    assert len(profile.roofline) == len(profile.regions)
    page = profile_page.page(profile, [], SourceFolders())
    assert "data:image/png" in page
    assert "83% of the f32 roof" in page


def test_advice_on_a_workload_is_what_was_measured_of_it_or_nothing(tmp_path, capsys):
    def slow(variant, **fields):
        return run("mine", variant, seconds=0.02, build={"digest": "1"}, **fields)

    kernels = [msgspec.to_builtins(recorded()["uncoalesced"])]
    stored = [*CEILINGS, slow("naive"), slow("tuned"), slow("naive", kernels=kernels)]
    path = write(tmp_path / "records.jsonl", stored)
    assert offlab("roofline", path, "--json", "--out", tmp_path) == 0
    naive, tuned = (json.loads(line)["advice"] for line in capsys.readouterr().out.splitlines())
    assert "touch 32.0 sectors" in naive
    assert tuned.endswith("`offlab explain mine --variant tuned --size 1000` measures why.")
    assert offlab("report", path, "--out", tmp_path) == 0
    assert (tmp_path / "report.md").read_text().count("neighbouring threads") == 1


def test_counts_of_one_matrix_do_not_explain_another(tmp_path, capsys):
    def slow(matrix, **fields):
        return run("spmv", "tuned", seconds=0.02, params={"matrix": matrix}, **fields)

    kernels = [msgspec.to_builtins(recorded()["uncoalesced"])]
    stored = [*CEILINGS, slow("power-law"), slow("stencil", kernels=kernels)]
    path = write(tmp_path / "records.jsonl", stored)
    assert offlab("roofline", path, "--json", "--out", tmp_path) == 0
    advice = json.loads(capsys.readouterr().out)["advice"]
    assert advice.endswith("--size 1000 --set matrix=power-law` measures why.")


def filled(kind, /, **fields):
    return kind(**dict.fromkeys(kind._fields, 0) | fields)


def on_gpu(tmp_path, *tallies):
    (tmp_path / "log").touch()
    header = filled(Header, finished=2000 * MS, in_calls=1000 * MS)
    here = {"source": ";a.c;main;7;1;;", "variable": ";x[0:n];a.c;1;1;;", "count": 100}
    made = {at: filled(Tally, **here | fields) for at, fields in enumerate(tallies, 1)}
    card = Device(0, "sm_90", "a card", 132, 2048)
    return summarise([Log(tmp_path / "log", header, {0: card}, made)], ["app"], 0)


def test_the_wait_for_a_kernel_is_not_charged_to_the_download_after_it(tmp_path):
    timed = {"device_timed": 100, "bytes": 10**9}
    profile = on_gpu(
        tmp_path,
        {"kind": Kind.CALL, "host_time": 1000 * MS},
        {"kind": Kind.LAUNCH, "host_time": MS, "device_time": 400 * MS, "device_timed": 50},
        {"kind": Kind.DOWNLOAD, "host_time": 950 * MS, "device_time": 100 * MS, **timed},
    )
    assert (profile.regions[0].seconds, profile.transfers[0].seconds) == pytest.approx((0.8, 0.15))
    assert profile.regions[0].overhead_seconds == pytest.approx(0.05)
    assert profile.time["host"] == pytest.approx(1)


@pytest.mark.parametrize(
    ("fields", "saved"),
    [
        ({"fresh_bytes": 10**8}, [1 - 0.2 - 0.05]),
        ({"fresh_bytes": 10**10}, []),
        ({"fresh_bytes": 10**8, "pinned": 1}, []),
    ],
)
def test_pinning_is_advised_only_where_it_pays_for_itself(fields, saved, tmp_path):
    copy = {"kind": Kind.UPLOAD, "bytes": 10**10, "device_time": 1000 * MS, "device_timed": 100}
    setting = findings.Setting(pinning=Pinning({"to": 5e10}, 5e-10))
    found = findings.find(on_gpu(tmp_path, copy | fields), setting)
    assert [each.seconds_saved for each in found] == pytest.approx(saved)


@pytest.mark.parametrize(
    ("written", "name"),
    [
        ("x[:n]", "x"),
        ("grid[0:n][0:m]", "grid"),
        ("this->a[0:this->n]", "this->a"),
        ("rows[i].cells[first[i]:n]", "rows[i].cells"),
        ("table[3]", "table[3]"),
    ],
)
def test_a_variable_is_named_without_its_section(written, name):
    assert variable_of(filled(Tally, variable=f";{written};a.c;1;1;;"), in_construct=True) == name


def test_explain_sets_a_tiles_counted_conflicts_beside_the_predicted(tmp_path, capsys):
    stored = records.passed(records.read([H100 / "kernels.jsonl"]))
    by_column = next(record for record in stored if record.conflict_degrees == (32, 32))
    explain.show(by_column, Namespace(ceilings=H100, out=tmp_path))
    assert "predicted 32, 32; counted 32.0, 31.8." in capsys.readouterr().out


def test_a_kernel_on_the_tensor_cores_is_given_no_flop_rate():
    stored = records.passed(records.read([H100 / "kernels.jsonl"]))
    told = {r.variant: evidence.of_run(r.kernels, ROOFS) for r in stored if r.workload == "matmul"}
    assert "flop/s" in told["naive"]
    assert "flop/s" not in told["tuned"]
    assert "of the memory roof. The tensor cores' flops are not counted." in told["tuned"]


@pytest.mark.parametrize(("own", "checks"), [(9e-6, 130e-6), (130e-6, 9e-6)])
def test_explain_leaves_out_the_checks_launch_of_a_kernel_that_both_use(own, checks, monkeypatch):
    def profiled(_, repeats):
        runs = 2 + repeats
        pull = Kernel(name="pull", launches=runs, seconds=runs * 0.05)
        move = Kernel(name="move", launches=runs + 1, seconds=runs * own + checks)
        return {"pull": pull, "move": move}

    launches = [nsight.Launch(KernelCounters(seconds=s, bytes=0), {}) for s in (own, checks)]
    monkeypatch.setattr(workload_kernels, "_profiled", profiled)
    monkeypatch.setattr(workload_kernels, "_counted", lambda *_: {"move": launches})
    (pull, move), _ = workload_kernels.measure(Namespace(path="offbench"), [])
    assert (pull.launches, pull.seconds) == (1, pytest.approx(0.05))
    assert (move.launches, move.seconds, move.counters.seconds) == (1, pytest.approx(own), own)
