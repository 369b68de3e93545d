"""What `offlab accept` asked for, so that a node or a card that left no record can be named."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec

from offlab.errors import UsageError
from offlab.files import write_text
from offlab.records import Record
from offlab.records.listing import Info
from offlab.records.storage import read_file, record_files

FILE = "asked.roster"


class Roster(msgspec.Struct):
    nodes: list[str]  # as the scheduler names them
    cards: int  # that each is to have at least
    points: int  # that each card is to have


class Node(NamedTuple):
    asked_as: str
    name: str  # as its records have it, if it has answered
    cards: int
    points: int
    silence: str  # why a card may have no record


def write(folder: Path, roster: Roster) -> None:
    write_text(folder / FILE, json.dumps(msgspec.to_builtins(roster)) + "\n")


def _node(folder: Path, name: str, roster: Roster) -> Node:
    try:
        info = msgspec.json.decode((folder / f"{name}.info").read_bytes(), type=Info)
    except FileNotFoundError:
        return Node(name, name, roster.cards, roster.points, "its job has not started")
    except msgspec.MsgspecError:
        return Node(name, name, roster.cards, roster.points, "offbench did not start there")
    seen = info.device.count or 0
    if not info.usable:
        silence = f"no GPU is usable: {info.reason}"
    elif not (folder / f"{name}.done").exists():
        silence = "its job has not finished"
    else:
        silence = f"the driver sees {seen}" if seen < roster.cards else "the rest did not start"
    return Node(name, info.host.name or name, max(roster.cards, seen), roster.points, silence)


def _nodes_in(file: Path) -> Iterator[Node]:
    try:
        roster = msgspec.json.decode(file.read_bytes(), type=Roster)
    except msgspec.MsgspecError as error:
        raise UsageError(f"{file}: damaged ({error}); remove it, which loses no records") from None
    return (_node(file.parent, name, roster) for name in roster.nodes)


def newest_runs(paths: Sequence[Path]) -> tuple[list[Record], list[Node]]:
    """The records, and the nodes asked for. A node's newest acceptance run replaces its others."""
    rosters = [file.resolve() for path in paths if path.is_dir() for file in path.rglob(FILE)]
    rosters.sort(key=lambda file: (file.parent.parent, len(file.parent.name), file.parent.name))
    asked = [(file.parent, node) for file in rosters for node in _nodes_in(file)]
    newest = {(folder.parent, node.asked_as): folder for folder, node in asked}
    current = [(f, node) for f, node in asked if newest[f.parent, node.asked_as] == f]
    replaced = {(f, node.name) for f, node in asked} - {(f, node.name) for f, node in current}
    records: list[Record] = []
    for file in record_files(paths):
        folder = file.resolve().parent
        records += (r for r in read_file(file) if (folder, r.host.name) not in replaced)
    return records, list({node.name: node for _, node in current}.values())
