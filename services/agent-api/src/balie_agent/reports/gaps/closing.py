"""Answering, dismissing and merging gaps."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from sqlalchemy import delete, select, update
from sqlalchemy.ext.asyncio import AsyncSession

from balie_agent.config.accounts import Config
from balie_agent.reports.gaps.questions import Question, chosen
from balie_agent.reports.gaps.shelf import Shelf
from balie_agent.reports.gaps.wordings import Wordings
from balie_agent.reports.ports import CallRag
from balie_agent.schema.gaps import ClosedGap, MergedGap
from balie_agent.schema.runs import Run
from balie_contracts import reports as wire
from balie_contracts.documents import DocumentRequest
from balie_kit import clock
from balie_kit.database import Database, upsert
from balie_kit.errors import Conflict, Invalid, NotFound
from balie_kit.keys import Caller, digest
from balie_kit.language import detect_language


class _AnsweredByAnother(Conflict):
    def __init__(self, name: str) -> None:
        super().__init__(f"{name} has already answered this. Edit that answer under Knowledge.")


class GapClosing:
    def __init__(
        self, database: Database, config: Config, call_rag: CallRag, wordings: Wordings
    ) -> None:
        self._database = database
        self._config = config
        self._call_rag = call_rag
        self._wordings = wordings

    async def answer(self, caller: Caller, answer: wire.GapAnswer) -> wire.GapDocument:
        shelf = Shelf.of(self._call_rag, self._config, caller.account, answer.agent)
        questions = await self._questions(caller, answer.run_ids)
        # Nothing in it that anyone wrote, since an id cannot be edited. A retry gets the same one.
        id = f"answers/{digest(' '.join(sorted(each.run_id for each in questions)))[:12]}"
        _require_unanswered(questions, id)
        title = " ".join(answer.title.split())
        document = DocumentRequest(
            title=title,
            text=answer.text,
            lang=_language(f"{title}\n{answer.text}", shelf.filter.get("lang")),
            # Without the fields that the agent filters on, it would never find the document.
            metadata={field: value for field, value in shelf.filter.items() if field != "lang"},
            if_version=0,
        )
        try:
            await shelf.call("PUT", "documents", id, json=document.model_dump(mode="json"))
        except Conflict:
            raise _AnsweredByAnother(questions[0].closed_by or "Someone") from None
        try:
            return await self._teach(caller, shelf, questions, id, None)
        except _AnsweredByAnother:  # at the same moment: two answers might contradict each other
            with suppress(NotFound):
                await shelf.call("DELETE", "documents", id)
            raise

    async def attach(self, caller: Caller, link: wire.GapAttachment) -> wire.GapDocument:
        shelf = Shelf.of(self._call_rag, self._config, caller.account, link.agent)
        questions = await self._questions(caller, link.run_ids)
        return await self._teach(caller, shelf, questions, link.document_id, link.section)

    async def dismiss(self, caller: Caller, run_ids: list[str]) -> None:
        questions = await self._questions(caller, run_ids)
        async with self._database.write() as session:
            rows = [_closing(caller, id, None) for id in await _lock(session, questions)]
            if rows:
                await session.execute(upsert(session, ClosedGap).on_conflict_do_nothing(), rows)

    async def merge(self, caller: Caller, run_ids: list[str]) -> None:
        questions = await chosen(self._database, caller.account, run_ids)
        if len({each.agent for each in questions}) > 1:
            raise Invalid("Only gaps of one agent can be merged.")
        label, earlier = questions[0].run_id, {each.label for each in questions}
        async with self._database.write() as session:
            rows = [{"run_id": id, "label": label} for id in await _lock(session, questions)]
            if rows:
                await session.execute(upsert(session, MergedGap).on_conflict_do_nothing(), rows)
            together = update(MergedGap).where(MergedGap.label.in_(earlier))
            await session.execute(together.values(label=label))

    async def _questions(self, caller: Caller, run_ids: list[str]) -> Sequence[Question]:
        """Those whose answer has been deleted are open again."""
        questions = await chosen(self._database, caller.account, run_ids)
        for agent in {each.agent for each in questions if each.document_id}:
            answers = {each.document_id for each in questions if each.agent == agent} - {None}
            shelf = Shelf.of(self._call_rag, self._config, caller.account, agent)
            deleted = ClosedGap.document_id.in_(answers - (await shelf.documents(answers)).keys())
            its_runs = [each.run_id for each in questions if each.agent == agent]
            async with self._database.write() as session:
                await session.execute(
                    delete(ClosedGap).where(ClosedGap.run_id.in_(its_runs), deleted)
                )
        return await chosen(self._database, caller.account, run_ids)

    async def _teach(
        self,
        caller: Caller,
        shelf: Shelf,
        questions: Sequence[Question],
        document_id: str,
        section: str | None,
    ) -> wire.GapDocument:
        """A question stays closed only if a search for it now puts the answer first."""
        await self._close(caller, questions, document_id)  # first, to keep a colleague out
        works = set()
        try:
            await self._wordings.teach(shelf, questions, document_id, section)
            for asked in {(each.text, each.lang) for each in questions}:
                best = await shelf.answering(*asked)
                if best and best.document_id == document_id and section in (None, best.section):
                    works.add(asked)
        finally:
            still_open = [each.run_id for each in questions if (each.text, each.lang) not in works]
            async with self._database.write() as session:
                await session.execute(delete(ClosedGap).where(ClosedGap.run_id.in_(still_open)))
            await self._wordings.withdraw(still_open, document_id)
        return wire.GapDocument(
            collection=shelf.collection, document_id=document_id, still_open=still_open
        )

    async def _close(self, caller: Caller, questions: Sequence[Question], document_id: str) -> None:
        async with self._database.write() as session:
            ids = await _lock(session, questions)
            these = ClosedGap.run_id.in_(ids)
            earlier = select(ClosedGap.document_id, ClosedGap.closed_by).where(these)
            _require_unanswered((await session.execute(earlier)).all(), document_id)
            await session.execute(delete(ClosedGap).where(these))
            session.add_all(ClosedGap(**_closing(caller, id, document_id)) for id in ids)


async def _lock(session: AsyncSession, questions: Sequence[Question]) -> Sequence[str]:
    """The runs that have not been erased in the meantime."""
    runs = select(Run.id).where(Run.id.in_(each.run_id for each in questions)).order_by(Run.id)
    return (await session.scalars(runs.with_for_update(key_share=True))).all()


def _require_unanswered(questions: Sequence[Question], document_id: str) -> None:
    for each in questions:
        if each.document_id not in (None, document_id):
            raise _AnsweredByAnother(each.closed_by)


def _closing(caller: Caller, run_id: str, document_id: str | None) -> dict[str, Any]:
    by = {"closed_by": caller.name, "closed_at": clock.now()}
    return {"run_id": run_id, "document_id": document_id, **by}


def _language(text: str, filtered_on: Any) -> str | None:
    allowed = filtered_on if isinstance(filtered_on, list) else [filtered_on]
    detected = detect_language(text)
    return detected if not filtered_on or detected in allowed else str(allowed[0])
