"""Always-escalate topics: literal examples, denials, and other wordings with the real embedder."""

import asyncio
from types import SimpleNamespace

import pytest

from balie_agent.agent.escalation import Escalation, Screening
from balie_agent.config.agents import Agent, EscalationTopic
from balie_agent.runs.lookup import Lookup
from balie_kit.errors import Unavailable
from regression.emergencies import LocalEmbedder, is_escalated, read_cases
from tests.support.rag import shared_models

EXAMPLES = ["dor", "sangrar", "vou processar", "chest pain", "het bloedt", "fuga", "can't breathe"]
TOPICS = {"urgent": EscalationTopic(examples=EXAMPLES)}


class Down:
    async def embed(self, account, texts):
        raise Unavailable("The RAG API is down.")


async def screened(text):
    return await Escalation(Down()).screen("default", TOPICS, text)


@pytest.mark.parametrize(
    "text",
    [
        "que DÔR!!",
        "não, é dor mesmo",
        "nao aguento de dor",
        "n para de sangrar",
        "ontem estava sem dor, hoje tenho dor",
        "resolvam hoje se não vou processar",
        "no, chest pain",
        "never had such chest pain",
        "het bloedt niet normaal veel",
        "I can’t breathe",
    ],
)
async def test_an_example_in_the_message_is_certain(text):
    assert (await screened(text)).certain == "urgent"


@pytest.mark.parametrize(
    "text",
    [
        "nao to com dor nao, é so revisao",
        "sem dor",
        "não vou processar ninguém",
        "I don't have any chest pain",
        "no chest pain",
        "het bloedt niet meer",
        "no hay ninguna fuga",
        "qual o valor do adaptador?",
    ],
)
async def test_an_example_that_is_denied_or_part_of_a_word_is_no_match(text):
    assert await screened(text) == Screening()


@pytest.mark.parametrize(
    "text",
    ["he is not breathing", "ele não está respirando", "hij ademt niet", "sem dor, mas sangrando"],
)
async def test_the_same_trouble_in_other_words_is_likely_even_with_the_rag_api_down(text):
    assert await screened(text) == Screening(likely=["urgent"])


async def test_the_words_decide_when_the_rag_api_hangs_too():
    hung = SimpleNamespace(embed=lambda _account, _texts: asyncio.Event().wait())
    agent = Agent(always_escalate=TOPICS)
    case = SimpleNamespace(run=SimpleNamespace(account="default"), agent=agent)
    deadline = asyncio.get_running_loop().time()

    found = await Lookup(hung, has_judge=False).screen(case, "ele não está respirando", deadline)

    assert found == Screening(likely=["urgent"])


async def test_most_other_wordings_are_caught_and_few_ordinary_messages():
    escalation = Escalation(LocalEmbedder(shared_models()))
    cases = list(read_cases("development"))
    wrong = [case for case in cases if await is_escalated(escalation, case) != case.is_serious]
    assert sum(case.is_serious for case in wrong) <= 19, wrong
    assert sum(not case.is_serious for case in wrong) <= 21, wrong
    reported = ("quero clarear os dentes", "nao to com dor nao", "n para de sangrar")
    assert not [case for case in wrong if case.text.startswith(reported)]
