"""Which records are current, and which were made before a rebuild."""

from collections.abc import Hashable, Iterable
from typing import NamedTuple

from offlab.records.cards import UNNAMED, Card, card_of, names
from offlab.records.machines import machine_of
from offlab.records.record import PeerRun, Record
from offlab.words import counted


class Origin(NamedTuple):
    series: Hashable  # the records that a later build's take the place of
    anywhere: bool  # a site's scheduler may give the later ones another card
    card: Card
    digest: str | None
    failed: bool


def origin_of(record: Record) -> Origin:
    """A series is a study on one machine or site; outside a study, a variant on one card.

    A profiler has a build of its own, as has a user's file, and each row of the peers is
    measured by itself.
    """
    row = record.peer.row if isinstance(record, PeerRun) else None
    purpose = bool(record.profile), bool(record.counters), bool(record.kernels), row, record.library
    subject = record.study or (record.workload, record.variant)
    series = subject, record.machine, machine_of(record), record.device.kind, purpose
    failed = record.status == "fail"
    return Origin(series, bool(record.machine), card_of(record), record.build.digest, failed)


class ByBuild(NamedTuple):
    current: list[Record]
    note: str  # on the others; empty if there are none


def of_records(records: Iterable[Record]) -> ByBuild:
    """The newest record of a series names its current build, unless it has no digest."""
    shared: dict[Origin, Origin] = {}
    found = []
    newest: dict[Hashable, Record] = {}
    for record in records:
        origin = origin_of(record)
        found.append((record, shared.setdefault(origin, origin)))
        for scope in (origin.series, origin.card), (origin.series, UNNAMED):
            if scope not in newest or record.date >= newest[scope].date:
                newest[scope] = record
    old = {
        each
        for each in shared
        if newest[each.series, UNNAMED if each.anywhere else each.card].build.digest
        not in (None, each.digest)
    }
    current = [record for record, origin in found if origin not in old]
    return ByBuild(current, _note(len(found) - len(current), old, set(shared) - old) if old else "")


def _note(count: int, old: set[Origin], new: set[Origin]) -> str:
    text = f"Left out: {counted(count, 'record')} from before a rebuild of offbench."
    gone = {each.card for each in old} - {each.card for each in new}
    if listing := names(gone):
        text += f" Not measured since: {listing}."
    if listing := names(each.card for each in old if each.failed and each.card in gone):
        text += f" Of those, a run had failed on {listing}."
    return text
