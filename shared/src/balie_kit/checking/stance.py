"""How a reply holds a figure: as a fact, or as something that it asks, denies or supposes."""

import re
from dataclasses import dataclass

from balie_kit.checking.figures.scanner import Figure
from balie_kit.checking.wording import CLAUSE_BREAK, SENTENCE, plain, stems, wordings


@dataclass(frozen=True)
class Stance:
    sentence: str
    lang: str | None
    # "Às 18h não tenho", "Shall I book 15 January?" and "you mentioned 45 days" confirm nothing.
    is_detached: bool
    # "If your order is R$ 200".
    is_supposed: bool
    is_about_money: bool
    is_paid: bool  # "posso devolver 480"
    counts_something: bool

    def shares_words_with(self, text: str) -> bool:
        return bool(stems(self.sentence) & stems(text))


def sentence_at(position: int, text: str) -> re.Match[str] | None:
    return next((each for each in SENTENCE.finditer(text) if position < each.end()), None)


def stance_on(figure: Figure, text: str, lang: str | None) -> Stance:
    """`text` is the reply, as the figure's position counts in it."""
    found = sentence_at(figure.start, text)
    start, end = found.span() if found else (0, len(text))
    figure_end = figure.start + len(figure.text)
    before = CLAUSE_BREAK.split(plain(text[start : figure.start]))[-1]
    after, *later = CLAUSE_BREAK.split(plain(text[figure_end:end]))
    clause = f"{before} {after}"
    spoken = wordings(lang)
    # "It is R$ 50, anything else?" asks only at its end, but "15 January, at 14:00?" throughout.
    is_asked = "?" in text[start:end] and (figure.kind in ("date", "time") or not later)
    is_year = re.fullmatch(r"(19|20)\d\d", figure.text)
    next_word = re.match(r" ?[a-z]+", after)
    return Stance(
        text[start:end],
        lang,
        is_asked or any(w.negation.search(clause) or w.theirs.search(clause) for w in spoken),
        any(w.condition.search(before) or w.supposing.search(before.rstrip()) for w in spoken),
        any(w.paying.search(clause) for w in spoken),
        any(w.paying.search(" ".join(before.split()[-2:])) for w in spoken) and not is_year,
        bool(next_word) and not any(w.linking.match(after.strip()) for w in spoken),
    )
