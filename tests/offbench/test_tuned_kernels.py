"""The paths of the tuned kernels that small or evenly random problems do not reach."""

import numpy as np
import oracle
import pytest
from driver import GPU, usable
from test_oracle import Case, assert_agrees, bodies, integers, read_arrays, reals, write_arrays

SORT_TILE = 16384


def result_of(build, case, folder, variant="tuned", **more):
    inputs = write_arrays(folder / "in", case.inputs)
    options = {"variant": variant, "steps": case.steps, "budget": 0, **case.options, **more}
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


@pytest.mark.parametrize("variant", ["radix", "tuned"])
@pytest.mark.parametrize(
    ("build", "count"),
    [
        ("host", 5 * SORT_TILE + 77),
        pytest.param("offload", 700 * SORT_TILE + 77, marks=GPU.marks),
    ],
)
def test_radix_sorts_are_stable_on_skewed_keys(build, count, variant, tmp_path):
    keys = skewed_keys(count)
    saved = result_of(build, Case("sort", count, inputs={"keys": keys}), tmp_path, variant)
    np.testing.assert_array_equal(saved["sorted"], np.sort(keys))


@pytest.mark.parametrize("build", ["host", GPU])
@pytest.mark.parametrize("variant", ["counting", "radix", "tuned"])
@pytest.mark.parametrize("order", ["equal", "ascending", "descending"])
def test_keys_that_have_an_order_are_sorted(build, order, variant, tmp_path):
    step = {"equal": 0, "ascending": 3, "descending": -3}[order]
    keys = (step * (np.arange(2 * SORT_TILE + 1) - 9999) - 5).astype("i4")
    saved = result_of(build, Case("sort", len(keys), inputs={"keys": keys}), tmp_path, variant)
    np.testing.assert_array_equal(saved["sorted"], np.sort(keys))


@pytest.mark.parametrize("build", ["host", GPU])
@pytest.mark.parametrize(("size", "steps"), [(313, 24), (833, 17), (1417, 25), (1450, 14)])
def test_heat_is_right_on_a_plate_that_is_warm_everywhere(build, size, steps, tmp_path):
    """Zeros would hide a wrong halo. These have inner strips, and passes both whole and short."""
    case = Case("heat", size, steps, {"grid": reals((size, size), scale=50)})
    assert_agrees(case, result_of(build, case, tmp_path, threads=1))


@pytest.mark.gpu
@pytest.mark.parametrize(
    ("workload", "options", "fallback"),
    [
        ("heat", {"size": [4801, 4900], "steps": [2, 25]}, None),
        ("heat", {"size": [49, 1025], "steps": [2, 25]}, "patches"),
        ("heat", {"size": 1025}, "queued"),
        ("nbody", {"size": [8191, 9001], "steps": 2}, None),
        ("nbody", {"size": 1025, "steps": 3}, "fused"),
        ("sort", {"size": 2049}, "counting"),
    ],
)
def test_tuned_takes_the_kernel_that_suits_the_size(workload, options, fallback):
    records = usable("offload").passes(workload, **options)
    assert {record.get("fallback") for record in records} == {fallback}


def test_patches_are_right_on_a_plate_of_several_tiles(tmp_path):
    """The emulated device has the GPU's team shape. There is a whole pass, and a short one."""
    case = Case("heat", 53, 10, {"grid": reals((53, 53), scale=50)})
    assert_agrees(case, result_of("emulated", case, tmp_path, "patches"))


@pytest.mark.gpu
@pytest.mark.parametrize(
    ("workload", "variant", "options"),
    [
        ("crunch", "tasks", {"size": [100, 101], "seed": [1, 2]}),
        ("particles", "queued", {"size": [999, 1000], "steps": [1, 3, 5000]}),
        ("heat", "queued", {"size": [99, 100], "steps": [1, 2, 3]}),
        ("heat", "patches", {"size": [99, 100], "steps": [8, 16, 17]}),
        ("nbody", "tuned", {"size": 8000, "dt": [0.01, 0.02]}),
        ("sort", "tuned", {"size": [20000, 20001]}),
    ],
)
def test_a_replayed_chain_follows_its_problem_and_its_arrays(workload, variant, options):
    """The check that follows the timed runs is of a replay. Odd steps swap heat's arrays."""
    options = {"variant": variant, "data": ["resident", "copy"], **options}
    if workload == "particles":  # a copy in each of so many steps would take long
        options["data"] = "resident"
    usable("offload").passes(workload, repeats=6, **options)


@pytest.mark.parametrize("build", ["host", GPU])
def test_newtons_third_law_holds_across_blocks(build, tmp_path):
    case = Case("nbody", 1100, 1, {"bodies": bodies(1100)})
    assert_agrees(case, result_of(build, case, tmp_path, "symmetric"))


@pytest.mark.parametrize("build", ["host", "emulated", GPU])
@pytest.mark.parametrize("scale", [1e-40, 1e-20, 3, 1e20, 1e90])
def test_the_standard_root_has_full_precision_at_any_distance(build, scale, tmp_path):
    """The bodies start at rest, so their speeds are their pulls."""
    start = bodies(37) * [scale, scale, 0, 0, 1]
    saved = result_of(build, Case("nbody", 37, 1, {"bodies": start}), tmp_path, "fused")
    wanted = oracle.nbody({"bodies": start}, 37, 1)["bodies"][:, 2:4]
    np.testing.assert_allclose(
        saved["bodies"][:, 2:4], wanted, rtol=0, atol=1e-14 * abs(wanted).max()
    )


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
        ("heat", 1415, 5, 5 * 16 * 1415**2),
        ("heat", 1415, 6, 16 * 1415**2),
        ("sort", 512, 1, 8 * 512),
        ("sort", 513, 1, 36 * 513),
    ],
)
def test_a_variant_that_hands_over_counts_the_bytes_of_the_one_that_ran(
    host, workload, size, steps, moved
):
    (record,) = host.passes(workload, size=size, steps=steps, threads=1, budget=0)
    assert record["bytes"] == moved
