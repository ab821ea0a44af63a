"""A sheet of questions and answers: one part per row."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from balie_kit.errors import Invalid
from balie_kit.language import bare_words
from balie_rag.ingestion.document import Part
from balie_rag.ingestion.readers.fields import field_name, language, metadata_from
from balie_rag.ingestion.readers.text import one_line
from balie_rag.ingestion.readers.web_page import fragment_to_markdown

QUESTION = {"question", "questions", "q", "pergunta", "perguntas", "questao", "duvida", "duvidas"}
QUESTION |= {"pregunta", "preguntas", "vraag", "vragen"}
ANSWER = {"answer", "answers", "a", "response", "reply", "resposta", "respostas", "respuesta"}
ANSWER |= {"respuestas", "antwoord", "antwoorden"}
# `Question ID` is about the question, and `Internal answer` is not the one for customers.
_ABOUT = {"id", "no", "nr", "n", "numero", "number", "type", "tipo", "date", "data", "status"}
_ABOUT |= {"url", "link", "internal", "interna", "interno", "intern", "interne", "category"}
_ABOUT |= {"time", "tempo", "tiempo", "prazo", "count"}
_HTML = re.compile(r"</(p|a|b|i|li|ul|ol|div|span|strong|em|h\d|table)>|<br\s*/?>", re.IGNORECASE)
_HEADER_WITHIN = 30  # rows that are not empty
_MAX_VALUE = 500  # characters; a longer cell is prose, which no one filters on


class Row(NamedTuple):
    number: int  # as the person who opens the file sees it
    cells: list[str]

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""


@dataclass(frozen=True)
class Header:
    position: int
    pairs: dict[str | None, tuple[int, int]]  # by language: columns of question and answer


def find_header(rows: Sequence[Row]) -> Header | None:
    for position, row in enumerate(rows[:_HEADER_WITHIN]):
        questions, answers = _columns(row.cells, QUESTION), _columns(row.cells, ANSWER)
        pairs = {
            lang: (column, answers[lang])
            for lang, column in questions.items()
            if answers.get(lang, column) != column
        }
        if pairs:
            return Header(position, pairs)
    return None


def _columns(names: list[str], wanted: set[str]) -> dict[str | None, int]:
    """For each language named (`Answer (NL)`), the column with the plainest fitting name."""
    found: dict[str | None, int] = {}
    split = [bare_words(name).split() if len(name) < 60 else [] for name in names]
    for column, words in sorted(enumerate(split), key=lambda item: len(item[1])):
        fits = {word for word in words if word in wanted and (len(word) > 1 or len(words) == 1)}
        if fits and len(words) <= 4 and not _ABOUT & set(words):
            lang = next((code for word in words if (code := _served_language(word))), None)
            found.setdefault(lang, column)
    return found


def _served_language(word: str) -> str | None:
    code = language(word)  # other codes are words too: `de`, `da`, `to`
    return code if code in ("pt", "nl", "es", "en", "fr", "it") else None


def faq_parts(rows: Sequence[Row], header: Header) -> list[Part]:
    names = rows[header.position].cells
    used = {column for pair in header.pairs.values() for column in pair}
    others = {
        column: field_name(name) or bare_words(name).replace(" ", "_")
        for column, name in enumerate(names)
        if column not in used and bare_words(name) and "html" not in bare_words(name).split()
    }
    body = [row for row in rows[header.position + 1 :] if not _repeats(row, names, used)]
    parts = [
        part
        for lang, columns in header.pairs.items()
        for part in _answers(body, *columns, others, lang)
    ]
    if not parts:
        raise Invalid("no row under the header has an answer, so there is no text.")
    return parts


def _repeats(row: Row, names: list[str], columns: set[int]) -> bool:
    return all(row.cell(column).casefold() == names[column].casefold() for column in columns)


def _answers(
    rows: list[Row], asks: int, answers: int, others: dict[int, str], lang: str | None
) -> list[Part]:
    parts: list[Part] = []
    question = ""
    above: dict[str, Any] = {}
    for row in rows:
        cells = [(name, row.cell(column)) for column, name in others.items()]
        try:
            own = metadata_from(
                (name, value) for name, value in cells if len(value) <= _MAX_VALUE or name == "url"
            )
        except Invalid as error:
            raise Invalid(f"row {row.number}: {error}") from None
        if lang:
            own["lang"] = lang
        # A row without a question goes on with the one above, and is as private as that one.
        continues = not row.cell(asks)
        if not continues:
            question, above = one_line(row.cell(asks)), own
        metadata = {**above, **own}
        if not (answer := row.cell(answers)):
            continue
        text = fragment_to_markdown(answer, metadata.get("url")) if _HTML.search(answer) else answer
        url = metadata.pop("url", None)
        part = Part(text, section=question or None, url=url, metadata=metadata)
        if continues and parts and replace(parts[-1], text=text) == part:
            part = replace(part, text=f"{parts.pop().text}\n\n{text}")
        parts.append(part)
    return parts
