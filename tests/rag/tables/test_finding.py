"""Which parts of a document are tables."""

import pytest

from balie_rag.ingestion.document import Document, Part
from balie_rag.ingestion.tables import split_off_tables

TABLE = "| Item | Cor | Preço |\n| --- | --- | --- |\n| Jarra | Azul | 9 |\n| Copo | a\\|b | 5 |"


def found(*parts):
    document, tables = split_off_tables("a", Document("Loja", list(parts)), lambda *_: (False, []))
    return document, [table["info"] for table in tables]


def test_notes_stay_with_their_table_and_totals_are_no_rows():
    text = f"## Verão\n\nSó no Pix.\n\n{TABLE}\n| Xícaras |  |  |\n| **Total** |  | 14 |\n"
    _, (first, second) = found(Part(text), Part(TABLE))
    assert (first["name"], first["notes"], first["rows"]) == ("a", "## Verão\n\nSó no Pix.", 2)
    assert first["columns"][1]["values"] == ["Azul", "a|b"]
    assert second["name"] == "a#2"


@pytest.mark.parametrize(
    "part",
    [
        Part(TABLE, page=1),
        Part(TABLE, section="Quanto custa?"),
        Part(f"{TABLE}\n\nExceto no Norte."),
        Part(f"# Loja\n\n## Antigos\n\n{TABLE}"),
    ],
)
def test_a_table_that_needs_its_surroundings_stays_text(part):
    assert found(part)[1] == []


@pytest.mark.parametrize(("cell", "is_embedded"), [("Azul", False), ("Azul. " * 80, True)])
def test_of_a_large_table_only_prose_is_embedded(cell, is_embedded):
    part = Part(TABLE + f"\n| Prato | {cell} | 7 |" * 2000)
    [kept] = found(part)[0].parts
    assert (kept == part) == is_embedded
    assert is_embedded or kept.text.endswith("- Preço: 5 – 9")
