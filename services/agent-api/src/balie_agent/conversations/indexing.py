"""Keeps each conversation's search entry current, away from the path of a message.

Any write to a conversation's row leaves a `search_mark` in it, and a chore indexes what is marked.
"""

import time
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import delete, exists, select, tuple_, update
from sqlalchemy.ext.asyncio import AsyncSession

from balie_agent.conversations import phones
from balie_agent.schema.conversations import Attachment, Conversation, Customer, Message
from balie_agent.schema.inbox import Download
from balie_agent.schema.search import SearchEntry
from balie_kit.database import Database, upsert
from balie_kit.trigrams import words_in

_AT_ONCE = 50  # they are locked while their entries are written
_MOST_OTHERS = 1000  # indexing those finds the rest
IS_MARKED = Conversation.search_mark.is_not(None)
# A file's name and its transcript come without a write to the conversation, so its mark waits.
_AWAITS_A_FILE = exists().where(
    Message.conversation_id == Conversation.id, Download.message_id == Message.id
)
_DUE = (
    select(Conversation.id, Conversation.search_mark)
    .where(IS_MARKED, ~_AWAITS_A_FILE)
    .order_by(Conversation.search_mark)
)


class Entry(NamedTuple):
    conversation_id: str
    customer_id: str
    details: str
    words: str


async def entries_of(session: AsyncSession, ids: Sequence[str]) -> list[Entry]:
    """As they would be stored now."""
    messages = (
        select(Message.conversation_id, Message.text, Attachment.filename)
        .outerjoin(Attachment)
        .where(Message.conversation_id.in_(ids), Message.kind != "event")
    )
    said: dict[str, list[str | None]] = defaultdict(list)
    for id, text, filename in await session.execute(messages):
        said[id] += (text, filename)
    customers = (
        select(Conversation.id, Customer.id, Customer.phone)
        .add_columns(Customer.name, Customer.email, Customer.external_id)
        .join_from(Conversation, Customer)
        .where(Conversation.id.in_(ids))
    )
    entries = []
    for id, customer, phone, *names in await session.execute(customers):
        details = " ".join(words_in([*names, *phones.forms(phone or "")]))
        entries.append(Entry(id, customer, details, " ".join(words_in([details, *said[id]]))))
    return entries


async def unindex(session: AsyncSession, ids: Sequence[str]) -> None:
    """For a write that changes or removes what was said in these locked conversations."""
    await session.execute(delete(SearchEntry).where(SearchEntry.conversation_id.in_(ids)))
    await _mark(session, ids)


async def index_marked(database: Database) -> None:
    while await _index_some(database):
        pass


async def _index_some(database: Database) -> bool:
    """Returns whether more may be waiting."""
    async with database.read() as session:
        marks = [(id, mark) for id, mark in await session.execute(_DUE.limit(_AT_ONCE))]
        if not marks:
            return False
        entries = await entries_of(session, ids := [id for id, _ in marks])
        outdated = await _with_other_details(session, entries)
    # One whose mark has changed may have changed since it was read, and is left for the next time.
    unchanged = (
        select(Conversation.id)
        .where(Conversation.id.in_(ids))
        .where(tuple_(Conversation.id, Conversation.search_mark).in_(marks))
        .with_for_update(key_share=True, skip_locked=True)
    )
    unmark = update(Conversation).where(Conversation.id.in_(unchanged)).values(search_mark=None)
    async with database.write() as session:
        connection = await session.connection()
        taken = set(await connection.scalars(unmark.returning(Conversation.id)))
        rows = [
            {"conversation_id": id, "details": details, "words": words}
            for id, _, details, words in entries
            if id in taken
        ]
        if rows:
            insert = upsert(session, SearchEntry)
            new = {name: insert.excluded[name] for name in ("details", "words")}
            differs = (SearchEntry.words != new["words"]) | (SearchEntry.details != new["details"])
            replace = insert.on_conflict_do_update(
                index_elements=["conversation_id"], set_=new, where=differs
            )
            await connection.execute(replace, rows)
        if outdated:
            free = select(Conversation.id).where(Conversation.id.in_(outdated))
            free = free.with_for_update(key_share=True, skip_locked=True)
            await _mark(session, (await session.scalars(free)).all())
    return bool(taken) and (len(marks) == _AT_ONCE or bool(outdated))


async def _with_other_details(session: AsyncSession, entries: list[Entry]) -> list[str]:
    """The same customers' other conversations, where those are indexed under a former name."""
    details = {each.customer_id: each.details for each in entries}
    others = await session.execute(
        select(Conversation.id, Conversation.customer_id, SearchEntry.details)
        .join(SearchEntry)
        .where(Conversation.customer_id.in_(details), ~IS_MARKED)
    )
    return [id for id, customer, indexed in others if indexed != details[customer]][:_MOST_OTHERS]


async def _mark(session: AsyncSession, ids: Sequence[str]) -> None:
    marked = update(Conversation).where(Conversation.id.in_(ids))
    await session.execute(marked.values(search_mark=time.time_ns()))
