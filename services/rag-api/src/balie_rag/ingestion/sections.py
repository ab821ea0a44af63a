"""Splits Markdown at its headings."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

_HASHES = re.compile(r" {0,3}(#{1,6})[ \t]+(\S.*)")
_UNDERLINE = re.compile(r" {0,3}(?:={3,}|-{3,})")
_FENCE = re.compile(r"\s*+(`{3,}+(?!.*`)|~{3,}+)")
_LINK = re.compile(r"\[([^\[\]]*+)\]\([^()]*+\)")
_LONGEST_HEADING = 300  # characters; a longer line is a paragraph that a converter misread


@dataclass(frozen=True)
class Section:
    path: tuple[str, ...]  # its heading, after those it falls under
    text: str  # starts with its heading, and any just above it that have no text of their own


class Outline:
    """Remembers the open headings, since a section can go on in the next part."""

    def __init__(self) -> None:
        self._open: list[tuple[int, str]] = []

    def sections(self, text: str) -> Iterator[Section]:
        start = body = 0
        for begin, end, level, heading in _headings(text):
            if text[body:begin].strip():
                yield self._section(text[start:begin])
                start = begin
            self._open = [entry for entry in self._open if entry[0] < level] + [(level, heading)]
            body = end
        if text[start:].strip():
            yield self._section(text[start:])

    def _section(self, text: str) -> Section:
        return Section(tuple(heading for _, heading in self._open if heading), text)


def _headings(text: str) -> Iterator[tuple[int, int, int, str]]:
    """The start, end, level and words of each heading outside code blocks."""
    end = 0
    fence = ""
    paragraph: list[tuple[int, str]] = []
    for raw in text.split("\n"):
        start, end, line = end, end + len(raw) + 1, raw.rstrip()
        if fence:
            if line.lstrip().startswith(fence) and not line.lstrip().strip(fence[0]):
                fence = ""
        elif opening := _FENCE.match(line):
            fence = opening[1]
        elif len(line) <= _LONGEST_HEADING and (hashes := _HASHES.fullmatch(line)):
            yield start, end, len(hashes[1]), _plain(re.sub(r" #+$", "", hashes[2]))
        elif _UNDERLINE.fullmatch(line):
            if len(paragraph) == 1 and _may_be_heading(paragraph[0][1]):
                yield paragraph[0][0], end, 1 if "=" in line else 2, _plain(paragraph[0][1])
        elif line:
            paragraph.append((start, line))
            continue
        paragraph = []


def _may_be_heading(line: str) -> bool:
    return len(line) <= _LONGEST_HEADING and not line.lstrip().startswith(("- ", "* ", "|", ">"))


def _plain(heading: str) -> str:
    return " ".join(_LINK.sub(r"\1", heading).replace("**", "").split()).strip("*_ ")
