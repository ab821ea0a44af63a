"""A true reply with one amount, link or code changed, as a model might miscopy it."""

import random
import re
import string
from collections.abc import Iterator

# Not the checks' own patterns, so that what they cannot read counts against them.
_FIGURES = {
    "amount": re.compile(r"(?<=[$€£])\d+(?:[.,]\d+)*"),
    "link": re.compile(r"(?:https?://|www\.)[\w./-]*\w|[\w.]+@[\w.]*\w"),
    "code": re.compile(
        r"(?<![\w@./])(?:(?=[A-Z]*\d)(?=\d*[A-Z])[A-Z\d]{5,}|[a-z]+(?:_[a-z]+)*_\d+)(?![\w@])"
    ),
}
_LETTERS_ONLY = re.compile(r"\b[A-Z]{6}\b")


def slips(reply: str, records: str) -> Iterator[tuple[str, str]]:
    """The kind and the changed reply, for each figure in turn. Always the same for one reply.

    A word in capitals is a code if it is in `records`, as a booking reference is.
    """
    chance = random.Random(reply)
    found = [(kind, each) for kind, shape in _FIGURES.items() for each in shape.finditer(reply)]
    found += [("code", each) for each in _LETTERS_ONLY.finditer(reply) if each[0] in records]
    for kind, figure in found:
        start = figure.end() - len(re.sub(r"^(https?://)?(www\.)?", "", figure[0]))
        at = chance.choice([n for n in range(start, figure.end()) if reply[n].isalnum()])
        yield kind, reply[:at] + _another(reply[at], chance) + reply[at + 1 :]


def _another(character: str, chance: random.Random) -> str:
    alike = "123456789" if character.isdigit() else string.ascii_lowercase
    other = chance.choice([each for each in alike if each != character.lower()])
    return other.upper() if character.isupper() else other
