import json
import unicodedata

import docx
import pytest

from balie_kit.errors import Invalid
from balie_rag.ingestion.document import Document, Part
from tests.rag.readers.making import read, read_all, read_text, saved


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16"])
@pytest.mark.parametrize("text", ["Não", "één", "¿Año?", "É", "“It’s” – €5", "AÇÃO nº 1"])
async def test_short_texts_in_any_encoding(text, encoding):
    assert await read_text("a.txt", text.encode(encoding)) == text


async def test_characters_are_normalised():
    typed = unicodedata.normalize("NFD", "Devo\xadlução\xa0já\u200b\U000e0041 \r\n\x1b[32mfi\0m\r")
    assert await read_text("a.txt", typed) == "Devolução já\nfim"


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
async def test_front_matter_stays_as_typed(newline):
    text = """\ufeff---
Título: Trocas
lang: no
url: https://loja.example/ajuda/trocas
version: 1.10
code: 00123
opens: 9:30
country: NO
updated: 2025-02-01
stock: 3
featured: true
tags: [a, "1"]
odd: .nan
---
Veja [frete](frete) e `[x](y)`.<!-- margem: 40% -->
"""
    assert await read("a.md", text.replace("\n", newline)) == Document(
        "Trocas",
        [Part("Veja [frete](https://loja.example/ajuda/frete) e `[x](y)`.")],
        lang="no",
        url="https://loja.example/ajuda/trocas",
        metadata={
            "version": "1.10",
            "code": "00123",
            "opens": "9:30",
            "country": "NO",
            "updated_at": "2025-02-01",
            "stock": 3,
            "featured": True,
            "tags": ["a", "1"],
            "odd": ".nan",
        },
    )


@pytest.mark.parametrize(
    "front",
    [
        "---\nAudience: Internal\n---",
        "\n--- \nstaff_only: yes\npublic: true\n---",
        "---\npublic: false\n...",
        "---\ndraft: true\n---",
        "<!-- do not edit -->\n---\ndraft: true\n---",
        "---\nmetadata:\n\taudience: [staff]\n---",
        '+++\naudience = "staff"\n+++',
    ],
)
async def test_a_mark_for_staff_in_front_matter(front):
    assert (await read("a.md", f"{front}\nText")).metadata == {"audience": "staff"}


@pytest.mark.parametrize(
    ("front", "cause"),
    [
        ("---\naudience: staff\ntitle: Trocas: como fazer\n---", "line 3"),
        ("---\naudience: staff", "no closing"),
        ("---\naudience:staff\n---", "name: value"),
        ("---\naudience: staff\naudience: customer\n---", "twice"),
        ("---\na: &a [*a]\n---", "nested too deeply"),
        (
            "---\na0: &a0 x\n"
            + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))
            + "---",
            "more than 10000 values",
        ),
    ],
)
async def test_broken_front_matter_is_refused(front, cause):
    with pytest.raises(Invalid, match=cause):
        await read("a.md", f"{front}\nText")


async def test_titles_and_rules():
    assert (await read("a.md", "# **Frete** #\nText")).title == "Frete"
    assert (await read("help/Frete grátis.MD", "Text\n# Later")).title == "Frete grátis"
    ruled = "---\nJust a line\n---\n```\n<!-- shown -->\n```"
    assert await read_text("a.md", ruled) == ruled


async def test_json_lines():
    lines = [
        '{"id": 7, "title": "Frete", "text": "a\u2028b\\u0000\\ud800", "lang": "pt-BR",'
        ' "url": "https://a.example/", "metadata": {"version": 1.10, "n": 2, "x": NaN}}',
        "",
        json.dumps({"Vraag": "Wanneer?", "Antwoord": "Nu", "intern": True}),
    ]
    first, second = await read_all("a.jsonl", "\r\n".join(lines))
    metadata = {"version": "1.10", "n": 2}
    assert first == Document("Frete", [Part("a\nb")], "7", "pt", "https://a.example/", metadata)
    assert (second.title, second.parts) == ("Wanneer?", [Part("Nu", section="Wanneer?")])
    assert second.metadata == {"audience": "staff"}
    assert second.id == (await read("a.jsonl", lines[2])).id


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"id": "b", "text": "cut', "not valid JSON"),
        ("[1]", "expected one object"),
        ('{"text": "x", "audience": "st\\ud800\\u0000af"}', "the audience `staf` is unknown"),
        ('{"id": "b", "text": " "}', "it has no `text`"),
        ('{"id": "b", "text": ["x"]}', ".* must be strings"),
        ('{"text": "x", "metadata": "y"}', "`metadata` must be an object"),
        ('{"id": "a", "text": "other"}', "the id `a` is already used on line 1"),
    ],
)
async def test_json_lines_errors_name_the_line(line, cause):
    with pytest.raises(Invalid, match=f"a.jsonl: line 3: {cause}"):
        await read_all("a.jsonl", '{"id": "a", "text": "fine"}\n\n' + line)


async def test_word():
    word = docx.Document()
    word.add_heading("Garantia", 0)
    word.add_paragraph().add_run("Prazo").bold = True
    line = word.add_paragraph("O modelo _AB*2 custa R$ 5 [novo].")
    line.add_run(" Margem de 40%.").font.hidden = True
    table = word.add_table(2, 2)
    for index, text in enumerate(["Item", "Meses", "Jarra", "12"]):
        table.cell(*divmod(index, 2)).text = text
    document = await read("a.docx", saved(word))
    assert document.title == "Garantia"
    assert document.parts[0].text.split("\n\n") == [
        "# Garantia",
        "## Prazo",
        "O modelo _AB*2 custa R$ 5 [novo].",
        "| Item | Meses |\n| --- | --- |\n| Jarra | 12 |",
    ]
