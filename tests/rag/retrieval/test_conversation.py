"""Verdicts, follow-ups, two questions at once and wordings, with the real models."""

import asyncio

import pytest

from balie_evals.datasets import SetDocument
from balie_evals.memory_corpus import build_corpus
from balie_rag.retrieval.search import Searcher
from tests.support.rag import shared_models

PAGES = {
    "paypal": ("Can I pay with PayPal?", "Yes, you can pay with PayPal."),
    "canada": ("Do you ship to Canada?", "Yes, we ship to Canada in 7 days."),
    "returns": ("Can I return a product?", "Yes, within 30 days of delivery."),
    "express": ("Express delivery", "Orders placed before noon arrive the same day, for $9."),
    "wrapping": ("Gift wrapping", "Gift wrapping costs $3 for each item."),
    "warranty": ("Warranty", "Kettles have a warranty of two years, and grinders of one year."),
    "damage": ("Damaged goods", "Send us a photo within a week and we replace the item."),
}
WORDINGS = {"damage": ["my jug came in pieces", "the box was crushed", "it is all smashed"]}


@pytest.fixture(scope="module")
def search():
    documents = [
        SetDocument(id=id, title=title, text=text, lang="en", wordings=WORDINGS.get(id, []))
        for id, (title, text) in PAGES.items()
    ]
    corpus = asyncio.run(build_corpus(shared_models(), documents))
    return lambda query, **options: Searcher(shared_models()).search(corpus, query, **options)


def outcome(result):
    return result.verdict, result.hits[0].chunk.document_id


@pytest.mark.parametrize(
    ("question", "verdict", "document"),
    [
        ("can I pay using paypal", "strong", "paypal"),
        ("can i return an item", "strong", "returns"),
        ("Can I pay with bitcoin?", "weak", "paypal"),
        ("Do you ship to Mexico?", "weak", "canada"),
        ("Hi! The box was CRUSHED", "strong", "damage"),
        ("my teapot came in pieces", "strong", "damage"),
    ],
)
async def test_verdicts(search, question, verdict, document):
    assert outcome(await search(question)) == (verdict, document)


@pytest.mark.parametrize("message", ["boa tardee", "blz obg", "Who won the 1998 World Cup final?"])
async def test_plainly_nothing(search, message):
    assert (await search(message)).verdict == "none"


async def test_a_follow_up_is_about_what_came_before(search):
    question = "how much does it cost?"
    for before, document in [("express delivery?", "express"), ("gift wrapping?", "wrapping")]:
        verdict, first = outcome(await search(question, history=[before, "thanks"]))
        assert (first, verdict == "none") == (document, False)


@pytest.mark.parametrize(
    "question", ["Can I return a product?", "do you sell bikes", "and can I pay with PayPal?"]
)
async def test_a_change_of_topic_gets_what_it_would_get_alone(search, question):
    after = await search(question, history=["How long is the warranty on a kettle?"])
    assert outcome(after) == outcome(await search(question))


async def test_each_question_gets_its_passage_whatever_the_budget(search):
    result = await search("Can I pay with PayPal and how long is the warranty?", max_tokens=1)
    assert {hit.question: hit.chunk.document_id for hit in result.hits} == {
        "Can I pay with PayPal": "paypal",
        "how long is the warranty?": "warranty",
    }
    assert list(result.questions.values()) == ["strong", "strong"]
