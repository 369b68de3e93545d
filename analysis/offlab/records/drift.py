"""Whether a point's time has changed, given how far separate runs of one program drift apart.

A run is one process's record of the point. Its samples share its clocks, its memory and its
neighbours, so they understate that drift. docs/guide/making-reports.md says how well
these numbers do.
"""

import math
from collections.abc import Sequence
from statistics import median
from typing import NamedTuple

from offlab.records import Passed, noise

UNDECIDED = "cannot tell"
TOLERANCE = 0.05
RESOLUTION = 0.10  # "within noise" promises that no change of this size is hidden
ENOUGH_RUNS = 5  # on each side, for their ranks to reach the confidence below
MOST_RUNS = 50
Z = 2.576  # 99%

GPU_DRIFT = 0.01  # the share by which a kernel's own time differs between runs
GPU_LAUNCH = 6e-6  # and each launch by this many seconds, which is the host's doing
GPU_COPIES = (
    0.5  # and runs by this share of the time in allocation and transfers, which has no samples
)
GPU_LONG, GPU_LONG_DRIFT = 0.02, 0.07  # seconds, and a share: long runs get few samples
CPU_FACTOR = 3  # a neighbour can take most of a core for a whole run
CPU_STALL = 0.1  # seconds; at each barrier, threads wait for one that has lost its core
STEADY_CPU_FACTOR, STEADY_SPREAD, STEADY_SAMPLES = 1.5, 0.05, 7


class Run(NamedTuple):
    seconds: float
    best: float  # the fastest sample, which a busy machine disturbs least
    slow: float  # the upper quartile
    gpu_drift: float | None  # as a share of its time; None on a CPU
    steady: bool
    threaded: bool


class Change(NamedTuple):
    verdict: str
    speed: float  # after's over before's
    margin: float  # the least change of that sign, as a share, that would count


def _launches(record: Passed) -> float:
    """One for each step, unless the traffic shows that steps share their passes over memory."""
    passes = (record.bytes or math.inf) / (record.working_set_bytes or 1)
    return min(record.steps, max(1, passes))


def run_of(record: Passed) -> Run:
    seconds, count = noise.judged_seconds(record), len(record.samples)
    copies = seconds - record.seconds
    spread = record.spread if count >= noise.FEWEST_SAMPLES else None
    unseen = GPU_LONG_DRIFT if record.seconds >= GPU_LONG else noise.UNKNOWN_NOISE
    scatter = unseen if spread is None else max(GPU_DRIFT, noise.uncertainty(record))
    scatter += GPU_LAUNCH * _launches(record) / seconds
    on_gpu = record.device.kind == "gpu"
    return Run(
        seconds,
        copies + min(filter(None, (*record.samples, record.seconds))),
        copies + max(record.seconds, noise.quartiles(record)[1]),
        math.hypot(scatter, GPU_COPIES * copies / seconds) if on_gpu else None,
        steady=spread is not None and spread <= STEADY_SPREAD and count >= STEADY_SAMPLES,
        threaded=record.device.threads != 1,
    )


def _least_ratio_of_pair(top: Run, bottom: Run) -> float:
    """From what is known of such devices, since two runs cannot show their own drift."""
    if top.gpu_drift is not None and bottom.gpu_drift is not None:
        # A busy host moves the median, and a change of code the fastest sample too.
        agreed = min(top.seconds / bottom.seconds, top.best / bottom.best)
        return agreed / (1 + max(top.gpu_drift, bottom.gpu_drift))
    if top.steady and bottom.steady:
        return top.best / (STEADY_CPU_FACTOR * bottom.slow)
    return top.best / (CPU_FACTOR * bottom.slow + CPU_STALL * top.threaded)


def _least_ratio_by_rank(tops: list[float], bottoms: list[float]) -> float:
    """The lower end of Hodges and Lehmann's interval, which inverts the Mann-Whitney test.

    It assumes no distribution, and with more runs it sets more outliers aside.
    """
    ratios = sorted(top / bottom for top in tops for bottom in bottoms)
    deviation = math.sqrt(len(ratios) * (len(tops) + len(bottoms) + 1) / 12)
    return ratios[int(len(ratios) / 2 - Z * deviation)]


def _least_ratio(tops: Sequence[Run], bottoms: Sequence[Run]) -> float:
    """The least that the true ratio of the two times can be."""
    if min(len(tops), len(bottoms)) < ENOUGH_RUNS:
        return min(_least_ratio_of_pair(top, bottom) for top in tops for bottom in bottoms)
    # A change of load moves the medians, and a change of code the fastest samples too.
    return min(
        _least_ratio_by_rank([run.seconds for run in tops], [run.seconds for run in bottoms]),
        _least_ratio_by_rank([run.best for run in tops], [run.best for run in bottoms]),
    )


def change(before: Sequence[Run], after: Sequence[Run], tolerance: float) -> Change:
    speed = median(run.seconds for run in before) / median(run.seconds for run in after)
    gain, loss = _least_ratio(before, after), _least_ratio(after, before)
    ratio, least = (speed, gain) if speed >= 1 else (1 / speed, loss)
    margin = max(tolerance, ratio / least - 1)
    if ratio > 1 + margin:
        return Change("faster" if speed > 1 else "slower", speed, margin)
    hidden = 1 / min(gain, loss) - 1  # the largest change that the runs leave possible
    decided = hidden < max(RESOLUTION, 2 * tolerance)
    return Change("within noise" if decided else UNDECIDED, speed, margin)
