"""Topics that always go to a person, recognised from a business's example phrases."""

import re
from operator import mul

import structlog

from balie_agent.config.agents import EscalationTopic
from balie_agent.runs.phrases import small_talk, words
from balie_agent.tools.ports import Knowledge
from balie_kit.errors import Unavailable

log = structlog.get_logger()

_MAX_SENTENCES = 40
_MAX_SENTENCE_CHARACTERS = 500


class Escalation:
    def __init__(self, knowledge: Knowledge) -> None:
        self._knowledge = knowledge
        self._vectors: dict[tuple[str, ...], list[list[float]]] = {}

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
            return await self._by_meaning(account, topics, text)
        except Unavailable:
            log.warning("escalation_by_meaning_unavailable")
            return None

    async def _by_meaning(
        self, account: str, topics: dict[str, EscalationTopic], text: str
    ) -> str | None:
        # Clause by clause, or a threat at the end of a long complaint would be averaged away.
        clauses = [part.strip() for part in re.split(r"[.!?,;\n]", text) if len(part.split()) > 1]
        texts = [each[:_MAX_SENTENCE_CHARACTERS] for each in dict.fromkeys([text, *clauses])]
        said = await self._knowledge.embed(account, texts[:_MAX_SENTENCES])
        for name, topic in topics.items():
            key = tuple(topic.examples)
            if key not in self._vectors:
                self._vectors[key] = await self._knowledge.embed(account, topic.examples)
            pairs = ((one, other) for one in said for other in self._vectors[key])
            if any(sum(map(mul, one, other)) >= topic.similarity for one, other in pairs):
                return name
        return None
