"""Writing a report's files without harming anyone else's."""

import re
import tempfile
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from offlab.errors import UsageError
from offlab.figures.saver import BATCH, Job, affordable_workers, save_all
from offlab.files import write_text
from offlab.report.document import Block, Image, Page, Picture, markdown
from offlab.words import printable, slug

MARK = "<!-- Written by offlab from records. Changes made here will be overwritten. -->\n"
FIGURES = "figures"
FIGURE_LINK = re.compile(rf"(?<!\\)\]\({FIGURES}/([a-z0-9-]+)\.png\)")


def earlier_text(path: Path) -> str:
    """What offlab wrote here before. A file of someone else's is refused."""
    text = path.read_text(encoding="utf-8", errors="replace") if path.exists() else ""
    if text and MARK not in text:
        raise UsageError(f"{path}: offlab did not write this; move it, or choose another folder")
    return text


def _file_name(name: str, taken: Counter[str]) -> str:
    plain = slug(name)[:100] or "figure"
    taken[plain] += 1
    return plain if taken[plain] == 1 else f"{plain}--{taken[plain]}"


def _save_pictures(blocks: Iterable[Block], folder: Path, link_pdfs: bool) -> list[Page]:
    taken: Counter[str] = Counter()
    saved: list[Page] = []
    waiting: list[Job] = []
    for block in blocks:
        if isinstance(block, Picture):
            name = _file_name(block.name, taken)
            waiting.append((block.figure, folder / name))
            pdf = f"{FIGURES}/{name}.pdf" if link_pdfs else None
            block = Image(f"{FIGURES}/{name}.png", printable(block.caption), pdf)
        saved.append(block)
        if len(waiting) == BATCH:
            save_all(waiting, affordable_workers())
    save_all(waiting, affordable_workers())
    return saved


def write_markdown(blocks: Iterable[Block], path: Path, *, link_pdfs: bool = True) -> str:
    """Writes the page and its figures, and removes those that only the last page had."""
    earlier = set(FIGURE_LINK.findall(earlier_text(path)))
    figures = path.parent / FIGURES
    figures.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=figures, prefix=".draft-") as drafts:
        text = markdown(_save_pictures(blocks, Path(drafts), link_pdfs), path.parent)
        write_text(path, f"{MARK}\n{text}")
        made = {file.replace(figures / file.name).stem for file in sorted(Path(drafts).iterdir())}
    for name in earlier - made:
        for ending in ("png", "pdf"):
            (figures / f"{name}.{ending}").unlink(missing_ok=True)
    return text
