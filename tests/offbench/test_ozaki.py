"""The Ozaki product: its error, and the inputs that it must leave to the ordinary kernel."""

import numpy as np
import pytest
from driver import GPU, usable
from test_oracle import read_arrays, write_arrays

SIZES = {"emulated": 130, "offload": 1031}
TYPES = {"f64": np.float64, "f32": np.float32}

on_each = pytest.mark.parametrize("build", ["emulated", GPU])


def uniform(build, kind, seed=0):
    n = SIZES[build]
    return np.random.default_rng(seed).uniform(-1, 1, (n, n)).astype(TYPES[kind])


def multiplied(build, kind, a, b, folder):
    inputs = write_arrays(folder / "in", {"A": a, "B": b})
    options = {"variant": "ozaki", "type": kind, "load": inputs, "save": folder / "out"}
    (record,) = usable(build).passes("matmul", budget=0, force=True, **options)
    return record, read_arrays(folder / "out")["C"]


@on_each
@pytest.mark.parametrize("kind", TYPES)
def test_it_is_closer_than_an_ordinary_product_however_rows_and_columns_are_scaled(
    build, kind, tmp_path
):
    scales = (10.0 ** np.random.default_rng(2).integers(-12, 12, SIZES[build])).astype(TYPES[kind])
    a, b = uniform(build, kind) * scales[:, None], uniform(build, kind, 1) * scales
    a[3] = b[:, 5] = 0
    record, c = multiplied(build, kind, a, b, tmp_path)
    assert "fallback" not in record
    assert record["int8_ops"] == {"f64": 15, "f32": 7}[kind] * record["flops"]

    rows = slice(0, 40)
    exact = a[rows].astype(np.longdouble) @ b.astype(np.longdouble)
    ordinary = sum(np.outer(a[rows, k], b[k]) for k in range(len(b)))
    sizes = np.outer(scales[rows], scales)
    ours, theirs = (np.linalg.norm((each - exact) / sizes) for each in (c[rows], ordinary))
    assert ours < theirs / 2


@on_each
def test_a_product_of_integers_is_exact(build, tmp_path):
    a, b = (np.rint(1e5 * uniform(build, "f64", seed)) for seed in (0, 1))
    a[0], b[::2, 0], b[1::2, 0], b[-1, 0] = 7, 3, -3, 0  # an element that cancels, or nearly
    record, c = multiplied(build, "f64", a, b, tmp_path)
    assert "fallback" not in record
    np.testing.assert_array_equal(c, a @ b)


def large_meets_small(a, b):
    a[:, ::2] *= 1e-9
    b[1::2] *= 1e-9


def one_outlier_in_a_column(a, b):
    b[7, -1] = 1e12


def squares_underflow(a, b):
    a[-1] *= 1e-200


def squares_overflow(a, b):
    a[2] *= 1e170
    b *= 1e-60


@on_each
@pytest.mark.parametrize(
    "plant", [large_meets_small, one_outlier_in_a_column, squares_underflow, squares_overflow]
)
def test_badly_scaled_inputs_get_the_ordinary_kernel(build, plant, tmp_path):
    a, b = uniform(build, "f64"), uniform(build, "f64", 1)
    plant(a, b)
    record, c = multiplied(build, "f64", a, b, tmp_path)
    assert (record["fallback"], "int8_ops" in record) == ("tuned", False)
    assert (abs(c - a @ b) <= 1e-14 * (abs(a) @ abs(b))).all()


@on_each
def test_it_declines_a_nan_or_an_infinity_in_either_matrix(with_test_workloads, build):
    """The last value is finite, and is not declined."""
    with_test_workloads(build).passes("not-finite", matrix=[0, 1], planted=[0, 1, 2, 3], budget=0)
