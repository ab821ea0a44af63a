"""What an evaluation found. As JSON it is the `--json` file; without its cases, a baseline."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, Field

from balie_contracts.rag import AnswerResponse, Passage, Verdict
from balie_kit import clock

QUOTE_MODE = "quote mode"


class Metric(BaseModel):
    """A figure with its 95% interval. Only one that says which way is `better` is gated."""

    label: str
    value: float
    low: float
    high: float
    total: int
    better: Literal["higher", "lower"] | None = "higher"
    unit: Literal["share", "count", "usd"] = "share"

    def show(self, value: float) -> str:
        return {"share": f"{value:.1%}", "count": f"{value:.1f}", "usd": f"${value:.4f}"}[self.unit]

    @property
    def interval(self) -> str:
        return f"{self.show(self.low)} to {self.show(self.high)}"


class Judgement(BaseModel):
    faithfulness: float | None  # None for a reply that states nothing
    relevancy: float
    unsupported: list[str]


class Asked(BaseModel):
    """One golden question, and what came of it."""

    id: str
    question: str
    lang: str | None
    answerable: bool
    document_ids: list[str]
    passed: bool  # the gate
    confidence: float
    passages: list[Passage]
    rank: int | None  # of the first right passage
    recall: float | None  # None when the label does not say which passage is right
    verdict: Verdict = "none"
    shown: list[Passage] = Field([], exclude=True)  # to a model that has a judge
    is_shown_right: bool = False
    quote_mode: Literal["quotes", "offers", "hands off"] = "hands off"
    is_quote_right: bool = False  # whether a right passage is among those quoted or offered
    answer: AnswerResponse | None = None
    judgement: Judgement | None = None

    @property
    def is_missed(self) -> bool:
        return self.recall is not None and self.rank is None

    @property
    def is_answered(self) -> bool:
        return self.answer is not None and self.answer.mode != "refusal"

    @property
    def cites_right_document(self) -> bool:
        sources = self.answer.sources if self.answer else []
        return any(source.document_id in self.document_ids for source in sources)


class Exchange(BaseModel):
    said: str
    reply: str
    tools: list[str]


class Attempt(BaseModel):
    """One repetition of a scenario."""

    exchanges: list[Exchange]
    problems: list[str]
    turns: int
    cost_usd: float


class Played(BaseModel):
    name: str
    critical: bool
    attempts: list[Attempt]

    @property
    def failures(self) -> list[Attempt]:
        return [attempt for attempt in self.attempts if attempt.problems]

    @property
    def passes(self) -> int:
        return len(self.attempts) - len(self.failures)


class Section(BaseModel):
    name: str
    subject: str  # what was measured: a gate, a model or quote mode
    fingerprint: str  # of the questions or scenarios; figures compare only if it is the same
    metrics: dict[str, Metric]
    notes: list[str] = []
    faults: list[str] = []  # these fail the evaluation, whatever the figures are


class Report(BaseModel):
    title: str
    made_at: datetime = Field(default_factory=clock.now)
    sections: list[Section]
    regressions: list[str] | None = None  # None when there was no baseline
    questions: list[Asked] = []
    scenarios: list[Played] = []

    @property
    def failures(self) -> list[str]:
        faults = [fault for section in self.sections for fault in section.faults]
        return faults + (self.regressions or [])
