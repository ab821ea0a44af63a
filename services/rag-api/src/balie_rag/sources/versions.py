"""Whether a file is a new version of a document that has another id.

Left side by side, the two would both be found, and the old price could be the one quoted.
"""

import asyncio
import re
from collections.abc import Iterable, Sequence
from pathlib import PurePosixPath

from sqlalchemy import func, or_, select

from balie_kit.checking.figures.dates import MONTH_NUMBERS
from balie_kit.language import detect_language, fold
from balie_rag import schema
from balie_rag.ingestion.document import Document
from balie_rag.sources.sync import Sync

_MONTHS = "|".join(MONTH_NUMBERS)
# What people and their computers add to the name of a later version.
_VERSION_MARK = re.compile(
    rf"""\(\d+\) | (?<=[a-z]{{4}})\d$ | \b(?:
        (?:v|rev|vers[a-z]*)\ ?\d+(?:\ \d+)*
      | (?:\d\d?\ ?){{0,2}}20\d\d(?:\ ?\d\d){{0,2}}  # a year or a date
      | \d\d\ \d\d(?:\ \d\d)?  # a date with a short year, or none
      | (?:{_MONTHS})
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
_MOST_LINES = 200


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


async def earlier_versions(sync: Sync, new: Sequence[Document]) -> list[str]:
    """The ids to upload it under instead. For a line of JSON Lines, that is its file's."""
    stored, name = schema.Document, plain_name(sync.source)
    file_id = func.coalesce(stored.source, stored.id)
    here = stored.collection_id == sync.collection.id
    # SQL cannot fold accents, so it narrows by the longest piece of the name that has none.
    pieces = re.findall("[a-z0-9]+", PurePosixPath(sync.source).stem.lower())
    piece = max((piece for piece in pieces if piece in name), key=len, default="")
    files = select(file_id).where(here).distinct().order_by(file_id).where
    async with sync.database.read() as session:
        near = await session.scalars(files(file_id.icontains(piece)))
        named = [id for id in near if plain_name(id) == name]
        titled = await session.scalars(files(stored.id == file_id, stored.title == new[0].title))
        candidates = dict.fromkeys([*named, *(titled if len(new) == 1 else ())])
        text, found = _opening(part.text for each in new for part in each.parts), []
        for id in list(candidates)[:_MOST_COMPARED]:
            query = select(stored.parts).where(here, or_(stored.id == id, stored.source == id))
            documents = await session.scalars(query.limit(_MOST_LINES))
            old = _opening(part["text"] for parts in documents for part in parts)
            if await asyncio.to_thread(is_new_version, text, old, named_alike=id in named):
                found.append(id)
    return found


def _opening(texts: Iterable[str]) -> str:
    return " ".join(texts)[:_COMPARED_CHARACTERS]
