"""Without a usable GPU the offload program stops and says why. CPU time is never GPU time."""

import ctypes

import pytest
from driver import MACHINE, WRONG, built, configuration, mock_library

COMMANDS = [("run", "saxpy", "--size", 100, "--json"), ("hello",), ("ceilings", "--json")]


@pytest.fixture(scope="module")
def mock_driver(tmp_path_factory):
    library = tmp_path_factory.mktemp("driver") / "libcuda.so.1"
    return mock_library("mock_driver.c", library, "libcuda.so")


def assert_stops(offbench, env, *causes):
    [info] = offbench.json("info", env=env)
    assert not info["usable"]
    assert all(cause in info["reason"] for cause in causes), info["reason"]
    assert info["reason"] in offbench("info", env=env).stdout
    for command in COMMANDS:
        done = offbench(*command, env=env, status=MACHINE)
        assert info["reason"] in done.stderr
        assert done.stdout == ""
    return info


def test_no_driver():
    try:
        ctypes.CDLL("libcuda.so.1")
    except OSError:
        assert_stops(built("offload"), {}, "no NVIDIA driver")
    else:
        pytest.skip("this machine has an NVIDIA driver")


def test_a_driver_without_a_card(mock_driver):
    assert_stops(built("offload"), mock_driver, "finds no GPU", "CUDA_ERROR_NO_DEVICE")


def test_a_card_of_another_architecture(mock_driver):
    env = mock_driver | {"MOCK_CARDS": "35"}
    info = assert_stops(built("offload"), env, 'Mock "0"', "GPU_ARCH=sm_35")
    assert info["build"]["architectures"] in info["reason"]
    assert (info["device"]["generation"], info["device"]["driver"]) == ("sm_35", "12.4")
    assert (info["device"]["architecture"], info["device"]["cores"]) == (None, None)


@pytest.mark.parametrize(
    ("card", "name", "lanes"), [(61, "Pascal", 128), (80, "Ampere", 64), (90, "Hopper", 128)]
)
def test_a_cards_generation_is_named_and_its_cores_are_counted(mock_driver, card, name, lanes):
    env = mock_driver | {"MOCK_CARDS": card}
    device = built("offload").json("info", env=env)[0]["device"]
    assert device["architecture"] == name
    assert device["cores"] == lanes * device["units"] > 0
    assert f"{name}, with {device['cores']} cores" in built("offload")("info", env=env).stdout


@pytest.fixture(scope="module")
def served():
    """A generation that the program holds code for, such as 90."""
    return built("offload").json("info")[0]["build"]["architectures"].split(",")[0][3:]


@pytest.mark.parametrize(
    ("cards", "more"),
    [("35 {0}", {}), ("{0} {0}", {"MOCK_BUSY": 0}), ("{0} {0}", {"OMP_DEFAULT_DEVICE": 1})],
)
def test_the_record_names_the_card_that_ran(mock_driver, served, cards, more):
    env = mock_driver | more | {"MOCK_CARDS": cards.format(served)}
    [record] = built("offload").run("saxpy", dry_run=True, env=env)
    assert [record["device"][key] for key in ("name", "generation", "uuid", "pci")] == [
        'Mock "1"',
        f"sm_{served}",
        "GPU-10111213-1415-1617-1819-1a1b1c1d1e1f",
        "0000:3B:00.0",
    ]


@pytest.mark.parametrize("profiled", [False, True])
def test_a_kernel_is_opted_in_to_more_than_48_kb_of_shared_memory(
    mock_driver, served, profiled, tmp_path
):
    """The mock's kernels do nothing, so the point fails."""
    env = mock_driver | {"MOCK_CARDS": served}
    if profiled:
        env["LD_AUDIT"] = tmp_path / "profiler.so"
        mock_library("mock_profiler.c", env["LD_AUDIT"])
    said = built("offload")("run", "sort", "--size", 20000, env=env, status=WRONG).stderr
    assert "mock: opted in" in said
    assert "mock: refused" not in said


def test_a_node_without_the_drivers_plain_name_is_served_or_told_what_to_do(served, tmp_path):
    env = mock_library("mock_driver.c", tmp_path / "libcuda.so.1") | {"MOCK_CARDS": served}
    if "OFFBENCH_OWN_RUNTIME" in configuration("offload")["FLAGS"]:
        assert built("offload").json("info", env=env)[0]["usable"]
    else:
        assert_stops(built("offload"), env, "libcuda.so, which is missing", "make bundle")


def test_a_busy_card_is_not_told_to_rebuild(mock_driver, served):
    env = mock_driver | {"MOCK_CARDS": f"35 {served}", "MOCK_BUSY": 1}
    causes = ('Mock "1"', "CUDA_ERROR_DEVICE_UNAVAILABLE", "another process")
    assert "ebuild" not in assert_stops(built("offload"), env, *causes)["reason"]


def test_a_device_number_beyond_those_that_openmp_can_use(mock_driver, served):
    env = mock_driver | {"MOCK_CARDS": f"35 {served}", "OMP_DEFAULT_DEVICE": 1}
    assert_stops(built("offload"), env, "OMP_DEFAULT_DEVICE", "can use 1 of the driver's 2")


@pytest.mark.parametrize("build", ["offload", "emulated"])
@pytest.mark.parametrize("spelling", ["disabled", "DISABLED"])
def test_offload_is_disabled(build, spelling):
    assert_stops(built(build), {"OMP_TARGET_OFFLOAD": spelling}, "OMP_TARGET_OFFLOAD")


def test_listing_needs_no_gpu(host):
    listed = built("offload").json("list", env={"OMP_TARGET_OFFLOAD": "disabled"})
    assert [each["name"] for each in listed] == [each["name"] for each in host.json("list")]
