"""The one rule for "slower": whether two times differ by more than separate runs drift apart.

A run is one process's record of a point. Its samples share its clocks, its memory and its
neighbours, so they understate that drift. docs/guide/making-reports.md says how well
these numbers do.
"""

import math
from collections.abc import Sequence
from enum import StrEnum
from statistics import NormalDist, median, median_low
from typing import NamedTuple

from offlab.records.record import Passed
from offlab.words import times

TOLERANCE = 0.05
RESOLUTION = 0.10  # "within noise" promises that no change of this size is hidden
ENOUGH_RUNS = 5  # on each side, for their ranks to reach the confidence below
MOST_RUNS = 50
Z = 2.576  # 99%

# On a GPU, as shares of a run's time:
GPU_DRIFT = 0.01  # the least by which a kernel's own time differs between runs
FEWEST_SAMPLES, UNSAMPLED_DRIFT = 3, 0.10  # for a run with too few samples to show its own
LONG_SECONDS, LONG_UNSAMPLED_DRIFT = 0.02, 0.07  # the same, for a long run
COPY_DRIFT = 0.5  # of the time in allocation and transfers, which has no samples
LAUNCH_SECONDS = 6e-6  # by which each launch may differ, which is the host's doing

CPU_FACTOR = 3  # a neighbour can take most of a core for a whole run
CPU_STALL = 0.1  # seconds; at each barrier, threads wait for one that has lost its core
STEADY_CPU_FACTOR, STEADY_SPREAD, STEADY_SAMPLES = 1.5, 0.05, 7

ENOUGH_CARDS = 8  # to show their own scatter
FALSE_ALARM = 0.005  # the chance that sound cards with normal scatter have one called slow
MAD_TO_SIGMA = 1.4826


class Verdict(StrEnum):
    """`change` gives the first four. A comparison gives the rest, where a side has no time."""

    FASTER = "faster"
    SLOWER = "slower"
    WITHIN_NOISE = "within noise"
    CANNOT_TELL = "cannot tell"
    FAILS = "fails"
    HUNG = "hung"
    SKIPPED = "skipped"
    MISSING = "missing"
    NEW = "new"


class Change(NamedTuple):
    verdict: Verdict
    speed: float  # after's over before's
    margin: float  # the least change of that sign, as a share, that would count

    @property
    def differs(self) -> bool:
        return self.verdict in (Verdict.FASTER, Verdict.SLOWER)

    @property
    def caveat(self) -> str:
        """What follows a ratio that shows no difference."""
        return "" if self.differs else f" ({self.verdict})"

    def __str__(self) -> str:
        return times(self.speed) + self.caveat


def _best(run: Passed) -> float:
    """By its fastest sample, which a busy machine disturbs least."""
    return run.judged_seconds - run.seconds + min(filter(None, (*run.samples, run.seconds)))


def _upper_quartile(run: Passed) -> float:
    return run.judged_seconds + max(0, run.quartiles[1] - run.seconds)


def _is_steady(run: Passed) -> bool:
    enough = len(run.samples) >= STEADY_SAMPLES
    return enough and run.spread is not None and run.spread <= STEADY_SPREAD


def _gpu_drift(run: Passed) -> float:
    if run.spread is None or len(run.samples) < FEWEST_SAMPLES:
        kernel = LONG_UNSAMPLED_DRIFT if run.seconds >= LONG_SECONDS else UNSAMPLED_DRIFT
    else:  # half of the median's 95% interval, which is a box plot's notch
        kernel = max(GPU_DRIFT, 1.58 * run.spread / math.sqrt(len(run.samples)))
    # A launch for each step, unless the traffic shows that steps share their passes over memory.
    passes = (run.bytes or math.inf) / (run.working_set_bytes or 1)
    launches = LAUNCH_SECONDS * min(run.steps, max(1, passes)) / run.judged_seconds
    return math.hypot(kernel + launches, COPY_DRIFT * (1 - run.seconds / run.judged_seconds))


def _least_ratio_of_pair(top: Passed, bottom: Passed, scatter: float | None) -> float:
    """Two runs cannot show their own drift, so it comes from what is known of such devices."""
    ratio = min(top.judged_seconds / bottom.judged_seconds, _best(top) / _best(bottom))
    if top.device.kind == bottom.device.kind == "gpu":
        return ratio / (1 + max(_gpu_drift(top), _gpu_drift(bottom)))
    if scatter is not None:
        return ratio / (1 + scatter)
    if _is_steady(top) and _is_steady(bottom):
        return _best(top) / (STEADY_CPU_FACTOR * _upper_quartile(bottom))
    stall = 0 if top.device.kind == "gpu" or top.device.threads == 1 else CPU_STALL
    return _best(top) / (CPU_FACTOR * _upper_quartile(bottom) + stall)


def _least_ratio_by_rank(tops: list[float], bottoms: list[float]) -> float:
    """The lower end of Hodges and Lehmann's interval, which inverts the Mann-Whitney test.

    It assumes no distribution, and with more runs it sets more outliers aside.
    """
    ratios = sorted(top / bottom for top in tops for bottom in bottoms)
    deviation = math.sqrt(len(ratios) * (len(tops) + len(bottoms) + 1) / 12)
    return ratios[int(len(ratios) / 2 - Z * deviation)]


def _least_ratio(tops: Sequence[Passed], bottoms: Sequence[Passed], scatter: float | None) -> float:
    """The least that the true ratio of the two times can be.

    A busy machine moves the medians, and a change of code the fastest samples too.
    """
    if min(len(tops), len(bottoms)) < ENOUGH_RUNS:
        return min(_least_ratio_of_pair(top, bottom, scatter) for top in tops for bottom in bottoms)
    return min(
        _least_ratio_by_rank([r.judged_seconds for r in tops], [r.judged_seconds for r in bottoms]),
        _least_ratio_by_rank(list(map(_best, tops)), list(map(_best, bottoms))),
    )


def median_seconds(runs: Sequence[Passed]) -> float:
    return median(run.judged_seconds for run in runs)


def scatter_of(speeds: Sequence[float], chances: int) -> float | None:
    """The share by which sound cards differ, by a measure that slow ones do not widen.

    It grows with `chances`, the number of times that a false alarm could be raised.
    """
    if len(speeds) < ENOUGH_CARDS:
        return None
    lags = [-math.log(speed) for speed in speeds]
    centre = median_low(lags)
    sigma = MAD_TO_SIGMA * median_low(abs(lag - centre) for lag in lags)
    return math.expm1(sigma * NormalDist().inv_cdf(1 - FALSE_ALARM / chances))


def change(
    before: Sequence[Passed],
    after: Sequence[Passed],
    tolerance: float = TOLERANCE,
    scatter: float | None = None,
) -> Change:
    """`scatter` is that of many like cards at this point, where it is known."""
    speed = median_seconds(before) / median_seconds(after)
    gain, loss = _least_ratio(before, after, scatter), _least_ratio(after, before, scatter)
    ratio, least = (speed, gain) if speed >= 1 else (1 / speed, loss)
    margin = max(tolerance, scatter or 0, ratio / least - 1)
    if ratio > 1 + margin:
        return Change(Verdict.FASTER if speed > 1 else Verdict.SLOWER, speed, margin)
    hidden = 1 / min(gain, loss) - 1  # the largest change that the runs leave possible
    decided = hidden < max(RESOLUTION, 2 * tolerance)
    return Change(Verdict.WITHIN_NOISE if decided else Verdict.CANNOT_TELL, speed, margin)
