"""Topics that always go to a person, recognised from a business's example phrases.

Nearness to an example is not enough: "the product caught fire" is as near to "the product arrived
damaged" as to a real accident. So each topic is a small linear model that tells its examples
(scoring 1) from ordinary support messages (scoring 0).
"""

import re
from importlib.resources import files
from typing import Protocol

import numpy as np
import structlog
from numpy.typing import NDArray

from balie_agent.agent.phrases import small_talk, words
from balie_agent.config.agents import EscalationTopic
from balie_kit.errors import Unavailable

log = structlog.get_logger()

_MAX_CLAUSES = 40
_MAX_CLAUSE_CHARACTERS = 500
_RIDGE = 0.1


class Embedder(Protocol):
    async def embed(self, account: str, texts: list[str]) -> list[list[float]]: ...


class _Scorer:
    def __init__(self, examples: NDArray[np.float64], ordinary: NDArray[np.float64]) -> None:
        self._centre = ordinary.mean(axis=0)
        rows = np.vstack([examples, ordinary]) - self._centre
        labels = np.arange(len(rows)) < len(examples)
        self._weights = rows.T @ np.linalg.solve(rows @ rows.T + _RIDGE * np.eye(len(rows)), labels)

    def best(self, vectors: NDArray[np.float64]) -> float:
        return float(((vectors - self._centre) @ self._weights).max())


class Escalation:
    def __init__(self, knowledge: Embedder) -> None:
        self._knowledge = knowledge
        self._ordinary: NDArray[np.float64] | None = None
        self._scorers: dict[tuple[str, ...], _Scorer] = {}

    async def topic(
        self, account: str, topics: dict[str, EscalationTopic], text: str
    ) -> str | None:
        """The first topic whose example occurs in the text or, failing that, means the same."""
        plain = f" {words(text)} "
        for name, topic in topics.items():
            if any(f" {words(example)} " in plain for example in topic.examples):
                return name
        if not topics or small_talk(text):
            return None
        try:
            # Clause by clause, or a threat at the end of a long complaint would be averaged away.
            clauses = [part for part in re.split(r"[.!?,;\n]", text) if len(part.split()) > 1]
            said = await self._embed(account, [text, *clauses[-_MAX_CLAUSES:]])
            for name, topic in topics.items():
                if (await self._scorer(account, topic)).best(said) >= topic.threshold:
                    return name
        except Unavailable:
            log.warning("escalation_by_meaning_unavailable")
        return None

    async def _scorer(self, account: str, topic: EscalationTopic) -> _Scorer:
        key = tuple(topic.examples)
        if key not in self._scorers:
            if self._ordinary is None:
                ordinary = (files(__package__) / "ordinary_messages.txt").read_text("utf-8")
                self._ordinary = await self._embed(account, ordinary.splitlines())
            self._scorers[key] = _Scorer(await self._embed(account, topic.examples), self._ordinary)
        return self._scorers[key]

    async def _embed(self, account: str, texts: list[str]) -> NDArray[np.float64]:
        distinct = dict.fromkeys(text.strip()[:_MAX_CLAUSE_CHARACTERS] for text in texts)
        return np.array(await self._knowledge.embed(account, list(distinct)))
