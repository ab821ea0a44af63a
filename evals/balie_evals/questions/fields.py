"""A golden question, from its fields as people type them in four languages."""

import ast
import json
import re
from contextlib import suppress
from typing import Any, Literal

from pydantic import ValidationError

from balie_contracts.calibration import LabelledQuestion
from balie_kit.config_file import describe
from balie_kit.errors import Invalid
from balie_kit.language import bare_words
from balie_rag.ingestion.readers.fields import language
from balie_rag.ingestion.readers.text import clean, one_line

_NAMES = {
    "id": "id",
    "question": "question, questions, query, pergunta, perguntas, pregunta, preguntas, vraag",
    "answerable": "answerable, is answerable, respondivel, tem resposta, respondible,"
    " tiene respuesta, beantwoordbaar",
    "document_ids": "document ids, documentids, document id, document, documents, documento,"
    " documentos, documenten",
    "answers": "answers, answer, resposta, respostas, respuesta, respuestas, antwoord, antwoorden",
    "lang": "lang, language, idioma, lingua, taal",
    "split": "split",
}
_FIELD_OF = {name: field for field, names in _NAMES.items() for name in names.split(", ")}
_YES = {"true", "yes", "y", "t", "1", "1 0", "sim", "s", "verdadeiro", "si", "verdadero"}
_YES |= {"ja", "j", "waar"}
_NO = {"false", "no", "n", "f", "0", "0 0", "nao", "falso", "nee", "onwaar"}
_NOTHING = {"", "-", "–", "—", "n/a", "na", "#n/a", "nan", "null", "none"}


class GoldenQuestion(LabelledQuestion):
    id: str
    split: Literal["calibrate", "test"] | None = None

    @property
    def names_a_passage(self) -> bool:
        return bool(self.document_ids or self.answers)


def field_named(name: str) -> str | None:
    """`Answerable (yes/no)` is `answerable`."""
    return _FIELD_OF.get(bare_words(re.sub(r"\(.*\)", "", name[:100])))


def question_from(fields: dict[str, Any], default_id: str) -> GoldenQuestion | None:
    """None if nobody has labelled it yet."""
    document_ids = _document_ids(fields.get("document_ids"))
    answers = _listed(fields.get("answers"))
    answerable = _yes_or_no(fields.get("answerable"))
    if answerable is None and not (document_ids or answers):
        return None
    if answerable is False and (document_ids or answers):
        raise Invalid("it is marked unanswerable, yet has a document or an answer.")
    if not (question := _text(fields.get("question"))):
        raise Invalid("it has a label but no question.")
    try:
        return GoldenQuestion.model_validate(
            {
                "id": one_line(_text(fields.get("id"))) or default_id,
                "question": question,
                "answerable": answerable is not False,
                "lang": language(_text(fields.get("lang"))),
                "document_ids": document_ids,
                "answers": answers,
                "split": bare_words(_text(fields.get("split"))) or None,
            }
        )
    except ValidationError as error:
        raise Invalid(describe(error.errors())) from None


def _text(value: Any) -> str:
    if isinstance(value, dict | list):
        raise Invalid("it has a list or an object where text belongs.")
    text = "" if value is None else clean(str(value))
    return "" if text.lower() in _NOTHING else text


def _yes_or_no(value: Any) -> bool | None:
    if not (text := _text(value)):
        return None
    if bare_words(text) not in _YES | _NO:
        raise Invalid(f"under `answerable`, write yes or no, not `{one_line(text)[:40]}`.")
    return bare_words(text) in _YES


def _listed(value: Any, separators: str = r"[|\n]") -> list[str]:
    """A cell has its items on lines or between bars, or holds a list that a program wrote."""
    if isinstance(value, str) and re.fullmatch(r"""\[\s*(["'].*)?\]""", value.strip(), re.DOTALL):
        for parse in (json.loads, ast.literal_eval):
            with suppress(ValueError, SyntaxError, RecursionError):
                return _listed(parse(value.strip()))
    items = value if isinstance(value, list) else re.split(separators, _text(value))
    return list(dict.fromkeys(text for item in items if (text := _text(item))))


def _document_ids(value: Any) -> list[str]:
    # A comma parts ids too, but in `Prazos, frete e taxas.md` it belongs to the name.
    has_spaced_name = isinstance(value, str) and re.search(r"[^\s,;|] +[^\s,;|]", value)
    return _listed(
        value,
        r"[|;\n]|(?:(?<=\.\w{2})|(?<=\.\w{3})|(?<=\.\w{4}))," if has_spaced_name else r"[|;\n,]",
    )
