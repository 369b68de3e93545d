"""A report's sections in a terminal."""

import textwrap
from collections.abc import Iterable
from pathlib import Path

from offlab.commands import _terminal
from offlab.figures import style
from offlab.report.document import QUANTITY, Block, Bullets, Heading, Paragraph, Picture, Table
from offlab.words import printable


def wrapped(paragraph: Paragraph) -> str:
    text = printable(f"{paragraph.lead} {paragraph.text}")
    indent = "  " if paragraph.lead else ""
    return textwrap.fill(text, 100, subsequent_indent=indent, break_on_hyphens=False)


def show(blocks: Iterable[Block], out: Path) -> None:
    """Prints the text, and saves each picture in `out` under its name."""
    for block in blocks:
        match block:
            case Heading(_, text):
                print(f"== {printable(text)}\n")
            case Paragraph():
                print(wrapped(block), end="\n\n")
            case Bullets(items):
                print(*map(wrapped, items), "", sep="\n")
            case Table(header, rows):
                numeric = (all(map(QUANTITY.fullmatch, cells)) for cells in zip(*rows, strict=True))
                align = "".join("r" if each else "l" for each in numeric)
                cells = ([printable(cell) for cell in row] for row in rows)
                print(_terminal.table(cells, list(map(printable, header)), align), end="\n\n")
            case Picture(name, _, figure):
                _terminal.wrote(style.save(figure, out / name))
