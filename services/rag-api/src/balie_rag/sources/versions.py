"""Whether a file is a new version of a document that has another id.

Left side by side, the two would both be found, and the old price could be the one quoted.
"""

import asyncio
import re
from collections.abc import Iterable
from pathlib import PurePosixPath

from sqlalchemy import or_, select

from balie_kit.language import detect_language, fold
from balie_rag import schema
from balie_rag.ingestion.document import Document
from balie_rag.sources.sync import Sync

# What people and their computers add to the name of a later version.
_VERSION_MARK = re.compile(
    r"""\(\d+\) | \b(?:
        (?:v|rev|vers[a-z]*)\ ?\d+(?:\ \d+)*
      | (?:\d\d?\ ?){0,2}20\d\d(?:\ ?\d\d){0,2}  # a year or a date
      | (?:copy|copia|kopie)(?:\ (?:of|de|van|\d+))?
      | final|def|definitiv[oa]|definitief|new|nov[oa]|nuev[oa]|nieuwe?
      | updated?|ac?tualizad[oa]|corrected|corr[ie]gid[oa]|revised|revisad[oa]|fixed
    )\b""",
    re.VERBOSE,
)
# The share of the shorter text's words that the other must have too.
_SHARED_IF_NAMED_ALIKE = 0.4
_SHARED_IF_TITLED_ALIKE = 0.8
_COMPARED_CHARACTERS = 50_000
_MOST_COMPARED = 20


def plain_name(document_id: str) -> str:
    """`shipping` for `en/Shipping (1).pdf` and for `shipping_v2_final.docx`."""
    words = re.sub(r"[^\w()]+|_", " ", fold(PurePosixPath(document_id).stem))
    return " ".join(_VERSION_MARK.sub(" ", words).split() or words.split())


def is_new_version(new: str, old: str, *, named_alike: bool) -> bool:
    """For two texts that share their name or their title. A translation is no new version."""
    if len({detect_language(new[:2000]), detect_language(old[:2000])} - {None}) > 1:
        return False
    words = [set(re.findall(r"[^\W\d_]{3,}", fold(text))) for text in (new, old)]
    shared = len(words[0] & words[1]) / max(min(map(len, words)), 1)
    return shared >= (_SHARED_IF_NAMED_ALIKE if named_alike else _SHARED_IF_TITLED_ALIKE)


async def earlier_versions(sync: Sync, new: Document) -> list[str]:
    stored, name = schema.Document, plain_name(sync.source)
    # SQL cannot fold accents, so it narrows by the longest piece of the name that has none.
    pieces = re.findall("[a-z0-9]+", PurePosixPath(sync.source).stem.lower())
    piece = max((piece for piece in pieces if piece in name), key=len, default="")
    query = select(stored.id, stored.title).where(
        stored.collection_id == sync.collection.id,
        or_(stored.title == new.title, stored.id.icontains(piece)),
    )
    async with sync.database.read() as session:
        rows = (await session.execute(query.order_by(stored.id))).all()
        named = [row.id for row in rows if plain_name(row.id) == name]
        titled = [row.id for row in rows if row.title == new.title and row.id not in named]
        text, found = _opening(part.text for part in new.parts), []
        for id in (named + titled)[:_MOST_COMPARED]:
            parts = await session.scalar(
                select(stored.parts).filter_by(collection_id=sync.collection.id, id=id)
            )
            old = _opening(part["text"] for part in parts or ())
            if await asyncio.to_thread(is_new_version, text, old, named_alike=id in named):
                found.append(id)
    return found


def _opening(texts: Iterable[str]) -> str:
    return " ".join(texts)[:_COMPARED_CHARACTERS]
