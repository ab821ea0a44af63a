"""Searching and answering: the part of the RAG API that the agent depends on."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, StrictBool, StrictFloat, StrictInt

from balie_contracts.base import RequestModel, ResponseModel

MAX_QUERY_CHARACTERS = 8000
MAX_HISTORY = 10

Scalar = StrictBool | StrictInt | StrictFloat | str


def _flat(filter: Any) -> Any:
    if isinstance(filter, dict) and any(isinstance(value, dict) for value in filter.values()):
        raise ValueError('a filter is flat: name a metadata field directly, as in {"product": "x"}')
    return filter


Filter = Annotated[
    dict[str, Scalar | list[Scalar]],
    Field(
        max_length=20,
        description="Every field must match; a list matches any of its values.",
        examples=[{"product": "cafeteira", "lang": ["pt", "en"]}],
    ),
    BeforeValidator(_flat),
]
Query = Annotated[str, Field(min_length=1, max_length=MAX_QUERY_CHARACTERS, pattern=r"\S")]
Audience = Literal["customer", "staff"]
Verdict = Literal["strong", "weak", "none"]


class SearchRequest(RequestModel):
    query: Query = Field(examples=["Qual o prazo para devolver um produto?"])
    history: list[Annotated[str, Field(max_length=MAX_QUERY_CHARACTERS)]] = Field(
        [],
        max_length=MAX_HISTORY,
        description="The customer's earlier messages, oldest first, for a follow-up question.",
    )
    filter: Filter | None = None
    top_k: int = Field(4, ge=1, le=20)
    max_tokens: int | None = Field(
        None, ge=1, description="Return fewer passages if need be, but one for each question."
    )
    lang: str | None = Field(
        None, max_length=16, description="The language to prefer. Default: that of the query."
    )
    audience: Audience = Field(
        "customer", description="`staff` also searches documents marked for staff only."
    )
    may_hurry: bool = Field(
        False,
        description="While many searches wait, this one may put its passages in a rougher order."
        " For a caller whose model reads them all.",
    )


class Source(ResponseModel):
    document_id: str
    title: str
    section: str | None = None
    url: str | None = None
    page: int | None = None

    @property
    def place(self) -> tuple[str, str | None]:
        """Its section, which stays the same when the text is corrected."""
        return self.document_id, self.section


class Passage(Source):
    text: str
    score: float = Field(description="Orders the passages of one search; not a probability.")
    lang: str | None = None
    excerpt: str | None = Field(None, description="The part of `text` that best fits the query.")
    question: str | None = Field(None, description="Which of `questions` it was found for.")


class Question(ResponseModel):
    text: str
    verdict: Verdict


class SearchResponse(ResponseModel):
    answerable: bool = Field(description="Whether the verdict is `strong`.")
    verdict: Verdict = Field(
        # Searches that were stored before there were three verdicts have none.
        default_factory=lambda fields: "strong" if fields.get("answerable") else "none",
        description="`strong`: likely an answer. `weak`: perhaps. `none`: plainly nothing.",
    )
    confidence: float = Field(description="The gate's estimate, from 0 to 1.")
    threshold: float | None = Field(None, description="The confidence that `strong` needs.")
    weak_threshold: float | None = Field(None, description="The confidence that `weak` needs.")
    passages: list[Passage] = Field(description="Best first, even when the gate says no.")
    questions: list[Question] = Field(
        [], description="Only for a query that asks several things; `verdict` is then their best."
    )

    def verdict_on(self, passage: Passage) -> Verdict:
        """The verdict of the question that the passage was found for."""
        own = (each.verdict for each in self.questions if each.text == passage.question)
        return next(own, self.verdict)


class WholeCollection(ResponseModel):
    """What cache-augmented mode puts in the prompt instead of searching."""

    active: bool = Field(description="Whether the collection is small enough, and may go whole.")
    opted_in: bool = Field(
        False, description="False when it goes whole only because it costs about one search."
    )
    passages: list[Passage]

    def is_for_model(self, *, has_judge: bool) -> bool:
        """With no gate in front of the model, only a judge keeps a guess from the customer."""
        return self.opted_in or (self.active and has_judge)


class AnswerRequest(RequestModel):
    question: Query = Field(examples=["Qual o prazo para devolver um produto?"])
    filter: Filter | None = None
    lang: str | None = Field(None, max_length=16)


class AnswerResponse(ResponseModel):
    text: str
    grounded: bool
    handoff: bool
    sources: list[Source] = Field(description="Only what the answer cites.")
    mode: Literal["model", "quote", "refusal"] = Field(description="Who wrote `text`.")


class EmbeddingsRequest(RequestModel):
    texts: list[Annotated[str, Field(max_length=2000)]] = Field(
        max_length=256, examples=[["Quero falar com um atendente"]]
    )


class EmbeddingsResponse(ResponseModel):
    vectors: list[list[float]] = Field(description="Unit length: a dot product is the cosine.")
