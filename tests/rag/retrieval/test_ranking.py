"""Searching a collection in memory, with the real models and the default gate."""

import asyncio
from contextlib import ExitStack
from dataclasses import replace

import pytest

from balie_evals.datasets import SetDocument
from balie_evals.memory_corpus import MemoryCorpus, build_corpus
from balie_rag.retrieval.search import Searcher
from tests.support.rag import shared_models

RETURNS = {
    "pt": ("Devoluções", "Você pode devolver um produto em até 30 dias após a entrega."),
    "nl": ("Retourneren", "Je kunt een product tot 30 dagen na de bezorging retourneren."),
    "es": ("Devoluciones", "Puedes devolver un producto hasta 30 días después de la entrega."),
    "en": ("Returns", "You can return a product up to 30 days after delivery."),
}
ASKS_RETURNS = {
    "pt": "Qual o prazo para devolver um produto?",
    "nl": "Hoe lang kan ik een product retourneren?",
    "es": "¿Cuántos días tengo para devolver un producto?",
    "en": "How long do I have to return a product?",
}
HISTORY = " ".join(
    f"Em {1990 + n} a loja abriu mais uma filial, com {n + 3} vendedores e uma vitrine nova."
    for n in range(8)
)
FOUNDER = "A fundadora, Helena Prado, aprendeu o ofício de ceramista em Cunha."
RATES = "| Cidade | Frete |\n|---|---|\n" + "\n".join(
    [f"| Bairro {n} | R$ {n},00 |" for n in range(10, 35)] + ["| Manaus | R$ 48,50 |"]
)
WAYS_TO_PAY = """## Pix
Com Pix, a aprovação é imediata.

## Boleto
O boleto vence em três dias úteis.

## Cartão
Aceitamos Visa e Mastercard."""
PAGES = [
    *((f"returns-{lang}", lang, *page) for lang, page in RETURNS.items()),
    ("pay", "pt", "Pagamento", "# Pagamento\n\nAceitamos Pix e cartão de crédito em 6 parcelas."),
    ("pay-nl", "nl", "Betalen", "Je betaalt met iDEAL of met een creditcard."),
    (
        "hours-nl",
        "nl",
        "Openingstijden",
        "De klantenservice is op werkdagen open van 9 tot 17 uur.",
    ),
    ("warranty", "en", "Warranty", "Electric kettles have a warranty of two years."),
    ("about", "pt", "Quem somos", f"{HISTORY} {FOUNDER} {HISTORY}"),
    ("rates", "pt", "Tabela de frete", RATES),
]


@pytest.fixture(scope="module")
def shop():
    documents = [SetDocument(id=i, lang=lang, title=t, text=text) for i, lang, t, text in PAGES]
    return asyncio.run(build_corpus(shared_models(), documents))


def search(corpus, query, **options):
    return Searcher(shared_models()).search(corpus, query, **options)


def only(corpus, *ids):
    return MemoryCorpus(chunk for chunk in corpus.chunks if chunk.document_id in ids)


@pytest.mark.parametrize("lang", RETURNS)
async def test_the_customers_language_comes_first_and_translations_cost_no_confidence(shop, lang):
    result = await search(shop, ASKS_RETURNS[lang], top_k=20)
    others = [id for id, *_ in PAGES if not id.startswith("returns")]
    alone = await search(only(shop, f"returns-{lang}", *others), ASKS_RETURNS[lang])

    assert result.hits[0].chunk.document_id == f"returns-{lang}"
    assert result.answerable
    assert sum(hit.chunk.document_id.startswith("returns") for hit in result.hits) == 1
    assert result.confidence > alone.confidence - 0.05
    scores = [hit.score for hit in result.hits]
    assert scores == sorted(scores, reverse=True)


async def test_a_given_language_overrules_the_questions(shop):
    result = await search(shop, ASKS_RETURNS["en"], lang="nl-BE")
    assert result.hits[0].chunk.document_id == "returns-nl"


async def test_a_dutch_question_finds_a_page_that_exists_only_in_english(shop):
    result = await search(shop, "Hoeveel garantie zit er op een waterkoker?")
    assert (result.hits[0].chunk.document_id, result.answerable) == ("warranty", True)


@pytest.mark.parametrize(
    "typed",
    [
        "vcs aceitam cartao de credito",
        "VOCÊS ACEITAM CARTÃO DE CRÉDITO???",
        "Oi, boa tarde! vcs aceitam cartão de crédito? 🙏 obrigada",
    ],
)
async def test_chat_typing_gets_the_answer_without_its_heading(shop, typed):
    result = await search(shop, typed)
    assert result.answerable
    assert result.hits[0].excerpt == "Aceitamos Pix e cartão de crédito em 6 parcelas."


@pytest.mark.parametrize(
    "question",
    ["Vocês vendem passagens aéreas?", "Verkopen jullie fietsen?", "oi", "???", "😀", "a" * 8000],
    ids=lambda question: question[:30],
)
async def test_the_default_gate_refuses_what_is_not_there_at_any_size(shop, question):
    for corpus in (shop, only(shop, "returns-pt", "pay", "warranty"), only(shop, "pay")):
        result = await search(corpus, question)
        assert result.hits
        assert not result.answerable


async def test_a_page_that_was_put_in_twice_still_answers(shop):
    result = await search(MemoryCorpus(shop.chunks * 2), ASKS_RETURNS["pt"])
    assert result.answerable


async def test_an_empty_collection_answers_nothing():
    result = await search(MemoryCorpus([]), "Tem troca?")
    assert (result.hits, result.confidence, result.answerable) == ([], 0, False)


async def test_the_verdict_does_not_depend_on_how_many_passages_are_asked_for(shop):
    one, many = [await search(shop, "tem parcelamento?", top_k=count) for count in (1, 6)]
    assert (len(one.hits), len(many.hits)) == (1, 6)
    assert one.confidence == many.confidence


async def test_an_excerpt_is_whole_sentences_around_the_answer(shop):
    hit = (await search(shop, "Onde a fundadora aprendeu cerâmica?")).hits[0]
    assert FOUNDER in hit.excerpt
    assert hit.excerpt in hit.chunk.text and len(hit.excerpt) < len(hit.chunk.text) / 2
    assert hit.excerpt[0].isupper() and hit.excerpt.endswith(".")


async def test_an_excerpt_of_a_table_has_its_header(shop):
    hit = (await search(shop, "Quanto é o frete para Manaus?")).hits[0]
    assert hit.excerpt.startswith("| Cidade | Frete |\n|---|---|\n| Bairro")
    assert hit.excerpt.endswith("| Manaus | R$ 48,50 |")
    assert "Bairro 10" not in hit.excerpt


async def test_a_question_at_the_end_of_a_long_message_is_found(shop):
    story = "Passei o fim de semana na casa da minha tia e choveu o tempo todo. " * 8
    result = await search(shop, story + ASKS_RETURNS["pt"])
    assert result.hits[0].chunk.document_id == "returns-pt"


@pytest.mark.parametrize(
    "text", ["# Só um título", "\u200b", "| a |\n|---|", "x" * 3000, "-\n---\n"]
)
async def test_odd_text_can_be_encoded_and_quoted(text):
    corpus = await build_corpus(shared_models(), [SetDocument(id="odd", title="", text=text)])
    assert (await search(corpus, "título")).hits[0].excerpt


@pytest.mark.parametrize(
    ("question", "section"),
    [("aceita pix?", "Pix"), ("aceitam boleto?", "Boleto"), ("aceitam cheque?", None)],
)
async def test_a_keyword_is_answered_by_its_section_and_not_by_the_verb(shop, question, section):
    page = SetDocument(id="ways", lang="pt", title="Como pagar", text=WAYS_TO_PAY)
    ways = await build_corpus(shared_models(), [page])
    result = await search(
        MemoryCorpus(ways.chunks + only(shop, "returns-pt", "about", "rates").chunks), question
    )
    assert (result.hits[0].chunk.section if result.answerable else None) == section


async def test_a_name_is_searched_as_the_page_spells_it(shop):
    for typed, written in [
        ("Kan ik met ideal betalen?", "Kan ik met iDEAL betalen?"),
        ("Quanto é o frete para manaus?", "Quanto é o frete para Manaus?"),
    ]:
        assert (await search(shop, typed)).features == (await search(shop, written)).features


async def test_a_slip_still_finds_its_page(shop):
    assert (await search(shop, "How long is the warrenty?")).hits[0].chunk.document_id == "warranty"


async def test_a_greeting_does_not_match_a_page_by_its_words():
    page = SetDocument(id="pass", title="Diária", text="Um dia avulso custa R$ 35,00.", lang="pt")
    assert not (await search(await build_corpus(shared_models(), [page]), "Bom dia!")).answerable


@pytest.fixture
def read(monkeypatch):
    """Each question and passage that the cross-encoder is given."""
    models, pairs = shared_models(), []
    rerank = models.rerank

    async def watched(question, passages):
        pairs.extend(f"{question} {passage}" for passage in passages)
        return await rerank(question, passages)

    monkeypatch.setattr(models, "rerank", watched)
    return pairs


async def test_a_close_race_gets_more_reading_than_a_clear_winner(shop, read):
    question = "Qual o prazo para devolver um produto?"
    await search(only(shop, "returns-pt", "pay", "about", "rates"), question)
    for_clear_winner = len(read)
    read.clear()
    await search(MemoryCorpus(only(shop, "returns-pt").chunks * 12), question)
    assert for_clear_winner == 3 and len(read) == 9  # one of each is the blank passage


@pytest.mark.parametrize(
    ("others", "may_hurry", "readings"), [(100, True, 3), (100, False, 9), (1, True, 9)]
)
async def test_only_in_a_crowd_and_on_request_is_a_close_race_cut_short(
    shop, read, others, may_hurry, readings
):
    close_race = MemoryCorpus(only(shop, "returns-pt").chunks * 12)
    with ExitStack() as crowd:
        for _ in range(others):
            crowd.enter_context(shared_models().pool.searching())
        result = await search(close_race, ASKS_RETURNS["pt"], top_k=12, may_hurry=may_hurry)
    assert (len(read), len(result.hits), result.verdict) == (readings, 12, "strong")


async def test_a_long_message_in_a_close_race_is_read_only_so_far(shop, read):
    await search(MemoryCorpus(only(shop, "about").chunks * 12), f"{HISTORY} Quem é a fundadora?")
    assert sum(map(shared_models().count_tokens, read)) < 1000


async def test_another_document_goes_before_more_of_the_same(shop):
    [page] = only(shop, "returns-pt").chunks
    chunks = [replace(page, id=n, document_id="a") for n in range(4)]
    result = await search(
        MemoryCorpus([*chunks, replace(page, id=4, document_id="b")]), ASKS_RETURNS["pt"]
    )
    assert [hit.chunk.document_id for hit in result.hits] == ["a", "b", "a", "a"]
