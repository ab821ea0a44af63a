"""A chunk on its way through a search."""

from collections.abc import Set as AbstractSet
from dataclasses import dataclass

from balie_rag.retrieval.encoding import passage
from balie_rag.retrieval.ports import StoredChunk, Vectors
from balie_rag.retrieval.spans import Span
from balie_rag.retrieval.wordings import Wording

HIGHEST_LOGIT = 3.0  # beyond this the cross-encoder no longer tells an answer from its subject
UNRELATED = 0.2  # what a chunk on another subject scores


@dataclass(eq=False)
class Candidate:
    chunk: StoredChunk
    similarity: float  # of the best window
    window_scores: Vectors
    first_score: float
    bonus: float = 0.0  # from the reranker
    lift: float = 0.0  # from wordings
    counterpart: "Candidate | None" = None  # perhaps the same text, in the customer's language
    logit: float | None = None  # the reranker's, if it read this one
    wording: Wording | None = None  # what its wordings say, if any is near the question

    @property
    def is_exact(self) -> bool:
        return bool(self.wording and self.wording.is_exact)

    @property
    def terms(self) -> AbstractSet[int]:
        return self.chunk.encoding.terms.keys() | (self.wording.terms if self.wording else ())

    @property
    def score(self) -> float:
        return self.first_score + self.bonus + self.lift

    @property
    def window(self) -> Span:
        return self.chunk.encoding.windows[int(self.window_scores.argmax())]

    @property
    def wide_window(self) -> Span:
        """The best window with the better of its neighbours."""
        windows, best = self.chunk.encoding.windows, int(self.window_scores.argmax())
        beside = [index for index in (best - 1, best + 1) if 0 <= index < len(windows)]
        other = max(beside, key=lambda index: self.window_scores[index], default=best)
        return windows[min(best, other)][0], windows[max(best, other)][1]

    def passage(self, span: Span) -> str:
        return passage(self.chunk.title, self.chunk.section, self.chunk.text, span)


def in_order(candidates: list[Candidate]) -> list[Candidate]:
    return sorted(
        candidates, key=lambda c: (not c.is_exact, -c.score, c.chunk.document_id, c.chunk.id)
    )
