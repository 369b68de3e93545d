"""offlab fleet on made-up fleets, and offlab accept on the emulated devices."""

import csv
import random
import socket

import pytest

from made_up_records import CPU, GPU, run, write
from offlab import records
from offlab.fleet import roster
from report_records import HUNG
from study_helpers import offlab, write_study

POINTS = {"saxpy": 4e-3, "heat": 1e-3, "nbody": 3e-3, "matmul": 20e-3}
TELEMETRY = {
    "sm_mhz": 1980, "memory_mhz": 2619, "celsius": 55, "pcie_width": 16, "max_pcie_width": 16,
    "power_limit_watts": 700, "corrected_errors": 0, "uncorrected_errors": 0, "throttled": [],
}  # fmt: skip


def fleet_of(cards, seed=0, scatter=0.01, name="Test GPU"):
    """Four cards a node. Each has a pace of its own, and each record its noise."""
    rng, made = random.Random(seed), []
    for card in range(cards):
        pace = rng.gauss(1, scatter)
        where = {
            "device": GPU | {"name": name, "uuid": f"GPU-{card}"},
            "host": {"name": f"node{card // 4}"},
            "telemetry": TELEMETRY,
        }
        for workload, seconds in POINTS.items():
            made.append(run(workload, seconds=seconds * pace * rng.gauss(1, scatter), **where))
        total = 20e-3 * rng.gauss(1, 0.1)
        made.append(run("saxpy", data="copy", total_seconds=total, **where))
    return made


def spoil(made, card, factor=1, only=lambda record: True, telemetry=None, **fields):
    for record in made:
        if record["device"]["uuid"] == f"GPU-{card}" and only(record):
            for key in {"seconds", "total_seconds"} & set(record):
                record[key] *= factor
            record["samples"] = [record["seconds"]] * 3
            record.update(fields, telemetry=TELEMETRY | (telemetry or {}))
    return made


def not_sound(folder):
    with (folder / "fleet.csv").open() as table:
        rows = [row for row in csv.DictReader(table) if row["verdict"] != "sound"]
    return {row["uuid"] or row["node"]: row["verdict"] for row in rows}


@pytest.fixture
def judge(tmp_path, capsys):
    def judged(made, against=None):
        """The exit status, what was printed, and the verdict of each card that is not sound."""
        more = ["--against", write(tmp_path / "then.jsonl", against)] if against else []
        status = offlab("fleet", write(tmp_path / "now.jsonl", made), *more, "--out", tmp_path)
        return status, capsys.readouterr().out, not_sound(tmp_path)

    return judged


@pytest.mark.parametrize(("cards", "scatter"), [(2, 0.005), (5, 0.005), (128, 0.01), (128, 0.015)])
def test_a_sound_fleet_passes(judge, cards, scatter, tmp_path):
    assert judge(fleet_of(cards, scatter=scatter))[::2] == (0, {})
    assert (tmp_path / "fleet.png").is_file()


@pytest.mark.parametrize("cards", [2, 128, 4000])
def test_a_card_ten_percent_slow_is_the_only_one_named(judge, cards):
    status, said, verdicts = judge(spoil(fleet_of(cards, scatter=0.007), 1, 1.1))
    assert (status, verdicts) == (1, {"GPU-1": "slow"})
    assert "node0 GPU-1" in said


def test_slow_cards_are_found_though_half_the_fleet_is_slow(judge):
    made = fleet_of(16, scatter=0.003)
    for card in range(8):
        spoil(made, card, 1.15)
    assert judge(made)[2] == {f"GPU-{card}": "slow" for card in range(8)}


@pytest.mark.parametrize(
    ("only", "telemetry", "cause"),
    [
        (lambda r: r["data"] == "copy", {"pcie_width": 8}, "PCIe runs at x8, not x16"),
        (
            lambda r: r["workload"] == "matmul",
            {"power_limit_watts": 300},
            "limit is 300 W, not 700",
        ),
        (
            lambda r: True,
            {"throttled": ["thermal"], "celsius": 89},
            "throttled (thermal); it is at 89",
        ),
    ],
)
def test_telemetry_gives_the_likely_cause(judge, only, telemetry, cause):
    _, said, verdicts = judge(spoil(fleet_of(32), 9, 2, only, telemetry))
    assert verdicts == {"GPU-9": "slow"}
    assert cause in said


def test_a_narrow_link_is_not_blamed_for_a_slow_kernel(judge):
    made = spoil(fleet_of(32), 9, 2, lambda r: r["workload"] == "heat", {"pcie_width": 8})
    assert "PCIe" not in judge(made)[1]


def test_wrong_cards_are_named(judge):
    made = spoil(fleet_of(128), 3, status="fail", reason="y[7] is 0")
    spoil(made, 70, only=lambda r: r["workload"] == "heat", status="fail", reason="=grid[1] is 2")
    spoil(made, 99, telemetry={"uncorrected_errors": 2})
    spoil(made, 100, status="skipped", reason="does not fit")
    spoil(made, 102, telemetry={"row_remapping_failed": 1})
    spoil(made, 101, telemetry={"corrected_errors": 5})
    status, said, verdicts = judge(made)
    assert status == 1
    assert verdicts == {
        "GPU-3": "wrong",
        "GPU-70": "wrong",
        "GPU-99": "wrong",
        "GPU-100": "missing",
        "GPU-102": "wrong",
    }
    for words in ("node17 GPU-70", "=grid[1] is 2", "GPU-101"):
        assert words in said


def test_cards_are_judged_only_against_their_own_model(judge):
    older = fleet_of(8, name="Older GPU")
    for card in range(8):
        spoil(older, card, 3, host={"name": "old"})
    assert judge(fleet_of(8) + older)[0] == 0


def test_a_fleet_that_is_slow_throughout_shows_against_the_published_card(judge):
    made, published = fleet_of(12), spoil(fleet_of(1, scatter=0), 0, host={"name": "elsewhere"})
    assert judge(made, published)[0] == 0
    for card in range(12):
        spoil(made, card, 1.2)
    assert judge(made)[0] == 0
    status, _, verdicts = judge(made, published)
    assert (status, list(verdicts.values())) == (1, ["slow"] * 12)


def test_a_card_of_the_earlier_records_that_is_gone_is_missing(judge):
    status, said, verdicts = judge(fleet_of(11), fleet_of(12, seed=1))
    assert (status, verdicts) == (1, {"GPU-11": "missing"})
    assert "node2 GPU-11" in said


def test_a_card_that_is_slow_throughout_is_found_though_the_fleet_scatters_widely(judge):
    made = [r for r in fleet_of(64, scatter=0.02) if r["device"]["uuid"] != "GPU-0"]
    assert judge(made + spoil(fleet_of(1, scatter=0), 0, 1.1))[2] == {"GPU-0": "slow"}


def test_eight_nodes_show_the_scatter_that_one_run_on_a_cpu_cannot(judge):
    for nodes, wanted in (7, (0, "unjudged")), (8, (1, "slow")):
        times = [1.2, *(1 + n / 1000 for n in range(1, nodes))]
        made = [
            run(device=CPU, host={"name": f"node{n}"}, seconds=s, samples=[s] * 7)
            for n, s in enumerate(times)
        ]
        status, _, verdicts = judge(made)
        assert (status, verdicts["node0"]) == wanted


@pytest.mark.parametrize("cards", [2, 8])
def test_a_card_that_gave_only_some_of_its_points_is_missing(judge, cards):
    made = [r for r in fleet_of(cards) if r["device"]["uuid"] != "GPU-1" or r["workload"] == "heat"]
    assert judge(made)[::2] == (1, {"GPU-1": "missing"})


def test_a_point_that_no_card_can_run_is_no_fault_but_a_hang_is(judge):
    for reason, status in ("does not fit", 0), (HUNG, 1):
        made = fleet_of(2, scatter=0)
        for card in 0, 1:
            spoil(
                made, card, only=lambda r: r["workload"] == "heat", status="skipped", reason=reason
            )
        assert judge(made)[0] == status


@pytest.mark.parametrize(("then", "now", "wanted"), [(1, 2, {"GPU-1": "slow"}), (2, 1, {})])
def test_a_cards_newest_run_decides(judge, then, now, wanted):
    made = [
        record | {"date": date, "build": {"digest": "a1"}}
        for date, factor in (("2026-07", now), ("2026-02", then), ("2026-01", then))
        for record in spoil(fleet_of(4, scatter=0), 1, factor)
    ]
    assert judge(made)[2] == wanted


def test_a_nodes_newest_acceptance_run_replaces_its_earlier_ones(tmp_path):
    first, second = spoil(fleet_of(8), 5, status="fail"), fleet_of(7)[20:]
    for number, made, nodes in (9, first, ["node0", "node1"]), (10, second, ["node1"]):
        (folder := tmp_path / str(number)).mkdir()
        write(folder / "records.jsonl", made)
        roster.write(folder, roster.Roster(nodes, 4, 5))
    assert offlab("fleet", tmp_path, "--out", tmp_path) == 1
    assert not_sound(tmp_path) == {"node1": "missing"}


def test_a_lone_card_is_not_called_sound(judge):
    assert judge(fleet_of(1))[::2] == (0, {"GPU-0": "unjudged"})


def test_a_node_that_was_asked_and_has_not_answered_is_missing(tmp_path):
    write(tmp_path / "records.jsonl", fleet_of(8))
    roster.write(tmp_path, roster.Roster(["node0", "node1", "node2"], 4, 5))
    assert offlab("fleet", tmp_path, "--out", tmp_path) == 1
    assert not_sound(tmp_path) == {"node2": "missing"}


def test_no_records_is_an_error(tmp_path):
    assert offlab("fleet", tmp_path, "--out", tmp_path) == 2


def test_accept_measures_and_burns_in_every_card_of_the_node(tmp_path):
    study = write_study(tmp_path, {"block": 4}, {"workload": "sort", "variant": "reference"})
    out = tmp_path / "it's my $HOME"
    arguments = ("--program", "emulated", "--burn-in", "0.3s", "--out", out)
    assert offlab("accept", "--study", study, *arguments) == 0
    found = sorted((r.device.uuid, bool(r.burn_in)) for r in records.read([out]))
    assert found == [(f"emulated-{card}", burned) for card in range(4) for burned in (False, True)]

    [lost] = out.rglob("*-2.jsonl")
    lost.write_text(lost.read_text().splitlines()[0] + "\n")
    next(out.rglob("*-3.jsonl")).unlink()
    assert offlab("fleet", out, "--out", tmp_path) == 1
    missing = {card for card, verdict in not_sound(tmp_path).items() if verdict == "missing"}
    assert missing == {"emulated-2", socket.gethostname()}


@pytest.mark.parametrize("text", ["0", "-5", "ten", "5 days"])
def test_a_burn_in_needs_a_length(text, capsys):
    with pytest.raises(SystemExit):
        offlab("accept", f"--burn-in={text}")
    assert "such as 90s, 10m or 2h" in capsys.readouterr().err


def test_a_throttled_run_is_flagged_in_the_report_and_in_a_comparison(tmp_path, capsys):
    made = spoil(fleet_of(1), 0, telemetry={"throttled": ["thermal"]})[:1]
    path = write(tmp_path / "hot.jsonl", made)
    offlab("compare", path, path)
    assert "(throttled: thermal)" in capsys.readouterr().out
    offlab("report", path, "--out", tmp_path / "report")
    assert "throttled (thermal) at 1 of 1 point" in (tmp_path / "report/report.md").read_text()
