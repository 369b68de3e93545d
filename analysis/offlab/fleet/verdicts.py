"""Which card is odd: the outcomes of a comparison, grouped by card. Reports ask here too."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from statistics import median

from offlab.fleet import causes
from offlab.fleet.roster import Node
from offlab.records import Record, comparison, noise
from offlab.records.cards import UNNAMED, Card, card_of
from offlab.records.comparison import Outcome
from offlab.records.noise import Verdict
from offlab.records.points import point_key, point_text
from offlab.records.selection import group
from offlab.words import counted, listed, percent, printable

LIKE, AGAINST = "the median card", "the reference"


class State(StrEnum):
    """The worst first."""

    WRONG = "wrong"
    SLOW = "slow"
    MISSING = "missing"
    UNJUDGED = "unjudged"
    SOUND = "sound"

    @property
    def is_fault(self) -> bool:
        return self in (State.WRONG, State.SLOW, State.MISSING)


def _speed(outcome: Outcome) -> float:
    return outcome.change.speed if outcome.change else 1


@dataclass
class JudgedCard:
    card: Card
    model: str
    records: list[Record] = field(default_factory=list)
    outcomes: dict[str, list[Outcome]] = field(default_factory=dict)  # beside LIKE and AGAINST
    state: State = State.MISSING
    evidence: str = ""
    causes: list[str] = field(default_factory=list)

    def where(self, *verdicts: Verdict) -> list[Outcome]:
        return [
            each for side in self.outcomes.values() for each in side if each.verdict in verdicts
        ]

    @cached_property
    def speeds(self) -> dict[str, float]:
        """At its median point, beside LIKE and AGAINST."""
        timed = {
            beside: [each.change.speed for each in found if each.change]
            for beside, found in self.outcomes.items()
        }
        return {beside: median(found) for beside, found in timed.items() if found}

    @property
    def speed(self) -> float | None:
        """A slow card's at its worst point, and any other's at its median point."""
        return min(map(_speed, self.where(Verdict.SLOWER)), default=None) or min(
            self.speeds.values(), default=None
        )

    @property
    def undecided(self) -> int:
        return len({point_key(each.record) for each in self.where(Verdict.CANNOT_TELL)})

    def __str__(self) -> str:
        speeds = (f"{percent(speed)} of the speed of {by}" for by, speed in self.speeds.items())
        text = self.evidence or listed(speeds) or "it passed, with nothing to compare its speed to"
        if not self.state.is_fault and (unsure := self.undecided):
            text += f"; the runs are too noisy to tell at {counted(unsure)}"
        if self.causes and self.state.is_fault:
            text += f". Likely cause: {'; '.join(self.causes)}"
        elif self.state == State.SLOW:
            text += ". No telemetry shows a cause"
        return printable(f"{self.card}: {text}.")


def _slowness(card: JudgedCard) -> Iterator[str]:
    for beside, found in card.outcomes.items():
        if slower := [each for each in found if each.verdict == Verdict.SLOWER]:
            worst, timed = min(slower, key=_speed), sum(bool(each.change) for each in found)
            yield (
                f"it is slower than {beside} at {len(slower):,} of {counted(timed)}, with "
                f"{percent(card.speeds[beside])} of that speed in the median and "
                f"{percent(_speed(worst))} in {point_text(worst.record)}"
            )


def _without_time(card: JudgedCard, passed: int, asked: int) -> list[Outcome]:
    """Where it should have one. A point that no like card runs may be too large for the model."""
    lost = card.where(Verdict.HUNG)
    lost += (e for e in card.where(Verdict.SKIPPED) if e.is_regression or passed < max(1, asked))
    return lost + [each for each in card.outcomes[LIKE] if each.verdict == Verdict.MISSING]


def _decide(card: JudgedCard, asked: int) -> None:
    points = card.outcomes[LIKE]
    passed = sum(bool(each.after and each.after.runs) for each in points)
    damage = causes.memory_damage(card.records)
    if failed := [each.record for each in points if each.verdict == Verdict.FAILS]:
        card.state, card.causes = State.WRONG, damage
        card.evidence = (
            f"{len(failed):,} of {counted(len(points))} failed; "
            f"{point_text(failed[0])}: {failed[0].reason}"
        )
    elif damage:
        card.state, card.evidence = State.WRONG, f"its checks passed, but it has {listed(damage)}"
    elif slower := card.where(Verdict.SLOWER):
        card.state, card.evidence = State.SLOW, "; ".join(_slowness(card))
        card.causes = causes.of_slowness(min(slower, key=_speed))
    elif (lost := _without_time(card, passed, asked)) or passed < asked:
        card.state = State.MISSING
        card.evidence = f"it gave a time at {passed:,} of {counted(max(asked, len(points)))}"
        if lost:
            reason = lost[0].record.reason if lost[0].after else "there is no record"
            card.evidence += f"; {point_text(lost[0].record)}: {reason}"
    else:
        decided = card.where(Verdict.WITHIN_NOISE, Verdict.FASTER)
        card.state = State.SOUND if decided else State.UNJUDGED
    card.causes += causes.memory_errors(card.records, "corrected")


def _of_cards(records: Sequence[Record]) -> list[Record]:
    """Where there are cards, a CPU or a run over several cards counts only if it failed or hung."""
    records = [record for record in records if not record.from_file]  # its faults are its own
    has_cards = any(record.device.kind != "host" for record in records)
    broken = {(card_of(r), r.device.kind, r.ranks) for r in records if r.status == "fail" or r.hung}
    return [
        r
        for r in records
        if ((r.device.kind != "host") == has_cards and (r.ranks or 1) == 1)
        or (card_of(r), r.device.kind, r.ranks) in broken
    ]


def _on_card(outcome: Outcome) -> tuple[Card, str]:
    return outcome.card, outcome.record.device.name


def judge(
    records: Sequence[Record],
    against: Sequence[Record] = (),
    asked: Iterable[Node] = (),
    tolerance: float = noise.TOLERANCE,
) -> list[JudgedCard]:
    """Each card that has records, as it is now: by its newest run of each point. Worst first."""
    own = _of_cards(records)
    sides = {LIKE: group(comparison.among_like_cards(own, tolerance), _on_card)}
    models = {record.device.name for record in own}
    if alike := [record for record in against if record.device.name in models]:
        outcomes = comparison.compare(alike, own, tolerance, comparison.like_machine, 1)
        sides[AGAINST] = group(outcomes, _on_card)
    points_asked = {node.name: node.points for node in asked}
    cards = []
    for key, found in group(own, lambda r: (card_of(r), r.device.name)).items():
        card = JudgedCard(*key, found, {by: side.get(key, []) for by, side in sides.items()})
        _decide(card, points_asked.get(card.card.node, 0))
        cards.append(card)
    return worst_first(cards)


def worst_first(cards: Iterable[JudgedCard]) -> list[JudgedCard]:
    return sorted(cards, key=lambda card: (list(State).index(card.state), card.speed or 1))


def absent(
    present: list[JudgedCard], against: Sequence[Record], asked: Iterable[Node]
) -> list[JudgedCard]:
    """The cards that have no record: those of this fleet's earlier records, and those asked for."""
    here = {each.card for each in present}
    earlier = {card_of(record): record.device.name for record in _of_cards(against)}
    gone = []
    if here & earlier.keys() - {UNNAMED}:  # otherwise they are another fleet's records
        moved = {card.uuid for card in here if card.uuid}
        gone = [
            JudgedCard(card, earlier[card], evidence="it is in the reference, but not here")
            for card in sorted(earlier.keys() - here - {UNNAMED})
            if card.uuid not in moved
        ]
    counts = Counter(each.card.node for each in present + gone)
    for node in asked:
        known = counts[node.name]
        evidence = f"{known} of {counted(node.cards, 'card')} left records; {node.silence}"
        gone += [JudgedCard(Card(node.name, ""), "", evidence=evidence)] * (node.cards - known)
    return gone


def remarks(cards: list[JudgedCard]) -> Iterator[str]:
    """What may deserve a look, but fails no card."""
    counts = Counter(e.card.node for e in cards if e.card.uuid or e.state == State.MISSING)
    if counts and (usual := Counter(counts.values()).most_common(1)[0][0]):
        short = [f"{node} ({count})" for node, count in sorted(counts.items()) if count < usual]
        if short:
            yield f"Most nodes have {counted(usual, 'card')}; these have fewer: {', '.join(short)}."
    throttled = {(why, e.card) for e in cards for r in e.records for why in r.telemetry.throttled}
    for reason, found in group(sorted(throttled), lambda each: each[0]).items():
        yield f"Throttled ({reason}) at some point: {listed(str(card) for _, card in found)}."
    for each in cards:
        if each.causes and not each.state.is_fault:
            yield f"{each.card} has {listed(each.causes)}."
