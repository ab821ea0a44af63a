"""Groups questions that ask the same thing, given their embeddings."""

import numpy as np
from numpy.typing import NDArray

# Measured with the default embedder; see "Gaps" in docs/console.md.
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
