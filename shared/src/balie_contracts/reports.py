"""Gaps in the documents, and the golden set."""

from datetime import datetime
from typing import Annotated

from pydantic import Field

from balie_contracts.base import NOT_BLANK, Name, RequestModel, ResponseModel
from balie_contracts.documents import DocumentId
from balie_contracts.rag import Query
from balie_contracts.runs import Usd

MAX_GAP_QUESTIONS = 1000


class GapQuestion(ResponseModel):
    run_id: str
    conversation_id: str
    text: str
    lang: str
    asked_at: datetime


class Gap(ResponseModel):
    agent: str
    question: str = Field(description="The most typical.", examples=["Tem embalagem de presente?"])
    count: int
    customers: int
    can_draft: bool = Field(False, description="Staff replied to one, and there is a model.")
    questions: list[GapQuestion] = Field(description="Newest first.")


class GapDismissal(RequestModel):
    run_ids: list[Annotated[str, Field(max_length=64)]] = Field(
        min_length=1,
        max_length=MAX_GAP_QUESTIONS,
        description="Of the gap's questions.",
        examples=[["run_06a1f0c2b7d4e85c1b9a7f3e2d4c60"]],
    )


class GapMerge(GapDismissal):
    """The questions of two or more gaps, which from now on are listed as one."""


class GapChoice(GapDismissal):
    agent: Name = Field(examples=["support"])


class GapAttachment(GapChoice):
    document_id: DocumentId
    section: str | None = Field(
        None, max_length=2000, description="The `section` that answers it, in a long document."
    )


class GapAnswer(GapChoice):
    title: Annotated[str, NOT_BLANK] = Field(
        max_length=300,
        pattern=r"\S",
        description="Customers see it, so write it yourself rather than copy a question.",
        examples=["Embalagem de presente"],
    )
    text: Annotated[str, NOT_BLANK] = Field(
        max_length=50_000, pattern=r"\S", examples=["Sim, por R$ 5,00 cada item."]
    )


class GapDocument(ResponseModel):
    collection: str
    document_id: str
    still_open: list[str] = Field(
        [], description="The runs whose question a search still does not answer with it."
    )


class GapExchange(ResponseModel):
    question: str
    replies: list[str]


class GapDraft(ResponseModel):
    text: str = Field(description="For a person to check, and then to give as the answer.")
    based_on: list[GapExchange] = Field(description="What the model was shown.")
    cost_usd: Usd


class GoldenLabel(RequestModel):
    answerable: bool = Field(description="Whether the documents hold the answer.")
    question: Query | None = Field(
        None, description="Default: the message. Give it to leave personal details out."
    )
    document_ids: list[DocumentId] = Field([], max_length=50, examples=[["pt/garantia.md"]])
    answers: list[Annotated[str, Field(min_length=1, max_length=1000), NOT_BLANK]] = Field(
        [], max_length=50, description="Words that a right passage contains."
    )


class MarkCount(ResponseModel):
    marked: int = Field(description="Different questions; one that is marked twice counts once.")
    needed: int = Field(description="From how many a fitted gate is applied.")


class MarkCounts(ResponseModel):
    answerable: MarkCount
    unanswerable: MarkCount


class MarksCalibration(RequestModel):
    force: bool = Field(
        False, description="Apply the gate even if it was fitted on too few.", examples=[False]
    )


class GoldenMark(ResponseModel):
    message_id: int
    conversation_id: str
    collection: str | None
    question: str
    lang: str
    answerable: bool
    document_ids: list[str]
    answers: list[str]
    marked_by: str
    marked_at: datetime
