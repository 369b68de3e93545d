"""Places records under their device's roofs: the bound, the distance and the advice."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace

from offlab.errors import UsageError
from offlab.explain import advice
from offlab.explain.ceilings import Ceiling, Roofs, machines, roofs_for
from offlab.records import Record, passed

__all__ = [
    "Ceiling",
    "Placement",
    "Roofs",
    "function_placements",
    "in_panels",
    "least_times",
    "machines",
    "place",
    "placements",
    "representatives",
    "roofs_for",
    "timed_runs",
]

LAUNCH_SHARE = 0.25  # of a run's time, from which launches count as its bound
WORTH_SWITCHING = 1.2


@dataclass(frozen=True)
class Placement:
    record: Record
    ceiling: Ceiling  # the roof over the point: memory, or an arithmetic peak
    share: float  # of that roof
    bound: str  # memory, arithmetic, cache, launch, link, parallelism, team memory or unknown
    reason: str | None  # why the share is over 1
    advice: str

    @property
    def label(self) -> str:
        return label_of(self.record)

    @property
    def intensity(self) -> float:
        """In flop/byte; infinite for a run that declares no traffic."""
        moved = self.record["bytes"]
        return float(self.record["flops"] / moved) if moved else float("inf")

    @property
    def flop_rate(self) -> float:
        return float(self.record["flops"] / self.record["seconds"])

    @property
    def unexplained(self) -> bool:
        return self.share > 1 and self.reason is None


def label_of(record: Record) -> str:
    if "function" in record:
        return f"{record['function']} {record['variant']}"
    words = (record["workload"], record["params"].get("type"), record["variant"])
    return " ".join(str(word) for word in words if word)


def least_times(record: Record, roofs: Roofs) -> dict[Ceiling, float]:
    """The time that the record's bytes and flops would each take at their ceiling."""
    work = (
        (roofs.ceilings.get("memory"), "bytes"),
        (roofs.arithmetic(record), "flops"),
    )
    return {roof: record[key] / roof.value for roof, key in work if roof and record.get(key)}


def least_launches(record: Record, latency: float) -> int:
    """A launch for each function, or for each pass that reads and writes the working set."""
    passes = int(record["bytes"] / (2 * (record.get("working_set_bytes") or float("inf"))))
    launches = max(1, passes, len(record.get("functions") or ()))
    # A run that is quicker than those launches did not make them one after another.
    return launches if launches * latency <= 1.25 * record["seconds"] else 1


def bound_beside_the_roof(
    record: Record, roofs: Roofs, roof: Ceiling, share: float
) -> tuple[str, str] | None:
    """A limit that the roofline does not draw, with its advice."""
    seconds, phases = record["seconds"], record.get("phases") or {}
    transfers = (phases.get("upload") or 0) + (phases.get("download") or 0)
    if record["data"] == "copy" and transfers > seconds:
        return "link", advice.link(transfers, seconds)
    if (launch := roofs.ceilings.get("launch")) and record["variant"] != "reference":
        launches = least_launches(record, launch.value)
        if launches * launch.value > max(share, LAUNCH_SHARE) * seconds:
            return "launch", advice.launch(seconds, launches, launch.value, share * seconds)
    if share >= advice.NEAR_THE_ROOF:
        return None
    facts = record.get("facts") or {}
    if degrees := [value for name, value in facts.items() if name.endswith("conflict_degree")]:
        return "team memory", advice.team_memory(record, max(degrees), roof, share)
    teams = (record.get("team") or {}).get("teams")
    if roofs.kind == "gpu" and teams and teams < (roofs.units or 0):
        return "parallelism", advice.parallelism(teams, roofs.units or 0, roof, share)
    if record["flops"] and not roofs.arithmetic(record):
        return "unknown", advice.unknown(roof, share, str(record.get("precision")))
    if record["bytes"] and "memory" not in roofs.ceilings:
        return "unknown", advice.unknown(roof, share, "memory")
    return None


def place(record: Record, roofs: Roofs) -> Placement:
    """Raises UsageError for a record that did not pass, or that no measured roof covers."""
    if record["status"] != "pass" or not record.get("seconds"):
        raise UsageError(f"{label_of(record)} has no verified time")
    floors = least_times(record, roofs)
    if not floors:
        raise UsageError(f"{roofs.title} has no measured roof for {label_of(record)}")
    roof = max(floors, key=floors.__getitem__)
    share = floors[roof] / record["seconds"]
    bound = "memory" if roof.name == "memory" else "arithmetic"
    if bound == "memory" and record.get("fits_in_cache"):
        bound = "cache"
    if share > 1:
        reason = advice.why_above(record, roof, share)
        return Placement(record, roof, share, bound, reason, advice.above(roof, share, reason))
    advise = advice.memory if roof.name == "memory" else advice.arithmetic
    other = bound_beside_the_roof(record, roofs, roof, share)
    bound, text = other or (bound, advise(record, roof, share))
    return Placement(record, roof, share, bound, None, text)


def timed_runs(records: Iterable[Record]) -> list[Record]:
    """Verified runs of workloads, without those that a profiler slowed."""
    return [
        record
        for record in passed(records)
        if record["workload"] != "ceilings"
        and record.get("seconds")
        and not ("profile" in record or "counters" in record)
    ]


def in_panels(record: Record) -> bool:
    """Whether the run made its input a piece at a time, between its kernels."""
    return bool((record.get("phases") or {}).get("produce"))


def speed(record: Record) -> float:
    return float((record.get("items") or 1) / record["seconds"])


def representatives(records: Iterable[Record]) -> list[Record]:
    """For each workload, type and variant: the largest resident run, at its best block."""

    def merit(record: Record) -> tuple[float, ...]:
        params = record["params"]
        return (
            record["data"] == "resident",
            not in_panels(record),
            params["size"],
            params.get("steps", 1),
            speed(record),
        )

    runs = defaultdict(list)
    for record in timed_runs(records):
        runs[label_of(record)].append(record)
    return [max(runs[label], key=merit) for label in sorted(runs)]


def with_faster_variant(point: Placement, points: list[Placement]) -> Placement:
    def family(record: Record) -> tuple[object, ...]:
        return record["workload"], record["params"].get("type")

    siblings = [other.record for other in points if family(other.record) == family(point.record)]
    fastest = max(siblings, key=speed)
    gain = speed(fastest) / speed(point.record)
    if gain < WORTH_SWITCHING:
        return point
    size = fastest["params"]["size"]
    where = "" if size == point.record["params"]["size"] else f" (at size {size:,})"
    more = f" {fastest['variant']} runs at {advice.times(gain)} this rate{where}."
    return replace(point, advice=point.advice + more)


def placements(records: Iterable[Record], roofs: Roofs) -> list[Placement]:
    """One point for each variant that ran on this device and has a roof there."""
    chosen = representatives(record for record in records if roofs.ran(record))
    points = [place(record, roofs) for record in chosen if least_times(record, roofs)]
    return [with_faster_variant(point, points) for point in points]


def function_record(record: Record, function: Record) -> Record:
    """One function of a task graph, as if it had been a run of one step."""
    working_set = min(record.get("working_set_bytes") or function["bytes"], function["bytes"])
    return {
        **record,
        **{key: function[key] for key in ("flops", "bytes", "seconds")},
        **dict.fromkeys(("functions", "samples", "spread", "team", "phases", "items")),
        "function": function["name"],
        "working_set_bytes": working_set,
        "fits_in_cache": working_set <= (record["device"].get("cache_bytes") or 0),
    }


def function_placements(records: Iterable[Record], roofs: Roofs) -> list[Placement]:
    """One point for each function of each variant of a task graph."""
    chosen = representatives(r for r in records if r.get("functions") and roofs.ran(r))
    parts = [function_record(record, each) for record in chosen for each in record["functions"]]
    timed = (part for part in parts if part["seconds"] and least_times(part, roofs))
    return [place(part, roofs) for part in sorted(timed, key=label_of)]
