"""Greetings, thanks and the like: a message that is nothing else, or the edges of a question."""

import re
from difflib import get_close_matches
from functools import lru_cache
from typing import Literal

from balie_kit.language import fold

SmallTalk = Literal["greeting", "thanks", "acknowledgement"]

_GREETING = r"""
    oie?|ola|opa|bo[ma] dia|bo[am] (tarde|noite)|(tudo|td) (bem|bom)
    |hola|holi|buen[oa]s( dias| tardes| noches)?|buen dia
    |hoi|hallo|goe(de|ie)n?(morgen|middag|avond|dag)
    |(hi|hiya|hello|hey)( there)?|good (morning|afternoon|evening)
"""
# These could also open a question: "Como vai ser a entrega?"
_GREETING_ALONE = r"""
    e ?a[ie]|alo|boa|(tudo|td) (certo|joia)|como vai|que tal|como (estas?|va)
    |dag|hoe gaat het|good day|how are (you|u)|start
"""
_THANKS = r"""
    (muito |mto? )?(o?brigad([oa]|ao|inh[oa])|obg(d[oa]?)?)( mesmo| pela (ajuda|atencao))?|valeu|vlw
    |agradeco|(muchas |muchisimas |mil )?(gracias|grax)( por (la|tu|su) ayuda)?
    |(hartelijk |heel erg |alvast )?(bedankt|dank ?(je|u)( ?wel)?)( voor (de|je|uw) hulp)?
    |(many )?(thanks?|thank ?(you|u)|thx|tnx|thanx)( a lot| (so|very) much)?( for (the|your) help)?
"""
_THANKS_ALONE = "grat[oa]|(hartelijk )?dank|cheers|ty"
_ACKNOWLEDGEMENT = r"""
    ok(ay|e|ey)?|certo|beleza|blz|entendi|combinado|otimo|perfeito|ta( bom| certo)?|tchau|flw|joia
    |ate (mais|logo)|vale|listo|perfecto|genial|de acuerdo|entendido|adios|chao|hasta luego
    |prima|top|duidelijk|is goed|doei|tot ziens|fijne dag|great|perfect|cool|got it|alright
    |(good)?bye|ah|oh
    |vou (ver|olhar|pensar|conferir|verificar|dar uma olhada)( aqui| isso)?
    |(lo |me lo )?voy a (ver|mirar|pensar|revisar)(lo)?|lo (miro|pienso|reviso)
    |ik (kijk|ga( even)? kijken)( even)?|i( ?ll| will) (check|(have|take) a look|think about it)
"""
_PLEASE = "por favor|pfv|porfa|alstublieft|alsjeblieft|aub|please|pls|plz"
_ADDRESS = "pessoal|gente|amig[oa]|a todos|there|all|team|daar|allemaal"
_FRIENDLY = set("👍👌🙏👏🙌✅❤💙💚🥰😍😊🙂😀😃😁😉")

# Long enough for a slip of the finger to leave no doubt.
_MISTYPED = ("obrigado", "obrigada", "gracias", "bedankt", "dankjewel", "goedemorgen")
_TYPO_LIKENESS = 0.87
_EDGE_WORDS = 12

_WORD = re.compile(r"[^\W_]+")
_TYPED_WORD = re.compile(r"[¡¿]?[^\s,.!?¡¿]+")
_LETTER = re.compile(r"(\[[a-z]+\]|[a-z])(\??)")
_STRETCHED = re.compile(r"([a-z])\1{2,}")


def _pattern(*phrases: str) -> re.Pattern[str]:
    """Any letter may be doubled, as in "boa tardee"."""
    either = re.sub(r"\n\s*", "", "|".join(phrases))
    either = _LETTER.sub(lambda letter: letter[1] + ("{0,2}" if letter[2] else "{1,2}"), either)
    return re.compile(rf"\b(?:{either})\b")


_KINDS: dict[SmallTalk, re.Pattern[str]] = {
    "thanks": _pattern(_THANKS, _THANKS_ALONE),
    "greeting": _pattern(_GREETING, _GREETING_ALONE),
    "acknowledgement": _pattern(_ACKNOWLEDGEMENT),
}
_ANY = _pattern(_GREETING, _THANKS, _GREETING_ALONE, _THANKS_ALONE, _ACKNOWLEDGEMENT, _ADDRESS)
_COURTESY = _pattern(_GREETING, _THANKS, _PLEASE, "gente")


def small_talk(text: str) -> SmallTalk | None:
    """The kind of a message that holds nothing else."""
    plain = " ".join(map(_plain, _WORD.findall(fold(text))))
    if _leading(_ANY, plain.split()) < len(plain.split()):
        return None
    if not plain:
        if set(text) & _FRIENDLY:
            return "acknowledgement"
        return "greeting" if set(text) & set("?👋") else None
    return next((kind for kind, found in _KINDS.items() if found.search(plain)), "greeting")


def without_small_talk(text: str) -> str:
    """The words of a message that are left between any small talk at its start and its end."""
    return _trimmed(text, _ANY)


def without_courtesies(text: str) -> str:
    """A question without the greeting before it, or the "please" and "thanks" after it."""
    return _trimmed(text, _COURTESY)


def _trimmed(text: str, phrases: re.Pattern[str]) -> str:
    words = list(_TYPED_WORD.finditer(text))
    plain = [_plain(fold(word[0]).strip("¡¿:;")) for word in words]
    first, last = _leading(phrases, plain), len(words)
    for index in range(max(first, last - _EDGE_WORDS), last):
        if index + _leading(phrases, plain[index:]) == last:
            last = index
            break
    starts = [0, *(word.start() for word in words[1:]), len(text)]
    return text[starts[first] : starts[last]].rstrip(" ,")


def _leading(phrases: re.Pattern[str], words: list[str]) -> int:
    """How many of the first words are such phrases, taking the longest each time."""
    count = 0
    while count < len(words):
        ends = range(min(count + _EDGE_WORDS, len(words)), count, -1)
        end = next((end for end in ends if phrases.fullmatch(" ".join(words[count:end]))), None)
        if end is None:
            break
        count = end
    return count


@lru_cache(maxsize=4096)
def _plain(word: str) -> str:
    word = _STRETCHED.sub(r"\1\1", word)
    alike = [each for each in _MISTYPED if each[:2] == word[:2] and abs(len(each) - len(word)) < 2]
    return next(iter(get_close_matches(word, alike, 1, _TYPO_LIKENESS)), word) if alike else word
