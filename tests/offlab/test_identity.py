"""What makes a point another one: its data, its program and its card. And what was checked."""

import csv
import json
import re
from collections import Counter

import pytest

import report_records as made
from offlab.cli import main
from offlab.figures import style
from offlab.records import builds
from offlab.records.comparison import compare
from offlab.report import document, outline, peers, results
from offlab.report.findings.cards import cards

SLOW, WRONG, IDLE = "node07 GPU-node07-1", "node19 GPU-node19-2", "node30 GPU-node30-0"


@pytest.fixture
def offlab(tmp_path, capsys, monkeypatch):
    """Runs a command on sets of records. No figure is saved."""
    monkeypatch.setattr(style, "save", lambda figure, stem: stem)
    monkeypatch.chdir(tmp_path)

    def run(command, *arguments):
        words = [
            str(made.write(tmp_path / f"{n}.jsonl", each)) if type(each) is list else each
            for n, each in enumerate(arguments)
        ]
        status = main([command, *words])
        said = "".join(capsys.readouterr())
        return status, said

    return run


@pytest.fixture
def report(tmp_path):
    def text_of(records):
        found = results.load([made.write(tmp_path / "r.jsonl", records)])
        blocks = outline.blocks(found, outline.find(found))
        return document.markdown([b for b in blocks if not isinstance(b, document.Picture)])

    return text_of


def fleet(sound=False, **same):
    found = []
    for node, card in ((f"node{n:02}", card) for n in range(32) for card in range(4)):
        name = "" if sound else f"{node} GPU-{node}-{card}"
        run = made.run(slowness=2 if name == SLOW else 1 + card / 1000)
        if status := {WRONG: "fail", IDLE: "skipped"}.get(name):
            run = made.without_a_time(run, status)
        found.append(made.named(run, node, card, **same))
    return found


def like_cards(records):
    """The rows of the report's table: the card, its verdict, three counts and its speed."""
    finding = cards(results.of_folders([made.typed(records)]))
    return finding and [row[1:] for row in finding.table.rows]


def test_a_report_accounts_for_every_card_in_a_few_rows():
    rows = like_cards(fleet())
    assert [row[:2] for row in rows[:3]] == [[WRONG, "wrong"], [SLOW, "slow"], [IDLE, "missing"]]
    assert (len(rows), rows[1][-1]) == (9, "0.501×")
    assert [sum(int(row[column]) for row in rows) for column in (2, 3, 4)] == [126, 1, 1]


def test_the_median_card_speaks_for_its_like_whichever_is_newest():
    runs = [made.named(made.run(seconds=s), card=n, second=n) for n, s in enumerate([2, 1, 9])]
    assert [point.seconds for point in results.of_folders([made.typed(runs)]).points] == [2]


def test_no_failing_card_is_cut_from_a_long_table(report):
    text = report([made.without_a_time(record, "fail") for record in fleet()])
    assert len(re.findall(r"^\| Card A \| node", text, re.MULTILINE)) == 128


def test_a_card_that_ran_only_the_ceilings_is_judged_by_them():
    runs = [made.named(made.ceilings()[0], card=n) for n in range(3)]
    runs[2] |= {"seconds": 1.0, "samples": [1.0] * 9}
    assert like_cards(runs)[0][:2] == ["node0 GPU-node0-2", "slow"]


def test_one_card_and_records_that_name_none_get_no_such_finding():
    for records in ([made.named(made.run())] * 2, [made.run(), made.run(slowness=2)]):
        assert like_cards(records) is None


def test_the_roofline_names_what_it_does_not_draw(offlab):
    status, said = offlab("roofline", [*made.ceilings(), *fleet()])
    assert status == 0
    assert all(text in said for text in (SLOW, WRONG, IDLE))


def test_export_has_every_card_or_says_which_it_leaves_out(offlab):
    rows = csv.DictReader(offlab("export", fleet())[1].splitlines())
    assert len({(row["host.name"], row["device.uuid"]) for row in rows}) == 128
    assert WRONG in offlab("export", fleet(), "--passed")[1]


@pytest.mark.parametrize(
    "before",
    [fleet(sound=True), [made.named(made.run(), "golden")], [made.run()]],
    ids=["the same cards", "one other card", "an unnamed card"],
)
def test_compare_judges_every_card(offlab, before):
    found = {str(each.card): each.verdict for each in compare(*map(made.typed, (before, fleet())))}
    assert [found.pop(card) for card in (SLOW, WRONG, IDLE)] == ["slower", "fails", "skipped"]
    assert list(found.values()) == ["within noise"] * 125
    status, said = offlab("compare", before, fleet(), "--fail-on-regression")
    assert (status, SLOW in said) == (1, True)


def verdicts(*sets):
    return Counter(outcome.verdict for outcome in compare(*map(made.typed, sets)))


def test_a_new_card_meets_the_median_one_and_one_that_has_gone_is_missing():
    wanted = {"within noise": 121, "missing": 4, "slower": 1, "fails": 1, "skipped": 1}
    assert verdicts(fleet(sound=True)[:8], fleet()[4:]) == wanted


def test_a_study_that_a_scheduler_spread_over_other_nodes_is_compared_and_misses_nothing():
    first, second = (
        [made.named(made.run(size=size), f"node{size + shift}") for size in (10**8, 10**9)]
        for shift in (0, 1)
    )
    assert verdicts(first, second) == {"within noise": 2}
    assert [row[1] for row in like_cards(first)] == ["unjudged"] * 2


def loaded(digest, **fields):
    return made.run(loaded=digest * 16, **fields)


def test_loaded_data_is_another_point(report, offlab):
    records = [made.run(), loaded("a", slowness=2), loaded("b", slowness=4)]
    text = report(records)
    assert re.search(r"\| size .* \| loaded data aaaaaaaa, .* \| loaded data bbbbbbbb, ", text)
    assert re.search(r"\| tuned \| 93.9 µs \|.*\| 188 µs \|.*\| 376 µs \|", text)
    assert verdicts(records[:2], records[1:]) == {"missing": 1, "within noise": 1, "new": 1}
    said = offlab("roofline", [*made.ceilings(), *records], "--json")[1]
    placed = [json.loads(line) for line in said.splitlines() if line[0] == "{"]
    assert {point["loaded"] for point in placed} == {None, "a" * 16, "b" * 16}
    assert "this rate" not in said


def test_forms_on_loaded_data_have_rows_of_their_own(report):
    text = report([made.run(facts={"f": 1}), loaded("a", facts={"f": 1})])
    assert "\n| generated | 2²⁴ |" in text
    assert "\n| loaded data aaaaaaaa | 2²⁴ |" in text


def rebuilt(before, after, **labels):
    old = [made.named(record | labels) for record in before]
    return old + [made.named(record | labels, digest="b2", second=1) for record in after]


def test_a_study_from_before_a_rebuild_is_not_reported(report, offlab):
    before = [*made.ceilings(), made.run(), made.run(variant="gone", slowness=0.1)]
    after = [*made.ceilings(), made.without_a_time(made.run(), "fail"), made.run(variant="new")]
    records = rebuilt(before, after, study="quick", machine="m")
    current, note = builds.of_records(made.typed(records))
    assert current == made.typed(records[4:])
    for said in (
        report(records),
        offlab("roofline", records)[1],
        offlab("compare", records, records)[1],
    ):
        assert note in " ".join(said.split())
        assert "gone" not in said
        assert not re.search(r"tuned.*(µs|element/s)", said)
    assert "gone" in offlab("export", records)[1]


def test_outside_a_study_a_rebuild_outdates_the_variant_and_flags_the_rest(report):
    before = [made.run(block=64, slowness=0.1), made.run("other")]
    text = report(rebuilt(before, [made.run()]))
    assert "1 of 2 points (other)" in text
    assert "| tuned | 93.9 µs |" in text


def test_a_roof_from_before_a_rebuild_is_not_used(report):
    old = [each | {"ceiling": each["ceiling"] | {"value": 9e15}} for each in made.ceilings()]
    assert "| memory | 3.00 TB/s |" in report(rebuilt(old, made.ceilings()))


def test_profilers_and_peers_have_builds_of_their_own():
    profile = {"runs": 1, "sample_seconds": 0.01, "functions": [{"name": "f", "seconds": 1}]}
    before = [made.run(), made.peer("stream, one row")]
    records = made.typed(rebuilt(before, [made.run(profile=profile), made.peer()]))
    assert builds.of_records(records).current == records


def test_a_failing_card_that_a_later_build_did_not_measure_is_named():
    records = [each | {"study": "s", "machine": "site"} for each in fleet()]
    again = made.named(records[0], "node00", digest="b2", second=1)
    assert builds.of_records(made.typed([*records, again])).note.count(WRONG) == 2


@pytest.mark.parametrize(
    ("check", "sampled"),
    [
        ({"method": "sampled"}, True),
        ({"method": "plain kernel", "complete": False}, True),
        ({"method": "sampled", "complete": True}, False),
        ({"method": "audit"}, False),
    ],
)
def test_a_pass_by_samples_says_so_wherever_its_rate_is_shown(report, offlab, check, sampled):
    records = [*made.ceilings(), made.run(check=check), made.run(variant="reference")]
    text = report(records)
    assert ("1 of 2 points (stream)" in text) == sampled
    assert text.count("179×10⁹ elements/s§") == sampled
    assert ("179×§" in text) == sampled
    for said in (offlab("compare", records[2:], records[2:])[1], offlab("roofline", records)[1]):
        assert ("93.9 µs§" in said) == ("§ " in said.replace("µs§", "")) == sampled


def test_the_peers_tables_mark_a_check_by_samples(report, tmp_path):
    records = [made.peer() | {"check": {"complete": False}}, made.peer("other")]
    assert "checked in: stream." in report(records)
    table = peers.headline_table(results.load([tmp_path]).peers)
    assert [row[1] for row in table.rows] == ["2²⁶§", "2²⁶"]


def test_a_warning_of_the_check_reaches_the_report(report):
    assert "for stream: it hides a step." in report(
        [made.run(check={"warning": "it hides a step"})]
    )
