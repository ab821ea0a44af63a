"""With no model, how many emergencies are missed, and how many ordinary messages pass for one."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import yaml

from balie_agent.agent.escalation import Escalation
from balie_agent.config.agents import EscalationTopic
from balie_rag.inference.models import Models

CASES = Path(__file__).parent / "emergency_cases"


@dataclass(frozen=True)
class Case:
    business: str
    topics: dict[str, EscalationTopic]
    text: str
    is_serious: bool


@dataclass(frozen=True)
class LocalEmbedder:
    models: Models

    async def embed(self, account: str, texts: list[str]) -> list[list[float]]:
        vectors: list[list[float]] = (await self.models.embed(texts)).tolist()
        return vectors


def read_cases(name: str) -> Iterator[Case]:
    for group in yaml.safe_load((CASES / f"{name}.yaml").read_bytes()):
        topics = {key: EscalationTopic(**topic) for key, topic in group["topics"].items()}
        for label in ("serious", "ordinary"):
            for text in group[label]:
                yield Case(group["business"], topics, text, label == "serious")


async def is_escalated(escalation: Escalation, case: Case) -> bool:
    found = await escalation.screen("default", case.topics, case.text)
    return bool(found.certain or found.likely)
