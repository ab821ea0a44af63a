"""Questions that the documents did not answer, and the documents that staff write for them."""

import asyncio
import re
from collections import defaultdict
from collections.abc import Sequence
from datetime import timedelta
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import exists, select

from balie_agent.config.accounts import Config
from balie_agent.reports.grouping import group, plain_form
from balie_agent.reports.ports import Embed, StoreDocument
from balie_agent.schema.conversations import Conversation
from balie_agent.schema.runs import Run
from balie_agent.schema.staff import ClosedGap
from balie_contracts import reports as wire
from balie_contracts.documents import DocumentRequest
from balie_kit import clock
from balie_kit.database import Database, upsert
from balie_kit.errors import Conflict, NotFound
from balie_kit.keys import Caller, digest
from balie_kit.language import detect_language, fold

_BATCH = 128
_REMEMBERED_VECTORS = 5 * wire.MAX_GAP_QUESTIONS


class Gaps:
    def __init__(
        self, database: Database, config: Config, embed: Embed, store: StoreDocument
    ) -> None:
        self._database = database
        self._config = config
        self._embed = embed
        self._store = store
        self._vectors: dict[str, NDArray[np.float32]] = {}

    async def open(self, account: str, days: int) -> list[wire.Gap]:
        """The gap that most customers met comes first."""
        query = (
            select(
                Run.id.label("run_id"),
                Run.agent,
                Run.conversation_id,
                Run.unanswered.label("text"),
                Run.created_at.label("asked_at"),
                Conversation.language.label("lang"),
                Conversation.customer_id,
            )
            .join_from(Run, Conversation)
            .where(Run.account == account, Run.created_at >= clock.now() - timedelta(days=days))
            .where(Run.unanswered != "", ~exists().where(ClosedGap.run_id == Run.id))
            .order_by(Run.created_at.desc())
            .limit(wire.MAX_GAP_QUESTIONS)
        )
        by_agent: dict[str, list[Any]] = defaultdict(list)
        async with self._database.read() as session:
            for row in await session.execute(query):
                by_agent[row.agent].append(row)
        gaps = []
        for rows in by_agent.values():
            vectors = await self._vectors_of(account, [row.text for row in rows])
            gaps += [_gap(rows, members) for members in await asyncio.to_thread(group, vectors)]
        return sorted(
            gaps,
            key=lambda gap: (gap.customers, gap.count, gap.questions[0].asked_at),
            reverse=True,
        )

    async def answer(self, caller: Caller, answer: wire.GapAnswer) -> wire.GapDocument:
        agent = self._config.account(caller.account).agents.get(answer.agent)
        if agent is None:
            raise NotFound(f"There is no agent `{answer.agent}`.")
        if agent.collection is None:
            raise Conflict(f"The agent `{answer.agent}` has no collection to add the answer to.")
        run_ids = await self._own(caller, answer.run_ids)
        # Without the fields that the agent filters on, it would never find the document.
        metadata = {field: value for field, value in agent.filter.items() if field != "lang"}
        title = " ".join(answer.title.split())
        document = DocumentRequest(
            title=title,
            text=answer.text,
            lang=_language(f"{title}\n{answer.text}", agent.filter.get("lang")),
            metadata=metadata,
        )
        words = "-".join(re.findall(r"[a-z0-9]+", fold(title)))[:60].strip("-") or "answer"
        id = f"answers/{words}-{digest(min(run_ids))[:6]}"  # a retry gets the same id
        await self._store(caller.account, agent.collection, id, document)
        await self._close(caller, run_ids, id)
        return wire.GapDocument(collection=agent.collection, document_id=id)

    async def dismiss(self, caller: Caller, run_ids: list[str]) -> None:
        await self._close(caller, await self._own(caller, run_ids), None)

    async def _own(self, caller: Caller, run_ids: list[str]) -> Sequence[str]:
        query = select(Run.id).where(Run.account == caller.account, Run.id.in_(run_ids))
        async with self._database.read() as session:
            if found := (await session.scalars(query.where(Run.unanswered != ""))).all():
                return found
        raise NotFound("None of these runs has an unanswered question.")

    async def _close(self, caller: Caller, run_ids: Sequence[str], document: str | None) -> None:
        closing = {"closed_by": caller.name, "document_id": document, "closed_at": clock.now()}
        async with self._database.write() as session:
            kept = await session.scalars(select(Run.id).where(Run.id.in_(run_ids)))
            if rows := [{"run_id": id, **closing} for id in kept]:
                await session.execute(upsert(session, ClosedGap).on_conflict_do_nothing(), rows)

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


def _gap(rows: list[Any], members: list[int]) -> wire.Gap:
    return wire.Gap(
        agent=rows[0].agent,
        question=rows[members[0]].text,
        count=len(members),
        customers=len({rows[member].customer_id for member in members}),
        questions=[wire.GapQuestion.model_validate(rows[member]) for member in sorted(members)],
    )


def _language(text: str, filtered_on: Any) -> str | None:
    allowed = filtered_on if isinstance(filtered_on, list) else [filtered_on]
    detected = detect_language(text)
    return detected if not filtered_on or detected in allowed else str(allowed[0])
