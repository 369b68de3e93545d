"""`offlab compare`."""

import random
import re
from collections import Counter
from pathlib import Path

import msgspec
import pytest

import report_records as made
from offlab import records
from offlab.cli import main
from offlab.records import comparison, drift

PUBLISHED = Path(__file__).parents[2] / "analysis" / "records"
STRICT = "--fail-on-regression"


@pytest.fixture
def compare(tmp_path, capsys):
    def compared(before, after, *options):
        paths = made.write(tmp_path / "a.jsonl", before), made.write(tmp_path / "b.jsonl", after)
        status = main(["compare", *map(str, paths), *options])
        return status, "".join(capsys.readouterr())

    return compared


def verdict(text):
    return text.splitlines()[2].rpartition("  ")[2]


@pytest.mark.parametrize(
    ("changes", "options", "wanted"),
    [
        ({"slowness": 0.8}, [], "faster"),
        ({"slowness": 1.2}, [], "slower"),
        ({"slowness": 1.02}, [], "within noise"),
        ({"slowness": 1.02}, ["--tolerance", "1"], "slower"),
        ({"slowness": 1.2}, ["--tolerance", "25"], "within noise"),
        ({"slowness": 1.2, "spread": 0.5}, [], "cannot tell"),
        ({"slowness": 1.08, "samples": [1.0]}, [], "cannot tell"),
        ({"slowness": 2, "samples": [1.0]}, [], "slower"),
        ({"slowness": 0.5, "card": "Card B"}, [], "faster"),
    ],
)
def test_verdicts(compare, changes, options, wanted):
    status, text = compare(
        [made.run(size=2**30)], [made.run(size=2**30, **changes)], STRICT, *options
    )
    assert (verdict(text), status) == (wanted, int(wanted == "slower"))


def test_a_slower_launch_or_a_busy_host_is_no_change_of_the_kernel(compare):
    """Both were seen between runs of one program on an H100."""
    quick, slow = (made.run(steps=10, seconds=each) for each in (239e-6, 273e-6))
    assert verdict(compare([quick], [slow])[1]) == "cannot tell"
    calm, disturbed = made.run(seconds=1e-3), made.run(seconds=1.1e-3)
    disturbed["samples"][0] = 1e-3
    assert verdict(compare([calm], [disturbed])[1]) == "cannot tell"


def test_a_regression_changes_the_status_only_when_asked(compare):
    assert compare([made.run()], [made.run(slowness=2)])[0] == 0


def test_a_point_that_now_fails_is_a_regression(compare):
    status, text = compare([made.run()], [made.without_a_time(made.run(), "fail")], STRICT)
    assert (verdict(text), status) == ("fails", 1)


def test_slower_transfers_count_when_every_step_copies(compare):
    for data, wanted in (("copy", "slower"), ("resident", "within noise")):
        after = made.run(data=data, total_seconds=1.0)
        assert verdict(compare([made.run(data=data)], [after])[1]) == wanted


def test_shared_points_are_compared_and_the_rest_listed(compare):
    skipped = made.without_a_time(made.run(size=11), "skipped")
    before, after = [made.run(), made.run(size=11)], [made.run(), made.run(size=22), skipped]
    status, text = compare(before, after, STRICT)
    from_a, from_b = text.split("Not compared")[1:]
    assert status == 0
    assert "size=11 " in from_a
    assert "size=22 " in from_b
    assert "1 within noise, 0 fails; not compared: 1 from A, 1 from B" in text


def test_no_shared_point_is_an_error_and_cpu_is_not_gpu(compare):
    status, text = compare([made.run()], [made.run(on="host")])
    assert status == 2
    assert "share no point" in text
    assert text.count("Not compared") == 2


def test_several_cards_are_each_compared_with_themselves(compare):
    cards = [made.run(card="Card A"), made.run(card="Card B", slowness=5)]
    assert "0 faster, 0 slower, 2 within noise" in compare(cards, cards[::-1])[1]


@pytest.mark.parametrize("tolerance", ["-1", "nan"])
def test_a_bad_tolerance(compare, tolerance):
    status, text = compare([made.run()], [made.run()], f"--tolerance={tolerance}")
    assert status == 2
    assert "--tolerance" in text


def runs(slownesses, digest="a1", **same):
    return [
        made.named(made.run(slowness=each, **same), digest=digest, second=second)
        for second, each in enumerate(slownesses)
    ]


SCATTER = [1, 1.02, 0.99, 1.01, 0.98]


@pytest.mark.parametrize(
    ("before", "after", "wanted"),
    [
        ([1], [1], "cannot tell"),
        ([1], [1.4], "cannot tell"),
        ([1], [2], "slower"),
        (SCATTER[:4], [1.2 * each for each in SCATTER[:4]], "cannot tell"),
        (SCATTER, [1.2 * each for each in SCATTER], "slower"),
        (SCATTER, SCATTER[::-1], "within noise"),
        ([*SCATTER[:4], 50], [1.2 * each for each in SCATTER], "cannot tell"),
        ([*SCATTER, *SCATTER[:4], 50], [1.2 * each for each in SCATTER * 2], "slower"),
    ],
)
def test_a_cpu_is_judged_by_the_drift_between_its_runs(compare, before, after, wanted):
    _, text = compare(runs(before, on="host"), runs(after, on="host"))
    assert verdict(text) == wanted
    advised = re.search(r"--runs\s+(\d+)", text)
    assert (advised and int(advised[1])) == (
        (10 if len(before) == 5 else 5) if wanted == "cannot tell" else None
    )


def test_threads_that_lose_their_core_get_no_verdict_from_one_run(compare):
    quick, stalled = (made.run(on="host", seconds=each, spread=0.3) for each in (4e-6, 8e-3))
    assert verdict(compare([quick], [stalled])[1]) == "cannot tell"


def test_copies_and_other_programs_are_not_further_runs(compare):
    before, after = runs(SCATTER, on="host"), runs([1.2], on="host")
    earlier = [each | {"date": "2025"} for each in runs(SCATTER, "b2", on="host")]
    for padded in (after * 5, earlier + after):
        assert re.search("  5, 1  .*cannot tell", compare(before, padded)[1])
    unnamed = [made.run(on="host", slowness=each) for each in SCATTER]
    assert "only the newest counts" in " ".join(compare(unnamed, unnamed)[1].split())


def test_one_wrong_run_among_right_ones_fails(compare):
    after = runs(SCATTER)
    after[2] = made.without_a_time(after[2], "fail")
    assert verdict(compare(runs(SCATTER), after)[1]) == "fails"


@pytest.mark.parametrize("count", [1, 5, 10])
def test_drift_that_the_samples_do_not_show_gives_few_false_verdicts(count):
    rng = random.Random(count)

    def run():
        seconds = 1e-3 * rng.lognormvariate(0, 0.12) * rng.choice([1] * 6 + [2, 20])
        spread = rng.uniform(0.01, 0.1) if seconds < 1.5e-3 else 0.3
        return drift.Run(
            seconds, seconds * (1 - spread), seconds * (1 + spread / 2), None, spread < 0.05, True
        )

    def side():
        return [run() for _ in range(count)]

    verdicts = Counter(drift.change(side(), side(), drift.TOLERANCE).verdict for _ in range(1000))
    assert verdicts["faster"] + verdicts["slower"] <= 0.05 * verdicts.total()


@pytest.mark.parametrize("card", ["h100", "h200"])
def test_one_run_shows_a_tenth_more_time_in_most_published_kernels(card):
    found = records.passed(records.read([PUBLISHED / card]))
    gpu = [r for r in found if r.device.kind == "gpu" and r.data == "resident"]
    before = [r for r in gpu if r.seconds > 5e-4]
    after = [
        msgspec.structs.replace(r, seconds=1.1 * r.seconds, samples=[1.1 * s for s in r.samples])
        for r in before
    ]
    verdicts = Counter(p.verdict for p in comparison.compare(before, after, drift.TOLERANCE).pairs)
    assert set(verdicts) <= {"slower", "cannot tell"}
    assert verdicts["slower"] >= 0.8 * verdicts.total() > 0


def test_a_point_that_was_stopped_is_listed_with_its_reason(compare):
    hung = made.without_a_time(made.run(size=11), "skipped", "the variant hung")
    text = compare([made.run(), made.run(size=11)], [made.run(), hung])[1]
    assert re.search(r"Skipped in B:\n.*size=11 .*: the variant hung", text)


def test_the_stored_runs_give_the_verdicts_that_the_guide_quotes():
    first, second, longer = (
        records.passed(records.read([PUBLISHED / "noise" / f"{name}.jsonl"]))
        for name in ("first", "second", "longer")
    )
    as_ten_steps = [msgspec.structs.replace(r, params=r.params | {"steps": 10}) for r in longer]

    def verdicts(before, after):
        return [pair.verdict for pair in comparison.compare(before, after, drift.TOLERANCE).pairs]

    assert verdicts(first, second) == ["within noise"] * 9
    assert verdicts(first, as_ten_steps) + verdicts(second, as_ten_steps) == ["slower"] * 18
