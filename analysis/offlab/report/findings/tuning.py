"""What tuning bought, and where the most is left."""

from statistics import median

from offlab.model.advice import NEAR_THE_ROOF
from offlab.model.placement import explain_command
from offlab.records.noise import Change
from offlab.records.points import GPU, Point
from offlab.records.selection import fastest, gain
from offlab.report.findings import NOTABLE_FACTOR, Finding
from offlab.report.ladders import NAIVE, Ladder, leading, on_strongest_device
from offlab.report.results import Results
from offlab.words import counted, percent, times


def _judged(results: Results) -> list[Ladder]:
    return on_strongest_device(next(iter(leading(results).values()), []))


def _gain(ladder: Ladder) -> tuple[Change, Point] | None:
    """Of the best variant over the naive one, which is given too, at one size."""
    variants = ladder.variants
    naive = next((point for point in variants if point.variant == NAIVE), None)
    rivals = [p for p in variants if naive and p is not naive and p.size == naive.size]
    if not (naive and rivals):
        return None
    return gain(fastest(rivals), over=naive), naive


def tuning(results: Results) -> Finding | None:
    gains = sorted(filter(None, map(_gain, _judged(results))), key=lambda pair: pair[0].speed)
    clear = [pair for pair in gains if pair[0].differs and pair[0].speed >= NOTABLE_FACTOR]
    if not clear:
        return None
    most, naive = clear[-1]
    where = f"the {naive.machine.name if naive.place == GPU else naive.place.kind}"
    name = results.name(naive.case)
    summary = f"On {where}, tuned {name} is {most} as fast as the plain loop."
    if len(gains) > 2:
        usual = median(change.speed for change, _ in gains)
        summary = (
            f"On {where}, the tuned kernels are {times(usual)} as fast as the plain loops, in the "
            f"median of {counted(len(gains), 'problem')}; {name} gains {most}."
        )
        if (middle := gains[len(gains) // 2]) in clear:
            naive = middle[1]
    advice = "Each workload's table below shows what each technique bought."
    if naive.place == GPU:
        advice = (
            f"{explain_command(naive.record)} shows what holds a plain loop back, and "
            "`offlab profile -- ./app` does so for your own program."
        )
    return Finding("Tuning", summary, advice=advice, matters=True)


def most_left(results: Results) -> Finding | None:
    rated = [
        (each.share, each.best, each.placement.ceiling)
        for each in _judged(results)
        if each.share and each.placement and each.placement.bound != "cache"
        if each.share < NEAR_THE_ROOF
    ]
    if not rated:
        return None
    share, best, ceiling = min(rated, key=lambda each: each[0])
    summary = (
        f"Furthest from its limit is {results.name(best.case)}{results.on(best.machine)}, at "
        f"{percent(share)} of the {ceiling.label} roof."
    )
    advice = f"{explain_command(best.record)} measures why." if best.place == GPU else ""
    return Finding("Room left", summary, advice=advice, matters=True)
