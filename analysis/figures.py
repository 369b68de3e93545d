"""Regenerates the published pages, figures and tables from the records in analysis/records/.

`make figures` runs it, and it needs no GPU. For results of your own, copy it and change main().
"""

import csv
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

from offlab.files import write_text
from offlab.records import passed
from offlab.records.storage import read_file
from offlab.report import outline, output, peers, results
from offlab.report.document import Block, Fold, Paragraph, Picture, Table, table_markdown
from offlab.report.findings.compilers import compilers
from offlab.words import NOTHING, SAMPLED, SAMPLED_LEGEND, duration, size_text, times

ROOT = Path(__file__).resolve().parents[1]
PAGES = ROOT / "docs" / "results"
WHOLE = "results/published/report.md"


def load(*sets: str) -> results.Results:
    return results.load([ROOT / "analysis" / "records" / name for name in sets])


def replace_table(page: Path, mark: str, table: Table) -> None:
    """Replaces what stands between <!-- MARK --> and <!-- /MARK -->."""
    opening, closing = f"<!-- {mark} -->", f"<!-- /{mark} -->"
    before, _, rest = page.read_text(encoding="utf-8").partition(opening)
    _, closed, after = rest.partition(closing)
    if not closed:
        sys.exit(f"{page}: needs the lines {opening} and {closing}, in that order")
    text = table_markdown(table)
    if SAMPLED in text:
        text += f"\n\n{SAMPLED_LEGEND}"
    write_text(page, f"{before}{opening}\n\n{text}\n\n{closing}{after}")


def abridged(blocks: Iterable[Block]) -> Iterator[Block]:
    """Of what a report folds away, only the pictures."""
    is_folded = False
    for block in blocks:
        if isinstance(block, Fold):
            is_folded = bool(block.summary)
        elif isinstance(block, Picture) or not is_folded:
            yield block
    yield Paragraph(f"`make figures` writes the whole report to `{WHOLE}`.", has_code=True)


def against_cuda() -> Table:
    """The CSV has a line for each of our records, in their order."""
    folder, rows = ROOT / "analysis" / "records" / "cuda", []
    theirs = csv.DictReader((folder / "opponents.csv").read_text(encoding="utf-8").splitlines())
    for ours, row in zip(passed(read_file(folder / "h100.jsonl")), theirs, strict=True):
        assert (ours.workload, ours.variant) == (row["workload"], row["variant"])
        name = f"{ours.workload} {ours.params.get('type', '')}".strip()
        cuda = (row["cuda_us"], row["graph_us"])
        ratios = [times(float(each) * 1e-6 / ours.seconds) if each else NOTHING for each in cuda]
        point = [name, ours.variant, size_text(int(row["size"])), row["steps"]]
        rows.append([*point, "yes" if ours.standard else "no", duration(ours.seconds), *ratios])
    header = ["workload", "variant", "size", "steps", "standard OpenMP", "our time"]
    return Table([*header, "speed ÷ CUDA's", "speed ÷ a CUDA graph's"], rows)


def main() -> None:
    # Each figure's PDF is made too. Git does not keep those, so the pages do not link to them.
    studies = load("gprof", "h100", "h200", "epyc")
    findings = outline.find(studies)
    output.write_markdown(outline.blocks(studies, findings), ROOT / WHOLE)
    summary = abridged(outline.blocks(studies, findings))
    output.write_markdown(summary, PAGES / "measurements.md", link_pdfs=False)
    replace_table(ROOT / "README.md", "peers", peers.headline_table(peers.by_kind(studies)["GPU"]))

    replace_table(PAGES / "cuda.md", "cuda", against_cuda())

    pieces = outline.pieces_alone(load("pieces"))
    output.write_markdown(pieces, PAGES / "pieces.md", link_pdfs=False)

    by_compiler = compilers(load("compilers"))
    if by_compiler and by_compiler.table:
        replace_table(PAGES / "compilers.md", "compilers", by_compiler.table)


if __name__ == "__main__":
    main()
