"""Which actions a reply says were taken, or are being taken, for this customer."""

import re
from collections.abc import Iterator
from functools import lru_cache

from balie_kit.checking.claim_phrases import PHRASES, Action, Phrases
from balie_kit.language import detect_language, fold

__all__ = ["Action", "claimed_actions"]

_SENTENCE = re.compile(r"¿?(?:[^.!?¿\n]|[.](?=\w))+[.!?]*")
_CLAUSE_BREAK = re.compile(
    r"[,;:](?!\d)| [–—-] |[–—]|\b(?:mas|porem|entao|por isso|pero|asi que|maar|dus|but|so)\b"
    r"|\b(?:e|y|en|and)(?= (?:ja|ya|vou|voy|ik|i|we|eu)\b)"
)
_NOISE = re.compile(r"[^\w\s$€£'#.,;:!?¿–—-]|_")
_PARTICULAR = re.compile(r"[$€£] ?\d|\d ?(?:€|reais|euro|dol)|\b[a-z]+-\d{3}|#\d|\d[.,]\d\d\b")
# Asking for approval is not the action, and the ledger has its own words for it.
_AWAITS_APPROVAL = re.compile(
    r"\b(?:para|for|ter|a|pending|awaiting|aguardando|pendiente de) (?:su |a )?"
    r"(?:aprovacao|analise|aprobacion|revision|approval|review|goedkeuring|beoordeling)"
)
_A_FEW_WORDS = r"(?: \S+){0,8}? "


def claimed_actions(reply: str) -> set[Action]:
    """Not what policy says, nor what is denied, asked or offered."""
    claimed: set[Action] = set()
    lang = detect_language(reply)
    # Spanish "sí" is no condition, though "si" is.
    text = _NOISE.sub(" ", fold(re.sub(r"\b[Ss]í\b", "", reply)).replace("’", "'"))
    for sentence in _SENTENCE.findall(text):
        for spoken in {lang, detect_language(sentence)} - {None} or PHRASES:
            assert spoken
            claimed.update(_claims(sentence, PHRASES[spoken]))
    return claimed


def _claims(sentence: str, phrases: Phrases) -> Iterator[Action]:
    if sentence.startswith("¿"):
        return
    clauses = [" ".join(c.split()) for c in _CLAUSE_BREAK.split(sentence.rstrip(".!?"))]
    if "?" in sentence:
        clauses.pop()  # "I refunded it, anything else?" asks only at its end
    kinds = [phrases.done]
    if not _compiled(phrases.condition).search(sentence):
        kinds.append(phrases.promised)
        if _PARTICULAR.search(sentence):
            kinds.append(phrases.general)
    for clause in clauses:
        for action, pattern in (item for kind in kinds for item in kind.items()):
            if action != "transfer" and _AWAITS_APPROVAL.search(clause):
                continue
            if any(_is_asserted(found, phrases) for found in _compiled(pattern).finditer(clause)):
                yield action


def _is_asserted(found: re.Match[str], phrases: Phrases) -> bool:
    before, through = found.string[: found.start()].rstrip(), found.string[: found.end()]
    return not (
        _compiled(phrases.negation).search(through)
        or _compiled(phrases.condition).search(before)
        or _compiled(phrases.hedge).search(before)
    )


@lru_cache(maxsize=128)
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"(?<!\w)(?:{pattern.replace(' … ', _A_FEW_WORDS)})(?!\w)")
