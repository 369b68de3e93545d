"""The Markdown of document.py as one HTML page that needs no other file."""

import base64
import html
import re
from pathlib import Path

from markdown_it import MarkdownIt

from offlab.report.document import anchors

STYLE = """
body { font: 15px/1.45 system-ui, sans-serif; color: #1b1b1b; background: #fff;
       max-width: 74em; margin: 1.2em auto; padding: 0 1.2em; overflow-wrap: break-word; }
h1, h2, h3 { line-height: 1.2; break-after: avoid; }
h1 { font-size: 1.6em; margin: 0; }
h2 { clear: both; margin: 1.6em 0 .5em; padding-bottom: .2em; border-bottom: 2px solid #0072B2; }
h3 { margin: 1.4em 0 .3em; }
p { margin: .6em 0; }
a, summary { color: #0072B2; }
code { font-size: .9em; background: #f1f3f5; padding: 0 .2em; }
ul { padding-left: 1.2em; }
li { margin: .45em 0; }
summary { cursor: pointer; margin: .3em 0; }
details[open] { padding-left: 1em; border-left: 3px solid #e3e8ec; }
table { border-collapse: collapse; margin: .6em 0; font-size: .87em;
        font-variant-numeric: tabular-nums; }
th, td { padding: .25em .7em; text-align: left; border-bottom: 1px solid #ddd; }
th { vertical-align: bottom; border-bottom: 1.5px solid #555; }
td[style] { white-space: nowrap; }
tr, p:has(img) { break-inside: avoid; }
p:has(+ table), h2 + p, h3 + p, summary { break-after: avoid; }
img { display: block; max-width: min(100%, 62em); margin: .8em 0 .3em; }
img + em { font-size: .87em; font-style: normal; color: #555; }
@media screen { table { display: block; overflow-x: auto; } }
/* The first picture, with the findings beside it. */
h1 + p + p:has(img) img { max-width: min(100%, 42em); }
@media screen and (min-width: 64em) {
  h1 + p + p:has(img) { float: left; width: 55%; margin: 0 2em .5em 0; }
  h1 + p + p:has(img) + h3 + ul { display: flow-root; }
  h1 + p + p:has(img) + h3 + ul + p { clear: both; }
}
@page { margin: 16mm; }
@media print {
  body { font-size: 9.5pt; max-width: none; margin: 0; padding: 0; }
  th, td { padding: .15em .45em; }
  img { max-height: 105mm; }
  a, summary { color: inherit; text-decoration: none; }
  ::details-content { content-visibility: visible; }
  summary { list-style: none; font-weight: bold; }
}
"""
PDF_LINK = re.compile(r" \[PDF\]\([\w/.-]+\)$", re.MULTILINE)


def data_url(png: bytes) -> str:
    return f"data:image/png;base64,{base64.b64encode(png).decode()}"


def render(text: str, title: str, folder: Path, more_style: str = "") -> str:
    """`folder` is where the Markdown's pictures are found."""
    # Folds and Html blocks are the only HTML: elsewhere, document.py has escaped each "<".
    parser = MarkdownIt("commonmark").enable("table").disable("html_inline")
    tokens = parser.parse(PDF_LINK.sub("", text))
    starts = [index for index, token in enumerate(tokens) if token.type == "heading_open"]
    titles = ("".join(part.content for part in tokens[at + 1].children or []) for at in starts)
    for index, anchor in zip(starts, anchors(titles), strict=True):
        tokens[index].attrSet("id", anchor)
    for image in (part for token in tokens for part in token.children or []):
        if image.type == "image" and not (path := str(image.attrs["src"])).startswith("data:"):
            image.attrSet("src", data_url((folder / path).read_bytes()))
    return (
        '<!DOCTYPE html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"<title>{html.escape(title)}</title>\n<style>{STYLE}{more_style}</style>\n</head>\n"
        f"<body>\n{parser.renderer.render(tokens, parser.options, {})}</body>\n</html>\n"
    )
