"""Whether a machine is healthy: are its results right, and as fast as that card's should be?"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from offlab import records
from offlab.fleet.verdicts import AGAINST, JudgedCard, State, judge
from offlab.model.advice import NEAR_THE_ROOF
from offlab.records import builds
from offlab.records.machines import Machine, compiler_name, machine_of, plain_name
from offlab.records.noise import Verdict
from offlab.records.points import GPU, Point, to_point
from offlab.records.record import Timed
from offlab.records.selection import fastest
from offlab.report.ladders import Ladder
from offlab.report.results import Results
from offlab.words import counted, listed, percent

PUBLISHED = Path(__file__).parents[1] / "published"  # a link to the set of each card


@dataclass(frozen=True, eq=False)
class Reference:
    name: str  # as in "the published records"
    records: Sequence[Timed] = ()

    def beside(self, point: Point) -> Point | None:
        """The same variant and problem on the same model of card, at its best block."""
        ours = point.record.device.name, point.size, point.variant
        same = (r for r in self.records if (r.device.name, r.size, r.variant) == ours)
        others = (to_point(record, point.machine) for record in same)
        found = [p for p in others if (p.case, p.copies) == (point.case, point.copies)]
        found = [p for p in found if not p.record.in_pieces]
        return fastest(found) if found else None


NO_REFERENCE = Reference("")


def reference(paths: Sequence[Path], results: Results) -> Reference:
    """Without any record that is itself being reported. The published CPUs judge no other."""
    own = {(r.date, r.device, r.seconds) for r in records.of_kind(Timed, results.records)}
    current = builds.of_records(records.read(paths or sorted(PUBLISHED.iterdir()))).current
    found = [
        record
        for record in records.of_kind(Timed, current)
        if (record.date, record.device, record.seconds) not in own
        if paths or record.device.kind == "gpu"
    ]
    return Reference("reference" if paths else "published", found)


@lru_cache(maxsize=16)
def worst_card(results: Results, machine: Machine, against: Reference) -> JudgedCard | None:
    """A card on which nothing passed is no machine of the report, and must not go unnoticed."""
    others = {each._replace(name="") for each in results.machines if each != machine}
    passed = set(map(id, results.passed[machine]))
    own = [
        record
        for record in results.records
        if id(record) in passed or (record.status != "pass" and machine_of(record) not in others)
    ]
    return next(iter(judge(own, against.records)), None)


def _fault(card: JudgedCard, against: Reference) -> str:
    if card.state == State.WRONG:
        return "Wrong results." if card.where(Verdict.FAILS) else "Faulty memory."
    if card.state == State.MISSING:
        return "A run hung." if card.where(Verdict.HUNG) else "Some points are missing."
    compared = [each.verdict for each in card.outcomes.get(AGAINST, []) if each.change]
    if not (slower := compared.count(Verdict.SLOWER)):
        return "Slower than the median card."
    some = f" at {slower:,} of {counted(len(compared))}" if slower < len(compared) else ""
    return f"Slower than the {against.name} card{some}."


def _why_unjudged(point: Point, against: Reference) -> str:
    alike = [r for r in against.records if r.device.name == point.record.device.name]
    compilers = {compiler_name(record.build.compiler) for record in alike}
    if not alike:
        return f"There is no {against.name} record of this card to compare with."
    if point.machine.compiler not in compilers:
        built = listed(sorted(compilers))
        return f"The {against.name} records are of {built}, so they do not judge this card."
    return f"The {against.name} records share no point that is steady enough to judge it by."


def _near_limits(ladders: list[Ladder]) -> str:
    shares = [each.share for each in ladders if each.share]
    near = sum(share >= NEAR_THE_ROOF for share in shares)
    text = f"Workloads within {1 - NEAR_THE_ROOF:.0%} of their limit: {near} of {len(shares)}."
    return text if len(shares) > 1 else ""


def verdict(results: Results, ladders: list[Ladder], against: Reference) -> tuple[str, str]:
    """A few words, and the evidence. `ladders` are one machine's."""
    first = ladders[0].best
    card = worst_card(results, first.machine, against)
    if card and card.state.is_fault:
        evidence = f"{plain_name(card.model)}, {card}"
        if card.state == State.SLOW and first.place == GPU:
            evidence += (
                " `nvidia-smi` shows whether another job shares it; `offlab accept` tests it."
            )
        return _fault(card, against), evidence
    passed = f"Every {'built-in variant' if results.from_files else 'result'} passed its check"
    beside_reference = card.outcomes.get(AGAINST, []) if card else []
    if card and any(e.verdict in (Verdict.WITHIN_NOISE, Verdict.FASTER) for e in beside_reference):
        points = counted(sum(bool(each.change) for each in beside_reference))
        unsure = f" At {card.undecided:,}, the noise could hide a change." if card.undecided else ""
        return "Healthy.", (
            f"{passed}, and it runs at {percent(card.speeds[AGAINST])} of the "
            f"speed of the {against.name} one, in the median of {points}.{unsure}"
        )
    unjudged = _why_unjudged(first, against) if against.name and first.place == GPU else ""
    return f"{passed}.", f"{_near_limits(ladders)} {unjudged}".strip()
