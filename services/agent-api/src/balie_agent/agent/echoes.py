"""Notices that the other side is a machine too, which would answer each reply for ever."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from datetime import timedelta
from itertools import pairwise

from balie_agent.agent.memory import Past
from balie_agent.agent.phrases import words
from balie_kit import clock

_WITHIN = timedelta(hours=1)
_TIMES_BEFORE = 3
_TIMES_BEFORE_IF_SHORT = 8  # people do say "sim" or "2" again and again
# In a text this long, a number is a ticket or a time. In a short one it is the point.
_FORM_LETTER_WORDS = 8


def is_echo(texts: Sequence[str], past: Past) -> bool:
    """Whether one of these texts has come back after too many of our replies already."""
    since = clock.now() - _WITHIN
    answers: list[list[str]] = []
    after_ours: list[str] = []
    for before, message in pairwise(past.messages):
        if message.author == "customer" and message.sent_at > since:
            if before.author != "customer":
                answers.append(after_ours := [])
            after_ours.append(message.text)

    def came_back(shapes: Iterable[str], shape_of: Callable[[str], str], times: int) -> bool:
        if len(answers) < times:
            return False
        seen = Counter(shape for answer in answers for shape in set(map(shape_of, answer)))
        return any(seen[shape] >= times for shape in shapes)

    phrases = (shape for shape in map(_shape, texts) if " " in shape)
    if came_back(phrases, _shape, _TIMES_BEFORE):
        return True
    return came_back(map(_short_shape, texts), _short_shape, _TIMES_BEFORE_IF_SHORT)


def is_said_in_vain(text: str, past: Past) -> bool:
    """For messages with no words to compare: whether this reply to them keeps being sent."""
    since = clock.now() - _WITHIN
    replies = [run.reply or "" for run in past.runs if run.ended_at > since]
    return sum(text in reply for reply in replies) >= _TIMES_BEFORE


def _shape(text: str) -> str:
    plain = words(text)
    return _without_numbers(text) if plain.count(" ") >= _FORM_LETTER_WORDS else plain


def _short_shape(text: str) -> str:
    """In a question, or with hardly a word beside it, the number is what a person is after."""
    is_statement = "?" not in text and len(re.findall(r"\b[a-z]{4,}\b", words(text))) > 1
    return _without_numbers(text) if is_statement else words(text) or text


def _without_numbers(text: str) -> str:
    return re.sub(r"\w*\d\w*", "#", words(text))
