"""Puts the rows that a question names into a search's result.

The gate judges a chunk of thirty rows by its likeness to the question, and to it size G is much
like size GG. Where every word of a question is a cell, a column or a limit, there is no doubt.
"""

import asyncio

from balie_contracts.rag import Passage, SearchRequest, SearchResponse, Verdict
from balie_kit.answering.rows import rows_passage
from balie_kit.language import detect_language
from balie_rag.index.filters import TagFilter, bare_language
from balie_rag.schema import Collection
from balie_rag.tables.column import plain
from balie_rag.tables.matching import Match, is_catalogue, match
from balie_rag.tables.question import PRICE_WORDS, Asked, Kind, read_question
from balie_rag.tables.store import Entry, Tables
from balie_rag.tables.table import Table

_VERDICTS: tuple[Verdict, ...] = ("none", "weak", "strong")
_CERTAIN = 0.999  # the confidence in a wording that staff gave to a document
_EARLIER_MESSAGES = 3
_QUOTED_WHOLE = 30  # rows
_LONGEST = 2500  # characters of rows, which is a long chat message


async def with_rows(
    tables: Tables,
    collection: Collection,
    wanted: TagFilter,
    request: SearchRequest,
    response: SearchResponse,
) -> SearchResponse:
    entries = await tables.visible(collection, wanted)
    loaded = [(entry, table) for entry in entries if (table := await tables.load(entry))]
    return await asyncio.to_thread(_revised, loaded, request, response) if loaded else response


def _revised(
    tables: list[tuple[Entry, Table]], request: SearchRequest, response: SearchResponse
) -> SearchResponse:
    earlier = [read_question(text) for text in request.history[-_EARLIER_MESSAGES:]]
    lang = bare_language(request.lang or "") or detect_language(request.query)
    verdicts: dict[str | None, Verdict] = {each.text: each.verdict for each in response.questions}
    verdicts = verdicts or {None: response.verdict}
    groups, is_revised = [], False
    for question, verdict in verdicts.items():
        own = [each for each in response.passages if question in (None, each.question)]
        asked = read_question(question or request.query)
        is_settled = verdict == "strong" and response.confidence >= _CERTAIN
        if best := _best(tables, asked, earlier, own):
            entry, found = best
            rows = rows_passage(
                entry.info, found.shown(), lang, _LONGEST, only_near=found.is_only_near
            )
            rows.question = question
            own, verdicts[question] = _placed(rows, entry, found, asked, own, verdict, is_settled)
            is_revised = True
        elif verdict == "strong" and not is_settled and _leads_with_any_rows(tables, own):
            verdicts[question], is_revised = "weak", True
        groups.append(own)
    if not is_revised:
        return response
    verdict = max(verdicts.values(), key=_VERDICTS.index)
    passages = _interleaved(groups)[: max(request.top_k, len(groups))]
    return response.model_copy(
        update={
            "answerable": verdict == "strong",
            "verdict": verdict,
            "confidence": 1.0 if verdict == "strong" != response.verdict else response.confidence,
            "passages": passages,
            "questions": [
                each.model_copy(update={"verdict": verdicts[each.text]})
                for each in response.questions
            ],
        }
    )


def _best(
    tables: list[tuple[Entry, Table]], asked: Asked, earlier: list[Asked], passages: list[Passage]
) -> tuple[Entry, Match] | None:
    def fit(candidate: tuple[Entry, Match]) -> tuple[int, ...]:
        entry, found = candidate
        rank = next((i for i, each in enumerate(passages) if _is_from(each, entry)), len(passages))
        return -found.unknown, not found.is_only_near, found.strength, found.is_catalogue, -rank

    candidates = [
        (entry, found)
        for entry, table in tables
        if (found := match(table, f"{entry.info.title} {entry.info.section or ''}", asked, earlier))
        # In other tables, such as one of delivery times, the gate does well enough.
        and (found.is_complete or found.is_catalogue or not entry.is_embedded)
    ]
    return max(candidates, key=fit, default=None)


def _leads_with_any_rows(tables: list[tuple[Entry, Table]], passages: list[Passage]) -> bool:
    """A stretch of a long catalogue answers no question that names none of its rows."""
    return bool(passages) and any(
        _is_from(passages[0], entry) and len(table) > _QUOTED_WHOLE and is_catalogue(table)
        for entry, table in tables
    )


def _placed(
    rows: Passage,
    entry: Entry,
    found: Match,
    asked: Asked,
    passages: list[Passage],
    verdict: Verdict,
    is_settled: bool,
) -> tuple[list[Passage], Verdict]:
    others = [passage for passage in passages if not _is_from(passage, entry)]
    leads = not passages or _is_from(passages[0], entry)
    if not found.unknown:
        # "Qual a garantia?" is about the page of that name, even if a warranty is on sale too.
        is_plain = found.strength > 1 or asked.mentions(PRICE_WORDS)
        yields = not leads and (verdict == "strong" or _is_about(passages[0], asked))
        if yields and (is_settled or not is_plain):
            return [others[0], rows, *others[1:]], verdict
        return [rows, *others], "weak" if found.is_only_near else "strong"
    # The chunks stay: they were found by meaning, and may have the word that no cell has.
    if leads and not is_settled:
        is_doubtful = found.has_unknown_variant or found.is_only_near or not entry.is_embedded
        return [rows, *passages], "weak" if is_doubtful and verdict != "none" else verdict
    if found.strength < max(found.unknown, 2):
        return passages, verdict
    if verdict == "none":
        return [rows, *passages], "weak"
    return [passages[0], rows, *passages[1:]], verdict


def _is_from(passage: Passage, entry: Entry) -> bool:
    sheet = entry.info.section or ""
    return passage.document_id == entry.info.document_id and (passage.section or "").startswith(
        sheet
    )


def _is_about(passage: Passage, asked: Asked) -> bool:
    heading = plain(f"{passage.title} {passage.section or ''}")
    return all(word.text in heading for word in asked.words if word.kind == Kind.SUBJECT)


def _interleaved(groups: list[list[Passage]]) -> list[Passage]:
    """Each question's best passage first, with scores that still descend."""
    depth = max(map(len, groups))
    passages = [group[rank] for rank in range(depth) for group in groups if rank < len(group)]
    scores = sorted((passage.score for passage in passages), reverse=True)
    return [each.model_copy(update={"score": s}) for each, s in zip(passages, scores, strict=True)]
