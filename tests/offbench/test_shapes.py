"""Arrays of real shapes, and kernels that index their own threads; see workloads/shapes.c."""

import numpy as np
import pytest
from driver import GPU, WRONG


def field_input(shape=(6, 5, 2, 7)):
    random = np.random.default_rng(1)
    return (random.integers(-99, 99, shape) + 1j * random.integers(-99, 99, shape)).astype("c8")


@pytest.mark.parametrize("order", ["C", "F"])
def test_a_file_of_four_axes_sets_every_size(extended_anywhere, tmp_path, order):
    given = field_input()
    np.save(tmp_path / "in.npy", np.asarray(given, order=order))
    [record] = extended_anywhere.passes("field", load=tmp_path, save=tmp_path, block=8)
    assert [record["params"][name] for name in ("size", "depth", "components")] == [4, 2, 7]
    wanted = np.zeros(given.shape, "c16")
    wanted[1:-1, 2] = 1j * given[1:-1, 2]
    np.testing.assert_array_equal(np.load(tmp_path / "out.npy"), wanted, strict=True)


@pytest.mark.parametrize(
    ("shape", "complaint"),
    [((6, 5, 2), "must be (k, l, m, n)"), ((6, 4, 2, 7), "must be (6, 5, 2, 7)"),
     ((6, 5, 2, 10), "no --components that field takes")],
)  # fmt: skip
def test_a_shape_that_no_sizes_give_is_refused(extended, tmp_path, shape, complaint):
    np.save(tmp_path / "in.npy", field_input(shape))
    assert complaint in extended.rejects("field", load=tmp_path)


@pytest.mark.parametrize("workload", ["field", "field_by_plain"])
def test_a_fault_is_found_and_placed(extended_anywhere, workload):
    faults = ["none", "imaginary", "border", "unwritten"]
    sound, *wrong = extended_anywhere.run(workload, fault=faults, block=8, status=WRONG)
    assert sound["status"] == "pass"
    places = [record["reason"].split()[0] for record in wrong]
    assert places[:2] == ["out[3][2][3][2].imag", "out[3][3][0][0].real"]
    assert places[2] in ("out[3][2][3][2].real", "out[3][2][3][2].imag")  # neither is written
    assert "lies in the border" in wrong[1]["reason"]


@pytest.mark.parametrize("bits", [64, 32, 16, 8])
def test_unsigned_values_stay_exact(extended, tmp_path, bits):
    words = np.array([0, 1, 2**bits - 2, 2 ** (bits - 1) + 1], f"uint{bits}")
    np.save(tmp_path / "words.npy", words)
    extended.passes("complement", bits=bits, load=tmp_path, save=tmp_path)
    np.testing.assert_array_equal(np.load(tmp_path / "words.npy"), ~words, strict=True)
    extended.run("complement", bits=bits, low_bit=1, load=tmp_path, status=WRONG)
    np.save(tmp_path / "words.npy", [-1])
    assert f"not a finite u{bits}" in extended.rejects("complement", bits=bits, load=tmp_path)


def test_prepared_inputs_are_the_same_in_every_run(extended_anywhere):
    """Its hook gives other values each time that it is called."""
    extended_anywhere.passes("complement", steps=[1, 2, 3], data=["resident", "copy"], block=8)


def test_on_a_cpu_a_kernel_that_lacks_its_grid_is_skipped_not_wrong(extended):
    variants = ["whole_grid", "own_threads", "strided", "wrong_loop"]
    records = extended.run("ported", variant=variants, size=10**5, threads=2, status=WRONG)
    assert [record["status"] for record in records] == ["skipped", "skipped", "pass", "fail"]
    assert all("indexes its own threads" in record["reason"] for record in records[:2])


@pytest.mark.parametrize("build", ["emulated", GPU])
def test_with_its_grid_it_is_judged(with_test_workloads, build):
    offbench = with_test_workloads(build)
    offbench.passes("ported", variant=["own_threads", "strided"])
    [record] = offbench.run("ported", variant="whole_grid", size=10**5)
    assert record["status"] == ("pass" if build == "offload" else "skipped")
    offbench.run("ported", variant="wrong_loop", status=WRONG)
