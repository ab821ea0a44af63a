"""Every form of template is filled as Meta wants it, or is not offered."""

import pytest

from balie_agent.channels.whatsapp.templates import read_form
from balie_kit.errors import Invalid
from tests.fakes.meta_rules import Template


def body(text):
    return {"type": "BODY", "text": text}


def header(format, text=None):
    return {"type": "HEADER", "format": format} | ({"text": text} if text else {})


def buttons(*each):
    return {"type": "BUTTONS", "buttons": list(each)}


YES = {"type": "QUICK_REPLY", "text": "Confirmo"}
LINK = {"type": "URL", "text": "Ver", "url": "https://clinica.example/c/{{1}}"}
PDF = "https://clinica.example/preparo.pdf"


def form(*components, **others):
    return read_form({"name": "t", "language": "pt_BR", "components": list(components), **others})


@pytest.mark.parametrize(
    ("components", "values", "text"),
    [
        ([body("Olá!")], {}, "Olá!"),
        ([body("{{2}}, {{1}} e {{2}}")], {"1": "a", "2": "{{1}}"}, "{{1}}, a e {{1}}"),
        ([body("Oi {{nome}}, até {{dia}}")], {"nome": "Bia", "dia": "3ª"}, "Oi Bia, até 3ª"),
        (
            [header("TEXT", "Dia {{1}}"), body("Oi {{1}}"), {"type": "FOOTER", "text": "Sol"}],
            {"header": "4", "1": "Bia"},
            "Dia 4\n\nOi Bia\n\nSol",
        ),
        ([header("TEXT", "{{dia}}"), body("É {{dia}}")], {"dia": "hoje"}, "hoje\n\nÉ hoje"),
        ([header("DOCUMENT"), body("Leia")], {"header": PDF}, f"{PDF}\n\nLeia"),
        (
            [body("Oi {{1}}"), buttons(YES, LINK)],
            {"1": "Bia", "button_2": "881"},
            "Oi Bia\n\n[Confirmo] [Ver: https://clinica.example/c/881]",
        ),
    ],
)
def test_values_go_where_they_belong_by_name_or_in_order(components, values, text):
    it = form(*components)

    filled, sent = it.fill(values)

    assert (filled, it.names) == (text, list(values))
    assert it.fill(list(values.values())) == (filled, sent)
    as_meta_reads_it = Template(name="t", language={"code": "pt_BR"}, components=sent)
    assert as_meta_reads_it.fill(components) in text


@pytest.mark.parametrize("values", [[], ["a", "b"], {"name": "a"}, {"nome": "a", "dia": "b"}])
def test_wrong_parameters_are_refused_with_the_right_names(values):
    with pytest.raises(Invalid, match="takes these parameters: nome"):
        form(body("Oi {{nome}}")).fill(values)


def test_a_files_header_needs_an_address():
    with pytest.raises(Invalid, match="https:// address of its image"):
        form(header("IMAGE"), body("Oi")).fill(["foto.png"])


@pytest.mark.parametrize(
    ("it", "obstacle"),
    [
        (form(header("LOCATION"), body("Oi")), "a location header"),
        (form(body("Oi"), {"type": "CAROUSEL"}), "a carousel"),
        (form(body("Oi"), buttons({"type": "FLOW", "text": "Abrir"})), "type FLOW"),
        (form(body("{{1}}"), category="AUTHENTICATION"), "sign-in code"),
    ],
)
def test_what_cannot_be_filled_says_why(it, obstacle):
    with pytest.raises(Invalid, match=obstacle):
        it.fill([])
