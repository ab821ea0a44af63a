"""Comments, struck-out text and raised digits, as every reader hands them over."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from balie_rag.ingestion.readers.markup import as_rendered, struck
from tests.rag.readers.making import read, read_text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("R$ 19⁹⁰ hoje", "R$ 19,90 hoje"),
        ("R$ 1.299<sup>90</sup>", "R$ 1.299,90"),
        ("R$ 19<sup>,90</sup>", "R$ 19,90"),
        ("R$ 19,⁹⁰", "R$ 19,90"),
        ("**R$ 19**⁹⁰", "**R$ 19,90**"),
        ("R$ 19^90", "R$ 19,90"),
        ("$1,299⁹⁹ or £5^99^", "$1,299.99 or £5.99"),
        ("19⁹⁵ €", "19,95 €"),
        ("R$ 199¹ e R$ 19,90²", "R$ 199 (¹) e R$ 19,90 (²)"),
        ("R$ 19,90¹²", "R$ 19,90 (¹²)"),
        ("10⁶ ciclos em 30¹ dias", "10^6 ciclos em 30^1 dias"),
        ("De ~~R$ 249,00~~ por R$ 179,00", "por R$ 179,00"),
        ("Custa R$ ~~249~~ 179", "Custa R$ 179"),
        ("Custa ~~R$ 249~~R$ 179", "Custa R$ 179"),
        ("Was **~~$30~~** $20", "$20"),
        ("12~~0~~5", "12 5"),
        ("<del>€ 9</del> <s>€ 8</s> € 7", "€ 7"),
        ('<span style="text-decoration: line-through">€ 9</span> € 7', "€ 7"),
        ("~R$ 249,00~ R$ 179,00", "R$ 179,00"),
        ("2\u03364\u03369\u0336 179", "179"),
        ("- ~~Frete grátis\naté maio~~\n- Pix", "- Pix"),
        ("| ~~Jarra~~ | R$ 9 |\n| Copo | ~~R$ 5~~ |", "| Copo |  |"),
        ("| ~~R$ 9~~ | R$ 8 |", "|  | R$ 8 |"),
        ("Sim.<!-- margem\n\n# 40% --> Não.", "Sim. Não."),
        ("Sim.\n[//]: # (margem)", "Sim.\n"),
        ("Sim.\n<!-- margem\n\nde 40%", "Sim.\n"),
    ],
)
def test_what_a_reader_of_the_page_sees(text, expected):
    assert as_rendered(text) == expected
    assert as_rendered(expected) == expected


@pytest.mark.parametrize(
    "text",
    [
        "R$ 50 por m², ou 12 m³",
        "Leva ~5 dias, ou ~10 no Norte",
        "~~~~~~~~ Avisos ~~~~~~~~",
        "`~~a~~ <!-- b --> 2²` e\n```\n~~c~~\n```",
        "2^10 e R$ 199[^1]",
        "A seta <!-- aponta para trás",
        "<span>R$ 5</span> e <small>R$ 6</small>",
    ],
)
def test_what_only_looks_like_markup_stays(text):
    assert as_rendered(text) == text


@given(st.text("R$ 249,~`|*\n<>", min_size=1).map(lambda text: f"7{text}7"))
def test_no_text_survives_being_struck_out(text):
    assert as_rendered(f"Custa {struck(text)} R$ 1") == "Custa R$ 1"


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.md", "~~R$ 25~~ R$ 19⁹⁰<!-- margem -->"),
        ("a.txt", "~~R$ 25~~ R$ 19⁹⁰<!-- margem -->"),
        ("a.csv", "Q;A\nQuanto?;~~R$ 25~~ R$ 19⁹⁰<!-- margem -->\n~~E o copo?~~;R$ 5"),
        ("a.csv", "Q;A\nQuanto?;<p><s>R$ 25</s> R$ 19<sup>90</sup><!-- margem --></p>"),
        ("a.jsonl", '{"text": "~~R$ 25~~ R$ 19⁹⁰<!-- margem -->"}'),
    ],
)
async def test_in_files_of_text(name, content):
    assert await read_text(name, content) == "R$ 19,90"


async def test_a_comment_is_no_title():
    assert (await read("a.md", "<!--\n# Margem\n-->\n# Frete\nGrátis")).title == "Frete"
