"""Fitting a collection's gate to labelled questions."""

from pydantic import ConfigDict, Field

from balie_contracts.base import RequestModel, ResponseModel
from balie_contracts.rag import Query

MAX_QUESTIONS = 2000
# From how many different questions a fitted gate is applied, at the default `max_false_accept`.
ENOUGH_ANSWERABLE = 30
ENOUGH_UNANSWERABLE = 30


class LabelledQuestion(RequestModel):
    """A line of a golden set. Other fields, such as `id` and `split`, are ignored."""

    model_config = ConfigDict(extra="ignore")

    question: Query = Field(examples=["Qual o prazo para devolver um produto?"])
    answerable: bool = Field(description="Whether the collection holds the answer.")
    lang: str | None = Field(None, max_length=16)
    document_ids: list[str] = Field([], description="The documents that answer it, if known.")
    answers: list[str] = Field([], description="A right passage contains one of these, if given.")


class CalibrationRequest(RequestModel):
    questions: list[LabelledQuestion] = Field(min_length=1, max_length=MAX_QUESTIONS)
    max_false_accept: float = Field(
        0.1, gt=0, lt=1, description="The share of unanswerable questions that may pass."
    )
    max_lost: float = Field(
        0.03, gt=0, lt=1, description="The share of answerable questions that may get `none`."
    )
    force: bool = Field(False, description="Apply the gate even if it was fitted on too few.")


class Rate(ResponseModel):
    """A share, with its 95% Wilson interval."""

    value: float = Field(examples=[0.9])
    low: float = Field(examples=[0.79])
    high: float = Field(examples=[0.96])
    count: int = Field(examples=[45])
    total: int = Field(examples=[50])


class CalibrationReport(ResponseModel):
    """Each question is judged by a gate that was fitted without it."""

    fitted: bool = Field(description="False when there were too few examples to fit a gate.")
    applied: bool = Field(False, description="Whether the collection now uses the fitted gate.")
    enough_examples: bool = Field(description="Whether there were enough to rely on the figures.")
    summary: str = Field(description="The outcome in plain words.")
    answerable: int
    unanswerable: int
    max_false_accept: float
    threshold: float = Field(description="The confidence from which a question passes as `strong`.")
    weak_threshold: float | None = Field(None, description="Under this, the verdict is `none`.")
    auroc: float | None = Field(description="How well confidence separates the two kinds.")
    coverage: Rate | None = Field(description="Answerable questions that pass.")
    answered_right: Rate | None = Field(
        description="Answerable questions that pass with a right passage in the top 4."
    )
    false_accepts: Rate | None = Field(description="Unanswerable questions that pass.")
    lost: Rate | None = Field(None, description="Answerable questions that get `none`.")
    turned_away: Rate | None = Field(None, description="Unanswerable questions that get `none`.")
