"""Characters: decoding, cleaning and comparing them, and the Markdown that readers write."""

import re
import unicodedata
from collections.abc import Sequence

from bs4 import UnicodeDammit

from balie_kit.errors import Invalid

_LINE_BREAK = re.compile("\r+\n|[\r\v\f\x85\u2028\u2029]")
_ODD_SPACE = re.compile("[\xa0\u2000-\u200a\u202f]")
# Terminal colours, controls, soft hyphens, zero-width marks, lone surrogates, and the tag
# characters that can hide a message.
_INVISIBLE = re.compile(
    "\x1b\\[[0-9;]*m|"
    "[\x00-\x08\x0e-\x1f\x7f-\x9f\xad\u200b\u200e\u200f\u2060\ufeff\ud800-\udfff"
    "\U000e0000-\U000e007f]"
)
_FIRST_HEADING = re.compile(r"#{1,6}[ \t]+(.+)|(.+)\n=+[ \t]*(?:\n|$)")


def decode(data: bytes, declared: Sequence[str] = ()) -> str:
    encodings = ["utf-8", *declared, "windows-1252"]
    text = UnicodeDammit(data, user_encodings=encodings).unicode_markup or ""
    if text.rstrip("\0").count("\0") > 2 + len(text) // 1000:  # exports do have stray ones
        raise Invalid("it holds binary data, not text. If it is text, save it as UTF-8.")
    return text


def clean(text: str) -> str:
    if text.isprintable():  # as nearly every cell of a sheet is
        return unicodedata.normalize("NFC", text).strip()
    text = _INVISIBLE.sub("", _ODD_SPACE.sub(" ", _LINE_BREAK.sub("\n", text)))
    text = "\n".join(line.rstrip() for line in text.split("\n"))
    return unicodedata.normalize("NFC", re.sub(r"\n{3,}", "\n\n", text)).strip()


def one_line(text: str) -> str:
    return " ".join(clean(text).split())


def opening_heading(markdown: str) -> str:
    found = _FIRST_HEADING.match(markdown.lstrip())
    if not found:
        return ""
    heading = re.sub(r"\[([^][]*)\]\([^()]*\)", r"\1", found[1] or found[2])
    return re.sub(r" #+$|\*\*|`", "", one_line(heading))


def markdown_table(rows: Sequence[Sequence[str]]) -> str:
    """The first row is the header."""
    width = max(map(len, rows))

    def line(row: Sequence[str]) -> str:
        cells = [one_line(cell).replace("|", r"\|") for cell in row] + [""] * (width - len(row))
        return f"| {' | '.join(cells)} |"

    return "\n".join(map(line, [rows[0], ["---"] * width, *rows[1:]]))
