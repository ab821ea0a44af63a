"""Public question sets: a folder with `documents.jsonl` and `questions.jsonl` for each."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from balie_contracts.calibration import LabelledQuestion


class SetDocument(BaseModel):
    id: str
    title: str
    text: str
    lang: str | None = None
    wordings: list[str] = []


class Turn(BaseModel):
    speaker: str
    text: str


class SetQuestion(LabelledQuestion):
    id: str = ""
    split: str = "calibrate"
    history: tuple[Turn, ...] = ()

    @property
    def earlier_messages(self) -> list[str]:
        return [turn.text for turn in self.history if turn.speaker == "user"]


@dataclass(frozen=True)
class QuestionSet:
    name: str
    documents: list[SetDocument]
    questions: list[SetQuestion]

    def split(self, name: str) -> list[SetQuestion]:
        return [question for question in self.questions if question.split == name]

    def is_hit(self, question: SetQuestion, document_id: str, text: str) -> bool:
        """The right document and, where the set gives answers, one of them."""
        if document_id not in question.document_ids:
            return False
        # TechQA's answers are the opening words of long spans, so the document alone counts.
        if not question.answers or self.name == "en-techqa":
            return True
        return any(answer in text for answer in question.answers)


def load_set(folder: Path) -> QuestionSet:
    documents = [SetDocument(**line) for line in _lines(folder / "documents.jsonl")]
    questions = [SetQuestion(**line) for line in _lines(folder / "questions.jsonl")]
    return QuestionSet(folder.name, documents, questions)


def load_conversation_set(folder: Path) -> QuestionSet:
    """These have no splits, so every second question is for testing.

    A chatbot's topic has wordings and no answer, so its title stands in for its text.
    """
    if (topics := folder / "topics.jsonl").exists():
        documents = [SetDocument(text=line["title"], **line) for line in _lines(topics)]
    else:
        documents = [SetDocument(**line) for line in _lines(folder / "documents.jsonl")]
    questions = [
        SetQuestion(split="test" if number % 2 else "calibrate", **line)
        for number, line in enumerate(_lines(folder / "questions.jsonl"))
    ]
    return QuestionSet(folder.name, documents, questions)


def load_sets(root: Path) -> list[QuestionSet]:
    return [load_set(path.parent) for path in sorted(root.glob("*/documents.jsonl"))]


def _lines(path: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in path.read_bytes().splitlines() if line.strip()]
