"""What code makes of a reply."""

from dataclasses import dataclass, field

from balie_contracts.rag import Passage


@dataclass(frozen=True)
class Doubt:
    """Something that code could not confirm, and that may well be true."""

    question: str  # for the judge
    repair: str  # for the model, when there is no judge to ask


@dataclass(frozen=True)
class Findings:
    # Certain and harmful, worded for the model that must repair the reply.
    problems: list[str] = field(default_factory=list)
    doubts: list[Doubt] = field(default_factory=list)
    # The passages to name as the reply's sources.
    sources: list[Passage] = field(default_factory=list)
