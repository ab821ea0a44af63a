"""Public question sets: a folder with `documents.jsonl` and `questions.jsonl` for each."""

from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel

from balie_contracts.calibration import LabelledQuestion


class SetDocument(BaseModel):
    id: str
    title: str
    text: str
    lang: str | None = None
    wordings: list[str] = []


class SetQuestion(LabelledQuestion):
    split: str = "calibrate"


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
    documents = (folder / "documents.jsonl").read_bytes().splitlines()
    questions = (folder / "questions.jsonl").read_bytes().splitlines()
    return QuestionSet(
        folder.name,
        [SetDocument.model_validate_json(line) for line in documents if line.strip()],
        [SetQuestion.model_validate_json(line) for line in questions if line.strip()],
    )


def load_sets(root: Path) -> list[QuestionSet]:
    return [load_set(path.parent) for path in sorted(root.glob("*/documents.jsonl"))]
