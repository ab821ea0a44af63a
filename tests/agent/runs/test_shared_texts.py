"""What runs repeat is stored once, reads back whole, and goes when no run refers to it."""

import pytest
from sqlalchemy import select

from balie_agent.runs.shared_texts import SharedTexts, unpack
from balie_agent.schema.conversations import Conversation, Customer
from balie_agent.schema.runs import Run, SharedText
from balie_kit import clock
from balie_kit.database import Database
from tests.support.databases import migrated
from tests.support.whatsapp import skip_time

PASSAGE = {"document_id": "d", "title": "Trocas", "text": "Em 30 dias. Com a nota.", "lang": "pt"}
PROMPT = {"system": "Be brief.", "tools": [{"name": "a"}], "cached_passages": [], "history": []}


def found(score, excerpt, question=None):
    passage = PASSAGE | {"score": score, "excerpt": excerpt, "question": question}
    return {"search": {"query": "trocar?", "passages": [passage]}, "data": {"shared": "a tool's"}}


async def test_a_response_reads_back_with_its_keys_in_order(database):
    page = {"cited_text": "Em 30 dias.", "search_result_index": 0, "end_block_index": 1}
    file = {"cited_text": "Meu CPF", "document_index": 0}
    step = {"content": [{"text": "Sim", "citations": [each]} for each in (page, file)]}
    [packed] = await SharedTexts(database).pack("shop", [step])
    assert ("Em 30 dias" in str(packed), "Meu CPF" in str(packed)) == (False, True)
    async with database.read() as session:
        assert str(await unpack(session, [packed])) == str([step])


@pytest.fixture
def url(database_url):
    migrated(database_url, "agent")
    return database_url


@pytest.fixture
async def database(url):
    database = Database(url)
    yield database
    await database.close()


async def contents(database):
    async with database.read() as session:
        return (await session.scalars(select(SharedText.content))).all()


async def test_steps_read_back_whole_and_no_customers_words_are_shared(database):
    steps = [PROMPT, found(1.5, "Com a nota.", "meu CPF é 123"), found(0.0, "not in it"), PROMPT]
    packed = await SharedTexts(database).pack("shop", steps)
    assert await SharedTexts(database).pack("shop", steps) == packed  # as another worker would
    assert "Em 30 dias" not in str(packed)
    assert "Com a nota" not in str(packed)
    assert "CPF" not in str(await contents(database))
    assert sum("Em 30 dias" in str(each) for each in await contents(database)) == 1
    async with database.read() as session:
        assert await unpack(session, packed) == steps
        assert await unpack(session, steps) == steps


async def test_a_text_stays_for_as_long_as_a_run_of_its_account_may_refer_to_it(
    database, monkeypatch
):
    texts, now = SharedTexts(database), clock.now()
    await texts.pack("kept", [{"system": "one"}]), await texts.pack("erased", [{"system": "two"}])
    async with database.write() as session:
        ours = {"account": "kept", "created_at": now}
        chat = {"agent": "a", "channel": "rest", "language": "pt", "active_at": now}
        run = {"agent": "a", "principal": "service", "owner": "c", "not_before": now}
        session.add(Customer(id="c", **ours))
        session.add(Conversation(id="v", customer_id="c", **chat, **ours))
        session.add(Run(id="r", conversation_id="v", **run, **ours))
    await texts.prune()
    assert len(await contents(database)) == 2
    skip_time(monkeypatch, days=400)
    await texts.prune()
    assert await contents(database) == ["one"]


async def test_a_process_that_slept_stores_again_what_was_pruned_meanwhile(database, monkeypatch):
    texts = SharedTexts(database)
    await texts.pack("shop", [PROMPT])
    skip_time(monkeypatch, days=2)  # as on a laptop, whose monotonic clock stands still
    await texts.prune()
    packed = await texts.pack("shop", [PROMPT])
    async with database.read() as session:
        assert await unpack(session, packed) == [PROMPT]
