"""The causes that `offlab profile` can find on the emulated device, and `offlab compare` of two."""

import json
import shutil

import pytest

from profiled_programs import build, profile
from study_helpers import offlab

PRELUDE = """#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
enum { N = 2000 };
double x[N];
static void step(void) {
#pragma omp target map(x)
    x[0]++;
}
static double spin(double seconds) {
    double sum = 0;
    for (const clock_t start = clock(); clock() - start < seconds * CLOCKS_PER_SEC;)
        for (int i = 0; i < 100000; i++) sum += pow(i + sum / 1e9, 1.4);
    return sum;
}
"""
IN_A_LOOP = "for (int turn = 0; turn < 10; turn++)"


def profiled(folder, main, *flags, before="", options=(), variables=None):
    folder.mkdir(exist_ok=True)
    (folder / "app.c").write_text(f"{before}{PRELUDE}int main(void) {{\n{main}\n}}\n")
    app = build(folder / "app", folder / "app.c", "-gline-tables-only", *flags, "-lm")
    return profile(folder, app, options=options, variables=variables)


def kinds(found):
    return [each["kind"] for each in found["findings"] if not each["part_of"]]


@pytest.mark.skipif(not shutil.which("addr2line"), reason="needs binutils")
def test_a_host_function_in_the_loop_is_named_though_its_time_is_in_libm(tmp_path):
    found = profiled(tmp_path, f'{IN_A_LOOP} {{ step(); printf("%g", spin(0.04)); }}')
    first = found["findings"][0]
    assert (first["kind"], first["function"]) == ("host_code", "spin")
    assert 0.1 < first["seconds_saved"] < found["seconds"]


def test_setting_up_checking_and_sleeping_are_no_host_code_and_no_sleep_is_cut_short(tmp_path):
    sleep = "if (nanosleep(&(struct timespec){0, 20000000}, 0)) return 1;"
    found = profiled(
        tmp_path, f"x[1] = spin(0.2); {IN_A_LOOP} {{ step(); {sleep} }} x[1] = spin(0.2);"
    )
    assert (found.done.returncode, "host_code" in kinds(found)) == (0, False)


def test_a_program_that_handles_the_samplers_signal_gets_none_of_it(tmp_path):
    main = f"signal(SIGURG, exit); {IN_A_LOOP} {{ step(); x[1] = spin(0.01); }}"
    assert profiled(tmp_path, main).done.returncode == 0


SMALL_COPIES = {
    "rows": """double **row = malloc(N * sizeof *row);
#pragma omp target enter data map(to: row[0:N])
for (int i = 0; i < N; i++) { row[i] = calloc(8, 8);
#pragma omp target enter data map(to: row[i][0:8])
}""",
    "column": """static double grid[N][16];
#pragma omp target data map(alloc: grid)
{
#pragma omp target update to(grid[0:N][0:1])
}""",
    "mapper": """typedef struct { double mass, heat; } Cell;
#pragma omp declare mapper(Cell c) map(c.mass, c.heat)
Cell *cells = calloc(N, sizeof *cells);
#pragma omp target map(cells[0:N])
cells[0].heat++;""",
}


@pytest.mark.parametrize(
    ("name", "word"), [("rows", "block"), ("column", "strided"), ("mapper", "mapper")]
)
def test_each_kind_of_small_copies_gets_its_own_cure(name, word, tmp_path):
    first = profiled(tmp_path, SMALL_COPIES[name])["findings"][0]
    assert (first["kind"], word in first["advice"]) == ("small_copies", True)


def test_one_scalar_in_every_step_is_not_data_in_small_pieces(tmp_path):
    main = "int sum = 0; for (int i = 0; i < N; i++)\n#pragma omp target map(sum)\nsum++;"
    assert "small_copies" not in kinds(profiled(tmp_path, main))


@pytest.mark.parametrize(
    ("ending", "contents", "unoptimised", "mode"),
    [
        ("_kernel_environment", "0, 0, 2", True, "SPMD"),
        ("_kernel_environment", "0, 0, 6", False, "SPMD without a loop"),
        ("_kernel_environment", "0", False, "bare"),
        ("_exec_mode", "1", False, "generic"),
    ],
)
def test_a_kernel_is_known_by_the_symbols_that_a_gpus_code_has(
    ending, contents, unoptimised, mode, tmp_path
):
    name = profiled(tmp_path, "step();", before="\n\n\n")["regions"][0]["name"]
    symbols = [f"{name}{ending}[24] = {{{contents}, [23] = 1}}", f"{name}_debug__"]
    symbols += ["__kmpc_target_init"] if unoptimised else []
    constants = "".join(f"__attribute__((used)) const char {each};" for each in symbols)
    declared = f"#pragma omp declare target\n{constants}\n#pragma omp end declare target\n"
    (region,) = profiled(tmp_path, "step();", before=declared)["regions"]
    assert (region["unoptimised"], region["mode"]) == (unoptimised, mode)


@pytest.fixture(scope="module")
def pair(tmp_path_factory):
    """The second keeps its array on the device, and all its lines have moved."""
    folder, loop = tmp_path_factory.mktemp("pair"), f"{IN_A_LOOP} step();"
    profiled(folder / "copying", loop)
    profiled(folder / "resident", f"#pragma omp target data map(x)\n{loop}", before="\n" * 9)
    profiled(folder / "host", loop, variables={"OMP_TARGET_OFFLOAD": "disabled"})
    return folder


@pytest.mark.parametrize(
    ("before", "after", "status"),
    [
        ("copying", "resident", 0),
        ("resident", "copying", 1),
        ("copying", "copying", 0),
        ("copying", "host", 1),
        ("copying", "none", 2),
    ],
)
def test_more_bytes_or_a_fallback_is_a_regression_from_single_runs(before, after, status, pair):
    assert offlab("compare", pair / before, pair / after, "--fail-on-regression") == status


def test_a_region_is_followed_to_its_new_line(pair, capsys):
    assert offlab("compare", pair / "resident", pair / "copying") == 0
    assert "app.c:18 → app.c:9" in capsys.readouterr().out


@pytest.mark.parametrize(("runs", "status"), [(1, 0), (5, 1)])
def test_times_go_by_the_rule_for_records(runs, status, pair, tmp_path):
    """On a CPU one run cannot show a loss of 30%, and five can. Another region comes between."""
    stored = json.loads((pair / "copying/profile.json").read_text())
    (region,) = stored["regions"]
    added = region | {"line": 1, "launches": 1}
    for name, seconds, more in (("a", 1.0, []), ("b", 1.3, [added])):
        samples = [seconds + run / 1000 for run in range(runs)]
        (tmp_path / name).mkdir()
        regions = [region | {"seconds": seconds, "samples": samples}, *more]
        (tmp_path / name / "profile.json").write_text(json.dumps(stored | {"regions": regions}))
    assert offlab("compare", tmp_path / "a", tmp_path / "b", "--fail-on-regression") == status
