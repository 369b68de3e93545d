"""What a report says first: the verdict, the picture and three findings."""

import json
import random
import re
import tomllib
from pathlib import Path

import pytest

import offlab
import report_records as made
from offlab import program, records
from offlab.cli import main
from offlab.figures.axes import FEWEST_FOR_LINE
from offlab.records.record import Run
from offlab.report import document, health, outline, results
from offlab.report.document import Bullets, Paragraph, Picture, Table

STORED = Path(__file__).parents[2] / "analysis" / "records"
PUBLISHED = sorted(health.PUBLISHED.iterdir())
LARGE = 2**28  # 1.35 ms, at 79% of the memory roof


def card(slowness=1.0, **same):
    runs = [
        made.run(size=LARGE, slowness=slowness),
        made.run(variant="naive", size=LARGE, slowness=4),
    ]
    return [made.named(record) | same for record in (*made.ceilings(), *runs)]


@pytest.fixture
def report(tmp_path):
    def blocks(own, other=None):
        found = results.load([made.write(tmp_path / "own.jsonl", own)])
        elsewhere = [made.named(record, "elsewhere") for record in other or []]
        paths = [made.write(tmp_path / "other.jsonl", elsewhere)] if other else []
        return list(outline.blocks(found, outline.find(found), "", health.reference(paths, found)))

    return blocks


def first(kind, blocks):
    return next(block for block in blocks if isinstance(block, kind))


def pictures(blocks):
    return {block.name: block.figure for block in blocks if isinstance(block, Picture)}


def test_a_card_as_fast_as_the_reference_is_healthy(report):
    verdict = first(Paragraph, report(card(1.02), card()))
    assert verdict.lead == "Healthy."
    assert all(figure in verdict.text for figure in ("3.00 TB/s", "60.0 Tflop/s"))


def test_a_run_against_a_peer_leaves_the_studys_point_in_place(tmp_path):
    stored = [made.named(made.run(size=LARGE)), made.named(made.peer(size=LARGE), second=9)]
    found = results.load([made.write(tmp_path / "own.jsonl", stored)])
    assert [point.record.peer for point in found.points] == [None]
    assert len(found.peers) == 1


def test_a_slow_card_is_called_slow_with_its_cause(report):
    verdict = first(Paragraph, report(card(1.25, telemetry={"throttled": ["thermal"]}), card()))
    assert made.numbers(verdict.lead) == [1, 4]
    assert re.search(r"80% .*thermal", verdict.text)


@pytest.mark.parametrize(
    ("other", "reason"),
    [
        (None, "no published record of this card"),
        (card(build={"compiler": "clang version 21.1.0"}), "are of clang 21"),
        ([made.run(size=LARGE // 2)], "share no point"),
    ],
    ids=["another card", "another compiler", "another size"],
)
def test_without_a_like_record_no_card_is_called_healthy(report, other, reason):
    verdict = first(Paragraph, report(card(3), other))
    assert (verdict.lead, reason in verdict.text) == ("Every result passed its check.", True)


def test_a_wrong_result_or_lost_bits_come_before_any_speed(report):
    wrong = made.named(made.without_a_time(made.run("other"), "fail"))
    assert first(Paragraph, report([*card(), wrong], card())).lead == "Wrong results."
    lossy = card(telemetry={"uncorrected_errors": 2})
    assert first(Paragraph, report(lossy, card())).lead == "Faulty memory."


def test_a_card_that_failed_everything_is_not_hidden_by_a_sound_cpu(report):
    verdict = first(
        Paragraph, report([made.run(on="host"), made.without_a_time(made.run(), "fail")])
    )
    assert (verdict.lead, verdict.text.startswith("Card A")) == ("Wrong results.", True)


@pytest.mark.parametrize("one_thread", [1e9, 2e12], ids=["by a run", "by fewer threads"])
def test_a_contradicted_ceiling_gives_no_share(report, one_thread):
    memory, peak = made.ceilings(on="host")
    alone = peak | {"device": peak["device"] | {"threads": 1}}
    alone["ceiling"] = peak["ceiling"] | {"value": one_thread}
    share = 2.09 if one_thread < 1e12 else 0.5
    runs = [made.run(on="host", seconds=1.0, flops=share * 1e12), made.run("other", on="host")]
    blocks = report([memory, peak, alone, *runs])
    labels = [text.get_text() for text in pictures(blocks)["overview"].axes[0].texts]
    assert {"80% of memory", "the f32 ceiling is unreliable"} < set(labels)
    text = document.markdown([block for block in blocks if not isinstance(block, Picture)])
    assert f"{share:.0%}" not in text


def test_real_records_of_another_h100_are_judged_by_the_published_ones(tmp_path, capsys):
    stored = STORED / "compilers" / "clang-19.jsonl"
    assert main(["report", str(stored), "--out", str(tmp_path)]) == 0
    assert re.search(r"^Healthy\. .* (9\d|10\d)(\.\d)?%", capsys.readouterr().out, re.MULTILINE)


def test_the_published_records_are_not_judged_by_themselves():
    found = results.load(PUBLISHED)
    assert health.reference([], found).records == []


def test_the_bars_are_shares_of_one_limit_and_the_mark_is_the_references(report):
    (axes,) = pictures(report(card(2), card()))["overview"].axes
    whole = 12 * LARGE / 3e12 / made.run(size=LARGE)["seconds"]
    assert [bar.get_width() for bar in axes.patches] == pytest.approx([whole / 2, whole / 4])
    assert axes.lines[0].get_xdata()[0] == pytest.approx(whole)


def test_a_workload_with_only_its_plain_loop_is_not_called_tuned(report):
    figure = pictures(report([*made.ceilings(), made.run(variant="naive")]))["overview"]
    assert [text.get_text() for text in figure.legends[0].get_texts()] == ["naive"]
    assert len(figure.axes[0].patches) == 1


@pytest.mark.parametrize(("slowness", "share", "best"), [(2, 40, "naive"), (3.99, 20, "tuned")])
def test_a_workload_has_one_share_which_is_its_best_variants(report, slowness, share, best):
    naive = made.run(variant="naive", size=LARGE, slowness=slowness)
    blocks = report([*made.ceilings(), made.run(size=LARGE, slowness=4), naive])
    (room,) = (each.text for each in first(Bullets, blocks).items if each.lead == "Room left.")
    (limit,) = (b.text for b in blocks if isinstance(b, Paragraph) and "limits" in b.lead)
    bar = pictures(blocks)["overview"].axes[0].texts[-1].get_text()
    assert re.findall(r"(\d+)%", room + limit + bar) == [str(share)] * 3
    assert f"--variant {best}" in room


def test_a_workload_is_near_its_limit_if_its_plain_loop_is(report):
    runs = [
        made.run(name, variant, size=LARGE, slowness=slowness)
        for name, naive in (("stream", 0.9), ("other", 8))
        for variant, slowness in (("naive", naive), ("tuned", 4))
    ]
    assert made.numbers(first(Paragraph, report([*made.ceilings(), *runs])).text)[:3] == [20, 1, 2]


def test_three_findings_lead_and_none_is_said_again(report):
    blocks = report([record for record in made.everything() if "peer" not in record])
    leads = [item.lead for item in first(Bullets, blocks).items]
    assert leads == ["Cost of data movement.", "Tuning.", "Break-even size."]
    assert not [block for block in blocks if isinstance(block, Paragraph) and block.lead in leads]


def test_the_command_that_is_advised_runs_the_point_that_was_measured(report):
    forms = [
        made.run("my work", variant, size=99, steps=3, options={"mode": mode}, slowness=slowness)
        for mode in ("a", "b")
        for variant, slowness in (("naive", 2 if mode == "a" else 9), ("tuned", 1))
    ]
    (tuning,) = (item for item in first(Bullets, report(forms)).items if item.lead == "Tuning.")
    assert made.numbers(tuning.text)[0] == 9
    assert "explain 'my work' --variant naive --size 99 --steps 3 --set mode=b`" in tuning.text


def test_a_users_workload_is_explained_by_its_files(report):
    own = {"build": {"source": "look up.c bisect.c"}}
    runs = [made.run(variant="naive", slowness=2, **own), made.run(**own)]
    advised = " ".join(item.text for item in first(Bullets, report(runs)).items)
    assert "`offlab explain 'look up.c' bisect.c --variant naive " in advised


def test_each_technique_gains_over_the_one_declared_before_it(report):
    ladder = [("tasks", 3, 1.01), ("naive", 1, 6), ("late", 4, 2), ("tuned", 2, 1)]
    runs = [
        made.run(variant=name, slowness=s, about={"idea": name.upper(), "order": at})
        for name, at, s in ladder
    ]
    assert [(row[1], row[-1]) for row in first(Table, report(runs)).rows] == [
        ("NAIVE", "–"), ("TUNED", "6.00×"), ("TASKS", "0.990× (within noise)"), ("LATE", "0.505×"),
    ]  # fmt: skip


def test_a_variant_that_ran_in_anothers_place_is_named_and_gets_the_credit(report):
    run = made.run(on="host", fallback="packed", about={"idea": "the tensor cores"})
    technique = first(Table, report([run])).rows[0][1]
    assert ("packed" in technique, "tensor" in technique) == (True, False)


def test_every_built_in_variant_links_to_its_source(report):
    for name, workload in program.find("host").workloads.items():
        runs = [made.run(name, variant.name) for variant in workload.variants[1:]]
        for variant, *_ in first(Table, report(runs)).rows:
            assert "#pragma omp" in variant.target.read_text(), (name, variant)


def test_time_against_size_has_a_line_for_each_block_with_its_copies(report):
    runs = [run for size in (10**3, 10**4, 10**5) for run in made.block_sweep(size=size)]
    (axes,) = pictures(report(runs))["stream-size-by-block"].axes
    assert [line.get_label() for line in axes.lines] == [f"block {2**k}" for k in range(5, 10)]
    assert axes.lines[-1].get_ydata()[-1] == pytest.approx(runs[-1]["total_seconds"])


def test_stored_records_get_their_words_from_the_program(report):
    summary = program.find("host").workloads["saxpy"].summary
    assert Paragraph(summary) in report([made.run("saxpy")])


def test_time_against_size_has_the_copies_and_two_points_make_no_line(report):
    two = [made.run(variant="naive", size=size, steps=4) for size in (256, 4096)]
    assert "stream, 4 steps-size" not in pictures(report(two))
    timed, _ = pictures(report([*made.size_sweep(steps=4), *two]))["stream, 4 steps-size"].axes
    lines = {line.get_label(): line for line in timed.lines}
    largest = made.run(size=LARGE, steps=4)
    assert lines["tuned, GPU"].get_ydata()[-1] == pytest.approx(largest["seconds"])
    ends = lines["tuned, GPU, copies at the ends"].get_ydata()[-1]
    assert ends == pytest.approx(largest["total_seconds"])
    assert {"tuned, CPU", "tuned, GPU, copy every step"} < set(lines)
    assert lines["naive, GPU"].get_linestyle() == "None"


def test_the_line_with_copies_has_no_run_that_copied_otherwise(report):
    panels = made.run(size=10**5)
    panels["phases"]["produce"] = 1.0
    runs = [
        *(made.run(size=n) for n in (10, 100, 1000)),
        made.run(size=10**4, pinned=False),
        panels,
    ]
    timed, _ = pictures(report(runs))["stream-size"].axes
    sizes = {line.get_label(): list(line.get_xdata()) for line in timed.lines}
    assert sizes["tuned, GPU, copies at the ends"] == [10, 100, 1000]
    assert sizes["tuned, GPU"] == [10, 100, 1000, 10**4, 10**5]


@pytest.fixture(scope="module")
def published():
    found = results.load(PUBLISHED)
    return list(outline.blocks(found, outline.find(found)))


def test_the_published_page_says_nothing_that_teaches_nothing(published):
    text = document.markdown([block for block in published if not isinstance(block, Picture)])
    assert not re.search(r"panel.rows 0|i8[^|\n]*flop/s|tiles[^|\n]*% of the memory roof", text)
    figures = pictures(published)
    assert len(figures) <= 28  # the other results pages have two more
    sweeps = [figure for name, figure in figures.items() if name.endswith(("-size", "-block"))]
    lines = [line for figure in sweeps for axes in figure.axes for line in axes.lines]
    assert min(len(e.get_xdata()) for e in lines if e.get_linestyle() != "None") >= FEWEST_FOR_LINE


@pytest.mark.parametrize("seed", range(6))
def test_any_few_of_the_published_records_give_every_workload_a_section(report, seed):
    stored = records.stream(PUBLISHED, keep_text=True)
    lines = [r.text for r in stored if type(r) is Run]
    chosen = list(map(json.loads, random.Random(seed).sample(lines, 2**seed)))
    headings = {block.text for block in report(chosen) if isinstance(block, document.Heading)}
    assert {each["workload"] for each in chosen if each["status"] == "pass"} <= headings


def test_the_roofline_has_a_label_a_workload_and_no_integer_work(published):
    (chart,) = pictures(published)["roofline-H100-GPU"].axes
    labels = [text.get_text() for text in chart.texts]
    assert len(labels) <= 12
    assert {"matmul f64", "saxpy"} < set(labels)
    assert not {"matmul i8", "sort", "tiles"} & set(labels)
    assert chart.get_ylim()[1] < 1e6  # in Gop/s; ozaki's int8 products would lie above


def test_the_first_picture_names_a_best_variant_that_is_not_tuned(published):
    (chart,) = pictures(published)["overview-H100"].axes
    said = " ".join(text.get_text() for text in chart.texts)
    assert (said.count("(ozaki)"), said.count("(panels)"), said.count("(tuned)")) == (2, 1, 0)


def test_the_quick_study_meets_the_published_records_in_every_workload():
    """Otherwise the first screen of `make run` would have no mark beside that workload."""
    study = tomllib.loads((Path(offlab.__file__).parent / "jobs/studies/quick.toml").read_text())
    known = {(r.workload, r.size, r.steps) for r in records.read([STORED / "h100"])}
    host, met = program.find("host"), set()
    for sweep in (sweep for sweep in study["sweep"] if sweep.get("on") == "gpu"):
        given = {name: sweep[name] for name in ("size", "steps") if name in sweep}
        size = host.listing(sweep["workload"], given).size
        if (sweep["workload"], size, sweep.get("steps", 1)) in known:
            met.add(sweep["workload"])
    assert met == set(host.workloads)
