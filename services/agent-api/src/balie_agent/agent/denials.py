"""Whether a message says a phrase, or denies it."""

import re

from balie_agent.agent.phrases import words
from balie_kit.language import detect_language

_NEGATIONS = (
    "nao|n|num|nem|nunca|sem|nenhuma?|ni|sin|ninguna?|geen|niet|nooit|zonder"
    "|not|never|without|(do|does|did|is|was|have|has|wo|ai)n ?t"
)
# All that may stand between a negation and what it denies. Any other word takes the negation for
# itself: "não para de sangrar" and "não aguento de dor" deny neither the bleeding nor the pain.
_LIGHT = (
    "e|eh|foi|era|to|tou|ta|estou|esta|tava|estava|com|c|tenho|tem|tive|teve|houve|sinto|senti"
    "|sentindo|tendo|vou|quero|pretendo|mais|uma?|que|caso de|nada de"
    "|es|fue|estoy|con|tengo|tiene|tuve|hay|hubo|siento|voy a|quiero|una?|me|se|le|ha|he"
    "|last van|sprake van|echt"
    "|an?|any|have|having|had|got|feel|feeling|in|been|going to|really|signs? of"
)
_DENIED_AFTERWARDS = re.compile(r" (gelukkig |helemaal |nog )?niet( meer)?( hoor)? $")
# These open a threat: "resolvam hoje, se não vou processar".
_OTHERWISE = re.compile(r"\b(se (nao|n)|si no|if not|zo niet|ou nao|o no|or not|of niet)\b")
_CLAUSE_END = re.compile(r"[.!?,;:\n]")


def says(text: str, phrase: str) -> bool:
    """Whether `phrase` occurs, whatever the case and accents, and at least once is not denied."""
    wanted = words(phrase).split()
    pattern = re.compile(rf"(?<!\S){'(?: [|])* '.join(wanted)}(?!\S)")
    plain = f"{' | '.join(filter(None, map(words, _CLAUSE_END.split(text))))} "
    # In Portuguese "no" is "in the".
    no = "" if detect_language(text) == "pt" else "|no"
    denial = re.compile(rf"\b({_NEGATIONS}{no})( ({_LIGHT}))* $")
    for found in pattern.finditer(plain):
        before = _OTHERWISE.sub("|", plain[max(0, found.start() - 80) : found.start()])
        after = plain[found.end() :].partition("|")[0]
        if not denial.search(before) and not _DENIED_AFTERWARDS.match(after):
            return True
    return False
