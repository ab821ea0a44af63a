"""Which passages a model is shown. The agent and `/answer` both go by this."""

from collections.abc import Sequence

from balie_contracts.rag import (
    MAX_HISTORY,
    MAX_QUERY_CHARACTERS,
    Filter,
    Passage,
    SearchRequest,
    SearchResponse,
)

# Short passages are cheap, so many go; of long ones, as many as fit.
MOST_PASSAGES = 12
MOST_TOKENS = 3200


def search_request(
    question: str,
    history: Sequence[str],
    filter: Filter | None,
    lang: str | None,
    *,
    has_judge: bool = False,
) -> SearchRequest:
    """`history` is the customer's earlier messages, oldest first."""
    earlier = [text[:MAX_QUERY_CHARACTERS] for text in history if text.strip()]
    return SearchRequest(
        query=question.strip()[:MAX_QUERY_CHARACTERS],
        history=earlier[-MAX_HISTORY:],
        filter=filter,
        lang=lang,
        top_k=MOST_PASSAGES,
        max_tokens=MOST_TOKENS,
        may_hurry=has_judge,  # then the model reads them all, strong or weak
    )


def readable(found: SearchResponse, *, has_judge: bool) -> list[Passage]:
    """Weak passages may be beside the point, so they are shown only if a judge reads the reply."""
    shown = ("strong", "weak") if has_judge else ("strong",)
    return [passage for passage in found.passages if found.verdict_on(passage) in shown]
