"""Which actions a reply says were taken, or are being taken, for this customer."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from balie_kit.checking.wording import CLAUSE_BREAK, SENTENCE, Act, Wording, plain, wordings
from balie_kit.language import detect_language

Tense = Literal["done", "described", "promised", "general"]

_PARTICULAR = re.compile(r"[$€£] ?\d|\d ?(?:€|reais|euro|dol)|\b[a-z]+-\d{3}|#\d|\d[.,]\d\d\b")

_TAG_QUESTION = re.compile(r" (ok|okay|ta( bom)?|viu|beleza)\?+$")


@dataclass(frozen=True)
class Claim:
    act: Act
    tense: Tense
    clause: str
    # The sentence's other clauses, less those that deny or claim something themselves.
    beside: tuple[str, ...]
    wording: Wording
    # "Once you pay, it is booked", but not "It is booked, ask if you need more".
    has_condition: bool
    # A promise, and then a condition that may be about something else: "…, ask if you need more".
    is_hedged: bool = False


def read_claims(reply: str) -> list[Claim]:
    """Not what policy says, nor what is denied, asked or offered."""
    lang = detect_language(reply)
    return [
        claim
        for sentence in SENTENCE.findall(plain(reply))
        for wording in wordings(lang, detect_language(sentence))
        for claim in _claims(sentence, wording)
    ]


def _claims(sentence: str, wording: Wording) -> Iterator[Claim]:
    if sentence.startswith("¿"):
        return
    sentence = _TAG_QUESTION.sub(".", sentence)
    clauses = [" ".join(c.split()) for c in CLAUSE_BREAK.split(sentence.rstrip(".!?"))]
    if "?" in sentence:
        clauses.pop()  # "I refunded it, anything else?" asks only at its end
    tenses: list[Tense] = ["done", "described"]
    if not wording.condition.search(sentence):
        tenses.append("promised")
        if _PARTICULAR.search(sentence) and not wording.threshold.search(sentence):
            tenses.append("general")
    acts = {clause: _acts(clause, tenses, wording) for clause in clauses}
    beside = tuple(c for c in clauses if not acts[c] and not wording.negation.search(c))
    for clause, found in acts.items():
        has_condition = any(map(wording.condition.search, clauses[: clauses.index(clause) + 1]))
        for act, tense in found.items():
            yield Claim(act, tense, clause, beside, wording, has_condition)
        if "promised" not in tenses and not (found or has_condition):
            for act in _acts(clause, ["promised"], wording):
                yield Claim(act, "promised", clause, beside, wording, False, is_hedged=True)


def _acts(clause: str, tenses: list[Tense], wording: Wording) -> dict[Act, Tense]:
    acts: dict[Act, Tense] = {}
    for tense in tenses:
        for act, pattern in getattr(wording, tense).items():
            asserted = any(_is_asserted(found, wording) for found in pattern.finditer(clause))
            if asserted and (act == "transfer" or not wording.awaiting.search(clause)):
                acts.setdefault(act, tense)
    if len(acts) > 1:
        acts.pop("other", None)
    return acts


def _is_asserted(found: re.Match[str], wording: Wording) -> bool:
    before = found.string[: found.start()].rstrip()
    through = found.string[: found.end()]
    return not (
        wording.negation.search(through)
        or wording.condition.search(through)
        or wording.hedge.search(before)
    )
