"""Write a report from records: findings, figures, tables, set-up and methods.

DIR gets report.md with its figures (PNG and PDF), and report.html, one page that needs no other
file. Records from several machines appear side by side.

  offlab report results
  offlab report h100 h200 --out comparison --title "Two cards"
"""

import argparse
import textwrap
from pathlib import Path

from offlab.reporting import output, report, results, webpage
from offlab.reporting.document import printable
from offlab.reporting.files import write_text


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("records", nargs="+", type=Path, help="record files or folders")
    parser.add_argument(
        "--out",
        type=Path,
        default=Path("results/report"),
        metavar="DIR",
        help="default: %(default)s",
    )
    parser.add_argument("--title", default=report.TITLE, help="default: %(default)s")


def main(args: argparse.Namespace) -> int:
    markdown, page = args.out / "report.md", args.out / "report.html"
    for path in (markdown, page):
        output.earlier_text(path)
    found = results.load(args.records)
    findings = report.find(found)
    text = output.write_markdown(report.blocks(found, findings, args.title), markdown)
    write_text(page, webpage.render(text, args.title, args.out) + output.MARK)
    summaries = [f"{each.title}: {each.summary}" for each in findings if each.summary]
    for line in (report.overview(found), *summaries):
        print(textwrap.fill(printable(line), 100, subsequent_indent="  "))
    print(f"\nWrote {page} and {markdown}")
    return 0
