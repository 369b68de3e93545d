"""The report's Markdown as one HTML page that needs no other file."""

import base64
import html
import re
from pathlib import Path

from markdown_it import MarkdownIt

from offlab.report.document import anchors

STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #1b1b1b; background: #fff;
       max-width: 62em; margin: 2em auto; padding: 0 1.2em; }
h1, h2, h3 { line-height: 1.2; break-after: avoid; }
h2 { margin-top: 2em; padding-bottom: .2em; border-bottom: 2px solid #0072B2; }
h3 { margin-top: 1.6em; }
a { color: #0072B2; }
li { margin: .35em 0; }
table { border-collapse: collapse; margin: 1em 0; font-size: .87em;
        font-variant-numeric: tabular-nums; }
th, td { padding: .25em .7em; text-align: left; border-bottom: 1px solid #ddd; }
th { vertical-align: bottom; border-bottom: 1.5px solid #555; }
td[style] { white-space: nowrap; }
tr, p:has(img) { break-inside: avoid; }
p:has(+ table), h2 + p, h3 + ul { break-after: avoid; }
img { display: block; max-width: 100%; margin: 1.4em 0 .3em; }
img + em { font-size: .87em; font-style: normal; color: #555; }
@media screen { table { display: block; overflow-x: auto; } }
@page { margin: 16mm; }
@media print {
  body { font-size: 9.5pt; max-width: none; margin: 0; padding: 0; }
  th, td { padding: .15em .45em; }
  img { max-height: 105mm; }
  a { color: inherit; text-decoration: none; }
}
"""
PDF_LINK = re.compile(r" \[PDF\]\([\w/.-]+\)$", re.MULTILINE)


def render(text: str, title: str, folder: Path) -> str:
    """`folder` is where the Markdown's pictures are found."""
    parser = MarkdownIt("commonmark", {"html": False}).enable("table")
    tokens = parser.parse(PDF_LINK.sub("", text))
    starts = [index for index, token in enumerate(tokens) if token.type == "heading_open"]
    titles = ("".join(part.content for part in tokens[at + 1].children or []) for at in starts)
    for index, anchor in zip(starts, anchors(titles), strict=True):
        tokens[index].attrSet("id", anchor)
    for image in (part for token in tokens for part in token.children or []):
        if image.type == "image":
            content = base64.b64encode((folder / str(image.attrs["src"])).read_bytes())
            image.attrSet("src", f"data:image/png;base64,{content.decode()}")
    return (
        '<!DOCTYPE html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"<title>{html.escape(title)}</title>\n<style>{STYLE}</style>\n</head>\n<body>\n"
        f"{parser.renderer.render(tokens, parser.options, {})}</body>\n</html>\n"
    )
