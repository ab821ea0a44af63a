"""A message among others: the questions that it holds, and whether it leans on an earlier one."""

import re
from collections.abc import Sequence

from balie_kit.language import fold
from balie_kit.small_talk import small_talk, without_small_talk
from balie_rag.retrieval.terms import subject_words

MOST_QUESTIONS = 3
_LONGEST_TO_SPLIT = 50  # words; a longer message tells one story, whatever its question marks
_CONTEXT_WORDS = 40

_AND = "e|y|en|and"
_ALSO = "tamb[eé]m|tb|tbm|tambi[eé]n|adem[aá]s|ook|also"
_ASKS = """qual|quais|quant[oa]s?|qto|qnto?|quando|como|onde|vcs|voc[eê]s|tem|posso|aceitam?
    |entregam|cu[aá]l(?:es)?|cu[aá]nt[oa]s?|cu[aá]ndo|c[oó]mo|d[oó]nde|puedo|tienen|aceptan|hacen
    |hoe|hoeveel|wat|wanneer|waar|welke?|kan|kun|kunnen|mag|hebben|\\w+en[ ]jullie
    |how|what|whats|when|where|which|can|do|does|is|are"""
_OPENS_QUESTION = re.compile(rf"\W*(?:{_ASKS})\b", re.IGNORECASE | re.VERBOSE)
_AFTER_QUESTION = re.compile(r"(?<=\?)\s+|(?<=[^\W\d]\?)(?=¿)")
_BEFORE_QUESTION = re.compile(
    rf"(?:,?[ ](?:{_AND})[ ](?:(?:{_ALSO})[ ])?|\n)(?=¿?(?:{_ASKS})\b)", re.IGNORECASE | re.VERBOSE
)
_ASPECT_WORDS = """custa custam custo preco valor fica sai qto qnto tempo prazo demora leva funciona
    cuesta cuestan precio vale sale tiempo plazo tarda kost kosten prijs duur duurt lang werkt
    cost costs price long take takes work works"""
_ASPECTS = frozenset(_ASPECT_WORDS.split())
_GOES_ON = re.compile(
    rf"(?:{_AND}|mas|pero|maar|but|so|entao|entonces|dus|(?:what|how) about|i mean[t]?"
    r"|quis dizer|digo|me refiero|ik bedoel(?:de)?)\b"
)
_POINTS_BACK = re.compile(
    r"\b(?:el[ea]s?|del[ea]s?|nel[ea]s?|[dn]?iss[o]|[dn]?ess[ea]s?|es[oae]|es[oa]s|ell[oa]s?"
    r"|dat|die|deze|daar\w*|er(?:voor|van|mee|op)|it|its|that|this|they|them|their|those|these"
    r"|he|she|him|her)\b"
)


def questions_in(message: str) -> list[str]:
    """The separate questions, or else the message. A remark stays with its question."""
    if len(message.split()) > _LONGEST_TO_SPLIT:
        return [message]
    pieces = []
    for sentence in _AFTER_QUESTION.split(message):
        first, *rest = _BEFORE_QUESTION.split(sentence)
        # In "I moved and can I change my address" there is only one question.
        asks = "?" in first or _OPENS_QUESTION.match(without_small_talk(first))
        pieces += [first, *rest] if asks and topic_words(first) else [sentence]
    questions: list[str] = []
    for piece in filter(str.strip, pieces):
        if questions and not _is_another(piece, questions[-1]):
            questions[-1] += f" {piece.strip()}"
        else:
            questions.append(piece.strip())
    questions = list(dict.fromkeys(questions))
    return questions if 1 < len(questions) <= MOST_QUESTIONS else [message]


def leans_back(question: str) -> bool:
    """It opens as a sequel ("e pro sul?"), points back ("is it free?"), or names nothing."""
    plain = fold(without_small_talk(question)).lstrip("¿¡")
    # "É" asks a question of its own, though without its accent it would be "and".
    goes_on = _GOES_ON.match(plain) and not without_small_talk(question).lower().startswith("é")
    return bool(goes_on or _POINTS_BACK.search(plain)) or not topic_words(question)


def topic_words(question: str) -> list[str]:
    """What a question is about, without the price, time or manner that it asks of that."""
    return [word for word in subject_words(without_small_talk(question)) if word not in _ASPECTS]


def context_of(history: Sequence[str]) -> str:
    """The last message that said something, after the one that it leans on in turn."""
    said = [text for text in history if text.strip() and not small_talk(text)]
    count = 2 if said and leans_back(said[-1]) else 1
    return " ".join(word for text in said[-count:] for word in text.split()[-_CONTEXT_WORDS:])


def _is_another(piece: str, before: str) -> bool:
    """A question with a topic of its own, and not the one before put in more words or fewer."""
    plain = fold(without_small_talk(piece)).lstrip("¿")
    asks = "?" in piece or _OPENS_QUESTION.match(plain) or _GOES_ON.match(plain)
    own, earlier = set(topic_words(piece)), set(topic_words(before))
    return bool(asks and own - earlier and earlier - own) and not _POINTS_BACK.search(plain)
