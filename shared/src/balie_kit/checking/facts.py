"""Checks that each figure in a reply has the same value somewhere in the evidence.

A wrong amount, link, code or contact detail does harm, and code can be sure of it. A quantity,
date or time can be put in many ways, so one that is not found is a question for the judge.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from decimal import Decimal

from balie_contracts.rag import Passage
from balie_kit.checking import amounts
from balie_kit.checking.evidence import Evidence
from balie_kit.checking.figures import figures_in
from balie_kit.checking.figures.scanner import Fact, Figure, readable
from balie_kit.checking.findings import Doubt
from balie_kit.checking.known import Known, passage_facts, values_in
from balie_kit.checking.stance import Stance, stance_on
from balie_kit.language import detect_language

_IDENTIFIERS = ("code", "phone", "phone ending", "email", "link")
_FILE_NAME = re.compile(
    r"(?i)[\w.-]+\.(pdf|docx?|xlsx?|csv|txt|jpe?g|png|json|xml|ya?ml|html?|js|php|exe|dll|jar|log"
    r"|ini|conf|cfg|pem|crt|key|sql|bat|tar|gz|properties)"
)
_LETTER_CODE = re.compile(r"[A-Z]{6,}")
_SHORTEST_CODE = 4  # shorter ones are names and sizes: MP3, B2B, size 42


@dataclass
class FigureFindings:
    problems: list[str] = field(default_factory=list)
    doubts: list[Doubt] = field(default_factory=list)
    # The figures that only a page or the policy could support, whether or not one does.
    general: list[Figure] = field(default_factory=list)


def check_figures(reply: str, lang: str | None, evidence: Evidence) -> FigureFindings:
    everything = figures_in(reply, lang)
    figures = [figure for figure in everything if figure.means]
    found = FigureFindings()
    words = [each for each in everything if not each.means and _LETTER_CODE.fullmatch(each.text)]
    if not (figures or words):
        return found
    counts = amounts.counts_in(everything)
    known = Known(evidence, lang, counts)
    discussed = _earlier_amounts(evidence, lang, known)
    proven, worked_out = _proven(figures, known.facts, counts)
    found.problems += [_not_found(word).repair for word in words if _is_miscopied(word, known)]
    text = readable(reply)
    # What the customer gave, and a right calculation starts from.
    inputs = known.counted_from(fact for figure in proven for fact in figure.means)
    inputs |= {("number", count) for count in counts if worked_out}
    for figure in figures:
        is_typed = not known.typed.isdisjoint(figure.means)
        if figure in proven:
            if figure not in worked_out and known.particular.isdisjoint(figure.means):
                found.general.append(figure)
            continue
        if is_typed and any(f[0] in _IDENTIFIERS for f in figure.means & known.typed):
            continue
        stance = stance_on(figure, text, lang)
        if _is_money(figure, stance):
            stated = [*discussed, *proven]
            _money(found, figure, stance, is_typed, stated, counts, known, evidence)
        elif is_typed:
            if not (stance.is_detached or inputs & figure.means):
                found.doubts.append(_only_typed(figure))
        elif not _is_counted(figure, known):
            found.general.append(figure)
            if not _must_be_exact(figure):
                found.doubts.append(_not_found(figure))
            elif not _holders(figure, evidence.collection):  # no chance would put it there
                found.problems.append(_not_found(figure).repair)
    return found


def _proven(
    figures: Sequence[Figure], facts: set[Fact], counts: set[Decimal]
) -> tuple[list[Figure], list[Figure]]:
    """The figures that hold, and those among them that the reply works out from the others."""
    proven = [figure for figure in figures if not facts.isdisjoint(figure.means)]
    stated = len(proven)
    # Twice, since a total may come before the subtotal that it rests on.
    for figure in [each for each in figures if each.kind == "amount"] * 2:
        if figure not in proven and amounts.is_worked_out(figure, proven, counts):
            proven.append(figure)
    return proven, proven[stated:]


def _earlier_amounts(evidence: Evidence, lang: str | None, known: Known) -> list[Figure]:
    """What an earlier reply worked out stays proven for as long as its inputs do."""
    discussed: list[Figure] = []
    for reply in evidence.earlier_replies:
        figures = figures_in(reply, detect_language(reply) or lang)
        proven, worked_out = _proven(figures, known.facts, amounts.counts_in(figures))
        for figure in worked_out:
            known.facts |= figure.shows
            known.particular |= figure.shows
        discussed += proven
    return discussed


def _is_money(figure: Figure, stance: Stance) -> bool:
    """Also a discount or fee in percent, and a bare number that is paid or given."""
    if ("number", 0) in figure.shows or ("percent", 100) in figure.shows:
        return False  # other words for "free" and "in full"
    if figure.kind != "quantity":
        return figure.kind == "amount"
    if any(unit == "percent" for unit, _ in figure.means):
        return stance.is_about_money
    is_bare = re.fullmatch(r"[\d.,]+", figure.text) and not stance.counts_something
    return bool(is_bare) and (stance.is_paid or bool(re.search(r",\d\d$", figure.text)))


def _money(
    found: FigureFindings,
    figure: Figure,
    stance: Stance,
    is_typed: bool,
    stated: list[Figure],
    counts: set[Decimal],
    known: Known,
    evidence: Evidence,
) -> None:
    lang = detect_language(evidence.customer_texts[-1]) if evidence.customer_texts else None
    asked = [each for text in evidence.customer_texts[-1:] for each in figures_in(text, lang)]
    theirs = [f for f in figures_in(stance.sentence, stance.lang) if known.typed & f.means]
    how = amounts.explain(
        figure,
        [amount for each in stated for amount in amounts.amounts_of(each)],
        counts | amounts.counts_in(asked),
        values_in((fact for each in stated for fact in each.shows), "percent"),
        list(known.records.columns.values()),
        values_in(known.facts, "any money"),
    )
    subject = _subject(figure)
    repair = f"{subject} is in no passage or tool result. Correct it, or leave it out."
    if is_typed:
        if stance.is_detached or stance.is_supposed:
            found.doubts.append(_only_typed(figure))
        else:
            found.problems.append(_only_typed(figure).repair)
    elif how:
        question = (
            f"{subject} is not in the evidence, but equals {how}. Is that the right sum here?"
        )
        found.doubts.append(Doubt(question, repair))
    elif amounts.is_worked_out(figure, [*stated, *theirs], counts) and theirs:
        question = f"{subject} rests on the customer's own figure. Is it given only as an example?"
        found.doubts.append(Doubt(question, repair))
    elif any(stance.shares_words_with(p.text) for p in _holders(figure, evidence.collection)):
        found.general.append(figure)
        found.doubts.append(_not_found(figure))
    else:
        found.problems.append(repair)


def _is_miscopied(word: Figure, known: Known) -> bool:
    """A word in capitals may be just a word, unless a record has it but for one letter."""
    if word.shows & (known.facts | known.typed):
        return False
    written = word.text.lower()
    codes = (str(value) for unit, value in known.records.facts if unit == "code")
    return any(
        len(code) == len(written) and sum(map(str.__ne__, code, written)) == 1 for code in codes
    )


def _is_counted(figure: Figure, known: Known) -> bool:
    numbers = values_in(figure.shows, "number") if figure.kind == "quantity" else set()
    return any(("counted", number) in known.facts for number in numbers)


def _must_be_exact(figure: Figure) -> bool:
    if figure.kind == "quantity":  # a long number with no label is an order or a ticket
        return bool(re.fullmatch(r"\d{5,}", figure.text)) and not figure.text.endswith("00")
    if figure.kind == "code":
        return len(re.sub(r"\W", "", figure.text)) >= _SHORTEST_CODE
    return figure.kind not in ("amount", "date", "time") and not _FILE_NAME.fullmatch(figure.text)


def _holders(figure: Figure, passages: Sequence[Passage]) -> list[Passage]:
    return [each for each in passages if not passage_facts(each).isdisjoint(figure.means)]


def _subject(figure: Figure) -> str:
    return f'The {figure.kind} "{figure.text[:100]}"'


def _only_typed(figure: Figure) -> Doubt:
    subject = f"{_subject(figure)} comes only from the customer"
    return Doubt(
        f"{subject}. Does the reply merely repeat it as theirs, or wrongly confirm or promise it?",
        f"{subject}, so it is not confirmed. Leave it out.",
    )


def _not_found(figure: Figure) -> Doubt:
    subject = _subject(figure)
    return Doubt(
        f"{subject} was not found in what the reply rests on. Does the evidence give it, in other"
        " words or by plain reasoning, for the same thing?",
        f"{subject} is in no passage that you cited and no tool result. Copy the right one and cite"
        " it, or leave it out.",
    )
