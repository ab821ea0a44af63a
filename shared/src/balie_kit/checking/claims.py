"""Which actions a reply says were taken, or are being taken, for this customer.

The wording is in `phrases/<language>.yaml`, as patterns in lower case and unaccented, where
`{name}` is one of the file's `terms` and `…` a few words within the clause.
"""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Literal

import yaml

from balie_kit.language import LANGUAGES, detect_language, fold

Action = Literal["refund", "cancellation", "transfer"]

_SENTENCE = re.compile(r"¿?(?:[^.!?¿\n]|[.](?=\w))+[.!?]*")
_CLAUSE_BREAK = re.compile(
    r"[,;:](?!\d)| - |[–—]|\b(?:mas|porem|entao|por isso|pero|asi que|maar|dus|but|so)\b"
    r"|\b(?:e|y|en|and)(?= (?:ja|ya|vou|voy|ik|i|we|eu)\b)"
)
_INVISIBLE = re.compile("[\u00ad\u200b-\u200f\u2060\ufeff]")
# Accents that change the meaning in Spanish: "sí" is no condition, and "cancelé" no instruction.
_TELLING = re.compile(r"(\bsí\b|(?<=\w{3})é\b)")
_NOISE = re.compile(r"[^\w\s$€£'#.,;:!?¿–—-]|_|(?<!\S)\S{80,}")
_PARTICULAR = re.compile(r"[$€£] ?\d|\d ?(?:€|reais|euro|dol)|\b[a-z]+-\d{3}|#\d|\d[.,]\d\d\b")
_A_FEW_WORDS = r"(?: \S+){0,8}? "


@dataclass(frozen=True)
class _Phrases:
    # It happened, or is happening.
    done: dict[Action, re.Pattern[str]]
    # It is about to happen, unless the sentence sets a condition.
    promised: dict[Action, re.Pattern[str]]
    # Policies are worded so too. A claim only beside an order number, or an amount that is
    # no threshold.
    general: dict[Action, re.Pattern[str]]
    threshold: re.Pattern[str]
    negation: re.Pattern[str]
    condition: re.Pattern[str]
    # Makes what follows in the clause a wish, an offer or a description.
    hedge: re.Pattern[str]
    # Asking for approval is not yet the action.
    awaiting: re.Pattern[str]


def claimed_actions(reply: str) -> set[Action]:
    """Not what policy says, nor what is denied, asked or offered."""
    lang = detect_language(reply)
    text = _INVISIBLE.sub("", unicodedata.normalize("NFC", reply).lower()).replace("’", "'")
    text = "".join(part if n % 2 else fold(part) for n, part in enumerate(_TELLING.split(text)))
    return {
        action
        for sentence in _SENTENCE.findall(_NOISE.sub(" ", text))
        for spoken in set(filter(None, (lang, detect_language(sentence)))) or LANGUAGES
        for action in _claims(sentence, _phrases(spoken))
    }


def _claims(sentence: str, phrases: _Phrases) -> Iterator[Action]:
    if sentence.startswith("¿"):
        return
    clauses = [" ".join(c.split()) for c in _CLAUSE_BREAK.split(sentence.rstrip(".!?"))]
    if "?" in sentence:
        clauses.pop()  # "I refunded it, anything else?" asks only at its end
    patterns = list(phrases.done.items())
    if not phrases.condition.search(sentence):
        patterns += phrases.promised.items()
        if _PARTICULAR.search(sentence) and not phrases.threshold.search(sentence):
            patterns += phrases.general.items()
    for clause in clauses:
        for action, pattern in patterns:
            asserted = any(_is_asserted(found, phrases) for found in pattern.finditer(clause))
            if asserted and (action == "transfer" or not phrases.awaiting.search(clause)):
                yield action


def _is_asserted(found: re.Match[str], phrases: _Phrases) -> bool:
    before = found.string[: found.start()].rstrip()
    through = found.string[: found.end()]
    return not (
        phrases.negation.search(through)
        or phrases.condition.search(through)
        or phrases.hedge.search(before)
    )


@cache
def _phrases(lang: str) -> _Phrases:
    wording = yaml.safe_load((files("balie_kit.checking") / f"phrases/{lang}.yaml").read_bytes())
    terms = wording.pop("terms")

    def expand(pattern: str) -> str:
        return re.sub(r"\{([a-z_]+)\}", lambda name: f"(?:{expand(terms[name[1]])})", pattern)

    def compiled(*patterns: str) -> re.Pattern[str]:
        joined = expand("|".join(patterns)).replace(" … ", _A_FEW_WORDS)
        return re.compile(rf"(?<!\w)(?:{joined})(?!\w)")

    done, promised, general = (
        {action: compiled(*patterns) for action, patterns in wording.pop(tense).items()}
        for tense in ("done", "promised", "general")
    )
    return _Phrases(done, promised, general, **{k: compiled(v) for k, v in wording.items()})
