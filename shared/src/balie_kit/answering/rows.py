"""Rows of a table as a passage, which a model can cite and a quote can show."""

from itertools import accumulate

from balie_contracts.rag import Passage
from balie_contracts.tables import TableInfo, TableRows
from balie_kit.answering.tables import tables_as_lines

_SOME_OF = {
    "pt": "Mostrando {shown} de {total} resultados.",
    "nl": "Dit zijn {shown} van de {total} resultaten.",
    "es": "Mostrando {shown} de {total} resultados.",
    "en": "Showing {shown} of {total} results.",
}
_NEAREST = {
    "pt": "Não encontrei exatamente isso na lista. O mais próximo:",
    "nl": "Precies dat vond ik niet in de lijst. Dit komt het dichtst in de buurt:",
    "es": "No encontré exactamente eso en la lista. Lo más parecido:",
    "en": "I did not find exactly that in the list. The nearest:",
}


def rows_passage(
    table: TableInfo,
    found: TableRows,
    lang: str | None,
    longest: int,
    *,
    only_near: bool = False,
    always_count: bool = False,
) -> Passage:
    """It says when it is not all of the rows, or not quite the ones that were asked for.

    It has as many rows as fit in about `longest` characters.
    """
    lang = next((code for code in (lang, table.lang) if code in _SOME_OF), None) or "en"
    names = list(found.rows[0])
    sizes = accumulate(sum(len(name) + len(row[name]) for name in names) for row in found.rows)
    rows = found.rows[: max(sum(size <= longest for size in sizes), 1)]
    lines = [names, ["---"] * len(names), *([row[name] for name in names] for row in rows)]
    grid = "\n".join("| " + " | ".join(c.replace("|", r"\|") for c in row) + " |" for row in lines)
    counts = _SOME_OF[lang].format(shown=len(rows), total=found.total)
    blocks = [table.notes, only_near and _NEAREST[lang], grid]
    blocks.append((always_count or found.total > len(rows)) and counts)
    text = "\n\n".join(block for block in blocks if isinstance(block, str) and block)
    own = {"text": text, "excerpt": tables_as_lines(text, "").strip(), "score": 1}
    return Passage.model_validate(dict(table) | own)
