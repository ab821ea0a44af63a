"""Reads what staff type into the inbox's search."""

import re
from itertools import groupby
from typing import Literal, NamedTuple

from balie_agent.conversations import phones
from balie_kit.trigrams import words_in

_PART_OF_A_PHONE = re.compile(r"[0-9()+.-]+")
_MOST_WORDS = 8


class Reading(NamedTuple):
    """Holds for a search entry whose `column` has each of `parts` somewhere in it."""

    column: Literal["words", "details"]
    parts: list[str]


Term = list[Reading]  # one of them must hold


def terms_of(query: str) -> list[Term]:
    """A conversation must match each. Numbers in a row are also read as one phone."""
    terms: list[Term] = []
    for is_number, group in groupby(query.split()[:_MOST_WORDS], _is_number):
        typed = list(group)
        # A lone accent leaves no word, and is then looked for as it is.
        term = [Reading("words", words_in(typed) or typed)]
        if is_number and len(number := phones.digits(" ".join(typed))) >= 4:
            # However its country and area are written, a whole number ends in the same eight.
            term.append(Reading("details", [number[-8:] if len(number) >= 10 else number]))
        terms.append(term)
    return terms


def _is_number(word: str) -> bool:
    return bool(_PART_OF_A_PHONE.fullmatch(word))
