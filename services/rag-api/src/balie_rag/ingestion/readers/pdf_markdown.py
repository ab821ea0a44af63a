"""Pages of lines and tables as Markdown, with what only the whole document can tell."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from balie_rag.ingestion.readers.pdf_layout import Item, Line, Table
from balie_rag.ingestion.readers.text import markdown_table

_BULLET = re.compile(r"[•◦▪●■‣]\s*")
_LIST_ITEM = re.compile(r"[•◦▪●■‣]|[-–*] |\(?(\d{1,2}|[a-z])[.)] ")
_PAGE_NUMBER = re.compile(
    r"\W*((p|page|p[aá]g|p[aá]gina)\W*)?\d+(\s*(/|of|de|van)\s*\d+)?\W*", re.I
)
_LABEL = re.compile(r"[A-ZÀ-Ý]\w*( \w+){0,2}: ")
_MARGIN = 0.1  # of the page's height


def to_markdown(pages: list[list[Item]], extents: list[tuple[float, float]]) -> list[str]:
    """`extents` has the foot and the top of each page."""
    sizes: Counter[float] = Counter()
    for item in (item for page in pages for item in page):
        if isinstance(item, Line):
            sizes[item.size] += len(item.text)
    body = max(sizes, key=lambda size: sizes[size], default=10)
    pages = _without_running_lines(pages, extents, body)
    _carry_table_headers(pages)
    larger = sorted((size for size in sizes if size > body * 1.1), reverse=True)
    return ["\n\n".join(_block(block, body, larger) for block in _blocks(page)) for page in pages]


def _without_running_lines(
    pages: list[list[Item]], extents: list[tuple[float, float]], body: float
) -> list[list[Item]]:
    """A header or footer stays where it first appears, as it may hold the only phone number."""
    forms: dict[int, set[str]] = {}
    pages_with: Counter[str] = Counter()
    for number, (page, (foot, top)) in enumerate(zip(pages, extents, strict=True)):
        margin = (top - foot) * _MARGIN
        outer = [item for item in page if not foot + margin < item.y < top - margin]
        if len(outer) < len(page):
            lines = [item for item in outer if isinstance(item, Line) and item.size <= body * 1.25]
            forms.update({id(line): _forms(line, number) for line in lines})
            pages_with.update({form for line in lines for form in forms[id(line)]})
    enough = max(2, len(pages) * 0.4)  # odd and even pages may differ
    seen: set[str] = set()

    def stays(item: Item) -> bool:
        running = {form for form in forms.get(id(item), ()) if pages_with[form] >= enough}
        if not running or not isinstance(item, Line):
            return True
        is_first = not running & seen
        seen.update(running)
        item.size, item.bold = body, False  # never a heading
        return is_first and not _PAGE_NUMBER.fullmatch(item.text)

    return [[item for item in page if stays(item)] for page in pages]


def _forms(line: Line, page: int) -> set[str]:
    """The line as is, and with each number taken as one that counts along with the pages."""
    text = line.text
    counted = {
        f"{text[: found.start()]}<{int(found[0]) - page}>{text[found.end() :]}"
        for found in re.finditer(r"(?<![\d.,])\d{1,6}(?![\d,]|\.\d)", text)
        if not line.bold or _PAGE_NUMBER.fullmatch(text)
    }
    return {f"{round(line.y / 6)} {form}" for form in {text, *counted}}


def _carry_table_headers(pages: list[list[Item]]) -> None:
    for before, after in pairwise(pages):
        # The first page may still have its footer, under the table.
        ending = [item for item in before[-3:] if isinstance(item, Table)]
        if not ending or not after:
            continue
        header = ending[-1].rows[0]
        _join_loose_rows(after, len(header))
        table = after[0]
        if not isinstance(table, Table) or table.bold_header:
            continue
        fits = len(table.rows[0]) == len(header) and table.rows[0] != header
        if fits and not _names_figures(table.rows):
            table.rows.insert(0, header)


def _names_figures(rows: list[list[str]]) -> bool:
    """Whether the first row is a header: words alone, above a column of figures."""
    figures = [[bool(re.search(r"\d", cell)) for cell in row] for row in rows]
    return all(rows[0]) and not any(figures[0]) and any(map(all, zip(*figures[1:], strict=True)))


def _join_loose_rows(page: list[Item], width: int) -> None:
    """A last row or two are too few to have been recognised as a table."""
    rows: list[Line] = []
    while page and isinstance(line := page[0], Line) and len(line.cells) == width:
        rows.append(line)
        del page[0]
    if rows:
        cells = [[cell.text for cell in row.cells] for row in rows]
        links = [link for row in rows for link in row.links]
        page.insert(0, Table(cells, rows[0].y, rows[0].left, rows[0].right, rows[0].bold, links))


def _blocks(page: list[Item]) -> list[Table | list[Line]]:
    lines = [item for item in page if isinstance(item, Line)]
    steps = sorted(s for a, b in pairwise(lines) if 0.9 < (s := (a.y - b.y) / max(b.size, 1)) < 2.5)
    leading = steps[len(steps) // 4] if len(steps) > 3 else 1.3
    blocks: list[Table | list[Line]] = []
    for item in page:
        last = blocks[-1] if blocks else None
        if isinstance(item, Table):
            blocks.append(item)
        elif isinstance(last, list) and _continues(last[-1], item, leading):
            last.append(item)
        else:
            blocks.append([item])
    return blocks


def _continues(above: Line, line: Line, leading: float) -> bool:
    if abs(above.size - line.size) > 0.1 * line.size or _LIST_ITEM.match(line.text):
        return False
    mid_sentence = line.text[:1].islower() and not above.text.endswith((".", "?", "!", ":"))
    if above.bold != line.bold and not mid_sentence:
        return False
    return mid_sentence or 0 < above.y - line.y < line.size * leading * 1.25


def _block(block: Table | list[Line], body: float, larger: Sequence[float]) -> str:
    if isinstance(block, Table):
        table = markdown_table(block.rows)
        return f"{table}\n\n{_unwritten(block.links, table)}".strip()
    text, first = _joined(block), block[0]
    links = _unwritten([link for line in block for link in line.links], text)
    if len(text) <= 150 and len(block) <= 3 and re.search(r"[^\W\d]{2}", text):
        stands_out = all(line.bold for line in block) and first.size >= body * 0.95
        # A large or bold price, or a stressed sentence, is content and not the name of a section.
        is_name = not re.search(r"[.,;!]$|[$€£] ?\d|: \S*\d", text) and not _BULLET.match(text)
        if is_name and (first.size in larger or stands_out):
            level = min(larger.index(first.size) if first.size in larger else len(larger), 3) + 1
            return f"{'#' * level} {text}\n\n{links}".strip()
    if bullet := _BULLET.match(text):
        text = f"- {text[bullet.end() :]}"
    return f"{text} {links}".strip()


def _joined(lines: list[Line]) -> str:
    text = lines[0].text
    widest = max(150, *(line.right - line.left for line in lines))  # or all are short: a list
    for above, line in pairwise(lines):
        if text.endswith("\xad"):
            glue = ""
        elif re.search(r"\w[-–/]$", text[-2:]):
            glue = ""  # the hyphen stays: `e-mail` and `devolvê-lo` need theirs
        else:
            short = above.right - above.left < 0.7 * widest and not line.text[:1].islower()
            apart = (short and not line.bold) or len(line.cells) > 1 or _LABEL.match(line.text)
            glue = "\n" if apart else " "
        text += glue + line.text
    return text


def _unwritten(links: list[str], text: str) -> str:
    """The targets of links that the text does not spell out."""
    return " ".join(
        f"<{link}>"
        for link in dict.fromkeys(links)
        if link.partition(":")[2].strip("/") not in text
    )
