"""One row from start to end: our run, the peer's, and the record that holds both."""

from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field, replace
from statistics import median

import msgspec

from offlab.errors import MachineError, OfflabError, WrongResultError, warn
from offlab.model.roofs import measured_roofs, roofs_for
from offlab.peers import agreement, libraries, likwid_bench
from offlab.peers.ours import Measure, Ours, measure_of, problem_of, verified
from offlab.peers.problem import Problem
from offlab.peers.rows import SMALL_SIZE, Library, Likwid, Reference, Row
from offlab.records import Passed, extended, passed
from offlab.records.record import CEILINGS, Ceiling, Compared, OddSize, Peer, Standard

SAVING_AT_ONCE = 4


def shrunk(row: Row) -> Row:
    check = row.agreement and replace(row.agreement, size=SMALL_SIZE)
    return replace(row, size=SMALL_SIZE, steps=min(row.steps, 5), agreement=check)


@dataclass
class Comparer:
    ours: Ours
    quick: bool  # the ratio alone: no agreement, odd size or standard variant
    saved: dict[Row, Future[agreement.Saved]] = field(default_factory=dict)
    wrong: bool = False
    incomplete: bool = False

    def prepare(self, rows: list[Row]) -> None:
        """Makes our agreement runs, side by side as they are not timed, while peers load."""
        with ThreadPoolExecutor(SAVING_AT_ONCE) as pool:
            for row in rows:
                if row.agreement and not self.quick:
                    arguments = (self.ours.program, row, row.agreement.size)
                    self.saved[row] = pool.submit(agreement.our_results, *arguments)
            for library in (row.peer for row in rows if isinstance(row.peer, Library)):
                with suppress(Exception):  # its row reports it
                    libraries.load(library)

    def compare(self, row: Row) -> Passed:
        if isinstance(row.peer, Library):
            libraries.load(row.peer)  # without the peer, our run would be wasted
        elif isinstance(row.peer, Likwid):
            likwid_bench.installed_kernels()
        standard = self.standard_variants(row)
        if standard:
            together = [row.size - 1] if row.odd and standard == [row.variant] else []
            variants = list(dict.fromkeys([row.variant, *standard]))
            self.ours.runs(row, [*together, row.size], variants)
        ours = self.ours.measure(row)
        try:
            peer = self.peer_fields(row, ours)
        finally:
            libraries.release_memory()
        best, roof = self.best_standard(row, standard, peer), self.ceiling(row, ours)
        peer = msgspec.structs.replace(peer, standard=best, ceiling=roof, odd=self.odd(row, ours))
        return passed([extended(ours.record, peer=peer)])[0]

    def problem(self, row: Row, size: int) -> Problem:
        on_gpu = self.ours.program.info.device.kind == "gpu"
        return problem_of(self.ours.program, row, size, "cuda" if on_gpu else "cpu")

    def time_peer(self, row: Row, ours: Measure) -> dict[str, list[float]]:
        if isinstance(row.peer, Library):
            forms = libraries.load(row.peer)(self.problem(row, row.size))
            return libraries.time_forms(forms, ours.amount, self.ours.budget)
        if isinstance(row.peer, Likwid):
            return likwid_bench.time_kernels(row.peer, ours, self.ours.budget)
        reference = verified(self.ours.run(replace(row, threads=1), row.size, "reference"))
        threads = ours.record.device.threads or 1
        form = "as it is" if threads == 1 else f"its time over {threads} threads"
        return {form: [seconds / threads for seconds in reference.samples]}

    def peer_fields(self, row: Row, ours: Measure) -> Peer:
        samples = self.time_peer(row, ours)
        if not samples:
            raise MachineError(f"no form of {row.peer.name} ran")
        forms = {name: median(times) for name, times in samples.items()}
        best = min(forms, key=forms.__getitem__)
        agrees, size = self.agrees(row, best)
        return Peer(
            row.name, row.peer.name, best, forms, forms[best], samples[best],
            ours=Compared(ours.seconds, ours.rate, ours.unit),
            agrees=agrees, agreed_at_size=size if agrees else None,
            ratio=None if agrees is False else forms[best] / ours.seconds, goal=row.goal,
        )  # fmt: skip

    def agrees(self, row: Row, form: str) -> tuple[bool | None, int | None]:
        if isinstance(row.peer, Reference):
            return True, row.size  # that is the check which our run has passed
        if not (row in self.saved and row.agreement and isinstance(row.peer, Library)):
            return None, None
        try:
            saved = self.saved.pop(row).result()
            problem = replace(self.problem(row, row.agreement.size), given=saved.inputs)
            theirs = libraries.results_of(libraries.load(row.peer)(problem)[form]())
            difference = agreement.difference(saved.results, theirs, row.agreement)
        except Exception as error:  # the times stand, marked as not compared
            self.complain(row, "the results could not be compared", error)
            return None, None
        if difference:
            warn(f"{row.name}: the results disagree: {difference}")
            self.wrong = True
        return not difference, row.agreement.size

    def standard_variants(self, row: Row) -> list[str]:
        wanted = not (self.quick or row.part)
        return self.ours.standard_variants(row) if wanted else []

    def best_standard(self, row: Row, variants: list[str], peer: Peer) -> Standard | None:
        times = {}
        for variant in variants:
            try:
                times[variant] = verified(self.ours.run(row, row.size, variant)).seconds
            except OfflabError as error:
                self.complain(row, "a standard variant is left out", error)
        if not times:
            return None
        best = min(times, key=times.__getitem__)
        return Standard(
            best, times[best], peer.ratio and peer.seconds and peer.seconds / times[best]
        )

    def ceiling(self, row: Row, ours: Measure) -> Ceiling | None:
        if row.workload == CEILINGS:
            return None
        try:
            measured = roofs_for(ours.record, measured_roofs(self.ours.ceilings))
        except OfflabError as error:
            self.complain(row, "no ceilings", error)
            return None
        if not measured:
            return None
        if row.part:
            roof = measured.ceilings.get(row.part) or measured.ceilings.get("memory")
            shares = {roof: ours.rate / roof.value} if roof else {}
        else:
            least = measured.least_times(ours.record)
            shares = {roof: seconds / ours.seconds for roof, seconds in least.items()}
        if not shares:
            return None
        roof = max(shares, key=shares.__getitem__)
        return Ceiling(roof.name, roof.value, roof.unit, shares[roof])

    def odd(self, row: Row, ours: Measure) -> OddSize | None:
        if self.quick or not row.odd:
            return None
        try:
            record = verified(self.ours.run(row, row.size - 1, row.variant))
        except OfflabError as error:
            self.complain(row, "the odd size is left out", error)
            return None
        return OddSize(row.size - 1, measure_of(record, None).rate / ours.rate)

    def complain(self, row: Row, what: str, error: Exception) -> None:
        """Reports a failure, and remembers it for the exit status."""
        ours = isinstance(error, OfflabError)
        warn(f"{row.name}: {what}: {error if ours else libraries.cause(error)}")
        self.wrong |= isinstance(error, WrongResultError)
        self.incomplete = True
