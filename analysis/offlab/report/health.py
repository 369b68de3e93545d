"""Whether a machine is healthy: are its results right, and as fast as that card's should be?"""

from collections.abc import Sequence
from dataclasses import dataclass
from math import exp
from pathlib import Path

from offlab import records
from offlab.fleet import causes
from offlab.fleet.speeds import Speed, by_point, speeds
from offlab.fleet.verdicts import point_text
from offlab.model.advice import NEAR_THE_ROOF
from offlab.records import Passed, Record, builds, drift
from offlab.records.cards import Card
from offlab.records.machines import Machine, compiler_name, machine_of, plain_name
from offlab.records.points import GPU, Point, to_point
from offlab.records.selection import fastest
from offlab.report.ladders import Ladder
from offlab.report.results import Results
from offlab.words import counted, listed, percent

PUBLISHED = sorted((Path(__file__).parents[1] / "published").iterdir())  # a folder for each card
SHORTEST_JUDGED = 100e-6  # a shorter run says more of the host than of the card
WORST_SOUND_POINT = 0.85  # of the reference's speed; a power limit alone moves one by up to a tenth


@dataclass(frozen=True)
class Reference:
    name: str  # as in "the published records"
    records: Sequence[Passed] = ()

    def beside(self, point: Point) -> Point | None:
        """The same variant and problem on the same model of card, at its best block."""
        ours = point.record
        same = (
            r for r in self.records if r.device.name == ours.device.name and r.size == ours.size
        )
        found = [
            other
            for other in (to_point(record, point.machine) for record in same)
            if (other.case, other.variant, other.copies)
            == (point.case, point.variant, point.copies)
        ]
        return fastest(found) if found else None


NO_REFERENCE = Reference("")


def reference(paths: Sequence[Path], results: Results) -> Reference:
    """Without any record that is itself being reported."""
    own = {(record.date, record.device) for record in results.records}
    found = [
        record
        for record in records.passed(builds.of_records(records.read(paths or PUBLISHED)).current)
        if record.device.kind == "gpu" and record.seconds and not record.is_profile
        if (record.date, record.device) not in own and not record.in_pieces
    ]
    return Reference("reference" if paths else "published", found)


def _speeds(results: Results, ladders: list[Ladder], against: Reference) -> dict[Card, Speed]:
    """Of each card, at the points of the best variants that the reference has too."""
    best = {(each.case, each.best.variant, each.best.record.data) for each in ladders}
    machine = ladders[0].best.machine
    card = ladders[0].best.record.device.name
    runs = [
        record
        for record in results.passed[machine]
        if record.device.kind == "gpu" and record.seconds >= SHORTEST_JUDGED
        if (to_point(record, machine).case, record.variant, record.data) in best
    ]
    alike = (record for record in against.records if record.device.name == card)
    return speeds(by_point(runs), by_point(alike), drift.TOLERANCE)


def _is_slow(speed: Speed) -> bool:
    return speed.slow_throughout or (speed.is_slow and exp(-speed.worst.lag) < WORST_SOUND_POINT)


def _failures(found: list[Record]) -> str:
    names = listed(f"{record.workload} {record.variant}" for record in found)
    devices = listed(plain_name(record.device.name) for record in found)
    return (
        f"{counted(len(found), 'run')} failed the check ({names}) on the {devices}; the last "
        "section says how."
    )


def _slowness(slow: dict[Card, Speed], several: bool) -> str:
    card, speed = max(slow.items(), key=lambda pair: pair[1].lag)
    text = (
        f"{card if several else 'It'} runs at {percent(speed.overall)} of that speed in the "
        f"median, and at {percent(exp(-speed.worst.lag))} in {point_text(speed.worst.record)}."
    )
    if shown := causes.of_slowness(speed.worst):
        text += f" Its telemetry shows: {listed(shown)}."
    text += f" {counted(len(slow) - 1, 'more card')} fell short too." * (len(slow) > 1)
    return f"{text} See with `nvidia-smi` whether another job shares it; `offlab accept` tests it."


def _why_unjudged(point: Point, against: Reference) -> str:
    alike = [r for r in against.records if r.device.name == point.record.device.name]
    compilers = {compiler_name(record.build.compiler) for record in alike}
    if not alike:
        return f"There is no {against.name} record of this card to compare with."
    if point.machine.compiler not in compilers:
        built = listed(sorted(compilers))
        return f"The {against.name} records are of {built}, so they do not judge this card."
    return f"The {against.name} records share no point that is long enough to judge it by."


def _near_limits(ladders: list[Ladder]) -> str:
    shares = [each.reached for each in ladders if each.reached]
    near = sum(share >= NEAR_THE_ROOF for share in shares)
    text = f"Workloads within {1 - NEAR_THE_ROOF:.0%} of their limit: {near} of {len(shares)}."
    return text if len(shares) > 1 else ""


def _of_machine(results: Results, machine: Machine) -> list[Record]:
    """All but those of another card that has results too. One with none must not go unnoticed."""
    others = {each.gpu for each in results.machines if machine.gpu} - {"", machine.gpu}
    return [record for record in results.records if machine_of(record).gpu not in others]


def verdict(results: Results, ladders: list[Ladder], against: Reference) -> tuple[str, str]:
    """A word or two, and the evidence. `ladders` are one machine's."""
    first = ladders[0].best
    own = _of_machine(results, first.machine)
    if failed := [record for record in own if record.status == "fail"]:
        return "Wrong results.", _failures(failed)
    if lost_bits := causes.memory_errors(own, "uncorrected"):
        return "Faulty memory.", f"The checks passed, but the card has {lost_bits[0]}."
    if first.place != GPU:
        return "Every result passed its check.", _near_limits(ladders)
    judged = _speeds(results, ladders, against)
    if slow := {card: speed for card, speed in judged.items() if _is_slow(speed)}:
        return f"Slower than the {against.name} card.", _slowness(slow, len(judged) > 1)
    if not judged:
        unjudged = _why_unjudged(first, against) if against.name else ""
        return "Every result passed its check.", f"{_near_limits(ladders)} {unjudged}".strip()
    speed = min(judged.values(), key=lambda each: each.overall)
    return "Healthy.", (
        f"Every result passed its check, and the card runs at {percent(speed.overall)} of the "
        f"speed of the {against.name} one, in the median of {counted(len(speed.gaps))}."
    )
