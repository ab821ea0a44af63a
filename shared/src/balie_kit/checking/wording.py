"""The phrases by which code reads a reply, from `phrases/<language>.yaml`.

They are patterns in lower case and unaccented, where `{name}` is one of the file's `terms` and `…`
a few words within the clause.
"""

import re
import unicodedata
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Literal

import yaml

from balie_kit.language import LANGUAGES, fold

# "other" is any change that has no name here.
Act = Literal["refund", "cancellation", "booking", "change", "replacement", "transfer", "other"]
Patterns = dict[Act, re.Pattern[str]]

SENTENCE = re.compile(r"¿?(?:[^.!?¿\n]|[.](?=\w))+[.!?]*")
CLAUSE_BREAK = re.compile(
    r"[,;:](?!\d)| - |[–—]|\b(?:mas|porem|entao|por isso|pero|asi que|maar|dus|but|so)\b"
    r"|\b(?:e|y|en|and)(?= (?:ja|ya|vou|voy|ik|i|we|eu)\b)"
)
_INVISIBLE = re.compile("[\u00ad\u200b-\u200f\u2060\ufeff]")
# Accents that change the meaning in Spanish: "sí" is no condition, and "cancelé" no instruction.
_TELLING = re.compile(r"(\bsí\b|(?<=\w{3})é\b)")
_NOISE = re.compile(r"[^\w\s$€£%/'#.,;:!?¿–—-]|_|(?<!\S)\S{80,}")
_A_FEW_WORDS = r"(?: \S+){0,8}? "
_STEM = 5


@dataclass(frozen=True)
class Wording:
    # It happened, or is happening.
    done: Patterns
    # It happened, and the sentence does not say who did it.
    described: Patterns
    # It is about to happen, unless the sentence sets a condition.
    promised: Patterns
    # Policies are worded so too. A claim only beside an order number, or an amount that is
    # no threshold.
    general: Patterns
    # What tools, statuses and fields of each kind are called.
    names: Patterns
    threshold: re.Pattern[str]
    negation: re.Pattern[str]
    condition: re.Pattern[str]
    # Makes what follows in the clause a wish, an offer or a description.
    hedge: re.Pattern[str]
    # Asking for approval is not yet the action.
    awaiting: re.Pattern[str]
    requested: re.Pattern[str]
    # What is `described` may be someone else's doing: "since the flight was cancelled".
    reported: re.Pattern[str]
    # Beside this, what "will be" done is an offer.
    confirming: re.Pattern[str]
    in_full: re.Pattern[str]
    # In a status, it has not happened: `refund_denied`.
    unfinished: re.Pattern[str]
    # A figure is given as the customer's, or as an example.
    theirs: re.Pattern[str]
    supposing: re.Pattern[str]
    paying: re.Pattern[str]
    # After a number, a word that is not what it counts.
    linking: re.Pattern[str]


def plain(text: str) -> str:
    text = _INVISIBLE.sub("", unicodedata.normalize("NFC", text).lower()).replace("’", "'")
    text = "".join(part if n % 2 else fold(part) for n, part in enumerate(_TELLING.split(text)))
    return _NOISE.sub(" ", text)


def stems(text: str) -> set[str]:
    return {word[:_STEM] for word in re.findall(rf"[a-z]{{{_STEM},}}", fold(text))}


def wordings(*languages: str | None) -> list[Wording]:
    """Those of the languages that are known, or else all."""
    return [_wording(lang) for lang in sorted(set(filter(None, languages)) or LANGUAGES)]


@cache
def _wording(lang: str) -> Wording:
    phrases = yaml.safe_load((files("balie_kit.checking") / f"phrases/{lang}.yaml").read_bytes())
    terms = phrases.pop("terms")

    def expand(pattern: str) -> str:
        return re.sub(r"\{([a-z_]+)\}", lambda name: f"(?:{expand(terms[name[1]])})", pattern)

    def compiled(patterns: str | list[str]) -> re.Pattern[str]:
        joined = expand(patterns if isinstance(patterns, str) else "|".join(patterns))
        return re.compile(rf"(?<!\w)(?:{joined.replace(' … ', _A_FEW_WORDS)})(?!\w)")

    done, described, promised, general, names = (
        {act: compiled(patterns) for act, patterns in phrases.pop(group).items()}
        for group in ("done", "described", "promised", "general", "names")
    )
    others = {name: compiled(pattern) for name, pattern in phrases.items()}
    return Wording(done, described, promised, general, names, **others)
