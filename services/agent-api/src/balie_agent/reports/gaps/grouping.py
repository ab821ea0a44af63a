"""Groups questions that ask the same thing, given their embeddings."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

# Measured with the default embedder; see docs/gaps.md.
SAME_QUESTION = 0.78
_EMBEDDED_CHARACTERS = 500


def plain_form(question: str) -> str:
    """What to embed. Left as typed, questions group by their punctuation as much as by meaning."""
    return question[:_EMBEDDED_CHARACTERS].lower().strip("¿?!. \n") + "?"


def group(vectors: NDArray[np.float32], threshold: float = SAME_QUESTION) -> list[list[int]]:
    """Row numbers by group, each with its most typical row first.

    The two groups with the highest mean cosine are merged until none reaches the threshold. Going
    by the mean keeps one vague question from chaining two subjects together.
    """
    groups = [[row] for row in range(len(vectors))]
    cosines = vectors @ vectors.T
    between = cosines.copy()
    np.fill_diagonal(between, -np.inf)
    while len(groups) > 1:
        kept, merged = divmod(int(between.argmax()), len(groups))
        if between[kept, merged] < threshold:
            break
        sizes = len(groups[kept]), len(groups[merged])
        between[kept] = between[:, kept] = np.average(between[[kept, merged]], 0, sizes)
        between[merged] = between[:, merged] = -np.inf
        groups[kept], groups[merged] = groups[kept] + groups[merged], []
    return [
        [rows[i] for i in np.argsort(-cosines[np.ix_(rows, rows)].sum(1).round(4), kind="stable")]
        for rows in groups
        if rows
    ]


def joined(groups: list[list[int]], labels: Sequence[str | None]) -> list[list[int]]:
    """Joins groups whose rows share a label. The largest of them gives the most typical row."""
    result: list[list[int]] = []
    by_label: dict[str, list[int]] = {}
    for rows in groups:
        own = sorted({label for row in rows if (label := labels[row])})
        earlier = {by_label[label][0]: by_label[label] for label in own if label in by_label}
        parts = sorted([*earlier.values(), rows], key=len, reverse=True)
        whole = [row for part in parts for row in part]
        result = [each for each in result if each[0] not in earlier] if earlier else result
        result.append(whole)
        by_label |= {label: whole for row in whole if (label := labels[row])}
    return result
