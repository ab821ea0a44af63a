"""Takes a text's words out of what was made from it."""

import re
from typing import Any

DELETED = "(deleted)"

# Where JSON holds what someone wrote. The rest is structure, which a reader relies on.
_PROSE = frozenset(
    "text texts content customer_texts replies query reason input request draft problems"  # noqa: SIM905
    " quoted question cited_replies".split()
)
_STRUCTURE = frozenset({"type", "role", "id", "name"})
# A line this long is recognised anywhere, by its opening, since a history cuts long ones short.
_DISTINCTIVE, _OPENING = 12, 40
_GROUPING = re.compile(r"(?<=\d)[ .\-/](?=\d)")
_IDENTIFIER = re.compile(r"\d{8,}|[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+")


class Redaction:
    """A line goes if it repeats much of a line of the text, or a long number or address from it."""

    def __init__(self, text: str) -> None:
        self._lines = set(filter(None, map(_plain, text.splitlines())))
        self._marks = {line[:_OPENING] for line in self._lines if len(line) >= _DISTINCTIVE}
        self._marks |= {each for line in self._lines for each in _IDENTIFIER.findall(line)}
        # A card's number may be followed by its date, and be repeated without it.
        self._marks |= {each[:12] for each in self._marks if each.isdecimal()}

    def of(self, value: Any, instead: str = DELETED) -> Any:
        """Takes a text, or JSON that holds texts."""
        return self._walk(value, isinstance(value, str), instead)

    def _walk(self, value: Any, is_prose: bool, instead: str) -> Any:
        if isinstance(value, dict):
            return {
                key: self._walk(
                    each, key in _PROSE or (is_prose and key not in _STRUCTURE), instead
                )
                for key, each in value.items()
            }
        if isinstance(value, list):
            return [self._walk(each, is_prose, instead) for each in value]
        if isinstance(value, str) and is_prose:
            lines = [instead if self._repeats(line) else line for line in value.split("\n")]
            return "\n".join(lines) if instead else "\n".join(filter(None, lines))
        return value

    def _repeats(self, line: str) -> bool:
        plain = _plain(line)
        # A search keeps each question of a message by itself.
        is_part = len(plain) >= _DISTINCTIVE and any(plain in each for each in self._lines)
        return is_part or plain in self._lines or any(mark in plain for mark in self._marks)


def _plain(line: str) -> str:
    return _GROUPING.sub("", " ".join(line.casefold().split()))
