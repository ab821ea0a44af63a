"""Notices that the other side is a machine too, which would answer each reply for ever."""

import re
from collections.abc import Sequence
from datetime import timedelta
from itertools import pairwise

from balie_agent.agent.memory import Past
from balie_agent.agent.phrases import words
from balie_kit import clock

_WITHIN = timedelta(hours=1)
_TIMES_BEFORE = 3
# In a text this long, a number is a ticket or a time. In a short one it is the point.
_FORM_LETTER_WORDS = 8


def is_echo(texts: Sequence[str], past: Past) -> bool:
    """Whether one of these texts has come back after three of our replies already."""
    since = clock.now() - _WITHIN
    answers: list[set[str]] = []
    after_ours: set[str] = set()
    for before, message in pairwise(past.messages):
        if message.author == "customer" and message.sent_at > since:
            if before.author != "customer":
                answers.append(after_ours := set())
            after_ours.add(_shape(message.text))
    # People do say "sim" or "2" again and again.
    shapes = [shape for shape in map(_shape, texts) if " " in shape]
    return any(sum(shape in answer for answer in answers) >= _TIMES_BEFORE for shape in shapes)


def is_said_in_vain(text: str, past: Past) -> bool:
    """For messages with no words to compare: whether this reply to them keeps being sent."""
    since = clock.now() - _WITHIN
    replies = [run.reply or "" for run in past.runs if run.ended_at > since]
    return sum(text in reply for reply in replies) >= _TIMES_BEFORE


def _shape(text: str) -> str:
    plain = words(text)
    return re.sub(r"\w*\d\w*", "#", plain) if plain.count(" ") >= _FORM_LETTER_WORDS else plain
