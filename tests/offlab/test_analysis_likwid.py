import os
import re
import shutil
import subprocess
from pathlib import Path

import msgspec
import pytest

from offlab import program, records
from offlab.cli import main
from offlab.cpu_profilers import likwid_advice, likwid_run
from offlab.cpu_profilers.likwid_records import imported, measure
from offlab.errors import UsageError
from offlab.records.record import Counts

SAMPLES = Path(__file__).parent / "data" / "likwid"
VOLUME = "Memory data volume [GBytes]"
LOW, HIGH = (f"Memory data volume (channels {part}) [GBytes]" for part in ("0-3", "4-7"))
READ, WRITTEN = (f"Memory {way} data volume [GBytes]" for way in ("read", "write"))
FLOPS = {"AVX DP [MFLOP/s]": (1, 1), "DP [MFLOP/s]": (1500, 500)}


def tables(metrics):
    """Two threads that each called a region twice, in 0.2 s."""
    threads = ("HWThread 4", "HWThread 5")
    metrics = {"Runtime (RDTSC) [s]": (0.2, 0.2), **metrics}
    return (
        [
            ("Region Info", *threads),
            ("RDTSC Runtime [s]", 0.2, 0.2),
            ("call count", 2, 2),
        ],
        [("Event", "Counter", *threads), ("INSTR_RETIRED_ANY", "FIXC0", 7, 7)],
        [("Metric", *threads), *((name, *values) for name, values in metrics.items())],
        [
            ("Metric", "Sum", "Min", "Max", "Avg"),
            *((f"{m} STAT", 9, 9, 9, 9) for m in metrics),
        ],
    )


def as_csv(group, metrics):
    info, events, per_thread, summary = tables(metrics)
    rows = [("STRUCT", "Info", 3), ("CPU name:", "Test CPU")]
    for kind, table in (
        ("Raw", info + events),
        ("Metric", per_thread),
        ("Metric STAT", summary),
    ):
        rows += [
            ("TABLE", "Region function_c", f"Group 1 {kind}", group, len(table) - 1),
            *table,
        ]
    return "".join(",".join(map(str, row)) + "," * (6 - len(row)) + "\n" for row in rows)


def as_table(group, metrics):
    lines = ["CPU name:\tTest CPU", f"Region function_c, Group 1: {group}"]
    for table in tables(metrics):
        header, *rows = ("| " + " | ".join(map(str, row)) + " |" for row in table)
        lines += ["+---+", header, "+---+", *rows, "+---+", ""]
    return "\n".join(lines)


def record_of(tmp_path, text, size=None):
    path = tmp_path / "likwid.out"
    path.write_bytes(text.encode())
    return imported([path], size, program.find("host"))


def region_of(tmp_path, text, size=None):
    return record_of(tmp_path, text, size).counters.regions[0]


def notes_on(record):
    return " ".join(likwid_advice.notes(record, record.counters))


@pytest.mark.parametrize(
    ("available", "chosen"),
    [
        ("FLOPS_DP FLOPS_SP MEM MEM_DP L3", "MEM_DP FLOPS_SP"),
        ("FLOPS_DP MEM MEMREAD MEMWRITE", "FLOPS_DP MEM"),
        ("FLOPS_DP MEM1 MEM2", "FLOPS_DP MEM1 MEM2"),
        ("FLOPS_DP MEMREAD MEMWRITE", "FLOPS_DP MEMREAD MEMWRITE"),
        ("FLOPS_DP MEM1", "FLOPS_DP"),
        ("L2", ""),
    ],
)
def test_groups_suit_the_cpu(available, chosen):
    assert likwid_run.choose_groups(set(available.split())) == chosen.split()


@pytest.mark.parametrize("form", [as_csv, as_table])
@pytest.mark.parametrize(
    "memory",
    [
        {"MEM": {READ: (1.5, 0), WRITTEN: (0.1, 0), VOLUME: (1.6, "nan")}},
        {"MEM1": {LOW: (1.6, "-")}, "MEM2": {HIGH: (0, 0)}},
        {"MEMREAD": {READ: (1.5, 0)}, "MEMWRITE": {WRITTEN: (0.1, 0)}},
    ],
)
def test_counts_are_summed_over_threads_and_groups_for_one_call(form, memory, tmp_path):
    text = "job started, on a node\n".join(form(*g) for g in {"FLOPS_DP": FLOPS, **memory}.items())
    region = region_of(tmp_path, "\ufeff" + text.replace("\n", "\r\n"), 10000)
    observed = [getattr(region, key) for key in ("seconds", "flops", "bytes", "intensity")]
    assert observed == pytest.approx([0.1, 2e8, 0.8e9, 0.25])
    assert region.model.bytes == 8 * (10000**2 + 2 * 10000)


def rate(name, megaflops):
    return {f"{name} [MFLOP/s]": (megaflops, 0)}


@pytest.mark.parametrize("order", [list, reversed])
@pytest.mark.parametrize(
    ("groups", "flops"),
    [
        ({"FLOPS_DP": rate("DP", 0.001), "MEM_SP": rate("SP", 3000)}, 3e8),
        ({"FLOPS_DP": rate("DP", 0), "FLOPS_SP": rate("SP", 3000)}, 3e8),
        ({"A": rate("DP", 1000), "B": rate("SP", 2000), "C": rate("HP", 4000)}, 7e8),
        ({"BOTH": rate("DP", 1000) | rate("SP", 2000)}, 3e8),
        ({"FLOPS_DP": {"MFLOP/s": (1000, 0)}, "FLOPS_SP": {"MFLOP/s": (2000, 0)}}, 3e8),
        ({"FLOPS_DP": rate("DP", 1000), "MEM_DP": rate("DP", 1000)}, 1e8),
        ({"FLOPS_DP": rate("DP", 1000), "FLOPS": rate("FP rate", 3000)}, 3e8),
        ({"FLOPS_DP": rate("DP", 1000), "FLOPS_AVX": rate("Packed DP", 500)}, 1e8),
        ({"FLOPS_DP": rate("DP", 1000), "MEM_DP": rate("DP", 2000)}, None),
        ({"FLOPS_DP": rate("DP", 1000), "FLOPS_SP": {"SP [MFLOP/s]": ("-", "nan")}}, None),
        ({"FLOPS_DP": rate("DP", 1000), "FLOPS_NEW": rate("Matrix", 5000)}, None),
    ],
)
def test_flops_are_those_of_every_group_or_else_unavailable(order, groups, flops, tmp_path):
    region = region_of(tmp_path, "".join(as_csv(*group) for group in order(groups.items())))
    assert region.flops == (flops and pytest.approx(flops))


@pytest.mark.parametrize("form", [as_csv, as_table])
def test_two_groups_that_read_one_event_are_not_added(form, tmp_path):
    text = form("FLOPS_DP", rate("DP", 1000)) + form("FLOPS_SP", rate("SP", 1000))
    amd = text.replace("INSTR_RETIRED_ANY", "RETIRED_SSE_AVX_FLOPS_ALL")
    assert [region_of(tmp_path, each).flops for each in (text, amd)] == pytest.approx([2e8, 1e8])


@pytest.mark.parametrize(
    ("other", "moved"),
    [
        ({VOLUME: (1.7, 0)}, 0.8e9),
        ({READ: (1.5, 0)}, 0.8e9),
        ({"HBM data volume [GBytes]": (0, 0)}, 0.8e9),
        ({VOLUME: (3.2, 0)}, None),
        ({READ: (3, 0), WRITTEN: (1, 0)}, None),
        ({"HBM data volume [GBytes]": (9, 0)}, None),
    ],
)
def test_traffic_that_another_group_contradicts_is_unavailable(other, moved, tmp_path):
    text = as_csv("MEM", {VOLUME: (1.6, 0)}) + as_csv("OTHER", other)
    assert region_of(tmp_path, text).bytes == moved


@pytest.mark.parametrize(
    ("memory", "reason"),
    [
        ({VOLUME: (0, 0)}, "read nothing"),
        ({VOLUME: ("nan", "-")}, "read nothing"),
        ({LOW: (1, 0)}, "4-7"),
    ],
)
def test_denied_or_partial_counters_are_unavailable_not_zero(memory, reason, tmp_path):
    region = region_of(tmp_path, as_csv("FLOPS_DP", FLOPS) + as_csv("MEM", memory))
    assert (region.bytes, region.intensity) == (None, None)
    assert reason in region.unavailable
    assert region.model == Counts(intensity=0.25)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "holds no table"),
        (as_csv("L2", {}) + as_csv("L3", {}).replace("Raw", "raw"), "no Raw table"),
        (as_csv("FLOPS_DP", FLOPS) * 2, "already read"),
        (as_csv("FLOPS_DP", FLOPS).partition("\nDP [")[0], "cut short"),
        (as_table("FLOPS_DP", FLOPS).partition("\n| DP [")[0], "cut short"),
        (
            as_csv("FLOPS_DP", FLOPS).replace("0.2", "0,2"),
            ":5: .* 4 values for 2 threads",
        ),
        (
            as_table("FLOPS_DP", FLOPS).replace("0.2", "0,2"),
            ":6: '0,2' is not a number",
        ),
        (
            as_csv("L2", {}) + as_csv("L3", {}).replace("Test", "Other"),
            "more than one CPU",
        ),
    ],
    ids=lambda value: value[-20:],
)
def test_damaged_output_is_refused_with_the_cause(text, cause, tmp_path):
    with pytest.raises(UsageError, match=cause):
        region_of(tmp_path, text)


@pytest.mark.parametrize(
    ("name", "regions", "flops", "moved"),
    [
        ("marker-two-groups.txt", 1, 5e7, 64 * (1_600_000 + 1_550_000)),
        ("marker-three-threads.txt", 1, 8 * 12e6, None),
        ("whole-program-memory.txt", 1, None, 64 * 5_000_000),
        ("whole-program-cache.txt", 1, None, None),
        ("marker-many-calls.csv", 2, (6000 + 4 * 1000) / 20, None),
        ("marker-old-names.csv", 2, 40_000, None),
    ],
)
def test_whole_outputs_agree_with_their_raw_events(name, regions, flops, moved):
    found = imported([SAMPLES / name], None, None).counters.regions
    assert len(found) == regions
    for counted, events in ((found[0].flops, flops), (found[0].bytes, moved)):
        assert counted == (events and pytest.approx(events, rel=1e-4))


@pytest.mark.parametrize("form", [as_csv, as_table])
@pytest.mark.parametrize(
    ("metrics", "lost"),
    [
        ({VOLUME: (64 * 2**48 / 1e9, 0)}, "bytes"),
        ({VOLUME: (1.6, -0.3)}, "bytes"),
        ({VOLUME: (1.6, "inf")}, "bytes"),
        ({"DP [MFLOP/s]": (1500, 2**48 / 0.2e6)}, "flops"),
    ],
)
def test_a_count_that_no_hardware_gives_is_unavailable(form, metrics, lost, tmp_path):
    record = record_of(tmp_path, form("MEM_DP", FLOPS | {VOLUME: (1.6, 0)} | metrics), 10000)
    (region,) = record.counters.regions
    assert [key for key in ("flops", "bytes") if getattr(region, key) is None] == [lost]
    assert region.intensity is None


@pytest.mark.parametrize(
    ("first", "second"),
    [(FLOPS, {VOLUME: (1.6, 0)}), (FLOPS | {LOW: (0.8, 0)}, {HIGH: (0.8, 0)})],
)
def test_groups_that_ran_other_work_are_not_combined(first, second, tmp_path):
    text = as_csv("ONE", first) + as_csv("TWO", second).replace("0.2", "0.8")
    region = region_of(tmp_path, text)
    assert (region.flops, region.bytes, region.intensity) == (pytest.approx(2e8), None, None)
    assert re.search("ONE.*TWO", region.unavailable)


@pytest.mark.parametrize(
    ("metrics", "size", "cache", "verdict"),
    [
        (FLOPS | {VOLUME: (4.8, 0)}, 10000, None, "up to 3.00× could be saved"),
        (FLOPS | {VOLUME: (4.8, 0)}, 9000, None, "other code or another size"),
        (FLOPS | {VOLUME: (1.6, 0)}, 20000, 1e10, "other code or another size"),
        ({VOLUME: (4.8, 0)}, 10000, None, "without its flops"),
        (FLOPS | {VOLUME: (550, 0)}, 10000, None, "more than this code can cause"),
        ({"DP [MFLOP/s]": (0.2, 0), VOLUME: (5e-4, 0)}, 100, None, "too small"),
        (FLOPS | {VOLUME: (0.8, 0)}, 10000, 5e8, "came from the cache"),
        (FLOPS | {VOLUME: (0.8, 0)}, 10000, 3e7, "so the counters miss some"),
        (FLOPS | {VOLUME: (0.8, 0)}, 10000, None, "the files do not tell"),
    ],
)
def test_advice_needs_counts_of_this_code_at_this_size(metrics, size, cache, verdict, tmp_path):
    record = record_of(tmp_path, as_csv("MEM_DP", metrics), size)
    record.device = msgspec.structs.replace(record.device, cache_bytes=cache)
    said = notes_on(record)
    assert verdict in said
    for advice in ("could be saved", "came from the cache", "the model holds"):
        assert (advice in said) == (advice in verdict)


@pytest.mark.parametrize(
    ("metrics", "caveat"),
    [
        ({f"DP (FP+SVE{n}) [MFLOP/s]": (2000 * n / 512, 0) for n in (128, 256, 512)}, "512 bits"),
        ({"SVE FP rate [MFLOP/s]": (5, 5), "FP rate [MFLOP/s]": (1500, 500)}, "all precisions"),
        (FLOPS | {LOW: (0.8, 0), HIGH: (0.8, 0)}, "NPS1"),
    ],
)
def test_a_cpus_own_metrics_are_read_with_their_caveat(metrics, caveat, tmp_path):
    record = record_of(tmp_path, as_table("MEM_DP", metrics))
    assert record.counters.regions[0].flops == pytest.approx(2e8)
    assert caveat in notes_on(record)


def test_a_metric_that_is_not_known_is_named(tmp_path):
    metrics = {"Wide [MFLOP/s]": (1, 1), "HBM data volume [GBytes]": (1, 1)}
    reason = region_of(tmp_path, as_csv("NEW", metrics)).unavailable
    assert all(repr(name) in reason for name in metrics)


@pytest.mark.parametrize("form", [as_csv, as_table])
def test_a_gpus_region_is_read_apart_from_the_cpus_and_its_model(form, tmp_path):
    on_gpu = form("FLOPS_DP", {"DP [MFLOP/s]": (3e7, 0)}).replace("HWThread", "GPU")
    cpu, gpu = record_of(tmp_path, form("FLOPS_DP", FLOPS) + on_gpu, 10000).counters.regions
    assert (cpu.flops, cpu.model.flops) == pytest.approx((2e8, 2e8))
    assert (gpu.name, gpu.flops, gpu.model) == ("function_c (GPU)", pytest.approx(3e12), None)
    with pytest.raises(UsageError, match="column 'FPGA 4' names no thread, GPU or MPI rank"):
        region_of(tmp_path, on_gpu.replace("GPU", "FPGA"))


@pytest.mark.parametrize("name", ["ranks-marker.txt", "ranks-marker.csv"])
def test_the_ranks_of_likwid_mpirun_are_summed_for_one_call(name):
    (region,) = imported([SAMPLES / name], None, None).counters.regions
    assert (region.name, region.seconds) == ("sweep", 0.125)
    assert region.flops == pytest.approx((3e8 + 1e8) / 4)


def test_an_import_without_offbench_says_that_it_has_no_model(capsys):
    record = imported([SAMPLES / "marker-two-groups.txt"], 5000, None)
    assert record.counters.regions[0].model is None
    assert "no offbench to ask" in capsys.readouterr().err


def test_an_import_is_stored_unverified_and_can_be_shown_again(tmp_path, capsys):
    (tmp_path / "a.csv").write_text(as_csv("MEM_DP", {**FLOPS, VOLUME: (1.6, 0)}))
    out = ["--out", str(tmp_path / "out")]
    assert main(["likwid", "--import", str(tmp_path / "a.csv"), "--size", "1e4", *out]) == 0
    first = capsys.readouterr().out
    assert records.passed(records.read([tmp_path])) == []
    assert main(["likwid", out[1], *out]) == 0
    assert capsys.readouterr().out == first


@pytest.fixture
def fake_perfctr(tmp_path, monkeypatch):
    """Puts a likwid-perfctr for Zen3 on PATH; `body` stands for the measurement."""

    def install(body):
        script = tmp_path / "likwid-perfctr"
        listing = r"printf 'FLOPS_DP\tx\n    MEM1\tx\n    MEM2\tx\n'"
        script.write_text(f'#!/bin/sh\n[ "$1" = -a ] && {{ {listing}; exit; }}\n{body}\n')
        script.chmod(0o755)
        monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")

    return install


@pytest.fixture
def counting_perfctr(fake_perfctr, tmp_path):
    def install(region):
        groups = {"FLOPS_DP": FLOPS, "MEM1": {LOW: (1, 0)}, "MEM2": {HIGH: (1, 0)}}
        for group, metrics in groups.items():
            (tmp_path / group).write_text(as_csv(group, metrics).replace("function_c", region))
        fake_perfctr(f'group=$4; shift 6; "$@"; cat "{tmp_path}/$group"')

    return install


def test_a_run_keeps_each_groups_raw_output_which_imports_again(counting_perfctr, tmp_path):
    counting_perfctr("function_c")
    record = measure("host", ["run", "crunch", "--variant=reference", "--size=50"], tmp_path)
    counters = record.counters
    assert (record.status, counters.source) == ("pass", "measured")
    assert counters.regions[0].intensity == pytest.approx(0.2)
    again = imported([tmp_path / name for name in counters.raw], None, None)
    assert (again.status, again.counters.regions) == (
        "pass",
        counters.regions,
    )


def test_denied_counters_give_the_reason_and_modelled_counts(fake_perfctr, tmp_path):
    fake_perfctr("echo 'Cannot get access to MSRs' >&2; exit 1")
    assert main(["likwid", "--program", "host", "--size", "100", "--out", str(tmp_path)]) == 0
    (record,) = records.read([tmp_path])
    assert record.counters.source == "modelled"
    function_c = record.counters.regions[2]
    assert (function_c.flops, function_c.model.flops) == (None, 20000)
    assert "Cannot get access to MSRs" in function_c.unavailable


def test_the_request_to_the_administrator_fits_the_machine(tmp_path):
    (tmp_path / "proc/sys/kernel").mkdir(parents=True)
    (tmp_path / "proc/sys/kernel/perf_event_paranoid").write_text("3\n")
    assert "load the msr" in likwid_run.what_to_ask(tmp_path)
    assert "(it is 3)" in likwid_run.what_to_ask(tmp_path)
    (tmp_path / "proc/cpuinfo").write_text("flags: fpu hypervisor\n")
    assert "virtual machine" in likwid_run.what_to_ask(tmp_path)


def likwid_can_count():
    """Asked of likwid itself, so that the answer does not depend on the code under test."""
    probe = subprocess.run(
        ["likwid-perfctr", "-C", "N:0", "-g", "FLOPS_DP", "-O", "true"],
        capture_output=True,
        text=True,
    )
    counts = re.findall(r"(?m)^\w+,(?:FIXC|PMC)\d+,(\d+)", probe.stdout)
    return any(map(int, counts))


@pytest.fixture(scope="module")
def real_counters(tmp_path_factory):
    if not (shutil.which("likwid-perfctr") and program.locate("likwid")):
        pytest.skip("needs likwid, and `make likwid`")
    run = ["run", "crunch", "--variant=reference", "--size=2000", "--repeats=1"]
    return measure("likwid", run, tmp_path_factory.mktemp("likwid")).counters


def test_the_real_likwid_counts_the_flops_of_the_model(real_counters):
    if not likwid_can_count():
        pytest.skip("this machine gives no performance counters")
    assert real_counters.source == "measured"
    assert real_counters.regions[2].flops == pytest.approx(2 * 2000**2, rel=0.25)


def test_the_real_likwids_refusal_is_passed_on(real_counters):
    if likwid_can_count():
        pytest.skip("this machine gives performance counters")
    assert [region.name for region in real_counters.regions] == [f"function_{c}" for c in "abcd"]
    for region in real_counters.regions:
        assert (region.flops, region.bytes, region.intensity) == (None, None, None)
        assert re.search("Ask the administrator|counters read nothing", region.unavailable)


def test_a_workload_without_tasks_is_one_region_beside_its_own_model(counting_perfctr, tmp_path):
    counting_perfctr("saxpy")
    options = ["--workload", "saxpy", "--size", "1000", "--steps", "3", "--program", "host"]
    assert main(["likwid", *options, "--out", str(tmp_path / "out")]) == 0
    (region,) = records.read([tmp_path / "out"])[0].counters.regions
    assert (region.name, region.model.flops, region.model.bytes) == ("saxpy", 6000, 36000)
