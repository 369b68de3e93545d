"""Regenerate the project's published results from its committed records.

Run from the checkout's root, as `make figures` does. It reads analysis/records and writes
docs/results/measurements.md with its figures, and the tables between the lines <!-- peers --> and
<!-- /peers --> of README.md. It needs no GPU and no offbench.
"""

import argparse
from pathlib import Path

from offlab.errors import UsageError
from offlab.files import write_text
from offlab.report import outline, output, peers, results
from offlab.report.document import table_markdown
from offlab.words import SAMPLED, SAMPLED_LEGEND

OPENING, CLOSING = "<!-- peers -->", "<!-- /peers -->"


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--root", type=Path, default=Path(), help="the checkout (default: here)")


def around_table(readme: Path) -> tuple[str, str]:
    before, _, rest = readme.read_bytes().decode(errors="replace").partition(OPENING)
    _, closing, after = rest.partition(CLOSING)
    if not closing:
        raise UsageError(f"{readme}: needs the lines {OPENING} and {CLOSING}, in that order")
    return before + OPENING, CLOSING + after


def main(args: argparse.Namespace) -> int:
    readme, page = args.root / "README.md", args.root / "docs" / "results" / "measurements.md"
    found = results.load([args.root / "analysis" / "records"])
    before, after = around_table(readme)
    # The PDFs are made, but git does not keep them.
    output.write_markdown(outline.blocks(found, outline.find(found)), page, link_pdfs=False)
    tables = map(table_markdown, peers.readme_tables(peers.by_kind(found).get("GPU", [])))
    text = "\n\n".join(tables) or "No GPU peer is on record."
    text += f"\n\n{SAMPLED_LEGEND}" * (SAMPLED in text)
    write_text(readme, f"{before}\n\n{text}\n\n{after}")
    print(f"Wrote {page}, its figures, and the tables in {readme}")
    return 0
