"""`offlab compare`."""

import pytest

import report_records as made
from offlab.cli import main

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
        ({"slowness": 1.2, "spread": 0.5}, [], "within noise"),
        ({"slowness": 1.08, "samples": [1.0]}, [], "within noise"),
        ({"slowness": 2, "samples": [1.0]}, [], "slower"),
        ({"slowness": 0.5, "card": "Card B"}, [], "faster"),
    ],
)
def test_verdicts(compare, changes, options, wanted):
    status, text = compare([made.run()], [made.run(**changes)], STRICT, *options)
    assert (verdict(text), status) == (wanted, int(wanted == "slower"))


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
