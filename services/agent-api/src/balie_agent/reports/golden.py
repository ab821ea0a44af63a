"""Customers' questions that staff labelled, to measure retrieval and to calibrate its gate."""

import json
from typing import Any

from sqlalchemy import Select, delete, select

from balie_agent.config.accounts import Config
from balie_agent.conversations.repository import lock_conversation
from balie_agent.schema.conversations import Conversation, Message
from balie_agent.schema.staff import GoldenMark
from balie_contracts.calibration import MAX_QUESTIONS, LabelledQuestion
from balie_contracts.rag import MAX_QUERY_CHARACTERS
from balie_contracts.reports import GoldenLabel
from balie_kit import clock
from balie_kit.columns import new_id
from balie_kit.database import Database
from balie_kit.errors import Invalid, NotFound
from balie_kit.keys import Caller, digest
from balie_kit.language import detect_language, fold


class GoldenSet:
    def __init__(self, database: Database, config: Config) -> None:
        self._database = database
        self._config = config

    async def mark(self, caller: Caller, message_id: int, label: GoldenLabel) -> GoldenMark:
        if not label.answerable and (label.document_ids or label.answers):
            raise Invalid("An unanswerable question has no `document_ids` and no `answers`.")
        asked = select(Message).join(Conversation).where(Conversation.account == caller.account)
        async with self._database.write() as session:
            message = await session.scalar(
                asked.where(Message.id == message_id, Message.author == "customer")
            )
            if message is None:
                raise NotFound("There is no customer's message with this id.")
            conversation = await lock_conversation(session, caller.account, message.conversation_id)
            question = (label.question or message.text).strip()[:MAX_QUERY_CHARACTERS]
            if not question:
                raise Invalid("This message has no text. Give the `question`.")
            agent = self._config.account(caller.account).agents.get(conversation.agent)
            earlier = await session.get(GoldenMark, message_id)
            mark = GoldenMark(
                message_id=message_id,
                id=earlier.id if earlier else new_id("question"),
                account=caller.account,
                collection=agent.collection if agent else None,
                conversation_id=conversation.id,
                question=question,
                lang=detect_language(question) or conversation.language,
                answerable=label.answerable,
                document_ids=label.document_ids,
                answers=label.answers,
                marked_by=caller.name,
                marked_at=clock.now(),
            )
            return await session.merge(mark)

    async def unmark(self, caller: Caller, message_id: int) -> None:
        query = delete(GoldenMark).filter_by(account=caller.account, message_id=message_id)
        async with self._database.write() as session:
            if not await session.scalar(query.returning(GoldenMark.id)):
                raise NotFound("This message is not in the golden set.")

    async def questions(self, account: str, collection: str) -> list[LabelledQuestion]:
        """To calibrate on: of both splits, and by its newest mark where one is marked twice."""
        query = marks(account, collection=collection).order_by(GoldenMark.marked_at)
        async with self._database.read() as session:
            newest = {_words(mark): mark for mark in await session.scalars(query)}
        return [LabelledQuestion(**_fields(mark)) for mark in newest.values()][-MAX_QUESTIONS:]

    async def export(self, account: str, collection: str | None) -> str:
        query = marks(account, collection=collection).order_by(GoldenMark.id)
        async with self._database.read() as session:
            return "".join(_line(mark) for mark in await session.scalars(query))


def marks(account: str, **wanted: str | None) -> Select[GoldenMark]:
    """A question that its customer has since deleted is left out."""
    query = select(GoldenMark).filter_by(account=account, **{k: v for k, v in wanted.items() if v})
    return query.join(Message).where(Message.kind != "revoked")


def _fields(mark: GoldenMark) -> dict[str, Any]:
    names = ("id", "question", "lang", "answerable", "document_ids", "answers")
    return {name: getattr(mark, name) for name in names}


def _words(mark: GoldenMark) -> str:
    return " ".join(fold(mark.question).split())


def _line(mark: GoldenMark) -> str:
    # By its words, so that a question asked twice is never both tuned on and reported on.
    is_test = int(digest(_words(mark)), 16) % 2
    return json.dumps(_fields(mark) | {"split": "test" if is_test else "calibrate"}) + "\n"
