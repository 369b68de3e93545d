"""Each finding follows from the records, and changes when they do."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import report_records as made
from offlab import words
from offlab.figures.sweeps import block_figure, size_figure
from offlab.records.peer_rows import rate_text
from offlab.report import ladders, outline, peers, results
from offlab.report.findings import blocks
from offlab.report.findings.break_even import crossing


@pytest.fixture
def load(tmp_path):
    def loaded(*folders):
        for index, records in enumerate(folders):
            made.write(tmp_path / f"folder {index}" / "records.jsonl", records)
        return results.load([tmp_path])

    return loaded


@pytest.fixture
def find(load):
    return lambda *folders: {each.title: each for each in outline.find(load(*folders))}


def rows(table):
    return [dict(zip(table.header, row, strict=True)) for row in table.rows]


def drawn(finding):
    """Each row's label, and the figures in its margin."""
    (axes,) = finding.picture.figure.axes
    labels = (label.get_text() for label in axes.get_yticklabels())
    return dict(zip(labels, (text.get_text() for text in axes.texts), strict=True))


def only_ladder(found):
    ((ladder,),) = ladders.leading(found).values()
    return ladder


def test_break_even_with_and_without_transfers(find):
    # 10 µs + n/200e9 = n/8e9 at n = 83,333; 30 µs + 0.245e-9 n = n/1e9 at n = 39,735.
    cpu, sequential = rows(find(made.size_sweep())["Break-even size"].table)
    assert (cpu["against"], cpu["compute alone"]) == ("CPU", "2¹⁶ to 2¹⁸")
    assert cpu["copy every step"] == "not by 2²⁸"
    assert sequential["compute alone"] == "4,096 to 16,384"
    assert sequential["copy every step"] == "16,384 to 2¹⁶"


def test_copies_at_the_ends_pay_off_over_many_steps(find):
    cpu = rows(find(made.size_sweep(steps=100))["Break-even size"].table)[0]
    assert (cpu["copies at the ends"], cpu["copy every step"]) == ("2¹⁶ to 2¹⁸", "not by 2²⁸")


@settings(derandomize=True, max_examples=100)
@given(st.dictionaries(st.integers(1, 10**9), st.floats(0.1, 2), min_size=2))
def test_the_gpu_is_ahead_at_every_size_past_the_crossing(gpu):
    found = crossing(dict.fromkeys(gpu, 1.0), gpu)
    later = [size for size in gpu if size > (found.behind or 0)]
    assert all(gpu[size] < 1 for size in later)
    assert found.ahead == min(later, default=None)
    assert found.behind is None or gpu[found.behind] >= 1


def test_an_emulated_gpu_has_no_break_even_size(find):
    records = made.size_sweep()
    for record in records:
        record["host"]["gpu"] = None
        record["device"]["kind"] = record["device"]["kind"].replace("gpu", "emulated")
    found = find(records)
    assert "Break-even size" not in found
    assert "emulated GPU" in found["Speed-up"].table.header
    assert not found["Cost of data movement"].matters


def test_best_block_names_its_ties(find):
    summary = find(made.block_sweep())["Block size"].summary
    assert made.numbers(summary)[-4:] == [256, 128, 32, 4]


@pytest.mark.parametrize(("slowness", "spread", "effect"), [(1.3, 0.9, 1), (1.2, 0.001, 1.2)])
def test_a_noisy_or_small_block_effect_is_no_finding(load, find, slowness, spread, effect):
    sweep = [made.run(block=64, slowness=slowness, spread=spread), made.run(spread=spread)]
    assert "Block size" not in find(sweep)
    assert blocks.effect(load(sweep).points) == pytest.approx(effect)


def test_a_failed_record_wins_nothing_even_with_a_time(find):
    cheat = made.run(block=1024, slowness=0.01, status="fail")
    assert find([*made.block_sweep(), cheat]) == find(made.block_sweep())


def test_the_newest_record_of_a_point_is_used(find):
    newer = made.run(block=32, slowness=0.5, date="2026-01-01T00:00:00Z")
    assert made.numbers(find([newer, *made.block_sweep()])["Block size"].summary)[1] == 32


def test_cost_of_data_movement(find):
    # Four steps of 2²⁸ items: 5.41 ms of compute, and 64.4 ms for each round trip.
    found = find(made.size_sweep(steps=4))["Cost of data movement"]
    assert drawn(found) == {
        "stream, size 2²⁸, 4 steps: at the ends": "69.9 ms, 12.9×; copies at 50.0 GB/s",
        "stream, size 2²⁸, 4 steps: every step": "263 ms, 48.7×; copies at 50.0 GB/s",
    }
    assert made.numbers(found.summary) == [48.7, 98]
    assert "target data" in found.advice


def test_data_that_already_stays_on_the_device_is_not_told_to(find):
    assert "target data" not in find([made.run()])["Cost of data movement"].advice
    assert not find([made.run(slowness=100)])["Cost of data movement"].matters


def test_making_panels_is_not_data_movement(find):
    plain = made.run()
    panels = {**plain, "phases": {**plain["phases"], "produce": 1.0}}
    panels["total_seconds"] += 1
    assert find([panels])["Cost of data movement"] == find([plain])["Cost of data movement"]


def test_each_machines_speed_up_is_at_its_own_largest_size(find):
    brief = [record for record in made.size_sweep("Card B") if record["params"]["size"] <= 4**5]
    table = find(made.size_sweep(), brief)["Speed-up"].table
    assert [row["size"] for row in rows(table)] == ["2²⁸", "1,024"]


def test_a_crowded_figure_keeps_the_fastest_variant_of_each_device(load):
    sizes = (2**20, 2**22, 2**24)
    ways = [{"variant": name, "on": on} for on in ("gpu", "host") for name in "abcde"]
    runs = [
        made.run(size=size, slowness=1 if way["variant"] == "e" else 2, **way)
        for way in [*ways, {"variant": "reference"}]
        for size in sizes
    ]
    timed, _ = size_figure("stream", load(runs).points).axes
    assert {"e, GPU", "e, CPU", "sequential"} <= {line.get_label() for line in timed.get_lines()}


def test_copies_do_not_flatten_the_effect_of_the_block(load):
    figure = block_figure("stream", load(made.block_sweep() + made.block_sweep(data="copy")).points)
    assert [axes.get_title() for axes in figure.axes] == ["Card A", "Card A, copy every step"]
    assert {axes.get_yscale() for axes in figure.axes} == {"linear"}


def test_forms_that_were_studied_equally_are_featured_all_or_none(load):
    longer = [record | {"params": record["params"] | {"size": 99}} for record in made.tiles()]
    assert len(load(made.tiles() + longer[:3]).featured) == 3
    assert len(load(made.tiles() + longer[:5]).featured) == 1


def test_speed_up_and_distance_from_the_roof(find):
    found = find([*made.size_sweep(), *made.ceilings()])
    (row,) = rows(found["Speed-up"].table)
    assert (row["size"], row["CPU"], row["GPU"]) == ("2²⁸", "8.00×", "199×")
    assert made.numbers(found["Room left"].summary) == [79]


def test_a_point_in_cache_sets_no_best_rate_beside_a_larger_one(load):
    cached = made.run(variant="other", size=1000, seconds=1e-9)
    assert only_ladder(load([cached, made.run()])).best.variant == "tuned"
    assert only_ladder(load([cached])).best.rate == pytest.approx(1e12)


def test_hotspot_and_overlap(find):
    found = find([made.task_graph("tuned"), made.task_graph("tasks")])
    assert found["Hotspot"].table.rows[0][-2:] == ["long", "90%"]
    (row,) = rows(found["Task overlap"].table)
    assert (row["speed"], row["ran together"]) == ("1.11×", "short with long")


def test_a_profile_names_the_hotspot_and_sets_no_rate(find):
    functions = [{"name": "cold", "seconds": 1.0}, {"name": "hot", "seconds": 3.0}]
    profile = {"runs": 2, "sample_seconds": 0.01, "functions": functions}
    found = find([made.run(variant="reference", profile=profile)])
    assert list(found) == ["Hotspot"]
    assert found["Hotspot"].table.rows[0][-2:] == ["hot", "75%"]


def test_bank_conflicts_beside_time(find):
    table = rows(find(made.tiles())["Bank conflicts"].table)
    assert [(row["conflicts"], row["relative time"]) for row in table] == [
        ("none", "1.00×"),
        ("32-way", "16.5×"),
        ("32-way and 32-way", "32.0×"),
    ]


def test_peers_show_ratios_as_measured_and_none_for_a_disagreement(load):
    found = load([made.peer("a", 0.996), made.peer("b", 2.0), made.peer("c", 9.0, agrees=False)])
    behind, ahead, wrong = rows(peers.full_table(found.peers))
    assert (behind["ratio"], ahead["standard"]) == ("0.996×", "1.00× naive")
    assert (ahead["ceiling"], ahead["odd size"]) == ("78% of memory", "97% at 67,108,863")
    assert (wrong["ratio"], wrong["standard"]) == ("results disagree", "–")


@pytest.mark.parametrize("in_one_folder", [False, True])
def test_nodes_with_one_model_of_cpu_keep_their_own_cpu_times(load, in_one_folder):
    nodes = [
        [made.run(card=card), made.run(on="host", slowness=slowness)]
        for card, slowness in (("NVIDIA A 80GB HBM3", 1), ("NVIDIA B", 2))
    ]
    if in_one_folder:
        nodes = [[r | {"machine": str(at)} for at, node in enumerate(nodes) for r in node]]
    rates = {p.machine.name: round(p.rate / 1e9) for p in load(*nodes).points if p.on_cpu}
    assert rates == {"A": 8, "B": 4}


def test_cards_that_differ_only_in_memory_keep_their_names_apart(load):
    found = load([made.run(card="NVIDIA A 40GB"), made.run(card="NVIDIA A 80GB")])
    assert [machine.name for machine in found.machines] == ["A 40GB", "A 80GB"]


def test_extreme_quantities_stay_legible():
    assert (words.quantity(4.8e12, "B/s"), words.duration(900e-9)) == ("4.80 TB/s", "900 ns")
    assert [words.percent(x) for x in (0.99996, 0.996, 1e-5)] == [">99.9%", "99.6%", "<0.1%"]
    assert [words.times(x) for x in (12345.6, 9.996, 0.0042)] == ["12,300×", "10.0×", "0.0042×"]


def test_a_peer_of_one_part_of_a_run_is_set_beside_that_part(load):
    part = made.peer("upload", ours={"seconds": 0.01, "rate": 50e9, "unit": "B/s"})
    roof = made.ceilings()[0] | {"peer": made.peer("memory")["peer"]}
    found = load([made.peer("whole"), part, roof])
    table = rows(peers.full_table(found.peers))
    assert [row["row"] for row in table] == ["whole", "upload", "memory"]
    assert table[1]["ours"] == "10.0 ms"
    assert [row[0] for row in peers.headline_table(found.peers).rows] == ["whole"]
    assert "ceilings" not in found.workloads


def test_the_spread_that_is_drawn_is_that_of_the_samples(load):
    (point,) = load([made.run(size=100, seconds=2.0, samples=[1.0, 1.0, 2.0, 10.0, 50.0])]).points
    assert (point.rate, point.rate_quartiles()) == (50, (10, 100))


def test_a_point_with_an_unmeasured_roof_has_no_share(find):
    memory_alone = made.ceilings()[0]
    assert "Room left" not in find([memory_alone, made.run()])
    assert "Room left" in find([memory_alone, made.run(flops=0)])


def test_each_devices_variants_are_kept_at_one_size(load):
    sizes = {("gpu", "naive"): [64], ("gpu", "tuned"): [64, 512], ("host", "naive"): [8],
             ("host", "tuned"): [8, 64], ("host", "reference"): [4, 32]}  # fmt: skip
    runs = [made.run(on=on, variant=v, size=n) for (on, v), found in sizes.items() for n in found]
    found = load(runs)
    each = ladders.on_each_device(found, found.points)
    assert [[point.size for point in ladder.variants] for ladder in each] == [
        [64, 64],
        [8, 8],
        [32],
    ]


def test_a_declared_unit_is_quoted_as_it_is(load):
    ours = made.peer()
    ours["peer"]["ours"] = {"seconds": ours["seconds"], "rate": 5e12, "unit": "element/s"}
    for declared, text in (
        ({}, "10.0 Tflop/s"),
        ({"rate_unit": "element/s"}, "5.00×10¹² elements/s"),
    ):
        assert rate_text(*load([ours | declared]).peers) == text


def test_a_machine_that_ran_another_size_is_not_left_out(load, find):
    """As with --size max on two cards."""
    largest = {"Card A": 1000, "Card B": 3000}
    runs = [[made.run(card=card, size=size, data="copy")] for card, size in largest.items()]
    shown = ladders.leading(load(*runs))
    assert {machine.name: each.best.size for machine, (each,) in shown.items()} == largest
    assert list(drawn(find(*runs)["Cost of data movement"])) == [
        "stream on Card A, size 1,000",
        "stream on Card B, size 3,000",
    ]
