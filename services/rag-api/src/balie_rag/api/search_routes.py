"""Searching and answering."""

from typing import Annotated

from fastapi import APIRouter, Query

from balie_contracts.rag import (
    AnswerRequest,
    AnswerResponse,
    EmbeddingsRequest,
    EmbeddingsResponse,
    SearchRequest,
    SearchResponse,
    WholeCollection,
)
from balie_kit.errors import Forbidden
from balie_kit.web.auth import AnyCaller
from balie_rag.api.routes import COLLECTION, CollectionName, FilterParameter, Rag

router = APIRouter(tags=["search"])

_EMBEDDING_BATCH = 8


@router.post(f"{COLLECTION}/search", summary="Find the passages that best answer a question")
async def search(
    collection: CollectionName, body: SearchRequest, caller: AnyCaller, rag: Rag
) -> SearchResponse:
    if body.audience == "staff" and caller.role == "service":
        raise Forbidden("Searching as staff needs the role admin or support; yours is service.")
    return await rag.search.search(await rag.collections.find(caller.account, collection), body)


@router.post(f"{COLLECTION}/answer", summary="Answer a question from a collection, or hand it off")
async def answer(
    collection: CollectionName, body: AnswerRequest, caller: AnyCaller, rag: Rag
) -> AnswerResponse:
    return await rag.answerer.answer(await rag.collections.find(caller.account, collection), body)


@router.get(f"{COLLECTION}/whole", summary="Read a cache-augmented collection for a prompt")
async def get_whole_collection(
    collection: CollectionName,
    caller: AnyCaller,
    rag: Rag,
    filter: FilterParameter,
    lang: Annotated[str | None, Query(max_length=16, description="To put first.")] = None,
) -> WholeCollection:
    found = await rag.collections.find(caller.account, collection)
    return await rag.search.whole(found, filter, lang)


@router.post("/v1/embeddings", summary="Embed short texts, to compare them by meaning")
async def embed_texts(body: EmbeddingsRequest, _caller: AnyCaller, rag: Rag) -> EmbeddingsResponse:
    vectors = []
    # A few at a time, so that searches get their turn in between.
    for start in range(0, len(body.texts), _EMBEDDING_BATCH):
        vectors += (await rag.models.embed(body.texts[start : start + _EMBEDDING_BATCH])).tolist()
    return EmbeddingsResponse(vectors=vectors)
