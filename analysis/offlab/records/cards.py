"""Which card made a record."""

from collections.abc import Iterable
from typing import NamedTuple

from offlab.records.record import Record
from offlab.words import printable


class Card(NamedTuple):
    """A CPU is known by its node alone."""

    node: str
    uuid: str

    def __str__(self) -> str:
        return printable(f"{self.node} {self.uuid}") or "an unnamed device"


UNNAMED = Card("", "")  # of a record that does not say


def card_of(record: Record) -> Card:
    return Card(record.host.name or "", record.device.uuid or "")


def names(cards: Iterable[Card]) -> str:
    """Every one, however many: a card that is left unnamed cannot be found."""
    return ", ".join(map(str, sorted(set(cards) - {UNNAMED})))
