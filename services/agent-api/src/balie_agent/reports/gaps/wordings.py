"""Customers' questions that were handed to the RAG API as wordings, and taking them back."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress

import structlog
from sqlalchemy import ColumnElement, delete, select, update

from balie_agent.reports.gaps.questions import Question
from balie_agent.reports.gaps.shelf import Shelf
from balie_agent.reports.ports import CallRag
from balie_agent.schema.gaps import TaughtWording
from balie_agent.schema.runs import Run
from balie_contracts.documents import MAX_WORDING_CHARACTERS, MAX_WORDINGS
from balie_kit.database import Database, upsert
from balie_kit.errors import BalieError, NotFound
from balie_kit.keys import digest

log = structlog.get_logger()


class Wordings:
    def __init__(self, database: Database, call_rag: CallRag) -> None:
        self._database = database
        self._call_rag = call_rag

    async def teach(
        self, shelf: Shelf, questions: Sequence[Question], document_id: str, section: str | None
    ) -> None:
        """Each is written down here first, so that none is ever out of an erasure's reach."""
        place = {
            "account": shelf.account,
            "collection": shelf.collection,
            "document_id": document_id,
        }
        references = {
            each.run_id: f"gap-{digest(each.run_id + document_id)[:24]}" for each in questions
        }

        async def write_down() -> None:
            async with self._database.write() as session:
                still_here = select(Run.id).where(Run.id.in_(references))
                alive = set(
                    await session.scalars(still_here.with_for_update(key_share=True, read=True))
                )
                rows = [
                    {"reference": reference, "run_id": id if id in alive else None, **place}
                    for id, reference in references.items()
                ]
                new = upsert(session, TaughtWording)
                again = new.on_conflict_do_update(
                    index_elements=[TaughtWording.reference], set_={"run_id": new.excluded.run_id}
                )
                await (await session.connection()).execute(again, rows)

        wordings = [
            {
                "text": each.text.strip()[:MAX_WORDING_CHARACTERS],
                "reference": references[each.run_id],
            }
            for each in questions
        ]
        await write_down()
        try:
            body = {"document_id": document_id, "section": section, "wordings": wordings}
            await shelf.call("POST", "wordings", json=body)
        finally:
            await write_down()  # an erasure in between would have found nothing to remove yet

    async def withdraw(self, run_ids: Sequence[str], document_id: str) -> None:
        these: tuple[ColumnElement[bool], ...] = (
            TaughtWording.run_id.in_(run_ids),
            TaughtWording.document_id == document_id,
        )
        async with self._database.write() as session:
            await session.execute(update(TaughtWording).where(*these).values(run_id=None))
        await self.forget_orphans()

    async def forget_orphans(self) -> None:
        """Those whose run was erased or has expired. What fails now is left for the next time."""
        orphans: dict[tuple[str, str], list[str]] = defaultdict(list)
        async with self._database.read() as session:
            for row in await session.scalars(select(TaughtWording).filter_by(run_id=None)):
                orphans[row.account, row.collection].append(row.reference)
        for (account, collection), references in orphans.items():
            try:
                for start in range(0, len(references), MAX_WORDINGS):
                    await self._forget(
                        account, collection, references[start : start + MAX_WORDINGS]
                    )
            except BalieError as error:
                log.warning("wordings_not_forgotten", account=account, cause=str(error))

    async def _forget(self, account: str, collection: str, references: list[str]) -> None:
        with suppress(NotFound):  # they went with their collection
            body = {"references": references}
            await self._call_rag(account, "POST", collection, "wordings", "remove", json=body)
        done = delete(TaughtWording).where(TaughtWording.reference.in_(references))
        async with self._database.write() as session:
            await session.execute(done.filter_by(run_id=None))
