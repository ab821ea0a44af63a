"""anydoc's model of a document as Markdown.

Its own Markdown leaves merged cells empty, and escapes codes such as AB_12, which are quoted.
"""

from __future__ import annotations

from collections.abc import Iterable
from itertools import groupby
from typing import TYPE_CHECKING

from balie_rag.ingestion.readers.markup import CROSS, TICK, struck
from balie_rag.ingestion.readers.text import markdown_table, one_line

if TYPE_CHECKING:
    from anydoc._anydoc import Block, CellSlot, Document, Inline, List, Table

_PLAIN = (False, False)


def to_markdown(document: Document) -> str:
    writer = _Writer({note.id: number for number, note in enumerate(document.notes, start=1)})
    notes = [f"[^{writer.notes[note.id]}]: {writer.blocks(note.blocks)}" for note in document.notes]
    return "\n\n".join([writer.blocks(document.blocks), *notes])


class _Writer:
    def __init__(self, notes: dict[str, int], *, in_cell: bool = False) -> None:
        self.notes = notes
        self._in_cell = in_cell

    def blocks(self, blocks: Iterable[Block], between: str = "\n\n") -> str:
        return between.join(text for block in blocks if (text := self._block(block)).strip())

    def _block(self, block: Block) -> str:
        if block.table:
            return self._table(block.table)
        if block.list:
            return self._list(block.list)
        if block.kind == "code_block":
            return f"```\n{block.text}\n```"
        text = self._inlines(block.content or []) or self.blocks(block.blocks or []) or block.text
        if block.kind == "heading" and text and text.strip() and not self._in_cell:
            return f"{'#' * (block.level or 1)} {one_line(text.replace('**', ''))}"
        return (text or "").strip()

    def _list(self, listing: List) -> str:
        lines = []
        for number, item in enumerate(listing.items, start=listing.start):
            marker = "-" if listing.marker == "bullet" else f"{number}."
            if listing.marker.endswith("alpha") and 0 < number <= 26:
                marker = (
                    f"{chr(ord('a' if listing.marker == 'lower_alpha' else 'A') + number - 1)}."
                )
            if text := self.blocks(item.blocks, "\n"):
                lines.append(f"{item.marker_label or marker} {text}".replace("\n", "\n  "))
        return "\n".join(lines)

    def _table(self, table: Table) -> str:
        if table.kind == "layout" or self._in_cell or len(table.grid) < 2:
            cells = (slot.cell for row in table.grid for slot in row if slot.cell)
            return self.blocks(block for cell in cells for block in cell.blocks)
        writer, grid = _Writer(self.notes, in_cell=True), table.grid

        def text(slot: CellSlot, row: int) -> str:
            """A merged cell counts for each row and column it spans, unless it is a banner."""
            origin = slot if slot.cell else grid[slot.origin_row or 0][slot.origin_col or 0]
            cell = origin.cell
            is_banner = cell and cell.col_span == len(grid[row]) and origin is not slot
            return writer.blocks(cell.blocks, " ") if cell and not is_banner else ""

        rows = [[text(slot, number) for slot in row] for number, row in enumerate(grid)]
        rows = [row for row in rows if any(row)]
        titles = []
        while len(rows) > 2 and len(rows[0]) > 1 and not any(rows[0][1:]):
            titles.append(rows.pop(0)[0])
        return "\n\n".join([*titles, markdown_table(rows)]) if rows else ""

    def _inlines(self, inlines: list[Inline]) -> str:
        pieces: list[tuple[tuple[bool, bool], str]] = []
        for inline in inlines:
            text, style = self._inline(inline), inline.style
            look = (style.bold, style.strike) if style else _PLAIN
            # Raised digits belong to the number before them, whatever their own weight.
            is_raised = text[:1].isdigit() and not text[:1].isdecimal()
            if text:
                pieces.append(((pieces[-1][0][0], look[1]) if is_raised and pieces else look, text))
        return "".join(
            _styled("".join(text for _, text in run), *look)
            for look, run in groupby(pieces, key=lambda piece: piece[0])
        )

    def _inline(self, inline: Inline) -> str:
        match inline.kind:
            case "link":
                text, target = self._inlines(inline.content or []), inline.target
                is_wholly_struck = text.strip().startswith("~~") and text.count("~~") == 2
                if target and target.kind == "external" and text.strip() and not is_wholly_struck:
                    return f"[{text}]({target.value})"
                return text
            case "image":  # a picture of a tick may be a cell's whole content
                return (inline.alt or "") if self._in_cell else ""
            case "note_ref":
                return f"[^{self.notes[inline.note_id]}]" if inline.note_id in self.notes else ""
            case "checkbox":
                return f"{TICK if inline.checked else CROSS} "
            case "line_break":
                return "\n"
        return inline.text or ""


def _styled(text: str, bold: bool, strike: bool) -> str:
    if strike:
        return struck(text)
    words = text.strip()
    return text.replace(words, f"**{words}**", 1) if bold and words else text
