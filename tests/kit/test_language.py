import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from balie_kit.language import LANGUAGES, detect_language, fold

MESSAGES = {
    "pt": "oi|Oiiii|olá|obrigado|vlw|bom dia|cade meu pedido|nao chegou|quero cancelar|sim"
    "|O que é Pix?|meu pedido ORD-1042 atrasou|vcs entregam em manaus?"
    "|Vocês vendem passagens aéreas?",
    "es": "hola|gracias|buenos dias|donde esta mi pedido|no ha llegado|quiero cancelar|¿Envían?"
    "|cuanto cuesta el envio|buenas",
    "nl": "hoi|bedankt|goedemorgen|waar is mijn pakket|ik wil annuleren|nee|Wat kost verzending?"
    "|Kan Pix?",
    "en": "hi|hello|thanks|where is my order|i want a refund|yes|it's broken|no thanks"
    "|Do you accept Pix?|accept boleto?|open on saturday?",
}


@pytest.mark.parametrize(
    ("lang", "text"), [(lang, text) for lang, row in MESSAGES.items() for text in row.split("|")]
)
def test_short_messages_are_recognised_however_they_are_typed(lang, text):
    for typed in (text, text.upper(), unicodedata.normalize("NFD", text), f" {text}!! 😀"):
        assert detect_language(typed) == lang


@pytest.mark.parametrize(
    "text",
    [
        *("", "ok", "ORD-1042", "👍", "no", "No!", "123", "reembolso", "por favor", "iPhone 15"),
        *("Pix?", "abre sabado?"),
        *("ana@the.example", "https://shop.example/where-is-my-order", "Где мой заказ?"),
    ],
)
def test_a_message_that_does_not_tell_has_no_language(text):
    assert detect_language(text) is None


@given(st.text())
def test_any_text_gets_an_answer(text):
    assert detect_language(text) in (*LANGUAGES, None)


def test_folding_drops_case_and_accents():
    assert fold("Devolução ÉÉN Niño") == "devolucao een nino"
