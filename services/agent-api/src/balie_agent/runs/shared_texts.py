"""What many runs repeat is stored once: the instructions, the tools and the help pages' passages.

In a stored step, `{"shared": digest}` stands in its place. Nothing that a customer wrote is shared,
so erasing them leaves nothing here.
"""

from collections.abc import Callable, Sequence
from datetime import timedelta
from typing import Any

from sqlalchemy import delete, func, select
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.ext.asyncio import AsyncSession

from balie_agent.schema.runs import Run, SharedText
from balie_kit import clock
from balie_kit.columns import among, to_json
from balie_kit.database import Database
from balie_kit.keys import digest

Json = dict[str, Any]

_WHOLE = ("system", "tools", "cached_passages")
_PASSAGES = ("passages", "recalled")
# What is of one search or one reply, in a passage or in a citation of it.
_OWN = ("score", "question", "excerpt", "search_result_index")
_TRUSTED_SECONDS = 3600  # for this long, a text that was stored is taken to be there
_READ = select(SharedText.digest, SharedText.content).where(among(SharedText.digest, "digests"))
_GONE = {"document_id": "", "title": "", "text": "(This passage is no longer stored.)"}


class SharedTexts:
    def __init__(self, database: Database) -> None:
        self._database = database
        self.stored: Json = {}  # lately, by this process
        self._forget_at = clock.now()  # by the clock of `prune`, which goes on while a host sleeps
        insert = (sqlite if database.is_sqlite else postgresql).insert(SharedText)
        self._store = insert.on_conflict_do_update(
            index_elements=[SharedText.digest], set_={"used_at": insert.excluded.used_at}
        ).returning(SharedText.digest)

    async def pack(self, account: str, steps: Sequence[Json]) -> list[Json]:
        """Stores what they share before it returns, so call it outside any transaction."""
        if clock.now() >= self._forget_at:
            self.stored, self._forget_at = {}, clock.after(_TRUSTED_SECONDS)
        new = {}

        def refer(content: Any) -> Json:
            key = digest(to_json([account, content]))[:20]
            if key not in self.stored:
                new[key] = content
            return {"shared": key}

        packed = [_each_part(it, refer, lambda each: _packed(each, refer)) for it in steps]
        if new:  # in one order everywhere, or two such writes could deadlock
            both = {"account": account, "used_at": clock.now()}
            rows = [both | {"digest": key, "content": new[key]} for key in sorted(new)]
            await self._database.write_one(self._store, rows)
            self.stored |= new
        return packed

    async def prune(self) -> None:
        """A text was last stored at most an hour before the latest run that refers to it began."""
        async with self._database.write() as session:
            for account in (await session.scalars(select(SharedText.account).distinct())).all():
                first_run = select(func.min(Run.created_at)).filter_by(account=account)
                since = (await session.scalar(first_run) or clock.now()) - timedelta(days=1)
                unused = delete(SharedText).filter_by(account=account)
                await session.execute(unused.where(SharedText.used_at < since))


async def unpack(
    session: AsyncSession, steps: Sequence[Json], at_hand: Json | None = None
) -> list[Json]:
    """As they were before they were packed. One that never was stays as it is."""
    parts: list[Any] = []
    for step in steps:
        _each_part(step, parts.append, parts.append)
    keys = set(filter(None, map(_key, parts)))
    found = {key: at_hand[key] for key in keys if at_hand and key in at_hand}
    if missing := list(keys - found.keys()):
        rows = await session.execute(_READ, {"digests": missing})
        found |= {row.digest: row.content for row in rows}

    def whole(part: Any) -> Any:
        return found.get(key) if (key := _key(part)) else part

    def passage(part: Json) -> Json:
        return _unpacked(part, found.get(key, _GONE)) if (key := _key(part)) else part

    return [_each_part(step, whole, passage) for step in steps]


def _each_part(step: Json, whole: Callable[[Any], Any], passage: Callable[[Json], Any]) -> Json:
    changed = {name: whole(step[name]) for name in _WHOLE if step.get(name)}
    changed |= {name: [*map(passage, step[name])] for name in _PASSAGES if step.get(name)}
    if search := step.get("search"):
        changed["search"] = _each_part(search, whole, passage)
    if blocks := step.get("content"):
        changed["content"] = [_each_citation(block, passage) for block in blocks]
    return step | changed


def _each_citation(block: Json, passage: Callable[[Json], Any]) -> Json:
    """One of a help page repeats its passage. Any other could be of a customer's file."""
    if not (citations := block.get("citations")):
        return block
    is_of_a_page = all("search_result_index" in each for each in citations)
    return block | {"citations": [*map(passage, citations)]} if is_of_a_page else block


def _key(part: Any) -> str | None:
    return part.get("shared") if isinstance(part, dict) else None


def _packed(passage: Json, refer: Callable[[Any], Json]) -> Json:
    own = {name: passage[name] for name in _OWN if passage.get(name) is not None}
    if (excerpt := own.get("excerpt")) and (start := passage["text"].find(excerpt)) >= 0:
        own["excerpt"] = [start, start + len(excerpt)]
    return refer(passage | dict.fromkeys(own)) | own


def _unpacked(packed: Json, shared: Json) -> Json:
    passage = shared | {name: packed[name] for name in _OWN if name in packed}
    if isinstance(span := passage.get("excerpt"), list):
        passage["excerpt"] = passage["text"][slice(*span)]
    return passage
