"""The part of a chunk that is worth quoting to a customer."""

from bisect import bisect_left, bisect_right

from balie_rag.retrieval.ports import StoredChunk
from balie_rag.retrieval.spans import CountTokens, Gap, Span, Words

_WHOLE_UP_TO = 200  # tokens; a section this short is quoted whole
_CONTEXT = 50  # tokens on each side of the window, to reach the edge of a paragraph or sentence


def excerpt(chunk: StoredChunk, window: Span, count_tokens: CountTokens) -> str:
    """The window, widened to whole paragraphs, lines or sentences; rows keep their header."""
    body = chunk.encoding.windows[0][0]  # the headings before it are in the source line
    if chunk.encoding.tokens <= _WHOLE_UP_TO:
        return chunk.text[body:]
    words = Words(chunk.text[body:], count_tokens)
    starts = [body + start for start, _ in words.spans]
    first, last = bisect_left(starts, window[0]), bisect_left(starts, window[1])
    before = words.tokens_before
    earlier = range(first, bisect_left(before, before[first] - _CONTEXT) - 1, -1)
    later = range(last, bisect_right(before, before[last] + _CONTEXT))
    # The nearest of the best places to cut. A chunk that starts in mid-sentence has none there.
    gaps = list(words.gaps)
    if words.text[0].islower() and not body:
        gaps[0] = Gap.CLAUSE
    first, last = max(earlier, key=gaps.__getitem__), max(later, key=gaps.__getitem__)
    start, end = words.spans[first][0], words.spans[last - 1][1]
    opening = "… " if gaps[first] < Gap.SENTENCE else ""
    closing = " …" if gaps[last] < Gap.SENTENCE else ""
    return f"{words.tables.header_above(start)}{opening}{words.text[start:end]}{closing}"
