"""Spells a question's words as the collection does.

To the models "pix" is not "Pix", nor "cartao" "cartão": each is cut into other tokens.
"""

import re
from collections.abc import Iterable

from balie_kit.language import fold
from balie_kit.stopwords import STOPWORDS

_WORD = re.compile(r"\b[^\W\d_]{2,40}\b")
_MID_SENTENCE = re.compile(rf"(?<=[\w,|] ){_WORD.pattern}")  # or in a table, where names abound


def respell(question: str, pages: Iterable[str]) -> str:
    """Restores the capitals of names, and missing accents."""
    asked = set(map(fold, _WORD.findall(question))) - STOPWORDS
    spellings = _spellings(asked, "\n".join(pages))

    def as_written(match: re.Match[str]) -> str:
        typed, plain = match[0], fold(match[0])
        known = spellings.get(plain)
        if not known or typed in known or typed.lower() in known:
            return typed
        word = max(known)  # lower case, if the pages have that
        if plain != typed.lower() != word.lower():
            return typed  # whoever types an accent means it
        return word[0].upper() + word[1:] if typed.istitle() and word.islower() else word

    return _WORD.sub(as_written, question)


def _spellings(asked: set[str], text: str) -> dict[str, set[str]]:
    spellings: dict[str, set[str]] = {}
    inside = set(_MID_SENTENCE.findall(text))
    for word in set(_WORD.findall(text)):
        if (plain := fold(word)) in asked:
            # A capital that opens a sentence or a line says nothing about the word.
            written = word.lower() if word.istitle() and word not in inside else word
            spellings.setdefault(plain, set()).add(written)
    return spellings
