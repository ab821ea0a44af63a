"""What OpenDocument's styles do to text, in both its documents and its spreadsheets."""

import re
from typing import Any

from balie_rag.ingestion.readers.markup import in_font, raised, struck

OFFICE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}"
STYLE = "{urn:oasis:names:tc:opendocument:xmlns:style:1.0}"
TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
TEXT = "{urn:oasis:names:tc:opendocument:xmlns:text:1.0}"

Looks = dict[str, str]


class Styles:
    def __init__(self, root: Any) -> None:
        self._looks: dict[str, Looks] = {}
        self._parents: dict[str, str] = {}
        self.add(root)

    def add(self, root: Any) -> None:
        for style in root.iter(f"{STYLE}style"):
            name = style.get(f"{STYLE}name")
            self._parents[name] = style.get(f"{STYLE}parent-style-name", "")
            self._looks[name] = {
                key.rpartition("}")[2]: value for group in style for key, value in group.items()
            }

    def looks(self, name: str | None, depth: int = 10) -> Looks:
        if name not in self._looks or not depth:
            return {}
        return self.looks(self._parents[name], depth - 1) | self._looks[name]

    def spell_out_document(self, root: Any) -> None:
        self.add(root)
        for section in root.findall(f".//{TEXT}section[@{TEXT}display='none']"):
            section.clear(keep_tail=True)
        self.spell_out(root.find(f"{OFFICE}body"), {}, strike=False)

    def spell_out(self, element: Any, around: Looks, *, strike: bool) -> None:
        """Changes the text in place. With `strike`, what is struck out is marked too."""
        if element.tag in (f"{OFFICE}annotation", f"{TEXT}tracked-changes"):
            element.clear(keep_tail=True)
        looks = around | self.looks(element.get(f"{TEXT}style-name"))
        element.text = _shown(element.text, looks, strike)
        for child in element:
            self.spell_out(child, looks, strike=strike)
            child.tail = _shown(child.tail, looks, strike)


def _shown(text: str | None, looks: Looks, strike: bool) -> str | None:
    if not text or looks.get("display") == "none":
        return None
    lines = (looks.get(f"text-line-through-{name}", "none") for name in ("style", "type"))
    if strike and any(line != "none" for line in lines):
        return struck(text)
    text = in_font(text, looks.get("font-name"))
    return raised(text) if re.match("super|[1-9]", looks.get("text-position", "")) else text
