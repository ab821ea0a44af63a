"""Texts that a team keeps, to start a reply from."""

from datetime import datetime
from typing import Annotated

from pydantic import Field

from balie_contracts.base import NOT_BLANK, RequestModel, ResponseModel

MOST_SAVED_REPLIES = 500


class SavedReplyRequest(RequestModel):
    title: Annotated[str, NOT_BLANK] = Field(max_length=80, examples=["Pedir uma foto"])
    text: Annotated[str, NOT_BLANK] = Field(
        max_length=4000,
        description="The console fills in `{customer}` and `{me}` with first names.",
        examples=["Olá, {customer}! Pode nos mandar uma foto do produto?"],
    )


class SavedReply(ResponseModel):
    id: str
    title: str
    text: str
    updated_by: str
    updated_at: datetime
