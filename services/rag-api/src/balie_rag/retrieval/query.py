"""A question, with all that is computed from it before any chunk is scored."""

import asyncio
import re
from dataclasses import dataclass

from balie_kit.small_talk import small_talk
from balie_rag.inference.models import Models
from balie_rag.retrieval.chat import as_question
from balie_rag.retrieval.ports import Corpus, StoredChunk, TermStatistics, Vectors
from balie_rag.retrieval.terms import query_weights, subject_terms
from balie_rag.retrieval.wordings import Wording, match_wordings

SHORT_QUESTION = 24  # tokens
_LONGEST = 3.0


@dataclass(frozen=True)
class Query:
    text: str
    lang: str | None  # the language to prefer
    vector: Vectors
    weights: dict[int, float]
    statistics: TermStatistics
    length: float  # as a multiple of a short question's, from 1 up to a limit
    wordings: list[Wording]

    @property
    def unknown_share(self) -> float:
        """Of the question's terms, those that no document has."""
        return 1 - len(self.statistics.chunks_with_term) / max(len(self.weights), 1)

    def is_foreign(self, chunk: StoredChunk) -> bool:
        return bool(self.lang and chunk.lang and _bare(chunk.lang) != self.lang)


async def prepare_query(models: Models, corpus: Corpus, typed: str, lang: str | None) -> Query:
    text = as_question(typed)
    # The "dia" of "bom dia" must not find the opening hours.
    terms = {} if small_talk(text) else subject_terms(text)
    [vector], statistics = await asyncio.gather(
        models.embed([text]), corpus.statistics(terms.keys())
    )
    length = min(max(models.count_tokens(text) / SHORT_QUESTION, 1), _LONGEST)
    wordings = await match_wordings(models, corpus, typed, vector)
    weights = query_weights(terms, statistics)
    return Query(text, lang and _bare(lang), vector, weights, statistics, length, wordings)


def _bare(lang: str) -> str:
    return re.split("[-_]", lang.strip().lower())[0]
