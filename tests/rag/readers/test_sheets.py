import csv
import io
import re
from datetime import datetime, time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from balie_kit.errors import Invalid
from balie_rag.ingestion.document import Part
from balie_rag.ingestion.readers import Limits
from balie_rag.ingestion.readers.cell_format import shown
from balie_rag.ingestion.readers.delimited import read_csv
from balie_rag.ingestion.readers.source import Source
from tests.rag.readers.making import read, read_text, saved, workbook

DAY = datetime.fromisoformat("2025-02-01")
HEADER = ["question", "answer", "category", "language", "url", "audience"]
ROWS = [
    ["Qual é o preço?", "R$ 1.299,90", "Preços", "pt-BR", "https://loja.example/p", ""],
    ["Qual é o código?", "00123", "", "", "", "Interno"],
    ["Kan ik ruilen?", 'Ja; één keer, "gratis".\nDaarna € 5.', "", "Nederlands", "", ""],
]
PARTS = [
    Part("R$ 1.299,90", None, ROWS[0][0], ROWS[0][4], {"category": "Preços", "lang": "pt"}),
    Part("00123", None, ROWS[1][0], None, {"audience": "staff"}),
    Part(ROWS[2][1], None, ROWS[2][0], None, {"lang": "nl"}),
]
LAYOUTS = {
    "clean": [HEADER, *ROWS],
    "title": [["Perguntas e respostas, 2025"], [], ["Autor:", "Loja"], HEADER, *ROWS],
    "empty rows": [[], HEADER, [""] * 6, ROWS[0], [], [" "], *ROWS[1:], []],
    "empty columns": [["", *row, ""] for row in [HEADER, *ROWS]],
    "reordered": [row[::-1] for row in [HEADER, *ROWS]],
    "header twice": [HEADER, ROWS[0], HEADER, *ROWS[1:]],
    "pt": [["PERGUNTA", " Resposta: ", "Categoria", "Idioma", "Link", "Público"], *ROWS],
    "nl": [["Vraag", "ANTWOORD", "Categorie", "Taal", "URL", "Doelgroep"], *ROWS],
    "es": [
        ["Pregunta del cliente", "respuesta", "Categoría", "Idioma", "Enlace", "Interno"],
        *ROWS,
    ],
}


def as_csv(rows, delimiter=","):
    file = io.StringIO()
    csv.writer(file, delimiter=delimiter).writerows(rows)
    return file.getvalue()


@pytest.mark.parametrize("layout", LAYOUTS)
async def test_a_faq_reads_the_same_however_it_is_saved(layout):
    rows = LAYOUTS[layout]
    clean = await read("faq.xlsx", saved(workbook(rows)))
    assert (clean.title, clean.parts) == ("faq", PARTS)
    for delimiter in ",;\t|":
        for encoding in ("utf-8", "utf-8-sig", "cp1252", "utf-16"):
            assert await read("faq.csv", as_csv(rows, delimiter).encode(encoding)) == clean


@given(
    st.lists(st.from_regex(r'[aé1][aé1,;"|\t .]{0,12}[aé1]', fullmatch=True), min_size=2),
    st.sampled_from(",;\t"),
)
def test_any_punctuation_in_cells_survives(cells, delimiter):
    data = as_csv([["Question", "Answer"], *(["Why?", cell] for cell in cells)], delimiter)
    document = read_csv(Source("a.csv", data.encode("cp1252"), Limits()))
    assert [part.text for part in document.parts] == cells


@pytest.mark.parametrize(
    ("column", "private", "public"),
    [
        ("Audience", "Staff only", "customers"),
        ("Interno?", "Sim", "Não"),
        ("Público", "não", "sim"),
        ("Só funcionários", "x", ""),
        ("Zichtbaarheid", "alleen medewerkers", "iedereen"),
        ("Status", "Uso interno", "Revisado"),
    ],
)
async def test_marks_for_staff(column, private, public):
    text = f"Q;A;{column}\nOne?;Secret;{private}\n;More secret;\nTwo?;Open;{public}\n"
    secret, other = (await read("a.csv", text)).parts
    assert (secret.text, secret.metadata["audience"]) == ("Secret\n\nMore secret", "staff")
    assert other.metadata.get("audience") != "staff"


@pytest.mark.parametrize(
    "label", ["FAQ (uso interno)", "Doelgroep;intern", "Staff only", "Custos internos"]
)
@pytest.mark.parametrize("rows", ["Q;A;B\nOne?;Secret;", "Item;Custo;Nota\nJarra;12;x"])
async def test_a_label_above_the_header_marks_every_row(label, rows):
    (part,) = (await read("a.csv", f"{label}\n{rows}")).parts
    assert part.metadata == {"audience": "staff"}


async def test_the_name_of_a_sheet_and_a_status_mark_rows_too():
    book = workbook([["Item", "Status"], ["Jarra", "Ativo"], ["Filtro", "Interno"]])
    book.create_sheet("Interno").append(["Margem de 40%"])
    book.create_sheet("Custos internos").append(["Frete a R$ 9"])
    parts = (await read("a.xlsx", saved(book))).parts
    assert [part.metadata.get("audience") for part in parts] == [None, "staff", "staff", "staff"]
    assert "Filtro" not in parts[0].text


async def test_a_header_of_two_rows_and_a_header_alone():
    text = await read_text("a.csv", ";PAC;;Sedex;\nRegião;Dias;Preço;Dias;Preço\nSul;5;10;2;30")
    assert text.startswith("| Região | PAC Dias | PAC Preço | Sedex Dias | Sedex Preço |\n")
    with pytest.raises(Invalid, match="no text"):
        await read("a.csv", "Região;Dias\n")


async def test_a_column_pair_for_each_language():
    text = "question_en,answer_en,Vraag (NL),Antwoord (NL),Internal answer\nWhen?,Now,Wanneer?,Nu,x"
    parts = (await read("a.csv", text)).parts
    found = [(part.section, part.text, part.metadata["lang"]) for part in parts]
    assert found == [("When?", "Now", "en"), ("Wanneer?", "Nu", "nl")]


async def test_html_in_an_answer():
    text = "sep=;\nquestion;answer\nWhere?;<p>See <a href='https://a.example/'>this</a></p>"
    assert await read_text("a.csv", text) == "See [this](https://a.example/)"


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("Price?,R$ 1,90,5", "row 2 has more cells"),
        ('One?,"Open,\nTwo?,Secret,staff', "row 2: a quote"),
        ("One?,Yes,staf", "row 2: the audience `staf` is unknown"),
        ("One?,,", "no text"),
    ],
)
async def test_a_doubtful_row_is_named(rows, cause):
    with pytest.raises(Invalid, match=cause):
        await read("a.csv", f"question,answer,audience\n{rows}\n")


@pytest.mark.parametrize(
    ("column", "mark"),
    [("Interno", "✓"), ("Alleen medewerkers", "v"), ("Interno (sim/não)", "sim")],
)
async def test_a_tick_marks_a_row_for_staff(column, mark):
    public, private = (await read("a.csv", f"Item;Preço;{column}\nJarra;5;\nCopo;9;{mark}")).parts
    assert "Copo" not in public.text
    assert private.metadata == {"audience": "staff"}


async def test_a_note_where_a_mark_belongs_is_refused():
    with pytest.raises(Invalid, match="row 2: under `Interno`, write `yes`"):
        await read("a.csv", "Item;Preço;Interno\nJarra;5;pode dar 20% de desconto")


@pytest.mark.parametrize(
    ("column", "is_shown"),
    [
        ("Custo (interno)", False),
        ("Notes (internal)", False),
        ("Observações internas", False),
        ("Preço de custo", False),
        ("Inkoopprijs excl. btw", False),
        ("Cost per item", False),
        ("Preço custo R$", False),
        ("Observação (uso interno)", False),
        ("Supplier (staff only)", False),
        ("Desconto máximo (uso interno)", False),
        ("Internal notes (do not share)", False),
        ("Internal price", False),
        ("Fornecedor (interno)", False),
        ("Memória interna", True),
        ("Diâmetro (interno)", True),
        ("Price (private)", True),
        ("Valor de compra", True),
        ("Custo do frete", True),
    ],
)
async def test_a_column_for_staff_is_left_out(column, is_shown):
    text = await read_text("a.csv", f"Item;{column};Preço\nJarra;128;249")
    assert ("128" in text, "| 249 |" in text) == (is_shown, True)


async def test_a_column_for_staff_is_left_out_under_a_header_of_two_rows():
    text = await read_text(
        "a.csv", "Item;;Preços;\nNome;Cor;Preço de custo;Venda\nJarra;Azul;128;249"
    )
    assert ("128" in text, "| 249 |" in text) == (False, True)


@pytest.mark.parametrize(
    "text",
    [
        "Naam,Prijs,Voorraad\nMok,12.50,5,\nPet,9,3,",
        "Updated,May 2026\nPeso até (kg),1,5,10\nSul,15,25,40",
        "Item,Preço\nJarra,5\n\nPeso,1,5,10\nSul,15,25,40",
    ],
)
async def test_a_wider_row_need_not_hold_a_split_price(text):
    assert " | 5 |" in await read_text("a.csv", text)


@pytest.mark.parametrize("price", ["49,90", "R$ 1.049,9", "€ 49,-"])
async def test_a_price_that_its_comma_has_split_is_refused(price):
    rows = "Atualizado,maio\nProduto,Preço,Estoque\nRegata,30,5\nCamiseta,{},12"
    with pytest.raises(Invalid, match="row 4 has more cells than the header's 3"):
        await read("a.csv", rows.format(price))
    assert f"| {price} | 12 |" in await read_text("a.csv", rows.format(f'"{price}"'))


@pytest.mark.parametrize(
    "text",
    [
        "Produto,Preço 2026,Estoque\nRegata,30,5\nCamiseta,49,90,12",
        "Produto,Preço,Estoque\nRegata,30,5\n\nCamiseta,49,90,12",
        "Produto,Preço,Obs\nRegata,30,nova\nCamiseta,49,90,",
    ],
)
async def test_a_split_price_is_refused_whatever_stands_around_it(text):
    with pytest.raises(Invalid, match="more cells than the header's 3"):
        await read("a.csv", text)


async def test_other_sheets_are_tables_and_keep_staff_rows_apart():
    text = "Tabela;;\n;;\nCódigo;Preço;Interno\n00123;R$ 1.299,90;\n\na|b;5,00;sim\n"
    head = "## Tabela\n\n| Código | Preço | Interno |\n| --- | --- | --- |\n"
    assert (await read("a.csv", text)).parts == [
        Part(head + "| 00123 | R$ 1.299,90 |  |"),
        Part(head + r"| a\|b | 5,00 | sim |", metadata={"audience": "staff"}),
    ]


async def test_two_tables_on_a_sheet_have_their_own_headers():
    text = "Região;Dias\nSul;3\n\nNorte;9\n\nProduto;Preço\nFiltro;12\n"
    first, second = (await read("a.csv", text)).parts
    assert first.text.endswith("| Sul | 3 |\n| Norte | 9 |")
    assert second.text.startswith("| Produto | Preço |")


@pytest.mark.parametrize(
    ("value", "code", "mark", "expected"),
    [
        (1299.9, '"R$" #,##0.00', ",", "R$ 1.299,90"),
        (1299.9, "_-[$R$-416]\\ * #,##0.00_-;\\-[$R$-416]\\ * #,##0.00_-", ",", "R$ 1.299,90"),
        (-5, "$#,##0.00_);[Red]($#,##0.00)", ".", "($5.00)"),
        (-5, "0.0", ".", "-5.0"),
        (12000, "#,##0", None, "12000"),
        (2.675, "0.00", ".", "2.68"),
        (123, "00000", None, "00123"),
        (1310100, "00000\\-000", None, "01310-100"),
        (1234567890, '000"."000"."000"-"00', ",", "012.345.678-90"),
        (0.155, "0.0%", ",", "15,5%"),
        (0.1 + 0.2, "General", ",", "0,3"),
        (7891234567890, "General", None, "7891234567890"),
        (3, '0 "dias"', None, "3 dias"),
        (0, '0.00;-0.00;"grátis"', None, "grátis"),
        (DAY, "dd/mm/yyyy", None, "01/02/2025"),
        (DAY, "mm-dd-yy", None, "2025-02-01"),
        (DAY.replace(hour=9, minute=5), "d-m-yy hh:mm", None, "1-2-25 09:05"),
        (DAY, 'd "de" mmmm', None, "2025-02-01"),
        (time(18, 30), "h:mm AM/PM", None, "6:30 PM"),
        (time(18, 30), 'hh"h"mm', None, "18h30"),
    ],
)
def test_cells_as_shown(value, code, mark, expected):
    assert shown(value, code, mark) == expected


async def test_numbers_in_a_workbook_read_like_their_text():
    book = workbook([HEADER, *ROWS])
    sheet = book.active
    sheet["B2"], sheet["B2"].number_format = 1299.9, '"R$" #,##0.00'
    sheet["B3"], sheet["B3"].number_format = 123, "00000"
    sheet["E2"], sheet["E2"].hyperlink = "abrir", ROWS[0][4]
    sheet.column_dimensions["F"].hidden = True  # the mark must hold all the same
    assert (await read("faq.xlsx", saved(book))).parts == PARTS


async def test_what_a_workbook_hides_is_left_out_and_merged_cells_repeat():
    rows = [["Região", "Dias", "Custo"], ["Sul", 3, 77], [None, 4, 78], ["Velho", 5, 79]]
    book = workbook(rows)
    book.active.merge_cells("A2:A3")
    book.active.column_dimensions["C"].hidden = True
    book.active.row_dimensions[4].hidden = True
    book.create_sheet("Margens").append(["segredo"])
    book["Margens"].sheet_state = "hidden"
    table = "| Região | Dias |\n| --- | --- |\n| Sul | 3 |\n| Sul | 4 |"
    assert await read_text("a.xlsx", saved(book)) == table

    book.active.auto_filter.ref = "A1:C4"
    book.active.auto_filter.add_filter_column(0, ["Sul"])
    assert await read_text("a.xlsx", saved(book)) == table + "\n| Velho | 5 |"


async def test_each_sheet_is_named_and_a_far_cell_costs_nothing():
    book = workbook([["Pergunta", "Resposta"], ["Quando?", "Hoje"]])
    book.create_sheet("Notas")["XFD1048576"] = "Longe"
    assert (await read("a.xlsx", saved(book))).parts == [
        Part("Hoje", section="Quando?", metadata={"sheet": "Sheet"}),
        Part("Longe", section="Notas", metadata={"sheet": "Notas"}),
    ]


async def test_a_formula_without_a_result_is_refused():
    with pytest.raises(Invalid, match=re.escape("formula in B2")):
        await read("a.xlsx", saved(workbook([["Item", "Total"], ["Filtro", "=2*6"]])))
