"""`offlab compare`."""

import random
from collections import Counter
from pathlib import Path

import msgspec
import pytest

import report_records as made
from offlab import records
from offlab.cli import main
from offlab.records import comparison, noise

PUBLISHED = Path(__file__).parents[2] / "analysis" / "records"
STRICT = "--fail-on-regression"


@pytest.fixture
def status(tmp_path):
    def compared(before, after, *options):
        paths = made.write(tmp_path / "a.jsonl", before), made.write(tmp_path / "b.jsonl", after)
        return main(["compare", *map(str, paths), *options])

    return compared


def outcomes(before, after, *tolerance):
    return comparison.compare(made.typed(before), made.typed(after), *tolerance)


def verdicts(*sets):
    return [outcome.verdict for outcome in outcomes(*sets)]


@pytest.mark.parametrize(
    ("changes", "tolerance", "wanted"),
    [
        ({"slowness": 0.8}, 5, "faster"),
        ({"slowness": 1.2}, 5, "slower"),
        ({"slowness": 1.02}, 5, "within noise"),
        ({"slowness": 1.02}, 1, "slower"),
        ({"slowness": 1.2}, 25, "within noise"),
        ({"slowness": 1.2, "spread": 0.5}, 5, "cannot tell"),
        ({"slowness": 1.08, "samples": [1.0]}, 5, "cannot tell"),
        ({"slowness": 2, "samples": [1.0]}, 5, "slower"),
        ({"slowness": 0.5, "card": "Card B"}, 5, "faster"),
    ],
)
def test_verdicts(status, changes, tolerance, wanted):
    sets = [made.run(size=2**30)], [made.run(size=2**30, **changes)]
    assert verdicts(*sets, tolerance / 100) == [wanted]
    assert status(*sets, STRICT, f"--tolerance={tolerance}") == (wanted == "slower")


def test_a_gpu_is_not_excused_by_the_stalls_of_cpu_threads():
    sequential = made.run(variant="reference", seconds=105e-6, spread=0.2)
    many_launches = made.run(seconds=24.3e-3, samples=[24.3e-3], spread=0.2)
    assert noise.change(made.typed([sequential]), made.typed([many_launches])).verdict == "slower"


def test_a_slower_launch_or_a_busy_host_is_no_change_of_the_kernel():
    """Both were seen between runs of one program on an H100."""
    quick, slow = (made.run(steps=10, seconds=each) for each in (239e-6, 273e-6))
    calm, disturbed = made.run(seconds=1e-3), made.run(seconds=1.1e-3)
    disturbed["samples"][0] = 1e-3
    assert verdicts([quick, calm], [slow, disturbed]) == ["cannot tell"] * 2


def test_a_regression_changes_the_status_only_when_asked(status):
    assert status([made.run()], [made.run(slowness=2)]) == 0


def test_a_point_without_a_time_is_shown_with_its_reason(status, capsys):
    before = [made.run(), made.run(size=11)]
    after = [made.run(), made.without_a_time(before[1], "skipped", made.HUNG)]
    assert status(before, after, STRICT) == 1
    assert made.HUNG in capsys.readouterr().out
    assert status(after, after, STRICT) == 0


def test_slower_transfers_count_when_every_step_copies():
    before = [made.run(data=data) for data in ("copy", "resident")]
    after = [each | {"total_seconds": 1.0} for each in before]
    assert verdicts(before, after) == ["slower", "within noise"]


def test_shared_points_are_compared_and_the_rest_listed(status, capsys):
    sets = [made.run(), made.run(size=11)], [made.run(), made.run(size=22)]
    assert (verdicts(*sets), status(*sets, STRICT)) == (["within noise", "missing", "new"], 0)
    assert {"size=11", "size=22"} < set(capsys.readouterr().out.split())


def test_no_shared_point_is_an_error_and_cpu_is_not_gpu(status):
    sets = [made.run()], [made.run(on="host")]
    assert (verdicts(*sets), status(*sets)) == (["missing", "new"], 2)


def test_several_models_are_each_compared_with_themselves():
    cards = [made.run(card="Card A"), made.run(card="Card B", slowness=5)]
    assert verdicts(cards, cards[::-1]) == ["within noise"] * 2


@pytest.mark.parametrize("tolerance", ["-1", "nan"])
def test_a_bad_tolerance(status, tolerance):
    assert status([made.run()], [made.run()], f"--tolerance={tolerance}") == 2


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
def test_a_cpu_is_judged_by_the_drift_between_its_runs(status, capsys, before, after, wanted):
    sets = runs(before, on="host"), runs(after, on="host")
    assert (verdicts(*sets), status(*sets)) == ([wanted], 0)
    advised = f"--runs {10 if len(before) == 5 else 5} "
    assert (advised in " ".join(capsys.readouterr().out.split())) == (wanted == "cannot tell")


def test_threads_that_lose_their_core_get_no_verdict_from_one_run():
    quick, stalled = (made.run(on="host", seconds=each, spread=0.3) for each in (4e-6, 8e-3))
    assert verdicts([quick], [stalled]) == ["cannot tell"]


def test_copies_and_other_programs_are_not_further_runs():
    earlier = [each | {"date": "2025"} for each in runs(SCATTER, "b2")]
    without_digest = [made.run(slowness=each) for each in SCATTER]
    for padded in (runs([1.2]) * 5, earlier + runs([1.2]), without_digest):
        (outcome,) = outcomes(runs(SCATTER), padded)
        assert (len(outcome.before.runs), len(outcome.after.runs)) == (5, 1)


@pytest.mark.parametrize(
    ("at", "ending", "wanted"),
    [
        (2, ("fail",), "fails"),
        (2, ("skipped", made.HUNG), "within noise"),
        (4, ("skipped", made.HUNG), "hung"),
    ],
)
def test_the_newest_run_decides_unless_one_was_wrong(at, ending, wanted):
    after = runs(SCATTER, size=2**30)
    after[at] = made.without_a_time(after[at], *ending)
    assert verdicts(runs(SCATTER, size=2**30), after) == [wanted]


@pytest.mark.parametrize("count", [1, 5, 10])
def test_drift_that_the_samples_do_not_show_gives_few_false_verdicts(count):
    rng, (usual,) = random.Random(count), made.typed([made.run(on="host")])

    def run():
        seconds = 1e-3 * rng.lognormvariate(0, 0.12) * rng.choice([1] * 6 + [2, 20])
        spread = rng.uniform(0.01, 0.1) if seconds < 1.5e-3 else 0.3
        samples = tuple(seconds * (1 + spread * k / 4) for k in range(-4, 5))
        return msgspec.structs.replace(usual, seconds=seconds, samples=samples, spread=spread)

    def side():
        return [run() for _ in range(count)]

    assert sum(noise.change(side(), side()).differs for _ in range(1000)) <= 50


@pytest.mark.parametrize("card", ["h100", "h200"])
def test_one_run_shows_a_tenth_more_time_in_most_published_kernels(card):
    found = records.passed(records.read([PUBLISHED / card]))
    gpu = [r for r in found if r.device.kind == "gpu" and r.data == "resident"]
    before = [r for r in gpu if r.seconds > 5e-4]
    after = [
        msgspec.structs.replace(r, seconds=1.1 * r.seconds, samples=[1.1 * s for s in r.samples])
        for r in before
    ]
    verdicts = Counter(outcome.verdict for outcome in comparison.compare(before, after))
    assert set(verdicts) <= {"slower", "cannot tell"}
    assert verdicts["slower"] >= 0.8 * verdicts.total() > 0


def test_the_stored_runs_give_the_verdicts_that_the_guide_quotes():
    first, second, longer = (
        records.passed(records.read([PUBLISHED / "noise" / f"{name}.jsonl"]))
        for name in ("first", "second", "longer")
    )
    as_ten_steps = [msgspec.structs.replace(r, params=r.params | {"steps": 10}) for r in longer]

    def verdicts(before, after):
        return [outcome.verdict for outcome in comparison.compare(before, after)]

    assert verdicts(first, second) == ["within noise"] * 9
    assert verdicts(first, as_ten_steps) + verdicts(second, as_ten_steps) == ["slower"] * 18
