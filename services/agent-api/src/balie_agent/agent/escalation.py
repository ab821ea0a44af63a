"""Topics that always go to a person, recognised from a business's example phrases.

Nearness to an example is not enough: "the product caught fire" is as near to "the product arrived
damaged" as to a real accident. So each topic is a small linear model that tells its examples
(scoring 1) from ordinary support messages (scoring 0). A few examples teach it "teeth" sooner
than "bleeding", so `alarms.yaml` adds more for each kind of trouble that they name, and the score
is corrected by whether the message names that trouble too.
"""

import re
from dataclasses import dataclass, field
from functools import cache, lru_cache
from importlib.resources import files
from typing import Protocol

import numpy as np
import structlog
import yaml
from numpy.typing import NDArray

from balie_agent.agent.denials import Message, literally, whole_words
from balie_agent.config.agents import EscalationTopic
from balie_kit.errors import Unavailable
from balie_kit.small_talk import small_talk

log = structlog.get_logger()

_MAX_CLAUSES = 40
_MAX_CLAUSE_CHARACTERS = 500
_RIDGE = 0.1
_SAME_ALARM, _OTHER_ALARM, _NO_ALARM = 0.25, -0.05, -0.2
# The score when nothing can be embedded, at which the words alone decide.
_UNDECIDED = 0.3


class Embedder(Protocol):
    async def embed(self, account: str, texts: list[str]) -> list[list[float]]: ...


@dataclass(frozen=True)
class Screening:
    certain: str | None = None  # the topic of an example that the message holds, and does not deny
    likely: list[str] = field(default_factory=list)  # topics that it resembles, the closest first


@dataclass(frozen=True)
class _Alarm:
    words: re.Pattern[str]
    messages: list[str]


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
        self, account: str, topics: dict[str, EscalationTopic], text: str, *, embeds: bool = True
    ) -> Screening:
        if not topics:
            return Screening()
        message = Message(text)
        for name, topic in topics.items():
            if any(message.says(literally(example)) for example in topic.examples):
                return Screening(certain=name)
        if small_talk(text) or not (parts := _affirmed_parts(text, topics)):
            return Screening()
        scores = [_UNDECIDED] * len(topics)
        try:
            if embeds:
                said = await self._embed(account, parts)
                scores = [(await self._scorer(account, t)).best(said) for t in topics.values()]
        except Unavailable:
            log.warning("escalation_by_meaning_unavailable")
        alarms = _alarms_in(message)
        margins = {
            name: score + _correction(topic, alarms) - topic.threshold
            for score, (name, topic) in zip(scores, topics.items(), strict=True)
        }
        likely = [name for name in topics if margins[name] >= 0]
        return Screening(likely=sorted(likely, key=lambda name: -margins[name]))

    async def _scorer(self, account: str, topic: EscalationTopic) -> _Scorer:
        key = tuple(topic.examples)
        if key not in self._scorers:
            if self._ordinary is None:
                ordinary = (files(__package__) / "ordinary_messages.txt").read_text("utf-8")
                self._ordinary = await self._embed(account, ordinary.splitlines())
            more = (
                text for kind in sorted(_alarms_named(key)) for text in _alarms()[kind].messages
            )
            examples = await self._embed(account, [*topic.examples, *more])
            self._scorers[key] = _Scorer(examples, self._ordinary)
        return self._scorers[key]

    async def _embed(self, account: str, texts: list[str]) -> NDArray[np.float64]:
        distinct = dict.fromkeys(text.strip()[:_MAX_CLAUSE_CHARACTERS] for text in texts)
        return np.array(await self._knowledge.embed(account, list(distinct)))


def _affirmed_parts(text: str, topics: dict[str, EscalationTopic]) -> list[str]:
    """Clause by clause too, or a threat at the end of a long complaint would be averaged away.

    What is denied is left out, since an embedder hardly tells "no pain" from "pain".
    """
    examples = [literally(example) for topic in topics.values() for example in topic.examples]
    patterns = [*examples, *(alarm.words for alarm in _alarms().values())]
    clauses = [part for part in re.split(r"[.!?,;\n]", text) if len(part.split()) > 1]
    messages = {part: Message(part) for part in [text, *clauses[-_MAX_CLAUSES:]]}
    return [
        part
        for part, message in messages.items()
        if not any(map(message.denies, patterns)) or _alarms_in(message)
    ]


def _correction(topic: EscalationTopic, alarms: set[str]) -> float:
    named = _alarms_named(tuple(topic.examples))
    if not named:  # a topic such as "press" is about no trouble
        return 0
    return _SAME_ALARM if alarms & named else _OTHER_ALARM if alarms else _NO_ALARM


@lru_cache(maxsize=256)
def _alarms_named(examples: tuple[str, ...]) -> set[str]:
    return {kind for example in examples for kind in _alarms_in(Message(example))}


def _alarms_in(message: Message) -> set[str]:
    return {kind for kind, alarm in _alarms().items() if message.says(alarm.words)}


@cache
def _alarms() -> dict[str, _Alarm]:
    kinds = yaml.safe_load((files(__package__) / "alarms.yaml").read_bytes())
    return {
        kind: _Alarm(whole_words("|".join(each["words"])), each["messages"])
        for kind, each in kinds.items()
    }
