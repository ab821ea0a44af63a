import operator

import pytest
from hypothesis import given
from hypothesis import strategies as st

from balie_contracts.tables import Condition
from balie_kit.errors import Invalid
from tests.rag.tables.catalogue import HEADER, ROWS, table_of


def chosen(cells, op, value, lang="pt", sort=None):
    table = table_of(["x"], [[cell] for cell in cells], lang)
    where = [Condition(column="x", op=op, value=value)] if op else []
    return [row["x"] for row in table.query(where, sort, 1000).rows]


@pytest.mark.parametrize(
    ("cells", "lang"),
    [
        (["R$ 59,90", "R$ 60", "R$ 1.234,56"], None),
        (["59,90", "60,00", "1.234"], None),
        (["59.90", "60", "1,234"], "pt"),
        (["R$59", "R$60", "R$1.234"], None),
        (["59", "60", "1.234"], "nl"),
        (["$59.90", "$60.00", "$1,234.56"], "en"),
        (["€ 59,-", "60 EUR", "1 234,56 €"], "nl"),
        (["59,9", "60.00", "1.234.567"], "pt"),
        (["Grátis", "a partir de R$ 60,00", "R$ 61,00/kg"], "pt"),
        (["-R$ 70,00", "**R$ 60,00**", "R$ 100,00"], "pt"),
        (["1 dia", "60 dias", "100 dias úteis"], "pt"),
        (["1 mês", "60 meses", "100 meses"], "pt"),
        (["5.99E+01", "6,0E+01", "1.2E+03"], "pt"),
        (["0,250", "60", "61,5"], "en"),
    ],
)
def test_amounts_as_people_write_them(cells, lang):
    with_gaps = [*cells, *cells, "", "sob consulta"]
    assert chosen(with_gaps, "<=", 60, lang) == cells[:2] * 2
    assert chosen(with_gaps, ">", "60", lang) == cells[2:] * 2
    assert chosen(with_gaps, "=", 60.0, lang) == [cells[1]] * 2
    assert chosen(with_gaps, "=", "Sob Consulta", lang) == ["sob consulta"]
    assert chosen(["", *cells[::-1]], None, None, lang, sort="x") == [*cells, ""]
    assert chosen(["", *cells], None, None, lang, sort="-X") == [*cells[::-1], ""]


def test_a_value_may_be_written_like_the_cells():
    cells = ["R$ 59,90", "R$ 1.234,56"]
    assert chosen(cells, "=", "1.234,56") == chosen(cells, "=", "1234.56") == cells[1:]
    assert chosen(cells, "<", "R$ 1.000") == chosen(cells, "<", "60 reais") == cells[:1]


def test_measures_of_one_kind_compare():
    cells = ["250 g", "1 kg", "1,5kg"]
    assert chosen(cells, ">=", "1 kg") == chosen(cells, ">", "999 g") == cells[1:]


@pytest.mark.parametrize(
    ("cells", "lang"),
    [
        (["01/02/2025", "02/01/2026"], "pt"),
        (["1 de fevereiro de 2025", "2-mrt-25"], None),
        (["Feb 1, 2025", "14 Mar 2025"], "en"),
        (["1-2-25", "13-1-26"], "en"),
        (["02/01/2025", "01/13/2026"], "pt"),
        (["2025-02-01 09:30", "2026-01-02"], "en"),
    ],
)
def test_dates(cells, lang):
    assert chosen(cells, "=", "2025-02-01", lang) == cells[:1]
    assert chosen(cells, ">", cells[0], lang) == cells[1:]


def test_a_code_keeps_its_zeros():
    assert chosen(["00123", "123", "0123"], "=", "00123") == ["00123"]
    assert chosen(["00123", "00124"], "=", 123) == []
    long = ["12345678901234567", "12345678901234568"]
    assert chosen(long, "=", int(long[1])) == long[1:]
    assert chosen(["01000-000", "20000-000"], "<=", "01310100") == ["01000-000"]


def test_case_and_accents_do_not_count_and_nothing_else_is_special():
    cells = ["G", "GG", "Pão  de Açúcar", "100%", "a_b", "[Jarra](https://a.example/g)", "C++", ""]
    assert chosen(cells, "=", "g") == ["G"]
    assert (
        chosen(cells, "=", "PAO DE ACUCAR") == chosen(cells, "contains", "ão de aç") == cells[2:3]
    )
    assert chosen(cells, "=", "jarra") == cells[5:6]
    assert chosen(cells, "=", "") == [""]
    for sign, expected in {
        "%": ["100%"],
        "_": ["a_b"],
        "+": ["C++"],
        ".*": [],
        "' or 1=1": [],
    }.items():
        assert chosen(cells, "contains", sign) == expected


@pytest.mark.parametrize(
    ("cells", "value", "cause"),
    [
        (["P", "M"], 5, "holds text"),
        (["01/02/2025", "03/04/2025"], "2025-01-01", "holds text"),
        (["R$ 5", "€ 6"], 5, "holds text"),
        (["R$ 5", "R$ 6"], "€ 5", r"cannot be compared with `x`, as in `R\$ 6`"),
        (["5", "6"], "cheap", "cannot be compared"),
        (["250 g", "1 kg"], 1, "cannot be compared"),
        (["5", "6"], "5 kg", "cannot be compared"),
    ],
)
def test_a_comparison_that_would_be_a_guess_is_refused(cells, value, cause):
    with pytest.raises(Invalid, match=cause):
        chosen(cells, "<", value, "en")


@given(
    st.lists(st.text("aB é,.1%", max_size=4).map(str.strip), min_size=1).filter(any),
    st.text("Ab1.", max_size=2),
)
def test_text_matches_as_a_plain_search_would(cells, value):
    cells = [" ".join(cell.split()) for cell in cells]
    expected = [cell for cell in cells if value.lower() in cell.lower()]
    assert chosen(cells, "contains", value) == expected


@given(st.lists(st.integers(0, 10**8), min_size=1), st.integers(0, 10**8), st.sampled_from("<>"))
def test_prices_compare_to_the_cent(cents, limit, op):
    def written(amount):
        return f"R$ {amount // 100:,}".replace(",", ".") + f",{amount % 100:02}"

    holds = {"<": operator.le, ">": operator.ge}[op]
    expected = [written(amount) for amount in [*cents, limit] if holds(amount, limit)]
    assert chosen(map(written, [*cents, limit]), f"{op}=", limit / 100) == expected


def test_columns_tell_their_usual_values():
    table = table_of([*HEADER, "Vazia", "Cor"], [[*row, "", "x"] for row in ROWS])
    code, name, colour, _, price, _, again = (column.info() for column in table.columns)
    assert (code.type, code.lowest, code.highest) == ("code", "00001", "00320")
    assert (price.type, price.lowest, price.highest) == ("number", "R$ 39,90", "R$ 1.234,56")
    assert colour.values == ["Azul Marinho", "Branca", "Cinza", "Preta"]
    assert (name.distinct, again.name) == (16, "Cor #8")
    with pytest.raises(Invalid, match=r"no column `Peso`\. It has `Código`, `Produto`"):
        table.query([], "Peso", 1)
