"""What offbench states for offlab: values, shapes, costs, labels and units."""

import pytest
from driver import MACHINE, USAGE, as_options, catalogue


def listed(program, workload, **options):
    [entry] = program.json("list", workload, *as_options(options))
    return entry


def values(entry):
    return {each["name"]: each["values"] for each in entry["parameters"] + entry["modes"]}


def test_a_listing_expands_options_as_a_run_does(host):
    found = values(listed(host, "saxpy", size="2:4,max", alpha="2^-3,0.01:1:x1.1", data="copy"))
    records = host.run("saxpy", alpha="2^-3,0.01:1:x1.1", dry_run=True)
    assert found["alpha"] == [record["params"]["alpha"] for record in records]
    assert (found["size"], found["data"], found["steps"]) == ([2, 3, 4, "max"], ["copy"], [1])
    assert "too small" in host("list", "heat", "--size", 7, status=USAGE).stderr


def test_a_listing_has_the_shapes_and_costs_of_its_point(host):
    entry = listed(host, "matmul", size=64, steps=3, type="i8", tile=16)
    assert [(a["type"], a["shape"]) for a in entry["arrays"][1:3]] == [
        ("i8", [64, 64]),
        ("i32", [64, 64]),
    ]
    assert entry["costs"][2] == {
        "name": "blocked, 16 × 16",
        "flops": 3 * 2 * 64**3,
        "bytes": 3 * (2 * 64**3 / 16 + 4 * 64**2),
        "accesses": 3 * (2 * 64**3 / 16 + 64**2),
        "shared_bytes": 3 * 2 * 64**3,
        "shared_accesses": 3 * 2 * 64**3,
    }


@pytest.mark.parametrize("workload", catalogue())
def test_listed_costs_are_those_of_the_records(host, workload):
    point = {"size": 17, "steps": 5}
    entry = listed(host, workload, **point)
    records = host.run(workload, variant="all", dry_run=True, **point)
    costs = [(record["flops"], record["bytes"]) for record in records]
    assert [(each["flops"], each["bytes"]) for each in entry["variants"]] == costs
    whole = entry["costs"][len(entry["tasks"])]
    assert (whole["flops"], whole["bytes"]) == costs[0]


def test_labels_are_added_only_when_given(host):
    [plain] = host.run("saxpy", dry_run=True)
    assert not {"study", "machine", "asked", "bank_conflicts"} & plain.keys()
    [record] = host.run("saxpy", dry_run=True, study_label='a "b", µ', machine_label="c")
    assert (record["study"], record["machine"]) == ('a "b", µ', "c")


def test_a_settled_size_keeps_what_was_asked(host):
    given, settled = host.run("saxpy", size=[5, "max"], dry_run=True)
    assert "asked" not in given
    assert settled["asked"] == {"size": "max"}
    assert settled["params"]["size"] > 5


def test_an_option_changed_to_fit_keeps_what_was_asked(host):
    [record] = host.run("crunch", size=1e7, max_seconds=1e-9, status=MACHINE)  # A is 800 TB
    assert record["asked"] == {"panel-rows": 0}
    assert record["params"]["panel-rows"] > 0


@pytest.mark.parametrize(
    ("workload", "options", "unit", "work"),
    [
        ("saxpy", {}, "B/s", "bytes"),
        ("matmul", {}, "flop/s", "flops"),
        ("matmul", {"type": "i8"}, "op/s", "flops"),
        ("sort", {}, "key/s", "items"),
    ],
)
def test_a_rate_is_quoted_in_the_declared_unit(host, workload, options, unit, work):
    [record] = host.passes(workload, size=20, **options)
    assert (record["rate_unit"], record["rate"]) == (unit, record["rates"][f"{work}_per_second"])


def test_facts_that_are_bank_conflicts_are_marked(host):
    [record] = host.run("tiles", write="row", read="col", dry_run=True)
    assert record["bank_conflicts"] == [1, 32]


@pytest.mark.parametrize(
    ("workload", "options", "fallback"),
    [
        ("matmul", {"size": 20}, "naive"),
        ("matmul", {"size": 90, "threads": 1}, "packed"),
        ("heat", {"size": 50, "steps": 9}, "naive"),
        ("heat", {"size": 1415, "steps": 6, "threads": 1}, None),
        ("heat", {"size": 1415, "steps": 6, "data": "copy"}, "naive"),
        ("sort", {"size": 512}, "oddeven"),
        ("sort", {"size": 513}, None),
        ("nbody", {"size": 20}, "naive"),
        ("fractal", {"size": 20, "bottom": 1e-300}, "naive"),
        ("fractal", {"size": 20}, None),
    ],
)
def test_a_record_names_the_variant_that_ran_in_place_of_tuned(host, workload, options, fallback):
    tuned, other = host.passes(workload, variant=["tuned", fallback or "tuned"], **options)
    assert (tuned["variant"], tuned.get("fallback")) == ("tuned", fallback)
    for field in ("standard", "matrix_units", "bytes", "precision"):
        assert tuned[field] == other[field]


def test_one_step_of_heat_is_made_in_strips(emulated):
    one, two = emulated.passes("heat", variant="temporal", steps=[1, 2])
    assert (one["fallback"], one["team"]["threads"], two.get("fallback")) == ("strips", 128, None)
