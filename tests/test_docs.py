"""The README and docs/: links lead to a file and a heading, and quoted output is real."""

import re
import runpy
from collections import Counter
from functools import cache
from itertools import pairwise
from pathlib import Path
from urllib.parse import unquote, urlsplit

import msgspec
import pytest
from markdown_it import MarkdownIt

from offlab.profile.schema import Profile
from offlab.profile.wording import terminal_text
from offlab.report import peers
from offlab.report.document import table_markdown

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


@cache
def tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))


def anchors(page):
    """As GitHub makes them from the headings."""
    seen = Counter()
    for opening, inline in pairwise(tokens(page)):
        if opening.type == "heading_open":
            text = "".join(t.content for t in inline.children if t.type in ("text", "code_inline"))
            anchor = re.sub(r"[^\w\- ]", "", text.lower()).replace(" ", "-")
            yield f"{anchor}-{seen[anchor]}" if seen[anchor] else anchor
            seen[anchor] += 1


def resolves(page, link):
    url = urlsplit(link)
    if url.scheme or url.netloc:
        return True
    target = page.parent / unquote(url.path) if url.path else page
    if url.fragment and target.suffix == ".md" and target.exists():
        return unquote(url.fragment) in anchors(target)
    return target.exists()


def broken_links(page):
    spans = (child for token in tokens(page) for child in token.children or ())
    links = (span.attrs.get("href") or span.attrs.get("src") for span in spans)
    return [link for link in links if link and not resolves(page, link)]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_resolve(page):
    assert broken_links(page) == []


def test_a_broken_link_is_found(tmp_path):
    page = tmp_path / "page.md"
    page.write_text(
        "# A `b`, c\n# A b c\n```\n# code\n[a](code.md)\n```\n"
        "[a](#a-b-c) [a](page.md#a-b-c-1) [a](https://example.org/none) [a](.)\n"
        "[a](#code) [a](none.md#a-b-c) ![a](none.png)\n"
    )
    assert broken_links(page) == ["#code", "none.md#a-b-c", "none.png"]


def test_quoted_summaries_are_those_of_the_stored_profiles():
    """A block that opens with ```text NAME quotes lines of the summary of NAME.json."""
    quotes = [t for page in PAGES for t in tokens(page) if t.info.startswith("text ")]
    assert len(quotes) >= 4
    for quote in quotes:
        stored = ROOT / "analysis/records/relax" / f"{quote.info.split()[1]}.json"
        summary = terminal_text(msgspec.json.decode(stored.read_bytes(), type=Profile))
        assert set(quote.content.splitlines()) <= set(summary.splitlines())


@pytest.mark.parametrize("page", ["README.md", "docs/guide/profiling.md"])
def test_the_examples_gain_is_that_of_the_stored_profiles(page):
    def seconds(name):
        profile = msgspec.json.decode((ROOT / f"analysis/records/relax/{name}.json").read_bytes())
        return profile["seconds"] - profile["time"]["profiler"]

    gain = f"from {seconds('slow'):.2g} s to {seconds('collapsed'):.2g} s"
    assert gain in (ROOT / page).read_text(encoding="utf-8")


def test_the_published_tables_are_those_of_the_records():
    script = runpy.run_path(str(ROOT / "analysis/figures.py"))
    found = peers.by_kind(script["load"]("h100", "h200"))["GPU"]
    tables = {
        "README.md": peers.headline_table(found),
        "docs/results/cuda.md": script["against_cuda"](),
    }
    for page, table in tables.items():
        assert table_markdown(table) in (ROOT / page).read_text(encoding="utf-8")


def test_the_readmes_kernel_is_from_the_example():
    (quote,) = (token for token in tokens(ROOT / "README.md") if token.info == "c")
    lines = {line.strip() for line in (ROOT / "docs/example/tasks.c").read_text().splitlines()}
    assert {line.strip() for line in quote.content.splitlines()} <= lines
