import itertools
import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from made_up_records import (
    CORE,
    CPU,
    GPU,
    ceiling,
    crowd,
    crunch,
    gpu_ceilings,
    points,
    run,
    typed,
    write,
)
from offlab.cli import main
from offlab.errors import UsageError
from offlab.figures.roofline import roofline_figure
from offlab.model.placement import function_placements, place, placements
from offlab.model.roofs import measured_roofs


def roofs_of(stored):
    return measured_roofs(map(typed, stored))


def placed(fields, roofs):
    return place(typed(fields), roofs)


ROOFS = roofs_of(gpu_ceilings())[0]


def test_a_core_the_whole_cpu_and_the_gpu_have_their_own_roofs():
    stored = [
        *gpu_ceilings(),
        ceiling("memory", 80e9, CPU),
        ceiling("memory", 20e9, CORE),
    ]
    assert [(roofs.title, roofs.ceilings["memory"].value) for roofs in roofs_of(stored)] == [
        ("Test CPU, one core", 20e9),
        ("Test CPU, all 8 threads", 80e9),
        ("Test GPU", 3e12),
    ]


def test_the_roof_is_the_best_verified_measurement_from_main_memory():
    stored = [
        ceiling("memory", 2e12),
        ceiling("memory", 3e12),
        ceiling("memory", 8e12, working_set_bytes=1e6),
        ceiling("memory", 9e12, status="fail"),
        ceiling("launch", 1e-5),
        ceiling("launch", 3e-5),
    ]
    (roofs,) = roofs_of(stored)
    assert {name: each.value for name, each in roofs.ceilings.items()} == {
        "memory": 3e12,
        "launch": 1e-5,
    }


PROFILE = {"runs": 1, "sample_seconds": 0.01, "functions": [{"name": "f", "seconds": 1}]}
MATMUL = {"flops": 24e9, "bytes": 1e8, "precision": "f64"}
SMALL = {"flops": 2e3, "bytes": 12e3, "working_set_bytes": 8e3}


@pytest.mark.parametrize(
    ("fields", "bound", "roof", "share"),
    [
        ({}, "memory", "memory", 0.9),
        ({"seconds": 3.6e-3}, "memory", "memory", 0.25),
        ({"flops": 0}, "memory", "memory", 0.9),
        (MATMUL, "arithmetic", "f64", 0.8),
        (MATMUL | {"matrix_units": True}, "arithmetic", "matrix_f64", 0.4),
        (MATMUL | {"matrix_units": True, "precision": "f32"}, "arithmetic", "f32", 0.4),
        (MATMUL | {"precision": "i8", "seconds": 4e-3}, "arithmetic", "i32", 0.4),
        (SMALL | {"seconds": 12e-6}, "launch", "memory", 1 / 3000),
        (SMALL | {"bytes": 16e5, "seconds": 1.2e-3}, "launch", "memory", 1 / 2250),
        ({"bytes": 3e7, "facts": {"read_conflict_degree": 16}}, "shared memory", "memory", 0.01),
        ({"bytes": 3e7, "bank_conflicts": [1, 8]}, "shared memory", "memory", 0.01),
        ({"bytes": 3e7, "team": {"teams": 1}}, "parallelism", "memory", 0.01),
        ({"data": "copy", "phases": {"upload": 0.03, "download": 0.01}}, "PCIe", "memory", 0.9),
    ],
)
def test_bound_and_share_follow_from_the_numbers(fields, bound, roof, share):
    point = placed(run(**fields), ROOFS)
    assert (point.bound, point.ceiling.name, point.share) == (bound, roof, pytest.approx(share))


@pytest.mark.parametrize(
    ("fields", "figure"),
    [
        ({"seconds": 3.6e-3}, "4.00×"),
        (SMALL | {"bytes": 16e5, "seconds": 1.2e-3}, "100 launches"),
        ({"bytes": 3e7, "bank_conflicts": [1, 8]}, "8-way"),
        ({"data": "copy", "phases": {"upload": 0.03, "download": 0.01}}, "40.0×"),
    ],
)
def test_the_advice_gives_the_figure_that_it_rests_on(fields, figure):
    assert figure in placed(run(**fields), ROOFS).advice


def test_the_sequential_reference_is_never_bound_by_launches():
    assert placed(run(variant="reference", seconds=12e-6, **SMALL), ROOFS).bound == "cache"


@pytest.mark.parametrize(
    ("fields", "unexplained", "contradicted"),
    [
        ({"seconds": 3e-4, "working_set_bytes": 4e7}, False, False),
        ({"seconds": 6e-4, "working_set_bytes": 1e8}, False, False),
        ({"seconds": 8.7e-4}, False, False),
        ({"seconds": 8.2e-4, "spread": 0.2}, False, True),
        ({"seconds": 3e-4, "working_set_bytes": 1e8}, True, True),  # half in cache cannot give 3×
        ({"seconds": 6e-4}, True, True),
        ({"flops": 1.2e11, "working_set_bytes": 1e6}, True, True),  # no cache lifts a peak
    ],
)
def test_a_point_above_its_roof_has_a_reason_or_is_flagged(fields, unexplained, contradicted):
    point = placed(run(**fields), ROOFS)
    assert point.share > 1
    assert (point.unexplained, point.contradicted) == (unexplained, contradicted)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(*[st.floats(1, 1e15)] * 3, st.floats(1e-9, 1e4))
def test_the_share_is_the_rate_over_the_classic_roofline(flops, moved, working_set, seconds):
    record = run(flops=flops, bytes=moved, working_set_bytes=working_set, seconds=seconds)
    attainable = min(60e12, flops / moved * 3e12)
    assert placed(record, ROOFS).share == pytest.approx(flops / seconds / attainable)


def test_a_failed_run_has_no_place():
    with pytest.raises(UsageError, match="no verified time"):
        placed(run(status="fail"), ROOFS)


def test_each_variant_is_its_largest_resident_run_at_its_best_block():
    stored = [
        run(params={"size": 10}, seconds=1e-6),
        run(params={"block": 32}, seconds=2e-3),
        run(params={"block": 128}),
        run(params={"block": 64}, seconds=1e-9, status="fail"),
        run(params={"size": 9999}, data="copy"),
        run(params={"size": 9999}, phases={"produce": 1.0}),
        run(params={"size": 9999}, profile=PROFILE),
        run(params={"size": 9999}, device=CORE),
        run(variant="naive", seconds=3e-3),
    ]
    naive, tuned = placements(points(stored), ROOFS)
    assert tuned.record == typed(stored[2])
    assert naive.advice.count("tuned") == naive.advice.count("3.00×") == 1


def test_each_function_of_a_task_graph_has_its_own_bound():
    found = function_placements(points([crunch("tuned", (0, 20, 36, 4550))]), ROOFS)
    assert [point.bound for point in found] == ["launch", "launch", "memory", "launch"]
    assert found[2].share == pytest.approx(8 * 40000**2 / 3e12 / 4.5e-3)


@pytest.mark.parametrize("seed", [1, 2])
def test_crowded_labels_neither_overlap_nor_leave_the_chart(seed):
    chart, shares = roofline_figure(placements(points(crowd(seed)), ROOFS), ROOFS).axes
    boxes = [text.get_window_extent() for text in chart.texts]
    assert (len(boxes), len(shares.get_yticklabels())) == (28, 32)  # sort has no flops
    assert not any(a.overlaps(b) for a, b in itertools.combinations(boxes, 2))
    assert all(chart.bbox.contains(*corner) for box in boxes for corner in box.get_points())


def test_the_command_reports_draws_and_can_fail_on_an_unexplained_point(tmp_path, capsys):
    device = {**GPU, "name": "../$x$ <b>"}
    stored = [*gpu_ceilings(device), run(device=device, seconds=1e-4), run(device=CORE)]
    path = write(tmp_path / "runs.jsonl", stored)
    assert main(["roofline", path, "--out", str(tmp_path / "out"), "--strict", "--json"]) == 1
    out, err = capsys.readouterr()
    assert json.loads(out)["unexplained"]
    assert "Test CPU" in err
    assert sorted(file.name for file in (tmp_path / "out").iterdir()) == [
        "roofline-x-b.pdf",
        "roofline-x-b.png",
    ]


def test_without_ceilings_it_says_how_to_get_them(tmp_path, capsys):
    assert main(["roofline", write(tmp_path / "runs.jsonl", [run()])]) == 2
    assert "offbench ceilings" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("command", "damage", "cause"),
    [
        ("roofline", {"flops": None}, "a record of saxpy tuned lacks its flops"),
        (
            "graph",
            {"functions": [{"name": "f", "seconds": 1}]},
            r"runs.jsonl:1: .* missing .*functions\[0\]",
        ),
        (
            "likwid",
            {"counters": {"source": "measured"}},
            "runs.jsonl:1: .*`groups` - at `counters`",
        ),
    ],
)
def test_a_record_without_a_needed_field_is_named(command, damage, cause, tmp_path, capsys):
    path = write(tmp_path / "runs.jsonl", [run(**damage), *gpu_ceilings()])
    assert main([command, path]) == 2
    assert re.search(cause, capsys.readouterr().err)


def test_one_distant_roof_alone_names_no_bound():
    point = placed(run(**MATMUL), roofs_of([ceiling("memory", 3e12)])[0])
    assert point.bound == "unknown"


def test_the_newest_run_of_a_point_is_placed_as_in_a_report():
    stored = [run(seconds=2e-3, date="2026-01-01T00:00:00Z"), run(date="2025-01-01T00:00:00Z")]
    (point,) = placements(points(stored), ROOFS)
    assert point.record.seconds == 2e-3


def test_an_option_of_any_name_that_chooses_the_precision_is_in_the_label():
    stored = [run(params={"width": p}, precision=p) for p in ("f32", "f64")]
    labels = [point.label for point in placements(points(stored), ROOFS)]
    assert labels == ["saxpy f32 tuned", "saxpy f64 tuned"]


def test_scripts_get_the_names_of_bounds_that_the_table_has(tmp_path, capsys):
    copying = run("a", data="copy", phases={"upload": 0.03})
    stored = [*gpu_ceilings(), copying, run("b", bytes=3e7, bank_conflicts=[8])]
    assert (
        main(["roofline", write(tmp_path / "r.jsonl", stored), "--out", str(tmp_path), "--json"])
        == 0
    )
    bounds = [json.loads(line)["bound"] for line in capsys.readouterr().out.splitlines()]
    assert bounds == ["PCIe", "shared memory"]


@pytest.mark.parametrize(
    "unlike",
    [
        {"params": {"size": 10}},
        {"params": {"alpha": 0}},
        {"loaded": "0123"},
        {"build": {"digest": "another"}},
        {"spread": 2.5},
    ],
)
def test_a_variant_is_recommended_only_for_what_it_won_on_equal_terms(unlike):
    stored = [run(variant="naive", seconds=3e-3), run(**unlike)]
    assert all("tuned" not in point.advice for point in placements(points(stored), ROOFS))


@pytest.mark.parametrize("work", [{}, MATMUL])
def test_a_disturbed_measurement_gives_no_advice_on_the_kernel(work):
    advice = placed(run(seconds=9e-3, spread=0.8, **work), ROOFS).advice
    assert "×" not in advice
    assert "spread of 80%" in advice


def test_a_run_in_a_wider_precision_keeps_the_name_of_its_data():
    wide = {"precision": "f64", "matrix_units": True, "flops": 5e10}
    stored = [run("matmul", params={"type": kind}, **wide) for kind in ("f32", "f64")]
    found = placements(points(stored), ROOFS)
    assert [each.label for each in found] == ["matmul f32 tuned", "matmul f64 tuned"]
