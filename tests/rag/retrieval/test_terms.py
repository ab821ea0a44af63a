import pytest

from balie_rag.retrieval.chat import as_question
from balie_rag.retrieval.ports import TermStatistics
from balie_rag.retrieval.spelling import respell
from balie_rag.retrieval.terms import bm25, chunk_weights, count_terms, query_weights


@pytest.mark.parametrize(
    ("typed", "written"),
    [
        ("devolucao", "Devoluções"),
        ("cartao", "CARTÕES"),
        ("trocar", "trocas"),
        ("devolucion", "devoluciones"),
        ("bestelling", "bestellingen"),
        ("delivery", "deliveries"),
        ("cafe\u0301", "café"),
        ("what are the refunds", "refund"),
    ],
)
def test_forms_of_a_word_give_the_same_terms(typed, written):
    assert count_terms(typed) == count_terms(written) != {}


def test_a_compound_matches_in_part_and_a_code_only_whole():
    assert len(count_terms("paspoortnummer").keys() & count_terms("paspoort")) == 1
    assert not count_terms("AB123456").keys() & count_terms("AB123457")


def test_the_index_and_the_ranking_agree_on_bm25():
    terms = count_terms("O frete é grátis. O frete expresso custa mais.")
    counts = dict.fromkeys(count_terms("frete"), 90) | dict.fromkeys(count_terms("expresso"), 2)
    weights = query_weights(count_terms("frete expresso manaus"), TermStatistics(100, 0, counts))
    dot = sum(weights.get(term, 0) * value for term, value in chunk_weights(terms).items())

    assert dot == pytest.approx(bm25(weights, terms) * sum(weights.values()))
    assert bm25(weights, count_terms("expresso")) > bm25(weights, count_terms("frete")) > 0
    assert all(0 <= term < 2**31 for term in terms)


@pytest.mark.parametrize(
    ("typed", "question"),
    [
        ("Oi, bom dia!! qdo chega, vcs sabem 🙏", "Quando chega, vocês sabem?"),
        ("hoi waar is mn pakket? alvast bedankt!", "Waar is mijn pakket?"),
        ("oito dias é o prazo?", "Oito dias é o prazo?"),
        ("Is https://a.example/q/i down?", "Is https://a.example/q/i down?"),
        ("Bom dia", "Bom dia"),
    ],
)
def test_a_chat_message_becomes_a_plain_question(typed, question):
    assert as_question(typed) == question


@pytest.mark.parametrize(
    ("typed", "page", "respelt"),
    [
        ("Aceita pix?", "Pague com Pix.", "Aceita Pix?"),
        ("Paypal?", "PayPal works.", "PayPal?"),
        ("Qual cartao?", "Cartão de crédito.", "Qual cartão?"),
        ("Tem frete?", "Frete grátis.", "Tem frete?"),  # a capital that only opens a sentence
        ("Foi definido?", "Estamos definindo.", "Foi definido?"),  # another form of the word
        ("Tem bolsa?", "Cabe no bolso ou na balsa.", "Tem bolsa?"),
        ("Meu avô paga?", "A avó não paga.", "Meu avô paga?"),
        ("Onde esta o ab123?", "Está no AB124.", "Onde esta o ab123?"),
    ],
)
def test_a_question_takes_the_pages_spelling_but_keeps_its_meaning(typed, page, respelt):
    assert respell(typed, [page]) == respelt
