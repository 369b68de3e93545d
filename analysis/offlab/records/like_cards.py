"""Where like cards, or like nodes, ran the same points: how each did beside the others."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from statistics import median_low
from typing import NamedTuple

from offlab.records import drift
from offlab.records.cards import UNNAMED, Card, card_of, names
from offlab.records.machines import machine_of
from offlab.records.points import Point, to_point
from offlab.records.record import Passed, Record
from offlab.records.selection import group, identity, newest
from offlab.words import counted, times


class Standing(NamedTuple):
    card: Card
    statuses: Counter[str]
    speed: float | None  # over the median card's, at its worst point; None if it shares none
    slow: bool  # by more than separate runs drift


@dataclass(frozen=True)
class LikeCards:
    model: str
    noun: str  # card or node
    standings: list[Standing]  # the worst first

    @property
    def notable(self) -> list[Standing]:
        return [s for s in self.standings if s.statuses["fail"] or s.slow or not s.statuses["pass"]]

    def summary(self) -> str:
        text = (
            f"{counted(len(self.standings), self.noun)} of {self.model}; "
            "where like machines ran one point, the median one's is shown."
        )
        if failed := names(s.card for s in self.standings if s.statuses["fail"]):
            text += f" FAILED on {failed}."
        if idle := names(s.card for s in self.standings if set(s.statuses) == {"skipped"}):
            text += f" Every point was skipped on {idle}."
        if slow := [f"{s.card} ({times(s.speed)})" for s in self.standings if s.slow]:
            text += f" Slower than the median at some point: {', '.join(slow)}."
        elif rated := [s for s in self.standings if s.speed]:
            last = min(rated, key=lambda s: s.speed or 1)
            text += f" The slowest, at its worst point, is {last.card} ({times(last.speed)})."
        return text


def _worst_points(records: list[Record]) -> dict[Card, tuple[bool, float]]:
    """Whether each is slow, and its least speed: of the points where it is slow, if any."""
    passes = (r for r in records if isinstance(r, Passed) and r.seconds and not r.is_profile)
    points = (to_point(record, machine_of(record)) for record in passes)
    found = defaultdict(list)
    for rivals in group(newest(points, _on_card), identity).values():
        if len(rivals) > 1:
            runs = {card_of(point.record): drift.run_of(point.record) for point in rivals}
            usual = median_low(run.seconds for run in runs.values())
            middle = next(run for run in runs.values() if run.seconds == usual)
            for card, run in runs.items():
                change = drift.change([middle], [run], drift.TOLERANCE)
                found[card].append((change.verdict == "slower", change.speed))
    return {card: min(each, key=lambda e: (not e[0], e[1])) for card, each in found.items()}


def _on_card(point: Point) -> object:
    return identity(point), card_of(point.record)


def _standings(cards: dict[Card, list[Record]]) -> list[Standing]:
    worst = _worst_points([record for found in cards.values() for record in found])
    standings = []
    for card, found in cards.items():
        slow, speed = worst.get(card, (False, None))
        standings.append(Standing(card, Counter(record.status for record in found), speed, slow))
    return sorted(
        standings,
        key=lambda s: (not s.statuses["fail"], "pass" in s.statuses, not s.slow, s.speed or 1),
    )


def like_cards(records: Iterable[Record]) -> list[LikeCards]:
    """One for each model of which the records name several."""
    named = (record for record in records if card_of(record) != UNNAMED)
    models = group(named, lambda record: (record.device.kind, record.device.name))
    return [
        LikeCards(name, "card" if kind == "gpu" else "node", _standings(cards))
        for (kind, name), found in sorted(models.items(), key=lambda model: model[0][0] != "gpu")
        if len(cards := group(found, card_of)) > 1
    ]
