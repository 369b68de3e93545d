"""A page as blocks of plain text, and those blocks as Markdown."""

import html
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import quote
from xml.etree.ElementTree import Element, tostring

from offlab.words import printable

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_ROWS = 60
# An underscore between two letters or digits, as in function_c, means nothing to Markdown.
MARKUP = re.compile(r"[\\`*\[\]<>|&~$#]|(?<![^\W_])_|_(?![^\W_])")
LIST_MARK = re.compile(r"^(\d+(?=[.)])|(?=[-+=]))")
QUANTITY = re.compile(r"[<>]?[\d.,]+(×10\S+)?( ?[^\s,]+)?|–|none")
CODE = re.compile(r"(?<!\S)`([^`\s][^`]*)`(?!`)")


@dataclass(frozen=True)
class Heading:
    level: int
    text: str


@dataclass(frozen=True)
class Paragraph:
    text: str
    lead: str = ""  # in bold, before the text
    has_code: bool = False  # between backticks


@dataclass(frozen=True)
class Bullets:
    items: Sequence[Paragraph]


class Link(str):
    """A table's cell that leads to a file."""

    __slots__ = ("target",)
    target: Path

    @classmethod
    def to(cls, target: Path | None, text: str) -> str:
        if not target:
            return text
        made = cls(text)
        made.target = target
        return made


@dataclass(frozen=True)
class Table:
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    most_rows: int = MOST_ROWS


@dataclass(frozen=True)
class Picture:
    name: str  # of its files, once made safe
    caption: str
    figure: "Figure"


@dataclass(frozen=True)
class Image:
    """A picture that has been saved."""

    path: str
    caption: str
    pdf: str | None  # the path of its PDF, where that is to be linked


@dataclass(frozen=True)
class Contents:
    """Links to the second-level headings."""


@dataclass(frozen=True)
class Fold:
    """What follows is hidden behind this summary, up to a Fold that has none."""

    summary: str = ""


@dataclass(frozen=True)
class Html:
    """What Markdown cannot say. It is a tree, so that the text in it is always escaped."""

    tree: Element  # of a tag that makes a block, such as div, p or table


Page = Heading | Paragraph | Bullets | Table | Image | Contents | Fold | Html
Block = Page | Picture


def element(tag: str, *content: Element | str, css: str = "", **attributes: str) -> Element:
    made = Element(tag, {"class": css} if css else {}, **attributes)
    for part in content:
        if not isinstance(part, str):
            made.append(part)
        elif len(made):
            made[-1].tail = (made[-1].tail or "") + part
        else:
            made.text = (made.text or "") + part
    return made


def folded(summary: str, blocks: Iterable[Block]) -> Iterator[Block]:
    rest = iter(blocks)
    if first := next(rest, None):
        yield from (Fold(summary), first)
        yield from rest
        yield Fold()


def _literal(text: str) -> str:
    return MARKUP.sub(r"\\\g<0>", text)


def escape(text: str) -> str:
    """Markdown that renders as exactly this text, on one line."""
    return _literal(printable(text))


def anchors(headings: Iterable[str]) -> list[str]:
    """As GitHub makes them, so that one link serves the Markdown and the HTML."""
    seen: Counter[str] = Counter()
    made = []
    for text in headings:
        anchor = re.sub(r"[^\w\- ]", "", printable(text).lower()).replace(" ", "-")
        made.append(f"{anchor}-{seen[anchor]}" if seen[anchor] else anchor)
        seen[anchor] += 1
    return made


def _cell(text: str, folder: Path) -> str:
    if not isinstance(text, Link):
        return escape(text)
    return f"[{escape(text)}]({quote(os.fsencode(os.path.relpath(text.target, folder.resolve())))})"


def table_markdown(table: Table, folder: Path = Path()) -> str:
    rows = table.rows[: table.most_rows]
    rules = [
        "--:" if all(QUANTITY.fullmatch(row[column]) for row in rows) else "---"
        for column in range(len(table.header))
    ]
    lines = [
        map(escape, table.header),
        rules,
        *([_cell(cell, folder) for cell in row] for row in rows),
    ]
    text = "\n".join(f"| {' | '.join(cells)} |" for cells in lines)
    if left := len(table.rows) - len(rows):
        text += f"\n\n{left:,} more rows are left out; `offlab export` gives every record."
    return text


def _with_code(text: str) -> str:
    parts = CODE.split(printable(text))
    return "".join(f"`{part}`" if at % 2 else _literal(part) for at, part in enumerate(parts))


def _paragraph(paragraph: Paragraph) -> str:
    text = (_with_code if paragraph.has_code else escape)(paragraph.text)
    if paragraph.lead:
        return f"**{escape(paragraph.lead)}** {text}"
    return LIST_MARK.sub(r"\1\\", text)


def _contents(blocks: Sequence[Page]) -> str:
    headings = [block for block in blocks if isinstance(block, Heading)]
    links = zip(headings, anchors(heading.text for heading in headings), strict=True)
    return " · ".join(f"[{escape(h.text)}](#{anchor})" for h, anchor in links if h.level == 2)


def _block(block: Page, blocks: Sequence[Page], folder: Path) -> str:
    match block:
        case Heading(level, text):
            return f"{'#' * level} {escape(text)}"
        case Paragraph():
            return _paragraph(block)
        case Bullets(items):
            return "\n".join(f"- {_paragraph(item)}" for item in items)
        case Table():
            return table_markdown(block, folder)
        case Image(path, caption, pdf):
            title = escape(caption.partition(". ")[0])
            image = f"![{title}]({path})\n*{escape(caption)}*"
            return f"{image} [PDF]({pdf})" if pdf else image
        case Contents():
            return _contents(blocks)
        case Fold(summary):
            opening = f"<details><summary>{html.escape(printable(summary))}</summary>"
            return opening if summary else "</details>"
        case Html(tree):  # on one line, since Markdown starts again after an empty one
            return re.sub("[\r\n]", " ", tostring(tree, "unicode", method="html"))


def markdown(blocks: Sequence[Page], folder: Path = Path()) -> str:
    """`folder` is the page's, from which its links start."""
    return "\n\n".join(_block(block, blocks, folder) for block in blocks) + "\n"
