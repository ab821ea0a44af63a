"""Items that arrive together share a transaction, and each ends as it would have alone."""

import asyncio
from dataclasses import replace

import pytest
from sqlalchemy import select

from balie_agent.channels.whatsapp.content import read_content
from balie_agent.channels.whatsapp.incoming import Incoming, read_item
from balie_agent.schema.runs import Run
from tests.fakes.brains import once, say
from tests.fakes.webhooks import status, text
from tests.support.whatsapp import Phone, handled, settle, until


@pytest.fixture
def alone(monkeypatch):
    """Meta's ids of the items that got a transaction of their own."""
    ids, handle = [], Incoming.handle

    async def watched(self, session, item):
        ids.append(read_item(item)[0]["id"])
        return await handle(self, session, item)

    monkeypatch.setattr(Incoming, "handle", watched)
    return ids


def strangers(desk, count):
    return [Phone(desk) for _ in range(count)]


def acquaintances(desk, count):
    phones = strangers(desk, count)
    desk.deliver(*(text("Oi", sender=each.user) for each in phones))
    settle(desk)
    return phones


def wrote(phone):
    return [message.text for message in phone.messages(author="customer")]


def test_new_and_known_customers_each_get_their_own_message_once(desk, alone):
    known, new = acquaintances(desk, 3), strangers(desk, 3)
    known[0].user = replace(known[0].user, name="Outro Nome")
    known[1].user = replace(known[1].user, phone=None)  # now behind a username
    items = [text(f"Olá {n}", sender=each.user) for n, each in enumerate(known + new)]

    desk.deliver(*items, items[0], items[3], text("Bom dia", sender=new[1].user))

    settle(desk)
    assert [*map(wrote, known)] == [["Oi", "Olá 0"], ["Oi", "Olá 1"], ["Oi", "Olá 2"]]
    assert [*map(wrote, new)] == [["Olá 3"], ["Olá 4", "Bom dia"], ["Olá 5"]]
    assert [len(each.messages(author="bot")) for each in (*known, new[0], new[2])] == [2] * 3 + [
        1
    ] * 2
    assert all(message.run_id for message in new[1].messages(author="customer"))
    assert known[0].customer.name == "Outro Nome"
    assert known[1].customer.phone
    assert [each.customer.phone for each in new] == [each.user.phone for each in new]
    assert not {item.id for item in items[3:]} & set(alone)


def test_a_repeat_whose_item_is_forgotten_is_known_by_its_message(desk, phone):
    first = phone.write("Oi")
    settle(desk)
    desk.sql("DELETE FROM agent_inbox WHERE customer_id = :id", id=phone.customer.id)
    other = Phone(desk)

    desk.deliver(first, text("Olá", sender=other.user))

    assert (len(phone.replies()), len(other.replies())) == (1, 1)
    assert wrote(phone) == ["Oi"]


@pytest.mark.parametrize("is_known", [True, False])
def test_a_phone_never_joins_two_user_ids(desk, is_known):
    [former] = acquaintances(desk, 1) if is_known else strangers(desk, 1)
    heir = Phone(desk, replace(Phone(desk).user, phone=former.user.phone))

    desk.deliver(text("Adeus", sender=former.user), text("Olá", sender=heir.user))

    settle(desk)
    assert (wrote(former)[-1], wrote(heir)) == ("Adeus", ["Olá"])
    # Their lanes differ, so either may have come last.
    assert {former.customer.phone, heir.customer.phone} == {None, former.user.phone}


def test_a_paused_agent_stores_them_all_and_shows_nobody_that_it_types(desk):
    phones = acquaintances(desk, 1) + strangers(desk, 2)
    items = [text("Qual o prazo?", sender=each.user) for each in phones]
    desk.claude.requests.clear()
    desk.json("POST", "/v1/agents/support/pause")
    try:
        desk.deliver(*items)
        settle(desk)
        assert [(wrote(each)[-1], each.conversation.state) for each in phones] == [
            ("Qual o prazo?", "waiting")
        ] * 3
        assert not desk.claude.requests
        assert not {each["message_id"] for each in desk.meta.receipts} & {it.id for it in items}
    finally:
        desk.json("POST", "/v1/agents/support/resume")


def test_receipts_and_messages_in_one_webhook_each_reach_their_own(desk, alone):
    phones = acquaintances(desk, 4)

    def receipt(phone, state, **options):
        [sent] = phone.received
        return status(sent.id, state, to=phone.user, callback_data=sent.callback_data, **options)

    desk.deliver(
        receipt(phones[0], "delivered"),
        receipt(phones[1], "read"),
        receipt(phones[1], "delivered"),
        receipt(phones[2], "failed", error=131050),
        text("Olá", sender=phones[3].user),
    )

    settle(desk)
    reached = [each.messages(author="bot")[0].status for each in phones]
    assert reached == ["delivered", "read", "failed", "sent"]
    assert wrote(phones[3]) == ["Oi", "Olá"]
    assert phones[2].received[0].id in alone


def test_an_item_that_crashes_leaves_the_others_answered_once(desk, monkeypatch):
    def fragile(data):
        if data["text"]["body"] == "Bom dia":
            raise KeyError
        return read_content(data)

    before, unlucky, after = strangers(desk, 3)
    items = [text("Oi", sender=before.user), text("Bom dia", sender=unlucky.user)]
    with monkeypatch.context() as patch:
        patch.setattr("balie_agent.channels.whatsapp.incoming.read_content", fragile)
        desk.deliver(*items, text("Oi", sender=after.user))
        assert [len(each.replies()) for each in (before, unlucky, after)] == [1, 0, 1]
    assert wrote(before) == wrote(after) == ["Oi"]
    assert [each["message_id"] for each in desk.meta.receipts].count(items[0].id) <= 1

    desk.skip(seconds=11)
    assert len(unlucky.wait_for(1)) == 1


def test_an_opt_out_holds_no_other_customers_run_while_it_waits_for_its_own(desk):
    """Steps are stored under locks on many runs, so that would be one half of a deadlock."""
    if desk.database_url.startswith("sqlite"):
        pytest.skip("SQLite has one writer")
    phones, may_answer = strangers(desk, 2), False

    async def opt_out_while_one_run_is_locked(database):
        async with database.write() as session:
            await session.execute(select(Run.id).filter_by(id=locked).with_for_update())
            await asyncio.to_thread(desk.deliver, *(text("STOP", sender=it.user) for it in phones))
            async with asyncio.timeout(10), database.read() as reading:
                while not await reading.scalar(select(Run.stop_reason).filter_by(id=free)):
                    await asyncio.sleep(0.02)

    desk.claude.brain = once(lambda: may_answer, say("Olá!"))
    desk.deliver(*(text("Boa noite", sender=each.user) for each in phones))
    until(lambda: sum("Boa noite" in each.texts for each in desk.claude.requests) == 2)
    runs = (select(Run.id).filter_by(conversation_id=each.conversation.id) for each in phones)
    [(free,)], [(locked,)] = map(desk.rows, runs)
    try:
        desk.database.call(opt_out_while_one_run_is_locked)
    finally:
        may_answer = True
    handled(desk)
    assert all(each.customer.opted_out_at for each in phones)
