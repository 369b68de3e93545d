"""Like cards: the rest of a report shows the median one, so this accounts for them all."""

from collections import Counter

from offlab.fleet.verdicts import JudgedCard, judge
from offlab.records.cards import UNNAMED, card_of, names
from offlab.records.selection import group
from offlab.report.document import Table
from offlab.report.findings import Finding
from offlab.report.results import Results
from offlab.words import NOTHING, counted, listed, span, times

ROWS = 8  # for a model, unless more of its cards stand out


def _row(name: str, alike: list[JudgedCard]) -> list[str]:
    statuses = Counter(record.status for card in alike for record in card.records)
    counts = (f"{statuses[status]:,}" for status in ("pass", "fail", "skipped"))
    speeds = [times(speed) for speed in sorted(card.speed for card in alike if card.speed)]
    states = listed(card.state for card in alike)
    return [alike[0].model, name, states, *counts, span(speeds) if speeds else NOTHING]


def _rows(alike: list[JudgedCard]) -> list[list[str]]:
    shown = max(ROWS, sum(card.state.is_fault for card in alike))
    rows = [_row(str(each.card), [each]) for each in alike[:shown]]
    if rest := alike[shown:]:
        rows.append(_row(counted(len(rest), "other"), rest))
    return rows


def _summary(alike: list[JudgedCard]) -> str:
    noun = "node" if alike[0].records[0].device.kind == "host" else "card"
    text = f"Of {counted(len(alike), noun)} of {alike[0].model}, the median one is shown."
    for state, found in group(alike, lambda card: card.state).items():
        if state.is_fault:
            text += f" {state.capitalize()}: {names(each.card for each in found)}."
    return text


def cards(results: Results) -> Finding | None:
    named = (record for record in results.records if card_of(record) != UNNAMED)
    by_model = group(named, lambda record: (record.device.kind != "gpu", record.device.name))
    several = (found for _, found in sorted(by_model.items()) if len(set(map(card_of, found))) > 1)
    models = list(filter(None, map(judge, several)))
    if not models:
        return None
    rows = [row for alike in models for row in _rows(alike)]
    header = ["model", "node and card", "verdict", "passed", "failed", "skipped", "speed"]
    return Finding(
        "Like cards and nodes",
        " ".join(map(_summary, models)),
        "The verdicts of “offlab fleet”. Speed is over the median card's: at a slow card's worst "
        "point, and at any other's median point. Of many, those that do not stand out share a row.",
        Table(header, rows, len(rows)),
        matters=any(card.state.is_fault for alike in models for card in alike),
    )
