"""Whether a message says something, or denies it."""

import re
from collections.abc import Iterator

from balie_agent.agent.phrases import words
from balie_kit.language import detect_language

_NEGATIONS = (
    "nao|n|num|nem|nunca|sem|nenhuma?|ninguem|ni|sin|ninguna?|nadie|geen|niet|nooit|zonder|niemand"
    "|not|never|without|nobody|no one|(do|does|did|is|was|have|has|wo|ai)n ?t"
)
# All that may stand between a negation and what it denies. Any other word takes the negation for
# itself: "não para de sangrar" and "não aguento de dor" deny neither the bleeding nor the pain.
_LIGHT = (
    "e|eh|foi|era|to|tou|ta|estou|esta|tava|estava|com|c|tenho|tem|tive|teve|houve|sinto|senti"
    "|sentindo|tendo|vou|quero|pretendo|mais|uma?|que|caso de|nada de|nenhuma?|ficou"
    "|es|fue|estoy|con|tengo|tiene|tuve|hay|hubo|siento|voy a|quiero|una?|me|se|le|ha|he|ninguna?"
    "|last van|sprake van|echt|is"
    "|an?|any|have|having|had|got|feel|feeling|in|been|was|going to|really|signs? of|chest|tooth"
)
_DENIED_AFTERWARDS = re.compile(r" (gelukkig |helemaal |nog )?niet( meer)?( hoor)? $")
# These open a threat: "resolvam hoje, se não vou processar".
_OTHERWISE = re.compile(r"\b(se (nao|n)|si no|if not|zo niet|ou nao|o no|or not|of niet)\b")
_CLAUSE_END = re.compile(r"[.!?,;:\n]")
_LOOK_BACK = 80


class Message:
    def __init__(self, text: str) -> None:
        self._plain = f"{' | '.join(filter(None, map(words, _CLAUSE_END.split(text))))} "
        # In Portuguese "no" is "in the".
        no = "" if detect_language(text) == "pt" else "|no"
        self._denial = re.compile(rf"\b({_NEGATIONS}{no})( ({_LIGHT}))* $")

    def says(self, pattern: re.Pattern[str]) -> bool:
        """Whether it occurs, and at least once is not denied."""
        return not all(self._denials(pattern))

    def denies(self, pattern: re.Pattern[str]) -> bool:
        denials = list(self._denials(pattern))
        return bool(denials) and all(denials)

    def _denials(self, pattern: re.Pattern[str]) -> Iterator[bool]:
        for found in pattern.finditer(self._plain):
            before = self._plain[max(0, found.start() - _LOOK_BACK) : found.start()]
            after = self._plain[found.end() : found.end() + _LOOK_BACK].partition("|")[0]
            is_denied = self._denial.search(_OTHERWISE.sub("|", before))
            yield bool(is_denied or _DENIED_AFTERWARDS.match(after))


def whole_words(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"(?<!\S)(?:{pattern})(?!\S)")


def literally(phrase: str) -> re.Pattern[str]:
    """Whatever the case, accents and punctuation."""
    return whole_words("(?: [|])* ".join(words(phrase).split()) or "(?!)")
