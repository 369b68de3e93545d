"""Write a report from records: findings, figures, tables, set-up and methods.

DIR gets report.md with its figures (PNG and PDF), and report.html, one page that needs no other
file. Records from several machines appear side by side.

  offlab report results
  offlab report h100 h200 --out comparison --title "Two cards"
"""

import argparse
import textwrap

from offlab.commands import _arguments
from offlab.files import write_text
from offlab.report import outline, output, results, webpage
from offlab.words import printable


def configure(parser: argparse.ArgumentParser) -> None:
    _arguments.add_records(parser, "record files or folders", "+")
    _arguments.add_out(parser, "results/report")
    parser.add_argument("--title", default=outline.TITLE, help="default: %(default)s")


def main(args: argparse.Namespace) -> int:
    markdown, page = args.out / "report.md", args.out / "report.html"
    for path in (markdown, page):
        output.earlier_text(path)
    found = results.load(args.records)
    findings = outline.find(found)
    text = output.write_markdown(outline.blocks(found, findings, args.title), markdown)
    write_text(page, webpage.render(text, args.title, args.out) + output.MARK)
    summaries = [f"{each.title}: {each.summary}" for each in findings if each.summary]
    for line in (outline.overview(found), *summaries):
        print(textwrap.fill(printable(line), 100, subsequent_indent="  ", break_on_hyphens=False))
    print(f"\nWrote {page} and {markdown}")
    return 0
