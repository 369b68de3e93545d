"""One row from start to end: our run, the peer's, and the record that holds both."""

import os
import tempfile
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, field, replace
from pathlib import Path

import msgspec

from offlab.errors import OfflabError, WrongResultError, warn
from offlab.model.placement import place
from offlab.model.roofs import measured_roofs, roofs_for
from offlab.records import Passed, extended, passed
from offlab.records.record import CEILINGS, Ceiling, Compared, OddSize, Peer, Standard
from offlab.run.peers import agreement, libraries, likwid_bench, worker
from offlab.run.peers.ours import Arguments, Measure, Ours, measure_of, problem_of, run_arguments
from offlab.run.peers.problem import Problem
from offlab.run.peers.rows import REFERENCE, Library, Likwid, Row, Variant
from offlab.run.peers.timing import Outcome
from offlab.run.peers.worker import Worker

SAVING_AT_ONCE = 4
CORES_TO_COMPILE_ALONGSIDE = 4


def agreement_key(row: Row) -> Arguments:
    """Rows that differ only in their timed size share an agreement run."""
    return (*run_arguments(row), row.variant, row.agreement)


@dataclass
class Comparer:
    ours: Ours
    quick: bool  # the ratio alone: no agreement, odd size, standard variant or ceiling
    worker: Worker = field(default_factory=Worker)
    saved: dict[Arguments, Future[agreement.Saved]] = field(default_factory=dict)
    wrong: bool = False
    incomplete: bool = False

    @property
    def device(self) -> str:
        return "cuda" if self.ours.program.info.device.kind == "gpu" else "cpu"

    def prepare(self, rows: list[Row]) -> None:
        """Makes our agreement runs, side by side as they are not timed, while the peers load."""
        chosen = [row.peer for row in rows if isinstance(row.peer, Library)]
        loading = [self.worker.begin(worker.preload, chosen)]
        if any(library.module == "torch_compiled" for library in chosen):
            # This takes one core for many seconds, which the first row's long kernels can spare.
            starting = self.worker.begin(worker.start_compiler, self.device)
            if len(os.sched_getaffinity(0)) < CORES_TO_COMPILE_ALONGSIDE:
                loading.append(starting)
        with ThreadPoolExecutor(SAVING_AT_ONCE) as pool:
            for row in rows:
                for run in (self.baseline_run(row), row, self.standard_run(row), self.odd_run(row)):
                    if run:
                        self.ours.schedule(run)
                if row.agreement and not self.quick and agreement_key(row) not in self.saved:
                    arguments = (self.ours.program, row, row.agreement.size)
                    self.saved[agreement_key(row)] = pool.submit(agreement.our_results, *arguments)
        wait(loading)

    def baseline_run(self, row: Row) -> Row | None:
        if not isinstance(row.peer, Variant):
            return None
        threads = 1 if row.peer == REFERENCE else row.threads
        return replace(row, variant=row.peer.variant, threads=threads)

    def standard_run(self, row: Row) -> Row | None:
        if self.quick or row.part or not row.standard:
            return None
        repeats = row.standard_repeats or row.repeats
        return replace(row, variant=self.ours.best_standard(row), repeats=repeats)

    def odd_run(self, row: Row) -> Row | None:
        return replace(row, size=row.size - 1) if row.odd and not self.quick else None

    def compare(self, row: Row) -> Passed:
        if isinstance(row.peer, Library):
            libraries.require(row.peer)  # without the peer, our run would be wasted
        elif isinstance(row.peer, Likwid):
            likwid_bench.installed_kernels()
        ours = self.ours.measure(row)
        peer = self.peer_fields(row, ours)
        peer = msgspec.structs.replace(
            peer,
            standard=self.standard(row, peer),
            ceiling=self.ceiling(row, ours),
            odd=self.odd(row, ours),
        )
        return passed([extended(ours.record, peer=peer)])[0]

    def problem(self, row: Row, size: int) -> Problem:
        return problem_of(self.ours.program, row, size, self.device)

    def time_peer(self, row: Row, ours: Measure) -> Outcome:
        if isinstance(row.peer, Likwid):
            return Outcome.of_fastest(likwid_bench.time_kernels(row.peer, ours, self.ours.budget))
        if baseline := self.baseline_run(row):
            threads = (ours.record.device.threads or 1) if row.peer == REFERENCE else 1
            form = "as it is" if threads == 1 else f"its time over {threads} threads"
            return Outcome.of_fastest(
                {form: [s / threads for s in self.ours.run(baseline).samples]}
            )
        problem = self.problem(row, row.size)
        with tempfile.TemporaryDirectory(prefix="offlab-peers-") as folder:
            if row.matrix:
                agreement.save_run(self.ours.program, row, Path(folder), "--size", row.size)
                problem = replace(problem, saved=Path(folder))
            work = ours.amount, ours.total_seconds
            return self.worker.call(worker.time_library, row.peer, problem, *work)

    def peer_fields(self, row: Row, ours: Measure) -> Peer:
        best = self.time_peer(row, ours)
        seconds = best.forms[best.form]
        agrees, size = self.agrees(row, best.form)
        return Peer(
            row.name, best.peer or row.peer.name, best.form, best.forms, seconds, best.samples,
            ours=Compared(ours.seconds, ours.rate, ours.unit),
            agrees=agrees, agreed_at_size=size if agrees else None,
            ratio=None if agrees is False else seconds / ours.seconds, goal=row.goal,
            kind=row.peer.kind, advantage=row.advantage,
        )  # fmt: skip

    def agrees(self, row: Row, form: str) -> tuple[bool | None, int | None]:
        if isinstance(row.peer, Variant):
            return True, row.size  # both runs have passed the same check
        if not (row.agreement and agreement_key(row) in self.saved):
            return None, None
        try:
            saved = self.saved[agreement_key(row)].result()
            problem = replace(self.problem(row, row.agreement.size), given=saved.inputs)
            theirs = self.worker.call(worker.library_results, row.peer, problem, form)
            difference = agreement.difference(saved.results, theirs, row.agreement)
        except Exception as error:  # the times stand, marked as not compared
            self.report_failure(row, "the results could not be compared", error)
            return None, None
        if difference:
            warn(f"{row.name}: the results disagree: {difference}")
            self.wrong = True
        return not difference, row.agreement.size

    def optional_run(self, run: Row | None, what: str) -> Passed | None:
        """A run without which the row still has its ratio."""
        if not run:
            return None
        try:
            return self.ours.run(run)
        except OfflabError as error:
            self.report_failure(run, f"{what} is left out", error)
            return None

    def standard(self, row: Row, peer: Peer) -> Standard | None:
        if not (record := self.optional_run(self.standard_run(row), "the standard variant")):
            return None
        ratio = peer.ratio and peer.seconds and peer.seconds / record.seconds
        return Standard(record.variant, record.seconds, ratio)

    def odd(self, row: Row, ours: Measure) -> OddSize | None:
        if not (record := self.optional_run(self.odd_run(row), "the odd size")):
            return None
        return OddSize(record.size, measure_of(record, None).rate / ours.rate)

    def ceiling(self, row: Row, ours: Measure) -> Ceiling | None:
        if row.workload == CEILINGS or self.quick:
            return None
        try:
            roofs = roofs_for(ours.record, measured_roofs(self.ours.ceilings))
        except OfflabError as error:
            self.report_failure(row, "no ceilings", error)
            return None
        if roofs and row.part:
            if roof := roofs.ceilings.get(row.part) or roofs.ceilings.get("memory"):
                return Ceiling(roof.name, roof.value, roof.unit, ours.rate / roof.value)
        elif roofs and roofs.least_times(ours.record):
            placed = place(ours.record, roofs)
            roof = placed.ceiling
            return Ceiling(roof.name, roof.value, roof.unit, placed.share)
        return None

    def report_failure(self, row: Row, what: str, error: Exception) -> None:
        """Reports a failure, and remembers it for the exit status."""
        warn(f"{row.name}: {what}: {libraries.cause(error)}")
        self.wrong |= isinstance(error, WrongResultError)
        self.incomplete = True
