"""When two times differ by more than their noise."""

import math

from offlab.records import Record

TOLERANCE = 0.03  # runs drift apart by more than the samples of one run show
FEWEST_SAMPLES = 3
UNKNOWN_NOISE = 0.10  # assumed for a point with too few samples to show its own


def uncertainty(record: Record) -> float:
    """Half of the median's 95% interval (a box plot's notch), as a share of the median."""
    count, spread = len(record.get("samples") or ()), record.get("spread")
    if count < FEWEST_SAMPLES or spread is None:
        return UNKNOWN_NOISE
    return float(1.58 * spread / math.sqrt(count))


def combine(first: float, second: float, tolerance: float = TOLERANCE) -> float:
    """The least ratio of two times, less one, that counts as a difference."""
    return max(tolerance, math.hypot(first, second))


def margin(first: Record, second: Record) -> float:
    return combine(uncertainty(first), uncertainty(second))


def whole_seconds(record: Record) -> float:
    """With allocation and transfers, but without the making of input in panels."""
    produce = (record.get("phases") or {}).get("produce") or 0
    return float(max(record["seconds"], (record.get("total_seconds") or 0) - produce))


def judged_seconds(record: Record) -> float:
    """Copy-every-step is judged with its transfers, and resident data without."""
    return whole_seconds(record) if record["data"] == "copy" else float(record["seconds"])
