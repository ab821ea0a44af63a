"""Finds conversations by any part of a word in them, or in their customer's details.

The index cannot sort, so it is slow for a word that most conversations have. Such a word fills a
page from the first conversations of the list, which are therefore tried first.
"""

import asyncio

from sqlalchemy import ColumnElement, Select, and_, any_, func, literal, or_, select, true
from sqlalchemy.ext.asyncio import AsyncSession

from balie_agent.conversations.indexing import IS_MARKED, Entry, entries_of
from balie_agent.schema.conversations import Conversation
from balie_agent.schema.search import TRIGRAMS, SearchEntry
from balie_agent.staff.search_terms import Reading, Term, terms_of
from balie_kit.columns import SafeText
from balie_kit.database import Database
from balie_kit.trigrams import trigrams_of

TRIED_FIRST = (250, 2000)
_MOST_UNINDEXED = 500  # past that, the indexer is far behind, and older changes wait for it
_AT_ONCE = 2  # which leaves connections for other pages, and for workers in this process


class Search:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._turns = asyncio.Semaphore(_AT_ONCE)

    async def narrow(
        self, listing: Select[str], account: str, query: str, wanted: int
    ) -> ColumnElement[bool]:
        """A condition that leaves the first `wanted` matches in a sorted list of conversations."""
        if not (terms := terms_of(query)):
            return true()
        async with self._turns, self._database.read() as session:
            entries = await _unindexed(session, account)
            found = [each.conversation_id for each in entries if _matches(each, terms)]
            # Their stored entries are out of date.
            is_current = SearchEntry.conversation_id.not_in([e.conversation_id for e in entries])
            matches = and_(self._has_terms(terms), is_current)
            found += await self._indexed(session, listing, terms, matches, wanted)
        return Conversation.id.in_([*found, query.strip()])

    async def _indexed(
        self,
        session: AsyncSession,
        listing: Select[str],
        terms: list[Term],
        matches: ColumnElement[bool],
        wanted: int,
    ) -> list[str]:
        matching = select(SearchEntry.conversation_id).where(matches)
        if_it_matches = matching.where(SearchEntry.conversation_id == Conversation.id)
        first = listing.with_only_columns(if_it_matches.scalar_subquery()).select_from(Conversation)
        for tried in TRIED_FIRST:
            rows = (await session.scalars(first.limit(tried))).all()
            found = [id for id in rows if id]
            if len(found) >= wanted or len(rows) < tried:
                return found[:wanted]
        # A part of one or two characters has no trigram, and the index cannot help with it.
        needs = [[trigrams_of(reading.parts) for reading in term] for term in terms]
        if needs := [need for need in needs if all(need)]:
            matching = matching.where(TRIGRAMS.candidates(self._database.is_sqlite, needs))
        if self._database.is_sqlite:
            among: ColumnElement[bool] = Conversation.id.in_(matching)
        else:  # or PostgreSQL might walk the whole list, hoping for early matches
            among = Conversation.id == any_(func.array(matching.scalar_subquery()))
        rest = listing.where(among).limit(wanted)
        return list(await session.scalars(rest))

    def _has_terms(self, terms: list[Term]) -> ColumnElement[bool]:
        position = func.instr if self._database.is_sqlite else func.strpos

        def holds(reading: Reading) -> ColumnElement[bool]:
            text = getattr(SearchEntry, reading.column)
            return and_(*(position(text, literal(part, SafeText)) > 0 for part in reading.parts))

        return and_(*(or_(*map(holds, term)) for term in terms))


async def _unindexed(session: AsyncSession, account: str) -> list[Entry]:
    """What changed in the last few seconds is read afresh, so a search never lags."""
    marked = select(Conversation.id).where(IS_MARKED, Conversation.account == account)
    newest = marked.order_by(Conversation.search_mark.desc()).limit(_MOST_UNINDEXED)
    ids = (await session.scalars(newest)).all()
    return await entries_of(session, ids) if ids else []


def _matches(entry: Entry, terms: list[Term]) -> bool:
    return all(
        any(all(part in getattr(entry, column) for part in parts) for column, parts in term)
        for term in terms
    )
