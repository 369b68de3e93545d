import os
import shutil
import subprocess
from pathlib import Path

import msgspec
import pytest

from made_up_records import CORE, crunch, typed, write
from offlab import records
from offlab.cli import main
from offlab.cpu_profilers.gprof import flat_profile, gprof_text, profile_field, symbols_of
from offlab.cpu_profilers.hotspots import (
    growth_exponent,
    profiled,
    sampled_hotspot,
    unsampled_factor,
)
from offlab.errors import MachineError
from profiled_programs import compiler_of

needs_gprof = pytest.mark.skipif(not shutil.which("gprof"), reason="no gprof; it is in binutils")

NAMES = [f"function_{letter}" for letter in "abcd"]
FLAT = """Flat profile:

Each sample counts as 0.01 seconds.
  %   cumulative   self              self     total
 time   seconds   seconds    calls   s/call   s/call  name
 60.00      6.00     6.00       20     0.30     0.30  produce_panel
 30.00      9.00   {c:.2f}       20     0.15     0.15  function_c
  9.00      9.90     0.90                             _mcount_private
  0.00      9.90     0.00        2     0.00     0.00  function_a
  0.00      9.90     0.00        2     0.00     0.00  function_b
  0.00      9.90     0.00        2     0.00     0.00  function_d
\f
\t\t\tCall graph

index % time    self  children    called     name
                7.00    0.00       2/2           function_a [1]
"""


def profiled_run(size, seconds, **fields):
    profile = profile_field(FLAT.format(c=seconds), NAMES, 2, "raw.txt")
    return crunch(
        "reference", (0, 20, 36, 4550), CORE, size, profile=msgspec.to_builtins(profile), **fields
    )


def test_the_flat_profile_keeps_the_harness_apart():
    profile = typed(profiled_run(1, 3)).profile
    assert [(f.seconds, f.calls) for f in profile.functions] == [
        (0, 2),
        (0, 2),
        (3, 20),
        (0, 2),
    ]
    assert [f.name for f in profile.harness] == [
        "produce_panel",
        "_mcount_private",
    ]


def test_a_function_that_gprof_did_not_see_is_an_error_not_a_zero():
    with pytest.raises(MachineError, match="function_e"):
        profile_field(FLAT.format(c=3), [*NAMES, "function_e"], 2, "raw.txt")


def test_stored_profiles_give_the_hotspot_and_its_growth(tmp_path):
    stored = [profiled_run(10000, 1), profiled_run(30000, 9), profiled_run(50000, 1, status="fail")]
    (runs,) = profiled(map(typed, stored)).values()
    assert [sampled_hotspot(run) for run in runs] == [("function_c", 1)] * 2
    assert growth_exponent(runs, "function_c") == pytest.approx(2)
    assert main(["gprof", write(tmp_path / "runs.jsonl", stored), "--out", str(tmp_path)]) == 0


@pytest.mark.parametrize(
    ("sampled", "clock", "named"), [(0, 1, False), (2, 1.5, True), (2, 9, False)]
)
def test_no_hotspot_is_named_where_the_unsampled_time_could_hide_one(
    sampled, clock, named, tmp_path, capsys
):
    run = profiled_run(10, sampled) | {"seconds": clock, "functions": []}
    assert bool(sampled_hotspot(typed(run))) == named
    assert main(["gprof", write(tmp_path / "runs.jsonl", [run]), "--out", str(tmp_path)]) == 0
    assert ("Hotspot: function_c" in capsys.readouterr().out) == named


@needs_gprof
def test_a_real_profile_counts_calls_exactly_and_keeps_the_raw_output(tmp_path, monkeypatch):
    out = tmp_path / "with space"
    monkeypatch.setenv("GMON_OUT_PREFIX", str(tmp_path / "elsewhere"))
    monkeypatch.setenv("LC_ALL", "de_DE.UTF-8")
    monkeypatch.chdir(tmp_path)
    Path("gmon.out").write_text("the user's")
    assert main(["gprof", "--size", "200:400:200", "--repeats", "2", "--out", str(out)]) == 0
    stored = records.read([out])
    assert [record.size for record in stored] == [200, 400]
    for profile in (record.profile for record in stored):
        assert [(f.name, f.calls) for f in profile.functions] == [(n, 3) for n in NAMES]
        assert profile.runs == 3
        assert "Call graph" in (out / profile.raw).read_text()
    assert (out / "profile.pdf").exists()
    assert Path("gmon.out").read_text() == "the user's"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [(["--size", "ten"], "ten"), (["--size", "50", "--program", "host"], "make gprof")],
)
@needs_gprof
def test_bad_usage_names_the_cause(arguments, cause, tmp_path, capsys):
    assert main(["gprof", *arguments, "--out", str(tmp_path)]) == 2
    assert cause in capsys.readouterr().err


@needs_gprof
def test_an_unwritable_folder_is_refused_before_the_long_run(tmp_path, capsys):
    (tmp_path / "file").touch()
    assert main(["gprof", "--out", str(tmp_path / "file" / "out")]) == 2
    assert "file/out" in capsys.readouterr().err


def test_a_clock_far_over_gprofs_time_is_noticed():
    quiet = profiled_run(10000, 4) | {"seconds": 2.1}
    assert unsampled_factor([typed(quiet)]) is None
    assert unsampled_factor([typed(quiet | {"seconds": 6.0})]) == 3


@needs_gprof
def test_of_a_workload_without_tasks_only_the_timed_runs_are_sampled(tmp_path):
    options = ["--workload", "fractal", "--size", "200", "--repeats", "4"]
    assert main(["gprof", *options, "--out", str(tmp_path)]) == 0
    (record,) = records.read([tmp_path])
    assert (record.profile.runs, record.profile.harness) == (4, [])
    assert not any("check" in f.name or "expected" in f.name for f in record.profile.functions)


OWN = """#include <time.h>
#ifdef EDITED
int added(int x) { return x * x / (x + 3); }
#endif
void spin(void) {
#pragma omp parallel num_threads(1)
    while (clock() < 2e5)
        for (volatile int i = 0; i < 1e6; i++);
}
int main(void) { spin(); }
"""


def build_own(compiler, *flags):
    subprocess.run(
        [compiler, "-pg", *flags, "-xc", "-", "-o", "own"], input=OWN.encode(), check=True
    )


@needs_gprof
@pytest.mark.skipif(not shutil.which("gcc"), reason="no gcc")
def test_an_openmp_loops_time_goes_to_the_function_that_holds_it(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    build_own("gcc", "-O2", "-fopenmp")
    subprocess.run(["./own"], check=True)
    text = gprof_text(Path("own"), symbols_of(Path("own")), [Path("gmon.out")])
    assert max(flat_profile(text)[1].values(), key=lambda each: each.seconds).name == "spin"


@needs_gprof
def test_a_gmon_out_is_read_only_with_the_build_that_wrote_it(tmp_path, monkeypatch, capsys):
    def imported(data="gmon.out", program="./own"):
        return main(["gprof", "--import", data, "--program", program])

    monkeypatch.chdir(tmp_path)
    build_own(compiler_of("gprof")[0])
    subprocess.run(["./own"], check=True)
    assert imported() == 0
    assert "Hotspot: spin," in capsys.readouterr().out
    assert imported(data="own") == imported(program="./gmon.out") == 2
    assert main(["gprof", "--import", "gmon.out"]) == main(["gprof", "gmon.out"]) == 2
    os.utime("gmon.out", (0, 0))
    assert imported() == 2
    build_own(compiler_of("gprof")[0], "-DEDITED")
    os.utime("gmon.out")
    assert imported() == 2
