"""Choosing a card, its telemetry, and a burn-in."""

import pytest
from driver import (
    MACHINE,
    USAGE,
    WRONG,
    Offbench,
    built,
    configuration,
    mock_library,
    script,
    usable,
)


def test_device_picks_the_card_that_the_record_names(emulated):
    uuids = [emulated.passes("saxpy", block=4, device=d)[0]["device"]["uuid"] for d in (0, 2)]
    assert uuids == ["emulated-0", "emulated-2"]
    assert emulated.json("info", "--device", 2)[0]["device"]["uuid"] == "emulated-2"


def test_a_device_that_is_not_there_is_refused(emulated, host):
    assert "--device" in emulated("run", "saxpy", "--device", 99, status=MACHINE).stderr
    assert "one device" in host("run", "saxpy", "--device", 1, status=USAGE).stderr


@pytest.fixture(scope="module")
def mock_card(tmp_path_factory):
    """The mock driver runs no kernel, so a point fails; a failed record has telemetry too."""
    if configuration("offload").get("VENDOR") != "nvidia":
        pytest.skip("the offload build is not NVIDIA's")
    folder = tmp_path_factory.mktemp("card")
    mock_library("mock_driver.c", folder / "libcuda.so.1", "libcuda.so")
    card = configuration("offload")["ARCHITECTURES"].split(",")[0].removeprefix("sm_")
    return mock_library("mock_nvml.c", folder / "libnvidia-ml.so.1") | {"MOCK_CARDS": card}


def record_in(env):
    [record] = built("offload").run("saxpy", size=100, env=env, status=WRONG)
    return record


def test_telemetry_is_what_nvml_says(mock_card):
    assert record_in(mock_card | {"MOCK_NVML": "0x21 1100 1980"})["telemetry"] == {
        "sm_mhz": 1100, "memory_mhz": 2619, "celsius": 88, "pcie_width": 8, "max_pcie_width": 16,
        "power_limit_watts": 350, "row_remapping_failed": 1, "watts": None, "joules": None,
        "throttled": ["thermal"],
    }  # fmt: skip


@pytest.mark.parametrize(
    ("reasons", "mhz", "application_mhz", "throttled"),
    [
        (0x02, 1100, 1980, ["clock setting"]),  # before NVML 13
        (0, 1100, 1980, ["clock setting"]),  # locked
        (0x01, 1100, 1100, ["clock setting"]),
        (0x01, 345, 1980, []),  # idle
        (0x04, 1100, 1980, ["power cap"]),
        (0, 1980, 1980, []),
    ],
)
def test_a_clock_setting_needs_no_bit(mock_card, reasons, mhz, application_mhz, throttled):
    env = mock_card | {"MOCK_NVML": f"{reasons} {mhz} {application_mhz}"}
    assert record_in(env)["telemetry"]["throttled"] == throttled


WAITING = """
#include "workload.h"
#include <unistd.h>
static Arrays arrays(const Problem *p) { return (Arrays){{{"state", F64, UPDATED, 1}}}; }
static double fill(const Problem *p, int array, int64_t index) { return 0; }
static Cost cost(const Problem *p) { return (Cost){1, 1, 1}; }
static void reference(Problem *p) {}
static void waiting(Problem *p) { usleep(460000); }
static const Workload idle = {.name = "idle", .size = {.initial = 1}, .arrays = arrays,
    .fill = fill, .cost = cost, .reference = reference, .variants = {{"waiting", "", waiting}}};
REGISTER_WORKLOAD(idle)
"""


@pytest.mark.parametrize(
    ("env", "prefix", "watts"), [({}, "GPU", 0), ({"MOCK_MIG": 1}, "MIG", None)]
)
def test_a_slice_has_its_own_uuid_and_none_of_the_cards_energy(
    mock_card, tmp_path, env, prefix, watts
):
    """The workload launches nothing, so it passes on the mock, and is long enough for an energy."""
    (tmp_path / "idle.c").write_text(WAITING)
    env = mock_card | env | {"XDG_CACHE_HOME": tmp_path, "MOCK_COPIES": 1}
    [record] = built("offload").passes(tmp_path / "idle.c", repeats=2, env=env)
    assert record["device"]["uuid"].startswith(f"{prefix}-00010203-")
    assert record["telemetry"]["watts"] == record["telemetry"]["joules"] == watts


def test_ranks_that_see_the_same_cards_take_one_each(mock_card, tmp_path):
    """As under --gpu-bind=closest: ranks 0 and 2 see two cards, and ranks 1 and 3 two others."""
    bound = tmp_path / "bound"
    rank = "${PMI_RANK:-$OMPI_COMM_WORLD_RANK}"
    script(bound, f'MOCK_FIRST=$(({rank} % 2 * 2)) exec {built("offload").path} "$@"')
    env = mock_card | {"MOCK_CARDS": "{0} {0}".format(mock_card["MOCK_CARDS"])}
    [record] = Offbench(bound).over(4).run("saxpy", size=100, env=env, status=WRONG)
    assert record["mpi"]["devices"] == 4


@pytest.mark.gpu
def test_a_real_card_reports_its_clocks_and_its_energy():
    [record] = usable("offload").passes("nbody", size=65536, repeats=500)
    telemetry = record["telemetry"]
    assert 0 < telemetry["sm_mhz"] <= telemetry["max_sm_mhz"]
    assert 20 < telemetry["watts"] < 2 * telemetry["power_limit_watts"]
    assert telemetry["joules"] == pytest.approx(telemetry["watts"] * record["seconds"], rel=1e-4)


def test_a_burn_in_lasts_as_long_as_asked(extended_anywhere):
    for workload in ("ramp", "matmul"):
        [record] = extended_anywhere.passes(workload, size=16, block=32, burn_in=0.3)
        assert record["burn_in"]["seconds"] >= 0.3
        assert record["burn_in"]["runs"] >= 1


def test_a_burn_in_finds_one_wrong_run_among_many(extended_anywhere):
    options = {"size": 50, "block": 4, "fault": "late"}
    extended_anywhere.passes("ramp", **options)
    [record] = extended_anywhere.run("ramp", burn_in=60, status=WRONG, **options)
    assert "line[49] is -1" in record["reason"]
    assert "in run 6 of the burn-in" in record["reason"]
    assert record["rate"] is None
