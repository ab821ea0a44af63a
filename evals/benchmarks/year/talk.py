"""The words of the generated history, taken from the demo shop's help pages."""

import random
import re
from itertools import product
from pathlib import Path

from balie_cli import demo

LINES = 4999  # of each kind; a prime, so that lines seldom meet twice in the same way
NAMES = [
    f"{first} {last}"
    for first, last in product(
        "Ana João Maria José Conceição Lúcia Paulo Márcia Tiago Inês Rafael Júlia Otávio".split(),  # noqa: SIM905
        "Silva Santos Araújo Brandão Souza Lima Gonçalves Pereira Simões Rocha Dias".split(),  # noqa: SIM905
    )
]
OLD_WORD = "friday"  # in a fifth of the conversations of one month, long ago


def lines() -> list[str]:
    """Customers' lines and then replies, in Portuguese."""
    pages = sorted((Path(demo.__file__).parent / "knowledge/pt").glob("*.md"))
    text = " ".join(" ".join(page.read_text().split()) for page in pages)
    words, sentences = text.split(), re.split(r"(?<=[.?]) ", text)
    chance = random.Random(0)

    def question() -> str:
        """With one word mistyped, which gives the long tail of rare words that real chats have."""
        typed, *rest = chance.choices(words, k=chance.randint(4, 14))
        at = chance.randrange(len(typed))
        return " ".join([typed[:at] + chance.choice("aeiosrnmdt") + typed[at + 1 :], *rest])

    questions = [question() for _ in range(LINES)]
    return questions + [" ".join(chance.sample(sentences, 2)) for _ in range(LINES)]
