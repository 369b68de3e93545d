"""The paths of the tuned kernels that small or evenly random problems do not reach."""

import numpy as np
import oracle
import pytest
from driver import GPU, usable
from test_oracle import Case, assert_agrees, bodies, integers, read_arrays, reals, write_arrays

SORT_TILE = 16384


def result_of(build, case, folder):
    inputs = write_arrays(folder / "in", case.inputs)
    options = {"steps": case.steps, "budget": 0, **case.options}
    usable(build).passes(case.workload, load=inputs, save=folder / "out", **options)
    return read_arrays(folder / "out")


def skewed_keys(count):
    """Each part is hard in its own way for ranking by atomics, or for filling up the last tile."""
    random = np.random.default_rng(5)
    greatest, least = np.iinfo(np.int32).max, np.iinfo(np.int32).min
    kinds = [
        integers(count, "i4"),
        integers(count, "i4") | 0xFF,  # the first digit of the filler
        integers(count, "i4") | 0xFFFFFF,
        integers(count, "i4") & 0x01030107,
        random.choice(np.array([greatest, least, greatest - 1, -1, 0], "i4"), count),
    ]
    return np.choose(random.integers(len(kinds), size=count), kinds)


@pytest.mark.parametrize(
    ("build", "count"),
    [
        ("host", 5 * SORT_TILE + 77),
        pytest.param("offload", 700 * SORT_TILE + 77, marks=GPU.marks),
    ],
)
def test_onesweep_is_stable_on_skewed_keys(build, count, tmp_path):
    keys = skewed_keys(count)
    saved = result_of(build, Case("sort", count, inputs={"keys": keys}), tmp_path)
    np.testing.assert_array_equal(saved["sorted"], np.sort(keys))


@pytest.mark.parametrize("build", ["host", GPU])
@pytest.mark.parametrize("order", ["equal", "ascending", "descending"])
def test_onesweep_sorts_keys_that_have_an_order(build, order, tmp_path):
    step = {"equal": 0, "ascending": 3, "descending": -3}[order]
    keys = (step * (np.arange(3 * SORT_TILE + 1) - 9999) - 5).astype("i4")
    saved = result_of(build, Case("sort", len(keys), inputs={"keys": keys}), tmp_path)
    np.testing.assert_array_equal(saved["sorted"], np.sort(keys))


@pytest.mark.parametrize("build", ["host", GPU])
@pytest.mark.parametrize(("size", "steps"), [(313, 24), (833, 17), (1201, 25), (1250, 14)])
def test_heat_is_right_on_a_plate_that_is_warm_everywhere(build, size, steps, tmp_path):
    """Zeros would hide a wrong halo. These have inner strips, and passes both whole and short."""
    case = Case("heat", size, steps, {"grid": reals((size, size), scale=50)})
    assert_agrees(case, result_of(build, case, tmp_path))


@pytest.mark.parametrize("build", ["host", GPU])
def test_newtons_third_law_holds_across_blocks(build, tmp_path):
    case = Case("nbody", 1100, 1, {"bodies": bodies(1100)})
    assert_agrees(case, result_of(build, case, tmp_path))


@pytest.mark.parametrize(
    ("build", "size"), [("host", 4200), pytest.param("offload", 50000, marks=GPU.marks)]
)
def test_nbody_gives_the_same_bits_in_every_run(build, size, tmp_path):
    """At these sizes a block is several groups, so reactions are gathered through memory."""
    for run in "ab":
        usable(build).passes("nbody", size=size, steps=2, save=tmp_path / run)
    assert (tmp_path / "a/bodies.npy").read_bytes() == (tmp_path / "b/bodies.npy").read_bytes()


@pytest.mark.parametrize("build", ["host", GPU])
def test_the_fractal_keeps_its_roundings_where_the_imaginary_part_is_subnormal(build):
    """On the real axis at -1.9 orbits are chaotic, so the last bit of a tiny y decides a count."""
    window = {"left": -1.9, "span": 1e-300, "bottom": [5e-324, 1.5e-323, 0], "iterations": 5000}
    records = usable(build).passes("fractal", size=16, verify="full", **window)
    assert all(record["items"] < 16 * 16 * 5000 for record in records)  # the orbits do escape


@pytest.mark.parametrize("build", ["host", GPU])
def test_the_fractal_is_right_either_side_of_each_batch(build):
    limits = [1, 3, 4, 5, 8, 19, 20, 21, 25, 26, 43, 44, 45, 115, 116, 117, 211]
    usable(build).passes("fractal", size=70, iterations=limits, verify="full")


@pytest.mark.gpu
@pytest.mark.parametrize("kind", ["f64", "f32", "i8"])
def test_matmul_is_right_with_every_shape_of_tile(kind):
    """Each shape, with rows aligned and not; for int8, several tiles for each team."""
    sizes = [160, 255, 1023, 1024, 1026, 2047, 2048, 3071, 3104]
    usable("offload").passes("matmul", type=kind, size=sizes, memory="pageable")


@pytest.mark.parametrize("build", ["emulated", GPU])
def test_float32_on_the_float64_tensor_cores_is_rounded_once(build, tmp_path):
    if usable(build).run("matmul", type="f32", size=1)[0]["precision"] != "f64":
        pytest.skip("this card multiplies float32 in its ordinary units")
    inputs = {"A": reals((70, 70), "f4"), "B": reals((70, 70), "f4", seed=1)}
    saved = result_of(build, Case("matmul", 70, 1, inputs, {"type": "f32"}), tmp_path)
    np.testing.assert_array_equal(saved["C"], oracle.matmul(inputs, 70, 1, "f32")["C"])


def test_a_persistent_team_takes_several_tiles(emulated):
    emulated.passes("matmul", type="i8", size=[288, 289], budget=0)


@pytest.mark.parametrize(
    ("workload", "size", "steps", "moved"),
    [
        ("heat", 1199, 12, 12 * 16 * 1199**2),
        ("heat", 1200, 5, 5 * 16 * 1200**2),
        ("heat", 1200, 6, 16 * 1200**2),
        ("sort", 512, 1, 8 * 512),
        ("sort", 513, 1, 36 * 513),
    ],
)
def test_a_variant_that_hands_over_counts_the_bytes_of_the_one_that_ran(
    host, workload, size, steps, moved
):
    (record,) = host.passes(workload, size=size, steps=steps, budget=0)
    assert record["bytes"] == moved
