"""Measuring batches on this machine, with each record stored as it arrives."""

import ctypes
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from tqdm import tqdm

from offlab import records
from offlab.errors import MachineError
from offlab.program import Program, child_environment, failure
from offlab.records import Record
from offlab.records.record import CEILINGS
from offlab.studies.logbook import Logbook
from offlab.studies.points import Batch, Point, describe, labels, points_of
from offlab.studies.target import Target

PR_SET_PDEATHSIG = 1
LIBC = ctypes.CDLL(None)


def _end_with_parent() -> None:
    """Or a killed offlab would leave offbench on the device, to disturb the next run."""
    LIBC.prctl(PR_SET_PDEATHSIG, signal.SIGKILL)


def stream(program: Program, arguments: list[str]) -> Iterator[Record]:
    """The records of one call as they are printed; then an error, if it did not finish."""
    with (
        tempfile.TemporaryFile() as errors,
        subprocess.Popen(
            [program.path, *arguments, "--json"],
            stdout=subprocess.PIPE,
            stderr=errors,
            env=child_environment(),
            preexec_fn=_end_with_parent,
        ) as process,
    ):
        try:
            last = None
            for line in process.stdout or ():
                # A workload that is being debugged may print lines of its own.
                if line.startswith(b"{") and line.endswith(b"}\n"):
                    yield (last := records.parse(line.decode(errors="replace")))
            status = process.wait()
        finally:
            process.kill()
        # Status 1 and 3 may only repeat what a failed or skipped record says.
        if status and not (status in (1, 3) and last):
            errors.seek(0)
            raise failure(status, errors.read().decode(errors="replace"))


@dataclass
class Runner:
    target: Target
    logbook: Logbook
    study: str
    measured: dict[Point, Record] = field(default_factory=dict)

    def run(self, batches: list[Batch]) -> None:
        # An output that cannot be written should show before the first long point.
        self.logbook.path(".jsonl").open("ab").close()
        total = len(points_of(batches))
        with tqdm(total=total, desc=self.study, unit="point", leave=False, disable=None) as bar:
            for batch in batches:
                bar.set_postfix_str(f"{batch.workload} on the {batch.kind}")
                self._measure(batch, bar)

    def _measure(self, batch: Batch, bar: Any) -> None:
        try:
            for record in self._records(batch):
                self._keep(record, bar)
        except MachineError as error:
            if len(batch.points()) == 1:
                bar.write(f"offlab: no record of {describe(batch)}: {error}", file=sys.stderr)
                return
            # A point that crashes offbench must not take the rest of its batch along.
            for single in batch.one_by_one():
                if single.points()[0] not in self.measured:
                    self._measure(single, bar)

    def _records(self, batch: Batch) -> Iterator[Record]:
        arguments = batch.arguments() + labels(self.study, self.target.name)
        found = stream(self.target.programs[batch.kind], arguments)
        if batch.workload != CEILINGS:
            return found
        # The ceilings are one point: all are kept or none, and the last record speaks for them.
        return iter(sorted(found, key=lambda record: record.status == "fail"))

    def _keep(self, record: Record, bar: Any) -> None:
        records.append(self.logbook.path(".jsonl"), record)
        point = Point.of_record(record)
        bar.update(point not in self.measured)
        self.measured[point] = record
        if record.status == "fail":
            what = f"{record.workload} {record.variant}, size {record.size}"
            bar.write(f"offlab: wrong result from {what}: {record.reason}", file=sys.stderr)
