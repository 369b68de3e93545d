"""Without a usable GPU the offload program stops and says why. CPU time is never GPU time."""

import ctypes

import pytest
from driver import HERE, MACHINE, built, c_compiler, execute

COMMANDS = [("run", "saxpy", "--size", 100, "--json"), ("hello",), ("ceilings", "--json")]


@pytest.fixture(scope="module")
def mock_driver(tmp_path_factory):
    folder = tmp_path_factory.mktemp("driver")
    library = folder / "libcuda.so.1"
    done = execute(c_compiler(), "-shared", "-fPIC", HERE / "mock_driver.c", "-o", library)
    assert done.returncode == 0, done.stderr
    return {"LD_LIBRARY_PATH": folder}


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
    env = mock_driver | {"MOCK_INIT_ERROR": 1}
    assert_stops(built("offload"), env, "finds no GPU", "CUDA_ERROR_NO_DEVICE")


def test_a_card_of_another_architecture(mock_driver):
    info = assert_stops(built("offload"), mock_driver, 'Mock "K40"', "GPU_ARCH=sm_35")
    assert info["build"]["architectures"] in info["reason"]
    assert (info["device"]["generation"], info["device"]["driver"]) == ("sm_35", "12.4")


@pytest.mark.parametrize("build", ["offload", "emulated"])
@pytest.mark.parametrize("spelling", ["disabled", "DISABLED"])
def test_offload_is_disabled(build, spelling):
    assert_stops(built(build), {"OMP_TARGET_OFFLOAD": spelling}, "OMP_TARGET_OFFLOAD")


def test_listing_needs_no_gpu(host):
    listed = built("offload").json("list", env={"OMP_TARGET_OFFLOAD": "disabled"})
    assert [each["name"] for each in listed] == [each["name"] for each in host.json("list")]
