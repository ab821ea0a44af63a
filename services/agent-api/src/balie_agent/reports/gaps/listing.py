"""The open gaps: unanswered questions, grouped by what they ask."""

import asyncio
from collections.abc import Sequence
from datetime import datetime, timedelta

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import ColumnElement, func, or_, select

from balie_agent.config.accounts import Config
from balie_agent.reports.gaps.answered import AnsweredSince
from balie_agent.reports.gaps.drafts import has_staff_reply
from balie_agent.reports.gaps.grouping import group, joined, plain_form
from balie_agent.reports.gaps.questions import Question, questions_of
from balie_agent.reports.gaps.shelf import Shelf
from balie_agent.reports.ports import CallRag, Embed
from balie_agent.schema.gaps import ClosedGap
from balie_agent.schema.runs import Run
from balie_contracts import reports as wire
from balie_kit import clock
from balie_kit.database import Database
from balie_kit.keys import digest

_BATCH = 128
_REMEMBERED_VECTORS = 5 * wire.MAX_GAP_QUESTIONS


class GapList:
    def __init__(
        self, database: Database, config: Config, embed: Embed, call_rag: CallRag, has_model: bool
    ) -> None:
        self._database = database
        self._config = config
        self._embed = embed
        self._call_rag = call_rag
        self._has_model = has_model
        self._answered = AnsweredSince(quotes=not has_model)
        self._vectors: dict[str, NDArray[np.float32]] = {}

    async def open(self, account: str, days: int) -> list[wire.Gap]:
        """The gap that most customers met comes first."""
        since = clock.now() - timedelta(days=days)
        recent = (Run.account == account, Run.created_at >= since, Run.unanswered != "")
        async with self._database.read() as session:
            agents = sorted(set(await session.scalars(select(Run.agent).where(*recent))))
        gaps = []
        for agent in agents:
            if rows := await self._open_questions(account, agent, since):
                vectors = await self._vectors_of(account, [row.text for row in rows])
                groups = await asyncio.to_thread(group, vectors)
                labels = [row.label for row in rows]
                gaps += [self._gap(rows, members) for members in joined(groups, labels)]
        return sorted(
            gaps,
            key=lambda gap: (gap.customers, gap.count, gap.questions[0].asked_at),
            reverse=True,
        )

    async def _open_questions(self, account: str, agent: str, since: datetime) -> list[Question]:
        these = (Run.account == account, Run.agent == agent, Run.created_at >= since)
        settings = self._config.account(account).agents.get(agent)
        if not (settings and settings.collection):
            return await self._newest(account, *these, ClosedGap.run_id.is_(None))
        shelf = Shelf.of(self._call_rag, self._config, account, agent)
        answers = (
            select(ClosedGap.document_id, func.max(ClosedGap.closed_at))
            .join(Run)
            .where(*these)
            .group_by(ClosedGap.document_id)
        )
        async with self._database.read() as session:
            taught_at = {id: at for id, at in await session.execute(answers) if id}
        deleted = taught_at.keys() - await shelf.documents(taught_at)
        is_open = or_(ClosedGap.run_id.is_(None), ClosedGap.document_id.in_(deleted))
        questions = await self._newest(account, *these, is_open)
        return await self._answered.still_open(shelf, questions, taught_at)

    async def _newest(self, account: str, *which: ColumnElement[bool]) -> list[Question]:
        query = questions_of(account).add_columns(has_staff_reply().label("has_reply"))
        async with self._database.read() as session:
            return list(await session.execute(query.where(*which).limit(wire.MAX_GAP_QUESTIONS)))

    async def _vectors_of(self, account: str, texts: list[str]) -> NDArray[np.float32]:
        if len(self._vectors) > _REMEMBERED_VECTORS:
            self._vectors = {}
        known = self._vectors
        texts = [plain_form(text) for text in texts]
        missing = [text for text in dict.fromkeys(texts) if digest(text) not in known]
        for start in range(0, len(missing), _BATCH):
            batch = missing[start : start + _BATCH]
            vectors = np.array(await self._embed(account, batch), np.float32)
            known.update(zip(map(digest, batch), vectors, strict=True))
        return np.stack([known[digest(text)] for text in texts])

    def _gap(self, rows: Sequence[Question], members: list[int]) -> wire.Gap:
        return wire.Gap(
            agent=rows[0].agent,
            question=rows[members[0]].text,
            count=len(members),
            customers=len({rows[member].customer_id for member in members}),
            can_draft=self._has_model and any(rows[member].has_reply for member in members),
            questions=[wire.GapQuestion.model_validate(rows[member]) for member in sorted(members)],
        )
