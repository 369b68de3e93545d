"""The one comparison of records: an outcome for every point on every card, timed or not.

`offlab compare` prints the outcomes. `offlab fleet` and the report group them by card.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator
from statistics import median
from typing import NamedTuple

from offlab.records import noise, of_kind
from offlab.records.cards import Card, card_of
from offlab.records.machines import compiler_name
from offlab.records.noise import Change, Verdict
from offlab.records.points import point_key
from offlab.records.record import Passed, Record, Timed
from offlab.records.selection import group

REGRESSIONS = (Verdict.SLOWER, Verdict.FAILS, Verdict.HUNG, Verdict.SKIPPED)
# However much GPUs scatter, one that is this much slower throughout is found. It also holds where
# so many cards are slow that they pass for scatter.
WIDEST_GPU_SCATTER = 0.085


class Result(NamedTuple):
    """What one card made of one point."""

    record: Record  # the newest, or one that failed
    runs: tuple[Timed, ...] = ()  # none unless it passed
    seconds: float = 0  # their median


class Outcome(NamedTuple):
    card: Card
    before: Result | None
    after: Result | None
    change: Change | None = None  # where both have times

    @property
    def record(self) -> Record:
        result = self.after or self.before
        assert result
        return result.record

    @property
    def verdict(self) -> Verdict:
        if self.change:
            return self.change.verdict
        if not self.after:
            return Verdict.MISSING
        if self.after.runs:
            return Verdict.NEW
        if self.record.hung:
            return Verdict.HUNG
        return Verdict.FAILS if self.record.status == "fail" else Verdict.SKIPPED

    @property
    def is_compared(self) -> bool:
        """Whether it passed before, and was tried again."""
        return bool(self.before and self.before.runs and self.after)

    @property
    def is_regression(self) -> bool:
        return self.is_compared and self.verdict in REGRESSIONS


Cards = dict[Card, Result]  # at one point
Setup = Callable[[Record], Hashable]  # what else two records of a point must share, to be compared


def _result(history: list[Record], most_runs: int) -> Result:
    """The newest record decides, but no pass makes up for the same program's wrong result."""
    newest = history[-1]
    digest = newest.build.digest
    alike = [record for record in history if record.build.digest == digest] if digest else [newest]
    if failures := [record for record in alike if record.status == "fail"]:
        return Result(failures[-1])
    if not isinstance(newest, Timed):
        return Result(newest)
    # A file that was copied holds the same run twice.
    runs = {(r.date, r.seconds): r for r in of_kind(Timed, alike) if r.device == newest.device}
    kept = tuple(runs.values())[-most_runs:]
    return Result(newest, kept, noise.median_seconds(kept))


def _by_point(records: Iterable[Record], setup: Setup, most_runs: int) -> dict[Hashable, Cards]:
    tried = (
        r for r in records if isinstance(r, Timed) or not (isinstance(r, Passed) or r.counters)
    )
    points = group(sorted(tried, key=lambda r: r.date), lambda r: (setup(r), point_key(r)))
    return {
        key: {card: _result(history, most_runs) for card, history in group(found, card_of).items()}
        for key, found in points.items()
    }


def _median_card(cards: Cards) -> Result | None:
    """Of two in the middle it is the faster, so that of two cards the slower is found."""
    passed = sorted((each for each in cards.values() if each.runs), key=lambda each: each.seconds)
    return passed[(len(passed) - 1) // 2] if passed else None


def _pairs(before: Cards, after: Cards) -> Iterator[Outcome]:
    """Each card meets its own earlier result, or else the median card's."""
    usual = _median_card(before)
    for card, result in after.items():
        yield Outcome(card, before.get(card, usual), result)
    if not after or before.keys() & after.keys():  # otherwise the point moved to other cards
        yield from (Outcome(card, each, None) for card, each in before.items() if card not in after)


def _speed(pair: Outcome) -> float | None:
    if pair.before and pair.after and pair.before.runs and pair.after.runs:
        return pair.before.seconds / pair.after.seconds
    return None


def _slow_throughout(pairs: list[Outcome]) -> dict[Card, float]:
    """The cards whose median point lies beyond the scatter of all cards', with that scatter."""
    cards = group(filter(_speed, pairs), lambda pair: pair.card)
    speeds = {card: median(filter(None, map(_speed, found))) for card, found in cards.items()}
    scatter = noise.scatter_of(list(speeds.values()), len(speeds))
    if scatter is None:
        return {}
    if pairs[0].record.device.kind == "gpu":
        scatter = min(scatter, WIDEST_GPU_SCATTER)
    return {card: scatter for card, speed in speeds.items() if speed * (1 + scatter) < 1}


def _judged(points: list[list[Outcome]], tolerance: float) -> Iterator[Outcome]:
    """`points` are those of one model of device."""
    every = [pair for pairs in points for pair in pairs]
    slow = _slow_throughout(every)
    for pairs in points:
        scatter = noise.scatter_of(list(filter(None, map(_speed, pairs))), len(every))
        for pair in pairs:
            if pair.before and pair.after and _speed(pair):
                own = scatter and min(scatter, slow.get(pair.card, scatter))
                change = noise.change(pair.before.runs, pair.after.runs, tolerance, own)
                pair = pair._replace(change=change)
            yield pair


def _outcomes(points: Iterable[list[Outcome]], tolerance: float) -> list[Outcome]:
    models = group(points, lambda pairs: pairs[0].record.device.name)
    return [outcome for alike in models.values() for outcome in _judged(alike, tolerance)]


def like_machine(record: Record) -> Hashable:
    return record.device.name, record.device.threads, compiler_name(record.build.compiler)


def any_machine(*sets: Iterable[Record]) -> Setup:
    """Lets two models of device, or two compilers, meet, unless one set holds several itself."""
    named, mixed = set(), set()
    for records in sets:
        found = {(r.device.kind, r.device.name, compiler_name(r.build.compiler)) for r in records}
        for kind, alike in group(found, lambda each: each[0]).items():
            models = {model for _, model, _ in alike}
            if len(models) > 1:
                named.add(kind)
            if len(alike) > len(models):
                mixed.add(kind)
    return lambda r: (
        r.device.name if r.device.kind in named else None,
        compiler_name(r.build.compiler) if r.device.kind in mixed else None,
    )


def compare(
    before: list[Record],
    after: list[Record],
    tolerance: float = noise.TOLERANCE,
    setup: Setup | None = None,
    most_runs: int = noise.MOST_RUNS,
) -> list[Outcome]:
    setup = setup or any_machine(before, after)
    old, new = (_by_point(side, setup, most_runs) for side in (before, after))
    pairs = (list(_pairs(old.get(key, {}), new.get(key, {}))) for key in old | new)
    return _outcomes(pairs, tolerance)


def _beside_the_median(cards: Cards, rivals: set[Card]) -> Iterator[Outcome]:
    """A point that at least half of the rivals passed is expected of the others too."""
    usual = _median_card(cards)
    passed = sum(bool(result.runs) for result in cards.values())
    for card, result in cards.items():
        yield Outcome(card, None if result.runs and passed == 1 else usual, result)
    if 2 * passed >= len(rivals):
        yield from (Outcome(card, usual, None) for card in sorted(rivals - cards.keys()))


def among_like_cards(records: Iterable[Record], tolerance: float) -> list[Outcome]:
    """Each card's newest run beside the median card's, of its model and compiler."""
    points = []
    for alike in group(records, like_machine).values():
        found = _by_point(alike, like_machine, most_runs=1).values()
        # A scheduler may spread a study over cards that then share no point, and miss none.
        rivals = {card for cards in found if len(cards) > 1 for card in cards}
        points += [
            list(_beside_the_median(cards, rivals if rivals >= cards.keys() else set()))
            for cards in found
        ]
    return _outcomes(points, tolerance)
