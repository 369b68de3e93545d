"""Users' variants in order of speed, beside the built-in ones."""

from collections import Counter
from collections.abc import Hashable, Iterator
from dataclasses import dataclass

from offlab.figures.sweeps import size_figure
from offlab.records import Record, noise
from offlab.records.machines import machine_of, plain_name
from offlab.records.points import Point, own_options, to_point
from offlab.records.record import Run
from offlab.records.selection import group
from offlab.report.document import Block, Heading, Paragraph, Picture, Table
from offlab.report.ladders import YARDSTICKS
from offlab.report.results import Results, quote_as_offbench_does
from offlab.words import NOTHING, counted, duration, quantity, size_text, times, value_text

MOST_LINES = 5
LEGEND = (
    "A file's rank is one more than the number of files that are clearly faster, so files that "
    "the noise cannot tell apart share a rank, marked =. Each file has its best block. One that "
    "fails at any size has no rank."
)


@dataclass
class Entry:
    """One variant's runs at the ranked size, with its best block."""

    points: list[Point]

    @property
    def runs(self) -> list[Run]:
        return [point.record for point in self.points if isinstance(point.record, Run)]

    @property
    def seconds(self) -> float:
        return noise.median_seconds(self.runs)

    def beats(self, other: "Entry") -> bool:
        return noise.change(other.runs, self.runs).verdict == noise.Verdict.FASTER


def _contest(record: Record) -> Hashable:
    """Records with the same one solve the same problem on the same device, at any size."""
    device = record.device.kind, record.device.name, record.device.threads
    return record.workload, own_options(record), record.steps, record.loaded, record.data, *device


def _entries(points: list[Point]) -> dict[str, Entry]:
    """The fastest first."""
    best = {
        name: min(map(Entry, group(runs, lambda p: p.block).values()), key=lambda e: e.seconds)
        for name, runs in group(points, lambda point: point.variant).items()
    }
    return dict(sorted(best.items(), key=lambda pair: pair[1].seconds))


def ranks(files: dict[str, Entry]) -> dict[str, str]:
    places = {
        name: 1 + sum(other.beats(own) for other in files.values()) for name, own in files.items()
    }
    shared = Counter(places.values())
    return {
        name: f"={place}" if shared[place] > 1 else str(place) for name, place in places.items()
    }


def _table(records: list[Record], entries: dict[str, Entry], files: set[str]) -> Table:
    places = ranks({name: entry for name, entry in entries.items() if name in files})
    yardsticks = [name for name in YARDSTICKS if name in entries]
    rows = []
    for name, entry in entries.items():
        first = entry.points[0]
        rate = quantity(first.work / entry.seconds, first.unit) + first.mark
        ratios = [times(entries[each].seconds / entry.seconds) for each in yardsticks]
        rows.append(
            [places.get(name, "built in"), name, duration(entry.seconds), rate, *ratios, NOTHING]
        )
    unranked = group((r for r in records if r.variant not in entries), lambda r: r.variant)
    for name, own in sorted(unranked.items()):
        worst = min(
            own, key=lambda record: (record.status != "fail", not record.hung, not record.reason)
        )
        why = (
            f"at size {size_text(worst.size)}: {worst.reason}"
            if worst.reason
            else "not run at this size"
        )
        state = "failed" if worst.status == "fail" else "hung" if worst.hung else "no time"
        rows.append([state, name, *[NOTHING] * (2 + len(yardsticks)), why])
    header = [
        "rank",
        "variant",
        "time",
        "rate",
        *(f"speed ÷ {each}'s" for each in yardsticks),
        "why",
    ]
    if not unranked:
        header, rows = header[:-1], [row[:-1] for row in rows]
    return Table(header, rows, len(rows))


def _title(record: Record, size: int) -> str:
    options = [f"{name} {value_text(value)}" for name, value in own_options(record)]
    how = [
        counted(record.steps, "step"),
        *(["copied in every step"] if record.data == "copy" else []),
    ]
    where = f"on the {plain_name(record.device.name)}"
    return ", ".join([record.workload, f"size {size_text(size)}", *options, *how, where])


def _ranking(records: list[Record], built_in: list[Record]) -> Iterator[Block]:
    files = {record.variant for record in records}
    broken = {record.variant for record in records if record.status == "fail" or record.hung}
    sound = [r for r in [*records, *built_in] if isinstance(r, Run) and r.variant not in broken]
    points = [to_point(record, machine_of(record)) for record in sound]
    quote_as_offbench_does(points)
    sizes = Counter(size for size, name in {(p.size, p.variant) for p in points} if name in files)
    size = max(sizes, key=lambda each: (sizes[each], each), default=records[-1].size)
    yield Heading(3, _title(records[0], size))
    yield _table(records, _entries([point for point in points if point.size == size]), files)
    workload = records[0].workload
    if len({p.variant for p in points}) <= MOST_LINES and (figure := size_figure(workload, points)):
        yield Picture(
            f"{workload}-ranking", f"The time and rate of {workload} against size.", figure
        )


def ranking_section(results: Results) -> Iterator[Block]:
    if results.from_files:
        yield from (Heading(2, "Your variants"), Paragraph(LEGEND))
    built_in = group((r for r in results.records if r.variant in YARDSTICKS), _contest)
    for contest, records in group(results.from_files, _contest).items():
        yield from _ranking(records, built_in.get(contest, []))
