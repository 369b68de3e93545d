"""What follows from a record's counts. The model is used only once it is known to fit the code."""

from offlab.records import Passed, Record
from offlab.records.record import Counters, Region
from offlab.words import times, with_prefix

SAME_FLOPS = 1.1  # the factor within which the counted flops show that the model is of this code
SAME_TRAFFIC = 1.25
MOST_WASTE = 16  # a cache line and its prefetched neighbour for each 8-byte word
LEAST_JUDGED_BYTES = 1e7  # less is lost among the rest of the socket's traffic


def misfit(region: Region) -> str | None:
    if not (region.model and region.model.flops and region.flops):
        return None
    if 1 / SAME_FLOPS <= region.flops / region.model.flops <= SAME_FLOPS:
        return None
    return (
        f"{region.name} made {with_prefix(region.flops, 'flop')} where the model has "
        f"{with_prefix(region.model.flops, 'flop')}. The counts are of other code or another size, "
        "or are wrong, so nothing follows from the model."
    )


def shortfall(missing: float, cache: float | None) -> str:
    if not cache:
        return "either the cache served the rest or the counters miss some; the files do not tell."
    if missing <= cache:
        return "the rest came from the cache."
    return f"the {with_prefix(cache, 'B')} cache cannot hold the rest, so the counters miss some."


def traffic_note(region: Region, record: Record) -> str | None:
    if not (region.model and region.model.bytes and region.bytes):
        return None
    if not (region.flops or isinstance(record, Passed)):
        return f"{region.name}: without its flops, nothing shows that the model is of this code."
    if region.model.bytes < LEAST_JUDGED_BYTES:
        return f"{region.name} is too small to be told from the rest of the socket's traffic."
    ratio = region.bytes / region.model.bytes
    if ratio > MOST_WASTE:
        return (
            f"{region.name}: the traffic is {times(ratio)} the model's, more than this code can "
            "cause. The counters saw other work on the socket, or are wrong."
        )
    start = f"{region.name} moved {ratio:.2f} times the model's least traffic"
    if ratio > SAME_TRAFFIC:
        return (
            f"{start}: up to {times(ratio)} could be saved, unless the counters, which cover the "
            "whole socket, saw other work."
        )
    if ratio < 1 / SAME_TRAFFIC:
        return f"{start}: {shortfall(region.model.bytes - region.bytes, record.device.cache_bytes)}"
    return f"{start}, so the model holds."


def notes(record: Record, counters: Counters) -> list[str]:
    missing = dict.fromkeys(region.unavailable for region in counters.regions)
    found = [f"Unavailable: {reason}" for reason in missing if reason]
    found += dict.fromkeys(caveat for region in counters.regions for caveat in region.caveats)
    if counters.source == "modelled":
        return [*found, "The times are measured. The counts are modelled, not observed."]
    if isinstance(record, Passed) and record.phases.produce:
        return [
            *found,
            "The input was made in panels, and its reader's counts include making them.",
        ]
    verdicts = (misfit(region) or traffic_note(region, record) for region in counters.regions)
    return found + list(filter(None, verdicts))
