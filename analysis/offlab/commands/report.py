"""Write a report from records: what the machine delivers, whether that is healthy, and why.

DIR gets report.md with its figures (PNG and PDF), and report.html, one page that needs no other
file. A card is set beside the published records of its model, or beside those of --against.

  offlab report results
  offlab report h100 h200 --out comparison --title "Two cards"
"""

import argparse

from offlab.commands import _arguments, _blocks
from offlab.files import write_text
from offlab.report import first_screen, health, ladders, outline, output, results, webpage
from offlab.report.document import Paragraph, Picture
from offlab.report.ranking import ranking_section


def configure(parser: argparse.ArgumentParser) -> None:
    _arguments.add_records(parser, "record files or folders", "+")
    _arguments.add_out(parser, "results/report")
    parser.add_argument("--title", default=outline.TITLE, help="default: %(default)s")
    _arguments.add_reference(parser, "records to judge a card by (default: the published ones)")


def main(args: argparse.Namespace) -> int:
    markdown, page = args.out / "report.md", args.out / "report.html"
    for path in (markdown, page):
        output.earlier_text(path)
    found = results.load(args.records)
    findings, against = outline.find(found), health.reference(args.against, found)
    text = output.write_markdown(outline.blocks(found, findings, args.title, against), markdown)
    write_text(page, webpage.render(text, args.title, args.out) + output.MARK)
    ranked = (block for block in ranking_section(found) if not isinstance(block, Picture))
    _blocks.show(ranked, args.out)
    said = [first_screen.verdict(found, each, against) for each in ladders.leading(found).values()]
    said += map(first_screen.finding_line, first_screen.headlines(findings))
    print(*map(_blocks.wrapped, [Paragraph(outline.overview(found)), *said]), sep="\n")
    print(f"\nWrote {page} and {markdown}")
    return 0
