"""Formatting, splitting, and the words that opt out."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from balie_agent.channels.consent import is_opt_in, is_opt_out
from balie_agent.channels.sources import source_line
from balie_agent.channels.whatsapp.formatting import from_markdown, length, split
from balie_agent.channels.whatsapp.parts import compose
from balie_agent.config.accounts import Account
from balie_agent.schema.conversations import Conversation, Message


@pytest.mark.parametrize(
    ("markdown", "shown"),
    [
        ("**30 dias**, *grátis*, ~~R$ 9~~", "*30 dias*, _grátis_, ~R$ 9~"),
        ("## Trocas **hoje**\n\nTexto", "*Trocas hoje*\n\nTexto"),
        ("* um\n* dois\n  - três", "- um\n- dois\n   - três"),
        ("3. c\n4. d", "3. c\n4. d"),
        ("[Ajuda](https://a.example/é?x=1&y=2)", "Ajuda (https://a.example/é?x=1&y=2)"),
        ("[PDF](https://a.example/meu%20guia.pdf)", "PDF (https://a.example/meu%20guia.pdf)"),
        ("<https://a.example/x> [a@b.nl](mailto:a@b.nl)", "https://a.example/x a@b.nl"),
        ("[garantia](garantia.md)", "garantia"),
        (
            "| Zona | Dias |\n|--|--|\n| Sul | 3 |\n| Norte | |",
            "- Zona: Sul; Dias: 3\n- Zona: Norte",
        ),
        ("> um\n>\n> dois", "> um\n> dois"),
        ("`ORD_1`\n\n```sh\na *b*\n```", "`ORD_1`\n\n```a *b*```"),
        ("**um\ndois**", "*um*\n*dois*"),
        ("a\n\n---\n\nb", "a\n\nb"),
    ],
)
def test_markdown_becomes_whatsapps_formatting(markdown, shown):
    assert from_markdown(markdown) == shown


@pytest.mark.parametrize(
    "text",
    [
        "2*3*4 cm, nota_fiscal_2.pdf",
        "https://a.example/_x_/a__b__c",
        "<b>5 < 7</b> & #1",
        "[1]: https://a.example",
        "Linha um\nLinha dois",
        "---",
    ],
)
def test_plain_text_stays_as_it_is(text):
    assert from_markdown(text) == text


@given(st.text("*_~`[]()>#|-\n 1.a😀\\!<", max_size=60))
def test_no_text_formats_to_nothing(markdown):
    assert bool(from_markdown(markdown)) == bool(markdown.strip())


@given(st.text("ab😀 .\n", max_size=200), st.integers(2, 40))
def test_parts_fit_and_lose_only_white_space(text, limit):
    parts = split(text, limit)

    assert all(0 < length(part) <= limit for part in parts)
    assert "".join("".join(parts).split()) == "".join(text.split())


def test_a_cut_falls_between_sentences():
    assert split("Uma frase inteira. Outra frase aqui.", 28) == [
        "Uma frase inteira.",
        "Outra frase aqui.",
    ]


def test_the_source_line_names_each_document_once():
    returns = {"document_id": "a", "title": "Trocas", "url": "https://a.example/t"}
    manual = {"document_id": "b", "title": "Manual", "url": None, "page": 3}

    line = source_line("Fonte", [returns, returns | {"section": "Prazo"}, manual])

    assert line == "Fonte: Trocas (https://a.example/t); Manual, p. 3"


def test_a_long_request_for_a_contact_keeps_its_button():
    message = Message(author="bot", kind="request_contact", text="a" * 1025, details={})

    assert [kind for kind, _ in compose(message, Account(), Conversation(language="en"))] == [
        "text",
        "request_contact",
    ]


def test_a_draft_that_staff_send_unchanged_is_formatted():
    message = Message(author="staff", kind="text", text="**Sim**", details={"sources": []})

    assert compose(message, Account(), Conversation(language="en")) == [("text", "*Sim*")]


@pytest.mark.parametrize(
    "text", ["STOP", " Parar! ", "pare por favor", "Não quero mais receber mensagens.", "afmelden"]
)
def test_these_opt_out(text):
    assert is_opt_out(text)


@pytest.mark.parametrize(
    "text", ["cancelar", "cancelar meu pedido", "stop my order", "a cafeteira vai parar?", "", "👍"]
)
def test_these_do_not(text):
    assert not is_opt_out(text)


def test_the_words_that_the_confirmation_names_opt_back_in():
    own = {"pt": {"opted_out": "Pronto. Envie VOLTAR ou “quero sim”."}}
    account = Account.model_validate({"texts": own})

    assert all(
        is_opt_in(w, account) for w in ("comecar", "Start!", "empezar", "voltar", "Quero sim")
    )
    assert not any(is_opt_in(w, account) for w in ("pronto", "oi", "", "stop"))
    names_both = Account.model_validate({"texts": {"pt": {"opted_out": "Após SAIR, use VOLTAR."}}})
    assert (is_opt_in("voltar", names_both), is_opt_in("sair", names_both)) == (True, False)
