"""Measuring batches on this machine, with each record stored as it arrives."""

import ctypes
import os
import re
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import IO

from tqdm import tqdm

from offlab import records
from offlab.errors import MachineError
from offlab.program import child_environment, failure
from offlab.records import Passed, Record
from offlab.records.record import CEILINGS
from offlab.run.studies.points import Batch, Point, describe, labels, points_of
from offlab.run.studies.study_folder import StudyFolder
from offlab.run.studies.target import Target
from offlab.words import listed

MOST_PRINTED = 4000  # bytes, of what a workload prints in one call of offbench
ENDED_BY_RANK = re.compile(r"^offbench: rank (\d+ on|stopped) ", re.MULTILINE)
PR_SET_PDEATHSIG = 1
LIBC = ctypes.CDLL(None)


def _end_with_parent() -> None:
    """Or a killed offlab would leave offbench on the device, to disturb the next run.

    MPI's launcher passes this signal on to its ranks, which it could not do with a kill.
    """
    LIBC.prctl(PR_SET_PDEATHSIG, signal.SIGTERM)


def _tail(file: IO[bytes]) -> str:
    """A workload that prints in an endless loop may have printed gigabytes."""
    file.seek(max(0, file.seek(0, os.SEEK_END) - MOST_PRINTED))
    return file.read().decode(errors="replace")


def stream(command: list[str], show: Callable[[str], None]) -> Iterator[Record]:
    """The records of one call as they are printed; then an error, if it did not finish.

    offbench itself outlives a point that crashes or hangs, and keeps other text from its records.
    """
    with (
        tempfile.TemporaryFile() as errors,
        subprocess.Popen(
            [*command, "--json"],
            stdout=subprocess.PIPE,
            stderr=errors,
            env=child_environment(),
            preexec_fn=_end_with_parent,
        ) as process,
    ):
        try:
            last = None
            for line in process.stdout or ():
                # A wrapper may print lines of its own, and a kill may cut one off.
                if line.startswith(b"{") and line.endswith(b"}\n"):
                    yield (last := records.parse(line.decode(errors="replace")))
            status = process.wait()
        finally:
            process.terminate()
        said = _tail(errors)
        # Status 1 and 3, and offbench's own messages, may only repeat what the records say.
        finished = not status or (status in (1, 3) and last and not ENDED_BY_RANK.search(said))
        lines = said.splitlines()
        own = [line for line in lines if line.startswith("offbench: ")]
        if printed := [line for line in lines if line not in own]:
            show("\n".join(printed))
        if not finished:
            causes = [line for line in own if "stopped by the launcher" not in line] or own
            raise failure(status, "\n".join(causes[-1:]))


@dataclass
class Runner:
    target: Target
    study_folder: StudyFolder
    study: str
    measured: set[Point] = field(default_factory=set)
    lost: bool = False  # a point left no record
    _told: set[str] = field(default_factory=set)

    def run(self, batches: list[Batch]) -> list[Record]:
        # An output that cannot be written should show before the first long point.
        self.study_folder.path(".jsonl").open("ab").close()
        found, total = [], len(points_of(batches))
        with tqdm(total=total, desc=self.study, unit="point", leave=False, disable=None) as bar:
            for batch in batches:
                bar.set_postfix_str(f"{batch.workload} on the {batch.kind}")
                for record in self._measure(batch):
                    self._keep(record)
                    found.append(record)
                    bar.update(record.workload != CEILINGS)
                bar.update(batch.workload == CEILINGS)
        return found

    def _measure(self, batch: Batch) -> Iterator[Record]:
        answered: set[Point] = set()
        cause = "offbench ended early, with status 0; does the workload call _exit?"
        try:
            for record in self._records(batch):
                answered.add(Point.of_record(record))
                yield record
        except MachineError as error:
            cause = str(error)
        rest = [single for single in batch.one_by_one() if single.points()[0] not in answered]
        if rest and len(batch.points()) == 1:
            self.lost = True
            self._tell(f"offlab: no record of {describe(batch)}: {cause}")
            return
        # What ends offbench outright, as a kill does, must not take the rest of the batch along.
        for single in rest:
            yield from self._measure(single)

    def _records(self, batch: Batch) -> Iterator[Record]:
        arguments = batch.arguments() + labels(self.study, self.target.name)
        program = self.target.programs[batch.kind]
        launcher = program.launcher(batch.ranks) if batch.ranks else []
        found = stream([*launcher, str(program.path), *arguments], self._tell)
        if batch.workload != CEILINGS:
            return found
        # The ceilings are one point: all are kept or none, and the last record speaks for them.
        return iter(sorted(found, key=lambda record: record.status == "fail"))

    def _keep(self, record: Record) -> None:
        records.append(self.study_folder.path(".jsonl"), record)
        self.measured.add(Point.of_record(record))
        if not isinstance(record, Passed):
            what = f"{record.workload} {record.variant}, size {record.size}"
            how = "FAILED" if record.status == "fail" else "was skipped"
            self._tell(f"offlab: {what}, on the {record.device.kind}, {how}: {record.reason}")
        elif reasons := listed(record.telemetry.throttled):
            self._tell(f"offlab: warning: {record.workload} ran throttled: {reasons}")
        if isinstance(record, Passed) and record.check and record.check.warning:
            self._tell(f"offlab: warning: {record.workload}: {record.check.warning}")

    def _tell(self, text: str) -> None:
        """Once, though every call of offbench may give cause."""
        if text not in self._told:
            self._told.add(text)
            tqdm.write(text, file=sys.stderr)
