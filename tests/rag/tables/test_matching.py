"""Which rows a customer's own words pick, and when they pick none."""

import pytest

from balie_rag.tables.matching import match
from balie_rag.tables.question import read_question
from tests.rag.tables.catalogue import COLOURS, HEADER, PRICES, ROWS, table_of

CATALOGUE = table_of(HEADER, ROWS)
SHOP = table_of(
    ["Artikel", "Kleur", "Maat", "Gewicht", "Prijs", "Voorraad", "Omschrijving"],
    [
        [name, colour, size, weight, price, "42", f"Retour is gratis. {name} " + "Mooi. " * 20]
        for name, colour, size, weight, price in [
            ("Schoen", "Wit", "41", "900 g", "€ 42,00"),
            ("Schoen", "Wit", "42", "1 kg", "€ 80,00"),
            ("Schoen", "Rood", "42", "1,2 kg", "€ 85,00"),
            ("Tas 20 l", "Zwart", "", "500 g", "€ 30,00"),
        ]
    ],
    "nl",
)


def asking(question, *earlier, table=CATALOGUE):
    return match(table, "catalogo", read_question(question), list(map(read_question, earlier)))


def picked(found, *columns):
    rows = found.table.rows(found.rows, 0).rows
    return [" ".join(row[column] for column in columns) for row in rows]


@pytest.mark.parametrize(
    "question",
    [
        "tem camiseta basica branca G?",
        "Boa tarde! Vocês têm a Camiseta Básica na cor branca, tamanho G?",
        "CAMISETAS BASICAS BRANCAS TAM G",
        "quanto custa a camizeta basica em branco g",
        "nao tem camiseta basica branca G em estoque?",
        "quero 2 camisetas basicas brancas G",
        "tem no G a camiseta basica branca?",
        "qual o preço do 00004?",
    ],
)
def test_size_g_is_not_size_gg(question):
    found = asking(question)
    assert found.is_complete
    assert picked(found, "Produto", "Cor", "Tamanho") == ["Camiseta Básica Branca G"]


@pytest.mark.parametrize(
    ("question", "products"),
    [
        ("oq vcs tem ate 60 reais?", ["Regata", "Camiseta Básica", "Pijama"]),
        ("o que tem por menos de R$ 60,00", ["Regata", "Camiseta Básica"]),
        ("tenho 50 reais, o que posso comprar?", ["Regata", "Camiseta Básica"]),
        ("algo entre 60 e 70 reais", ["Pijama", "Short de Corrida", "Camiseta Estampada"]),
        ("camisetas até 60", ["Camiseta Básica"]),
        ("produtos acima de 1.000 reais", ["Jaqueta de Couro"]),
        ("tem algo de mais de 1 mil?", ["Jaqueta de Couro"]),
        ("¿qué tienen hasta 40?", ["Regata"]),
        ("anything under R$40?", ["Regata"]),
    ],
)
def test_limits_on_the_price(question, products):
    found = asking(question)
    assert found.is_complete
    assert list(dict.fromkeys(picked(found, "Produto"))) == products
    assert {row["Produto"] for row in found.shown().rows} == set(products)


def test_the_cheapest_and_the_dearest():
    assert asking("qual a calça mais barata?").shown().rows[0]["Produto"] == "Calça de Moletom"
    assert asking("qual o produto mais caro").shown().rows[0]["Preço"] == "R$ 1.234,56"


def test_of_many_rows_each_product_is_shown_first():
    shown = asking("o que tem na cor preta?").shown()
    assert shown.total == 80
    assert [row["Produto"] for row in shown.rows] == list(PRICES)[:10]
    budget = [row["Produto"] for row in asking("algo ate 60 reais").shown().rows]
    assert budget == ["Regata"] * 4 + ["Camiseta Básica"] * 3 + ["Pijama"] * 3


def test_asked_which_colours_each_colour_is_shown():
    shown = asking("quais cores tem a camiseta basica?").shown()
    assert {row["Cor"] for row in shown.rows} == set(COLOURS)


def test_alternatives():
    found = asking("tem regata preta ou cinza, P, M?")
    assert picked(found, "Cor", "Tamanho") == ["Preta P", "Preta M", "Cinza P", "Cinza M"]
    found = asking("calça jeans ou camisa polo, preta G")
    assert picked(found, "Produto") == ["Camisa Polo", "Calça Jeans"]


@pytest.mark.parametrize(
    ("question", "rows"),
    [
        ("hebben jullie witte schoenen in maat 42?", ["Wit 42"]),
        ("rode schoen", ["Rood 42"]),
        ("schoenen tot 80 euro", ["Wit 41", "Wit 42"]),
        ("schoen van minder dan 1 kg", ["Wit 41"]),
        ("schoen maat vanaf 42", ["Wit 42", "Rood 42"]),
        ("wat kost de tas van 20l?", ["Zwart "]),
    ],
)
def test_in_dutch_with_numbers_for_sizes(question, rows):
    found = asking(question, table=SHOP)
    assert found.is_complete
    assert picked(found, "Kleur", "Maat") == rows


def test_a_follow_up_changes_one_thing():
    first = "tem regata branca G?"
    assert picked(asking("e GG?", first), "Código") == ["00065"]
    assert picked(asking("e na cor preta?", first, "e GG?"), "Código") == ["00070"]
    assert picked(asking("quanto custa?", first), "Código") == ["00064"]
    assert len(asking("tem pijama?", first).rows) == 20
    assert len(asking("o que vcs tem em GG?", first).rows) == 64
    assert not asking("e GG?", "tem regata roxa G?").is_complete


@pytest.mark.parametrize(
    "question",
    [
        "posso trocar a camiseta basica branca G?",
        "como lavo a calça jeans",
        "quando tem pijama?",
        "tem camiseta basica roxa G?",
        "tem camiseta basica branca XG?",
        "tem regata nao branca?",
        "tem moletom sem bolso?",
        "tem regata jeans?",
        "regata ate 10 reais",
        "regata ate 50 euros",
        "tem bolsa preta?",
    ],
)
def test_rows_are_not_the_whole_answer(question):
    assert not asking(question).is_complete


@pytest.mark.parametrize(
    "question",
    [
        "frete gratis acima de 200 reais?",
        "parcela em ate 12x?",
        "posso devolver em ate 30 dias?",
        "vcs abrem ate 18h?",
        "qual o preço?",
        "aceitam boleto?",
        "i'm here, it's ok",
        "obrigado",
        "14",
        "",
    ],
)
def test_other_questions_pick_no_rows(question):
    assert asking(question) is None


def test_a_word_in_a_description_settles_nothing():
    assert not asking("is retour gratis?", table=SHOP).is_complete


def test_a_budget_picks_nothing_from_shipping_fees():
    fees = table_of(["Região", "Preço"], [["Sul", "R$ 15,00"], ["Norte", "R$ 45,00"]])
    assert asking("oq vcs tem ate 60 reais?", table=fees) is None
    assert picked(asking("qual o preço para o norte?", table=fees), "Preço") == ["R$ 45,00"]


MODELS = table_of(
    ["Produto", "Preço"],
    [
        ["Tênis Nike Air Max 90", "R$ 799,90"],
        ["Meia Nike Air", "R$ 39,90"],
        ["iPhone 14", "R$ 3.999,00"],
        ["iPhone 15", "R$ 4.999,00"],
        ["iPhone 15 Pro", "R$ 6.999,00"],
        ["TV 43 polegadas", "R$ 1.599,00"],
        ["TV 50 polegadas", "R$ 2.199,00"],
    ],
)


@pytest.mark.parametrize(
    ("question", "products"),
    [
        ("quanto custa o nike air max 90?", ["Tênis Nike Air Max 90"]),
        ("nike max 90 reais", ["Meia Nike Air"]),
        ("iphone 15 pro", ["iPhone 15 Pro"]),
        ("tem tv de 50 polegadas?", ["TV 50 polegadas"]),
        ("quero 2 meias", ["Meia Nike Air"]),
        ("nike air max 270", None),
        ("iphone 14 pro", None),
        ("tem iphone se?", None),
        ("tem tv de 55 polegadas?", None),
    ],
)
def test_a_models_name_is_not_taken_for_a_budget_a_count_or_filler(question, products):
    found = asking(question, table=MODELS)
    assert (picked(found, "Produto") if found.is_complete else None) == products


@pytest.mark.parametrize(
    ("columns", "shirt", "coat"),
    [
        (["De", "Por"], ["79,90", "49,90"], ["199,00", "150,00"]),
        (["Preço", "Preço promocional"], ["79,90", "49,90"], ["199,00", ""]),
        (["Price", "Sale price"], ["49.90", ""], ["199.00", "0"]),
        (["Prijs", "Actiekorting"], ["€ 49,90", "€ 5,00"], ["€ 199,00", "€ 20,00"]),
        (["Adviesprijs", "Verkoopprijs"], ["79,90", "49,90"], ["199,00", "150,00"]),
    ],
)
def test_a_budget_is_about_what_the_customer_would_pay(columns, shirt, coat):
    table = table_of(["Produto", *columns], [["Casaco", *coat], ["Camiseta", *shirt]])
    assert picked(asking("algo ate 60", table=table), "Produto") == ["Camiseta"]
    assert picked(asking("algo acima de 60", table=table), "Produto") == ["Casaco"]
