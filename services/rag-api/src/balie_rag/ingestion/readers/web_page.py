"""HTML as Markdown."""

import re
from contextlib import suppress
from typing import Any
from urllib.parse import quote, urljoin

from bs4 import BeautifulSoup, Tag
from bs4.dammit import EncodingDetector
from markdownify import MarkdownConverter

from balie_kit.errors import Invalid
from balie_rag.ingestion.document import Document, Part
from balie_rag.ingestion.readers.fields import field_name, language, metadata_from
from balie_rag.ingestion.readers.markup import raised, struck
from balie_rag.ingestion.readers.page_content import content_of
from balie_rag.ingestion.readers.page_marks import attribute
from balie_rag.ingestion.readers.source import Source
from balie_rag.ingestion.readers.text import decode, markdown_table, one_line

_MAX_SPAN = 100


def read_html(source: Source) -> Document:
    page = BeautifulSoup(decode(source.data, _declared_charset(source)), "lxml")
    canonical = _absolute(attribute(page.select_one("link[rel=canonical]"), "href"), source.url)
    url = source.url or (canonical if canonical.startswith("http") else None)
    base = _absolute(attribute(page.select_one("base[href]"), "href"), url) or url
    lang = language(attribute(page.html, "lang") or attribute(page.html, "xml:lang"))
    metadata = _metadata(page)
    stated = page.select_one("head > title")
    title = stated.get_text() if stated else ""
    content = content_of(page)
    headings = content.select("h1")
    # <title> usually adds the site's name to the heading.
    if headings and (not title or one_line(headings[0].get_text()) in one_line(title)):
        title = headings[0].get_text().strip() or title
    text = _markdown(content, base)
    if not any(map(str.isalnum, text)):
        raise Invalid(
            "the page has no text outside its menus. Text made by JavaScript is not seen."
        )
    lang = lang or metadata.get("lang")
    metadata = {
        key: value for key, value in metadata.items() if key not in ("lang", "title", "url")
    }
    return Document(title, [Part(text)], lang=lang, url=url, metadata=metadata)


def fragment_to_markdown(html: str, base: str | None) -> str:
    return _markdown(content_of(BeautifulSoup(html, "lxml")), base)


def _declared_charset(source: Source) -> list[str]:
    header = re.search(r"charset=\W?([\w-]+)", source.media_type or "", re.IGNORECASE)
    label = header[1] if header else EncodingDetector.find_declared_encoding(source.data, True)
    # To a browser, Latin-1 means Windows-1252.
    return [label] if label and not re.search(r"8859-1$|latin|utf", label.lower()) else []


def _metadata(page: BeautifulSoup) -> dict[str, Any]:
    tags = [(attribute(tag, "name"), attribute(tag, "content")) for tag in page.select("meta")]
    modified = page.select_one("meta[property='article:modified_time']")
    tags.append(("updated_at", attribute(modified, "content")))
    return metadata_from((name, value) for name, value in tags if field_name(name))


def _absolute(reference: str, base: str | None) -> str:
    with suppress(ValueError):
        return urljoin(base or "", reference) if reference else ""
    return ""


def _markdown(content: Tag, base: str | None) -> str:
    for mark in content.select("sup:has(a), a[href^='#'] > sup"):
        if mark.a or (mark.parent and mark.parent.text == mark.text):  # else it links a price
            mark["data-linked"] = ""
    for link in content.select("a"):
        href = attribute(link, "href")
        target = _absolute(href, base)
        if not target or re.match(r"#|javascript:|vbscript:|data:", href, re.IGNORECASE):
            link.unwrap()
        else:
            link.attrs = {"href": quote(target, safe="%/:?#[]@!$&'*+,;=~")}
    converter = _Converter(
        heading_style="ATX",
        bullets="-",
        escape_asterisks=False,
        escape_underscores=False,
        wrap=True,  # with no width: only joins the lines of the HTML source
        wrap_width=None,
    )
    return converter.convert_soup(content)


class _Converter(MarkdownConverter):
    def convert_img(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        """A picture of a tick may be a cell's whole content; elsewhere pictures are left out."""
        return attribute(el, "alt") if {"td", "th", "a", "h1"} & parent_tags else ""

    def convert_sup(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        is_footnote = el.has_attr("data-linked") and text.strip().isdigit()
        return f" ({raised(text.strip())})" if is_footnote else raised(text)

    def convert_del(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        return struck(text)

    convert_s = convert_strike = convert_del

    def convert_dd(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        return f"\n\n{text.strip()}\n\n"

    def convert_td(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        el["data-markdown"] = text
        return ""

    convert_th = convert_td

    def convert_table(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        rows = [row for row in _grid(el) if any(cell.strip() for cell in row)]
        caption = el.find("caption", recursive=False)
        opening = one_line(caption.get_text()) if caption else ""
        return f"\n\n{opening}\n\n{markdown_table(rows) if rows else ''}\n\n"


def _grid(table: Tag) -> list[list[str]]:
    """A cell is repeated over the rows and columns that it spans, so values keep their headers."""
    rows = table.select("tr")
    grid: list[dict[int, str]] = [{} for _ in rows]
    for top, row in enumerate(rows):
        column = 0
        cells = row.select("td, th")
        for cell in cells:
            while column in grid[top]:
                column += 1
            across = _span(cell, "colspan") if len(cells) > 1 or column else 1  # else a banner
            for spanned in grid[top : top + _span(cell, "rowspan")]:
                text = attribute(cell, "data-markdown")
                spanned.update(dict.fromkeys(range(column, column + across), text))
    lines = [[row.get(i, "") for i in range(max(row) + 1)] for row in grid if row]
    depth = len(table.select("thead > tr"))
    if 1 < depth <= len(lines):  # Markdown has one header row
        width = max(map(len, lines[:depth]))
        above = [[line[i] for line in lines[:depth] if i < len(line)] for i in range(width)]
        lines[:depth] = [[" ".join(dict.fromkeys(names)) for names in above]]
    return lines


def _span(cell: Tag, name: str) -> int:
    digits = re.match(r"[0-9]{1,4}", attribute(cell, name))
    return min(max(int(digits[0]), 1), _MAX_SPAN) if digits else 1
