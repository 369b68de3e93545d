"""The comparison keeps the error, and says where it cannot. workloads/unearned.c has the cases."""

import numpy as np
import pytest
from driver import WRONG, catalogue, parse_records

POWERS = ["powers_by_reference", "powers_by_expect"]
WIDE = ["wide_by_reference", "wide_by_expect"]


@pytest.mark.parametrize("workload", WIDE)
def test_the_lowest_bit_of_an_int64_counts(extended, workload):
    wrong, right = extended.run(workload, variant=["low_bit", "tuned"], status=WRONG)
    value = 2**62 + 8 * 2**20 + 1
    assert wrong["reason"] == f"out[8] is {value - 1}, but should be {value} within 0"
    assert (right["status"], right["check"]["warning"]) == ("pass", None)


@pytest.mark.parametrize("kind", ["<i8", ">i8", "<u8"])
def test_an_int64_is_loaded_and_saved_exactly(extended, kind, tmp_path):
    values = [2**63 - 2, 2**53 + 1, 0] + ([] if "u" in kind else [-(2**63), 1 - 2**62])
    np.save(tmp_path / "in.npy", np.array(values, kind))
    extended.passes("wide_by_reference", load=tmp_path, save=tmp_path)
    assert np.load(tmp_path / "in.npy").tolist() == values
    assert np.load(tmp_path / "out.npy").tolist() == [value + 1 for value in values]


def test_an_unsigned_value_beyond_int64_is_refused(extended, tmp_path):
    np.save(tmp_path / "in.npy", np.array([2**63], "u8"))
    assert str(2**63) in extended.rejects("wide_by_reference", load=tmp_path)


@pytest.mark.parametrize("workload", POWERS)
def test_a_reference_that_is_not_finite_is_an_error(extended, workload):
    [record] = extended.run(workload, top=1030, status=WRONG)
    assert "gives inf, which is not finite" in record["reason"]


@pytest.mark.parametrize("workload", ["powers_by_reference", "wide_by_reference"])
def test_an_element_that_neither_side_writes_is_no_agreement(extended, workload):
    [record] = extended.run(workload, **{"from": 1}, status=WRONG)
    assert record["reason"].startswith("out[0] is unwritten")
    assert record["reason"].endswith("the reference does not write it")


@pytest.mark.parametrize(
    ("run", "warning"),
    [
        ("powers_by_reference --top 200", "the tolerance is so wide that out would pass with many"),
        ("powers_by_expect --share 1", "expect's bound is so wide that out would pass with many"),
        ("powers_by_expect --share 1e-6", "out would pass in float32"),
        ("saxpy --size 99 --alpha 1e-12", "y would pass with a step missing"),
    ],
)
def test_a_bound_that_is_too_wide_is_named_once(extended, run, warning, tmp_path):
    out = tmp_path / "records.jsonl"
    done = extended("run", *run.split(), "--repeats", 1, "--seed", "1,2", "--out", out)
    assert (done.stderr.count(warning), done.stdout.count("[weak check]")) == (1, 2)
    assert all(warning in record["check"]["warning"] for record in parse_records(out.read_text()))


@pytest.mark.parametrize("workload", catalogue())
def test_no_built_in_bound_is_too_wide(host, workload):
    size = catalogue()[workload]["small_size"]
    steps = [1, 9, 3000] if workload in ("saxpy", "particles", "heat") else [1, 9]
    records = host.passes(workload, size=size, steps=steps, threads=1)
    assert {record["check"]["warning"] for record in records} == {None}


def test_a_kernel_whose_roundings_vary_passes(extended):
    extended.passes("powers_by_expect", variant="wavering", repeats=4, data=["resident", "copy"])


def test_a_state_that_rightly_stays_as_it_is_passes(extended):
    extended.passes("negation", steps=[1, 2], repeats=2)
    extended.passes("saxpy", size=9, alpha=0)


@pytest.mark.parametrize("workload", ["wrong_plain", "damaging_plain"])
def test_a_faulty_plain_kernel_leaves_a_pass_by_samples(extended, workload):
    [record] = extended.passes(workload)
    assert not record["check"]["complete"]


@pytest.mark.parametrize("workload", POWERS)
@pytest.mark.parametrize(("damaging", "beyond"), [("clobbering", 8), ("overrunning", 10**6)])
def test_damage_never_reaches_a_later_point(extended, workload, damaging, beyond):
    variants = ["tuned", damaging, "tuned"]
    before, damaged, after = extended.run(workload, variant=variants, beyond=beyond, status=WRONG)
    assert [each["status"] for each in (before, damaged, after)] == ["pass", "fail", "pass"]
    assert after["check"] == before["check"]


def test_a_changed_input_is_not_saved_over_its_file(extended, tmp_path):
    np.save(tmp_path / "in.npy", [1.0, 2.0])
    options = {"variant": "clobbering", "load": tmp_path, "save": tmp_path}
    extended.run("powers_by_expect", **options, status=WRONG)
    assert np.load(tmp_path / "in.npy").tolist() == [1, 2]
