"""Checks that each figure in a reply has the same value somewhere in the evidence.

A wrong amount, link, code or contact detail does harm, and code can be sure of it. A quantity,
date or time can be put in many ways, so one that is not found is a question for the judge.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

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
_MAX_SUMS = 30
_ENOUGH_PROBLEMS = 8
_SHORTEST_CODE = 4  # shorter ones are names and sizes: MP3, B2B, size 42


@dataclass
class FigureFindings:
    problems: list[str] = field(default_factory=list)
    doubts: list[Doubt] = field(default_factory=list)
    # The figures that only a page or the policy could support, whether or not one does.
    general: list[Figure] = field(default_factory=list)


def check_figures(reply: str, lang: str | None, evidence: Evidence) -> FigureFindings:
    figures = figures_in(reply, lang)
    if not any(each.means or _LETTER_CODE.fullmatch(each.text) for each in figures):
        return FigureFindings()
    return _Check(readable(reply), figures, lang, evidence).run()


class _Check:
    def __init__(
        self, text: str, figures: list[Figure], lang: str | None, evidence: Evidence
    ) -> None:
        self._text, self._figures, self._lang, self._evidence = text, figures, lang, evidence
        self._counts = amounts.counts_in(figures)
        self._known = Known(evidence, lang, self._counts)
        self._discussed = [
            each for reply in evidence.earlier_replies for each in self._recall(reply)
        ]
        self._stated, self._worked_out = _proven(figures, self._known.facts)
        self._found = FigureFindings()

    def run(self) -> FigureFindings:
        known, found = self._known, self._found
        proven = {*self._stated, *self._worked_out}
        found.general += [f for f in self._stated if known.particular.isdisjoint(f.means)]
        # What the customer gave, and a right calculation starts from.
        inputs = known.counted_from(fact for figure in proven for fact in figure.means)
        inputs |= {("number", count) for count in self._counts if self._worked_out}
        for figure in self._figures:
            if len(found.problems) >= _ENOUGH_PROBLEMS:
                break
            if figure.means and figure not in proven:
                self._weigh(figure, inputs)
            elif _LETTER_CODE.fullmatch(figure.text) and _is_miscopied(figure, known):
                found.problems.append(_not_found(figure).repair)
        return found

    def _recall(self, reply: str) -> list[Figure]:
        """What an earlier reply worked out stays proven for as long as its inputs do."""
        figures = figures_in(reply, detect_language(reply) or self._lang)
        stated, worked_out = _proven(figures, self._known.facts)
        self._known.add(fact for figure in worked_out for fact in figure.shows)
        return stated + worked_out

    def _weigh(self, figure: Figure, inputs: set[Fact]) -> None:
        found, typed = self._found, figure.means & self._known.typed
        if any(unit in _IDENTIFIERS for unit, _ in typed):
            return
        stance = stance_on(figure, self._text, self._lang)
        is_money = _is_money(figure, stance)
        is_example = (
            stance.is_detached
            or stance.is_supposed
            or (typed <= self._known.calculated and not stance.is_about_money)
        )
        if typed and is_money and not is_example:
            found.problems.append(_only_typed(figure).repair)
        elif typed:
            if is_money or not (stance.is_detached or inputs & figure.means):
                found.doubts.append(_only_typed(figure))
        elif is_money:
            self._weigh_money(figure, stance)
        elif not _is_counted(figure, self._known):
            found.general.append(figure)
            if not _must_be_exact(figure):
                found.doubts.append(_not_found(figure))
            elif not _holders(figure, self._evidence.collection):  # no chance would put it there
                found.problems.append(_not_found(figure).repair)

    def _weigh_money(self, figure: Figure, stance: Stance) -> None:
        found, subject = self._found, _subject(figure)
        repair = f"{subject} is in no passage or tool result. Correct it, or leave it out."
        theirs = [each for each in self._figures if each.means & self._known.typed]
        theirs = theirs or [each for each in self._asked if each.kind == "amount"]
        operands = [*self._stated, *self._worked_out, *theirs]
        if how := self._explain(figure):
            question = (
                f"{subject} is not in the evidence, but equals {how}. Is that sum right here?"
            )
            found.doubts.append(Doubt(question, repair))
        elif theirs and amounts.is_worked_out(figure, operands, self._figures):
            question = f"{subject} rests on the customer's own figure. Is it only an example?"
            found.doubts.append(Doubt(question, repair))
        elif any(
            stance.shares_words_with(p.text) for p in _holders(figure, self._evidence.collection)
        ):
            found.general.append(figure)
            found.doubts.append(_not_found(figure))
        else:
            found.problems.append(repair)

    @cached_property
    def _asked(self) -> list[Figure]:
        latest = self._evidence.customer_texts[-1:]
        return [figure for text in latest for figure in figures_in(text, self._lang)]

    def _explain(self, figure: Figure) -> str | None:
        stated = [*self._discussed, *self._stated, *self._worked_out]
        return amounts.explain(
            figure,
            [amount for each in stated for amount in amounts.amounts_of(each)],
            amounts.counts_near(figure, self._figures) | amounts.counts_near(figure, self._asked),
            values_in((fact for each in stated for fact in each.shows), "percent"),
            list(self._known.records.columns.values()),
            values_in(self._known.facts, "any money"),
        )


def _proven(figures: Sequence[Figure], facts: set[Fact]) -> tuple[list[Figure], list[Figure]]:
    """The figures that the evidence has, and the amounts that the reply works out from them."""
    stated = [figure for figure in figures if not facts.isdisjoint(figure.means)]
    unproven = [f for f in figures if f.kind == "amount" and f.means and facts.isdisjoint(f.means)]
    worked_out: list[Figure] = []
    # Twice, since a total may come before the subtotal that it rests on.
    for figure in unproven[:_MAX_SUMS] * 2:
        if figure not in worked_out and amounts.is_worked_out(figure, stated + worked_out, figures):
            worked_out.append(figure)
    return stated, worked_out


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
