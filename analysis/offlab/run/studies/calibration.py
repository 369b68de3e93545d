"""Searching for the size or step count at which a run takes a given time."""

import math
from collections.abc import Callable
from typing import NamedTuple

MOST_TRIALS = 30
MOST_TRIALS_NEAR = 4  # within a factor of 2 of the target, where each trial is costly
STRIDE = 8  # a trial is meant to take at most this many times as long as the one before
TRUSTED_SECONDS = 0.02  # shorter trials sit in cache, and say little about long ones


class Trial(NamedTuple):
    value: int
    seconds: float


class OutOfRangeError(Exception):
    """Even the largest value would take less than the target."""

    def __init__(self, largest: Trial) -> None:
        self.largest = largest


def search(
    time_of: Callable[[int], float],
    work_of: Callable[[int], float],
    values: range,
    target: float,
    tolerance: float,
) -> Trial:
    """The trial nearest to `target`. Time is taken to follow the work, near each trial."""
    trials: list[Trial] = []
    value = values[0]
    while True:
        trials.append(trial := Trial(value, time_of(value)))
        near = sum(0.5 < each.seconds / target < 2 for each in trials)
        close_enough = abs(trial.seconds / target - 1) <= tolerance
        if close_enough or near >= MOST_TRIALS_NEAR or len(trials) >= MOST_TRIALS:
            break
        rate = work_of(value) / trial.seconds
        largest = Trial(values[-1], work_of(values[-1]) / rate)
        trusted = trial.seconds >= TRUSTED_SECONDS or value == largest.value
        if trusted and largest.seconds < target * (1 - tolerance):
            raise OutOfRangeError(largest)
        aim = min(target, trial.seconds * STRIDE)
        value = _value_with(rate * aim, work_of, _between(trials, values, target))
        if any(value == each.value for each in trials):
            break
    return min(trials, key=lambda each: abs(math.log(each.seconds / target)))


def _between(trials: list[Trial], values: range, target: float) -> range:
    """The values that no trial has ruled out; or the last one tried, if there are none."""
    low = max((t.value + 1 for t in trials if t.seconds < target), default=values.start)
    high = min((t.value for t in trials if t.seconds > target), default=values.stop)
    return range(low, high) or range(trials[-1].value, trials[-1].value + 1)


def _value_with(work: float, work_of: Callable[[int], float], values: range) -> int:
    """The value with about that much work, by halving the range on a logarithmic scale."""
    low, high = values[0], values[-1]
    while high > low * 1.002 + 1:
        middle = max(low + 1, math.isqrt(low * high))
        low, high = (middle, high) if work_of(middle) < work else (low, middle)
    return min(low, high, key=lambda value: abs(work_of(value) - work))
