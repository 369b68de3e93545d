"""One machine's part of a study's folder: what was asked for, and what the records show."""

import fcntl
import hashlib
import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import IO, Any

from offlab.errors import UsageError
from offlab.files import write_text
from offlab.records import Record, builds
from offlab.records.cards import card_of
from offlab.records.selection import group
from offlab.records.storage import read_file, record_files
from offlab.run.studies.points import Batch, Point


def file_name(text: str) -> str:
    """Safe in any shell, scheduler or file system, and different for different texts."""
    if re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,59}", text):
        return text
    words = re.findall(r"[a-z0-9]+", re.sub(r"\((r|tm)\)", "", text.lower()))
    digest = hashlib.sha256(text.encode(errors="replace")).hexdigest()[:6]
    return "-".join([*words, digest])[-80:].lstrip("-")


def save_batches(path: Path, batches: Iterable[Batch], **facts: Any) -> None:
    write_text(path, json.dumps({**facts, "batches": [asdict(batch) for batch in batches]}) + "\n")


def load_batches(path: Path, *facts: str) -> tuple[list[Batch], list[Any]]:
    try:
        saved = json.loads(path.read_text())
        return [Batch(**batch) for batch in saved["batches"]], [saved[fact] for fact in facts]
    except (ValueError, KeyError, TypeError):
        raise UsageError(f"{path}: damaged; remove it, which loses no records") from None


@dataclass(frozen=True)
class StudyFolder:
    root: Path
    machine: str

    def path(self, suffix: str = "") -> Path:
        return self.root / f"{file_name(self.machine)}{suffix}"

    def save_plan(self, batches: list[Batch]) -> None:
        save_batches(self.path(".plan"), batches, machine=self.machine)

    def records(self) -> list[Record]:
        """This machine's, the oldest first, whichever files they have been moved to."""
        paths = record_files([self.root]) if self.root.is_dir() else []
        files = [list(read_file(path)) for path in paths]
        files.sort(key=lambda file: file[-1].date if file else "")
        return [record for file in files for record in file if record.machine == self.machine]

    def latest(self, batches: Iterable[Batch]) -> dict[Point, Record]:
        """The last record of each point, if the program of these batches made it."""
        return {point: found[-1] for point, found in histories(self.records(), batches).items()}

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keeps a second offlab from measuring or submitting the same points."""
        self.root.mkdir(parents=True, exist_ok=True)
        with self.path(".lock").open("a") as file:
            if not _try_lock(file, fcntl.LOCK_EX):
                raise UsageError(f"{self.root}: another offlab is at work on this study")
            yield

    def is_locked(self) -> bool:
        if not self.path(".lock").exists():
            return False
        with self.path(".lock").open() as file:
            return not _try_lock(file, fcntl.LOCK_SH)


def _try_lock(file: IO[str], mode: int) -> bool:
    try:
        fcntl.flock(file, mode | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    except OSError:
        pass  # some cluster file systems have no locks
    return True


def histories(records: list[Record], batches: Iterable[Batch]) -> dict[Point, list[Record]]:
    """Each point's records from the program of these batches.

    After an edit is undone, the records from before it do not count either: a report would take
    those of the edit for the current ones.
    """
    digests = {(batch.kind, batch.workload, batch.from_file): batch.digest for batch in batches}

    def is_ours(record: Record) -> bool:
        program = record.device.kind, record.workload, record.variant if record.from_file else None
        return digests.get(program) in (None, record.build.digest)

    return group(filter(is_ours, builds.of_records(records).current), Point.of_record)


def runs_in(history: list[Record]) -> int:
    """As `offlab compare` counts them. A run of the ceilings has a record for each."""
    alike = (r for r in history if r.status == "pass" and card_of(r) == card_of(history[-1]))
    runs = Counter((record.variant, record.device) for record in alike)
    return runs[history[-1].variant, history[-1].device]


def done_points(latest: dict[Point, Record], retry_skipped: bool) -> set[Point]:
    """The points not to measure again. A failed one is not among them: it measured nothing."""
    kept = ("pass",) if retry_skipped else ("pass", "skipped")
    return {point for point, record in latest.items() if record.status in kept}


def count_statuses(points: Iterable[Point], latest: dict[Point, Record]) -> Counter[str]:
    return Counter(latest[point].status if point in latest else "missing" for point in points)
