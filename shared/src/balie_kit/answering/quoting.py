"""Answering without a model: what to quote or to offer, and how a quote reads."""

import re
from dataclasses import dataclass

from balie_contracts.rag import Passage, SearchResponse
from balie_kit.answering.tables import TABLE, has_matching_rows, tables_as_lines
from balie_kit.language import detect_language

MOST_OPTIONS = 3

_OPENING_HEADINGS = re.compile(r"\A\s*(#{1,6} .*\n+)+(?=\S)")


@dataclass(frozen=True)
class Quote:
    passages: list[Passage]  # one for each question of the message


@dataclass(frozen=True)
class Option:
    label: str
    passage: Passage


@dataclass(frozen=True)
class Choices:
    options: list[Option]

    @property
    def passages(self) -> list[Passage]:
        return [option.passage for option in self.options]


def choose(found: SearchResponse, question: str) -> Quote | Choices | None:
    """A quote if every question has a strong passage, and None if a person must answer.

    When only one of two questions has, the customer picks: a quote would pass over the other.
    """
    passages = [passage for passage in found.passages if found.verdict_on(passage) != "none"]
    if not passages:
        return None
    if found.verdict == "strong" and all(each.verdict == "strong" for each in found.questions):
        best = {passage.question: passage for passage in reversed(passages)}
        return Quote(
            [best[each.text] for each in found.questions if each.text in best] or passages[:1]
        )
    options: dict[str, Passage] = {}
    # A runner-up may be in any language, but the last place goes to one that can surely be read.
    lang = detect_language(question)
    rest = sorted(passages[2:], key=lambda passage: bool(lang) and passage.lang not in (lang, None))
    for passage in passages[:2] + rest:
        options.setdefault(_label(passage), passage)
    return Choices([Option(*option) for option in options.items()][:MOST_OPTIONS])


def quote_text(passage: Passage, question: str) -> str:
    """Under its heading, so that a bare "Yes, you can" never seems to answer another question."""
    question = passage.question or question
    heading = " › ".join(filter(None, _names(passage)))
    # The excerpt was chosen by meaning, and may have missed the very row that was asked for.
    text = passage.excerpt or passage.text
    if TABLE.search(text) and has_matching_rows(passage.text, question, heading):
        text = passage.text
    body = tables_as_lines(_OPENING_HEADINGS.sub("", text), question, heading).strip()
    return f"**{heading}**\n{body}"


def _label(passage: Passage) -> str:
    """The section comes first, as a phone shows only the start of a label."""
    title, section = _names(passage)
    return f"{section} ({title})" if title and section else title or section


def _names(passage: Passage) -> tuple[str, str]:
    """The title and the innermost heading. A question needs no title to be understood."""
    title = " ".join(passage.title.replace("*", "").split())
    section = " ".join((passage.section or "").rpartition(" > ")[2].replace("*", "").split())
    if section.endswith("?") or section.casefold() == title.casefold():
        title = ""
    return (title, section) if title or section else (passage.document_id, "")
