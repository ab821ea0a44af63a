"""Finds conversations by what staff type, whatever its case and accents, on both databases."""

import re
from collections import defaultdict
from functools import cache

from sqlalchemy import ColumnElement, and_, exists, or_, true

from balie_agent.conversations import phones
from balie_agent.schema.conversations import Conversation, Customer, Message
from balie_kit.language import fold

_PHONE = re.compile(r"[0-9\s()+.-]+")
_COMBINING_MARKS = "[\u0300-\u036f]*"
_MOST_WORDS = 8


def matching(query: str) -> ColumnElement[bool]:
    """Each word must occur in the customer's details or in a message. Needs `Customer` joined."""
    words = and_(true(), *map(_has_word, query.split()[:_MOST_WORDS]))
    found = [words, Conversation.id == query.strip()]
    if _PHONE.fullmatch(query) and len(number := phones.digits(query)) >= 4:
        found.append(Customer.phone.contains(number))
        # With or without Brazil's ninth digit, a number ends in the same eight.
        if len(number) >= 10:
            found.append(Customer.phone.endswith(number[-8:]))
    return or_(*found)


def _has_word(word: str) -> ColumnElement[bool]:
    pattern = "".join(map(_any_spelling, fold(word))) or re.escape(word)
    details = (Customer.name, Customer.email, Customer.external_id)
    written = exists().where(
        Message.conversation_id == Conversation.id,
        Message.kind != "event",
        Message.text.regexp_match(pattern),
    )
    return or_(*(column.regexp_match(pattern) for column in details), written)


def _any_spelling(character: str) -> str:
    if not character.isalpha():
        return re.escape(character)
    spellings = _spellings().get(character, "") + character + character.upper()[0]
    return f"[{spellings}]{_COMBINING_MARKS}"


@cache
def _spellings() -> dict[str, str]:
    """The Latin, Greek and Cyrillic letters that fold to each plain one."""
    letters: dict[str, str] = defaultdict(str)
    for letter in filter(str.isalpha, map(chr, range(0xC0, 0x500))):
        letters[fold(letter)] += letter
    return dict(letters)
