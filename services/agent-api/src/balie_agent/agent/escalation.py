"""Topics that always go to a person, recognised from a business's example phrases.

Nearness to an example is not enough: "the product caught fire" is as near to "the product arrived
damaged" as to a real accident. So each topic is a small linear model that tells its examples
(scoring 1) from ordinary support messages (scoring 0).
"""

import re
from dataclasses import dataclass, field
from importlib.resources import files
from typing import Protocol

import numpy as np
import structlog
from numpy.typing import NDArray

from balie_agent.agent.denials import says
from balie_agent.agent.phrases import small_talk
from balie_agent.config.agents import EscalationTopic
from balie_kit.errors import Unavailable

log = structlog.get_logger()

_MAX_CLAUSES = 40
_MAX_CLAUSE_CHARACTERS = 500
_RIDGE = 0.1


class Embedder(Protocol):
    async def embed(self, account: str, texts: list[str]) -> list[list[float]]: ...


@dataclass(frozen=True)
class Screening:
    certain: str | None = None  # the topic of an example that the message holds, and does not deny
    likely: list[str] = field(default_factory=list)  # topics that it resembles, the closest first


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

    async def screen(
        self, account: str, topics: dict[str, EscalationTopic], text: str
    ) -> Screening:
        for name, topic in topics.items():
            if any(says(text, example) for example in topic.examples):
                return Screening(certain=name)
        if not topics or small_talk(text):
            return Screening()
        try:
            margins = {
                name: await self._score(account, topic, text) - topic.threshold
                for name, topic in topics.items()
            }
        except Unavailable:
            log.warning("escalation_by_meaning_unavailable")
            return Screening()
        likely = [name for name in topics if margins[name] >= 0]
        return Screening(likely=sorted(likely, key=lambda name: -margins[name]))

    async def topic(
        self, account: str, topics: dict[str, EscalationTopic], text: str
    ) -> str | None:
        found = await self.screen(account, topics, text)
        return found.certain or next(iter(found.likely), None)

    async def _score(self, account: str, topic: EscalationTopic, text: str) -> float:
        # Clause by clause, or a threat at the end of a long complaint would be averaged away.
        clauses = [part for part in re.split(r"[.!?,;\n]", text) if len(part.split()) > 1]
        said = await self._embed(account, [text, *clauses[-_MAX_CLAUSES:]])
        return (await self._scorer(account, topic)).best(said)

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
