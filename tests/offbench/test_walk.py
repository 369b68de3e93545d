"""Every workload, variant, data mode and choice, as the program itself lists them."""

from itertools import product

import pytest
from driver import GPU, NARROW_TEAMS, catalogue, usable, variant_names

BLOCKS = [1, 12, 16, 33, 1024, 2048]
WIDEST_TEAM = 1024
DATA_MODES = ["resident", "copy"]

# Primes, and each side of the powers of two that tiles come in.
EDGES = [2**power + side for power in (5, 6, 7, 8, 10, 11, 12, 13, 14) for side in (-1, 0, 1)]
AWKWARD_SIZES = [2, 3, 17, 97, 521, 100003, *EDGES]

# The work that one step of one point may cost, which limits the sizes.
AFFORDABLE = {"host": 4e7, "sanitized": 5e6, "offload": 1e9}

# Processes that share a GPU take turns, so a launch for each key soon takes minutes.
LARGEST_ON_GPU = {("sort", "naive"): 521}

# Any size takes these seconds there, so they run only in tests of their own.
SLOW_WHEN_EMULATED = {("sort", "radix"), ("matmul", "ozaki")}

every_variant = pytest.mark.parametrize(
    ("workload", "variant"), [(name, each) for name in catalogue() for each in variant_names(name)]
)


def least_size(workload):
    return next(
        each["min"] for each in catalogue()[workload]["parameters"] if each["name"] == "size"
    )


def choices(workload):
    parameters = catalogue()[workload]["parameters"]
    return {each["name"]: each["choices"] for each in parameters if "choices" in each}


def is_fixed(workload, variant):
    variants = catalogue()[workload]["variants"]
    return next(each["fixed_team"] for each in variants if each["name"] == variant)


def work_of(record):
    return record["flops"] + record["bytes"] + record["items"]


def skip_if_slow(build, workload, variant):
    if build == "emulated" and (workload, variant) in SLOW_WHEN_EMULATED:
        pytest.skip("too slow on the emulated device to run more than once")
    if build == "offload" and variant == "reference":
        pytest.skip("the reference runs on the host")


def sizes_for(build, workload, variant):
    """Those that the variant accepts and that are quick."""
    least, small = least_size(workload), catalogue()[workload]["small_size"]
    sizes = sorted({least, small, *(size for size in AWKWARD_SIZES if size > least)})
    if build == "offload":
        sizes = [size for size in sizes if size <= LARGEST_ON_GPU.get((workload, variant), size)]
    if (workload, variant) == ("sort", "counting") and build != "offload":
        sizes = [size for size in sizes if size < 3000]  # its cost leaves out the comparisons
    plans = usable(build).run(workload, variant=variant, size=sizes, dry_run=True)
    return [
        plan["params"]["size"]
        for plan in plans
        if plan["reason"] == "a dry run" and work_of(plan) <= AFFORDABLE[build]
    ]


def assert_passes(build, workload, variant, steps, sweep):
    records = usable(build).passes(workload, variant=variant, steps=steps, block=33, **sweep)
    assert len(records) == len(list(product(*sweep.values())))
    kinds = {"emulated": "emulated", "offload": "gpu"} if variant != "reference" else {}
    assert {record["device"]["kind"] for record in records} == {kinds.get(build, "host")}


@every_variant
@pytest.mark.parametrize("build", ["host", "sanitized", GPU])
def test_it_passes_at_awkward_sizes(build, workload, variant):
    skip_if_slow(build, workload, variant)
    sizes = sizes_for(build, workload, variant)
    assert sizes[0] == least_size(workload)
    # Sizes go with every choice, and steps with every data mode.
    assert_passes(build, workload, variant, 1, {"size": sizes, **choices(workload)})
    assert_passes(build, workload, variant, 2, {"size": sizes[::3], "data": DATA_MODES})


@every_variant
def test_it_passes_on_the_emulated_device(workload, variant):
    """Kept short: a barrier of a thousand CPU threads takes many milliseconds."""
    skip_if_slow("emulated", workload, variant)
    small, least = catalogue()[workload]["small_size"], least_size(workload)
    assert_passes("emulated", workload, variant, 1, {"size": [small]})
    assert_passes("emulated", workload, variant, 2, {"size": [least], "data": DATA_MODES})
    if choices(workload):
        assert_passes("emulated", workload, variant, 1, {"size": [least], **choices(workload)})


@every_variant
@pytest.mark.parametrize("build", ["sanitized", GPU])
def test_it_passes_at_any_number_of_steps(build, workload, variant):
    """Either side of the steps that a pass over memory holds, and of their doubles."""
    skip_if_slow(build, workload, variant)
    sizes = [least_size(workload), catalogue()[workload]["small_size"]]
    usable(build).passes(workload, variant=variant, size=sizes, steps=[1, 3, 7, 8, 9, 16, 17])


@every_variant
@pytest.mark.parametrize("build", ["host", "emulated", GPU])
def test_any_block_is_right_or_declined_and_the_granted_width_is_recorded(build, workload, variant):
    skip_if_slow(build, workload, variant)
    size = least_size(workload) if build == "emulated" else catalogue()[workload]["small_size"]
    records = usable(build).run(workload, variant=variant, size=size, block=BLOCKS)
    if is_fixed(workload, variant):
        [record] = records
        assert (record["status"], record["params"]["block"]) == ("pass", None)
        assert record["team"]["fixed"]
        return
    for block, record in zip(BLOCKS, records, strict=True):
        assert record["params"]["block"] == block
        if build != "host" and block > WIDEST_TEAM:
            assert "at most 1024 threads" in record["reason"]
            continue
        assert record["status"] == "pass"
        granted = record["team"]["threads"]
        assert 1 <= granted <= (min(block, record["device"]["units"]) if build == "host" else block)
        assert granted == block or build != "emulated"


@pytest.mark.parametrize(
    ("workload", "variant", "options"),
    [
        ("crunch", "tuned", {"size": 1025, "block": 3}),
        ("fractal", "tuned", {"size": 47, "block": 33}),
        ("heat", "strips", {"size": 67, "block": 33, "steps": 2}),
        ("heat", "temporal", {"size": 241, "steps": 9}),
        ("heat", "tuned", {"size": 105, "steps": 2}),
        ("matmul", "blocked", {"size": 33}),
        ("matmul", "registers", {"size": 129}),
        ("matmul", "packed", {"size": 129, "type": ["f64", "f32", "i8"]}),
        ("matmul", "tuned", {"size": 129, "type": ["f64", "f32", "i8"]}),
        ("sort", "radix", {"size": 16385}),
        ("sort", "tuned", {"size": 16385}),
        ("tiles", "tuned", {"size": 3, "rows": 16, "read": "col", "pad": [1, 2]}),
    ],
)
def test_gpu_shaped_kernels_cross_a_tile(emulated, workload, variant, options):
    """For the kernels whose small size lies within one tile. A long checked run is not repeated."""
    emulated.passes(workload, variant=variant, budget=0, **options)


@every_variant
def test_a_narrower_team_than_was_asked_for_is_never_silently_wrong(emulated, workload, variant):
    [record] = emulated.run(workload, variant=variant, env=NARROW_TEAMS)
    if record["status"] == "pass":
        assert record["team"]["threads"] <= 6
    else:
        assert record["status"] == "skipped"
        assert "granted fewer" in record["reason"]
