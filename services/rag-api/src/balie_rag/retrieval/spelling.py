"""Spells a question's words as the collection does.

To the models "pix" is not "Pix", nor "cartao" "cartão": each is cut into other tokens.
"""

import re
from collections.abc import Iterable
from difflib import get_close_matches

from balie_kit.language import fold
from balie_kit.stopwords import STOPWORDS

_WORD = re.compile(r"\b[^\W\d_]{2,40}\b")
_MID_SENTENCE = re.compile(rf"(?<=[\w,|] ){_WORD.pattern}")  # or in a table, where names abound
_SHORTEST_TYPO = 6  # letters; a shorter word is one slip away from too many others
_TYPO_LIKENESS = 0.85


def respell(question: str, pages: Iterable[str]) -> str:
    """Restores the capitals of names and missing accents, and mends a slip in a longer word."""
    spellings = _spellings("\n".join(pages))

    def as_written(match: re.Match[str]) -> str:
        typed, plain = match[0], fold(match[0])
        if plain in STOPWORDS:
            return typed
        known = spellings.get(plain) or spellings.get(_meant(plain, spellings))
        if not known or typed in known or typed.lower() in known:
            return typed
        word = max(known)  # lower case, if the pages have that
        if fold(word) == plain != typed.lower() != word.lower():
            return typed  # whoever types an accent means it
        return word[0].upper() + word[1:] if typed.istitle() and word.islower() else word

    return _WORD.sub(as_written, question)


def _spellings(text: str) -> dict[str, set[str]]:
    spellings: dict[str, set[str]] = {}
    inside = set(_MID_SENTENCE.findall(text))
    for word in set(_WORD.findall(text)):
        known = spellings.setdefault(fold(word), set())
        # A capital that opens a sentence or a line says nothing about the word.
        known.add(word.lower() if word.istitle() and word not in inside else word)
    return spellings


def _meant(plain: str, words: Iterable[str]) -> str:
    if len(plain) < _SHORTEST_TYPO:
        return plain
    frame = _frame(plain)
    alike = [word for word in words if abs(len(word) - len(plain)) <= 1 and _frame(word) == frame]
    return next(iter(get_close_matches(plain, alike, 1, _TYPO_LIKENESS)), plain)


def _frame(word: str) -> tuple[str, str]:
    """Another start or ending is no slip, but another word or another form of it."""
    return word[:2], word[-3:].replace("z", "s")
